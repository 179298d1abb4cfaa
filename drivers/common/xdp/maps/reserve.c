/* SPDX-License-Identifier: BSD-3-Clause */

#include "xdp/maps/reserve.h"

#include "xdp/base/cpu.h"

/*
 * An lcore that shares its CPU with the control thread makes a grace period last for a time slice,
 * so even a small map gets hundreds of small values, or dozens of large ones.
 */
#define SMALL_VALUES_BYTES (12 << 10)
#define LARGE_VALUES_BYTES (256 << 10)
#define LARGE_VALUES_MAX UINT64_C(64)
#define CAPACITY_MAX 16384U

/* Starting a grace period costs each lcore a cache miss, so this many values share one. */
#define BATCH 16

uint32_t
map_reserve_capacity(uint32_t max_entries, uint64_t bytes)
{
	uint32_t small = SMALL_VALUES_BYTES / (bytes + sizeof(uint32_t));
	uint32_t large = RTE_MIN(LARGE_VALUES_BYTES / bytes + 1, LARGE_VALUES_MAX);
	uint32_t share = RTE_MIN(max_entries / 8, CAPACITY_MAX);
	uint32_t least = RTE_MAX(small, large);

	return RTE_MAX(least, share);
}

void
map_reserve_init(struct map_reserve *reserve, uint32_t *queue, uint32_t capacity)
{
	*reserve = (struct map_reserve){.lock = PTHREAD_MUTEX_INITIALIZER, .capacity = capacity};
	reserve->queue = queue;
}

void
map_reserve_destroy(struct map_reserve *reserve)
{
	pthread_mutex_destroy(&reserve->lock);
}

static bool
collect(struct map_reserve *reserve)
{
	if (reserve->waiting == 0 || !xdp_grace_is_over(reserve->token))
		return false;
	reserve->ready = reserve->waiting;
	reserve->waiting = 0;
	return true;
}

/* Returns whether a trade is possible without waiting. */
static bool
prepare(struct map_reserve *reserve)
{
	bool has_fresh = reserve->count < reserve->capacity;

	if (reserve->ready > 0 || reserve->capacity == 0 || collect(reserve))
		return true;
	if (has_fresh && (reserve->waiting > 0 || reserve->count < BATCH))
		return true;
	/* Where waiting cannot be helped, one wait is to serve all. */
	if (reserve->waiting < reserve->count) {
		reserve->waiting = reserve->count;
		reserve->token = xdp_grace_start();
	}
	return collect(reserve) || has_fresh;
}

void
map_reserve_enter(struct map_reserve *reserve)
{
	pthread_mutex_lock(&reserve->lock);
	while (!prepare(reserve)) {
		uint64_t token = reserve->token;

		pthread_mutex_unlock(&reserve->lock);
		xdp_grace_wait(token);
		pthread_mutex_lock(&reserve->lock);
	}
}

void
map_reserve_leave(struct map_reserve *reserve)
{
	pthread_mutex_unlock(&reserve->lock);
}

uint32_t
map_reserve_trade(struct map_reserve *reserve, uint32_t used)
{
	uint32_t number = MAP_RESERVE_FRESH;

	if (reserve->capacity == 0)
		return used;
	if (reserve->ready > 0) {
		number = reserve->queue[reserve->oldest];
		reserve->oldest = (reserve->oldest + 1) % reserve->capacity;
		reserve->ready--;
		reserve->count--;
	}
	reserve->queue[(reserve->oldest + reserve->count++) % reserve->capacity] = used;
	return number;
}
