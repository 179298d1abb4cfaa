/* SPDX-License-Identifier: BSD-3-Clause */

/* Redirects to ports and to CPUs. */

#include "port/cases.h"

#define META 8

static struct script
redirect(uint32_t number, uint8_t action, uint16_t key, uint8_t flags)
{
	return (struct script){.number = number, .step = {action, flags, key}};
}

static void
check_windows(struct node *from, struct node *to, struct script script, uint32_t count)
{
	static struct frame frames[FX_WINDOW];

	for (uint32_t first = 0; first < count; first += FX_WINDOW) {
		for (uint32_t i = 0; i < FX_WINDOW; i++) {
			script.number = first + i;
			frames[i] = *node_play(from, script, frame_length_for(script.number));
		}
		for (uint32_t i = 0; i < FX_WINDOW; i++)
			expect_sent(to, &frames[i]);
	}
}

PORT_TEST(frames_leave_another_port_in_order)
{
	struct node *from = fx_port(.program = "obey_read_only");
	struct node *to = fx_port();
	unsigned int level = rte_mempool_avail_count(from->options.pool);
	uint32_t count = 2 * FX_RING;

	fx_set_target("ports", 3, to->ifindex, NULL);
	fx_set_target("hashed_ports", 40000, to->ifindex, NULL);
	/* Nobody needs to poll a target. */
	to->polled = false;
	check_windows(from, to, redirect(0, SCRIPT_IFINDEX, to->ifindex, 0), count);
	check_windows(from, to, redirect(0, SCRIPT_DEVMAP, 3, 0), count);
	check_windows(from, to, redirect(0, SCRIPT_DEVMAP_HASH, 40000, 0), count);
	fx_until(rte_mempool_avail_count(from->options.pool) == level);

	assert_int_equal(node_xstat(from, "xdp_redirect"), 3 * count);
	assert_int_equal(node_xstat(from, "xdp_redirect_errors"), 0);
	assert_int_equal(node_target(from, XDPMD_TARGET_PORT, to->id).frames, 3 * count);
	assert_int_equal(node_stats(from).opackets, 0);
	assert_int_equal(node_stats(to).opackets, 3 * count);
	assert_int_equal(node_stats(to).obytes, node_stats(from).ibytes);
}

PORT_TEST(frames_cross_to_every_type)
{
	for (unsigned int i = 0; row_of_type(i) != NULL; i++) {
		struct node *from = fx_port(.program = "obey");
		struct node *to = fx_port(.row = row_of_type(i));

		check_windows(from, to, redirect(0, SCRIPT_IFINDEX, to->ifindex, 0), 2 * FX_RING);
		assert_int_equal(fx_teardown(NULL), 0);
		fx_setup(state);
	}
}

PORT_TEST(one_poll_redirects_a_whole_burst)
{
	struct node *from = fx_port(.program = "obey");
	struct node *to = fx_port();
	struct rte_mbuf *mbufs[FX_WINDOW];
	static struct frame frames[FX_WINDOW];

	from->polled = to->polled = false;
	for (uint32_t i = 0; i < FX_WINDOW; i++)
		frames[i] = *node_play(from, redirect(i, SCRIPT_IFINDEX, to->ifindex, 0), 100);
	fx_until(!fx_row->type->is_mac || rte_eth_rx_queue_count(from->id, 0) == FX_WINDOW);
	assert_int_equal(rte_eth_rx_burst(from->id, 0, mbufs, FX_WINDOW), 0);
	assert_int_equal(node_stats(to).opackets, FX_WINDOW);
	for (uint32_t i = 0; i < FX_WINDOW; i++)
		expect_sent(to, &frames[i]);
}

PORT_TEST(one_poll_rings_one_doorbell_for_each_target)
{
	struct node *from = fx_port(.program = "obey");
	struct node *to = fx_port();
	const struct script_step steps[] = {{XDP_TX},
					    {SCRIPT_IFINDEX, .key = to->ifindex},
					    {SCRIPT_IFINDEX, .key = from->ifindex},
					    {SCRIPT_DEVMAP, .key = 0}};
	struct frame frame;

	fx_set_target("ports", 0, to->ifindex, NULL);
	for (uint32_t i = 0; i < 32; i++)
		node_play(from, (struct script){i, steps[i % RTE_DIM(steps)]}, FRAME_MIN);
	fx_poll();
	assert_int_equal(from->cable->doorbells, 1);
	assert_int_equal(to->cable->doorbells, 1);
	for (uint32_t i = 0; i < 32; i++) {
		assert_true(fifo_pop(i % 2 == 0 ? &from->cable->out : &to->cable->out, &frame));
		assert_int_equal(frame_script(&frame)->number, i);
	}
}

PORT_TEST(a_missing_entry_gives_the_fallback_verdict)
{
	static const uint8_t maps[] = {SCRIPT_DEVMAP, SCRIPT_DEVMAP_HASH, SCRIPT_CPUMAP,
				       SCRIPT_XSKMAP};
	struct node *node = fx_port(.program = "obey");

	for (uint32_t i = 0; i < RTE_DIM(maps); i++) {
		node_play(node, redirect(i, maps[i], 1, XDP_DROP), FRAME_MIN);
		node_play(node, redirect(i, maps[i], 1000, XDP_ABORTED), FRAME_MIN);
		expect_sent(node, node_play(node, redirect(i, maps[i], 1, XDP_TX), FRAME_MIN));
		expect_passed(node, node_play(node, redirect(i, maps[i], 1, XDP_PASS), FRAME_MIN));
	}
	assert_int_equal(node_xstat(node, "xdp_drop"), RTE_DIM(maps));
	assert_int_equal(node_xstat(node, "xdp_aborted"), RTE_DIM(maps));
	assert_int_equal(node_xstat(node, "xdp_redirect"), 0);
}

PORT_TEST(failed_redirects_are_counted_by_cause)
{
	struct node *from = fx_port(.program = "obey");
	struct node *to = fx_port(.conf.rxmode.mtu = 1000);
	struct script script = redirect(0, SCRIPT_IFINDEX, to->ifindex, 0);

	expect_sent(to, node_play(from, script, 1014));
	/* The target of the frame before must not linger. */
	node_play(from, redirect(0, XDP_REDIRECT, 0, 0), FRAME_MIN);
	node_play(from, redirect(0, SCRIPT_IFINDEX, 0, 0), FRAME_MIN);
	for (uint32_t i = 0; i < 2 * FX_RING; i++)
		node_play(from, redirect(i, SCRIPT_IFINDEX, 999, 0), FRAME_MIN);
	expect_xstat(from, "xdp_lost_no_target", 2 + 2 * FX_RING);

	expect_sent(to, node_play(from, script, 1018));
	node_play(from, script, 1019);
	expect_xstat(from, "xdp_lost_too_long", 1);

	node_stop(to);
	node_play(from, script, FRAME_MIN);
	expect_xstat(from, "xdp_lost_target_down", 1);
	node_resume(to);
	expect_sent(to, node_play(from, script, FRAME_MIN));

	assert_int_equal(node_xstat(from, "xdp_redirect_errors"), 4 + 2 * FX_RING);
	assert_int_equal(node_target(from, XDPMD_TARGET_PORT, to->id).frames, 3);
	assert_int_equal(node_target(from, XDPMD_TARGET_PORT, to->id).errors, 2);
}

PORT_TEST(a_long_frame_cannot_follow_short_ones_to_a_small_mtu)
{
	struct node *from = fx_port(.program = "obey_read_only");
	struct node *to = fx_port(.conf.rxmode.mtu = 1000);
	struct frame frames[FX_WINDOW];

	for (uint32_t i = 0; i < FX_WINDOW; i++)
		frames[i] = *node_play(from, redirect(i, SCRIPT_IFINDEX, to->ifindex, 0),
				       i % 4 == 2 ? 1019 : 1018);
	for (uint32_t i = 0; i < FX_WINDOW; i++)
		if (i % 4 != 2)
			expect_sent(to, &frames[i]);
	expect_xstat(from, "xdp_lost_too_long", FX_WINDOW / 4);
}

PORT_TEST(a_broadcast_gives_each_port_its_own_copy)
{
	struct node *from = fx_port(.program = "obey");
	struct node *plain = fx_port();
	struct node *watched = fx_port();
	struct script script = redirect(1, SCRIPT_DEVMAP, 0, BPF_F_BROADCAST);

	node_play(from, script, FRAME_MIN);
	expect_xstat(from, "xdp_broadcast_unheard", 1);

	fx_set_target("ports", 0, watched->ifindex, "at_port");
	fx_set_target("ports", 2, from->ifindex, NULL);
	fx_set_target("ports", 5, plain->ifindex, NULL);
	script.second.action = XDP_PASS;
	script.meta = META;
	for (; script.number <= FX_RING; script.number++) {
		bool excludes = script.number % 2 == 0;

		script.step.flags = BPF_F_BROADCAST | (excludes ? BPF_F_EXCLUDE_INGRESS : 0);

		struct frame *frame = node_play(from, script, frame_length_for(script.number));

		expect_sent(plain, frame);
		if (!excludes)
			expect_sent(from, frame);
		frame_script(frame)->seen = (struct script_seen){frame->length, from->ifindex,
								 watched->ifindex, .meta = META};
		expect_sent(watched, frame);
	}
	assert_int_equal(node_stats(from).opackets, FX_RING / 2);
	assert_int_equal(node_xstat(from, "xdp_broadcast_copies"), FX_RING + FX_RING / 2);

	node_stop(watched);
	expect_sent(plain, node_play(from, (struct script){0, script.step}, FRAME_MIN));
	assert_int_equal(node_xstat(from, "xdp_redirect_errors"), 0);
}

PORT_TEST(a_broadcast_keeps_its_place_among_other_frames)
{
	struct node *from = fx_port(.program = "obey");
	struct node *to = fx_port();
	struct frame frame;

	/* More copies than one batch holds. */
	for (uint32_t key = 0; key < SCRIPT_MAP_SIZE; key++)
		fx_set_target("hashed_ports", key, to->ifindex, NULL);
	for (uint32_t i = 0; i < 32; i++)
		node_play(from, redirect(i, SCRIPT_DEVMAP_HASH, 0, i % 2 * BPF_F_BROADCAST), 64);
	for (uint32_t i = 0; i < 32; i++) {
		frame_make(&frame, redirect(i, SCRIPT_DEVMAP_HASH, 0, i % 2 * BPF_F_BROADCAST), 64);
		for (uint32_t copy = 0; copy < (i % 2 == 0 ? 1 : SCRIPT_MAP_SIZE); copy++)
			expect_sent(to, &frame);
	}
}

PORT_TEST(a_broadcast_without_mbufs_loses_only_the_copies)
{
	struct node *from = fx_port(.program = "obey");
	struct node *to = fx_port();

	fx_set_target("ports", 0, from->ifindex, NULL);
	fx_set_target("ports", 1, to->ifindex, NULL);
	platform_exhaust(from->options.pool, 1);
	expect_sent(to, node_play(from, redirect(0, SCRIPT_DEVMAP, 0, BPF_F_BROADCAST), 64));
	assert_int_equal(node_xstat(from, "xdp_lost_no_mbuf"), 1);
	assert_int_equal(node_xstat(from, "xdp_broadcast_copies"), 1);
}

PORT_TEST(the_program_of_a_port_entry_sends_only_what_it_passes)
{
	static const uint8_t verdicts[] = {XDP_ABORTED, XDP_DROP, XDP_TX, XDP_REDIRECT, XDP_PASS};
	struct node *from = fx_port(.program = "obey");
	struct node *to = fx_port();
	struct script script = redirect(0, SCRIPT_DEVMAP_HASH, 7, 0);
	struct frame *frame = NULL;

	fx_set_target("hashed_ports", 7, to->ifindex, "at_port");
	script.meta = META;
	for (size_t i = 0; i < RTE_DIM(verdicts); i++) {
		script.second.action = verdicts[i];
		frame = node_play(from, script, 100);
	}
	frame_script(frame)->seen =
		(struct script_seen){100, from->ifindex, to->ifindex, .meta = META};
	expect_sent(to, frame);
	assert_int_equal(node_xstat(from, "xdp_lost_second_program"), RTE_DIM(verdicts) - 1);
}

PORT_TEST(a_cpu_key_is_a_queue_of_the_port)
{
	struct node *node = fx_port(.program = "obey", .rx_queues = 3, .tx_queues = 3);

	for (uint32_t key = 0; key < 3; key++)
		fx_set_target("cpus", key, FX_RING, NULL);
	for (uint32_t i = 0; i < 3 * FX_RING; i++) {
		struct script script = redirect(i, SCRIPT_CPUMAP, i % 3, 0);

		script.meta = i % 2 * META;

		struct frame *frame = node_play(node, script, frame_length_for(i));
		const struct frame *passed = expect_passed(node, frame);

		assert_int_equal(passed->queue, i % 3);
		assert_int_equal(passed->meta, script.meta);
		node_transmit(node, i % 3,
			      frame_to_mbuf(frame, platform_pool(POOL_APPLICATION), 0));
		expect_sent(node, frame);
	}
	assert_int_equal(node_stats(node).ipackets, 3 * FX_RING);
	assert_int_equal(node_target(node, XDPMD_TARGET_CPU, 2).frames, FX_RING);
}

PORT_TEST(the_program_of_a_cpu_entry_passes_drops_or_redirects)
{
	struct node *node = fx_port(.program = "obey", .rx_queues = 3);
	struct node *to = fx_port();
	const struct script_step seconds[] = {{XDP_PASS},
					      {SCRIPT_CPUMAP, .key = 2},
					      {SCRIPT_IFINDEX, .key = to->ifindex},
					      {XDP_DROP},
					      {XDP_TX},
					      {XDP_ABORTED}};
	struct script script = redirect(0, SCRIPT_CPUMAP, 1, 0);

	fx_set_target("cpus", 1, FX_RING, "at_cpu");
	fx_set_target("cpus", 2, FX_RING, NULL);
	script.meta = META;
	for (uint32_t i = 0; i < RTE_DIM(seconds); i++) {
		script.second = seconds[i];

		struct frame *frame = node_play(node, script, 100);

		frame_script(frame)->seen = (struct script_seen){100, node->ifindex, .meta = META};
		if (i < 2) {
			const struct frame *passed = expect_passed(node, frame);

			assert_int_equal(passed->queue, i + 1);
			assert_int_equal(passed->meta, META);
		} else if (i == 2) {
			expect_sent(to, frame);
		}
	}
	expect_xstat(node, "xdp_lost_second_program", 3);
	assert_int_equal(node_xstat(node, "xdp_redirect"), RTE_DIM(seconds));
}

/* Polls the ring alone until it has redirected `total` frames. */
static void
feed_cpus(struct node *node, uint64_t total)
{
	struct rte_mbuf *mbufs[FX_WINDOW];

	node->polled = false;
	fx_until(rte_eth_rx_burst(node->id, 0, mbufs, FX_WINDOW) == 0 &&
		 node_xstat(node, "xdp_redirect") == total);
}

PORT_TEST(a_cpu_queue_holds_its_size_and_outlasts_its_program)
{
	struct node *node = fx_port(.program = "obey", .rx_queues = 2);
	struct script script = redirect(0, SCRIPT_CPUMAP, 1, 0);
	struct frame frame;
	uint32_t key = 1;

	script.second.action = XDP_PASS;
	fx_set_target("cpus", 1, 10, "at_cpu");
	fx_set_target("cpus", 2, 10, NULL);
	node_play(node, redirect(0, SCRIPT_CPUMAP, 2, 0), FRAME_MIN);
	for (; script.number < 25; script.number++)
		node_play(node, script, FRAME_MIN);
	feed_cpus(node, 26);
	assert_int_equal(node_xstat(node, "xdp_lost_no_target"), 1);
	assert_int_equal(node_xstat(node, "xdp_lost_target_full"), 15);
	assert_int_equal(node_target(node, XDPMD_TARGET_CPU, 1).errors, 15);
	assert_int_equal(xdpmd_port_progress(node->id, 0), 26);
	assert_int_equal(xdpmd_port_progress(node->id, 1), 0);

	assert_ok(xdpmd_map_delete(fx_map("cpus"), &key));
	assert_ok(xdpmd_port_detach(node->id));
	fx_close_programs();
	node->polled = true;
	for (script.number = 0; script.number < 10; script.number++) {
		frame_make(&frame, script, FRAME_MIN);
		frame_script(&frame)->seen = (struct script_seen){FRAME_MIN, node->ifindex};
		expect_passed(node, &frame);
	}
	assert_int_equal(xdpmd_port_progress(node->id, 1), 10);
	assert_int_equal(xdpmd_port_progress(node->id, UINT16_MAX), 0);
	assert_int_equal(xdpmd_port_progress(UINT16_MAX, 0), 0);
}

/* Or a ring that is polled with long bursts would outrun the queues that it feeds. */
PORT_TEST(a_cpu_queue_fills_a_long_burst)
{
	struct node *node = fx_port(.program = "obey", .rx_queues = 3);
	struct rte_mbuf *mbufs[200];
	struct frame frame;

	fx_set_target("cpus", 2, FIFO_SIZE, NULL);
	for (uint32_t i = 0; i < FIFO_SIZE; i++)
		node_play(node, redirect(i, SCRIPT_CPUMAP, 2, 0), FRAME_MIN);
	feed_cpus(node, FIFO_SIZE);

	uint16_t count = rte_eth_rx_burst(node->id, 2, mbufs, RTE_DIM(mbufs));

	for (uint16_t i = 0; i < count; i++) {
		frame_from_mbuf(&frame, mbufs[i]);
		rte_pktmbuf_free(mbufs[i]);
		assert_int_equal(frame_script(&frame)->number, i);
	}
	assert_int_equal(count, RTE_DIM(mbufs));
}

PORT_TEST(bursts_of_one_serve_ring_and_cpu_queue_in_turn)
{
	struct node *node = fx_port(.program = "obey", .rx_queues = 2);
	struct rte_mbuf *mbuf;
	struct frame frame;

	fx_set_target("cpus", 1, FX_RING, NULL);
	for (uint32_t i = 0; i < FX_WINDOW; i++) {
		node_play(node, redirect(i, SCRIPT_CPUMAP, 1, 0), FRAME_MIN);
		frame_make(&frame, (struct script){i, {XDP_PASS}}, FRAME_MIN);
		frame.queue = 1;
		node_inject(node, &frame);
	}
	feed_cpus(node, FX_WINDOW);
	for (uint32_t i = 0; i < FX_WINDOW; i++) {
		assert_int_equal(rte_eth_rx_burst(node->id, 1, &mbuf, 1), 1);
		rte_pktmbuf_free(mbuf);
	}
	assert_int_equal(node_xstat(node, "xdp_pass"), FX_WINDOW / 2);
}

PORT_TEST(stopping_counts_the_frames_that_wait_for_a_cpu)
{
	struct node *node = fx_port(.program = "obey", .rx_queues = 2);

	fx_set_target("cpus", 1, FX_RING, "at_cpu");
	for (uint32_t i = 0; i < 20; i++)
		node_play(node, redirect(i, SCRIPT_CPUMAP, 1, 0), FRAME_MIN);
	feed_cpus(node, 20);
	node_stop(node);
	assert_int_equal(node_xstat(node, "xdp_lost_target_down"), 20);
}

static void
poll_second_queue(void *argument)
{
	struct node *node = argument;

	node_poll_queue(node, 1);
}

PORT_TEST(another_lcore_gets_its_frames_in_order)
{
	struct node *node = fx_port(.program = "obey", .rx_queues = 2);
	struct script script = redirect(0, SCRIPT_CPUMAP, 1, 0);
	struct frame frame;

	script.second.action = XDP_PASS;
	fx_set_target("cpus", 1, FIFO_SIZE, "at_cpu");
	node->polled = false;
	platform_launch(poll_second_queue, node);
	for (uint32_t first = 0; first < 5 * FIFO_SIZE; first += FIFO_SIZE) {
		for (script.number = first; script.number < first + FIFO_SIZE; script.number++)
			node_play(node, script, FRAME_MIN);
		feed_cpus(node, first + FIFO_SIZE);
		for (script.number = first; script.number < first + FIFO_SIZE; script.number++) {
			frame_make(&frame, script, FRAME_MIN);
			frame_script(&frame)->seen = (struct script_seen){FRAME_MIN, node->ifindex};
			expect_passed(node, &frame);
		}
	}
}

const struct port_case redirect_cases[] = {
	CASE(frames_leave_another_port_in_order, ON_EVERY_ROW),
	CASE(frames_cross_to_every_type, ON_EVERY_TYPE),
	CASE(one_poll_redirects_a_whole_burst, ON_EVERY_ROW),
	CASE(one_poll_rings_one_doorbell_for_each_target, ON_NET_XDP),
	CASE(a_missing_entry_gives_the_fallback_verdict, ON_EVERY_ROW),
	CASE(failed_redirects_are_counted_by_cause, ON_EVERY_ROW),
	CASE(a_long_frame_cannot_follow_short_ones_to_a_small_mtu, ON_EVERY_ROW),
	CASE(a_broadcast_gives_each_port_its_own_copy, ON_EVERY_ROW),
	CASE(a_broadcast_keeps_its_place_among_other_frames, ON_NET_XDP),
	CASE(a_broadcast_without_mbufs_loses_only_the_copies, ON_EVERY_ROW),
	CASE(the_program_of_a_port_entry_sends_only_what_it_passes, ON_EVERY_ROW),
	CASE(a_cpu_key_is_a_queue_of_the_port, ON_EVERY_ROW),
	CASE(the_program_of_a_cpu_entry_passes_drops_or_redirects, ON_EVERY_ROW),
	CASE(a_cpu_queue_holds_its_size_and_outlasts_its_program, ON_EVERY_ROW),
	CASE(a_cpu_queue_fills_a_long_burst, ON_NET_XDP),
	CASE(bursts_of_one_serve_ring_and_cpu_queue_in_turn, ON_NET_XDP),
	CASE(stopping_counts_the_frames_that_wait_for_a_cpu, ON_EVERY_TYPE),
	CASE(another_lcore_gets_its_frames_in_order, ON_EVERY_ROW),
	{NULL},
};
