/* SPDX-License-Identifier: BSD-3-Clause */

/* usage: test_follow [PATTERN [SEED [STEPS]]] */

#include <errno.h>
#include <linux/if_ether.h>
#include <linux/if_packet.h>
#include <netinet/in.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include <rte_common.h>

#include "network.h"
#include "support/failing_alloc.h"

#define PATIENCE_MS 60000

#define expect(address, name)                                                                      \
	assert_int_equal(ask_xdpmd(address, 0).result, BPF_FIB_LKUP_RET_##name)
#define expect_port(address, n) assert_int_equal(ask_xdpmd(address, 0).port, PORT(n))

static void
expect_listed(const char *line)
{
	char *routes = list_routes();

	assert_contains(routes, line);
	free(routes);
}

static void
what_a_port_cannot_do_is_left_to_linux(void **state __rte_unused)
{
	static const char *const addresses[] = {
		"10.1.0.1",	 "10.2.0.1",	  "10.3.0.1",	   "10.4.1.1",	"192.168.1.1",
		"192.168.1.255", "2001:db8:1::1", "2001:db8:2::1", "fd00:1::1", "2001:db8:4:1::1",
	};

	network_open();
	ip("route add default via 192.168.1.2\nroute add default via fd00:1::2\n"
	   "route add 10.1.0.0/16 via 192.168.3.2\nroute add 2001:db8:1::/48 via fd00:3::2\n"
	   "route add 10.2.0.0/16 via 192.168.1.2\nroute add 10.2.0.0/16 tos 8 via 192.168.2.2\n"
	   "route add 2001:db8:2::/48 from 2001::/16 via fd00:2::2\nroute add throw 10.3.0.0/16\n"
	   "route add local 10.4.0.0/16 dev lo\nroute add 10.4.1.0/24 via 192.168.2.2\n"
	   "route add local 2001:db8:4::/48 dev lo\nroute add 2001:db8:4:1::/64 via fd00:2::2\n"
	   "route add blackhole 10.5.0.0/16 table 7");
	for (size_t i = 0; i < RTE_DIM(addresses); i++)
		expect(addresses[i], NOT_FWDED);
	expect_port("10.5.0.1", 1);
	ip("route del local 10.4.0.0/16 dev lo\nroute del 10.2.0.0/16 tos 8");
	expect_port("10.4.1.1", 2);
	expect_port("10.2.0.1", 1);
	assert_string_equal(warnings, "");
}

static void
routes_keep_their_weights_mtu_and_source(void **state __rte_unused)
{
	network_open();
	ip("address add 172.16.0.1/16 dev p1\n"
	   "route add 10.1.0.0/16 mtu 1300 nexthop via 172.16.0.2 weight 3 nexthop via "
	   "192.168.3.2\n"
	   "route add 10.2.0.0/16 via inet6 fe80::9 dev p2 src 192.168.3.1 metric 7");
	expect_listed("10.1.0.0/16 metric 0 type 0 via 172.16.0.2 port 21 weight 3 mtu 1300 src "
		      "172.16.0.1\n10.1.0.0/16 metric 0 type 4 via - port 0 weight 1");
	expect_listed(
		"10.2.0.0/16 metric 7 type 0 via fe80::9 port 22 weight 0 mtu 0 src 192.168.3.1");
}

static void
policy_and_forwarding_go_by_the_interface_of_arrival(void **state __rte_unused)
{
	network_open();
	ip("route add 10.0.0.0/8 via 192.168.2.2\nrule add iif p2 prohibit\n"
	   "rule add fwmark 1 lookup 7\nrule add priority 40000 blackhole");
	expect_port("10.0.0.1", 2);
	assert_string_equal(warnings, "p2: IPv4 is left to Linux, since a policy rule comes before "
				      "the main table\n");
	ip("rule add from 47.0.0.0/8 prohibit");
	expect("10.0.0.1", NOT_FWDED);
	expect_port("fd00:2::2", 2);
	ip("rule del from 47.0.0.0/8 prohibit");
	expect_port("10.0.0.1", 2);

	assert_int_equal(system("PATH=$PATH:/usr/sbin:/sbin ip -6 rule del lookup main"), 0);
	process();
	expect("fd00:2::2", NOT_FWDED);

	set_sysctl("ipv6/conf/p1/forwarding", "0");
	process();
	expect("fd00:2::2", FWD_DISABLED);
	assert_int_equal(ask_kernel("fd00:2::2", 0).result, BPF_FIB_LKUP_RET_FWD_DISABLED);
	expect_port("10.0.0.1", 2);
	assert_contains(warnings, "net.ipv6.conf.p1.forwarding is 0");
}

static void
given_entries_stand_beside_followed_ones_and_outlast_them(void **state __rte_unused)
{
	struct xdpmd_route route = {sizeof(route), AF_INET,	.prefix = {10}, 8,
				    PORT(1),	   .metric = 50};
	struct xdpmd_neighbour neighbour = {
		sizeof(neighbour), AF_INET, PORT(2), {192, 168, 2, 2}, {4}};

	network_open();
	assert_ok(xdpmd_route_add(&route));
	assert_ok(xdpmd_neighbour_add(&neighbour));
	ip("route add 10.0.0.0/8 via 192.168.2.2 metric 50\n"
	   "neighbour add 192.168.2.2 dev p2 lladdr 02:00:00:00:00:01");
	expect_port("10.0.0.1", 1);
	ip("route add 10.0.0.0/8 via 192.168.2.2 metric 49");
	assert_int_equal(ask_xdpmd("10.0.0.1", 0).mac[0], 4);
	assert_ok(xdpmd_neighbour_delete(&neighbour));
	assert_int_equal(ask_xdpmd("10.0.0.1", 0).mac[0], 2);
	assert_int_equal(xdpmd_neighbour_delete(&neighbour), -ENOENT);

	/* Port 2 is no longer followed. */
	assert_int_equal(
		follow_set_pairs(follower, &(struct follow_pair){INTERFACE(1), PORT(1)}, 1), 0);
	process();
	expect("10.0.0.1", NOT_FWDED);

	set_sysctl("ipv4/conf/p1/forwarding", "0");
	process();
	network_close(NULL);
	expect_port("10.0.0.1", 1);
	expect("192.168.1.2", NOT_FWDED);
	assert_ok(xdpmd_route_delete(&route));
}

/* The sink of the API, with a check after each change. */
static struct follow_sink inner;
static unsigned int changes;
static void (*check_change)(void);

static int
set_and_check(struct follow_sink *sink, const struct xdpmd_route *routes, uint32_t count)
{
	int result = inner.set_routes(sink, routes, count);

	changes++;
	check_change();
	return result;
}

static void
watch_changes(void (*check)(void))
{
	inner = *follower->sink;
	follower->sink->set_routes = set_and_check;
	check_change = check;
	changes = 0;
}

static void
check_nothing_leaks(void)
{
	assert_int_equal(ask_xdpmd("10.1.1.1", 0).port, 0);
}

static void
no_frame_takes_a_less_specific_route_meanwhile(void **state __rte_unused)
{
	network_open();
	watch_changes(check_nothing_leaks);
	ip("route add 10.0.0.0/8 via 192.168.2.2\nroute add blackhole 10.1.1.0/24");
	ip("route del 10.1.1.0/24\nroute add blackhole 10.1.0.0/16");
	ip("route del 10.1.0.0/16\nroute del 10.0.0.0/8");
	assert_int_equal(changes, 6);
}

static void
check_route_stays(void)
{
	expect_port("10.0.0.1", 2);
}

static void
lost_messages_are_made_up_for_without_a_gap(void **state __rte_unused)
{
	char lines[200 * 48] = "";

	network_open();
	ip("route add 10.0.0.0/8 via 192.168.2.2\nroute add 11.0.0.0/8 via 192.168.2.2\n"
	   "neighbour add 192.168.2.2 dev p2 lladdr 02:00:00:00:00:01");
	setsockopt(mnl_socket_get_fd(follower->netlink.events), SOL_SOCKET, SO_RCVBUF, &(int){0},
		   sizeof(int));
	for (int i = 0; i < 200; i++)
		snprintf(lines + strlen(lines), sizeof(lines) - strlen(lines),
			 "route add 12.%d.0.0/16 via 192.168.1.2\n", i);
	assert_true(try_ip(lines));
	watch_changes(check_route_stays);
	ip("route del 11.0.0.0/8\nneighbour del 192.168.2.2 dev p2");
	assert_int_equal(changes, 201);
	expect_port("12.199.0.1", 1);
	expect("11.0.0.1", NOT_FWDED);
	expect("10.0.0.1", NO_NEIGH);
}

static void
routes_go_with_their_link_and_dead_hops_come_back(void **state __rte_unused)
{
	network_open();
	ip("route add 10.0.0.0/8 via 192.168.2.2\nroute add 10.0.0.0/8 via 192.168.1.2 metric 9\n"
	   "route add 11.0.0.0/8 nexthop via 192.168.1.2 nexthop via 192.168.2.2");
	expect_port("10.0.0.1", 2);
	ip("link set p2 down");
	expect_port("10.0.0.1", 1);
	expect_listed("11.0.0.0/8 metric 0 type 0 via 192.168.1.2 port 21 weight 0");
	ip("link set p2 up");
	expect_port("10.0.0.1", 1);
	expect_listed("11.0.0.0/8 metric 0 type 0 via 192.168.2.2 port 22 weight 1");
	ip("link del p2");
	expect("192.168.2.2", NOT_FWDED);
}

/* Lets the follower work until the peer gets a request for ARP, and gives the first byte of that.
 */
static uint8_t
await_request(int peer, uint8_t frame[ETH_ZLEN])
{
	for (;;) {
		struct pollfd both[] = {{peer, POLLIN}, {follow_fd(follower), POLLIN}};
		static int rounds;

		assert_true(poll(both, RTE_DIM(both), PATIENCE_MS) > 0);
		if (both[0].revents != 0 && recv(peer, frame, ETH_ZLEN, 0) > 0)
			return frame[0];
		assert_true(rounds++ < 100);
		process();
	}
}

static void
a_neighbour_in_use_is_found_again_at_its_new_address(void **state __rte_unused)
{
	const struct sockaddr_ll far = {AF_PACKET, htons(ETH_P_ARP), 102};
	uint8_t frame[ETH_ZLEN] = {0};

	network_open();
	set_sysctl("ipv4/neigh/p2/delay_first_probe_time", "0");
	set_sysctl("ipv4/neigh/p2/ucast_solicit", "1");
	set_sysctl("ipv4/neigh/p2/retrans_time_ms", "50");
	ip("neighbour add 192.168.2.2 dev p2 lladdr 02:00:00:00:00:01 nud stale\n"
	   "neighbour add 192.168.2.3 dev p2 lladdr 06:00:00:00:00:01 nud stale\n"
	   "neighbour add 192.168.2.4 dev p2 lladdr 0a:00:00:00:00:01 nud permanent");

	int peer = socket(AF_PACKET, SOCK_RAW | SOCK_CLOEXEC, 0);

	assert_int_equal(bind(peer, (const struct sockaddr *)&far, sizeof(far)), 0);
	expect("192.168.2.2", SUCCESS);
	expect("192.168.2.4", SUCCESS);
	follower->tick_ns = 0;
	process();
	assert_int_equal(await_request(peer, frame), 0x02);
	while (await_request(peer, frame) != 0xff)
		assert_int_equal(frame[0], 0x02);

	/* The reply has the sender of the request as its target. */
	memcpy(frame, frame + 6, 6);
	memcpy(frame + 32, frame + 22, 10);
	memcpy(frame + 22, (uint8_t[]){0x0e, 0, 0, 0, 0, 1, 192, 168, 2, 2}, 10);
	memcpy(frame + 6, frame + 22, 6);
	frame[21] = 2;
	assert_int_equal(send(peer, frame, sizeof(frame), 0), sizeof(frame));
	for (int rounds = 0; ask_xdpmd("192.168.2.2", 0).mac[0] != 0x0e; rounds++) {
		assert_true(rounds < 100);
		poll(&(struct pollfd){follow_fd(follower), POLLIN}, 1, PATIENCE_MS);
		process();
	}
	assert_int_equal(ask_xdpmd("192.168.2.3", 0).mac[0], 0x06);
	assert_int_equal(ask_xdpmd("192.168.2.4", 0).mac[0], 0x0a);
	close(peer);
}

static void
a_failure_of_memory_leaves_no_route_behind(void **state __rte_unused)
{
	const struct follow_pair pair = {INTERFACE(1), PORT(1)};
	bool has_failed = true;

	network_open();
	ip("nexthop add id 1 via 192.168.1.2 dev p1\nnexthop add id 2 via 192.168.1.3 dev p1\n"
	   "nexthop add id 3 group 1/2\nroute add 10.0.0.0/8 nhid 3\n"
	   "neighbour add 192.168.1.2 dev p1 lladdr 02:00:00:00:00:01");
	network_close(NULL);
	for (unsigned int allowed = 0; has_failed; allowed++) {
		failing_alloc_arm(allowed);
		follower = follow_open(follow_sink_api(), NULL, NULL);

		const bool works = follower != NULL && follow_set_pairs(follower, &pair, 1) == 0 &&
				   follow_process(follower) == 0;

		has_failed = failing_alloc_disarm();
		assert_true(works != has_failed);
		if (works)
			expect_port("10.0.0.1", 1);
		else
			assert_contains(follow_last_error(), "memory");
		network_close(NULL);
		expect("10.0.0.1", NOT_FWDED);
		expect("192.168.1.2", NOT_FWDED);
	}
}

#define CASE(name) cmocka_unit_test_teardown(name, network_close)

int
main(int argc, char **argv)
{
	const struct CMUnitTest cases[] = {
		CASE(what_a_port_cannot_do_is_left_to_linux),
		CASE(routes_keep_their_weights_mtu_and_source),
		CASE(policy_and_forwarding_go_by_the_interface_of_arrival),
		CASE(given_entries_stand_beside_followed_ones_and_outlast_them),
		CASE(no_frame_takes_a_less_specific_route_meanwhile),
		CASE(lost_messages_are_made_up_for_without_a_gap),
		CASE(routes_go_with_their_link_and_dead_hops_come_back),
		CASE(a_neighbour_in_use_is_found_again_at_its_new_address),
		CASE(a_failure_of_memory_leaves_no_route_behind),
	};

	if (argc > 1)
		cmocka_set_test_filter(argv[1]);
	return cmocka_run_group_tests(cases, NULL, NULL) +
		       test_random_changes(argc > 2 ? strtoull(argv[2], NULL, 0) : 1,
					   argc > 3 ? (int)strtol(argv[3], NULL, 0) : 120) >
	       0;
}
