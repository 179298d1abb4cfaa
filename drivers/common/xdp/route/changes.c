/* SPDX-License-Identifier: BSD-3-Clause */

/* The public calls on routes and neighbours, which go the way of all changes. */

#include "xdp/base/error.h"
#include "xdp/base/interface.h"
#include "xdp/route/routes.h"
#include "xdp/route/table.h"

struct xdp_watch xdp_routing_watch;

int
xdp_routing_apply(const struct xdp_change *change)
{
	if (change->kind == XDP_CHANGE_ADD_ROUTE || change->kind == XDP_CHANGE_DELETE_ROUTE)
		return route_change(change->value, change->kind == XDP_CHANGE_ADD_ROUTE);
	return route_change_neighbour(change->value, change->kind == XDP_CHANGE_ADD_NEIGHBOUR);
}

int
xdp_routing_each(xdp_entry_fn *callback, void *context)
{
	return route_each(callback, context) < 0 ? xdp_failure()
						 : route_each_neighbour(callback, context);
}

int
xdp_routing_remove(const struct xdp_change *entry)
{
	return entry->kind == XDP_CHANGE_ADD_ROUTE ? route_change(entry->value, false)
						   : route_change_neighbour(entry->value, false);
}

static int
change(enum xdp_change_kind kind, const void *value)
{
	return xdp_table_change(&(struct xdp_change){kind, .value = value}, &xdp_routing_watch,
				xdp_routing_apply);
}

/* The journal reads all of the structure, so its size is checked before. */
static int
change_route(enum xdp_change_kind kind, const struct xdpmd_route *route)
{
	if (route_check_header("route", route->size, sizeof(*route), route->family) < 0)
		return xdp_failure();

	struct xdpmd_route own = *route;

	own.ifindex = xdp_interface_own_ifindex(route->ifindex);
	return change(kind, &own);
}

static int
change_neighbour(enum xdp_change_kind kind, const struct xdpmd_neighbour *neighbour)
{
	if (xdp_neighbour_check(neighbour) < 0)
		return xdp_failure();

	struct xdpmd_neighbour own = *neighbour;

	own.ifindex = xdp_interface_own_ifindex(neighbour->ifindex);
	return change(kind, &own);
}

int
xdpmd_route_add(const struct xdpmd_route *route)
{
	return change_route(XDP_CHANGE_ADD_ROUTE, route);
}

int
xdpmd_route_delete(const struct xdpmd_route *route)
{
	return change_route(XDP_CHANGE_DELETE_ROUTE, route);
}

int
xdpmd_neighbour_add(const struct xdpmd_neighbour *neighbour)
{
	return change_neighbour(XDP_CHANGE_ADD_NEIGHBOUR, neighbour);
}

int
xdpmd_neighbour_delete(const struct xdpmd_neighbour *neighbour)
{
	return change_neighbour(XDP_CHANGE_DELETE_NEIGHBOUR, neighbour);
}
