/* SPDX-License-Identifier: BSD-3-Clause */

/* What helpers take from the host: time and random numbers. */

#include <rte_lcore.h>

#include "xdp/base/clock.h"
#include "xdp/base/random.h"
#include "xdp/helpers/calls.h"

/* Unlike rte_rand(), these need no EAL and give threads that are no lcore a state of their own. */
static struct {
	uint64_t state;
} __rte_cache_aligned generators[RTE_MAX_LCORE + 1];

RTE_INIT(seed_generators)
{
	uint64_t seed;

	xdp_make_secret(&seed, sizeof(seed));
	for (size_t cpu = 0; cpu < RTE_DIM(generators); cpu++)
		generators[cpu].state = xdp_next_random(&seed);
}

XDP_HELPER(xdp_ktime_get_ns)
{
	return xdp_clock_ns(CLOCK_MONOTONIC);
}

XDP_HELPER(xdp_ktime_get_boot_ns)
{
	return xdp_clock_ns(CLOCK_BOOTTIME);
}

XDP_HELPER(xdp_ktime_get_coarse_ns)
{
	return xdp_clock_ns(CLOCK_MONOTONIC_COARSE);
}

XDP_HELPER(xdp_ktime_get_tai_ns)
{
	return xdp_clock_ns(CLOCK_TAI);
}

XDP_HELPER(xdp_jiffies64)
{
	return xdp_clock_ns(CLOCK_MONOTONIC_COARSE) / (XDP_NS_PER_SECOND / XDP_JIFFIES_HZ);
}

XDP_HELPER(xdp_get_prandom_u32)
{
	const struct xdp_run *run = xdp_pointer(r1);

	return xdp_next_random(&generators[run->cpu].state) >> 32;
}

XDP_HELPER(xdp_get_numa_node_id)
{
	return RTE_MAX((int)rte_socket_id(), 0);
}

/* A run keeps its CPU and is a reader from start to end, so sections for either add nothing. */
XDP_HELPER(xdp_do_nothing)
{
	return 0;
}
