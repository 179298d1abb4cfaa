/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * Where the elements of a hash map come from and go to. Programs keep pointers to values that have
 * left the map, and get away with it in Linux, so none comes back into use sooner than there.
 *
 * - A deleted element goes on top of its CPU's free list, where that CPU's next insertion finds it.
 * - A replaced one becomes its CPU's spare, which the next replacement takes. With
 *   BPF_F_NO_PREALLOC the spare is the top of the free list too.
 * - In an LRU map, whatever leaves goes through a queue of its CPU first.
 * - The control side trades with its reserve.
 */

#ifndef XDP_MAPS_HASH_STOCK_H
#define XDP_MAPS_HASH_STOCK_H

#include "xdp/maps/hash_table.h"

/* In all of these, a NULL `run` stands for the control side, within map_reserve_enter(). */

/* An element for a new key, or HASH_NONE if the map is full. */
uint32_t hash_stock_take(const struct xdpmd_map *map, const struct xdp_run *run);

/* Takes back an element that has been deleted. */
void hash_stock_give(const struct xdpmd_map *map, const struct xdp_run *run, uint32_t index);

static inline struct hash_cpu *
hash_cpu_of(const struct hash_table *table, const struct xdp_run *run)
{
	return &table->cpus[run != NULL ? run->cpu : table->cpu_count];
}

/* Whether it is a full LRU map, as those mostly are. They use only the shared list. */
static inline bool
hash_stock_is_out(const struct xdpmd_map *map)
{
	const struct hash_table *table = map->storage;

	return map_has(map, MAP_LRU) &&
	       (uint32_t)LOAD(&hash_cpu_of(table, NULL)->free_list, RELAXED) == table->list_end;
}

static inline uint32_t
hash_stock_fresh(struct hash_table *table)
{
	return __atomic_fetch_add(&table->element_end, 1, __ATOMIC_RELAXED);
}

/* Another element for one that is leaving the map. */
static __rte_always_inline uint32_t
hash_stock_trade(struct hash_table *table, const struct xdp_run *run, uint32_t leaving)
{
	uint32_t index;

	if (run == NULL) {
		index = map_reserve_trade(&table->reserve, leaving);
		return index != MAP_RESERVE_FRESH ? index : hash_stock_fresh(table);
	}

	struct hash_cpu *cpu = &table->cpus[run->cpu];
	uint32_t *spare = &cpu->spares[cpu->next_spare];

	cpu->next_spare = (cpu->next_spare + 1) & table->spare_mask;
	index = *spare;
	*spare = leaving;
	return likely(index != HASH_NONE) ? index : hash_stock_fresh(table);
}

#endif
