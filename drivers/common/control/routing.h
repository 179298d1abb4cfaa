/* SPDX-License-Identifier: BSD-3-Clause */

/* The commands on routes and neighbours. */

#ifndef CONTROL_ROUTING_H
#define CONTROL_ROUTING_H

#include "control/request.h"

int control_list_routes(struct control_request *request);
int control_add_route(struct control_request *request);
int control_delete_route(struct control_request *request);
int control_list_neighbours(struct control_request *request);
int control_add_neighbour(struct control_request *request);
int control_delete_neighbour(struct control_request *request);

/* feed.c */
int control_feed_routes(struct control_request *request);

#endif
