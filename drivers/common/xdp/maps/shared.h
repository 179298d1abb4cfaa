/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * Arrays that other processes map, and freezing as bpf(2) means it.
 *
 * Only the values of an array with BPF_F_MMAPABLE are shared, and none with a lock or a timer.
 * Programs may write any value at any time, so another process can spoil nothing that they cannot.
 */

#ifndef XDP_MAPS_SHARED_H
#define XDP_MAPS_SHARED_H

#include "xdp/maps/map.h"

static inline bool
map_wants_file(const struct xdpmd_map *map)
{
	return (map->attr.flags & BPF_F_MMAPABLE) && map->attr.lock_end == 0 &&
	       map->attr.timer_end == 0;
}

/* For map_allocate(): maps a new file of that size, which nobody can change. NULL on failure. */
void *map_file_block(struct xdpmd_map *map, size_t size);

/* Returns a new descriptor for the file. */
int xdp_map_share(const struct xdpmd_map *map);

/*
 * From now on only programs change the map. If they may not either, and it has no other than the
 * caller's `references`, it becomes a constant that is folded into the programs to come.
 */
int xdp_map_seal(struct xdpmd_map *map, uint32_t references);

static inline bool
xdp_map_is_sealed(const struct xdpmd_map *map)
{
	return __atomic_load_n(&map->sealed, __ATOMIC_SEQ_CST) || map->frozen;
}

#endif
