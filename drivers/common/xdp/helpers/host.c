/* SPDX-License-Identifier: BSD-3-Clause */

/* What helpers take from the host: time and secrets. */

#include <string.h>
#include <sys/auxv.h>
#include <sys/random.h>

#include <rte_lcore.h>

#include "xdp/base/clock.h"
#include "xdp/helpers/calls.h"

/* Unlike rte_rand(), these need no EAL and give threads that are no lcore a state of their own. */
static struct {
	uint64_t state;
} __rte_cache_aligned generators[RTE_MAX_LCORE + 1];

/* SplitMix64 */
static uint64_t
next_random(uint64_t *state)
{
	uint64_t value = *state += UINT64_C(0x9e3779b97f4a7c15);

	value = (value ^ value >> 30) * UINT64_C(0xbf58476d1ce4e5b9);
	value = (value ^ value >> 27) * UINT64_C(0x94d049bb133111eb);
	return value ^ value >> 31;
}

void
xdp_make_secret(uint64_t *words, size_t count)
{
	ssize_t size = count * sizeof(*words);
	uint64_t seed;

	if (getrandom(words, size, GRND_NONBLOCK) == size)
		return;
	/* Early in a board's boot the pool is not ready, and waiting could take minutes. */
	memcpy(&seed, xdp_pointer(getauxval(AT_RANDOM)), sizeof(seed));
	seed ^= xdp_clock_ns(CLOCK_REALTIME);
	for (size_t i = 0; i < count; i++)
		words[i] = next_random(&seed);
}

RTE_INIT(seed_generators)
{
	uint64_t seed;

	xdp_make_secret(&seed, 1);
	for (size_t cpu = 0; cpu < RTE_DIM(generators); cpu++)
		generators[cpu].state = next_random(&seed);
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

	return next_random(&generators[run->cpu].state) >> 32;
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
