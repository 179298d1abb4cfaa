/* SPDX-License-Identifier: BSD-3-Clause */

/* What each MAC does for a full burst of each verdict: instructions, registers and mempools. */

#include <errno.h>
#include <stdio.h>
#include <string.h>

#include <rte_malloc.h>
#include <rte_mempool.h>
#include <rte_spinlock.h>

#include "boundary.h"
#include "port/port.h"
#include "port/watchers.h"
#include "testbed.h"
#include "xdpmd_config.h"

#ifdef WITH_CALLGRIND
#include <valgrind/callgrind.h>
#else
#define CALLGRIND_START_INSTRUMENTATION die("this was built without -Dcallgrind=enabled")
#define CALLGRIND_STOP_INSTRUMENTATION
#define CALLGRIND_DUMP_STATS_AT(name)
#endif

#define BURSTS 128

static const char *const macs[] = {XDPMD_MACS};

static const struct {
	const char *name;
	struct testbed_plan plan;
} verdicts[] = {
	{"DROP", {.program = "drop"}},
	{"TX", {.program = "tx"}},
	{"REDIRECT", {.program = "redirect", .second_port = true}},
	{"PASS", {.program = "pass", .transmits = true}},
};

static __thread uint64_t pool_calls;

/* A mempool that counts its calls. */
struct stack {
	rte_spinlock_t lock;
	unsigned int count;
	void *objects[];
};

static int
stack_alloc(struct rte_mempool *pool)
{
	pool->pool_data = rte_zmalloc(NULL, sizeof(struct stack) + pool->size * sizeof(void *), 0);
	return pool->pool_data != NULL ? 0 : -ENOMEM;
}

static void
stack_free(struct rte_mempool *pool)
{
	rte_free(pool->pool_data);
}

static int
stack_push(struct rte_mempool *pool, void *const *objects, unsigned int count)
{
	struct stack *stack = pool->pool_data;

	pool_calls++;
	rte_spinlock_lock(&stack->lock);
	memcpy(&stack->objects[stack->count], objects, count * sizeof(*objects));
	stack->count += count;
	rte_spinlock_unlock(&stack->lock);
	return 0;
}

static int
stack_pop(struct rte_mempool *pool, void **objects, unsigned int count)
{
	struct stack *stack = pool->pool_data;

	pool_calls++;
	rte_spinlock_lock(&stack->lock);

	bool enough = stack->count >= count;

	if (enough) {
		stack->count -= count;
		memcpy(objects, &stack->objects[stack->count], count * sizeof(*objects));
	}
	rte_spinlock_unlock(&stack->lock);
	return enough ? 0 : -ENOBUFS;
}

static unsigned int
stack_count(const struct rte_mempool *pool)
{
	return ((const struct stack *)pool->pool_data)->count;
}

static const struct rte_mempool_ops counting_ops = {
	.name = "counting",
	.alloc = stack_alloc,
	.free = stack_free,
	.enqueue = stack_push,
	.dequeue = stack_pop,
	.get_count = stack_count,
};

RTE_MEMPOOL_REGISTER_OPS(counting_ops);

/* Returns the frames that it has counted them for. */
static uint32_t
count_polls(const struct testbed *testbed, const char *name)
{
	/* Keeps the tick out: under valgrind, a wait for its Tx lock would last a whole time slice.
	 */
	port_lock();
	CALLGRIND_START_INSTRUMENTATION;
	uint32_t frames = testbed_poll(testbed, BURSTS);

	CALLGRIND_DUMP_STATS_AT(name);
	CALLGRIND_STOP_INSTRUMENTATION;
	port_unlock();
	emit(name, "frames", frames);
	return frames;
}

static void
count_instructions(const struct testbed *testbed, const char *name)
{
	count_polls(testbed, name);
}

static void
count_work(const struct testbed *testbed, const char *name)
{
	boundary = (struct boundary_totals){0};
	pool_calls = 0;
	testbed_poll(testbed, BURSTS);
	emit(name, "reads", (double)boundary.register_reads / BURSTS);
	emit(name, "writes", (double)boundary.register_writes / BURSTS);
	emit(name, "mempool", (double)pool_calls / BURSTS);
}

static void
count_case(const char *driver, size_t verdict, const char *pool_ops,
	   void (*count)(const struct testbed *testbed, const char *name))
{
	struct testbed_plan plan = verdicts[verdict].plan;
	char name[32];
	struct testbed testbed;

	snprintf(name, sizeof(name), "%s %s", driver + strlen("net_"), verdicts[verdict].name);
	if (!is_selected(name))
		return;
	plan.driver = driver;
	plan.frame_length = 64;
	plan.pool_ops = pool_ops;
	testbed_open(&testbed, &plan);

	uint64_t before = testbed_received(&testbed);

	count(&testbed, name);
	if (testbed_received(&testbed) - before != BURSTS * TESTBED_BURST)
		die("%s: not every burst was full", name);
	testbed_close(&testbed);
}

static void
count_all(const char *pool_ops, void (*count)(const struct testbed *testbed, const char *name))
{
	testbed_start_eal(1);
	for (size_t mac = 0; mac < RTE_DIM(macs); mac++)
		for (size_t verdict = 0; verdict < RTE_DIM(verdicts); verdict++)
			count_case(macs[mac], verdict, pool_ops, count);
}

void
bench_instructions(void)
{
	count_all(NULL, count_instructions);
}

/* The reader does nothing meanwhile, and its buffer has room for all. */
static void
count_capture(const struct testbed *testbed, const char *name, const struct capture_choice *choice,
	      bool ended)
{
	static struct capture_buffer buffer;
	struct port_capture *capture = must_have(port_capture_start(testbed->ports[0], choice));
	unsigned int count = 0, records = 0;

	if (ended) {
		records = testbed_poll(testbed, 1);
		port_capture_stop(capture);
	}

	uint32_t frames = count_polls(testbed, name);

	if (!ended && choice->filter.count == 0)
		records = frames;
	port_capture_stop(capture);
	while (port_capture_read(capture, &buffer))
		count++;
	if (count != records || port_capture_lost(capture) > 0)
		die("%s: there are %u records, and not %u", name, count, records);
	port_capture_free(capture);
}

void
bench_capture(void)
{
	static const struct capture_choice all = {UINT32_MAX};
	static const struct capture_choice only_arp = {
		UINT32_MAX,
		.filter = {4,
			   {BPF_STMT(BPF_LD | BPF_H | BPF_ABS, 2 * RTE_ETHER_ADDR_LEN),
			    BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, RTE_ETHER_TYPE_ARP, 0, 1),
			    BPF_STMT(BPF_RET | BPF_K, 1), BPF_STMT(BPF_RET | BPF_K, 0)}},
	};
	struct testbed testbed;

	testbed_start_eal(1);
	testbed_open(&testbed, &(struct testbed_plan){macs[0], 64, .program = "drop"});
	count_instructions(&testbed, "never captured");
	count_capture(&testbed, "off again", &all, true);
	count_capture(&testbed, "on, no frame matches", &only_arp, false);
	count_capture(&testbed, "on, every frame recorded", &all, false);
	testbed_close(&testbed);
}

void
bench_work(void)
{
	count_all(counting_ops.name, count_work);
}
