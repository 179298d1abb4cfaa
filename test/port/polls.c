/* SPDX-License-Identifier: BSD-3-Clause */

/* What an application may conclude from a burst, and what it is told at set-up. */

#include "port/cases.h"

#define BURST 32
#define RING 128
#define WAITING 100

/* The test polls it, and nobody else. */
static struct node *
unpolled(struct node *node)
{
	node->polled = false;
	return node;
}

/* Frame i passes if bit i % 8 of `passing` is set, and otherwise takes `step`. */
static void
fill_ring(struct node *node, uint32_t count, uint8_t passing, struct script_step step)
{
	for (uint32_t i = 0; i < count; i++)
		node_play(node,
			  (struct script){i, passing >> i % 8 & 1 ? (struct script_step){XDP_PASS}
								  : step},
			  FRAME_MIN);
	fx_until(!fx_row->type->is_mac || rte_eth_rx_queue_count(node->id, 0) >= (int)count);
}

/* One poll, whose frames must be those of `passing` from number `*next` on. Returns how many. */
static uint16_t
poll_in_order(const struct node *node, uint16_t queue, uint8_t passing, uint32_t *next)
{
	struct rte_mbuf *mbufs[BURST];
	uint16_t count = rte_eth_rx_burst(node->id, queue, mbufs, BURST);
	struct frame frame;

	for (uint16_t i = 0; i < count; i++) {
		while (passing != 0 && (passing >> *next % 8 & 1) == 0)
			++*next;
		frame_from_mbuf(&frame, mbufs[i]);
		rte_pktmbuf_free(mbufs[i]);
		assert_int_equal(frame_script(&frame)->number, (*next)++);
	}
	return count;
}

static uint16_t
poll_once(const struct node *node, uint16_t queue)
{
	struct rte_mbuf *mbufs[BURST];
	uint16_t count = rte_eth_rx_burst(node->id, queue, mbufs, BURST);

	rte_pktmbuf_free_bulk(mbufs, count);
	return count;
}

PORT_TEST(an_empty_burst_leaves_an_empty_ring)
{
	struct node *node = unpolled(fx_port(.program = "obey", .rx_ring = RING));

	fill_ring(node, WAITING, 0, (struct script_step){XDP_DROP});
	assert_int_equal(poll_once(node, 0), 0);
	assert_int_equal(node_xstat(node, "xdp_drop"), WAITING);
}

PORT_TEST(bursts_are_full_and_in_order_until_the_ring_is_empty)
{
	const uint8_t passing = 0xb5;
	struct node *node = unpolled(fx_port(.program = "obey", .rx_ring = RING));
	uint32_t next = 0;

	fill_ring(node, 120, passing, (struct script_step){XDP_DROP});
	assert_int_equal(poll_in_order(node, 0, passing, &next), BURST);
	/* 64 frames have met the program, and 8 of the 40 that passed did not fit. */
	if (fx_row->type->is_mac)
		assert_int_equal(rte_eth_rx_queue_count(node->id, 0), 120 - 64 + 8);
	assert_int_equal(poll_in_order(node, 0, passing, &next), BURST);
	assert_int_equal(poll_in_order(node, 0, passing, &next), 75 - 2 * BURST);
	assert_int_equal(node_stats(node).ipackets, 120);
	assert_int_equal(node_xstat(node, "xdp_pass"), 75);
}

PORT_TEST(a_stop_frees_the_frames_that_did_not_fit_a_burst)
{
	struct node *node = unpolled(fx_port(.program = "obey", .rx_ring = RING));

	fill_ring(node, 64, 0xb5, (struct script_step){XDP_DROP});
	assert_int_equal(poll_once(node, 0), BURST);
	node_stop(node);
	assert_int_equal(node_stats(node).imissed, 8);
	assert_true(rte_mempool_full(node->options.pool));
	node_resume(node);
	assert_int_equal(poll_once(node, 0), 0);
}

PORT_TEST(a_flood_holds_a_poll_for_one_ring_at_most)
{
	struct node *node = unpolled(fx_port(.program = "obey"));

	for (uint32_t i = 0; i < 3 * FX_RING; i++)
		node_play(node, (struct script){i, {XDP_DROP}}, FRAME_MIN);
	assert_int_equal(poll_once(node, 0), 0);
	assert_int_equal(node_xstat(node, "xdp_drop"), FX_RING);
}

PORT_TEST(frames_for_other_addresses_do_not_end_a_poll)
{
	struct node *node = unpolled(fx_port(.rx_ring = RING));
	struct frame frame;

	assert_ok(rte_eth_promiscuous_disable(node->id));
	for (uint32_t i = 0; i <= WAITING; i++) {
		frame_make(&frame, (struct script){i}, FRAME_MIN);
		memset(frame.bytes, i < WAITING ? 0x01 : 0xff, RTE_ETHER_ADDR_LEN);
		node_inject(node, &frame);
	}
	/* Asking steps the model. */
	fx_until(rte_eth_rx_queue_count(node->id, 0) > 0 && fifo_count(&node->cable->in[0]) == 0);
	for (uint32_t i = 0; i < WAITING; i++)
		rte_eth_rx_queue_count(node->id, 0);
	assert_int_equal(poll_in_order(node, 0, 0, &(uint32_t){WAITING}), 1);
}

PORT_TEST(a_port_that_awaits_its_program_empties_its_ring)
{
	struct node *node = unpolled(fx_port(.devargs = "xdp_required=1", .rx_ring = RING));

	fill_ring(node, WAITING, UINT8_MAX, (struct script_step){0});
	assert_int_equal(poll_once(node, 0), 0);
	assert_int_equal(node_xstat(node, "xdp_no_program"), WAITING);
}

PORT_TEST(a_second_program_that_drops_does_not_end_a_poll)
{
	struct node *node = unpolled(fx_port(.program = "obey", .rx_queues = 3, .rx_ring = RING));
	uint32_t next = WAITING;

	fx_set_target("cpus", 2, 4 * RING, "at_cpu");
	for (uint32_t i = 0; i <= WAITING; i++)
		node_play(node,
			  (struct script){i,
					  {SCRIPT_CPUMAP, .key = 2},
					  {i < WAITING ? XDP_DROP : XDP_PASS}},
			  FRAME_MIN);
	fx_until(poll_once(node, 0) == 0 && node_xstat(node, "xdp_redirect") > WAITING);
	assert_int_equal(poll_in_order(node, 2, 0, &next), 1);
	assert_int_equal(node_xstat(node, "xdp_lost_second_program"), WAITING);
}

PORT_TEST(a_poll_returns_what_it_redirects_to_its_own_queue)
{
	struct node *node = unpolled(fx_port(.program = "obey"));

	fx_set_target("cpus", 0, RING, NULL);
	fill_ring(node, 5, 0, (struct script_step){SCRIPT_CPUMAP});
	assert_int_equal(poll_in_order(node, 0, 0, &(uint32_t){0}), 5);
}

/* The ring holds more than the target, and one lcore polls both in turn. */
static void
check_that_none_is_lost(struct node *port, enum script_action action, uint16_t key,
			const struct node *reader, uint16_t queue)
{
	uint32_t next = 0;

	fill_ring(port, 120, 0, (struct script_step){action, .key = key});
	for (uint32_t turn = 0; turn < 4; turn++) {
		assert_int_equal(poll_once(port, 0), 0);
		assert_int_equal(poll_in_order(reader, queue, 0, &next), turn < 3 ? BURST : 24);
	}
	assert_int_equal(node_xstat(port, "xdp_redirect_errors"), 0);
}

PORT_TEST(a_poll_does_not_outrun_a_cpu_queue)
{
	struct node *node = unpolled(fx_port(.program = "obey", .rx_queues = 3, .rx_ring = RING));

	fx_set_target("cpus", 2, 2 * BURST, NULL);
	check_that_none_is_lost(node, SCRIPT_CPUMAP, 2, node, 2);
}

PORT_TEST(a_poll_does_not_outrun_a_socket_nor_wait_for_one_that_nobody_reads)
{
	struct node *port = unpolled(fx_port(.program = "obey", .rx_ring = RING));
	struct node *socket = fx_socket(port, .rx_ring = 2 * BURST);

	node_resume(socket);
	fx_set_target("sockets", 0, unpolled(socket)->ifindex, NULL);
	check_that_none_is_lost(port, SCRIPT_XSKMAP, 0, socket, 0);

	fill_ring(port, 2 * BURST, 0, (struct script_step){SCRIPT_XSKMAP});
	fx_until(poll_once(port, 0) == 0 && rte_eth_rx_queue_count(socket->id, 0) == 2 * BURST);
	fill_ring(port, WAITING, 0, (struct script_step){SCRIPT_XSKMAP});
	assert_int_equal(poll_once(port, 0), 0);
	assert_int_equal(node_xstat(port, "xdp_lost_target_full"), WAITING);
}

static int
try_pool(const struct node *node, const char *handler)
{
	struct rte_mempool *pool = rte_pktmbuf_pool_create_by_ops(
		"single", 7, 0, 0, RTE_MBUF_DEFAULT_BUF_SIZE, SOCKET_ID_ANY, handler);

	assert_non_null(pool);

	int result = rte_eth_rx_queue_setup(node->id, 1, FX_RING, SOCKET_ID_ANY, NULL, pool);

	assert_ok(rte_eth_rx_queue_setup(node->id, 1, FX_RING, SOCKET_ID_ANY, NULL,
					 node->options.pool));
	rte_mempool_free(pool);
	return result;
}

PORT_TEST(a_mempool_for_one_producer_gets_a_warning)
{
	struct node *node = node_configure(node_probe(NODE_OPTIONS(.rx_queues = 2)));

	assert_int_equal(try_pool(node, "ring_sp_sc"), 0);
	assert_contains(platform_take_log(), "mempool single takes a single producer");
	assert_int_equal(try_pool(node, "ring_sp_mc"), 0);
	assert_contains(platform_take_log(), "mempool single takes a single producer");
	assert_int_equal(try_pool(node, "ring_mp_sc"), 0);
	assert_contains(platform_take_log(), "mempool single takes a single consumer");
	node_resume(node);
	expect_passed(node, node_play(node, (struct script){1}, FRAME_MIN));
}

PORT_TEST(a_queue_reports_the_size_of_its_buffers)
{
	struct node *node = fx_port(.rx_queues = 9);
	struct rte_eth_rxq_info info;

	for (uint16_t queue = 0; queue < node->options.rx_queues; queue++) {
		assert_ok(rte_eth_rx_queue_info_get(node->id, queue, &info));
		assert_in_range(info.rx_buf_size, FRAME_FULL + RTE_VLAN_HLEN,
				rte_pktmbuf_data_room_size(info.mp) - RTE_PKTMBUF_HEADROOM);
	}
}

const struct port_case poll_cases[] = {
	CASE(an_empty_burst_leaves_an_empty_ring, ON_EVERY_ROW),
	CASE(bursts_are_full_and_in_order_until_the_ring_is_empty, ON_EVERY_ROW),
	CASE(a_stop_frees_the_frames_that_did_not_fit_a_burst, ON_EVERY_TYPE),
	CASE(a_flood_holds_a_poll_for_one_ring_at_most, ON_NET_XDP),
	CASE(frames_for_other_addresses_do_not_end_a_poll, ON_EVERY_MAC),
	CASE(a_port_that_awaits_its_program_empties_its_ring, ON_EVERY_TYPE),
	CASE(a_second_program_that_drops_does_not_end_a_poll, ON_NET_XDP),
	CASE(a_poll_returns_what_it_redirects_to_its_own_queue, ON_NET_XDP),
	CASE(a_poll_does_not_outrun_a_cpu_queue, ON_EVERY_TYPE),
	CASE(a_poll_does_not_outrun_a_socket_nor_wait_for_one_that_nobody_reads, ON_EVERY_TYPE),
	CASE(a_mempool_for_one_producer_gets_a_warning, ON_NET_XDP),
	CASE(a_queue_reports_the_size_of_its_buffers, ON_EVERY_TYPE),
	{NULL},
};
