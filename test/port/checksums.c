/* SPDX-License-Identifier: BSD-3-Clause */

/* Rx checksum marks in software. */

#include "port/cases.h"
#include "port/datapath/checksum.h"
#include "port/packets.h"

#define IP_GOOD RTE_MBUF_F_RX_IP_CKSUM_GOOD
#define IP_BAD RTE_MBUF_F_RX_IP_CKSUM_BAD
#define L4_GOOD RTE_MBUF_F_RX_L4_CKSUM_GOOD
#define L4_BAD RTE_MBUF_F_RX_L4_CKSUM_BAD
#define MARKS (IP_GOOD | IP_BAD | L4_GOOD | L4_BAD)

#define IPV4 "192.0.2.1", "198.51.100.2"
#define IPV6 "2001:db8::1", "2001:db8:ffff::2"

static uint64_t
marks_in_segments(const struct frame *frame, uint32_t segment_size)
{
	struct rte_mbuf *mbuf = frame_to_mbuf(frame, platform_pool(POOL_APPLICATION), segment_size);

	port_mark_checksums(&mbuf, 1, RTE_ETH_RX_OFFLOAD_CHECKSUM);

	uint64_t marks = mbuf->ol_flags;

	rte_pktmbuf_free(mbuf);
	return marks;
}

/* They must not depend on where the segments end. */
static uint64_t
marks_of(const struct frame *frame)
{
	uint64_t marks = marks_in_segments(frame, 0);

	assert_int_equal(marks_in_segments(frame, 17), marks);
	assert_int_equal(marks_in_segments(frame, 333), marks);
	return marks;
}

PORT_TEST(every_kind_of_packet_gets_true_marks)
{
	static const struct {
		struct packet packet;
		uint64_t marks;
	} kinds[] = {
		{{IPV4, IPPROTO_UDP, 1, 2, 1}, IP_GOOD | L4_GOOD},
		{{IPV4, IPPROTO_TCP, 1, 2, 1459}, IP_GOOD | L4_GOOD},
		{{IPV4, IPPROTO_TCP, 1, 2, 100, .tagged = true, .options = true},
		 IP_GOOD | L4_GOOD},
		{{IPV4, IPPROTO_UDP, 1, 2, 96, .fragment = true}, IP_GOOD},
		{{IPV4, IPPROTO_ICMP, 1, 2, 100}, IP_GOOD},
		{{IPV6, IPPROTO_UDP, 1, 2, 1001}, L4_GOOD},
		{{IPV6, IPPROTO_TCP, 1, 2, 1, .tagged = true}, L4_GOOD},
		{{IPV6, IPPROTO_UDP, 1, 2, 100, .options = true}, 0},
	};
	struct frame frame;

	for (size_t i = 0; i < RTE_DIM(kinds); i++) {
		const struct packet_layout at = packet_make(&frame, kinds[i].packet);
		const uint64_t ip = kinds[i].marks & IP_GOOD, l4 = kinds[i].marks & L4_GOOD;

		assert_int_equal(marks_of(&frame), ip | l4);
		frame.bytes[at.end] ^= 0xff;
		assert_int_equal(marks_of(&frame), ip | l4);
		frame.bytes[at.end - 1] ^= 0x10;
		assert_int_equal(marks_of(&frame), ip | (l4 ? L4_BAD : 0));
		frame.bytes[at.end - 1] ^= 0x10;
		frame.bytes[at.l3 + 15] ^= 1; /* of the source address */
		assert_int_equal(marks_of(&frame), (ip ? IP_BAD : 0) | (l4 ? L4_BAD : 0));
	}
}

PORT_TEST(udp_may_go_without_a_checksum_over_ipv4_only)
{
	struct frame frame;
	struct packet_layout at = packet_make(&frame, (struct packet){IPV4, IPPROTO_UDP, 1, 2, 30});

	memset(&frame.bytes[at.checksum], 0, 2);
	assert_int_equal(marks_of(&frame), IP_GOOD);
	at = packet_make(&frame, (struct packet){IPV6, IPPROTO_UDP, 1, 2, 30});
	memset(&frame.bytes[at.checksum], 0, 2);
	assert_int_equal(marks_of(&frame), L4_BAD);
}

PORT_TEST(a_packet_that_is_cut_short_or_lies_is_never_good)
{
	static const struct packet packets[] = {
		{IPV4, IPPROTO_UDP, 1, 2, 20, .options = true},
		{IPV4, IPPROTO_TCP, 1, 2, 20, .tagged = true},
		{IPV6, IPPROTO_UDP, 1, 2, 20},
	};
	struct frame frame;

	for (size_t i = 0; i < RTE_DIM(packets); i++) {
		const struct packet_layout at = packet_make(&frame, packets[i]);
		const bool is_ipv6 = frame.bytes[at.l3] == 0x60;

		for (frame.length = RTE_ETHER_HDR_LEN; frame.length < at.end; frame.length++)
			assert_int_equal(marks_of(&frame),
					 !is_ipv6 && frame.length >= at.l4 ? IP_GOOD : 0);
		/* The low byte of the IP length, and then UDP's or a part of TCP's header. */
		for (uint32_t length = 0; length < 20; length++) {
			packet_make(&frame, packets[i]);
			frame.bytes[at.l3 + (is_ipv6 ? 5 : 3)] = length;
			assert_false(marks_of(&frame) & (IP_GOOD | L4_GOOD));
			packet_make(&frame, packets[i]);
			frame.bytes[at.l4 + 5] = 1 + length * 13 % 255;
			assert_false(marks_of(&frame) & L4_GOOD);
		}
	}
}

PORT_TEST(only_the_marks_that_were_asked_for_are_made)
{
	static const struct {
		uint64_t offloads, marks;
	} choices[] = {
		{RTE_ETH_RX_OFFLOAD_CHECKSUM, IP_GOOD | L4_GOOD},
		{RTE_ETH_RX_OFFLOAD_IPV4_CKSUM, IP_GOOD},
		{RTE_ETH_RX_OFFLOAD_UDP_CKSUM | RTE_ETH_RX_OFFLOAD_TCP_CKSUM, L4_GOOD},
		{0, 0},
	};
	struct node *node = node_probe(NODE_OPTIONS(.program = "pass"));
	struct frame frame;

	for (size_t i = 0; i < RTE_DIM(choices); i++) {
		node->options.conf.rxmode.offloads = choices[i].offloads;
		node_start(node);
		packet_make(&frame, (struct packet){IPV4, IPPROTO_UDP, 1, 2, 100});
		node_inject(node, &frame);
		assert_int_equal(expect_passed(node, &frame)->flags & MARKS, choices[i].marks);
		packet_make(&frame, (struct packet){IPV4, IPPROTO_TCP, 1, 2, 100});
		node_inject(node, &frame);
		assert_int_equal(expect_passed(node, &frame)->flags & MARKS, choices[i].marks);
		node_stop(node);
	}
}

const struct port_case checksum_cases[] = {
	CASE(every_kind_of_packet_gets_true_marks, ON_NET_XDP),
	CASE(udp_may_go_without_a_checksum_over_ipv4_only, ON_NET_XDP),
	CASE(a_packet_that_is_cut_short_or_lies_is_never_good, ON_NET_XDP),
	CASE(only_the_marks_that_were_asked_for_are_made, ON_EVERY_TYPE),
	{NULL},
};
