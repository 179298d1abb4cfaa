/* SPDX-License-Identifier: BSD-3-Clause */

/* Ring buffers, as programs use them, and as a reader of single rings does. */

#ifndef XDP_MAPS_EVENTS_H
#define XDP_MAPS_EVENTS_H

#include "xdp/maps/map.h"

/* NULL if there is no room. */
void *map_ringbuf_reserve(struct xdpmd_map *map, uint64_t size);

/* `record` must be one that is still reserved. */
void map_ringbuf_commit(struct xdpmd_map *map, void *record, bool discard);

uint64_t map_ringbuf_query(const struct xdpmd_map *map, uint64_t what);

/* Returns false to leave the record, and all behind it, in the ring. */
typedef bool xdp_record_fn(void *context, const void *data, uint32_t size);

/* A ring buffer has only ring 0. `*lost` gets the records that have ever found the ring full. */
int xdp_events_read_ring(struct xdpmd_map *map, uint32_t ring, xdp_record_fn *take, void *context,
			 uint64_t *lost);

/* Whether a perf event array keeps one CPU's records. A new listener gets none of the old ones. */
int xdp_events_listen(struct xdpmd_map *map, uint32_t ring, bool listens, uint64_t *lost);

#endif
