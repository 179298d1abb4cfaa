/* SPDX-License-Identifier: BSD-3-Clause */

/* What a program was compiled from, which the registry keeps for as long as the program. */

#ifndef XDP_REGISTRY_LISTING_H
#define XDP_REGISTRY_LISTING_H

#include "xdp/compiler/ir/source.h"

/* Besides those that its instructions name. */
#define XDP_BOUND_MAPS_MAX 16

struct xdp_listing {
	struct xdp_resource resource;
	struct xdp_source source; /* a whole copy, with a reference to its BTF and to each map */
	uint64_t load_time_ns;	  /* on CLOCK_BOOTTIME */
	uint32_t map_count;	  /* atomic */
	struct xdpmd_map *maps[]; /* those of the source, and then those that were bound */
};

/* For the registry. */
struct xdp_listing *xdp_listing_new(const struct xdp_source *source);

/* NULL for a struct rte_bpf. */
static inline struct xdp_listing *
xdp_listing_of(const struct xdp_code *code)
{
	return code->listing != NULL ? container_of(code->listing, struct xdp_listing, resource)
				     : NULL;
}

/* Has the program keep a map alive that it does not use. */
int xdp_listing_bind(struct xdp_listing *listing, struct xdpmd_map *map);

/* Pairs with the release in xdp_listing_bind(). */
static inline uint32_t
xdp_listing_map_count(const struct xdp_listing *listing)
{
	return __atomic_load_n(&listing->map_count, __ATOMIC_ACQUIRE);
}

#endif
