/* SPDX-License-Identifier: BSD-3-Clause */

#include "xdp/vm/prefetch.h"

#include <rte_cycles.h>

#include "xdp/vm/scout.h"

/* In bursts. It doubles with each trial that changes nothing. */
#define INTERVAL_MIN 64U
#define INTERVAL_MAX 4096U

/* Some counters tick only a few times in a burst. */
#define COST_SCALE 256

/* A scout must save one part in so many. */
#define LEAST_GAIN 32

/* A scout learns in one burst of so many. */
#define LEARNING_INTERVAL 64

const char *const xdp_prefetch_modes[] = {"auto", "on", "off", NULL};

static uint32_t
median(const uint32_t *costs)
{
	const size_t count = XDP_PREFETCH_TRIAL_BURSTS / 2;
	uint32_t least = UINT32_MAX;

	/* The least of those that more than half do not exceed. */
	for (size_t i = 0; i < count; i++) {
		size_t within = 0;

		for (size_t j = 0; j < count; j++)
			within += costs[j] <= costs[i];
		if (within > count / 2)
			least = RTE_MIN(least, costs[i]);
	}
	return least;
}

void
xdp_prefetch_record(struct xdp_prefetch *prefetch, uint32_t cost)
{
	prefetch->costs[prefetch->timed % 2][prefetch->timed / 2] = cost;
	if (++prefetch->timed < XDP_PREFETCH_TRIAL_BURSTS)
		return;

	uint32_t without = median(prefetch->costs[false]);
	bool pays = median(prefetch->costs[true]) < without - without / LEAST_GAIN;

	prefetch->interval = pays == prefetch->pays && prefetch->interval != 0
				     ? RTE_MIN(2 * prefetch->interval, INTERVAL_MAX)
				     : INTERVAL_MIN;
	prefetch->until_trial = prefetch->interval;
	prefetch->timed = 0;
	__atomic_store_n(&prefetch->pays, pays, __ATOMIC_RELAXED);
}

bool
xdp_prefetch_is_on(const struct xdp_prefetch *prefetch, enum xdp_prefetch_mode mode,
		   const struct xdp_code *code)
{
	return __atomic_load_n(&prefetch->program_id, __ATOMIC_RELAXED) == code->resource.id &&
	       (mode == XDP_PREFETCH_ON || __atomic_load_n(&prefetch->pays, __ATOMIC_RELAXED));
}

static bool
takes_scout(struct xdp_prefetch *prefetch, enum xdp_prefetch_mode mode,
	    const struct xdp_burst *burst, const struct xdp_code *code)
{
	if (mode != XDP_PREFETCH_AUTO)
		return mode == XDP_PREFETCH_ON;
	/* One frame has nothing to overlap with, and the interpreter is slower than a miss. */
	if (burst->count == 1 || !code->report.jit)
		return false;
	if (likely(prefetch->until_trial > 0)) {
		prefetch->until_trial--;
		return prefetch->pays;
	}
	prefetch->start = rte_rdtsc();
	return prefetch->timed % 2;
}

static __rte_noinline void
scout(struct xdp_prefetch *prefetch, const struct xdp_burst *burst, const struct xdp_code *code)
{
	xdp_scout_burst(burst, code->scout, prefetch->scouted++ % LEARNING_INTERVAL == 0);
	__atomic_store_n(&prefetch->keys, prefetch->keys + burst->run->notes->key_count,
			 __ATOMIC_RELAXED);
}

void
xdp_prefetch_begin(struct xdp_prefetch *prefetch, enum xdp_prefetch_mode mode,
		   const struct xdp_burst *burst, const struct xdp_code *code)
{
	if (unlikely(prefetch->program_id != code->resource.id)) {
		__atomic_store_n(&prefetch->pays, false, __ATOMIC_RELAXED);
		__atomic_store_n(&prefetch->program_id, code->resource.id, __ATOMIC_RELAXED);
		prefetch->scouted = prefetch->timed = 0;
		prefetch->until_trial = prefetch->interval = 0;
	}
	if (takes_scout(prefetch, mode, burst, code))
		scout(prefetch, burst, code);
}

void
xdp_prefetch_end(struct xdp_prefetch *prefetch, const struct xdp_burst *burst)
{
	burst->run->notes = NULL;
	if (likely(prefetch->start == 0))
		return;

	uint64_t cost = (rte_rdtsc() - prefetch->start) * COST_SCALE / burst->count;

	prefetch->start = 0;
	xdp_prefetch_record(prefetch, RTE_MIN(cost, (uint64_t)UINT32_MAX));
}
