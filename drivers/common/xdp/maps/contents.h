/* SPDX-License-Identifier: BSD-3-Clause */

/* All entries of a map at once, whatever its type and its access flags. Nobody hears of these. */

#ifndef XDP_MAPS_CONTENTS_H
#define XDP_MAPS_CONTENTS_H

#include "xdp/maps/change.h"

/* An array's slot of zeros is no entry. Bloom filters and event buffers show none. */
int xdp_map_each_entry(struct xdpmd_map *map, xdp_entry_fn *callback, void *context);

/* A Bloom filter that is not empty counts as one. */
int xdp_map_count_entries(struct xdpmd_map *map, uint64_t *count);

/* Whether a map of another size could take its entries. */
bool xdp_map_can_carry(const struct xdpmd_map *map);

/* Whether a key is either in it or not, unlike the index of an array or a place in a queue. */
bool xdp_map_is_keyed(const struct xdpmd_map *map);

bool xdp_map_has_slots(const struct xdpmd_map *map);
bool xdp_map_evicts(const struct xdpmd_map *map);

/* For maps that differ in size alone. A keyed `to` keeps its own entries. Counts what did not fit.
 */
int xdp_map_carry(struct xdpmd_map *to, struct xdpmd_map *from, uint64_t *lost);

/* For such maps too: whether `to` has room for just the entries of `from`. */
int xdp_map_has_room_for(const struct xdpmd_map *to, struct xdpmd_map *from);

/* Likewise. An entry that is in both never lapses. Nobody else may be using `from`. */
int xdp_map_make_equal(struct xdpmd_map *to, struct xdpmd_map *from);

/*
 * For a map that can hold programs: returns a reference to the one at `key`, or NULL. `*value` gets
 * the ifindex or the queue size there, or 0.
 */
struct xdp_code *xdp_map_read_slot(const struct xdpmd_map *map, uint32_t key, uint32_t *value);

static inline bool
xdp_holds_maps(const struct xdpmd_map *map)
{
	return map->attr.type == BPF_MAP_TYPE_ARRAY_OF_MAPS ||
	       map->attr.type == BPF_MAP_TYPE_HASH_OF_MAPS;
}

static inline bool
xdp_holds_programs(const struct xdpmd_map *map)
{
	return map->attr.type == BPF_MAP_TYPE_PROG_ARRAY || map->attr.type == BPF_MAP_TYPE_DEVMAP ||
	       map->attr.type == BPF_MAP_TYPE_DEVMAP_HASH || map->attr.type == BPF_MAP_TYPE_CPUMAP;
}

#endif
