/* SPDX-License-Identifier: BSD-3-Clause */

/* Ports over ports of ours, whose programs send frames to a port that is in the midst of a burst.
 */

#include <rte_bus_vdev.h>

#include "port/cases.h"

#define FRAMES 600

struct stack {
	struct node *upper;
	struct node *lower;
};

static const char *
over(const char *name)
{
	return fx_format("%s=%s,%s", fx_row->type->cable_key, name, fx_row->devargs);
}

/* The upper port is of the row's type. It closes the lower one, which is a net_xdp. */
static struct stack
stack_up(void)
{
	struct node *upper = node_reserve(NODE_OPTIONS());
	struct node *lower = node_probe(NODE_OPTIONS(.row = row_of_type(0), .program = "obey"));

	assert_ok(node_try_probe(upper, over(lower->name)));
	lower->open = false;
	fx_attach(node_start(upper), "obey");
	return (struct stack){upper, lower};
}

PORT_TEST(a_wire_may_redirect_to_its_owner)
{
	struct stack stack = stack_up();
	const struct script_step steps[] = {
		{SCRIPT_IFINDEX, .key = stack.upper->ifindex},
		{SCRIPT_DEVMAP, .key = 0},
		{SCRIPT_DEVMAP, BPF_F_BROADCAST | BPF_F_EXCLUDE_INGRESS},
	};

	fx_set_target("ports", 0, stack.upper->ifindex, NULL);
	fx_set_target("ports", 1, stack.lower->ifindex, NULL);
	for (uint32_t i = 0; i < RTE_DIM(steps); i++)
		expect_sent(stack.lower, node_play(stack.lower, (struct script){i, steps[i]}, 100));
	expect_xstat(stack.upper, "tx_good_packets", RTE_DIM(steps));
	assert_int_equal(node_xstat(stack.lower, "xdp_redirect"), RTE_DIM(steps));
	assert_int_equal(node_xstat(stack.lower, "xdp_redirect_errors"), 0);
}

/* Sends by the upper port and by its socket, which both reach the wire from above. */
static void
keep_sending(void *argument)
{
	struct node *const *senders = argument;
	struct frame frame;

	frame_make(&frame, (struct script){0}, FRAME_MIN);
	for (; *senders != NULL; senders++) {
		struct rte_mbuf *mbuf = frame_to_mbuf(&frame, platform_pool(POOL_APPLICATION), 0);

		if (mbuf != NULL && rte_eth_tx_burst((*senders)->id, 0, &mbuf, 1) == 0)
			rte_pktmbuf_free(mbuf);
	}
}

PORT_TEST(a_wire_redirects_to_its_owner_while_another_lcore_sends)
{
	static struct node *senders[3];
	struct stack stack = stack_up();
	struct script script = {.step = {SCRIPT_IFINDEX, .key = stack.upper->ifindex}};

	senders[0] = stack.upper;
	senders[1] = fx_socket(stack.upper);
	node_resume(senders[1]);
	stack.lower->cable->discards = true;
	platform_pool(POOL_APPLICATION);
	platform_launch(keep_sending, senders);
	for (uint32_t i = 0; i < FRAMES; i++)
		node_play(stack.lower, script, FRAME_MIN);
	expect_xstat(stack.lower, "xdp_redirect", FRAMES);
	platform_join();
	node_stop(stack.upper);

	struct xdpmd_target_stats target =
		node_target(stack.lower, XDPMD_TARGET_PORT, stack.upper->id);

	assert_int_equal(target.frames + target.errors, FRAMES);
	assert_int_equal(target.errors, node_xstat(stack.lower, "xdp_redirect_errors"));
	assert_int_equal(node_stats(stack.upper).opackets, stack.lower->cable->sent);
}

/* The socket's frames come from a queue of the port whose wire redirects to the socket's owner. */
PORT_TEST(frames_go_round_through_a_wire_and_a_socket)
{
	struct stack stack = stack_up();
	struct node *top = node_reserve(NODE_OPTIONS());
	struct node *socket = node_probe_socket(stack.upper, NODE_OPTIONS());

	assert_ok(node_try_probe(top, over(socket->name)));
	socket->open = false;
	node_start(top);

	struct script script = {.step = {SCRIPT_IFINDEX, .key = top->ifindex}};

	for (; script.number < FX_RING * 2; script.number++)
		expect_sent(stack.lower,
			    node_play(stack.lower, script, frame_length_for(script.number)));
	expect_xstat(top, "tx_good_packets", script.number);
	node_close(top);
}

PORT_TEST(removing_a_port_stops_those_above_it_first)
{
	struct stack stack = stack_up();

	expect_sent(stack.lower, node_play(stack.lower, (struct script){1, {XDP_TX}}, 100));
	stack.upper->polled = false;
	assert_ok(rte_vdev_uninit(stack.lower->name));
	assert_false(rte_eth_devices[stack.upper->id].data->dev_started);
	assert_int_equal(rte_eth_dev_start(stack.upper->id), -ENODEV);
	assert_contains(platform_take_log(), stack.lower->name);
}

const struct port_case stack_cases[] = {
	CASE(a_wire_may_redirect_to_its_owner, ON_EVERY_ROW),
	CASE(a_wire_redirects_to_its_owner_while_another_lcore_sends, ON_EVERY_ROW),
	CASE(frames_go_round_through_a_wire_and_a_socket, ON_EVERY_ROW),
	CASE(removing_a_port_stops_those_above_it_first, ON_EVERY_ROW),
	{NULL},
};
