/* SPDX-License-Identifier: BSD-3-Clause */

#include "xdp/base/cpu.h"

#include <pthread.h>
#include <sched.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include <rte_lcore.h>
#include <rte_spinlock.h>

#include "xdp/base/clock.h"
#include "xdp/base/error.h"
#include "xdpmd.h"

/* The default model for a plugin's thread-local data allocates on first use. */
#define FAST_THREAD_LOCAL __thread __attribute__((tls_model("initial-exec")))

/* Bursts end far sooner, so that those of a healthy port never hear of a change. */
#define PATIENCE_NS (XDP_NS_PER_SECOND / 100)
/* A callback may have a large map to go through. */
#define CALLBACK_PATIENCE_NS (XDP_NS_PER_SECOND / 4)

static pthread_once_t count_once = PTHREAD_ONCE_INIT;
static pthread_mutex_t init_lock = PTHREAD_MUTEX_INITIALIZER;
static unsigned int cpu_count;
static char *cpu_memory;
static struct rte_rcu_qsbr *qsbr;
static rte_spinlock_t shared_cpu_lock = RTE_SPINLOCK_INITIALIZER;

static unsigned int urgent_changes;
static void (*wait_watcher)(bool waiting);

static FAST_THREAD_LOCAL unsigned int bound_cpu = LCORE_ID_ANY;
static FAST_THREAD_LOCAL unsigned int nesting;
static FAST_THREAD_LOCAL struct xdp_run *entered;

static void
count_cpus(void)
{
	long host_cpus = sysconf(_SC_NPROCESSORS_CONF);
	unsigned int count = RTE_MIN(RTE_MAX(host_cpus, 1L), (long)RTE_MAX_LCORE);

	/* Before EAL starts, every lcore looks enabled. */
	for (unsigned int lcore = count; rte_lcore_count() > 0 && lcore < RTE_MAX_LCORE; lcore++)
		if (rte_eal_lcore_role(lcore) != ROLE_OFF)
			count = lcore + 1;
	cpu_count = count + 1;
}

unsigned int
xdpmd_cpu_count(void)
{
	pthread_once(&count_once, count_cpus);
	return cpu_count;
}

static struct xdp_run *
run_of(unsigned int cpu)
{
	return (struct xdp_run *)(cpu_memory + (size_t)cpu * XDP_CPU_MEMORY);
}

static int
allocate_cpus(unsigned int count)
{
	size_t runs_size = (size_t)count * XDP_CPU_MEMORY;
	char *memory = mmap(NULL, runs_size + rte_rcu_qsbr_get_memsize(count),
			    PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	if (memory == MAP_FAILED)
		return xdp_fail_memory();
	cpu_memory = memory;
	qsbr = (struct rte_rcu_qsbr *)(memory + runs_size);
	rte_rcu_qsbr_init(qsbr, count);
	for (unsigned int cpu = 0; cpu < count; cpu++) {
		run_of(cpu)->cpu = cpu;
		rte_rcu_qsbr_thread_register(qsbr, cpu);
	}
	return 0;
}

int
xdp_cpu_init(void)
{
	pthread_mutex_lock(&init_lock);
	int result = cpu_memory == NULL ? allocate_cpus(xdpmd_cpu_count()) : 0;

	pthread_mutex_unlock(&init_lock);
	return result;
}

void
xdp_cpu_bind(unsigned int cpu)
{
	bound_cpu = cpu;
}

static void
hurry(struct xdp_run *run)
{
	__atomic_compare_exchange_n(&run->hurry, &(uint8_t){XDP_HURRY_NONE}, XDP_HURRY_ASKED, false,
				    __ATOMIC_RELAXED, __ATOMIC_RELAXED);
}

/*
 * No run may keep the CPU for long during an urgent change, which may be the one that waits here.
 * A timer's callback runs unasked, and so may not at any time.
 */
static void
wait_for_shared_cpu(struct xdp_run *run)
{
	uint64_t start = xdp_clock_ns(CLOCK_MONOTONIC);

	while (!rte_spinlock_trylock(&shared_cpu_lock)) {
		bool urgent = __atomic_load_n(&urgent_changes, __ATOMIC_RELAXED) > 0;
		uint64_t now = xdp_clock_ns(CLOCK_MONOTONIC);

		if (!urgent && __atomic_load_n(&run->firing, __ATOMIC_RELAXED) == NULL)
			start = now;
		if (now - start > (urgent ? PATIENCE_NS : CALLBACK_PATIENCE_NS))
			hurry(run);
		if (now - start > PATIENCE_NS / 10)
			sched_yield();
		else
			rte_pause();
	}
}

static inline struct xdp_run *
go_online(unsigned int cpu)
{
	struct xdp_run *run = entered = run_of(cpu);

	run->out_of_time = false;
	/* Before going online, so that no request of a thread that waits for this visit is lost. */
	__atomic_store_n(&run->hurry, XDP_HURRY_NONE, __ATOMIC_RELAXED);
	rte_rcu_qsbr_thread_online(qsbr, cpu);
	return run;
}

/* A function of its own, so that an lcore's way in needs no stack frame. */
static __rte_noinline struct xdp_run *
enter_shared_cpu(void)
{
	if (!rte_spinlock_trylock(&shared_cpu_lock))
		wait_for_shared_cpu(run_of(cpu_count - 1));
	return go_online(cpu_count - 1);
}

struct xdp_run *
xdp_cpu_enter(void)
{
	if (nesting++ > 0)
		return entered;

	unsigned int cpu = bound_cpu != LCORE_ID_ANY ? bound_cpu : rte_lcore_id();

	return likely(cpu < cpu_count - 1) ? go_online(cpu) : enter_shared_cpu();
}

void
xdp_cpu_leave(struct xdp_run *run)
{
	if (--nesting > 0)
		return;
	rte_rcu_qsbr_thread_offline(qsbr, run->cpu);
	if (unlikely(run->cpu == cpu_count - 1))
		rte_spinlock_unlock(&shared_cpu_lock);
}

uint64_t
xdp_grace_start(void)
{
	return rte_rcu_qsbr_start(qsbr);
}

/*
 * rte_rcu_qsbr_check() of DPDK 22.11 reads a 64-bit word without an atomic, while another thread's
 * check may be writing it. So checks take turns. None of them waits, and no burst makes one.
 */
bool
xdp_grace_is_over(uint64_t token)
{
	static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

	/* Pairs with the fence in rte_rcu_qsbr_thread_online(): one side sees the other. */
	rte_atomic_thread_fence(__ATOMIC_SEQ_CST);
	pthread_mutex_lock(&lock);

	bool over = rte_rcu_qsbr_check(qsbr, token, false);

	pthread_mutex_unlock(&lock);
	return over;
}

static void
hurry_cpus(void)
{
	for (unsigned int cpu = 0; cpu < cpu_count; cpu++)
		hurry(run_of(cpu));
}

/* Any waiting thread hurries the CPUs, since an urgent change may be waiting for that thread. */
void
xdp_grace_wait(uint64_t token)
{
	if (xdp_grace_is_over(token))
		return;

	uint64_t end_of_patience = xdp_clock_ns(CLOCK_MONOTONIC) + PATIENCE_NS;

	if (wait_watcher != NULL)
		wait_watcher(true);
	while (!xdp_grace_is_over(token)) {
		if (__atomic_load_n(&urgent_changes, __ATOMIC_RELAXED) > 0 &&
		    xdp_clock_ns(CLOCK_MONOTONIC) > end_of_patience) {
			hurry_cpus();
			end_of_patience = UINT64_MAX;
		}
		sched_yield();
	}
	if (wait_watcher != NULL)
		wait_watcher(false);
}

void
xdp_grace_watch(void (*callback)(bool waiting))
{
	wait_watcher = callback;
}

void
xdp_hurry_begin(void)
{
	__atomic_add_fetch(&urgent_changes, 1, __ATOMIC_RELAXED);
}

void
xdp_hurry_end(void)
{
	__atomic_sub_fetch(&urgent_changes, 1, __ATOMIC_RELAXED);
}
