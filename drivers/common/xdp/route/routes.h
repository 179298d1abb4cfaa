/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * The routes and neighbours of the process. Results are NULL, or valid until xdp_cpu_leave().
 *
 * Each has an owner: a feed, or XDP_GIVEN for the API, the tool and maps files. Only the given ones
 * go the way of changes, and so into state folders.
 */

#ifndef XDP_ROUTE_ROUTES_H
#define XDP_ROUTE_ROUTES_H

#include <string.h>
#include <sys/queue.h>
#include <sys/socket.h>

#include "xdp/maps/contents.h"

/* Prefixes of each family. A table takes its address space at once, and memory as it fills. */
#define XDP_ROUTES_MAX (1 << (sizeof(void *) > 4 ? 21 : 20))

#define XDP_NEIGHBOURS_MAX (1 << 16)

#define XDP_GIVEN 0

/* A route without its prefix. */
struct xdp_hop {
	uint32_t ifindex;
	uint32_t metric;
	uint16_t mtu;
	uint16_t weight;
	uint8_t type;
	uint8_t owner;
	uint8_t gateway_family;
	uint8_t gateway[16];
	uint8_t source[16];
};

/* The routes of a prefix that has several, by metric and then by owner. They never change. */
struct xdp_hops {
	TAILQ_ENTRY(xdp_hops) link;
	uint64_t token;	 /* of the grace period since they were replaced */
	uint32_t weight; /* the sum for those of the first metric and owner */
	uint32_t count;
	struct xdp_hop list[];
};

/* Most prefixes have one route, which a look-up finds here without a further step. */
struct xdp_prefix {
	struct xdp_hop first;
	uint32_t length;
	struct xdp_hops *hops; /* or NULL */
};

struct xdp_neighbour {
	uint8_t mac[6];
	bool used;
};

static inline size_t
xdp_address_size(uint32_t family)
{
	return family == AF_INET ? 4 : 16;
}

/* A copy of a size that is not constant would hold up the loads that follow it. */
static inline void
xdp_address_copy(void *to, const void *from, uint32_t family)
{
	if (family == AF_INET)
		memcpy(to, from, xdp_address_size(AF_INET));
	else
		memcpy(to, from, xdp_address_size(AF_INET6));
}

/* The longest prefix that matches. A `run` may have it from a scout, or is NULL. */
const struct xdp_prefix *xdp_route_find(uint32_t family, const void *address,
					const struct xdp_run *run);

/* Each next hop of the lowest metric gets a range of hashes as wide as its weight. */
static inline const struct xdp_hop *
xdp_hops_choose(const struct xdp_hops *hops, uint32_t hash)
{
	const struct xdp_hop *hop = hops->list;

	for (uint32_t rest = (uint64_t)hash * hops->weight >> 32; rest >= hop->weight;)
		rest -= hop++->weight;
	return hop;
}

struct xdp_neighbour *xdp_neighbour_find(uint32_t ifindex, uint32_t family, const void *address);

/* It writes once between two questions of a feed, so lcores go on sharing the cache line. */
static inline void
xdp_neighbour_use(struct xdp_neighbour *neighbour)
{
	if (unlikely(!__atomic_load_n(&neighbour->used, __ATOMIC_RELAXED)))
		__atomic_store_n(&neighbour->used, true, __ATOMIC_RELAXED);
}

/* For scouts: map_note() for the keys of the two look-ups. */
bool xdp_route_note(uint32_t family, const void *address, struct map_notes *notes);
bool xdp_neighbour_note(uint32_t ifindex, uint32_t family, const void *address,
			struct map_notes *notes);

/* Why adding it would be refused, other than for want of room. */
int xdp_route_check(const struct xdpmd_route *route);
int xdp_neighbour_check(const struct xdpmd_neighbour *neighbour);

/* Orders by family, then longer prefixes first, then by address. */
int xdp_route_compare_prefixes(const struct xdpmd_route *a, const struct xdpmd_route *b);

/* Whether xdpmd_route_insert() of one would replace the other, where they are of one prefix. */
bool xdp_routes_clash(const struct xdpmd_route *a, const struct xdpmd_route *b);

/* Copies up to `room` of the given routes of that prefix, best first, and returns how many. */
uint32_t xdp_routes_read(const struct xdpmd_route *prefix, struct xdpmd_route *routes,
			 uint32_t room);

/* If that prefix or address has a given entry, these overwrite the argument with the best. */
bool xdp_route_read(struct xdpmd_route *route);
bool xdp_neighbour_read(struct xdpmd_neighbour *neighbour);

/* One for routes and neighbours together. */
extern struct xdp_watch xdp_routing_watch;

static inline bool
xdp_change_is_route(const struct xdp_change *change)
{
	return change->kind >= XDP_CHANGE_SET_ROUTES && change->kind <= XDP_CHANGE_REMOVE_ROUTE;
}

/* Checks and makes a change of a route or a neighbour, of which nobody hears. */
int xdp_routing_apply(const struct xdp_change *change);

/* Gives each given route and neighbour as the change that would add it. */
int xdp_routing_each(xdp_entry_fn *callback, void *context);

/* Takes one of those out again, of which nobody hears. */
int xdp_routing_remove(const struct xdp_change *entry);

#endif
