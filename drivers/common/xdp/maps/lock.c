/* SPDX-License-Identifier: BSD-3-Clause */

#include "xdp/maps/lock.h"

#include "xdp/maps/helpers.h"
#include "xdp/maps/mutex.h"
#include "xdp/maps/storage.h"

#define STRIPE_BITS 10

static struct {
	struct map_mutex mutex;
} __rte_cache_aligned stripes[1 << STRIPE_BITS];

static struct map_mutex *
stripe_of(const void *word)
{
	uint32_t mixed = (uint32_t)((uintptr_t)word >> 2) * UINT32_C(0x9e3779b1);

	return &stripes[mixed >> (32 - STRIPE_BITS)].mutex;
}

void
map_value_lock(const void *word)
{
	map_mutex_lock(stripe_of(word));
}

void
map_value_unlock(const void *word)
{
	map_mutex_unlock(stripe_of(word));
}

int
map_store_locked(const struct xdpmd_map *map, char *slot, const void *value,
		 const struct xdp_run *run)
{
	const char *word = slot + map->attr.lock_end - sizeof(uint32_t);

	if (run != NULL && run->held_lock != NULL)
		return -EDEADLK;
	map_value_lock(word);
	map_store_value(map, slot, value);
	map_value_unlock(word);
	return 0;
}

static XDP_HELPER(spin_lock)
{
	struct xdp_run *run = xdp_pointer(r2);

	if (unlikely(run->held_lock != NULL)) {
		run->fault = XDP_FAULT_LOCK;
		return 0;
	}
	run->held_lock = xdp_pointer(r1);
	map_value_lock(run->held_lock);
	return 0;
}

static XDP_HELPER(spin_unlock)
{
	struct xdp_run *run = xdp_pointer(r2);

	if (unlikely(run->held_lock != xdp_pointer(r1))) {
		run->fault = XDP_FAULT_LOCK;
		return 0;
	}
	map_value_unlock(run->held_lock);
	run->held_lock = NULL;
	return 0;
}

const struct xdp_helper xdp_helper_spin_lock = {
	.name = "bpf_spin_lock",
	.call = spin_lock,
	.args = {{XDP_ARG_OUT, sizeof(struct bpf_spin_lock)}, {XDP_ARG_RUN}},
	.flags = XDP_HELPER_MAY_FAULT | XDP_HELPER_ACQUIRES,
};

const struct xdp_helper xdp_helper_spin_unlock = {
	.name = "bpf_spin_unlock",
	.call = spin_unlock,
	.args = {{XDP_ARG_OUT, sizeof(struct bpf_spin_lock)}, {XDP_ARG_RUN}},
	.flags = XDP_HELPER_MAY_FAULT,
};
