/* SPDX-License-Identifier: BSD-3-Clause */

/* Bloom filters, as programs use them. */

#ifndef XDP_MAPS_BLOOM_H
#define XDP_MAPS_BLOOM_H

#include "xdp/maps/map.h"

#define MAP_BLOOM_HASHES_MAX 15

int map_bloom_push(struct xdpmd_map *map, const void *value, uint64_t flags);

/* 0 if the value may have been pushed, and -ENOENT if it has not. */
int map_bloom_peek(const struct xdpmd_map *map, const void *value);

/* All that a filter holds. Programs may be setting bits meanwhile. */
struct map_bloom_bits {
	uint32_t seed;
	uint32_t count;
	const uint32_t *words;
};

struct map_bloom_bits map_bloom_bits(const struct xdpmd_map *map);
bool map_bloom_is_empty(const struct xdpmd_map *map);

/* Fails with a message if the bits are those of a filter of another size. */
int map_bloom_restore(struct xdpmd_map *map, struct map_bloom_bits bits);

/* An image is a filter's seed and then its words, to free(). It has no values if it is `empty`. */
uint32_t *xdp_bloom_image(const struct xdpmd_map *map, bool empty);
uint32_t xdp_bloom_image_size(const struct xdpmd_map *map);
void xdp_bloom_mark(const struct xdpmd_map *map, uint32_t *image, const void *value);

/* Gives the filter just the image's values. One that is in both is found throughout. */
int xdp_bloom_store(struct xdpmd_map *map, const uint32_t *image);

/* Applies the XDP_CHANGE_PATCH that the above makes. */
int map_bloom_patch(struct xdpmd_map *map, const void *image, uint32_t size);

#endif
