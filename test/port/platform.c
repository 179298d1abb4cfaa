/* SPDX-License-Identifier: BSD-3-Clause */

#include "port/platform.h"

#include <pthread.h>
#include <sched.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include <rte_eal.h>
#include <rte_launch.h>
#include <rte_malloc.h>
#include <rte_mbuf.h>

#include "support/check.h"

#define HEAP_PAGE RTE_PGSIZE_2M
#define HEAP_PAGES 24
/* Within reach of a device with 32 address bits. */
#define HEAP_IOVA UINT64_C(0x80000000)

#define WORKER 1
#define LOG_SIZE 16384

#ifdef __SANITIZE_THREAD__
#define THREAD_SANITIZER true
#else
#define THREAD_SANITIZER false
#endif

static int heap_socket;
static struct rte_mempool *pools[POOL_COUNT];
static void *withheld[POOL_COUNT * PLATFORM_POOL_SIZE];
static unsigned int withheld_count;

static pthread_mutex_t log_lock = PTHREAD_MUTEX_INITIALIZER;
static char log_text[LOG_SIZE];

static struct {
	void (*step)(void *argument);
	void *argument;
	bool running;
	bool busy;
} worker;

static ssize_t
record_log(void *cookie __rte_unused, const char *text, size_t size)
{
	pthread_mutex_lock(&log_lock);
	size_t used = strlen(log_text);

	snprintf(log_text + used, sizeof(log_text) - used, "%.*s", (int)size, text);
	pthread_mutex_unlock(&log_lock);
	return write(STDERR_FILENO, text, size);
}

const char *
platform_take_log(void)
{
	static char taken[LOG_SIZE];

	pthread_mutex_lock(&log_lock);
	memcpy(taken, log_text, sizeof(taken));
	log_text[0] = '\0';
	pthread_mutex_unlock(&log_lock);
	return taken;
}

/* Three lcores that float over whichever CPUs the process has. */
static void
describe_lcores(char *text, size_t size)
{
	cpu_set_t allowed;
	size_t used = snprintf(text, size, "--lcores=(0-2)@(");

	assert_int_equal(sched_getaffinity(0, sizeof(allowed), &allowed), 0);
	for (int cpu = 0; cpu < RTE_MAX_LCORE; cpu++)
		if (CPU_ISSET(cpu, &allowed))
			used += snprintf(text + used, size - used, "%d,", cpu);
	text[used - 1] = ')';
}

static void
create_heap(void)
{
	char *memory = mmap(NULL, (HEAP_PAGES + 1) * HEAP_PAGE, PROT_READ | PROT_WRITE,
			    MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	rte_iova_t iovas[HEAP_PAGES];

	assert_ptr_not_equal(memory, MAP_FAILED);
	for (unsigned int i = 0; i < HEAP_PAGES; i++)
		iovas[i] = HEAP_IOVA + i * HEAP_PAGE;
	assert_int_equal(rte_malloc_heap_create("test"), 0);
	assert_int_equal(rte_malloc_heap_memory_add("test", RTE_PTR_ALIGN_CEIL(memory, HEAP_PAGE),
						    HEAP_PAGES * HEAP_PAGE, iovas, HEAP_PAGES,
						    HEAP_PAGE),
			 0);
	heap_socket = rte_malloc_heap_get_socket("test");
}

/*
 * ThreadSanitizer cannot see into DPDK's own mempool driver, and would take each mbuf that changes
 * hands for a race. This is the same ring, compiled here.
 */
static int
put_in_sight(struct rte_mempool *pool, void *const *objects, unsigned int count)
{
	return rte_ring_mp_enqueue_bulk(pool->pool_data, objects, count, NULL) == 0 ? -ENOBUFS : 0;
}

static int
get_in_sight(struct rte_mempool *pool, void **objects, unsigned int count)
{
	return rte_ring_mc_dequeue_bulk(pool->pool_data, objects, count, NULL) == 0 ? -ENOBUFS : 0;
}

static void
show_mempools_to_the_sanitizer(void)
{
	for (uint32_t i = 0; THREAD_SANITIZER && i < rte_mempool_ops_table.num_ops; i++) {
		struct rte_mempool_ops *ops = rte_mempool_get_ops(i);

		if (strcmp(ops->name, "ring_mp_mc") == 0) {
			ops->enqueue = put_in_sight;
			ops->dequeue = get_in_sight;
		}
	}
}

void
platform_start(void)
{
	char lcores[8 * RTE_MAX_LCORE];
	char *arguments[] = {"port",
			     "--no-huge",
			     "-m",
			     "128",
			     "--no-pci",
			     "--no-shconf",
			     "--no-telemetry",
			     lcores,
			     "--log-level=lib.eal:error"};

	describe_lcores(lcores, sizeof(lcores));
	if (rte_eal_init(RTE_DIM(arguments), arguments) < 0)
		rte_exit(EXIT_FAILURE, "EAL does not start\n");

	FILE *log = fopencookie(NULL, "w", (cookie_io_functions_t){.write = record_log});

	setlinebuf(log);
	rte_openlog_stream(log);
	show_mempools_to_the_sanitizer();
	create_heap();
}

void
platform_stop(void)
{
	for (unsigned int i = 0; i < POOL_COUNT; i++)
		rte_mempool_free(pools[i]);
	rte_eal_cleanup();
}

struct rte_mempool *
platform_pool(enum platform_pool which)
{
	unsigned int size = which == POOL_JUMBO ? PLATFORM_POOL_SIZE / 4 : PLATFORM_POOL_SIZE;
	uint16_t room = which == POOL_JUMBO	     ? 10240
			: which >= POOL_TINY_BUFFERS ? 512
						     : RTE_MBUF_DEFAULT_BUF_SIZE;
	char name[RTE_MEMPOOL_NAMESIZE];

	/* Without caches, the level of a pool is exact. */
	if (pools[which] == NULL) {
		snprintf(name, sizeof(name), "pool%u", which);
		pools[which] = rte_pktmbuf_pool_create(name, size, 0, 0, room, heap_socket);
		assert_non_null(pools[which]);
	}
	return pools[which];
}

void
platform_exhaust(struct rte_mempool *pool, unsigned int left)
{
	while (rte_mempool_avail_count(pool) > left &&
	       rte_mempool_get(pool, &withheld[withheld_count]) == 0)
		withheld_count++;
}

void
platform_release_pools(void)
{
	for (; withheld_count > 0; withheld_count--)
		rte_mempool_put(rte_mempool_from_obj(withheld[withheld_count - 1]),
				withheld[withheld_count - 1]);
}

/* Marks each mbuf as it goes, since one that was freed twice can hide one that was lost. */
static bool
is_full(struct rte_mempool *pool)
{
	static uint32_t mark;
	struct rte_mbuf *mbufs[PLATFORM_POOL_SIZE];
	bool sound = true;

	if (rte_mempool_avail_count(pool) != pool->size ||
	    rte_mempool_get_bulk(pool, (void **)mbufs, pool->size) < 0)
		return false;
	mark++;
	for (unsigned int i = 0; i < pool->size; i++) {
		sound &= mbufs[i]->hash.fdir.hi != mark && mbufs[i]->next == NULL &&
			 mbufs[i]->nb_segs == 1 && rte_mbuf_refcnt_read(mbufs[i]) == 1;
		mbufs[i]->hash.fdir.hi = mark;
	}
	rte_mempool_put_bulk(pool, (void **)mbufs, pool->size);
	return sound;
}

bool
platform_pools_are_full(void)
{
	bool full = true;

	for (unsigned int i = 0; i < POOL_COUNT; i++) {
		if (pools[i] == NULL || is_full(pools[i]))
			continue;
		print_error("%s has %u of its %u mbufs, or a spoilt one\n", pools[i]->name,
			    rte_mempool_avail_count(pools[i]), pools[i]->size);
		rte_mempool_free(pools[i]);
		pools[i] = NULL;
		full = false;
	}
	return full;
}

static int
work(void *argument __rte_unused)
{
	while (__atomic_load_n(&worker.running, __ATOMIC_ACQUIRE)) {
		worker.step(worker.argument);
		sched_yield();
	}
	__atomic_store_n(&worker.busy, false, __ATOMIC_RELEASE);
	return 0;
}

void
platform_launch(void (*step)(void *argument), void *argument)
{
	worker.step = step;
	worker.argument = argument;
	worker.busy = true;
	__atomic_store_n(&worker.running, true, __ATOMIC_RELEASE);
	assert_int_equal(rte_eal_remote_launch(work, NULL, WORKER), 0);
}

void
platform_join(void)
{
	__atomic_store_n(&worker.running, false, __ATOMIC_RELEASE);
	while (__atomic_load_n(&worker.busy, __ATOMIC_ACQUIRE) ||
	       rte_eal_get_lcore_state(WORKER) != WAIT)
		sched_yield();
}

const char *
platform_file(const char *text)
{
	static char path[32];
	static int fd = -1;

	if (fd >= 0)
		close(fd);
	fd = memfd_create("test", 0);
	assert_int_equal(write(fd, text, strlen(text)), strlen(text));
	snprintf(path, sizeof(path), "/proc/self/fd/%d", fd);
	return path;
}
