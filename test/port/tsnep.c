/* SPDX-License-Identifier: BSD-3-Clause */

/* What only net_tsnep has: EtherType rules, a PTP clock that can be set, and 8-bit counters. */

#include <rte_flow.h>

#include "model/host/bus.h"
#include "port/cases.h"
#include "port/sleeper.h"

#define PTP 0x88f7
#define ETHERCAT 0x88a4

static struct rte_flow *
steer(const struct node *node, uint16_t ether_type, uint16_t mask, uint16_t queue)
{
	const struct rte_flow_attr attr = {.ingress = 1};
	const struct rte_flow_item_eth spec = {.hdr.ether_type = rte_cpu_to_be_16(ether_type)};
	const struct rte_flow_item_eth bits = {.hdr.ether_type = mask};
	const struct rte_flow_item pattern[] = {
		{.type = RTE_FLOW_ITEM_TYPE_ETH, .spec = &spec, .mask = &bits},
		{.type = RTE_FLOW_ITEM_TYPE_END}};
	const struct rte_flow_action_queue target = {.index = queue};
	const struct rte_flow_action actions[] = {{RTE_FLOW_ACTION_TYPE_VOID},
						  {RTE_FLOW_ACTION_TYPE_QUEUE, &target},
						  {RTE_FLOW_ACTION_TYPE_END}};
	struct rte_flow_error error;
	int valid = rte_flow_validate(node->id, &attr, pattern, actions, &error);
	struct rte_flow *flow = rte_flow_create(node->id, &attr, pattern, actions, &error);

	assert_int_equal(valid, flow != NULL ? 0 : -rte_errno);
	return flow;
}

/* The program and the application must agree on it. */
static uint16_t
queue_of(struct node *node, uint16_t ether_type)
{
	static uint32_t number;
	struct frame frame;

	number++;
	frame_make(&frame, (struct script){number, {XDP_PASS}, .options = SCRIPT_REPORT},
		   frame_length_for(number));
	((struct rte_ether_hdr *)frame.bytes)->ether_type = rte_cpu_to_be_16(ether_type);
	node_inject(node, &frame);
	fx_until(fifo_pop(&node->passed, &frame));
	assert_int_equal(frame_script(&frame)->number, number);
	assert_int_equal(frame.length, frame_length_for(number));
	assert_int_equal(frame_script(&frame)->seen.queue, frame.queue);
	return frame.queue;
}

PORT_TEST(rules_steer_ether_types_to_queues)
{
	struct node *node = fx_port(.program = "obey", .rx_queues = 4);
	struct rte_flow *ptp = steer(node, PTP, 0xffff, 1);
	struct rte_flow_error error;

	assert_non_null(ptp);
	assert_non_null(steer(node, ETHERCAT, 0xffff, 3));
	for (int i = 0; i < 4 * FX_RING; i++) {
		assert_int_equal(queue_of(node, PTP), 1);
		assert_int_equal(queue_of(node, ETHERCAT), 3);
		assert_int_equal(queue_of(node, RTE_ETHER_TYPE_IPV4), 0);
	}
	assert_ok(rte_flow_destroy(node->id, ptp, &error));
	assert_int_equal(queue_of(node, PTP), 0);
	assert_non_null(steer(node, PTP, 0xffff, 2));
	node_stop(node);
	node_resume(node);
	assert_int_equal(queue_of(node, PTP), 2);

	/* The rule for queue 3 rests while there is no such queue. */
	node_stop(node);
	node->options.rx_queues = 3;
	node_start(node);
	assert_int_equal(queue_of(node, ETHERCAT), 0);
	assert_ok(rte_flow_flush(node->id, &error));
	assert_int_equal(queue_of(node, PTP), 0);
}

#define assert_refused(flow, error)                                                                \
	do {                                                                                       \
		assert_null(flow);                                                                 \
		assert_int_equal(rte_errno, error);                                                \
	} while (0)

PORT_TEST(rules_that_the_mac_lacks_are_refused)
{
	struct node *node = fx_port(.devargs = "model_profile=large", .rx_queues = 7);
	struct rte_flow_error error;

	assert_refused(steer(node, PTP, 0x00ff, 1), ENOTSUP);
	assert_refused(steer(node, PTP, 0xffff, 4), EINVAL);
	assert_non_null(steer(node, PTP, 0xffff, 1));
	assert_refused(steer(node, PTP, 0xffff, 2), EEXIST);
	assert_non_null(steer(node, ETHERCAT, 0xffff, 1));
	assert_refused(steer(node, RTE_ETHER_TYPE_ARP, 0xffff, 1), ENOSPC);
	assert_int_equal(rte_flow_destroy(node->id, (struct rte_flow *)node, &error), -EINVAL);

	/* Its second queue is for a CPUMAP, and has no ring. */
	node = fx_port(.devargs = "model_profile=small", .rx_queues = 2);
	assert_refused(steer(node, PTP, 0xffff, 1), EINVAL);
}

/* Chains of varying length are what shows a wrong user flag. */
PORT_TEST(seven_tx_rings_send_chains_for_many_laps)
{
	struct node *node = fx_port(.devargs = "model_profile=large", .tx_queues = 7, .tx_ring = 32,
				    .conf.txmode.offloads = RTE_ETH_TX_OFFLOAD_MULTI_SEGS);
	uint64_t random = 1;
	struct frame frame;

	assert_int_equal(mac_port_of(&rte_eth_devices[node->id])->tx_count, 7);
	for (uint32_t number = 0; number < 7 * 150; number++) {
		frame_make(&frame, (struct script){number}, 360);
		node_transmit(node, number % 7,
			      frame_to_mbuf(&frame, platform_pool(POOL_APPLICATION),
					    360 / (1 + (test_random(&random) >> 32) % 6)));
		expect_sent(node, &frame);
	}
}

PORT_TEST(one_pair_restarts_while_another_receives)
{
	struct node *node = fx_port(.program = "obey", .rx_queues = 2);

	assert_non_null(steer(node, PTP, 0xffff, 1));
	for (int i = 0; i < 3; i++) {
		assert_ok(rte_eth_dev_rx_queue_stop(node->id, 0));
		for (int frames = 0; frames < FX_RING; frames++)
			assert_int_equal(queue_of(node, PTP), 1);
		assert_ok(rte_eth_dev_rx_queue_start(node->id, 0));
		assert_int_equal(queue_of(node, ETHERCAT), 0);
	}
}

PORT_TEST(narrow_counters_add_up_across_their_wrap)
{
	struct node *node = fx_port();

	model_fault_inject(model_of_port(node->id), MODEL_FAULT_RX_OVERRUN, 0, 1);
	for (uint32_t lost = 100; lost <= 600; lost += 100) {
		for (uint32_t i = 0; i < 100; i++)
			node_play(node, (struct script){i}, FRAME_MIN);
		expect_xstat(node, "mac_rx_fifo_overflow", lost);
	}
	assert_int_equal(node_stats(node).imissed, 600);
}

PORT_TEST(each_pair_has_its_own_interrupt)
{
	struct node *node = fx_sleeper(.program = "obey", .rx_queues = 4);
	struct frame frame;

	assert_non_null(steer(node, PTP, 0xffff, 1));
	assert_non_null(steer(node, ETHERCAT, 0xffff, 3));
	for (uint16_t i = 0; i < 4; i++)
		node_sleep(node, i);
	for (uint16_t i = 0; i < 6; i++) {
		frame_make(&frame, (struct script){i, {XDP_PASS}}, FRAME_MIN);
		((struct rte_ether_hdr *)frame.bytes)->ether_type =
			i % 2 == 0 ? RTE_BE16(PTP) : RTE_BE16(ETHERCAT);
		node_inject(node, &frame);
		expect_woken_for(node, i % 2 == 0 ? 1 : 3, &frame);
		node_sleep(node, i % 2 == 0 ? 1 : 3);
	}
}

const struct port_case tsnep_cases[] = {
	CASE(each_pair_has_its_own_interrupt, ON_EVERY_TSNEP_ROW),
	CASE(rules_steer_ether_types_to_queues, ON_EVERY_TSNEP_ROW),
	CASE(rules_that_the_mac_lacks_are_refused, ON_EVERY_TSNEP_ROW),
	CASE(seven_tx_rings_send_chains_for_many_laps, ON_EVERY_TSNEP_ROW),
	CASE(one_pair_restarts_while_another_receives, ON_EVERY_TSNEP_ROW),
	CASE(narrow_counters_add_up_across_their_wrap, ON_EVERY_TSNEP_ROW),
	{0},
};
