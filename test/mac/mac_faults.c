/* SPDX-License-Identifier: BSD-3-Clause */

/* Each fault of a model, and what the port makes of it. */

#include "mac/backend.h"
#include "mac/mac_cases.h"

#define LAPS (3 * FX_RING)

static struct node *
watched_port(const char *devargs)
{
	struct node *node = fx_port(.program = "obey", .devargs = devargs, .conf.intr_conf.lsc = 1);

	node_watch(node, RTE_ETH_EVENT_INTR_RESET);
	return node;
}

/* Lets time pass for the port's watchdogs, without the wait. */
static void
tick(const struct node *node, unsigned int seconds)
{
	port_lock();
	for (unsigned int i = 0; i < seconds * 1000 / PORT_TICK_MS; i++)
		mac_tick(port_of(&rte_eth_devices[node->id]));
	port_unlock();
}

static void
expect_request_for_reset(const struct node *node, const char *cause)
{
	fx_until(node_events(node, RTE_ETH_EVENT_INTR_RESET) > 0);
	assert_false(node_link(node).link_status);
	assert_contains(platform_take_log(), cause);
}

static void
reset_and_resume(struct node *node)
{
	node->polled = false;
	assert_ok(rte_eth_dev_reset(node->id));
	assert_true(rte_mempool_full(node->options.pool));
	node_start(node);
	expect_traffic(node, FX_RING);
	assert_int_equal(node_events(node, RTE_ETH_EVENT_INTR_RESET), 1);
}

/* Every fifth frame is struck, and the others must be whole. Returns the statistics. */
static struct rte_eth_stats
lose_every_fifth(const char *devargs)
{
	struct node *node = fx_port(.program = "obey", .devargs = devargs);
	struct rte_eth_stats stats;

	for (unsigned int i = 0; i < 5 * FX_RING + 1; i++) {
		const struct frame *frame =
			node_play(node, (struct script){i, {XDP_PASS}}, frame_length_for(i));

		if (i % 5 != 4)
			expect_passed(node, frame);
	}
	stats = node_stats(node);
	assert_int_equal(node_xstat(node, "model_faults"), FX_RING);
	assert_int_equal(stats.ipackets, 4 * FX_RING + 1);
	return stats;
}

PORT_TEST(an_overrun_counts_as_missed)
{
	struct rte_eth_stats stats = lose_every_fifth("model_fault=rx_overrun@4/5");

	assert_int_equal(stats.imissed, FX_RING);
	assert_int_equal(stats.ierrors, 0);
}

PORT_TEST(a_bad_frame_counts_as_an_error)
{
	struct rte_eth_stats stats = lose_every_fifth("model_fault=rx_error@4/5");

	assert_int_equal(stats.ierrors, FX_RING);
	assert_int_equal(stats.imissed, 0);
}

PORT_TEST(an_impossible_length_is_never_believed)
{
	struct rte_eth_stats stats = lose_every_fifth("model_fault=rx_length@4/5");

	assert_int_equal(stats.ierrors, FX_RING);
	assert_int_equal(stats.imissed, 0);
}

PORT_TEST(a_link_flap_is_reported_and_survived)
{
	struct node *node = watched_port(NULL);

	expect_traffic(node, 10);
	node_watch(node, RTE_ETH_EVENT_INTR_LSC);
	model_fault_inject(model_of_port(node->id), MODEL_FAULT_LINK_FLAP, 0, 0);

	const struct frame *frame = node_play(node, (struct script){1, {XDP_PASS}}, FRAME_MIN);

	fx_until(node_events(node, RTE_ETH_EVENT_INTR_LSC) == 2);
	assert_true(node_link(node).link_status);
	expect_passed(node, frame);
	expect_traffic(node, LAPS);
	assert_int_equal(node_events(node, RTE_ETH_EVENT_INTR_RESET), 0);
}

PORT_TEST(a_stalled_tx_engine_asks_for_a_reset)
{
	struct node *node = watched_port(NULL);

	expect_traffic(node, 10);
	model_fault_inject(model_of_port(node->id), MODEL_FAULT_TX_STALL, 0, 0);
	for (unsigned int i = 0; i < 3; i++)
		node_play(node, (struct script){i, {XDP_TX}}, FRAME_MIN);
	expect_xstat(node, "xdp_tx", 5 + 3);
	tick(node, 3);
	expect_request_for_reset(node, "Tx ring 0 has stalled");
	node_stop(node);
	/* A MAC may send what it holds as it is halted. */
	assert_int_equal(node_stats(node).oerrors + node_xstat(node, "model_tx_dropped") +
				 fifo_count(&node->cable->out),
			 3);
	while (fifo_pop(&node->cable->out, &(struct frame){0}))
		continue;
	reset_and_resume(node);
}

PORT_TEST(a_blocked_cable_is_no_stall)
{
	struct node *node = watched_port(NULL);
	struct frame frame;
	struct rte_mbuf *mbuf;

	__atomic_store_n(&node->cable->blocked, true, __ATOMIC_RELEASE);
	frame_make(&frame, (struct script){0}, FRAME_MIN);
	do {
		mbuf = frame_to_mbuf(&frame, node->options.pool, 0);
	} while (rte_eth_tx_burst(node->id, 0, &mbuf, 1) == 1);
	rte_pktmbuf_free(mbuf);
	tick(node, 3);
	assert_true(node_link(node).link_status);
}

PORT_TEST(a_device_that_vanishes_is_let_go_and_taken_back)
{
	struct node *node = watched_port(NULL);
	struct model *model = model_of_port(node->id);
	struct frame frame;

	expect_traffic(node, 10);
	model_fault_inject(model, MODEL_FAULT_VANISH, 0, 0);
	frame_make(&frame, (struct script){0}, FRAME_MIN);
	node_transmit(node, 0, frame_to_mbuf(&frame, node->options.pool, 0));
	expect_request_for_reset(node, "the port needs a reset");
	assert_int_equal(fifo_count(&node->passed), 0);
	assert_int_equal(node_stats(node).imissed, 0);
	node_stop(node);
	assert_true(rte_mempool_full(node->options.pool));
	assert_true(rte_eth_dev_start(node->id) < 0);
	assert_true(rte_eth_dev_reset(node->id) < 0);
	assert_true(rte_mempool_full(node->options.pool));
	model_fault_heal(model, MODEL_FAULT_VANISH);
	reset_and_resume(node);
}

/* A MAC may halt without waiting for a busy bit. Its stop must say whether the buffers are back. */
static int
stop_while_stuck(struct node *node)
{
	node->polled = false;

	int result = rte_eth_dev_stop(node->id);

	assert_int_equal(result, rte_mempool_full(node->options.pool) ? 0 : -ETIMEDOUT);
	return result;
}

static void
expect_stop_to_fail(struct node *node)
{
	assert_int_equal(stop_while_stuck(node), -ETIMEDOUT);
	assert_contains(platform_take_log(), "does not halt");
	assert_int_equal(rte_mempool_in_use_count(node->options.pool), FX_RING - 1);
}

PORT_TEST(a_register_that_is_never_ready_asks_for_a_reset)
{
	struct node *node = watched_port(NULL);
	struct model *model = model_of_port(node->id);

	expect_traffic(node, 10);
	model_fault_inject(model, MODEL_FAULT_STUCK, 0, 0);
	expect_request_for_reset(node, "timed out waiting for");
	if (stop_while_stuck(node) == 0)
		assert_int_equal(rte_eth_dev_start(node->id), -ETIMEDOUT);
	else
		assert_int_equal(rte_eth_dev_reset(node->id), -ETIMEDOUT);
	model_fault_heal(model, MODEL_FAULT_STUCK);
	reset_and_resume(node);
}

PORT_TEST(a_device_that_does_not_halt_keeps_its_buffers_until_it_is_removed)
{
	struct node *node = watched_port(NULL);

	model_fault_inject(model_of_port(node->id), MODEL_FAULT_STUCK, 0, 0);
	expect_stop_to_fail(node);
	assert_true(rte_eth_dev_close(node->id) < 0);
	/* A model is behind an IOMMU. */
	assert_ok(rte_vdev_uninit(node->name));
	node->open = false;
	assert_true(rte_mempool_full(node->options.pool));
}

PORT_TEST(a_second_attempt_to_halt_is_no_more_trusting_than_the_first)
{
	struct node *node = watched_port(NULL);
	struct model *model = model_of_port(node->id);

	model_fault_inject(model, MODEL_FAULT_STUCK, 0, 0);

	int first = stop_while_stuck(node);

	assert_int_equal(stop_while_stuck(node), first);
	model_fault_heal(model, MODEL_FAULT_STUCK);
	node_stop(node);
	assert_true(rte_mempool_full(node->options.pool));
	node_resume(node);
	expect_traffic(node, 10);
}

PORT_TEST(a_port_above_tells_that_the_device_does_not_halt)
{
	struct node *lower = node_probe(NODE_OPTIONS());
	struct node *upper = node_reserve(NODE_OPTIONS(.row = &(struct fx_row){fx_types, ""}));
	struct model *model = model_of_port(lower->id);

	assert_ok(node_try_probe(upper, fx_format("port=%s", lower->name)));
	node_start(upper);
	model_fault_inject(model, MODEL_FAULT_STUCK, 0, 0);
	expect_stop_to_fail(upper);
	model_fault_heal(model, MODEL_FAULT_STUCK);
	node_stop(upper);
	assert_true(rte_mempool_full(upper->options.pool));

	node_resume(upper);
	model_fault_inject(model, MODEL_FAULT_STUCK, 0, 0);
	assert_ok(rte_vdev_uninit(upper->name));
	upper->polled = upper->open = lower->open = false;
	assert_int_equal(rte_eth_dev_count_total(), 0);
}

PORT_TEST(a_broken_device_does_not_probe)
{
	static const char *const faults[] = {"stuck", "vanish"};
	struct node *node = node_reserve(NODE_OPTIONS());

	for (size_t i = 0; i < RTE_DIM(faults); i++) {
		assert_true(node_try_probe(node, fx_format("wire=loop,model_fault=%s", faults[i])) <
			    0);
		assert_contains(platform_take_log(), node->name);
	}
}

PORT_TEST(frames_that_wait_at_a_stop_count_as_missed)
{
	struct node *node = fx_port();

	fx_poll();
	node->polled = false;
	for (unsigned int i = 0; i < 5; i++)
		node_play(node, (struct script){i}, FRAME_MIN);
	fx_until(rte_eth_rx_queue_count(node->id, 0) == 5);
	node_stop(node);
	assert_int_equal(node_stats(node).imissed, 5);
}

/* The plug is the only wire that delivers to a port that nobody polls. */
PORT_TEST(frames_may_arrive_at_a_port_without_rx_queues)
{
	struct node *node = node_reserve(NODE_OPTIONS());
	struct frame frame;

	assert_ok(node_try_probe(node, "wire=loop"));
	node->options.rx_queues = 0;
	node_start(node);
	frame_make(&frame, (struct script){0}, FRAME_MIN);
	for (unsigned int i = 0; i < FX_WINDOW; i++)
		node_transmit(node, 0, frame_to_mbuf(&frame, node->options.pool, 0));
	tick(node, 1);
	assert_true(node_link(node).link_status);
}

PORT_TEST(a_start_without_mbufs_can_be_repeated)
{
	struct node *node = node_configure(node_probe(NODE_OPTIONS(.program = "obey")));

	platform_exhaust(node->options.pool, FX_RING - 2);
	assert_int_equal(rte_eth_dev_start(node->id), -ENOMEM);
	assert_contains(platform_take_log(), "lacks the 63 mbufs");
	platform_release_pools();
	node_resume(node);
	expect_traffic(node, 10);
}

const struct port_case fault_cases[] = {
	CASE(an_overrun_counts_as_missed, ON_EVERY_MAC_ROW),
	CASE(a_bad_frame_counts_as_an_error, ON_EVERY_MAC_ROW),
	CASE(an_impossible_length_is_never_believed, ON_EVERY_MAC_ROW),
	CASE(a_link_flap_is_reported_and_survived, ON_EVERY_MAC),
	CASE(a_stalled_tx_engine_asks_for_a_reset, ON_EVERY_MAC_ROW),
	CASE(a_blocked_cable_is_no_stall, ON_EVERY_MAC),
	CASE(a_device_that_vanishes_is_let_go_and_taken_back, ON_EVERY_MAC_ROW),
	CASE(a_register_that_is_never_ready_asks_for_a_reset, ON_EVERY_MAC_ROW),
	CASE(a_device_that_does_not_halt_keeps_its_buffers_until_it_is_removed, ONCE),
	CASE(a_port_above_tells_that_the_device_does_not_halt, ONCE),
	CASE(a_second_attempt_to_halt_is_no_more_trusting_than_the_first, ON_EVERY_MAC),
	CASE(a_broken_device_does_not_probe, ON_EVERY_MAC),
	CASE(frames_that_wait_at_a_stop_count_as_missed, ON_EVERY_MAC_ROW),
	CASE(frames_may_arrive_at_a_port_without_rx_queues, ON_EVERY_MAC),
	CASE(a_start_without_mbufs_can_be_repeated, ON_EVERY_MAC),
	{NULL},
};
