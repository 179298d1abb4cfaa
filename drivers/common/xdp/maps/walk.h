/* SPDX-License-Identifier: BSD-3-Clause */

/* Visits the entries of a map from the control side. */

#ifndef XDP_MAPS_WALK_H
#define XDP_MAPS_WALK_H

#include "xdp/maps/map.h"

/* A negative result ends the walk. */
typedef int xdp_visit_fn(void *context, const uint8_t *key, const uint8_t *value);

int xdp_map_walk(struct xdpmd_map *map, xdp_visit_fn *visit, void *context);

/* The same, but without the slots of an array that are all zeros, on every CPU. */
int xdp_map_walk_sparse(struct xdpmd_map *map, xdp_visit_fn *visit, void *context);

static inline bool
xdp_map_is_array(const struct xdpmd_map *map)
{
	return map->attr.type == BPF_MAP_TYPE_ARRAY || map->attr.type == BPF_MAP_TYPE_PERCPU_ARRAY;
}

#endif
