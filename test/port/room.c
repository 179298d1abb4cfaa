/* SPDX-License-Identifier: BSD-3-Clause */

/* How far a program can grow a frame. */

#include <stdlib.h>

#include "port/cases.h"

#define LONG_FRAME 4000
#define KERNEL_HEAD_ROOM 216

static const struct rte_eth_conf scattered = {
	.rxmode = {.mtu = LONG_FRAME + 200, .offloads = RTE_ETH_RX_OFFLOAD_SCATTER},
};

struct room {
	int head;
	int longest;
};

static struct room
documented_room(void)
{
	FILE *page = fopen(SOURCE_ROOT "/doc/ports.md", "r");
	const char *start = fx_format("| `%s` |", fx_row->type->driver);
	struct room room = {0};
	char line[256];

	assert_non_null(page);
	while (room.longest == 0 && fgets(line, sizeof(line), page) != NULL) {
		char *rest = line + strlen(start);

		if (strncmp(line, start, strlen(start)) != 0)
			continue;
		room.head = strtol(rest, &rest, 10);
		room.longest = strtol(rest + strlen(" |"), NULL, 10);
	}
	fclose(page);
	assert_true(room.longest > 0);
	return room;
}

static void
expect_grown(struct node *node, int head, int tail, uint32_t length)
{
	struct script script = {.step.action = XDP_PASS, .head = -head, .tail = tail};

	expect_passed(node, node_play(node, script, length));
}

static void
expect_refused(struct node *node, int head, int tail, uint32_t length)
{
	uint64_t aborted = node_xstat(node, "xdp_aborted");

	node_play(node, (struct script){.step.action = XDP_PASS, .head = -head, .tail = tail},
		  length);
	expect_xstat(node, "xdp_aborted", aborted + 1);
}

PORT_TEST(the_room_is_what_the_manual_says)
{
	struct node *node = fx_port(.program = "obey");
	const struct room room = documented_room();
	const int lengths[] = {FRAME_MIN, FRAME_FULL};

	for (size_t i = 0; i < RTE_DIM(lengths); i++) {
		expect_grown(node, room.head, 0, lengths[i]);
		expect_refused(node, room.head + 1, 0, lengths[i]);
		expect_grown(node, 0, room.longest - lengths[i], lengths[i]);
		expect_refused(node, 0, room.longest - lengths[i] + 1, lengths[i]);
	}
}

PORT_TEST(a_chain_whose_first_segment_is_full_has_the_head_room_of_the_kernel)
{
	struct node *node = fx_port(.program = "obey_in_pieces", .conf = scattered);

	for (int head = 88; head <= KERNEL_HEAD_ROOM; head += 8)
		expect_grown(node, head, 0, LONG_FRAME - 100);
	expect_grown(node, 96, 0, LONG_FRAME);
	expect_refused(node, KERNEL_HEAD_ROOM + 1, 0, LONG_FRAME - 100);

	struct script script = {.step.action = XDP_PASS, .head = -184, .meta = 32};

	assert_int_equal(expect_passed(node, node_play(node, script, LONG_FRAME))->meta, 32);
	script = (struct script){.step.action = XDP_TX, .head = -184, .tail = -1000};
	expect_sent(node, node_play(node, script, LONG_FRAME));
}

static struct rte_mbuf *
long_frame(struct frame *frame, struct script script)
{
	frame_make(frame, script, LONG_FRAME);

	struct rte_mbuf *mbuf = frame_to_mbuf(frame, platform_pool(POOL_APPLICATION), 0);

	frame_obey(frame);
	return mbuf;
}

static struct rte_mbuf *
without_later_head_room(struct rte_mbuf *mbuf)
{
	memmove(mbuf->next->buf_addr, rte_pktmbuf_mtod(mbuf->next, void *), mbuf->next->data_len);
	mbuf->next->data_off = 0;
	return mbuf;
}

PORT_TEST(a_chain_with_no_room_anywhere_gets_another_segment)
{
	struct node *node = fx_port(.program = "obey_in_pieces", .conf = scattered);
	const struct script script = {.step.action = XDP_PASS, .head = -200};
	struct frame frame;

	node->cable->handout = without_later_head_room(long_frame(&frame, script));
	assert_int_equal(expect_passed(node, &frame)->segments, 3);

	node->cable->handout = without_later_head_room(long_frame(&frame, script));
	platform_exhaust(platform_pool(POOL_APPLICATION), 0);
	expect_xstat(node, "xdp_aborted", 1);
}

PORT_TEST(a_chain_that_others_share_grows_in_a_copy)
{
	struct node *node = fx_port(.program = "obey_in_pieces", .conf = scattered);
	const struct script script = {.step.action = XDP_PASS, .head = -200, .tail = -8};
	struct frame frame, before, after;
	struct rte_mbuf *original = long_frame(&frame, script);

	frame_from_mbuf(&before, original);
	node->cable->handout = rte_pktmbuf_clone(original, platform_pool(POOL_APPLICATION));
	expect_passed(node, &frame);

	/* Only the second segment of this one is shared. */
	struct rte_mbuf *own = long_frame(&frame, script);

	rte_pktmbuf_free(own->next);
	own->next = original->next;
	rte_mbuf_refcnt_update(own->next, 1);
	node->cable->handout = own;
	expect_passed(node, &frame);
	frame_from_mbuf(&after, original);
	rte_pktmbuf_free(original);
	assert_int_equal(after.length, before.length);
	assert_memory_equal(after.bytes, before.bytes, before.length);
}

PORT_TEST(a_second_program_grows_a_full_chain)
{
	struct node *node = fx_port(.program = "obey_in_pieces", .conf = scattered);
	struct script script = {.step = {SCRIPT_DEVMAP}, .head = -SCRIPT_PUSH};

	fx_set_target("ports", 0, node->ifindex, "push_at_port");

	struct frame frame = *node_play(node, script, LONG_FRAME - SCRIPT_PUSH);

	memmove(&frame.bytes[SCRIPT_PUSH], frame.bytes, frame.length);
	frame.length += SCRIPT_PUSH;
	expect_sent(node, &frame);
}

PORT_TEST(one_buffer_gives_all_the_room_that_it_has)
{
	struct node *node = fx_port(.program = "obey", .conf = scattered);

	expect_grown(node, 96, 0, RTE_MBUF_DEFAULT_DATAROOM);
	expect_refused(node, RTE_PKTMBUF_HEADROOM + 1, 0, RTE_MBUF_DEFAULT_DATAROOM);
	/* This one arrives as a chain, which only a whole buffer can hold. */
	expect_grown(node, 96, 0, RTE_MBUF_DEFAULT_BUF_SIZE - 96);
	expect_refused(node, 0, 0, RTE_MBUF_DEFAULT_BUF_SIZE + 1);
	assert_int_equal(node_xstat(node, "xdp_aborted_unfit_frame"), 1);
}

PORT_TEST(a_chain_of_small_buffers_is_joined_in_one_of_the_queue)
{
	struct node *node =
		fx_port(.program = "obey", .conf = scattered, .pool = platform_pool(POOL_JUMBO));
	struct frame frame;

	node->cable->handout =
		long_frame(&frame, (struct script){.step.action = XDP_PASS, .head = -96});
	assert_int_equal(expect_passed(node, &frame)->segments, 1);
}

const struct port_case room_cases[] = {
	CASE(the_room_is_what_the_manual_says, ON_EVERY_ROW),
	CASE(a_chain_whose_first_segment_is_full_has_the_head_room_of_the_kernel, ON_NET_XDP),
	CASE(a_chain_with_no_room_anywhere_gets_another_segment, ON_NET_XDP),
	CASE(a_chain_that_others_share_grows_in_a_copy, ON_NET_XDP),
	CASE(a_second_program_grows_a_full_chain, ON_NET_XDP),
	CASE(one_buffer_gives_all_the_room_that_it_has, ON_NET_XDP),
	CASE(a_chain_of_small_buffers_is_joined_in_one_of_the_queue, ON_NET_XDP),
	{NULL},
};
