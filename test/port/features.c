/* SPDX-License-Identifier: BSD-3-Clause */

/* The ethdev features of link, filters and queues, wherever a port offers them. */

#include "port/cases.h"

static const struct script pass = {.step.action = XDP_PASS};

PORT_TEST(the_link_has_a_speed_and_reports_its_changes)
{
	struct node *node = fx_port(.conf.intr_conf.lsc = 1);
	struct rte_eth_link link = node_link(node);

	assert_int_equal(link.link_duplex, RTE_ETH_LINK_FULL_DUPLEX);
	assert_true(rte_eth_speed_bitflag(link.link_speed, link.link_duplex) &
		    node->info.speed_capa);

	node_watch(node, RTE_ETH_EVENT_INTR_LSC);
	assert_ok(rte_eth_dev_set_link_down(node->id));
	fx_until(!node_link(node).link_status && node_events(node, RTE_ETH_EVENT_INTR_LSC) > 0);
	assert_ok(rte_eth_dev_set_link_up(node->id));
	fx_until(node_link(node).link_status && node_events(node, RTE_ETH_EVENT_INTR_LSC) > 1);
	expect_passed(node, node_play(node, pass, FRAME_MIN));
	node_stop(node);
	assert_false(node_link(node).link_status);
}

/* A broadcast follows the frame, so that a filtered one need not be waited for. */
static bool
receives(struct node *node, const struct rte_ether_addr *address)
{
	struct frame frame, marker;

	frame_make(&frame, pass, FRAME_MIN);
	marker = frame;
	memcpy(frame.bytes, address, sizeof(*address));
	memset(marker.bytes, 0xff, sizeof(*address));
	node_inject(node, &frame);
	node_inject(node, &marker);
	fx_until(fifo_pop(&node->passed, &frame));
	if (memcmp(frame.bytes, address, sizeof(*address)) != 0)
		return false;
	expect_passed(node, &marker);
	return true;
}

PORT_TEST(unicast_filters_pass_the_addresses_of_the_port)
{
	struct node *node = fx_port();
	struct rte_ether_addr own, other = {{2, 1, 2, 3, 4, 5}}, next = {{2, 9, 8, 7, 6, 5}};

	assert_ok(rte_eth_macaddr_get(node->id, &own));
	assert_true(rte_is_valid_assigned_ether_addr(&own));
	assert_true(receives(node, &other));
	assert_ok(rte_eth_promiscuous_disable(node->id));
	assert_true(receives(node, &own));
	assert_false(receives(node, &other));

	assert_ok(rte_eth_dev_default_mac_addr_set(node->id, &next));
	assert_true(receives(node, &next));
	assert_false(receives(node, &own));
	if (node->info.max_mac_addrs > 1) {
		assert_ok(rte_eth_dev_mac_addr_add(node->id, &other, 0));
		node_stop(node);
		node_resume(node);
		assert_true(receives(node, &other));
		assert_ok(rte_eth_dev_mac_addr_remove(node->id, &other));
		assert_false(receives(node, &other));
	}
	assert_true(receives(node, &next));
}

PORT_TEST(multicast_filters_pass_the_list_or_all)
{
	struct node *node = fx_port();
	struct rte_ether_addr listed = {{1, 0, 0x5e, 0, 0, 1}}, other = {{1, 0, 0x5e, 1, 2, 3}};

	assert_ok(rte_eth_promiscuous_disable(node->id));
	assert_ok(rte_eth_allmulticast_enable(node->id));
	assert_true(receives(node, &other));
	assert_ok(rte_eth_allmulticast_disable(node->id));
	assert_false(receives(node, &listed));
	assert_ok(rte_eth_dev_set_mc_addr_list(node->id, &listed, 1));
	assert_true(receives(node, &listed));
	assert_false(receives(node, &other));
	assert_ok(rte_eth_dev_set_mc_addr_list(node->id, NULL, 0));
	assert_false(receives(node, &listed));
}

PORT_TEST(frames_up_to_the_largest_mtu_pass_and_leave)
{
	struct node *node = node_configure(
		node_probe(NODE_OPTIONS(.program = "obey", .pool = platform_pool(POOL_JUMBO))));
	uint16_t mtu = RTE_MIN(node->info.max_mtu, 4000);

	assert_ok(rte_eth_dev_set_mtu(node->id, mtu));
	node_resume(node);
	for (uint32_t i = 0; i < FX_RING + 2; i++) {
		uint32_t length = mtu + RTE_ETHER_HDR_LEN - i % 2;

		expect_passed(node, node_play(node, (struct script){i, {XDP_PASS}}, length));
		expect_sent(node, node_play(node, (struct script){i, {XDP_TX}}, length));
	}
}

PORT_TEST(buffers_too_small_for_a_frame_are_refused)
{
	struct node *node = node_probe(NODE_OPTIONS());

	assert_ok(rte_eth_dev_configure(node->id, 1, 1, &node->options.conf));
	assert_int_equal(rte_eth_rx_queue_setup(node->id, 0, FX_RING, SOCKET_ID_ANY, NULL,
						platform_pool(POOL_TINY_BUFFERS)),
			 -EINVAL);
	assert_contains(platform_take_log(), "--mbuf-size");
}

static void
check_transmit(struct node *node, uint16_t queue, uint32_t length, uint32_t segment_size)
{
	struct frame frame;

	frame_make(&frame, (struct script){length}, RTE_MAX(length, (uint32_t)FRAME_MIN));
	frame.length = length;
	node_transmit(node, queue,
		      frame_to_mbuf(&frame, platform_pool(POOL_APPLICATION), segment_size));
	expect_sent(node, &frame);
}

PORT_TEST(chained_frames_leave_whole)
{
	struct node *node = node_probe(NODE_OPTIONS());

	if (!(node->info.tx_offload_capa & RTE_ETH_TX_OFFLOAD_MULTI_SEGS))
		skip_because("the port sends no chained frames");
	node->options.conf.txmode.offloads = RTE_ETH_TX_OFFLOAD_MULTI_SEGS;
	node_start(node);

	uint32_t most = RTE_MIN(node->info.tx_desc_lim.nb_seg_max, 8);

	check_transmit(node, 0, 40, 20);
	for (uint32_t i = 0; i < 2 * FX_RING; i++)
		check_transmit(node, 0, frame_length_for(i),
			       frame_length_for(i) / (i % most + 1) + 1);
}

PORT_TEST(every_tx_queue_sends)
{
	struct node *node = fx_port(.tx_queues = 10);

	for (uint32_t i = 0; i < 40; i++)
		check_transmit(node, i % 10, frame_length_for(i), 0);
	assert_int_equal(node_stats(node).opackets, 40);
}

PORT_TEST(a_port_without_rx_queues_sends)
{
	struct node *node = node_probe(NODE_OPTIONS());

	node->options.rx_queues = 0;
	node_start(node);
	for (uint32_t i = 0; i < 2 * FX_RING; i++)
		check_transmit(node, 0, frame_length_for(i), 0);
}

static bool
takes_a_frame(const struct node *node, uint16_t queue)
{
	struct frame frame;

	frame_make(&frame, pass, FRAME_MIN);

	struct rte_mbuf *mbuf = frame_to_mbuf(&frame, platform_pool(POOL_APPLICATION), 0);
	bool taken = rte_eth_tx_burst(node->id, queue, &mbuf, 1) == 1;

	if (!taken)
		rte_pktmbuf_free(mbuf);
	return taken;
}

PORT_TEST(queues_start_and_stop_on_their_own)
{
	struct node *node = fx_port(.program = "obey", .deferred_start = true);
	struct rte_eth_rxq_info info;

	for (unsigned int round = 0; round < 3; round++) {
		assert_ok(rte_eth_rx_queue_info_get(node->id, 0, &info));
		assert_int_equal(info.queue_state, RTE_ETH_QUEUE_STATE_STOPPED);
		assert_true(rte_mempool_full(node->options.pool));
		assert_false(takes_a_frame(node, 0));

		assert_ok(rte_eth_dev_rx_queue_start(node->id, 0));
		node_play(node, (struct script){.step.action = XDP_TX}, FRAME_MIN);
		expect_xstat(node, "xdp_lost_target_down", round + 1);

		assert_ok(rte_eth_dev_tx_queue_start(node->id, 0));
		for (uint32_t i = 0; i < FX_WINDOW + 1; i++)
			expect_sent(node, node_play(node, (struct script){i, {XDP_TX}}, FRAME_MIN));
		assert_ok(rte_eth_dev_rx_queue_stop(node->id, 0));
		check_transmit(node, 0, FRAME_MIN, 0);
		assert_ok(rte_eth_dev_tx_queue_stop(node->id, 0));
	}
}

PORT_TEST(a_shared_tx_ring_runs_while_any_of_its_queues_does)
{
	struct node *node = fx_port(.tx_queues = CABLE_QUEUES + 1);

	assert_ok(rte_eth_dev_tx_queue_stop(node->id, 0));
	assert_false(takes_a_frame(node, 0));
	check_transmit(node, CABLE_QUEUES, FRAME_MIN, 0);
}

PORT_TEST(descriptors_show_what_waits)
{
	struct node *node = fx_port();

	node->polled = false;
	assert_int_equal(rte_eth_rx_descriptor_status(node->id, 0, 0), RTE_ETH_RX_DESC_AVAIL);
	for (uint32_t i = 0; i < 5; i++)
		node_play(node, pass, FRAME_MIN);
	fx_until(rte_eth_rx_queue_count(node->id, 0) == 5);
	assert_int_equal(rte_eth_rx_descriptor_status(node->id, 0, 4), RTE_ETH_RX_DESC_DONE);
	assert_int_equal(rte_eth_rx_descriptor_status(node->id, 0, 5), RTE_ETH_RX_DESC_AVAIL);
	assert_int_equal(rte_eth_rx_descriptor_status(node->id, 0, UINT16_MAX), -EINVAL);

	assert_int_equal(rte_eth_tx_descriptor_status(node->id, 0, FX_RING - 1),
			 RTE_ETH_TX_DESC_DONE);
	__atomic_store_n(&node->cable->blocked, true, __ATOMIC_RELAXED);
	fx_until(!takes_a_frame(node, 0) &&
		 rte_eth_tx_descriptor_status(node->id, 0, FX_RING - 1) == RTE_ETH_TX_DESC_FULL);
	__atomic_store_n(&node->cable->discards, true, __ATOMIC_RELAXED);
	__atomic_store_n(&node->cable->blocked, false, __ATOMIC_RELAXED);
	node->polled = true;
	fx_until(rte_eth_tx_descriptor_status(node->id, 0, FX_RING - 1) == RTE_ETH_TX_DESC_DONE);
}

PORT_TEST(cleaning_up_frees_what_was_sent)
{
	struct node *node = fx_port();
	struct rte_mempool *pool = platform_pool(POOL_APPLICATION);
	struct rte_mbuf *mbufs[5];
	struct frame frame;
	int freed = 0;

	frame_make(&frame, pass, FRAME_MIN);
	for (size_t i = 0; i < RTE_DIM(mbufs); i++)
		mbufs[i] = frame_to_mbuf(&frame, pool, 0);
	assert_int_equal(rte_eth_tx_burst(node->id, 0, mbufs, RTE_DIM(mbufs)), RTE_DIM(mbufs));
	for (uint64_t deadline = 0; !rte_mempool_full(pool);) {
		int count = rte_eth_tx_done_cleanup(node->id, 0, 2);

		assert_in_range(count, 0, 2);
		freed += count;
		fx_wait(&deadline, "every mbuf", __FILE__, __LINE__);
	}
	assert_int_equal(freed, RTE_DIM(mbufs));
}

const struct port_case feature_cases[] = {
	CASE(the_link_has_a_speed_and_reports_its_changes, ON_EVERY_TYPE),
	CASE(unicast_filters_pass_the_addresses_of_the_port, ON_EVERY_ROW),
	CASE(multicast_filters_pass_the_list_or_all, ON_EVERY_ROW),
	CASE(frames_up_to_the_largest_mtu_pass_and_leave, ON_EVERY_ROW),
	CASE(buffers_too_small_for_a_frame_are_refused, ON_EVERY_MAC),
	CASE(chained_frames_leave_whole, ON_EVERY_ROW),
	CASE(every_tx_queue_sends, ON_EVERY_ROW),
	CASE(a_port_without_rx_queues_sends, ON_EVERY_TYPE),
	CASE(queues_start_and_stop_on_their_own, ON_EVERY_ROW),
	CASE(a_shared_tx_ring_runs_while_any_of_its_queues_does, ON_EVERY_TYPE),
	CASE(descriptors_show_what_waits, ON_EVERY_MAC_ROW),
	CASE(cleaning_up_frees_what_was_sent, ON_EVERY_MAC_ROW),
	{NULL},
};
