/* SPDX-License-Identifier: BSD-3-Clause */

#include "xdp/maps/notes.h"

#include <rte_prefetch.h>

#include "xdp/maps/storage.h"

/* About what an entry of a hash map or a trie takes beside its key and its value. */
#define ENTRY_OVERHEAD 32

uint64_t map_large_size = 256 << 10;

const char *
map_why_not_noted(const struct xdpmd_map *map)
{
	const struct map_ops *ops = map_type_of(map->attr.type)->ops;
	uint64_t entry_size = map_padded_value_size(map);

	if (ops != &map_array_ops && ops != &map_hash_ops && ops != &map_lpm_ops)
		return "maps of this type are not prefetched";
	if (ops != &map_array_ops)
		entry_size += map->attr.key_size + ENTRY_OVERHEAD;
	if (entry_size * map->attr.max_entries < map_large_size)
		return "the map is small enough to stay in the cache";
	if (ops == &map_lpm_ops && map->attr.key_size > sizeof(uint32_t) + MAP_NOTED_PREFIX_BYTES)
		return "its prefixes have more than " RTE_STR(MAP_NOTED_PREFIX_BYTES) " bytes";
	return NULL;
}

static bool
array_note(const struct xdpmd_map *map, const void *key, struct map_notes *notes)
{
	uint32_t index = map_read_u32(key);

	if (index >= map->attr.max_entries)
		return false;
	rte_prefetch0(map_value(map, index, notes->cpu));
	notes->key_count++;
	return true;
}

void
map_choose_note(struct xdpmd_map *map)
{
	if (map_why_not_noted(map) != NULL)
		map->note = NULL;
	else if (map->type->ops == &map_hash_ops)
		map->note = hash_note_function(map->attr.key_size);
	else
		map->note = map->type->ops == &map_lpm_ops ? lpm_note : array_note;
}

void
map_notes_fetch(struct map_notes *notes)
{
	if (notes->chains_fetched < notes->chain_count)
		hash_fetch(notes);
	if (notes->walks_fetched < notes->walk_count)
		lpm_fetch(notes);
}

uint64_t
map_peek(const struct xdpmd_map *map, const void *key, const struct xdp_run *run)
{
	if (!map_has(map, MAP_LRU))
		return map->program_lookup((uintptr_t)map, (uintptr_t)key, (uintptr_t)run, 0, 0);

	const char *value = map_hash_find(map, key);

	return value != NULL ? (uintptr_t)(value + run->cpu * map->area.cpu_stride) : 0;
}
