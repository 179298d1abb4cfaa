/* SPDX-License-Identifier: BSD-3-Clause */

/* The verdicts on one port, and the mistakes that drivers have made with them. */

#include "port/cases.h"

#define LAPS 6
#define UNKNOWN_VERDICT 77

static struct script
verdict(uint32_t number, uint8_t action)
{
	return (struct script){.number = number, .step.action = action};
}

/* All that arrived before it has had its verdict once this returns. */
static void
pass_one(struct node *node)
{
	expect_passed(node, node_play(node, verdict(999, XDP_PASS), FRAME_MIN));
}

struct tally {
	uint64_t frames[UINT8_MAX + 1];
	uint64_t bytes[UINT8_MAX + 1];
	uint64_t all_bytes;
};

/* Plays `count` frames, a window at a time, and checks what comes of each. */
static void
play_mixed(struct node *node, uint32_t count, uint32_t window, const uint8_t *actions,
	   size_t action_count, struct tally *tally)
{
	static struct frame frames[FX_WINDOW];
	uint64_t seed = count;

	for (uint32_t first = 0; first < count; first += window) {
		for (uint32_t i = 0; i < window; i++) {
			uint8_t action = actions[test_random(&seed) % action_count];

			frames[i] = *node_play(node, verdict(first + i, action),
					       frame_length_for(first + i));
			tally->frames[action]++;
			tally->bytes[action] += frames[i].length;
			tally->all_bytes += frames[i].length;
		}
		for (uint32_t i = 0; i < window; i++) {
			if (frame_script(&frames[i])->step.action == XDP_PASS)
				assert_int_equal(expect_passed(node, &frames[i])->port, node->id);
			else if (frame_script(&frames[i])->step.action == XDP_TX)
				expect_sent(node, &frames[i]);
		}
	}
}

static void
check_every_verdict(const char *program, uint16_t ring)
{
	static const uint8_t actions[] = {XDP_ABORTED,	XDP_DROP,	 XDP_PASS, XDP_TX,
					  XDP_REDIRECT, UNKNOWN_VERDICT, XDP_PASS, XDP_TX};
	struct node *node = fx_port(.program = program, .rx_ring = ring, .tx_ring = ring);
	uint32_t count = RTE_ALIGN_CEIL(LAPS * RTE_MAX(ring, FX_RING), FX_WINDOW);
	struct tally tally = {0};

	play_mixed(node, count, ring < FX_RING ? 2 : FX_WINDOW, actions, RTE_DIM(actions), &tally);
	expect_xstat(node, "rx_good_packets", count);
	assert_int_equal(node_xstat(node, "xdp_pass"), tally.frames[XDP_PASS]);
	assert_int_equal(node_xstat(node, "xdp_drop"), tally.frames[XDP_DROP]);
	assert_int_equal(node_xstat(node, "xdp_tx"), tally.frames[XDP_TX]);
	assert_int_equal(node_xstat(node, "xdp_redirect"), tally.frames[XDP_REDIRECT]);
	assert_int_equal(node_xstat(node, "xdp_lost_no_target"), tally.frames[XDP_REDIRECT]);
	assert_int_equal(node_xstat(node, "xdp_aborted"),
			 tally.frames[XDP_ABORTED] + tally.frames[UNKNOWN_VERDICT]);
	assert_int_equal(node_xstat(node, "xdp_aborted_bad_verdict"),
			 tally.frames[UNKNOWN_VERDICT]);

	struct rte_eth_stats stats = node_stats(node);

	assert_int_equal(stats.ibytes, tally.all_bytes);
	assert_int_equal(stats.opackets, tally.frames[XDP_TX]);
	assert_int_equal(stats.obytes, tally.bytes[XDP_TX]);
	assert_int_equal(stats.ierrors + stats.oerrors + stats.imissed + stats.rx_nombuf, 0);
	assert_int_equal(fifo_count(&node->passed) + fifo_count(&node->cable->out), 0);
	node_close(node);
}

PORT_TEST(every_verdict_adds_up)
{
	check_every_verdict("obey", FX_RING);
	check_every_verdict("obey_read_only", 100);
	check_every_verdict("obey_read_only", 16);
}

PORT_TEST(without_a_program_frames_pass_and_leave)
{
	struct node *node = fx_port();

	for (uint32_t i = 0; i < LAPS * FX_RING; i++) {
		struct frame *frame = node_play(node, verdict(i, XDP_DROP), frame_length_for(i));

		assert_ptr_equal(expect_passed(node, frame)->pool, node->options.pool);
		node_transmit(node, 0, frame_to_mbuf(frame, platform_pool(POOL_APPLICATION), 0));
		expect_sent(node, frame);
	}
	assert_int_equal(node_stats(node).ipackets, LAPS * FX_RING);
	assert_int_equal(node_stats(node).opackets, LAPS * FX_RING);
	assert_int_equal(node_xstat(node, "xdp_pass"), 0);
}

PORT_TEST(a_burst_may_have_any_size)
{
	static const uint16_t sizes[] = {0, 1, 3, 64, 65, 200};
	struct node *node = fx_port(.program = "obey", .rx_ring = 128);
	struct rte_mbuf *mbufs[200];
	uint32_t next = 0;
	struct frame frame;

	node->polled = false;
	for (uint32_t i = 0; i < FIFO_SIZE; i++)
		node_play(node, verdict(i, i % 4 == 1 ? XDP_DROP : XDP_PASS), FRAME_MIN);
	for (uint64_t deadline = 0, turn = 0; next < FIFO_SIZE; turn++) {
		uint16_t size = sizes[turn % RTE_DIM(sizes)];
		uint16_t count = rte_eth_rx_burst(node->id, 0, mbufs, size);

		assert_in_range(count, 0, size);
		for (uint16_t i = 0; i < count; i++, next += next % 4 == 0 ? 2 : 1) {
			frame_from_mbuf(&frame, mbufs[i]);
			assert_int_equal(frame_script(&frame)->number, next);
		}
		rte_pktmbuf_free_bulk(mbufs, count);
		fx_wait(&deadline, "every frame", __FILE__, __LINE__);
	}
}

PORT_TEST(adjusted_frames_pass_and_leave_as_they_are)
{
	static const int16_t changes[][2] = {{-216, 0}, {-8, 0},  {3, 0},   {40, 0},
					     {0, 201},	{0, -33}, {-24, 7}, {17, -50}};
	struct node *node = fx_port(.program = "obey");
	struct node *other = fx_port();

	for (uint32_t i = 0; i < RTE_DIM(changes); i++) {
		struct script script = {i, .head = changes[i][0], .tail = changes[i][1]};

		script.step.action = XDP_PASS;
		expect_passed(node, node_play(node, script, 200 + i));
		script.step.action = XDP_TX;
		expect_sent(node, node_play(node, script, 200 + i));
		script.step = (struct script_step){SCRIPT_IFINDEX, .key = other->ifindex};
		expect_sent(other, node_play(node, script, 200 + i));
	}
	node_play(node, (struct script){.step.action = XDP_PASS, .head = -224}, 200);
	expect_xstat(node, "xdp_aborted", 1);
}

PORT_TEST(a_program_sees_the_length_that_was_sent)
{
	struct node *node = fx_port(.program = "obey", .devargs = "ifindex=4321");

	for (uint32_t i = 0; i < FX_WINDOW; i++) {
		struct script script = {i, {XDP_PASS}, .options = SCRIPT_REPORT};
		struct frame *frame = node_play(node, script, frame_length_for(i));

		frame_script(frame)->seen = (struct script_seen){frame->length, .ingress = 4321};
		expect_passed(node, frame);
	}
}

PORT_TEST(a_dropped_frame_does_not_spoil_the_next_in_its_buffer)
{
	struct node *node = fx_port(.program = "obey");

	for (uint32_t i = 0; i < FX_RING; i++)
		node_play(node,
			  (struct script){i, {XDP_DROP}, .head = -64, .options = SCRIPT_SCRIBBLE},
			  FRAME_MIN + i);
	for (uint32_t i = 0; i < 2 * FX_RING; i++)
		expect_passed(node, node_play(node, verdict(i, XDP_PASS), FRAME_FULL));
	assert_int_equal(node_xstat(node, "xdp_drop"), FX_RING);
}

PORT_TEST(the_tail_grows_to_the_end_of_the_buffer_and_no_further)
{
	struct node *node = fx_port(.program = "obey");
	struct script script = {.step.action = XDP_TX, .tail = FRAME_FULL - FRAME_MIN};

	expect_sent(node, node_play(node, script, FRAME_MIN));
	expect_sent(node, node_play(node, verdict(1, XDP_TX), FRAME_FULL));

	script = (struct script){.step.action = XDP_PASS, .tail = 1800 - FRAME_MIN};
	expect_passed(node, node_play(node, script, FRAME_MIN));
	script.tail = RTE_MBUF_DEFAULT_BUF_SIZE;
	node_play(node, script, FRAME_MIN);
	expect_xstat(node, "xdp_aborted", 1);
}

PORT_TEST(dropping_needs_no_mempool_and_never_stalls)
{
	static const uint8_t actions[] = {XDP_DROP, XDP_DROP, XDP_ABORTED, UNKNOWN_VERDICT};
	struct node *node = fx_port(.program = "obey");
	uint32_t count = 20 * FX_RING;
	struct tally tally = {0};

	/* The inner port of net_xdp does allocate. */
	if (fx_row->type->is_mac)
		platform_exhaust(node->options.pool, 0);
	play_mixed(node, count, FX_WINDOW, actions, RTE_DIM(actions), &tally);
	expect_xstat(node, "rx_good_packets", count);
	assert_int_equal(node_stats(node).rx_nombuf, 0);
	platform_release_pools();
	pass_one(node);
}

static void
check_dry_pool(const char *program, uint8_t action, const char *errors)
{
	struct node *node = fx_port(.program = program);

	platform_exhaust(node->options.pool, 0);
	for (uint32_t i = 0; i < 3 * FX_RING; i++)
		node_play(node, verdict(i, action), FRAME_MIN);
	expect_xstat(node, "rx_mbuf_allocation_errors", 3 * FX_RING);
	if (errors != NULL && fx_row->type->is_mac)
		assert_int_equal(node_xstat(node, errors), 3 * FX_RING);

	platform_release_pools();
	for (uint32_t i = 0; i < 2 * FX_RING; i++)
		expect_passed(node, node_play(node, verdict(i, XDP_PASS), frame_length_for(i)));
	node_close(node);
}

PORT_TEST(an_empty_mempool_costs_frames_but_no_slot)
{
	check_dry_pool(NULL, XDP_PASS, NULL);
	check_dry_pool("obey", XDP_PASS, "xdp_pass_errors");
	check_dry_pool("obey_read_only", XDP_TX, "xdp_tx_errors");
}

PORT_TEST(sent_buffers_come_back_though_the_application_never_sends)
{
	struct node *node = fx_port(.program = "obey", .no_tx_queues = true);
	struct rte_mempool *pool = node->options.pool;

	platform_exhaust(pool, FX_WINDOW);
	for (uint32_t i = 0; i < LAPS * FX_RING; i++)
		expect_sent(node, node_play(node, verdict(i, XDP_TX), FRAME_MIN));
	fx_until(rte_mempool_avail_count(pool) == FX_WINDOW);
}

PORT_TEST(a_full_tx_ring_drops_and_counts)
{
	struct node *node = fx_port(.program = "obey");
	uint32_t count = 0;

	__atomic_store_n(&node->cable->blocked, true, __ATOMIC_RELAXED);
	while (node_xstat(node, "xdp_tx_errors") == 0 && count < 20 * FX_RING) {
		for (uint32_t i = 0; i < FX_WINDOW; i++)
			node_play(node, verdict(count++, XDP_TX), FRAME_MIN);
		expect_xstat(node, "xdp_tx", count);
	}

	uint64_t lost = node_xstat(node, "xdp_lost_target_full");

	assert_true(lost > 0);
	assert_int_equal(node_xstat(node, "xdp_tx_errors"), lost);
	assert_int_equal(node_stats(node).opackets, count - lost);

	__atomic_store_n(&node->cable->discards, true, __ATOMIC_RELAXED);
	__atomic_store_n(&node->cable->blocked, false, __ATOMIC_RELAXED);
	fx_until(__atomic_load_n(&node->cable->sent, __ATOMIC_RELAXED) == count - lost);
	__atomic_store_n(&node->cable->discards, false, __ATOMIC_RELAXED);
	expect_sent(node, node_play(node, verdict(0, XDP_TX), FRAME_MIN));
}

#define SENDER_FRAMES 600
#define SENDER_BASE 1000000

struct sender {
	const struct node *node;
	uint32_t sent;
	uint32_t allowed; /* atomic */
};

static void
send_next(void *argument)
{
	struct sender *sender = argument;
	struct frame frame;

	while (sender->sent < __atomic_load_n(&sender->allowed, __ATOMIC_RELAXED)) {
		frame_make(&frame, verdict(SENDER_BASE + sender->sent, XDP_DROP), FRAME_MIN);

		struct rte_mbuf *mbuf = frame_to_mbuf(&frame, platform_pool(POOL_APPLICATION), 0);

		if (rte_eth_tx_burst(sender->node->id, 0, &mbuf, 1) == 0) {
			rte_pktmbuf_free(mbuf);
			return;
		}
		sender->sent++;
	}
}

PORT_TEST(one_tx_ring_serves_the_program_and_another_lcore)
{
	static struct sender sender;
	struct node *node = fx_port(.program = "obey");
	uint32_t bounced = 0, sent = 0, played = 0;
	struct frame frame, expected;

	sender = (struct sender){.node = node};
	platform_pool(POOL_APPLICATION);
	platform_launch(send_next, &sender);
	while (bounced < SENDER_FRAMES || sent < SENDER_FRAMES) {
		__atomic_store_n(&sender.allowed,
				 RTE_MIN(sent + FX_WINDOW, (uint32_t)SENDER_FRAMES),
				 __ATOMIC_RELAXED);
		while (played < RTE_MIN(bounced + FX_WINDOW, (uint32_t)SENDER_FRAMES))
			node_play(node, verdict(played++, XDP_TX), FRAME_MIN);
		fx_until(fifo_pop(&node->cable->out, &frame));
		if (frame_script(&frame)->number >= SENDER_BASE)
			frame_make(&expected, verdict(SENDER_BASE + sent++, XDP_DROP), FRAME_MIN);
		else
			frame_make(&expected, verdict(bounced++, XDP_TX), FRAME_MIN);
		assert_int_equal(frame.length, FRAME_MIN);
		assert_memory_equal(frame.bytes, expected.bytes, FRAME_MIN);
	}
	platform_join();
	assert_int_equal(node_stats(node).opackets, 2 * SENDER_FRAMES);
}

PORT_TEST(a_frame_too_long_for_a_buffer_never_reaches_a_program)
{
	struct node *node = fx_port(.program = "obey");
	/* net_xdp joins a chain wherever one buffer holds it, head room included. */
	uint32_t too_long = fx_row->type->is_mac ? 2100 : RTE_MBUF_DEFAULT_BUF_SIZE + 1;

	for (uint32_t i = 0; i < FX_RING; i++) {
		node_play(node, verdict(i, XDP_PASS), too_long + 30 * i);
		expect_passed(node, node_play(node, verdict(i, XDP_PASS), frame_length_for(i)));
	}
	assert_int_equal(node_xstat(node, "xdp_pass"), FX_RING);
	assert_int_equal(node_xstat(node, "xdp_aborted"),
			 node_xstat(node, "xdp_aborted_unfit_frame"));
}

/* net_xdp leaves padding to its inner port, as the kernel's generic mode does. */
PORT_TEST(short_frames_leave_padded_with_zeros)
{
	struct node *node = fx_port(.program = "obey");
	static struct frame frames[3];

	for (int length = RTE_ETHER_HDR_LEN; length < FRAME_MIN; length++) {
		frames[0] = *node_play(node, verdict(1, XDP_TX), 100);
		frames[1] =
			*node_play(node, (struct script){2, {XDP_TX}, .tail = length - 100}, 100);
		frames[2] = *node_play(node, verdict(3, XDP_TX), 100);
		for (size_t i = 0; i < RTE_DIM(frames); i++)
			expect_sent(node, &frames[i]);
	}
}

PORT_TEST(a_frame_that_no_ring_can_send_is_counted)
{
	struct node *node = fx_port(.program = "obey");

	node_play(node, (struct script){1, {XDP_TX}, .tail = 200}, FRAME_FULL);
	expect_sent(node, node_play(node, verdict(2, XDP_TX), FRAME_MIN));
	assert_int_equal(node_xstat(node, "xdp_tx_errors"), 1);
	assert_int_equal(node_xstat(node, "xdp_lost_refused"), 1);
	assert_int_equal(node_stats(node).oerrors, 1);
	assert_int_equal(node_stats(node).opackets, 1);
}

PORT_TEST(two_ports_of_a_device_keep_their_own_ifindex_and_program)
{
	struct node *first = fx_port(.program = "obey");
	struct node *second = fx_port(.program = "stamp_b", .sibling = first);
	struct script script = {.step.action = XDP_TX, .options = SCRIPT_REPORT};
	static struct frame frames[2];

	for (; script.number < 2 * FX_RING; script.number++) {
		frames[0] = *node_play(first, script, FRAME_MIN);
		frames[1] = *node_play(second, script, FRAME_MIN + 1);
		frame_script(&frames[0])->seen = (struct script_seen){FRAME_MIN, first->ifindex};
		frame_script(&frames[1])->stamp = 'b';
		expect_sent(first, &frames[0]);
		assert_int_equal(expect_passed(second, &frames[1])->port, second->id);
	}
	fx_attach(second, "obey");
	node_stop(first);
	frames[1] = *node_play(second, script, FRAME_MIN);
	frame_script(&frames[1])->seen = (struct script_seen){FRAME_MIN, second->ifindex};
	expect_sent(second, &frames[1]);
}

PORT_TEST(metadata_reaches_the_application)
{
	struct node *node = fx_port(.program = "obey");

	for (uint32_t i = 0; i < 2 * FX_RING; i++) {
		struct script script = {i, {XDP_PASS}, .head = i % 2 * -8, .meta = i % 9 * 4};

		assert_int_equal(expect_passed(node, node_play(node, script, 100))->meta,
				 script.meta);
	}
}

PORT_TEST(resetting_counters_starts_them_from_zero)
{
	struct node *node = fx_port(.program = "obey");

	pass_one(node);
	assert_ok(rte_eth_stats_reset(node->id));
	assert_int_equal(node_stats(node).ibytes, 0);
	assert_int_equal(node_xstat(node, "xdp_pass"), 1);
	pass_one(node);
	assert_int_equal(node_stats(node).ipackets, 1);
	assert_ok(rte_eth_xstats_reset(node->id));
	pass_one(node);
	assert_int_equal(node_xstat(node, "xdp_pass"), 1);
	assert_int_equal(node_stats(node).ibytes, FRAME_MIN);
}

const struct port_case verdict_cases[] = {
	CASE(without_a_program_frames_pass_and_leave, ON_EVERY_ROW),
	CASE(every_verdict_adds_up, ON_EVERY_ROW),
	CASE(a_burst_may_have_any_size, ON_EVERY_ROW),
	CASE(adjusted_frames_pass_and_leave_as_they_are, ON_EVERY_ROW),
	CASE(a_program_sees_the_length_that_was_sent, ON_EVERY_ROW),
	CASE(a_dropped_frame_does_not_spoil_the_next_in_its_buffer, ON_EVERY_ROW),
	CASE(the_tail_grows_to_the_end_of_the_buffer_and_no_further, ON_EVERY_ROW),
	CASE(dropping_needs_no_mempool_and_never_stalls, ON_EVERY_ROW),
	CASE(an_empty_mempool_costs_frames_but_no_slot, ON_EVERY_ROW),
	CASE(sent_buffers_come_back_though_the_application_never_sends, ON_EVERY_ROW),
	CASE(a_full_tx_ring_drops_and_counts, ON_EVERY_ROW),
	CASE(one_tx_ring_serves_the_program_and_another_lcore, ON_EVERY_ROW),
	CASE(a_frame_too_long_for_a_buffer_never_reaches_a_program, ON_EVERY_ROW),
	CASE(short_frames_leave_padded_with_zeros, ON_EVERY_ROW),
	CASE(a_frame_that_no_ring_can_send_is_counted, ON_EVERY_MAC_ROW),
	CASE(two_ports_of_a_device_keep_their_own_ifindex_and_program, ON_EVERY_ROW),
	CASE(metadata_reaches_the_application, ON_EVERY_ROW),
	CASE(resetting_counters_starts_them_from_zero, ON_EVERY_TYPE),
	{NULL},
};
