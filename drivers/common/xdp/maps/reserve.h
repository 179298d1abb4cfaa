/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * The values that the control side of a map keeps for itself, so that it never reuses one under a
 * running program. Each change trades a value that programs may hold for one that none can, so the
 * map's own stock stays the same. What was traded in is ready again after a grace period, which
 * many values share.
 */

#ifndef XDP_MAPS_RESERVE_H
#define XDP_MAPS_RESERVE_H

#include <pthread.h>
#include <stdint.h>

/* In place of a value's number: one that has never been used. */
#define MAP_RESERVE_FRESH 0

struct map_reserve {
	pthread_mutex_t lock;
	/* Oldest first: those that are ready, those that wait for `token`, and the latest. */
	uint32_t *queue;
	uint32_t capacity;
	uint32_t oldest;
	uint32_t ready;
	uint32_t waiting;
	uint32_t count;
	uint64_t token;
};

/* How many values to add to a map for its reserve, where each takes `bytes`. */
uint32_t map_reserve_capacity(uint32_t max_entries, uint64_t bytes);

/* With a capacity of 0 it never waits, and a trade gives the same value back. */
void map_reserve_init(struct map_reserve *reserve, uint32_t *queue, uint32_t capacity);
void map_reserve_destroy(struct map_reserve *reserve);

/*
 * These enclose a change, which may trade once, and keep other control threads out. The first may
 * wait for a grace period, so call it outside xdp_cpu_enter().
 */
void map_reserve_enter(struct map_reserve *reserve);
void map_reserve_leave(struct map_reserve *reserve);

/* No look-up may find `used` once the change is over. */
uint32_t map_reserve_trade(struct map_reserve *reserve, uint32_t used);

#endif
