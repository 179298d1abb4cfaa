/* SPDX-License-Identifier: BSD-3-Clause */

/* Scattered Rx: frames that span mbufs meet every verdict and every target. */

#include <rte_ip.h>
#include <rte_udp.h>

#include "port/scatter_port.h"
#include "port/sleeper.h"

#define WINDOW 4
#define META 12
#define UNKNOWN_VERDICT 77

static struct frame *
play_longest(struct node *node, struct script script)
{
	return node_play(node, script, scatter_longest(node));
}

static void
check_verdicts(struct node *node)
{
	static const uint8_t actions[] = {XDP_PASS,	XDP_TX,		 XDP_DROP, XDP_ABORTED,
					  XDP_REDIRECT, UNKNOWN_VERDICT, XDP_PASS};
	static struct frame frames[WINDOW];
	const uint32_t each = 3 * WINDOW, count = each * RTE_DIM(actions);
	uint64_t bytes = 0, sent_bytes = 0;

	for (uint32_t first = 0; first < count; first += WINDOW) {
		for (uint32_t i = first; i < first + WINDOW; i++)
			frames[i - first] = *node_play(
				node, (struct script){i, {actions[i % RTE_DIM(actions)]}},
				scatter_length_for(node, i));
		for (struct frame *frame = frames; frame < frames + WINDOW; frame++) {
			bytes += frame->length;
			if (frame_script(frame)->step.action == XDP_PASS)
				assert_int_equal(expect_passed(node, frame)->port, node->id);
			else if (frame_script(frame)->step.action == XDP_TX)
				sent_bytes += expect_sent(node, frame)->length;
		}
	}
	assert_int_equal(node_xstat(node, "xdp_pass"), 2 * each);
	assert_int_equal(node_xstat(node, "xdp_tx"), each);
	assert_int_equal(node_xstat(node, "xdp_drop"), each);
	assert_int_equal(node_xstat(node, "xdp_aborted"), 2 * each);
	assert_int_equal(node_xstat(node, "xdp_lost_no_target"), each);

	struct rte_eth_stats stats = node_stats(node);

	assert_int_equal(stats.ipackets, count);
	assert_int_equal(stats.ibytes, bytes);
	assert_int_equal(stats.obytes, sent_bytes);
	assert_int_equal(stats.ierrors + stats.oerrors + stats.imissed + stats.rx_nombuf, 0);
	node_close(node);
}

PORT_TEST(scattered_frames_meet_every_verdict)
{
	check_verdicts(scatter_port(.program = "obey_in_pieces"));
	check_verdicts(scatter_port(.program = "obey_pieces_read_only"));
}

PORT_TEST(scattered_frames_have_no_segment_for_the_fcs)
{
	struct node *node = scatter_port(.rx_ring = SCATTER_SMALL_RING);
	const uint32_t piece = scatter_piece(node);
	uint64_t bytes = 0;

	for (uint32_t pieces = 1; pieces <= 4; pieces++) {
		for (uint32_t length = pieces * piece - RTE_ETHER_CRC_LEN - 1;
		     length <= pieces * piece + 1; length++) {
			const struct frame *frame =
				node_play(node, (struct script){length}, length);

			assert_int_equal(expect_passed(node, frame)->segments,
					 pieces + (length > pieces * piece));
			bytes += length;
		}
	}
	assert_int_equal(node_stats(node).ibytes, bytes);
	assert_int_equal(rte_mempool_in_use_count(node->options.pool), SCATTER_SMALL_RING - 1);
}

PORT_TEST(scattered_frames_grow_and_shrink)
{
	struct node *node = scatter_port(.program = "obey_in_pieces");
	const int piece = scatter_piece(node), length = 4 * piece + piece / 2;
	const int16_t changes[][2] = {{-216, 0},   {40, 0},	      {0, 30},
				      {0, -piece}, {-24, -3 * piece}, {0, 100 - length}};
	struct script script = {.step.action = XDP_PASS, .options = SCRIPT_REPORT, .meta = META};
	struct frame *frame = play_longest(node, script);

	frame_script(frame)->seen = (struct script_seen){frame->length, node->ifindex};
	assert_int_equal(expect_passed(node, frame)->meta, META);
	for (uint32_t i = 0; i < 2 * RTE_DIM(changes); i++) {
		const int16_t *change = changes[i % RTE_DIM(changes)];

		script = (struct script){i, {XDP_DROP}, .head = change[0], .tail = change[1]};
		node_play(node, script, length);
		script.step.action = XDP_TX;
		expect_sent(node, node_play(node, script, length));
		script.step.action = XDP_PASS;
		expect_passed(node, node_play(node, script, length));
	}
	fx_until(rte_mempool_in_use_count(node->options.pool) == FX_RING - 1);
}

PORT_TEST(scattered_frames_that_are_dropped_spoil_no_others)
{
	struct node *node = scatter_port(.program = "obey_in_pieces");

	for (uint32_t i = 0; i < FX_WINDOW; i++) {
		node_play(node, (struct script){i, {XDP_DROP}, .options = SCRIPT_SCRIBBLE},
			  scatter_length_for(node, i));
		fx_until(node_xstat(node, "xdp_drop") + node_xstat(node, "xdp_aborted") == i + 1);
	}
	scatter_expect_traffic(node);
}

PORT_TEST(scattered_frames_are_joined_or_aborted_for_a_program_that_knows_none)
{
	static const char *const programs[] = {"obey", "obey_read_only"};
	struct node *node = scatter_port(.rx_ring = SCATTER_SMALL_RING);
	const uint32_t room = rte_pktmbuf_data_room_size(node->options.pool);
	const uint32_t lengths[] = {FRAME_MIN, scatter_piece(node), scatter_piece(node) + 1, room};
	const uint32_t count = 2 * RTE_DIM(programs) * RTE_DIM(lengths);

	for (uint32_t i = 0; i < count; i++) {
		uint32_t length = lengths[i % RTE_DIM(lengths)];

		if (i % (count / 2) == 0)
			fx_attach(node, programs[i / (count / 2)]);
		node_play(node, (struct script){i, {XDP_PASS}}, i % 2 ? room + 1 : 3 * room);
		node_play(node, (struct script){i, {XDP_DROP}}, length);
		expect_xstat(node, "xdp_drop", i + 1);

		const struct frame *frame = node_play(node, (struct script){i, {XDP_PASS}}, length);

		assert_int_equal(expect_passed(node, frame)->segments, 1);
	}
	assert_int_equal(node_xstat(node, "xdp_aborted_unfit_frame"), count);
	assert_int_equal(node_xstat(node, "xdp_aborted"), count);
}

PORT_TEST(scattered_frames_reach_the_ports_that_can_take_them)
{
	struct node *node = scatter_port(.program = "obey_in_pieces");
	struct node *able = scatter_port();
	struct node *unable = fx_port();
	struct script script = {.step = {SCRIPT_IFINDEX, .key = able->ifindex}};

	expect_sent(able, play_longest(node, script));
	script.step.key = unable->ifindex;
	play_longest(node, script);
	expect_xstat(node, "xdp_lost_too_long", 1);

	script.step = (struct script_step){SCRIPT_DEVMAP};
	fx_set_target("ports", 0, able->ifindex, NULL);
	expect_sent(able, play_longest(node, script));
	fx_set_target("ports", 0, able->ifindex, "at_port");
	play_longest(node, script);
	expect_xstat(node, "xdp_lost_second_program", 1);

	script.step.flags = BPF_F_BROADCAST;
	fx_set_target("ports", 1, node->ifindex, NULL);
	play_longest(node, script);
	expect_xstat(node, "xdp_lost_chained", 1);
	assert_int_equal(node_target(node, XDPMD_TARGET_PORT, able->id).frames, 2);
}

PORT_TEST(scattered_frames_reach_a_cpu)
{
	struct node *node =
		scatter_probe(NODE_OPTIONS(.program = "obey_in_pieces", .rx_queues = 2));

	node_start(node);
	fx_set_target("cpus", 1, FX_RING, NULL);
	for (uint32_t i = 0; i < FX_WINDOW; i++) {
		const struct script script = {i, {SCRIPT_CPUMAP, .key = 1}};
		const struct frame *frame = node_play(node, script, scatter_length_for(node, i));

		assert_int_equal(expect_passed(node, frame)->queue, 1);
	}
}

static void
check_socket(struct node *port, const char *devargs, bool takes_chains, const char *cause)
{
	struct node *socket =
		fx_socket(port, .devargs = devargs,
			  .pool = platform_pool(port->options.conf.rxmode.mtu < SCATTER_MTU
							? POOL_OTHER_TINY_BUFFERS
							: POOL_SOCKETS),
			  .conf.rxmode.offloads = takes_chains ? RTE_ETH_RX_OFFLOAD_SCATTER : 0);
	const struct script script = {.step = {SCRIPT_XSKMAP}, .meta = META};

	node_resume(socket);
	fx_set_target("sockets", 0, socket->ifindex, NULL);
	for (uint32_t i = 1; i <= FX_WINDOW; i++) {
		const struct frame *frame = play_longest(port, script);

		if (takes_chains) {
			frame = expect_passed(socket, frame);
			assert_ptr_equal(frame->pool, socket->options.pool);
			assert_int_equal(frame->meta, META);
		} else {
			expect_xstat(port, cause, i);
		}
		expect_passed(socket, node_play(port, script, FRAME_MIN));
		frame = play_longest(port, (struct script){i, {XDP_PASS}, .meta = META});
		frame = expect_passed(port, frame);
		assert_ptr_equal(frame->pool, port->options.pool);
		assert_int_equal(frame->meta, META);
	}
	node_close(socket);
	assert_true(rte_mempool_full(socket->options.pool));
}

PORT_TEST(scattered_frames_reach_a_copy_socket_that_takes_chains)
{
	struct node *port = scatter_port(.program = "obey_in_pieces");

	check_socket(port, "mode=copy", true, NULL);
	check_socket(port, "mode=copy", false, "xdp_lost_too_long");
}

PORT_TEST(scattered_frames_reach_a_zero_copy_socket_that_takes_chains)
{
	struct node *port = scatter_port(.program = "obey_in_pieces");

	check_socket(port, NULL, true, NULL);
	check_socket(port, NULL, false, "xdp_lost_chained");
}

static void
make_udp(struct frame *frame, uint32_t length)
{
	struct rte_ipv4_hdr *ip = (struct rte_ipv4_hdr *)&frame->bytes[RTE_ETHER_HDR_LEN];
	struct rte_udp_hdr *udp = (struct rte_udp_hdr *)(ip + 1);

	frame_make(frame, (struct script){length}, length);
	((struct rte_ether_hdr *)frame->bytes)->ether_type = RTE_BE16(RTE_ETHER_TYPE_IPV4);
	*ip = (struct rte_ipv4_hdr){
		.version_ihl = RTE_IPV4_VHL_DEF,
		.total_length = rte_cpu_to_be_16(length - RTE_ETHER_HDR_LEN),
		.next_proto_id = IPPROTO_UDP,
	};
	*udp = (struct rte_udp_hdr){
		.dgram_len = rte_cpu_to_be_16(length - RTE_ETHER_HDR_LEN - sizeof(*ip))};
	udp->dgram_cksum = rte_ipv4_udptcp_cksum(ip, udp);
	ip->hdr_checksum = rte_ipv4_cksum(ip);
}

PORT_TEST(scattered_frames_have_their_marks_and_times)
{
	struct node *node = scatter_port(.rx_ring = SCATTER_SMALL_RING,
					 .conf.rxmode.offloads = RTE_ETH_RX_OFFLOAD_CHECKSUM |
								 RTE_ETH_RX_OFFLOAD_TIMESTAMP);
	const bool stamps = node->info.rx_offload_capa & RTE_ETH_RX_OFFLOAD_TIMESTAMP;
	struct frame frame;

	for (uint32_t i = 0; i < FX_WINDOW; i++) {
		make_udp(&frame, scatter_length_for(node, i));
		frame.bytes[frame.length - 1] ^= i % 2;
		node_inject(node, &frame);

		const struct frame *passed = expect_passed(node, &frame);

		assert_int_equal(passed->flags & RTE_MBUF_F_RX_L4_CKSUM_MASK,
				 i % 2 ? RTE_MBUF_F_RX_L4_CKSUM_BAD : RTE_MBUF_F_RX_L4_CKSUM_GOOD);
		assert_int_equal(passed->timestamp > 0, stamps);
	}
}

PORT_TEST(scattered_frames_lose_their_tags_and_meet_the_vlan_filter)
{
	const uint64_t offloads = RTE_ETH_RX_OFFLOAD_VLAN_STRIP | RTE_ETH_RX_OFFLOAD_VLAN_FILTER;
	struct node *node = scatter_port(.conf.rxmode.offloads = offloads);
	struct frame frame, tagged;

	if ((node->info.rx_offload_capa & offloads) != offloads)
		skip_because("the MAC has no VLAN offloads");
	assert_ok(rte_eth_dev_vlan_filter(node->id, 5, true));
	for (uint8_t id = 0; id < FX_WINDOW; id++) {
		const size_t addresses = 2 * RTE_ETHER_ADDR_LEN;

		frame_make(&frame, (struct script){id}, scatter_longest(node));
		tagged = frame;
		memcpy(&tagged.bytes[addresses], (uint8_t[]){0x81, 0, 0, 5 + id % 2},
		       RTE_VLAN_HLEN);
		memcpy(&tagged.bytes[addresses + RTE_VLAN_HLEN], &frame.bytes[addresses],
		       frame.length - addresses);
		tagged.length += RTE_VLAN_HLEN;
		node_inject(node, &tagged);
		if (id % 2 == 0)
			assert_int_equal(expect_passed(node, &frame)->tag, 5);
	}
	scatter_expect_traffic(node);
}

PORT_TEST(scattered_frames_wake_their_queue)
{
	struct node *node = scatter_port(.rx_ring = SCATTER_SMALL_RING, .conf.intr_conf.rxq = 1);

	node_listen(node);
	for (uint32_t i = 0; i < FX_WINDOW; i++) {
		node_sleep(node, 0);
		expect_woken_for(node, 0,
				 node_play(node, (struct script){i}, scatter_length_for(node, i)));
	}
}

PORT_TEST(scattered_rx_follows_the_mtu_and_the_offload)
{
	struct node *node = scatter_port(.program = "obey_in_pieces");
	struct rte_eth_conf *conf = &node->options.conf;
	const uint32_t piece = scatter_piece(node);
	const uint16_t mtu = conf->rxmode.mtu;
	const uint16_t small = piece - RTE_ETHER_HDR_LEN - RTE_VLAN_HLEN - RTE_ETHER_CRC_LEN;
	const struct script script = {.step.action = XDP_PASS};

	assert_int_equal(rte_eth_dev_set_mtu(node->id, small), -EBUSY);
	node_stop(node);
	assert_ok(rte_eth_dev_set_mtu(node->id, small));
	node_resume(node);
	play_longest(node, script);
	assert_int_equal(expect_passed(node, node_play(node, script, small))->segments, 1);
	node_stop(node);
	assert_ok(rte_eth_dev_set_mtu(node->id, mtu));
	node_resume(node);
	scatter_expect_traffic(node);

	/* The queue stays as it was set up. */
	node_stop(node);
	conf->rxmode = (struct rte_eth_rxmode){.mtu = small};
	assert_ok(rte_eth_dev_configure(node->id, 1, 1, conf));
	node_resume(node);
	expect_passed(node, node_play(node, script, small));
	node_stop(node);
	assert_int_equal(rte_eth_dev_set_mtu(node->id, mtu), -EINVAL);
	assert_contains(platform_take_log(), "or the offload SCATTER");
	conf->rxmode = (struct rte_eth_rxmode){.mtu = mtu, .offloads = RTE_ETH_RX_OFFLOAD_SCATTER};
	assert_ok(rte_eth_dev_configure(node->id, 1, 1, conf));
	node_resume(node);
	scatter_expect_traffic(node);
}

PORT_TEST(scattered_rx_refuses_buffers_that_would_make_too_many_segments)
{
	struct node *node = scatter_probe(NODE_OPTIONS());

	if (node->options.conf.rxmode.mtu < SCATTER_MTU)
		skip_because("the MAC has no jumbo frames");
	assert_ok(rte_eth_dev_configure(node->id, 1, 1, &node->options.conf));
	assert_int_equal(rte_eth_rx_queue_setup(node->id, 0, FX_RING, SOCKET_ID_ANY, NULL,
						platform_pool(POOL_TINY_BUFFERS)),
			 -EINVAL);
	assert_contains(platform_take_log(), "need 832");
}

const struct port_case scatter_cases[] = {
	CASE(scattered_frames_meet_every_verdict, ON_EVERY_MAC_ROW),
	CASE(scattered_frames_have_no_segment_for_the_fcs, ON_EVERY_MAC_ROW),
	CASE(scattered_frames_grow_and_shrink, ON_EVERY_MAC_ROW),
	CASE(scattered_frames_that_are_dropped_spoil_no_others, ON_EVERY_MAC_ROW),
	CASE(scattered_frames_are_joined_or_aborted_for_a_program_that_knows_none,
	     ON_EVERY_MAC_ROW),
	CASE(scattered_frames_reach_the_ports_that_can_take_them, ON_EVERY_MAC_ROW),
	CASE(scattered_frames_reach_a_cpu, ON_EVERY_MAC),
	CASE(scattered_frames_reach_a_copy_socket_that_takes_chains, ON_EVERY_MAC_ROW),
	CASE(scattered_frames_reach_a_zero_copy_socket_that_takes_chains, ON_EVERY_MAC_ROW),
	CASE(scattered_frames_have_their_marks_and_times, ON_EVERY_MAC_ROW),
	CASE(scattered_frames_lose_their_tags_and_meet_the_vlan_filter, ON_EVERY_MAC),
	CASE(scattered_frames_wake_their_queue, ON_EVERY_MAC_ROW),
	CASE(scattered_rx_follows_the_mtu_and_the_offload, ON_EVERY_MAC),
	CASE(scattered_rx_refuses_buffers_that_would_make_too_many_segments, ON_EVERY_MAC),
	{NULL},
};
