/* SPDX-License-Identifier: BSD-3-Clause */

/* Routes: a trie for each family. */

#include "xdp/route/routes.h"

#include <errno.h>
#include <string.h>

#include "xdp/base/error.h"
#include "xdp/route/table.h"

struct key {
	uint32_t length;
	uint8_t prefix[16]; /* the trie of IPv4 reads only the first four bytes */
};

#define TRIE(address_size)                                                                         \
	{BPF_MAP_TYPE_LPM_TRIE, sizeof(uint32_t) + (address_size), sizeof(struct xdpmd_route),     \
	 XDP_ROUTES_MAX, BPF_F_NO_PREALLOC}

static struct route_table ipv4_table = {"route", TRIE(4)};
static struct route_table ipv6_table = {"route", TRIE(16)};

static struct route_table *
table_of(uint32_t family)
{
	return family == AF_INET ? &ipv4_table : &ipv6_table;
}

/* In place, since a look-up would have to wait for a copy. */
static inline void
make_key(struct key *key, uint32_t family, const void *prefix, uint32_t length)
{
	*key = (struct key){length};
	xdp_address_copy(key->prefix, prefix, family);
}

const struct xdpmd_route *
xdp_route_find(uint32_t family, const void *address, const struct xdp_run *run)
{
	struct key key;

	make_key(&key, family, address, 8 * xdp_address_size(family));
	return route_table_find(table_of(family), &key, run);
}

bool
xdp_route_note(uint32_t family, const void *address, struct map_notes *notes)
{
	struct key key;

	make_key(&key, family, address, 8 * xdp_address_size(family));
	return route_table_note(table_of(family), &key, notes);
}

bool
xdp_route_read(struct xdpmd_route *route)
{
	struct key key;
	struct xdpmd_route found;

	make_key(&key, route->family, route->prefix, route->prefix_length);
	/* A trie gives a shorter prefix where this one is missing. */
	if (!route_table_read(table_of(route->family), &key, &found) ||
	    found.prefix_length != key.length)
		return false;
	*route = found;
	return true;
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
	return 0;
}

int
xdp_route_check(const struct xdpmd_route *route)
{
	return check_prefix(route) < 0 ? xdp_failure() : check_next_hop(route);
}

int
route_change(const struct xdpmd_route *route, bool adds)
{
	if ((adds ? xdp_route_check(route) : check_prefix(route)) < 0)
		return xdp_failure();

	struct key key;

	make_key(&key, route->family, route->prefix, route->prefix_length);
	return route_table_change(table_of(route->family), &key, adds ? route : NULL);
}

int
route_each(xdp_entry_fn *callback, void *context)
{
	if (route_table_each(&ipv4_table, XDP_CHANGE_ADD_ROUTE, callback, context) < 0)
		return xdp_failure();
	return route_table_each(&ipv6_table, XDP_CHANGE_ADD_ROUTE, callback, context);
}
