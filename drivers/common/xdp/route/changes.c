/* SPDX-License-Identifier: BSD-3-Clause */

/* The public calls on given routes and neighbours, which go the way of all changes. */

#include "xdp/base/error.h"
#include "xdp/base/interface.h"
#include "xdp/route/routes.h"
#include "xdp/route/table.h"

struct xdp_watch xdp_routing_watch;

int
xdp_routing_apply(const struct xdp_change *change)
{
	switch (change->kind) {
	case XDP_CHANGE_SET_ROUTES:
		return route_change(XDP_GIVEN, NULL, change->value, change->size);
	case XDP_CHANGE_INSERT_ROUTE:
		return route_change(XDP_GIVEN, xdp_routes_clash, change->value, 1);
	case XDP_CHANGE_REMOVE_ROUTE:
		return xdp_route_check(change->value) < 0
			       ? xdp_failure()
			       : route_change(XDP_GIVEN, route_is_same, change->value, 0);
	default:
		return route_change_neighbour(XDP_GIVEN, change->value,
					      change->kind == XDP_CHANGE_ADD_NEIGHBOUR);
	}
}

/* One of the callbacks is set. */
struct walk {
	void *context;
	xdp_entry_fn *given;
	xdpmd_route_fn *route;
	xdpmd_neighbour_fn *neighbour;
};

static int
visit_given(const struct walk *walk, enum xdp_change_kind kind, const void *value, uint8_t owner)
{
	return owner == XDP_GIVEN
		       ? walk->given(walk->context, &(struct xdp_change){kind, .value = value})
		       : 0;
}

static int
visit_route(void *context, const struct xdpmd_route *route, uint8_t owner)
{
	const struct walk *walk = context;

	return walk->given != NULL ? visit_given(walk, XDP_CHANGE_INSERT_ROUTE, route, owner)
				   : walk->route(walk->context, route, owner != XDP_GIVEN);
}

static int
visit_neighbour(void *context, const struct xdpmd_neighbour *neighbour, uint8_t owner)
{
	const struct walk *walk = context;

	return walk->given != NULL ? visit_given(walk, XDP_CHANGE_ADD_NEIGHBOUR, neighbour, owner)
				   : walk->neighbour(walk->context, neighbour, owner != XDP_GIVEN);
}

int
xdp_routing_each(xdp_entry_fn *callback, void *context)
{
	struct walk walk = {context, .given = callback};

	return route_each(visit_route, &walk) < 0 ? xdp_failure()
						  : route_each_neighbour(visit_neighbour, &walk);
}

int
xdpmd_route_each(xdpmd_route_fn *callback, void *context)
{
	return route_each(visit_route, &(struct walk){context, .route = callback});
}

int
xdpmd_neighbour_each(xdpmd_neighbour_fn *callback, void *context)
{
	return route_each_neighbour(visit_neighbour,
				    &(struct walk){context, .neighbour = callback});
}

int
xdp_routing_remove(const struct xdp_change *entry)
{
	return xdp_routing_apply(&(struct xdp_change){
		xdp_change_is_route(entry) ? XDP_CHANGE_REMOVE_ROUTE : XDP_CHANGE_DELETE_NEIGHBOUR,
		.value = entry->value});
}

static int
change(enum xdp_change_kind kind, const void *value, uint32_t count)
{
	return xdp_table_change(&(struct xdp_change){kind, .value = value, .size = count},
				&xdp_routing_watch, xdp_routing_apply);
}

/* The journal reads all of the structure, so its size is checked before. */
static int
change_routes(enum xdp_change_kind kind, const struct xdpmd_route *routes, uint32_t count)
{
	struct xdpmd_route list[XDPMD_PREFIX_ROUTES_MAX];

	return route_import(list, routes, count) < 0 ? xdp_failure() : change(kind, list, count);
}

/* Callers that were built before there were weights have padding in that place, or nothing. */
static int
change_without_weight(const struct xdpmd_route *route, uint32_t count)
{
	const size_t size = offsetof(struct xdpmd_route, weight);
	struct xdpmd_route copy = {0};

	if (route_check_header("route", route->size, size, route->family) < 0)
		return xdp_failure();
	memcpy(&copy, route, size);
	copy.size = sizeof(copy);
	return change_routes(XDP_CHANGE_SET_ROUTES, &copy, count);
}

static int
change_neighbour(enum xdp_change_kind kind, const struct xdpmd_neighbour *neighbour)
{
	if (xdp_neighbour_check(neighbour) < 0)
		return xdp_failure();

	struct xdpmd_neighbour own = *neighbour;

	own.ifindex = xdp_interface_own_ifindex(neighbour->ifindex);
	return change(kind, &own, 1);
}

int
xdpmd_route_add(const struct xdpmd_route *route)
{
	return change_without_weight(route, 1);
}

int
xdpmd_route_delete(const struct xdpmd_route *route)
{
	return change_without_weight(route, 0);
}

int
xdpmd_route_set(const struct xdpmd_route *routes, uint32_t count)
{
	return change_routes(XDP_CHANGE_SET_ROUTES, routes, count);
}

int
xdpmd_route_insert(const struct xdpmd_route *route)
{
	return change_routes(XDP_CHANGE_INSERT_ROUTE, route, 1);
}

int
xdpmd_route_remove(const struct xdpmd_route *route)
{
	return change_routes(XDP_CHANGE_REMOVE_ROUTE, route, 1);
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
