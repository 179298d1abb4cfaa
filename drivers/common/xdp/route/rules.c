/* SPDX-License-Identifier: BSD-3-Clause */

/* What makes a route valid, and which routes can stand side by side. */

#include <errno.h>

#include "xdp/base/error.h"
#include "xdp/route/routes.h"
#include "xdp/route/table.h"

int
route_check_header(const char *what, size_t size, size_t needed, uint32_t family)
{
	if (size < needed)
		return xdp_fail(EINVAL, "the size field of the %s is not set", what);
	if (family != AF_INET && family != AF_INET6)
		return xdp_fail(EAFNOSUPPORT, "the %s is neither IPv4 nor IPv6", what);
	return 0;
}

static int
check_prefix(const struct xdpmd_route *route)
{
	if (route_check_header("route", route->size, sizeof(*route), route->family) < 0)
		return xdp_failure();

	uint32_t bits = 8 * xdp_address_size(route->family);

	if (route->prefix_length > bits)
		return xdp_fail(EINVAL, "the prefix is longer than %u bits", bits);
	for (uint32_t bit = route->prefix_length; bit < bits; bit++)
		if (route->prefix[bit / 8] & 0x80 >> bit % 8)
			return xdp_fail(EINVAL, "the prefix has bits set past its length of %u",
					route->prefix_length);
	return 0;
}

static int
check_next_hop(const struct xdpmd_route *route)
{
	if (route->type > XDPMD_ROUTE_LOCAL)
		return xdp_fail(EINVAL, "%u is not a type of route", route->type);
	if (route->type == XDPMD_ROUTE_UNICAST && route->ifindex == 0)
		return xdp_fail(EINVAL, "a unicast route needs an ifindex");
	if (route->gateway_family != 0 && route->gateway_family != AF_INET6 &&
	    route->gateway_family != route->family)
		return xdp_fail(EAFNOSUPPORT,
				"the gateway is neither IPv6 nor of the route's family");
	if (route->mtu > UINT16_MAX)
		return xdp_fail(EINVAL, "the route's MTU is above %d", UINT16_MAX);
	if (route->weight > UINT16_MAX)
		return xdp_fail(EINVAL, "the route's weight is above %d", UINT16_MAX);
	return 0;
}

int
xdp_route_check(const struct xdpmd_route *route)
{
	return check_prefix(route) < 0 ? xdp_failure() : check_next_hop(route);
}

int
xdp_route_compare_prefixes(const struct xdpmd_route *a, const struct xdpmd_route *b)
{
	if (a->family != b->family)
		return a->family < b->family ? -1 : 1;
	if (a->prefix_length != b->prefix_length)
		return a->prefix_length > b->prefix_length ? -1 : 1;
	return memcmp(a->prefix, b->prefix, xdp_address_size(a->family));
}

bool
route_is_same(const struct xdpmd_route *a, const struct xdpmd_route *b)
{
	return a->metric == b->metric && a->type == b->type && a->ifindex == b->ifindex &&
	       a->gateway_family == b->gateway_family &&
	       (a->gateway_family == 0 ||
		memcmp(a->gateway, b->gateway, xdp_address_size(a->gateway_family)) == 0);
}

bool
xdp_routes_clash(const struct xdpmd_route *a, const struct xdpmd_route *b)
{
	return a->metric == b->metric && (a->weight == 0 || b->weight == 0 || route_is_same(a, b));
}

int
route_fail_crowded(void)
{
	return xdp_fail(E2BIG, "a prefix has room for %d routes and next hops",
			XDPMD_PREFIX_ROUTES_MAX);
}

int
route_check_list(const struct xdpmd_route *routes, uint32_t count)
{
	if (count == 0)
		return check_prefix(routes);
	for (uint32_t i = 0; i < count; i++) {
		if (xdp_route_check(&routes[i]) < 0)
			return xdp_failure();
		if (xdp_route_compare_prefixes(&routes[i], routes) != 0)
			return xdp_fail(EINVAL, "the routes are not all for one prefix");
		for (uint32_t earlier = 0; earlier < i; earlier++)
			if (xdp_routes_clash(&routes[i], &routes[earlier]))
				return xdp_fail(EINVAL, "routes of one metric need a weight each, "
							"and next hops that differ");
	}
	return 0;
}

int
route_import(struct xdpmd_route *to, const struct xdpmd_route *from, uint32_t count)
{
	if (route_check_header("route", from->size, sizeof(*from), from->family) < 0)
		return xdp_failure();
	if (count > XDPMD_PREFIX_ROUTES_MAX)
		return route_fail_crowded();
	for (uint32_t i = 0; i < RTE_MAX(count, 1U); i++) {
		memcpy(&to[i], (const char *)from + i * from->size, sizeof(*to));
		to[i].ifindex = xdp_interface_own_ifindex(to[i].ifindex);
	}
	return 0;
}
