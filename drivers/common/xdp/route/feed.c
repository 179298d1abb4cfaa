/* SPDX-License-Identifier: BSD-3-Clause */

/* Feeds: owners of routes and neighbours that copy another table, and whose entries end with them.
 */

#include <errno.h>

#include "xdp/base/cpu.h"
#include "xdp/base/error.h"
#include "xdp/route/routes.h"
#include "xdp/route/table.h"

struct xdpmd_feed {
	bool is_open;
};

static struct xdpmd_feed feeds[XDP_FEEDS_MAX];

static uint8_t
owner_of(const struct xdpmd_feed *feed)
{
	return XDP_GIVEN + 1 + (feed - feeds);
}

struct xdpmd_feed *
xdpmd_feed_open(void)
{
	if (xdp_cpu_init() < 0)
		return NULL;
	for (unsigned int i = 0; i < XDP_FEEDS_MAX; i++)
		if (!__atomic_exchange_n(&feeds[i].is_open, true, __ATOMIC_ACQUIRE))
			return &feeds[i];
	xdp_fail(EBUSY, "the application follows %d sets of routes already", XDP_FEEDS_MAX);
	return NULL;
}

int
xdpmd_feed_set_routes(struct xdpmd_feed *feed, const struct xdpmd_route *routes, uint32_t count)
{
	struct xdpmd_route list[XDPMD_PREFIX_ROUTES_MAX];

	if (route_import(list, routes, count) < 0)
		return xdp_failure();

	int result = route_change(owner_of(feed), NULL, list, count);

	return result == -ENOENT ? 0 : result;
}

int
xdpmd_feed_set_neighbour(struct xdpmd_feed *feed, const struct xdpmd_neighbour *neighbour,
			 bool exists)
{
	int result = route_change_neighbour(owner_of(feed), neighbour, exists);

	return result == -ENOENT ? 0 : result;
}

int
xdpmd_feed_take_use(struct xdpmd_feed *feed __rte_unused, const struct xdpmd_neighbour *neighbour)
{
	return xdp_neighbour_check(neighbour) < 0 ? xdp_failure() : route_take_use(neighbour);
}

static void
set_bar(struct xdp_interface *interface, const struct xdpmd_feed *feed, bool ipv6, uint8_t result)
{
	__atomic_store_n(&interface->route_bars[owner_of(feed)][ipv6], result, __ATOMIC_RELAXED);
}

int
xdpmd_feed_set_ingress(struct xdpmd_feed *feed, uint32_t ifindex, uint32_t family, uint32_t ingress)
{
	static const uint8_t results[] = {
		[XDPMD_INGRESS_FORWARDS] = 0,
		[XDPMD_INGRESS_DISABLED] = BPF_FIB_LKUP_RET_FWD_DISABLED,
		[XDPMD_INGRESS_LOCAL] = BPF_FIB_LKUP_RET_NOT_FWDED,
	};

	if (route_check_header("ingress", 0, 0, family) < 0)
		return xdp_failure();
	if (ingress >= RTE_DIM(results))
		return xdp_fail(EINVAL, "%u is no enum xdpmd_ingress", ingress);

	struct xdp_run *run = xdp_cpu_enter();
	struct xdp_interface *interface = xdp_interface_find(ifindex);

	if (interface != NULL)
		set_bar(interface, feed, family == AF_INET6, results[ingress]);
	xdp_cpu_leave(run);
	return interface != NULL ? 0 : xdp_fail(ENODEV, "no port has ifindex %u", ifindex);
}

static void
set_all_bars(const struct xdpmd_feed *feed, uint8_t result)
{
	struct xdp_run *run = xdp_cpu_enter();

	for (struct xdp_interface *interface = xdp_interface_next(NULL); interface != NULL;
	     interface = xdp_interface_next(interface)) {
		set_bar(interface, feed, false, result);
		set_bar(interface, feed, true, result);
	}
	xdp_cpu_leave(run);
}

static int
drop_route(void *feed, const struct xdpmd_route *route, uint8_t owner)
{
	return owner == owner_of(feed) ? xdpmd_feed_set_routes(feed, route, 0) : 0;
}

static int
drop_neighbour(void *feed, const struct xdpmd_neighbour *neighbour, uint8_t owner)
{
	return owner == owner_of(feed) ? xdpmd_feed_set_neighbour(feed, neighbour, false) : 0;
}

void
xdpmd_feed_close(struct xdpmd_feed *feed)
{
	if (feed == NULL)
		return;
	/* Routes go in no order, so meanwhile a frame could take a less specific one. */
	set_all_bars(feed, BPF_FIB_LKUP_RET_NOT_FWDED);
	if (route_each(drop_route, feed) < 0 || route_each_neighbour(drop_neighbour, feed) < 0) {
		xdp_log("routes", RTE_LOG_ERR, "followed routes stay, but forward nothing: %s",
			xdpmd_last_error());
		return;
	}
	set_all_bars(feed, 0);
	__atomic_store_n(&feed->is_open, false, __ATOMIC_RELEASE);
}
