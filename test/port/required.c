/* SPDX-License-Identifier: BSD-3-Clause */

/* No frame crosses a port that lacks the program it requires. */

#include "port/cases.h"

static const struct script pass = {.step.action = XDP_PASS};

static void
expect_turned_away(struct node *node, unsigned int count)
{
	const struct rte_eth_stats before = node_stats(node);
	const uint64_t dropped = node_xstat(node, "xdp_no_program");
	const unsigned int level = rte_mempool_avail_count(node->options.pool);

	for (unsigned int i = 1; i <= count; i++) {
		node_play(node, pass, FRAME_FULL);
		if (i % FX_WINDOW == 0 || i == count)
			expect_xstat(node, "xdp_no_program", dropped + i);
	}
	assert_int_equal(node_stats(node).ipackets - before.ipackets, count);
	assert_int_equal(node_stats(node).ibytes - before.ibytes, count * FRAME_FULL);
	assert_int_equal(rte_mempool_avail_count(node->options.pool), level);
	assert_int_equal(fifo_count(&node->passed), 0);
	assert_int_equal(fifo_count(&node->cable->out), 0);
}

PORT_TEST(a_port_that_requires_a_program_drops_all_without_one)
{
	struct node *node = fx_port(.devargs = "xdp_required=1");

	for (unsigned int round = 1; round <= 2; round++) {
		expect_turned_away(node, 2 * FX_RING);
		fx_attach(node, "obey");
		expect_passed(node, node_play(node, pass, FRAME_FULL));
		assert_int_equal(node_xstat(node, "xdp_pass"), round);
		assert_int_equal(node_xstat(node, "xdp_no_program"), round * 2 * FX_RING);
		assert_ok(xdpmd_port_detach(node->id));
	}
	assert_int_equal(node_xstat(node, "xdp_drop"), 0);
}

PORT_TEST(a_port_that_requires_a_program_frees_whole_chains)
{
	struct node *node = fx_port(.devargs = "xdp_required=1");

	node->cable->segment_size = 200;
	expect_turned_away(node, FX_WINDOW);
}

PORT_TEST(a_port_that_requires_a_program_still_sends)
{
	struct node *from = fx_port(.devargs = "xdp_required=0");
	struct node *to = fx_port(.devargs = "xdp_required=1");
	const struct frame *frame = node_play(from, pass, FRAME_MIN);

	expect_passed(from, frame);
	node_transmit(to, 0, frame_to_mbuf(frame, to->options.pool, 0));
	expect_sent(to, frame);
	fx_attach(from, "obey");
	fx_set_target("ports", 2, to->ifindex, NULL);
	expect_sent(to, node_play(from, (struct script){1, {SCRIPT_DEVMAP, .key = 2}}, 100));
	assert_int_equal(node_xstat(from, "xdp_no_program") + node_xstat(to, "xdp_no_program"), 0);
}

const struct port_case required_cases[] = {
	CASE(a_port_that_requires_a_program_drops_all_without_one, ON_EVERY_ROW),
	CASE(a_port_that_requires_a_program_frees_whole_chains, ON_NET_XDP),
	CASE(a_port_that_requires_a_program_still_sends, ON_EVERY_TYPE),
	{NULL},
};
