/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * Random commands of `ip`, many of which Linux refuses. After each few, look-ups must agree with
 * the kernel's. Now and then the routes that events have built must equal those of a new reading.
 */

#include <poll.h>
#include <stdio.h>
#include <stdlib.h>

#include <rte_common.h>

#include "network.h"

#define QUICK_FLOWS 4
#define FLOWS 300
#define VERDICTS_MAX 16

#define PICK(...) pick((const char *const[]){__VA_ARGS__, NULL})

static uint64_t seed;
static int steps;
static char history[1 << 20];
static FILE *out;
static unsigned int comparisons, left_to_linux, shared, results_seen;

static unsigned int
below(unsigned int limit)
{
	return (test_random(&seed) >> 32) % limit;
}

static const char *
pick(const char *const *words)
{
	unsigned int count = 0;

	while (words[count] != NULL)
		count++;
	return words[below(count)];
}

static const char *
name_of(unsigned int link)
{
	return (const char *[]){"p1", "p2", "x3"}[link - 1];
}

static void
say_gateway(bool is_ipv6, unsigned int link)
{
	fprintf(out, is_ipv6 ? " fd00:%u::%u" : " 192.168.%u.%u", link, 2 + below(2));
}

static void
say_hop(bool is_ipv6)
{
	const unsigned int link = 1 + below(5) / 2;
	const bool crosses = !is_ipv6 && below(5) == 0;

	if (below(8) > 0) {
		fputs(crosses ? " via inet6" : " via", out);
		say_gateway(is_ipv6 || crosses, link);
	}
	fprintf(out, " dev %s", name_of(link));
}

static void
say_route(bool is_ipv6)
{
	const char *verb =
		PICK("add", "add", "replace", "replace", "append", "prepend", "del", "del");
	const unsigned int kind = below(10);

	fprintf(out, "route %s %s %s", verb,
		kind == 0 ? PICK("blackhole", "unreachable", "prohibit") : "",
		is_ipv6 ? PICK("2001:db8::/32", "2001:db8:1::/48", "2001:db8:1:1::/64")
			: PICK("10.0.0.0/8", "10.1.0.0/16", "10.1.1.0/24"));
	fprintf(out, " metric %s", PICK("10", "100"));
	if (kind == 0 || (*verb == 'd' && below(2) == 0))
		return;
	if (kind < 3) {
		fprintf(out, " nhid %u", (is_ipv6 ? 11 : 1) + below(5));
	} else if (kind < 6) {
		for (unsigned int hops = 2 + below(2); hops > 0; hops--) {
			fputs(" nexthop", out);
			say_hop(is_ipv6);
			fprintf(out, " weight %u", 1 + below(2));
		}
	} else {
		say_hop(is_ipv6);
		/* IPv6 reports one MTU for routes that it has joined, whichever they had. */
		fputs(PICK("", "", "", " proto bgp", is_ipv6 ? "" : " mtu 1400"), out);
	}
}

/* Of each family, the first three are hops and the next two are groups. */
static void
say_nexthop(bool is_ipv6)
{
	const unsigned int first = is_ipv6 ? 11 : 1, index = below(5), link = 1 + below(3);
	const unsigned int member = below(3);

	if (below(6) == 0) {
		fprintf(out, "nexthop del id %u", first + index);
		return;
	}
	fprintf(out, "nexthop replace id %u", first + index);
	if (index >= 3) {
		fprintf(out, " group %u,%u", first + member, 1 + below(2));
		if (below(4) > 0)
			fprintf(out, "/%u", first + (member + 1) % 3);
	} else if (!is_ipv6 && below(6) == 0) {
		fputs(" blackhole", out);
	} else {
		fputs(" via", out);
		say_gateway(is_ipv6, link);
		fprintf(out, " dev %s", name_of(link));
	}
}

/* None fails, since Linux's groups of next hops would then pass it over. */
static void
say_neighbour(bool is_ipv6)
{
	const unsigned int link = 1 + below(2);
	const bool deletes = below(5) == 0;

	fputs(deletes ? "neighbour del" : "neighbour replace", out);
	say_gateway(is_ipv6, link);
	fprintf(out, " dev %s", name_of(link));
	if (!deletes)
		fprintf(out, " lladdr 02:00:00:00:00:%02x", below(256));
	if (!deletes)
		fprintf(out, " nud %s", PICK("permanent", "noarp"));
}

/* Interface 1 stays, since the kernel's look-ups come from there. */
static void
say_link(void)
{
	const unsigned int link = 2 + below(2), kind = below(6);
	const char *name = name_of(link);

	if (kind == 0)
		fprintf(out, "link set %s down", name);
	else if (kind == 1)
		fprintf(out, "address flush dev %s", name);
	else
		fprintf(out,
			"link set %s up\nlink show %s master lo\naddress add 192.168.%u.1/24 dev "
			"%s\n"
			"address add fd00:%u::1/64 dev %s nodad",
			name, name, link, name, link, name);
}

static void
change(void)
{
	const size_t start = strlen(history);

	out = fmemopen(history + start, sizeof(history) - start, "w");
	assert_non_null(out);
	for (unsigned int lines = 1 + below(4); lines > 0; lines--) {
		const unsigned int kind = below(20);

		if (kind < 13)
			say_route(below(2));
		else if (kind < 16)
			say_nexthop(below(2));
		else if (kind < 18)
			say_neighbour(below(2));
		else
			say_link();
		putc('\n', out);
	}
	fputs("# look\n", out);
	assert_int_equal(fclose(out), 0);
	try_ip(history + start);
}

struct verdicts {
	struct verdict list[VERDICTS_MAX];
	unsigned int count;
};

static bool
holds(const struct verdicts *set, const struct verdict *verdict)
{
	for (unsigned int i = 0; i < set->count; i++)
		if (memcmp(&set->list[i], verdict, sizeof(*verdict)) == 0)
			return true;
	return false;
}

static void
include(struct verdicts *set, struct verdict verdict)
{
	assert_true(set->count < VERDICTS_MAX);
	if (!holds(set, &verdict))
		set->list[set->count++] = verdict;
}

static bool
are_equal(const struct verdicts *a, const struct verdicts *b)
{
	for (unsigned int i = 0; i < a->count; i++)
		if (!holds(b, &a->list[i]))
			return false;
	return a->count == b->count;
}

/* The two hash differently, so it compares the sets of what many flows get. */
static bool
agrees(const char *address)
{
	struct verdicts ours = {.count = 0}, kernels = {.count = 0};

	for (uint32_t flow = 0; flow < FLOWS && (flow < QUICK_FLOWS || !are_equal(&ours, &kernels));
	     flow++) {
		include(&ours, ask_xdpmd(address, flow));
		include(&kernels, ask_kernel(address, flow));
	}
	comparisons++;
	shared += ours.count > 1;
	results_seen |= 1 << ours.list->result;
	if (are_equal(&ours, &kernels))
		return true;
	/* Among routes of one metric that are not next hops of one, IPv6 has its own choice. */
	if (strchr(address, ':') == NULL || ours.count > 1 ||
	    ours.list->result != BPF_FIB_LKUP_RET_NOT_FWDED)
		return false;
	left_to_linux++;
	return true;
}

/* Linux finishes some changes later, and then says so. */
static bool
has_news(void)
{
	return poll(&(struct pollfd){mnl_socket_get_fd(follower->netlink.events), POLLIN}, 1, 200) >
	       0;
}

static void
show(const char *routes)
{
	printf("%s\nfollowed:\n%s\nin Linux:\n", history, routes);
	fflush(stdout);
	try_ip("route show table all\nnexthop");
}

static void
compare_lookups(void)
{
	static const char *const addresses[] = {
		"10.0.0.9",    "10.1.0.9",	"10.1.1.9",	 "192.168.2.2",
		"192.168.2.1", "192.168.2.255", "192.168.3.2",	 "2001:db8::9",
		"fd00:2::2",   "fd00:2::1",	"2001:db8:1::9", "2001:db8:1:1::9",
	};

	process();
	for (size_t i = 0; i < RTE_DIM(addresses); i++)
		while (!agrees(addresses[i])) {
			if (!has_news()) {
				show(list_routes());
				fail_msg("the kernel has another verdict on %s", addresses[i]);
			}
			process();
		}
}

static void
compare_with_new_reading(void)
{
	/* A reading that is due anyway would hide nothing. */
	const bool was_due = follower->is_stale || follower->may_lack;
	char *before = list_routes();

	follower->is_stale = true;
	process();

	char *after = list_routes();

	if (!was_due && strcmp(before, after) != 0) {
		show(before);
		printf("\nread anew:\n%s", after);
		fail_msg("events have built other routes");
	}
	free(before);
	free(after);
}

static void
run(const char *compat_mode)
{
	network_open();
	set_sysctl("ipv4/nexthop_compat_mode", compat_mode);
	*history = '\0';
	comparisons = left_to_linux = shared = results_seen = 0;
	for (int step = 1; step <= steps; step++) {
		change();
		compare_lookups();
		if (step % 8 == 0)
			compare_with_new_reading();
	}
	assert_true(left_to_linux < comparisons / 5);
	assert_true(shared > 0);
	assert_true(__builtin_popcount(results_seen) >= 4);
}

static void
lookups_agree_with_the_kernel(void **state __rte_unused)
{
	run("1");
}

static void
lookups_agree_where_routes_only_name_their_objects(void **state __rte_unused)
{
	run("0");
}

int
test_random_changes(uint64_t first_seed, int step_count)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test_teardown(lookups_agree_with_the_kernel, network_close),
		cmocka_unit_test_teardown(lookups_agree_where_routes_only_name_their_objects,
					  network_close),
	};

	seed = first_seed;
	steps = step_count;
	return cmocka_run_group_tests(tests, NULL, NULL);
}
