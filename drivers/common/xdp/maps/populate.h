/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * Takes the pages of maps before bursts can reach them, so that no burst waits for a page fault.
 * Where memory is short this warns, and leaves a map to take its pages as it fills.
 */

#ifndef XDP_MAPS_POPULATE_H
#define XDP_MAPS_POPULATE_H

#include "xdp/maps/map.h"

/* A larger map is likely to stay mostly empty, and only its index is populated. */
#define XDP_MAP_POPULATED_MAX (512 << 20)

/*
 * Both also populate what is reached through maps of maps, program arrays and redirect maps, now or
 * later. Each map is tried once. They accept NULL, and are for use neither inside xdp_cpu_enter()
 * nor after map_slots_begin().
 */
void xdp_code_populate(const struct xdp_code *code);
void xdp_map_populate(struct xdpmd_map *map);

/* The same within a number of bytes, which for the others is half of what is available. */
void xdp_map_populate_within(struct xdpmd_map *map, uint64_t *budget);

#endif
