/* SPDX-License-Identifier: BSD-3-Clause */

/* A port and the one that it owns, when either goes and comes back, or changes its address. */

#include <sys/socket.h>

#include <rte_bus_vdev.h>
#include <rte_malloc.h>

#include "port/cases.h"
#include "port/port.h"

static const struct script bounce = {.step.action = XDP_TX};
static const struct rte_ether_addr chosen = {{2, 0, 0, 0, 0, 1}};
static const struct rte_ether_addr changed = {{2, 0, 0, 0, 0, 2}};

static void
replace_cable(struct node *node)
{
	cable_unplug(node->cable);
	cable_plug(node->cable);
}

static bool
has_address(const struct node *node, const struct rte_ether_addr *expected)
{
	struct rte_ether_addr address;

	assert_ok(rte_eth_macaddr_get(node->id, &address));
	return rte_is_same_ether_addr(&address, expected);
}

PORT_TEST(a_new_cable_needs_no_new_configuration)
{
	struct node *node = fx_port(.program = "bounce", .rx_queues = 2, .tx_queues = 2);

	for (unsigned int round = 0; round < 4; round++) {
		node_stop(node);
		replace_cable(node);
		if (round == 1)
			assert_ok(rte_eth_dev_reset(node->id));
		else if (round == 2)
			assert_ok(rte_eth_dev_set_mtu(node->id, RTE_ETHER_MTU));
		else if (round == 3)
			assert_ok(rte_eth_rx_queue_setup(node->id, 0, FX_RING, SOCKET_ID_ANY, NULL,
							 node->options.pool));
		node_resume(node);
		expect_sent(node, node_play(node, bounce, FRAME_FULL));
	}
	assert_int_equal(node_xstat(node, "xdp_tx"), 4);
}

PORT_TEST(a_new_inner_port_gets_the_settings_of_the_old)
{
	struct node *node = fx_port();

	node_stop(node);
	assert_ok(rte_eth_dev_default_mac_addr_set(node->id,
						   &(struct rte_ether_addr){{2, 0, 0, 0, 0, 1}}));
	assert_ok(rte_eth_dev_set_mtu(node->id, 1000));
	assert_ok(rte_eth_promiscuous_disable(node->id));
	replace_cable(node);
	node_resume(node);

	const struct rte_eth_dev_data *inner = node->cable->dev->data;

	assert_true(has_address(node, &chosen));
	assert_memory_equal(inner->mac_addrs, &chosen, sizeof(chosen));
	assert_int_equal(inner->mtu, 1000);
	assert_false(inner->promiscuous);
}

/* As Open vSwitch removes a port. */
static void
close_and_remove(struct node *node)
{
	node_stop(node);
	node->open = false;
	assert_ok(rte_eth_dev_close(node->id));
	assert_ok(rte_vdev_uninit(node->name));
	assert_int_equal(rte_eth_dev_count_total(), 0);
	assert_true(rte_mempool_full(node->options.pool));
}

static int
probe_over(struct node *node, const char *name, const char *devargs)
{
	return node_try_probe(node, fx_format("%s=%s,%s,%s", fx_row->type->cable_key, name,
					      fx_row->devargs, devargs));
}

PORT_TEST(a_port_that_is_attached_again_brings_its_cable_back)
{
	struct node *node = fx_port();

	for (unsigned int round = 0; round < 3; round++) {
		close_and_remove(node);
		assert_ok(probe_over(node, node->cable->name, ""));
		assert_int_equal(rte_eth_dev_count_total(), 2);
		assert_int_equal(rte_eth_dev_count_avail(), 1);
		fx_attach(node_start(node), "bounce");
		expect_sent(node, node_play(node, bounce, FRAME_FULL));
	}
}

PORT_TEST(a_whole_stack_of_ports_comes_back)
{
	struct node *lower = node_probe(NODE_OPTIONS(.row = row_of_type(0)));
	struct node *upper = node_reserve(NODE_OPTIONS());

	lower->open = false;
	assert_ok(probe_over(upper, lower->name, ""));
	close_and_remove(node_start(upper));
	assert_ok(probe_over(upper, lower->name, ""));
	assert_int_equal(rte_eth_dev_count_avail(), 1);
	fx_attach(node_start(upper), "bounce");
	expect_sent(lower, node_play(lower, bounce, FRAME_FULL));
	node_close(upper);
}

PORT_TEST(a_probe_that_fails_leaves_no_cable_unfiltered)
{
	struct node *node = fx_port();

	close_and_remove(node);

	struct node *other = fx_port(.devargs = "ifindex=77");

	assert_true(probe_over(node, node->cable->name, "ifindex=77") < 0);
	assert_int_equal(rte_eth_dev_count_total(), 2);
	node_close(other);
	assert_ok(probe_over(node, node->cable->name, "ifindex=77"));
	expect_passed(node_start(node), node_play(node, bounce, FRAME_MIN));
}

PORT_TEST(a_cable_that_was_removed_meanwhile_is_named)
{
	struct node *node = fx_port();

	close_and_remove(node);
	cable_unplug(node->cable);
	assert_ok(probe_over(node, node->cable->name, ""));
	assert_int_equal(rte_eth_dev_count_total(), 1);
	if (rte_eth_dev_configure(node->id, 1, 1, &node->options.conf) == 0) {
		node_configure(node);
		assert_int_equal(rte_eth_dev_start(node->id), -ENODEV);
	}
	assert_contains(platform_take_log(), fx_format("%s: there is no port", node->cable->name));
}

PORT_TEST(only_the_owner_moves_frames_on_a_cable)
{
	struct node *node = fx_port(.program = "bounce");
	uint16_t hidden = node->cable->dev->data->port_id;
	unsigned int captured = 0;
	const struct rte_eth_rxtx_callback *capture =
		rte_eth_add_rx_callback(hidden, 0, fx_count_frames, &captured);
	struct frame *frame = node_play(node, bounce, FRAME_MIN);
	struct rte_mbuf *mbuf = NULL;

	assert_int_equal(rte_eth_rx_burst(hidden, 0, &mbuf, 1), 0);
	mbuf = frame_to_mbuf(frame, node->options.pool, 0);
	assert_int_equal(rte_eth_tx_burst(hidden, 0, &mbuf, 1), 0);
	rte_pktmbuf_free(mbuf);
	expect_sent(node, frame);
	assert_ok(rte_eth_remove_rx_callback(hidden, 0, capture));
	rte_free((void *)(uintptr_t)capture);
	assert_int_equal(captured, 1);
}

static void
expect_source(struct node *node, const struct rte_ether_addr *address)
{
	struct frame *frame = node_play(node, bounce, FRAME_MIN);

	memcpy(&frame->bytes[RTE_ETHER_ADDR_LEN], address, sizeof(*address));
	expect_sent(node, frame);
}

/* The cable changes its address by itself, as a bond does. */
static void
change_address(const struct node *node, const struct rte_ether_addr *address)
{
	port_lock();
	node->cable->dev->data->mac_addrs[0] = *address;
	port_unlock();
}

static bool
shows(const struct rte_eth_dev *dev, const struct rte_ether_addr *address)
{
	port_lock();
	bool same = rte_is_same_ether_addr(dev->data->mac_addrs, address);

	port_unlock();
	return same;
}

PORT_TEST(the_address_follows_the_inner_port_until_one_is_set)
{
	struct node *node = node_probe(NODE_OPTIONS(.program = "route_back"));
	const struct xdpmd_route route = {sizeof(route), AF_INET, .ifindex = node->ifindex};
	const struct xdpmd_neighbour neighbour = {
		sizeof(neighbour), AF_INET, node->ifindex, {10, 0, 0, 1}};
	struct rte_ether_addr address = {{2, 0, 0, 0, 0, 3}};

	assert_ok(xdpmd_route_add(&route));
	assert_ok(xdpmd_neighbour_add(&neighbour));
	change_address(node, &address);
	assert_true(shows(&rte_eth_devices[node_start(node)->id], &address));
	expect_source(node, &address);

	struct node *socket = fx_socket(node);

	node_resume(socket);
	change_address(node, &changed);
	fx_until(shows(&rte_eth_devices[socket->id], &changed));
	assert_true(has_address(node, &changed));
	expect_source(node, &changed);

	address = chosen;
	assert_ok(rte_eth_dev_default_mac_addr_set(node->id, &address));
	change_address(node, &changed);
	fx_until(shows(node->cable->dev, &chosen));
	assert_true(has_address(node, &chosen));
	expect_source(node, &chosen);
	assert_ok(xdpmd_neighbour_delete(&neighbour));
	assert_ok(xdpmd_route_delete(&route));
}

const struct port_case ownership_cases[] = {
	CASE(a_new_cable_needs_no_new_configuration, ON_EVERY_ROW),
	CASE(a_new_inner_port_gets_the_settings_of_the_old, ON_NET_XDP),
	CASE(a_port_that_is_attached_again_brings_its_cable_back, ON_EVERY_TYPE),
	CASE(a_whole_stack_of_ports_comes_back, ON_EVERY_TYPE),
	CASE(a_probe_that_fails_leaves_no_cable_unfiltered, ON_EVERY_TYPE),
	CASE(a_cable_that_was_removed_meanwhile_is_named, ON_EVERY_TYPE),
	CASE(only_the_owner_moves_frames_on_a_cable, ON_EVERY_TYPE),
	CASE(the_address_follows_the_inner_port_until_one_is_set, ON_NET_XDP),
	{NULL},
};
