/* SPDX-License-Identifier: BSD-3-Clause */

#include "xdp/maps/hash_stock.h"

static inline uint64_t
list_with(uint64_t old, uint32_t first)
{
	return ((old | UINT32_MAX) + 1) | first;
}

/* Sets `*unused` if the element has never been in the map. */
static inline uint32_t
pop(const struct hash_table *table, struct hash_cpu *cpu, bool *unused)
{
	uint64_t list = LOAD(&cpu->free_list, ACQUIRE);
	uint32_t index;
	uint32_t next;

	do {
		index = list;
		if (index == table->list_end)
			return HASH_NONE;
		next = LOAD(&hash_element(table, index)->next, RELAXED);
		/* Untouched memory reads as a list in address order. */
		*unused = next == HASH_NONE;
	} while (!__atomic_compare_exchange_n(&cpu->free_list, &list,
					      list_with(list, *unused ? index + 1 : next), true,
					      __ATOMIC_ACQUIRE, __ATOMIC_ACQUIRE));
	return index;
}

static void
push(const struct hash_table *table, struct hash_cpu *cpu, uint32_t index)
{
	uint64_t list = LOAD(&cpu->free_list, RELAXED);

	do
		STORE(&hash_element(table, index)->next, (uint32_t)list, RELAXED);
	while (!__atomic_compare_exchange_n(&cpu->free_list, &list, list_with(list, index), true,
					    __ATOMIC_RELEASE, __ATOMIC_RELAXED));
}

/* From any list, the shared one first. The map is full only if two rounds see no change. */
static __rte_noinline uint32_t
pop_any(const struct hash_table *table, bool *unused)
{
	for (uint64_t former = UINT64_MAX;;) {
		uint64_t changes = 0;

		for (uint32_t i = table->cpu_count + 1; i-- > 0;) {
			changes += LOAD(&table->cpus[i].free_list, ACQUIRE) >> 32;

			uint32_t index = pop(table, &table->cpus[i], unused);

			if (index != HASH_NONE)
				return index;
		}
		if (changes == former)
			return HASH_NONE;
		former = changes;
	}
}

/* An LRU map is mostly full, and finds that out fastest with only the shared list. */
static struct hash_cpu *
own_list(const struct xdpmd_map *map, const struct xdp_run *run)
{
	return hash_cpu_of(map->storage, map_has(map, MAP_LRU) ? NULL : run);
}

static bool
spare_tops_list(const struct xdpmd_map *map)
{
	return (map->attr.flags & BPF_F_NO_PREALLOC) && !map_has(map, MAP_PERCPU);
}

uint32_t
hash_stock_take(const struct xdpmd_map *map, const struct xdp_run *run)
{
	struct hash_table *table = map->storage;
	bool unused = false;
	uint32_t index = pop(table, own_list(map, run), &unused);

	if (index == HASH_NONE && !map_has(map, MAP_LRU))
		index = pop_any(table, &unused);
	if (index != HASH_NONE && (run != NULL ? spare_tops_list(map) : !unused))
		return hash_stock_trade(table, run, index);
	return index;
}

void
hash_stock_give(const struct xdpmd_map *map, const struct xdp_run *run, uint32_t index)
{
	struct hash_table *table = map->storage;

	if (run == NULL || map_has(map, MAP_LRU) || spare_tops_list(map))
		index = hash_stock_trade(table, run, index);
	push(table, own_list(map, run), index);
}
