/* SPDX-License-Identifier: BSD-3-Clause */

/* Scattered Rx when things go wrong: bad frames, no buffers, and a stop in the middle of a frame.
 */

#include "model/host/bus.h"
#include "port/port.h"
#include "port/scatter_port.h"

static struct script
verdict(uint32_t number, uint8_t action)
{
	return (struct script){.number = number, .step.action = action};
}

PORT_TEST(scattered_frames_that_a_fault_strikes_cost_no_others)
{
	static const enum model_fault faults[] = {MODEL_FAULT_RX_ERROR, MODEL_FAULT_RX_LENGTH,
						  MODEL_FAULT_RX_OVERRUN};
	struct node *node = scatter_port(.program = "obey_in_pieces");
	struct model *model = model_of_port(node->id);
	const uint32_t struck = FX_WINDOW;

	for (size_t i = 0; i < RTE_DIM(faults); i++) {
		assert_ok(rte_eth_stats_reset(node->id));
		model_fault_inject(model, faults[i], 0, 2);
		for (uint32_t n = 0; n < struck; n++) {
			uint32_t length = scatter_length_for(node, n);

			node_play(node, verdict(n, XDP_PASS), length);
			if (n % 2 == 0)
				expect_passed(node, node_play(node, verdict(n, XDP_PASS), length));
			else
				expect_sent(node, node_play(node, verdict(n, XDP_TX), length));
		}
		model_fault_heal(model, faults[i]);
		expect_xstat(node,
			     faults[i] == MODEL_FAULT_RX_OVERRUN ? "rx_missed_errors" : "rx_errors",
			     struck);
		assert_int_equal(node_stats(node).ipackets, struck);
	}
}

PORT_TEST(scattered_frames_beyond_the_mtu_are_errors)
{
	struct node *node = scatter_probe(NODE_OPTIONS(.rx_ring = SCATTER_SMALL_RING,
						       .pool = platform_pool(POOL_TINY_BUFFERS)));

	node->options.conf.rxmode.mtu = RTE_ETHER_MTU;
	node_start(node);
	/* The longest of these take more buffers than the ring has. */
	for (uint32_t i = 0; i < FX_WINDOW; i++) {
		node_play(node, verdict(i, XDP_PASS), 1519 + 500 * i);
		expect_xstat(node, "rx_errors", i + 1);
		expect_passed(node, node_play(node, verdict(i, XDP_PASS), FRAME_FULL));
	}
}

PORT_TEST(scattered_frames_need_no_mempool_to_be_dropped_and_lose_no_slot)
{
	struct node *node = scatter_port(.program = "obey_in_pieces");
	struct rte_mempool *pool = node->options.pool;
	const uint32_t longest = scatter_longest(node);

	platform_exhaust(pool, 0);
	for (uint32_t i = 1; i <= FX_WINDOW; i++) {
		node_play(node, verdict(i, XDP_DROP), longest);
		expect_xstat(node, "xdp_drop", i);
	}
	assert_int_equal(node_stats(node).rx_nombuf, 0);

	/* Enough for a short frame, and for a part of a long one. */
	platform_release_pools();
	platform_exhaust(pool, 2);
	for (uint32_t i = 1; i <= FX_WINDOW; i++) {
		node_play(node, verdict(i, XDP_PASS), longest);
		node_play(node, verdict(i, XDP_TX), longest);
		expect_xstat(node, "xdp_tx_errors", i);
		expect_passed(node, node_play(node, verdict(i, XDP_PASS), FRAME_MIN));
	}
	assert_int_equal(node_xstat(node, "xdp_pass_errors"), FX_WINDOW);
	assert_int_equal(node_stats(node).rx_nombuf, 2 * FX_WINDOW);
	assert_int_equal(rte_mempool_avail_count(pool), 2);
	platform_release_pools();
	assert_int_equal(rte_mempool_in_use_count(pool), FX_RING - 1);
	scatter_expect_traffic(node);
}

/* As when another lcore takes the buffers that a program has cut off. */
PORT_TEST(scattered_rx_makes_up_for_buffers_that_it_was_not_given)
{
	struct node *node = scatter_port();
	struct port_rx_ring *ring = port_rx_ring(port_of(&rte_eth_devices[node->id]), 0);
	struct rte_mbuf *frame;

	node->polled = false;
	node_play(node, verdict(0, XDP_PASS), scatter_longest(node));
	fx_until(ring->receive(ring, &frame, 1) == 1);
	rte_pktmbuf_free(frame);
	platform_exhaust(node->options.pool, 0);
	node_poll_queue(node, 0);
	platform_release_pools();
	assert_true(rte_mempool_in_use_count(node->options.pool) < FX_RING - 1);
	node->polled = true;
	scatter_expect_traffic(node);
	assert_int_equal(rte_mempool_in_use_count(node->options.pool), FX_RING - 1);
}

/* Four frames of four buffers each, for which the small ring lacks one. */
static void
run_out_in_a_frame(struct node *node, struct frame *frames)
{
	const uint32_t piece = scatter_piece(node);

	node->polled = false;
	for (uint32_t i = 0; i < 4; i++)
		frames[i] = *node_play(node, verdict(i, XDP_PASS), 3 * piece + piece / 2);
	fx_until(rte_eth_rx_queue_count(node->id, 0) >= 3 * 4);
}

PORT_TEST(scattered_frames_wait_when_the_ring_runs_out_in_one)
{
	struct node *node =
		scatter_port(.program = "obey_in_pieces", .rx_ring = SCATTER_SMALL_RING);
	static struct frame frames[4];

	for (uint32_t lap = 0; lap < SCATTER_SMALL_RING / 2; lap++) {
		run_out_in_a_frame(node, frames);
		node->polled = true;
		for (size_t i = 0; i < RTE_DIM(frames); i++)
			expect_passed(node, &frames[i]);
	}
	assert_int_equal(node_stats(node).ierrors + node_stats(node).imissed, 0);
}

/* What was on the wire may still come, but only whole. */
static void
expect_recovery(struct node *node, const struct frame *last)
{
	struct frame frame;

	node->polled = true;
	node_play(node, verdict(99, XDP_TX), FRAME_MIN);
	fx_until(fifo_pop(&node->cable->out, &frame));
	if (fifo_count(&node->passed) > 0)
		expect_passed(node, last);
	scatter_expect_traffic(node);
}

PORT_TEST(scattered_rx_stops_and_resets_in_the_middle_of_a_frame)
{
	struct node *node =
		scatter_port(.program = "obey_in_pieces", .rx_ring = SCATTER_SMALL_RING);
	struct rte_mempool *pool = node->options.pool;
	static struct frame frames[4];

	run_out_in_a_frame(node, frames);

	/* Some MACs begin no frame that they cannot end. */
	bool begun = strcmp(fx_row->type->driver, "net_dwmac") == 0;

	fx_until(!begun || rte_eth_rx_queue_count(node->id, 0) == SCATTER_SMALL_RING - 1);
	assert_ok(rte_eth_dev_rx_queue_stop(node->id, 0));
	assert_true(rte_mempool_full(pool));
	assert_in_range(node_stats(node).imissed, 3 + begun, 4);
	assert_ok(rte_eth_dev_rx_queue_start(node->id, 0));
	expect_recovery(node, &frames[3]);

	run_out_in_a_frame(node, frames);
	node_stop(node);
	assert_true(rte_mempool_full(pool));
	node_resume(node);
	expect_recovery(node, &frames[3]);

	run_out_in_a_frame(node, frames);
	assert_ok(rte_eth_dev_reset(node->id));
	assert_true(rte_mempool_full(pool));
	expect_recovery(node_start(node), &frames[3]);
}

static void
check_switch(struct node *port, enum platform_pool pool)
{
	struct node *socket = fx_socket(port, .pool = platform_pool(pool));
	const uint64_t before = node_stats(port).ipackets;
	static struct frame frames[2];

	for (int bound = 0; bound < 2; bound++) {
		port->polled = false;
		for (size_t i = 0; i < RTE_DIM(frames); i++)
			frames[i] = *node_play(port, verdict(i, XDP_PASS), scatter_longest(port));
		fx_until((uint32_t)rte_eth_rx_queue_count(port->id, 0) * scatter_piece(port) >=
			 RTE_DIM(frames) * scatter_longest(port));
		if (bound)
			node_close(socket);
		else
			node_resume(socket);
		port->polled = true;
		for (size_t i = 0; i < RTE_DIM(frames); i++)
			expect_passed(port, &frames[i]);
		scatter_expect_traffic(port);
	}
	assert_int_equal(node_stats(port).ipackets - before, 2 * RTE_DIM(frames) + FX_RING);
}

PORT_TEST(scattered_frames_outlast_a_change_of_mempool)
{
	struct node *port = scatter_port(.program = "obey_in_pieces");

	check_switch(port, POOL_JUMBO);
	assert_ok(xdpmd_port_detach(port->id));
	check_switch(port, POOL_SOCKETS);
}

const struct port_case scatter_fault_cases[] = {
	CASE(scattered_frames_that_a_fault_strikes_cost_no_others, ON_EVERY_MAC_ROW),
	CASE(scattered_frames_beyond_the_mtu_are_errors, ON_EVERY_MAC_ROW),
	CASE(scattered_frames_need_no_mempool_to_be_dropped_and_lose_no_slot, ON_EVERY_MAC_ROW),
	CASE(scattered_rx_makes_up_for_buffers_that_it_was_not_given, ON_EVERY_MAC),
	CASE(scattered_frames_wait_when_the_ring_runs_out_in_one, ON_EVERY_MAC_ROW),
	CASE(scattered_rx_stops_and_resets_in_the_middle_of_a_frame, ON_EVERY_MAC_ROW),
	CASE(scattered_frames_outlast_a_change_of_mempool, ON_EVERY_MAC_ROW),
	{NULL},
};
