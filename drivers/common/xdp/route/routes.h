/* SPDX-License-Identifier: BSD-3-Clause */

/* The routes and neighbours of the process. Results are NULL, or valid until xdp_cpu_leave(). */

#ifndef XDP_ROUTE_ROUTES_H
#define XDP_ROUTE_ROUTES_H

#include <string.h>
#include <sys/socket.h>

#include "xdp/maps/contents.h"

/* For each family. */
#define XDP_ROUTES_MAX (1 << 18)

#define XDP_NEIGHBOURS_MAX (1 << 16)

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

/* The route with the longest prefix that matches. A `run` may have it from a scout, or is NULL. */
const struct xdpmd_route *xdp_route_find(uint32_t family, const void *address,
					 const struct xdp_run *run);

const struct xdpmd_neighbour *xdp_neighbour_find(uint32_t ifindex, uint32_t family,
						 const void *address);

/* For scouts: map_note() for the keys of those two. */
bool xdp_route_note(uint32_t family, const void *address, struct map_notes *notes);
bool xdp_neighbour_note(uint32_t ifindex, uint32_t family, const void *address,
			struct map_notes *notes);

/* Why adding it would be refused, other than for want of room. */
int xdp_route_check(const struct xdpmd_route *route);
int xdp_neighbour_check(const struct xdpmd_neighbour *neighbour);

/* If adding the argument would replace an entry, these overwrite it with that one. */
bool xdp_route_read(struct xdpmd_route *route);
bool xdp_neighbour_read(struct xdpmd_neighbour *neighbour);

/* One for routes and neighbours together. */
extern struct xdp_watch xdp_routing_watch;

/* Checks and makes a change of a route or a neighbour, of which nobody hears. */
int xdp_routing_apply(const struct xdp_change *change);

/* Gives each route and neighbour as the change that would add it. */
int xdp_routing_each(xdp_entry_fn *callback, void *context);

/* Takes one of those out again, of which nobody hears. */
int xdp_routing_remove(const struct xdp_change *entry);

#endif
