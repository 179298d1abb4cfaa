/* SPDX-License-Identifier: BSD-3-Clause */

/* bpf_fib_lookup() with the same routes in xdpmd and in the test's network namespace. */

#include <arpa/inet.h>
#include <stdio.h>

#include "support/kernel.h"
#include "tests.h"
#include "xdp/base/interface.h"

#define LOOKUPS 3000
#define BURSTS 50
#define BURST_FRAMES 8

static struct xdp_interface links[] = {
	{.ifindex = 10, .mtu = 1500, .address = {{2, 0, 0, 0, 0, 10}}, .name = "link10"},
	{.ifindex = 11, .mtu = 1400, .address = {{2, 0, 0, 0, 0, 11}}, .name = "link11"},
};

static const struct route {
	const char *prefix;
	uint32_t length;
	enum xdpmd_route_type type;
	uint32_t ifindex;
	const char *gateway;
	uint32_t mtu;
} routes[] = {
	{"10.0.0.0", 24, XDPMD_ROUTE_UNICAST, 10},
	{"10.1.0.0", 16, XDPMD_ROUTE_UNICAST, 11, "10.0.0.1"},
	{"10.1.1.0", 24, XDPMD_ROUTE_UNICAST, 10, "10.0.0.2", 1300},
	{"10.1.1.2", 32, XDPMD_ROUTE_UNICAST, 10, "fe80::1"},
	{"10.2.0.0", 24, XDPMD_ROUTE_BLACKHOLE},
	{"10.2.1.0", 24, XDPMD_ROUTE_UNREACHABLE},
	{"10.3.0.0", 24, XDPMD_ROUTE_PROHIBIT},
	{"10.3.1.1", 32, XDPMD_ROUTE_LOCAL, 10},
	{"2001:db8::", 64, XDPMD_ROUTE_UNICAST, 10},
	{"2001:db8:1::", 48, XDPMD_ROUTE_UNICAST, 11, "fe80::1"},
	{"2001:db8:1:1::", 64, XDPMD_ROUTE_UNICAST, 10, "fe80::1", 1300},
	{"2001:db8:2::", 64, XDPMD_ROUTE_BLACKHOLE},
	{"2001:db8:2:1::", 64, XDPMD_ROUTE_UNREACHABLE},
	{"2001:db8:3::", 64, XDPMD_ROUTE_PROHIBIT},
};

static const struct {
	const char *address;
	uint32_t ifindex;
} neighbours[] = {
	{"10.0.0.1", 10}, {"10.0.0.1", 11}, {"fe80::1", 10}, {"fe80::1", 11}, {"2001:db8::2", 10},
};

static uint32_t
parse_address(const char *text, uint8_t bytes[16])
{
	uint32_t family = strchr(text, ':') != NULL ? AF_INET6 : AF_INET;

	assert_int_equal(inet_pton(family, text, bytes), 1);
	return family;
}

static void
add_route(FILE *ip, const struct route *from, uint32_t metric)
{
	static const char *const types[] = {"unicast", "blackhole", "unreachable", "prohibit",
					    "local"};
	struct xdpmd_route route = {.size = sizeof(route),
				    .type = from->type,
				    .prefix_length = from->length,
				    .ifindex = from->ifindex,
				    .metric = metric,
				    .mtu = from->mtu};

	route.family = parse_address(from->prefix, route.prefix);
	fprintf(ip, "route add %s %s/%u table main metric %u", types[from->type], from->prefix,
		from->length, metric);
	if (from->ifindex != 0)
		fprintf(ip, " dev link%u", from->ifindex);
	if (from->gateway != NULL) {
		route.gateway_family = parse_address(from->gateway, route.gateway);
		fprintf(ip, " via %s %s onlink", route.gateway_family == AF_INET ? "inet" : "inet6",
			from->gateway);
	}
	if (from->mtu != 0)
		fprintf(ip, " mtu lock %u", from->mtu);
	fputc('\n', ip);
	assert_ok(xdpmd_route_add(&route));
}

static void
enable_forwarding(const char *path)
{
	FILE *file = fopen(path, "w");

	assert_non_null(file);
	fputc('1', file);
	assert_int_equal(fclose(file), 0);
}

static void
build_network(void)
{
	enable_forwarding("/proc/sys/net/ipv4/conf/all/forwarding");
	enable_forwarding("/proc/sys/net/ipv6/conf/all/forwarding");

	FILE *ip = popen("PATH=$PATH:/usr/sbin:/sbin ip -batch -", "w");

	assert_non_null(ip);
	fputs("link set lo up\n"
	      "link add link10 index 10 type veth peer name link11 index 11\n",
	      ip);
	for (size_t i = 0; i < RTE_DIM(links); i++) {
		fprintf(ip, "link set %s address 02:00:00:00:00:%02x mtu %u up\n", links[i].name,
			links[i].ifindex, links[i].mtu);
		assert_ok(xdp_interface_add(&links[i]));
	}
	for (size_t i = 0; i < RTE_DIM(routes); i++)
		add_route(ip, &routes[i], 100 + i);
	for (size_t i = 0; i < RTE_DIM(neighbours); i++) {
		struct xdpmd_neighbour neighbour = {.size = sizeof(neighbour),
						    .ifindex = neighbours[i].ifindex,
						    .mac = {2, 0, 0, 0, 1, i}};

		neighbour.family = parse_address(neighbours[i].address, neighbour.address);
		fprintf(ip, "neighbour add %s dev link%u lladdr 02:00:00:00:01:%02zx\n",
			neighbours[i].address, neighbour.ifindex, i);
		assert_ok(xdpmd_neighbour_add(&neighbour));
	}
	assert_int_equal(pclose(ip), 0);
}

struct question {
	uint64_t flags;
	uint64_t too_short;
	uint64_t unused_inputs[6];
	struct bpf_fib_lookup lookup;
};

static struct question
make_question(uint64_t *seed)
{
	/* None, direct, skip the neighbour, a given table, unknown. */
	static const uint64_t flags[] = {0, 0, 0, 1, 4, 5, 9, 1 << 12};
	static const uint16_t lengths[] = {0, 100, 1300, 1301, 1400, 1401, 1500, 1501};
	uint64_t r = test_random(seed) >> 16;
	unsigned int a = r % 4, b = (r >> 2) % 2, c = 1 + (r >> 3) % 2;
	struct question question = {.flags = flags[(r >> 4) % 8], .too_short = (r >> 7) % 64 == 0};
	struct bpf_fib_lookup *lookup = &question.lookup;
	char text[INET6_ADDRSTRLEN];

	memset(lookup, 0xee, sizeof(*lookup));
	lookup->flowinfo = 0;
	lookup->tot_len = lengths[(r >> 13) % 8];
	lookup->ifindex = (r >> 16) % 32 == 0 ? 99 : 10 + (r >> 21) % 2;
	memcpy(&lookup->h_vlan_proto, &(uint16_t){253 + (r >> 22) % 2}, sizeof(uint16_t));
	lookup->h_vlan_TCI = 0;
	snprintf(text, sizeof(text),
		 (r >> 23) % 2	  ? "10.%u.%u.%u"
		 : (r >> 24) % 16 ? "2001:db8:%u:%u::%u"
				  : "fe80::%u%u%u",
		 a, b, c);
	lookup->family = parse_address(text, (uint8_t *)lookup->ipv6_dst);
	if ((r >> 28) % 64 == 0)
		lookup->family = AF_PACKET;
	return question;
}

static void
ask_in_bursts(struct differential *diff, uint64_t seed)
{
	static struct test_burst burst;

	for (int i = 0; i < BURSTS; i++) {
		for (burst.count = 0; burst.count < BURST_FRAMES;) {
			struct question question = make_question(&seed);

			test_burst_add(&burst, &question, sizeof(question));
		}
		if (diff_run_burst(diff, bpf_object__next_program(diff->kernel, NULL), &burst) <
			    0 ||
		    diff_compare_maps(diff, NULL) < 0)
			fail_msg("burst %d: %s", i, xdpmd_last_error());
	}
	assert_true(diff->prefetched > BURSTS * BURST_FRAMES);
}

static void
fib_lookup(void **state __rte_unused)
{
	uint64_t seed = 1, results[256], seen = 0;
	struct differential diff;

	require_loaded(&diff,
		       (struct diff_source){.path = built("test/bpf/differential/routes.bpf.o")},
		       NULL);
	build_network();
	for (int i = 0; i < LOOKUPS; i++) {
		struct question question = make_question(&seed);

		if (diff_run(&diff, bpf_object__next_program(diff.kernel, NULL), &question,
			     sizeof(question), 1) < 0 ||
		    diff_compare_maps(&diff, NULL) < 0)
			fail_msg("look-up %d: %s", i, xdpmd_last_error());
		assert_ok(xdpmd_map_lookup(xdpmd_object_find_map(diff.objects[DIFF_JIT], ".bss"),
					   &(uint32_t){0}, results));
		seen |= results[0] < 64 ? UINT64_C(1) << results[0] : 0;
	}
	ask_in_bursts(&diff, seed);
	diff_close(&diff);
	/* Every result but "forwarding is off", "needs a tunnel" and "no source address". */
	assert_int_equal(seen, 0x19f);
}

int
test_routes(void)
{
	const struct CMUnitTest routing[] = {cmocka_unit_test(fib_lookup)};

	return cmocka_run_group_tests(routing, NULL, NULL);
}
