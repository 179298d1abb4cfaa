/* SPDX-License-Identifier: BSD-3-Clause */

/* The tables of routes and neighbours: growth, refusals, and changes under a reader. */

#include <pthread.h>
#include <sched.h>

#include "support/failing_alloc.h"
#include "tests.h"
#include "xdp/base/cpu.h"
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
	uint32_t ifindex = found == NULL ? 0 : found->first.ifindex;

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
		cmocka_unit_test(new_routes_wait_for_no_reader),
		cmocka_unit_test(neighbours_have_a_limit),
		cmocka_unit_test(a_reader_never_misses_what_is_being_replaced),
	};

	return cmocka_run_group_tests(routing, NULL, NULL);
}
