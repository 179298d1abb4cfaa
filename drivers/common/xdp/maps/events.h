/* SPDX-License-Identifier: BSD-3-Clause */

/* Ring buffers, as programs use them. */

#ifndef XDP_MAPS_EVENTS_H
#define XDP_MAPS_EVENTS_H

#include "xdp/maps/map.h"

/* NULL if there is no room. */
void *map_ringbuf_reserve(struct xdpmd_map *map, uint64_t size);

/* `record` must be one that is still reserved. */
void map_ringbuf_commit(struct xdpmd_map *map, void *record, bool discard);

uint64_t map_ringbuf_query(const struct xdpmd_map *map, uint64_t what);

#endif
