/* SPDX-License-Identifier: BSD-3-Clause */

/* Batches as bpf(2) reads them, whose clients give 32 bits for the position. */

#ifndef XDP_MAPS_BATCH_H
#define XDP_MAPS_BATCH_H

#include "xdp/maps/map.h"

struct xdp_batch {
	uint32_t position; /* 0 at first; in an array, the next index */
	char *keys;
	char *values;
	uint32_t count; /* the room, and then the entries */
	bool ended;
};

/*
 * A batch of a hash has whole chains, so it may be short though more is to come, and gives -ENOSPC
 * if there is no room for one. With `take`, the entries leave the map.
 */
int xdp_map_read_batch(struct xdpmd_map *map, struct xdp_batch *batch, bool take);

#endif
