/* SPDX-License-Identifier: BSD-3-Clause */

/* The tables of routes and neighbours: growth, refusals, and changes under a reader. */

#include <pthread.h>
#include <sched.h>

#include "support/failing_alloc.h"
#include "tests.h"
#include "xdp/base/cpu.h"
#include "xdp/base/interface.h"
#include "xdp/helpers/calls.h"
#include "xdp/route/routes.h"

static struct xdpmd_route
route_to(uint32_t family, uint32_t prefix, uint32_t length, uint32_t ifindex)
{
	return (struct xdpmd_route){.size = sizeof(struct xdpmd_route),
				    .family = family,
				    .prefix = {prefix >> 24, prefix >> 16, prefix >> 8, prefix},
				    .prefix_length = length,
				    .ifindex = ifindex};
}

/* 0 without a route. */
static uint32_t
ifindex_for(uint32_t family, uint32_t address)
{
	struct xdp_run *run = xdp_cpu_enter();
	const struct xdp_prefix *found =
		xdp_route_find(family, route_to(family, address, 32, 0).prefix, NULL);
	uint32_t ifindex = 0;

	if (found != NULL)
		ifindex = found->hops != NULL ? found->hops->list->ifindex : found->first.ifindex;
	xdp_cpu_leave(run);
	return ifindex;
}

static void
the_first_route_needs_no_eal_and_may_fail_for_memory(void **state __rte_unused)
{
	struct xdpmd_route route = route_to(AF_INET, 0, 0, 7);

	assert_int_equal(xdpmd_route_delete(&route), -ENOENT);
	failing_alloc_arm(0);
	assert_int_equal(xdpmd_route_add(&route), -ENOMEM);
	assert_true(failing_alloc_disarm());
	assert_int_equal(ifindex_for(AF_INET, 0x01020304), 0);

	assert_ok(xdpmd_route_add(&route));
	assert_int_equal(rte_lcore_count(), 0);
	assert_int_equal(ifindex_for(AF_INET, 0x01020304), 7);
	assert_int_equal(ifindex_for(AF_INET6, 0x01020304), 0);
	assert_ok(xdpmd_route_delete(&route));
}

#define RANDOM_ROUTES 1500

/* A deleted route has ifindex 0. */
static uint32_t
longest_match(const struct xdpmd_route *routes, const uint32_t *prefixes, uint32_t address)
{
	const struct xdpmd_route *best = NULL;

	for (int i = 0; i < RANDOM_ROUTES; i++)
		if (routes[i].ifindex != 0 &&
		    (uint64_t)(prefixes[i] ^ address) >> (32 - routes[i].prefix_length) == 0 &&
		    (best == NULL || routes[i].prefix_length > best->prefix_length))
			best = &routes[i];
	return best == NULL ? 0 : best->ifindex;
}

static void
check_random_routes(uint32_t family)
{
	static struct xdpmd_route routes[RANDOM_ROUTES];
	uint32_t prefixes[RANDOM_ROUTES];
	uint64_t seed = family;

	for (int i = 0; i < RANDOM_ROUTES; i++) {
		uint32_t length = test_random(&seed) % 33;

		prefixes[i] = test_random(&seed) & 0xe1870f83 & ~(UINT64_C(0xffffffff) >> length);
		routes[i] = route_to(family, prefixes[i], length, i + 1);
		assert_ok(xdpmd_route_add(&routes[i]));
		for (int older = 0; older < i; older++)
			if (prefixes[older] == prefixes[i] && routes[older].prefix_length == length)
				routes[older].ifindex = 0;
	}
	for (int i = 0; i < RANDOM_ROUTES; i++) {
		uint32_t address = prefixes[test_random(&seed) % RANDOM_ROUTES] ^ i % 4;

		assert_int_equal(ifindex_for(family, address),
				 longest_match(routes, prefixes, address));
		if (routes[i].ifindex != 0)
			assert_ok(xdpmd_route_delete(&routes[i]));
		routes[i].ifindex = 0;
	}
	assert_int_equal(ifindex_for(family, prefixes[0]), 0);
}

static void
the_longest_prefix_wins(void **state __rte_unused)
{
	check_random_routes(AF_INET);
	check_random_routes(AF_INET6);
}

static void
refuse(struct xdpmd_route route, int code, const char *cause)
{
	assert_int_equal(xdpmd_route_add(&route), -code);
	assert_contains(xdpmd_last_error(), cause);
}

static void
bad_routes_are_refused(void **state __rte_unused)
{
	struct xdpmd_route route = route_to(AF_INET6, 0x20010db8, 32, 1);

	refuse((struct xdpmd_route){0}, EINVAL, "size field");
	refuse(route_to(AF_UNIX, 0, 0, 1), EAFNOSUPPORT, "neither IPv4 nor IPv6");
	refuse(route_to(AF_INET, 0, 33, 1), EINVAL, "longer than 32 bits");
	refuse(route_to(AF_INET, 0x0a000001, 31, 1), EINVAL, "bits set past");
	refuse(route_to(AF_INET, 0, 0, 0), EINVAL, "needs an ifindex");
	route.gateway_family = AF_INET;
	refuse(route, EAFNOSUPPORT, "gateway");
	route.type = 99;
	refuse(route, EINVAL, "not a type");
}

static struct xdpmd_route
hop_to(uint32_t ifindex, uint32_t metric, uint32_t weight)
{
	struct xdpmd_route route = route_to(AF_INET, 0x0b000000, 8, ifindex);

	route.metric = metric;
	route.weight = weight;
	return route;
}

static int
append_ifindex(void *number, const struct xdpmd_route *route, bool from_feed __rte_unused)
{
	if (route->prefix[0] == 0x0b)
		*(uint32_t *)number = *(uint32_t *)number * 10 + route->ifindex;
	return 0;
}

/* Those of hop_to() as digits, best first. */
static uint32_t
listed_ifindexes(void)
{
	uint32_t number = 0;

	assert_ok(xdpmd_route_each(append_ifindex, &number));
	return number;
}

static void
insert(struct xdpmd_route route, uint32_t expected)
{
	assert_ok(xdpmd_route_insert(&route));
	assert_int_equal(listed_ifindexes(), expected);
	while (expected >= 10)
		expected /= 10;
	assert_int_equal(ifindex_for(AF_INET, 0x0b000001), expected);
}

static void
the_lowest_metric_wins_and_weights_stand_side_by_side(void **state __rte_unused)
{
	struct xdpmd_route route = hop_to(3, 10, 0);

	insert(hop_to(1, 100, 0), 1);
	insert(hop_to(2, 10, 0), 21);
	insert(hop_to(3, 10, 1), 31);
	insert(hop_to(4, 10, 1), 341);
	insert(hop_to(3, 10, 5), 431);
	assert_ok(xdpmd_route_remove(&route));
	assert_int_equal(xdpmd_route_remove(&route), -ENOENT);
	insert(hop_to(5, 10, 1), 451);
	insert(hop_to(6, 10, 0), 61);

	/* As the first release had it, whose callers leave anything where the weight is. */
	route = hop_to(7, 200, UINT32_MAX);
	route.size = RTE_ALIGN(offsetof(struct xdpmd_route, weight), sizeof(size_t));
	assert_ok(xdpmd_route_add(&route));
	assert_int_equal(listed_ifindexes(), 7);
	insert(hop_to(8, 300, 0), 78);
	assert_ok(xdpmd_route_delete(&route));
	assert_int_equal(listed_ifindexes(), 0);
}

static void
a_refused_list_changes_nothing(void **state __rte_unused)
{
	struct xdpmd_route list[XDPMD_PREFIX_ROUTES_MAX + 1];

	for (uint32_t i = 0; i < RTE_DIM(list); i++)
		list[i] = hop_to(i + 1, 0, 1);
	assert_int_equal(xdpmd_route_set(list, RTE_DIM(list)), -E2BIG);
	assert_ok(xdpmd_route_set(list, XDPMD_PREFIX_ROUTES_MAX));
	assert_int_equal(xdpmd_route_insert(&list[XDPMD_PREFIX_ROUTES_MAX]), -E2BIG);
	assert_ok(xdpmd_route_set(list, 2));
	failing_alloc_arm(0);
	assert_int_equal(xdpmd_route_set(list, 3), -ENOMEM);
	assert_true(failing_alloc_disarm());
	list[2].weight = 0;
	assert_int_equal(xdpmd_route_set(list, 3), -EINVAL);
	list[1].prefix_length = 9;
	assert_int_equal(xdpmd_route_set(list, 2), -EINVAL);
	assert_int_equal(listed_ifindexes(), 12);
	assert_ok(xdpmd_route_set(list, 0));
}

#define FLOWS 8000

static uint32_t
egress_of(struct bpf_fib_lookup lookup, uint32_t flags)
{
	struct xdp_run *run = xdp_cpu_enter();
	int result = xdp_fib_lookup((uintptr_t)run, (uintptr_t)&lookup, sizeof(lookup), flags, 0);

	xdp_cpu_leave(run);
	return result == BPF_FIB_LKUP_RET_NO_NEIGH ? lookup.ifindex : 0;
}

/* Flows that differ only in the 16 bits at `offset`. */
static void
check_shares(uint32_t family, size_t offset)
{
	struct bpf_fib_lookup lookup = {.family = family, .ifindex = 4};
	uint32_t flows[8] = {0};

	lookup.ipv6_dst[0] = RTE_BE32(0x0b000000);
	lookup.ipv6_src[0] = RTE_BE32(0x20000000);
	for (uint16_t flow = 0; flow < FLOWS; flow++) {
		memcpy((char *)&lookup + offset, &flow, sizeof(flow));

		struct bpf_fib_lookup congested = lookup;

		congested.flowinfo |= family == AF_INET ? RTE_BE32(3 << 24) : RTE_BE32(3 << 20);
		congested.tot_len = flow % 1000;
		assert_int_equal(egress_of(congested, 0), egress_of(lookup, 0));
		flows[egress_of(lookup, 0)]++;
	}
	assert_in_range(flows[4], FLOWS / 4 - 200, FLOWS / 4 + 200);
	assert_int_equal(flows[4] + flows[5], FLOWS);
	lookup.ifindex = 6;
	assert_int_equal(egress_of(lookup, BPF_FIB_LOOKUP_OUTPUT), 6);
}

static void
flows_are_shared_by_weight(void **state __rte_unused)
{
	static struct xdp_interface ports[] = {
		{4, .mtu = 1500}, {5, .mtu = 1500}, {6, .mtu = 1500}};
	struct xdpmd_route list[] = {hop_to(6, 20, 9), hop_to(4, 10, 1), hop_to(5, 10, 3)};

	for (size_t i = 0; i < RTE_DIM(ports); i++)
		assert_ok(xdp_interface_add(&ports[i]));
	for (uint32_t family = AF_INET; family <= AF_INET6; family += AF_INET6 - AF_INET) {
		list[0].family = list[1].family = list[2].family = family;
		assert_ok(xdpmd_route_set(list, RTE_DIM(list)));
		check_shares(family, offsetof(struct bpf_fib_lookup, sport));
		check_shares(family, offsetof(struct bpf_fib_lookup, ipv6_src) + 2);
		check_shares(family, offsetof(struct bpf_fib_lookup, ipv6_dst) + 2);
		assert_ok(xdpmd_route_delete(list));
	}
	for (size_t i = 0; i < RTE_DIM(ports); i++)
		xdp_interface_remove(&ports[i], xdp_maps_forget_interface);
}

static void
each_feed_takes_only_its_own_routes_along(void **state __rte_unused)
{
	struct xdpmd_feed *feeds[XDP_FEEDS_MAX];

	for (uint32_t i = 0; i < XDP_FEEDS_MAX; i++) {
		const struct xdpmd_route route = hop_to(i + 1, 10, 0);

		feeds[i] = xdpmd_feed_open();
		assert_ok(xdpmd_feed_set_routes(feeds[i], &route, 1));
	}
	assert_null(xdpmd_feed_open());
	insert(hop_to(9, 10, 0), 91234);
	xdpmd_feed_close(feeds[1]);
	xdpmd_feed_close(feeds[2]);
	assert_int_equal(listed_ifindexes(), 914);

	const struct xdpmd_route given = hop_to(0, 0, 0);

	assert_ok(xdpmd_route_delete(&given));
	assert_int_equal(xdpmd_route_delete(&given), -ENOENT);
	xdpmd_feed_close(feeds[0]);
	assert_int_equal(ifindex_for(AF_INET, 0x0b000001), 4);
	xdpmd_feed_close(feeds[3]);
	assert_int_equal(listed_ifindexes(), 0);
}

/* A reader that stays inside would hold up the first wait for ever, so this is that reader. */
static void
new_routes_wait_for_no_reader(void **state __rte_unused)
{
	struct xdp_run *run = xdp_cpu_enter();

	for (uint32_t host = 1; host <= 2000; host++) {
		struct xdpmd_route route = route_to(AF_INET, host, 32, host);

		assert_ok(xdpmd_route_add(&route));
		assert_int_equal(ifindex_for(AF_INET, host), host);
	}
	xdp_cpu_leave(run);
}

static void
neighbours_have_a_limit(void **state __rte_unused)
{
	struct xdpmd_neighbour neighbour = {.size = sizeof(neighbour), .family = AF_INET};

	for (neighbour.ifindex = 1; neighbour.ifindex <= XDP_NEIGHBOURS_MAX; neighbour.ifindex++)
		assert_ok(xdpmd_neighbour_add(&neighbour));
	assert_int_equal(xdpmd_neighbour_add(&neighbour), -ENOSPC);
	assert_int_equal(xdpmd_neighbour_delete(&neighbour), -ENOENT);
	assert_null(xdp_neighbour_find(1, AF_INET6, neighbour.address));
	while (--neighbour.ifindex > 0) {
		assert_ok(xdpmd_neighbour_add(&neighbour));
		assert_ok(xdpmd_neighbour_delete(&neighbour));
		assert_null(xdp_neighbour_find(neighbour.ifindex, AF_INET, neighbour.address));
	}
}

#define WATCHED 0x20010db8

struct reader {
	bool stop;
	uint32_t reads;
	uint32_t mistakes;
};

static void *
read_until_stopped(void *argument)
{
	static const uint8_t address[16];
	struct reader *reader = argument;

	xdp_cpu_bind(0);
	while (!__atomic_load_n(&reader->stop, __ATOMIC_RELAXED)) {
		struct xdp_run *run = xdp_cpu_enter();
		const struct xdp_neighbour *neighbour = xdp_neighbour_find(1, AF_INET6, address);

		reader->mistakes += neighbour == NULL || neighbour->mac[0] != neighbour->mac[5];
		reader->mistakes += ifindex_for(AF_INET6, WATCHED) == 0;
		xdp_cpu_leave(run);
		__atomic_fetch_add(&reader->reads, 1, __ATOMIC_RELAXED);
		sched_yield();
	}
	return NULL;
}

static void
change_both(uint32_t round)
{
	struct xdpmd_neighbour neighbour = {sizeof(neighbour), AF_INET6, 1};
	struct xdpmd_route watched = route_to(AF_INET6, WATCHED, 32, round);
	struct xdpmd_route near = route_to(AF_INET6, WATCHED ^ round, 32, 1);

	memset(neighbour.mac, round, sizeof(neighbour.mac));
	assert_ok(xdpmd_neighbour_add(&neighbour));
	assert_ok(xdpmd_route_add(&watched));
	watched.metric = 1;
	assert_ok(xdpmd_route_insert(&watched));
	assert_ok(xdpmd_route_add(&near));
}

static void
a_reader_never_misses_what_is_being_replaced(void **state __rte_unused)
{
	struct reader reader = {0};
	pthread_t thread;

	change_both(1);
	assert_int_equal(pthread_create(&thread, NULL, read_until_stopped, &reader), 0);
	while (__atomic_load_n(&reader.reads, __ATOMIC_RELAXED) == 0)
		sched_yield();
	for (uint32_t round = 2; round < 2200; round++)
		change_both(round);
	__atomic_store_n(&reader.stop, true, __ATOMIC_RELAXED);
	pthread_join(thread, NULL);
	assert_int_equal(reader.mistakes, 0);
}

int
test_routing(void)
{
	const struct CMUnitTest routing[] = {
		cmocka_unit_test(the_first_route_needs_no_eal_and_may_fail_for_memory),
		cmocka_unit_test(the_longest_prefix_wins),
		cmocka_unit_test(bad_routes_are_refused),
		cmocka_unit_test(the_lowest_metric_wins_and_weights_stand_side_by_side),
		cmocka_unit_test(a_refused_list_changes_nothing),
		cmocka_unit_test(flows_are_shared_by_weight),
		cmocka_unit_test(each_feed_takes_only_its_own_routes_along),
		cmocka_unit_test(new_routes_wait_for_no_reader),
		cmocka_unit_test(neighbours_have_a_limit),
		cmocka_unit_test(a_reader_never_misses_what_is_being_replaced),
	};

	return cmocka_run_group_tests(routing, NULL, NULL);
}
