/* SPDX-License-Identifier: BSD-3-Clause */

/* Bloom filters, as programs use them. */

#ifndef XDP_MAPS_BLOOM_H
#define XDP_MAPS_BLOOM_H

#include "xdp/maps/map.h"

#define MAP_BLOOM_HASHES_MAX 15

int map_bloom_push(struct xdpmd_map *map, const void *value, uint64_t flags);

/* 0 if the value may have been pushed, and -ENOENT if it has not. */
int map_bloom_peek(const struct xdpmd_map *map, const void *value);

#endif
