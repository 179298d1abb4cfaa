/* SPDX-License-Identifier: BSD-3-Clause */

/* A probe that fails keeps its cable from the application. */

#include <bus_driver.h>
#include <rte_bus_vdev.h>

#include "port/cases.h"

#define MISSING "xdp=/no/such.o"

static const struct script bounce = {.step.action = XDP_TX};

static const char *
over(const struct cable *cable, const char *devargs)
{
	return fx_format("%s=%s,%s,%s", fx_row->type->cable_key, cable->name, fx_row->devargs,
			 devargs);
}

static uint16_t
id_of(const struct cable *cable)
{
	return cable->dev->data->port_id;
}

static bool
is_visible(uint16_t port_id)
{
	return rte_eth_find_next_owned_by(port_id, RTE_ETH_DEV_NO_OWNER) == port_id;
}

/* As an application does that knows the port's id. */
static int
start_bare(const struct node *node)
{
	uint16_t id = id_of(node->cable);

	assert_ok(rte_eth_dev_configure(id, 1, 1, &(struct rte_eth_conf){0}));
	assert_ok(rte_eth_rx_queue_setup(id, 0, FX_RING, SOCKET_ID_ANY, NULL, node->options.pool));
	assert_ok(rte_eth_tx_queue_setup(id, 0, FX_RING, SOCKET_ID_ANY, NULL));
	return rte_eth_dev_start(id);
}

static void
expect_hidden(const struct node *node)
{
	assert_false(is_visible(id_of(node->cable)));
	assert_int_equal(rte_eth_dev_reset(id_of(node->cable)), -EPERM);
	assert_int_equal(start_bare(node), -EPERM);
	assert_contains(platform_take_log(), fx_format("%s: does not start", node->cable->name));
	assert_true(rte_mempool_full(node->options.pool));
}

static void
expect_bare_frame(struct node *node)
{
	const struct frame *frame = node_play(node, bounce, FRAME_FULL);
	struct rte_mbuf *mbuf;

	assert_true(is_visible(id_of(node->cable)));
	assert_int_equal(rte_eth_rx_burst(id_of(node->cable), 0, &mbuf, 1), 1);
	assert_int_equal(mbuf->pkt_len, frame->length);
	assert_memory_equal(rte_pktmbuf_mtod(mbuf, void *), frame->bytes, frame->length);
	rte_pktmbuf_free(mbuf);
}

static void
expect_given_back(struct node *node)
{
	assert_ok(start_bare(node));
	expect_bare_frame(node);
	assert_ok(rte_eth_dev_stop(id_of(node->cable)));
}

static void
expect_working(struct node *node)
{
	fx_attach(node_start(node), "bounce");
	expect_sent(node, node_play(node, bounce, FRAME_FULL));
	assert_int_equal(node_xstat(node, "xdp_tx"), 1);
}

/* Unlike node_try_probe(), this leaves a device that fails on its bus, as the command line does. */
static int
hot_plug(struct node *node, const char *devargs)
{
	int result = rte_eal_hotplug_add("vdev", node->name, devargs);

	node->open = rte_eth_dev_get_port_by_name(node->name, &node->id) == 0;
	assert_int_equal(node->open, result == 0);
	return result;
}

PORT_TEST(a_failed_probe_hides_its_cable_in_either_order)
{
	struct node *node = node_reserve(NODE_OPTIONS());
	const char *maps = platform_file("{\"prots\": []}");

	for (unsigned int round = 0; round < 2; round++) {
		const char *const mistakes[] = {
			MISSING,
			"xpd=a.o",
			"ifindex=0",
			fx_format("xdp=%s,xdp_prog=at_cpu", built(FX_PROGRAMS)),
			fx_format("xdp=%s,xdp_prog=obey,xdp_maps=%s", built(FX_PROGRAMS), maps),
		};

		for (size_t i = 0; i < RTE_DIM(mistakes); i++) {
			node_close(node);
			if (round == 0)
				cable_plug(node->cable);
			assert_true(node_try_probe(node, over(node->cable, mistakes[i])) < 0);
			if (round == 1)
				cable_plug(node->cable);
			assert_int_equal(rte_eth_dev_count_avail(), 0);
			assert_false(is_visible(id_of(node->cable)));
		}
		expect_hidden(node);
		assert_ok(node_try_probe(node, over(node->cable, "")));
		assert_int_equal(xdpmd_port_forget_failed(node->name), -ENOENT);
		expect_working(node);
	}
}

PORT_TEST(a_slip_in_the_key_of_the_cable_hides_it_too)
{
	/* What comes before the key, between it and the name, and after that. */
	static const char *const slips[][3] = {
		{"x", "=", ""},	       {" ", "=", ""},	      {"", " = ", ""},
		{"", ":", ""},	       {"", "==", ""},	      {"", ",", ""},
		{"", "=,", ""},	       {"", "=", ";xdp=a.o"}, {"", "=", " xdp=a.o"},
		{"xdp=a.o;", "=", ""}, {"", "=\"", "\",a=b"}, {"", "=other,dev=", ""},
	};
	struct node *node = node_reserve(NODE_OPTIONS());

	cable_plug(node->cable);
	for (size_t i = 0; i < RTE_DIM(slips); i++) {
		assert_true(node_try_probe(node, fx_format("%s%s%s%s%s", slips[i][0],
							   fx_row->type->cable_key, slips[i][1],
							   node->cable->name, slips[i][2])) < 0);
		expect_hidden(node);
		assert_ok(xdpmd_port_forget_failed(node->name));
		expect_given_back(node);
	}
}

PORT_TEST(a_failed_probe_hides_no_port_that_it_does_not_name)
{
	struct node *node = node_reserve(NODE_OPTIONS());
	const char *name = node->cable->name;

	cable_plug(node->cable);
	assert_true(node_try_probe(node, fx_format("%s=%s0,xdp=%s", fx_row->type->cable_key, name,
						   name)) < 0);
	assert_true(rte_vdev_init("net_xsk0", fx_format("port=%s,prot=%s", name, name)) < 0);
	expect_given_back(node);
	assert_ok(xdpmd_port_forget_failed("net_xsk0"));
}

PORT_TEST(a_failed_probe_hides_a_port_that_goes_by_a_pci_address)
{
	static const char *const devargs[] = {"port=0000:03:00.0,a=b", "prot=0000:03:00.0",
					      "port:0000:03:00.0", "0000:03:00.0"};
	static const struct eth_dev_ops no_ops;
	struct node *node = node_reserve(NODE_OPTIONS());
	struct rte_eth_dev *dev = rte_eth_dev_allocate("0000:03:00.0");

	dev->dev_ops = &no_ops;
	rte_eth_dev_probing_finish(dev);
	for (size_t i = 0; i < RTE_DIM(devargs); i++) {
		assert_true(node_try_probe(node, devargs[i]) < 0);
		assert_false(is_visible(dev->data->port_id));
		assert_ok(xdpmd_port_forget_failed(node->name));
		assert_true(is_visible(dev->data->port_id));
		assert_ptr_equal(dev->dev_ops, &no_ops);
	}
	assert_ok(rte_eth_dev_release_port(dev));
}

PORT_TEST(a_failed_device_can_be_probed_again_or_removed)
{
	struct node *node = node_reserve(NODE_OPTIONS());

	cable_plug(node->cable);
	for (unsigned int round = 0; round < 3; round++)
		assert_int_equal(hot_plug(node, over(node->cable, MISSING)), -ENOENT);
	/* Another device's hot-plug scans the bus too. */
	assert_ok(rte_eal_hotplug_add("vdev", "net_xsk0", "port=none"));
	assert_ok(rte_eal_hotplug_remove("vdev", "net_xsk0"));
	expect_hidden(node);
	assert_ok(rte_eal_hotplug_remove("vdev", node->name));
	expect_given_back(node);

	assert_int_equal(hot_plug(node, over(node->cable, MISSING)), -ENOENT);
	assert_int_equal(hot_plug(node, ""), -EINVAL);
	expect_hidden(node);
	cable_unplug(node->cable);
	cable_plug(node->cable);
	expect_hidden(node);
	assert_ok(hot_plug(node, over(node->cable, "")));
	expect_working(node);
}

PORT_TEST(a_probe_that_fails_after_taking_its_cable_keeps_it)
{
	struct node *node = node_reserve(NODE_OPTIONS());

	fx_port(.devargs = "ifindex=77");
	cable_plug(node->cable);
	for (unsigned int round = 0; round < 2; round++) {
		assert_int_equal(hot_plug(node, over(node->cable, "ifindex=77")), -EBUSY);
		expect_hidden(node);
	}
	assert_ok(hot_plug(node, over(node->cable, "ifindex=78")));
	expect_working(node);
}

PORT_TEST(a_cable_stays_hidden_while_any_failed_probe_names_it)
{
	struct node *first = node_reserve(NODE_OPTIONS());
	struct node *second = node_reserve(NODE_OPTIONS());

	cable_plug(first->cable);
	assert_true(hot_plug(first, over(first->cable, MISSING)) < 0);
	assert_true(hot_plug(second, over(first->cable, MISSING)) < 0);
	assert_ok(rte_eal_hotplug_remove("vdev", first->name));
	expect_hidden(first);

	/* It meant another cable. */
	assert_ok(hot_plug(second, over(second->cable, "")));
	assert_contains(platform_take_log(), "is the application's again");
	expect_given_back(first);
}

PORT_TEST(a_failed_probe_takes_nothing_from_an_owner)
{
	struct node *failed = node_reserve(NODE_OPTIONS());
	struct node *owner = node_reserve(NODE_OPTIONS());

	assert_true(hot_plug(failed, over(owner->cable, MISSING)) < 0);
	expect_working(node_plug(owner));
	assert_int_equal(hot_plug(failed, over(owner->cable, "")), -EBUSY);
	expect_sent(owner, node_play(owner, bounce, FRAME_FULL));

	/* It outlasts the owner, and hands the cable to the next. */
	node_close(owner);
	cable_plug(owner->cable);
	expect_hidden(owner);
	assert_ok(hot_plug(owner, over(owner->cable, "")));
	assert_ok(rte_eal_hotplug_remove("vdev", failed->name));
	assert_false(is_visible(id_of(owner->cable)));
	expect_working(owner);
}

PORT_TEST(a_failed_probe_leaves_a_running_port_to_the_application)
{
	struct node *node = node_reserve(NODE_OPTIONS());

	cable_plug(node->cable);
	assert_ok(start_bare(node));
	assert_true(hot_plug(node, over(node->cable, MISSING)) < 0);
	assert_contains(platform_take_log(), fx_format("%s: is running", node->cable->name));
	expect_bare_frame(node);
	assert_ok(rte_eth_dev_stop(id_of(node->cable)));
	assert_true(hot_plug(node, over(node->cable, MISSING)) < 0);
	expect_hidden(node);
}

PORT_TEST(a_failed_probe_hides_a_port_of_ours)
{
	struct node *upper = node_reserve(NODE_OPTIONS());
	struct node *lower = node_reserve(NODE_OPTIONS());

	assert_true(hot_plug(upper, fx_format("%s=%s," MISSING, fx_row->type->cable_key,
					      lower->name)) < 0);
	node_configure(node_plug(lower));
	assert_int_equal(rte_eth_dev_count_avail(), 0);
	assert_int_equal(rte_eth_dev_start(lower->id), -EPERM);
	assert_ok(rte_eal_hotplug_remove("vdev", upper->name));
	expect_working(lower);
}

/* EAL has no device of it, and so calls no driver at its clean-up. */
PORT_TEST(a_failed_probe_without_a_device_ends_with_the_buses)
{
	struct node *node = node_reserve(NODE_OPTIONS());

	assert_true(node_try_probe(node, "") < 0);
	assert_non_null(rte_bus_find_by_name("xdpmd"));
	assert_ok(rte_bus_find_by_name("xdpmd")->cleanup());
	assert_int_equal(xdpmd_port_forget_failed(node->name), -ENOENT);
}

const struct port_case failed_probe_cases[] = {
	CASE(a_failed_probe_hides_its_cable_in_either_order, ON_EVERY_TYPE),
	CASE(a_slip_in_the_key_of_the_cable_hides_it_too, ON_EVERY_TYPE),
	CASE(a_failed_probe_hides_no_port_that_it_does_not_name, ON_EVERY_TYPE),
	CASE(a_failed_probe_hides_a_port_that_goes_by_a_pci_address, ON_NET_XDP),
	CASE(a_failed_device_can_be_probed_again_or_removed, ON_EVERY_TYPE),
	CASE(a_probe_that_fails_after_taking_its_cable_keeps_it, ON_EVERY_TYPE),
	CASE(a_cable_stays_hidden_while_any_failed_probe_names_it, ON_EVERY_TYPE),
	CASE(a_failed_probe_takes_nothing_from_an_owner, ON_EVERY_TYPE),
	CASE(a_failed_probe_leaves_a_running_port_to_the_application, ON_EVERY_TYPE),
	CASE(a_failed_probe_hides_a_port_of_ours, ON_EVERY_TYPE),
	CASE(a_failed_probe_without_a_device_ends_with_the_buses, ON_NET_XDP),
	{NULL},
};
