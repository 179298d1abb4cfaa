/* SPDX-License-Identifier: BSD-3-Clause */

/* Devargs, good and bad. */

#include "port/cases.h"

/* The log must have one line from the port, which names the cause. */
static void
expect_one_line(const char *name, const char *cause)
{
	const char *log = platform_take_log();
	const char *prefix = fx_format("%s: ", name);
	const char *line = strstr(log, prefix);

	assert_contains(log, prefix);
	assert_contains(line, cause);
	assert_true(strstr(line, cause) < strchr(line, '\n'));
	assert_null(strstr(strchr(line, '\n'), prefix));
}

static void
expect_refusal(struct node *node, const char *devargs, const char *cause)
{
	unsigned int ports = rte_eth_dev_count_avail();

	assert_true(node_try_probe(node, devargs) < 0);
	expect_one_line(node->name, cause);
	assert_ok(xdpmd_port_forget_failed(node->name));
	assert_int_equal(rte_eth_dev_count_avail(), ports);
}

PORT_TEST(bad_devargs_give_one_line_and_no_port)
{
	static const char *const cases[][2] = {
		{"xpd=a.o", "unknown devarg \"xpd\""},
		{"\033[2J=1", "unknown devarg \"\\x1b[2J\""},
		{"xdp", "xdp needs a value"},
		{"xdp=", "xdp needs a value"},
		{"ifindex=1,ifindex=2", "given twice"},
		{"ifindex=0", "ifindex=0: not a number from 1"},
		{"ifindex=-1", "not a number"},
		{"ifindex=7up", "not a number"},
		{"ifindex=4294967297", "not a number"},
		{"xdp=/no/such=file.o", "/no/such=file.o"},
		{"xdp=/dev/null", "/dev/null"},
		{"xdp_required=yes", "xdp_required=yes: not a number from 0 to 1"},
		{"xdp_prefetch=1", "xdp_prefetch=1: not one of auto, on, off"},
		{"xdp_prog=obey", "xdp_prog= needs xdp="},
		{"xdp_maps=a.json", "xdp_maps= needs xdp="},
	};
	static const char *const with_object[][2] = {
		{"", "obey_read_only"},
		{"xdp_prog=obay", "obay"},
		{"xdp_prog=at_cpu", "CPUMAP"},
		{"xdp_prog=obey,xdp_maps=/no/maps.json", "/no/maps.json"},
	};
	struct node *node = node_reserve(NODE_OPTIONS());
	const char *key = fx_row->type->cable_key;
	const char *cable = node->cable->name;

	cable_plug(node->cable);
	for (size_t i = 0; i < RTE_DIM(cases); i++)
		expect_refusal(node, fx_format("%s=%s,%s", key, cable, cases[i][0]), cases[i][1]);
	for (size_t i = 0; i < RTE_DIM(with_object); i++)
		expect_refusal(node,
			       fx_format("%s=%s,xdp=%s,%s", key, cable, built(FX_PROGRAMS),
					 with_object[i][0]),
			       with_object[i][1]);
	expect_refusal(node, "", key);
	expect_refusal(node, fx_format("%s=%s", key, node->name), "itself");
	expect_refusal(node, fx_format("%s=%0100d", key, 0), "longer than");
}

PORT_TEST(a_cable_or_an_ifindex_has_one_owner)
{
	struct node *first = fx_port(.devargs = "ifindex=0x20");
	struct node *second = node_reserve(NODE_OPTIONS());
	const char *key = fx_row->type->cable_key;

	cable_plug(second->cable);
	expect_refusal(second, fx_format("%s=%s", key, first->cable->name), first->name);
	expect_refusal(second, fx_format("%s=%s,ifindex=32", key, second->cable->name), "32");
}

PORT_TEST(a_misspelt_cable_is_named)
{
	struct node *node = node_reserve(NODE_OPTIONS());

	assert_ok(node_try_probe(node, fx_format("%s=net_kable0", fx_row->type->cable_key)));

	int result = rte_eth_dev_configure(node->id, 1, 1, &node->options.conf);

	if (result == 0)
		result = rte_eth_dev_start(node_configure(node)->id);
	assert_int_equal(result, -ENODEV);
	expect_one_line(node->name, "=net_kable0: there is no port of that name");
}

PORT_TEST(ports_cannot_rest_on_each_other_in_a_ring)
{
	struct node *first = node_reserve(NODE_OPTIONS());
	struct node *second = node_reserve(NODE_OPTIONS());

	assert_ok(node_try_probe(first, fx_format("port=%s", second->name)));
	assert_ok(node_try_probe(second, fx_format("port=%s", first->name)));
	expect_one_line(first->name, "already uses this one");
	assert_int_equal(rte_eth_dev_configure(second->id, 1, 1, &second->options.conf), -EBUSY);
	node_close(second);
	first->open = false;
}

PORT_TEST(a_maps_file_may_name_a_port_that_comes_later)
{
	const char *maps = platform_file(
		fx_format("{\"ports\": [{\"key\": 2, \"value\": \"%s1\"}]}", fx_row->type->driver));
	const char *devargs =
		fx_format("xdp=%s,xdp_prog=obey,xdp_maps=%s", built(FX_PROGRAMS), maps);
	struct node *from = node_configure(node_probe(NODE_OPTIONS(.devargs = devargs)));

	assert_true(rte_eth_dev_start(from->id) < 0);
	expect_one_line(from->name, fx_format("%s1", fx_row->type->driver));

	struct node *to = fx_port();

	node_resume(from);
	expect_sent(to, node_play(from, (struct script){1, {SCRIPT_DEVMAP, .key = 2}}, 100));
}

PORT_TEST(bad_socket_devargs_are_named)
{
	static const char *const cases[][2] = {
		{"", "port=NAME is missing"},
		{"port=a,mode=fast", "mode=fast: not one of zerocopy, copy"},
		{"port=a,queue=99999", "not a number from 0"},
		{"port=a,xdp=a.o", "unknown devarg \"xdp\""},
	};
	static const char *const targets[][2] = {
		{"net_nothing", "no port of that name"},
		{"net_cable0", "not an xdpmd port"},
		{"net_xsk0", "is a socket"},
	};
	struct node *port = fx_port();
	struct node *socket = fx_socket(port);

	node_close(socket);
	for (size_t i = 0; i < RTE_DIM(cases); i++)
		expect_refusal(socket, cases[i][0], cases[i][1]);
	for (size_t i = 0; i < RTE_DIM(targets); i++) {
		assert_ok(node_try_probe(socket, fx_format("port=%s", targets[i][0])));
		assert_true(rte_eth_dev_start(node_configure(socket)->id) < 0);
		expect_one_line(socket->name, targets[i][1]);
		node_close(socket);
	}
}

const struct port_case devargs_cases[] = {
	CASE(bad_devargs_give_one_line_and_no_port, ON_EVERY_TYPE),
	CASE(a_cable_or_an_ifindex_has_one_owner, ON_EVERY_TYPE),
	CASE(a_misspelt_cable_is_named, ON_EVERY_TYPE),
	CASE(ports_cannot_rest_on_each_other_in_a_ring, ON_NET_XDP),
	CASE(a_maps_file_may_name_a_port_that_comes_later, ON_EVERY_TYPE),
	CASE(bad_socket_devargs_are_named, ON_NET_XDP),
	{NULL},
};
