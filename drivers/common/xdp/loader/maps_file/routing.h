/* SPDX-License-Identifier: BSD-3-Clause */

/* The routes and neighbours of a maps file. */

#ifndef XDP_MAPS_FILE_ROUTING_H
#define XDP_MAPS_FILE_ROUTING_H

#include "xdp/loader/maps_file/entry_list.h"

/* xdp_routing_clear() makes an empty one of zeros. */
struct xdp_routing {
	TAILQ_HEAD(xdp_routing_entries, xdp_routing_entry) entries;
	size_t count;
};

int xdp_routing_read_routes(struct xdp_routing *routing, struct xdp_reader *reader);
int xdp_routing_read_neighbours(struct xdp_routing *routing, struct xdp_reader *reader);

/* One entry of those lists, whose port must exist if it goes by a name. */
int xdp_routing_parse_route(json_t *object, struct xdpmd_route *route);
int xdp_routing_parse_neighbour(json_t *object, struct xdpmd_neighbour *neighbour);

const char *xdp_route_type_name(enum xdpmd_route_type type);

/* A failure leaves the line of the entry in `*line`. */
int xdp_routing_store(struct xdp_routing *routing, unsigned int *line);
void xdp_routing_undo(struct xdp_routing *routing);
void xdp_routing_clear(struct xdp_routing *routing);

#endif
