/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * Each family has two FIBs with the same routes. Programs read one; a change goes to the other,
 * the two swap, and after a grace period it goes to the first as well.
 */

#include "xdp/route/routes.h"

#include <errno.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/queue.h>

#include "xdp/base/cpu.h"
#include "xdp/base/error.h"
#include "xdp/route/fib.h"

#define FIRST_CAPACITY 256

struct entry {
	struct xdpmd_route route;
	LIST_ENTRY(entry) link;
};

struct table {
	struct xdp_fib *live;
	struct xdp_fib *spare;
	uint32_t count;
	uint32_t capacity;
	LIST_HEAD(, entry) entries;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct table ipv4_table, ipv6_table;

static struct table *
table_of(uint32_t family)
{
	return family == AF_INET ? &ipv4_table : &ipv6_table;
}

const struct xdpmd_route *
xdp_route_find(uint32_t family, const void *address)
{
	/* Pairs with the release in publish(). */
	const struct xdp_fib *fib = __atomic_load_n(&table_of(family)->live, __ATOMIC_ACQUIRE);
	const struct entry *entry = fib == NULL ? NULL : xdp_fib_match(fib, address);

	return entry == NULL ? NULL : &entry->route;
}

/* Returns the FIB that was live, once nobody reads it. */
static struct xdp_fib *
publish(struct table *table, struct xdp_fib *fib)
{
	struct xdp_fib *old = __atomic_exchange_n(&table->live, fib, __ATOMIC_RELEASE);

	xdp_synchronize();
	return old;
}

static struct xdp_fib *
build_fib(const struct table *table, uint32_t family, uint32_t capacity)
{
	struct xdp_fib *fib = xdp_fib_new(family, capacity);
	const struct entry *entry;

	if (fib == NULL)
		return NULL;
	LIST_FOREACH(entry, &table->entries, link)
		xdp_fib_set(fib, entry->route.prefix, entry->route.prefix_length, entry);
	return fib;
}

static int
grow(struct table *table, uint32_t family)
{
	uint32_t capacity = RTE_MAX(2 * table->capacity, (uint32_t)FIRST_CAPACITY);

	if (table->capacity == XDP_ROUTES_MAX)
		return xdp_fail(ENOSPC, "more than %d routes of one family", XDP_ROUTES_MAX);

	struct xdp_fib *live = build_fib(table, family, capacity);
	struct xdp_fib *spare = live == NULL ? NULL : build_fib(table, family, capacity);

	if (spare == NULL) {
		xdp_fib_free(live);
		return xdp_failure();
	}
	xdp_fib_free(publish(table, live));
	xdp_fib_free(table->spare);
	table->spare = spare;
	table->capacity = capacity;
	return 0;
}

/* Puts `fresh` in the place of `old` as the route of a prefix. Either may be NULL. */
static void
replace(struct table *table, const struct xdpmd_route *key, struct entry *old, struct entry *fresh)
{
	xdp_fib_set(table->spare, key->prefix, key->prefix_length, fresh);
	table->spare = publish(table, table->spare);
	xdp_fib_set(table->spare, key->prefix, key->prefix_length, fresh);
	table->count += (fresh != NULL) - (old != NULL);
	if (fresh != NULL)
		LIST_INSERT_HEAD(&table->entries, fresh, link);
	if (old != NULL)
		LIST_REMOVE(old, link);
	free(old);
}

static int
store(struct table *table, const struct xdpmd_route *route, struct entry *old)
{
	int result =
		old == NULL && table->count == table->capacity ? grow(table, route->family) : 0;

	if (result < 0)
		return result;

	struct entry *fresh = malloc(sizeof(*fresh));

	if (fresh == NULL)
		return xdp_fail_memory();
	fresh->route = *route;
	replace(table, route, old, fresh);
	return 0;
}

int
xdp_check_routing_entry(const char *what, size_t size, size_t needed, uint32_t family)
{
	if (size < needed)
		return xdp_fail(EINVAL, "the size field of the %s is not set", what);
	if (family != AF_INET && family != AF_INET6)
		return xdp_fail(EAFNOSUPPORT, "the %s is neither IPv4 nor IPv6", what);
	return xdp_cpu_init();
}

static int
check_prefix(const struct xdpmd_route *route)
{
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

static int
change(const struct xdpmd_route *route, bool add)
{
	int result = xdp_check_routing_entry("route", route->size, sizeof(*route), route->family);

	if (result == 0)
		result = check_prefix(route);
	if (result == 0 && add)
		result = check_next_hop(route);
	if (result < 0)
		return result;
	pthread_mutex_lock(&lock);

	struct table *table = table_of(route->family);
	struct entry *old = table->spare == NULL ? NULL
						 : xdp_fib_get(table->spare, route->prefix,
							       route->prefix_length);

	if (add)
		result = store(table, route, old);
	else if (old != NULL)
		replace(table, route, old, NULL);
	else
		result = xdp_fail(ENOENT, "no such route");
	pthread_mutex_unlock(&lock);
	return result;
}

int
xdpmd_route_add(const struct xdpmd_route *route)
{
	return change(route, true);
}

int
xdpmd_route_delete(const struct xdpmd_route *route)
{
	return change(route, false);
}
