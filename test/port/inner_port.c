/* SPDX-License-Identifier: BSD-3-Clause */

/* What only net_xdp does: queues and settings of its inner port, and frames of any shape. */

#include "port/cases.h"

#define SEGMENT 500
#define LONG_FRAME 4000

static const struct rte_eth_conf scattered = {
	.rxmode = {.mtu = LONG_FRAME, .offloads = RTE_ETH_RX_OFFLOAD_SCATTER},
};

PORT_TEST(queues_and_settings_pass_through)
{
	const struct rte_eth_conf conf = {
		.rxmode = {.mq_mode = RTE_ETH_MQ_RX_RSS, .offloads = RTE_ETH_RX_OFFLOAD_IPV4_CKSUM},
		.rx_adv_conf.rss_conf.rss_hf = RTE_ETH_RSS_IPV4,
	};
	struct node *node =
		fx_port(.program = "obey", .rx_queues = 3, .tx_queues = 3, .conf = conf);
	const struct rte_eth_dev_data *inner = node->cable->dev->data;
	struct rte_ether_addr address;
	struct frame frame;

	assert_int_equal(inner->nb_rx_queues, CABLE_QUEUES);
	assert_int_equal(inner->dev_conf.rxmode.offloads, conf.rxmode.offloads);
	assert_int_equal(inner->dev_conf.rx_adv_conf.rss_conf.rss_hf, RTE_ETH_RSS_IPV4);
	assert_false(node->info.rx_offload_capa & RTE_ETH_RX_OFFLOAD_KEEP_CRC);
	assert_false(node->info.tx_offload_capa & RTE_ETH_TX_OFFLOAD_MBUF_FAST_FREE);
	assert_ok(rte_eth_macaddr_get(node->id, &address));
	assert_memory_equal(&address, inner->mac_addrs, sizeof(address));

	frame_make(&frame, (struct script){1, {XDP_TX}, .options = SCRIPT_REPORT}, 100);
	frame.queue = 1;
	node_inject(node, &frame);
	frame_script(&frame)->seen = (struct script_seen){100, node->ifindex, .queue = 1};
	assert_int_equal(expect_sent(node, &frame)->queue, 1);
	assert_int_equal(node_xstat(node, "rx_q1_packets"), 1);
}

PORT_TEST(a_socket_is_bound_to_one_of_the_queues)
{
	struct node *port = fx_port(.program = "obey", .rx_queues = 2, .tx_queues = 2);
	struct node *socket = fx_socket(port, .devargs = "queue=1");
	struct frame frame;

	node_resume(socket);
	fx_set_target("sockets", 0, socket->ifindex, NULL);
	frame = *node_play(port, (struct script){1, {SCRIPT_XSKMAP}}, 100);
	expect_xstat(port, "xdp_lost_no_target", 1);
	frame.queue = 1;
	node_inject(port, &frame);
	expect_passed(socket, &frame);
	node_transmit(socket, 0, frame_to_mbuf(&frame, socket->options.pool, 0));
	assert_int_equal(expect_sent(port, &frame)->queue, 1);
}

PORT_TEST(a_chain_is_joined_for_a_program_that_knows_none)
{
	struct node *node = fx_port(.program = "obey", .conf = scattered);
	struct script script = {.step.action = XDP_PASS};

	node->cable->segment_size = SEGMENT;
	assert_int_equal(expect_passed(node, node_play(node, script, FRAME_FULL))->segments, 1);
	node_play(node, script, LONG_FRAME);
	expect_xstat(node, "xdp_aborted_unfit_frame", 1);
	assert_ok(xdpmd_port_detach(node->id));
	assert_int_equal(expect_passed(node, node_play(node, script, LONG_FRAME))->segments,
			 LONG_FRAME / SEGMENT);
}

PORT_TEST(a_frags_program_sees_chains)
{
	struct node *node = fx_port(.program = "obey_in_pieces", .conf = scattered);
	struct node *able = fx_port(.conf = scattered);
	struct node *unable = fx_port();
	struct script script = {.step.action = XDP_PASS, .options = SCRIPT_REPORT};

	node->cable->segment_size = SEGMENT;

	struct frame *frame = node_play(node, script, LONG_FRAME);

	frame_script(frame)->seen = (struct script_seen){LONG_FRAME, node->ifindex};
	assert_int_equal(expect_passed(node, frame)->segments, LONG_FRAME / SEGMENT);

	script = (struct script){.step.action = XDP_TX, .head = -200, .tail = -1200};
	expect_sent(node, node_play(node, script, LONG_FRAME));
	script.step = (struct script_step){SCRIPT_IFINDEX, .key = able->ifindex};
	expect_sent(able, node_play(node, script, LONG_FRAME));
	node_play(node, (struct script){.step.action = XDP_DROP}, LONG_FRAME);

	node_play(node, (struct script){.step = {SCRIPT_IFINDEX, .key = unable->ifindex}}, 1000);
	fx_set_target("ports", 0, node->ifindex, NULL);
	fx_set_target("ports", 1, able->ifindex, NULL);
	node_play(node, (struct script){.step = {SCRIPT_DEVMAP, BPF_F_BROADCAST}}, 1000);
	expect_xstat(node, "xdp_lost_chained", 2);
}

PORT_TEST(a_program_does_not_write_to_a_buffer_that_others_share)
{
	struct node *node = fx_port(.program = "stamp_a");
	struct frame frame, stamped, kept;

	frame_make(&frame, (struct script){1}, 100);
	stamped = frame;
	frame_script(&stamped)->stamp = 'a';

	struct rte_mbuf *original = frame_to_mbuf(&frame, platform_pool(POOL_APPLICATION), 0);

	node->cable->handout = rte_pktmbuf_clone(original, platform_pool(POOL_APPLICATION));
	expect_passed(node, &stamped);
	rte_mbuf_refcnt_update(original, 1);
	node->cable->handout = original;
	expect_passed(node, &stamped);
	frame_from_mbuf(&kept, original);
	rte_pktmbuf_free(original);
	assert_memory_equal(kept.bytes, frame.bytes, frame.length);
}

PORT_TEST(a_frame_with_no_head_room_gets_that_of_the_kernel)
{
	struct node *node = fx_port(.program = "obey");
	struct frame frame;

	frame_make(&frame, (struct script){1, {XDP_TX}, .head = -216}, 100);

	struct rte_mbuf *mbuf = frame_to_mbuf(&frame, node->options.pool, 0);

	memmove(mbuf->buf_addr, frame.bytes, frame.length);
	mbuf->data_off = 0;
	mbuf->ol_flags = RTE_MBUF_F_TX_IP_CKSUM;
	node->cable->handout = mbuf;
	frame_obey(&frame);
	assert_int_equal(expect_sent(node, &frame)->flags, 0);
}

PORT_TEST(a_request_for_a_reset_is_passed_on)
{
	struct node *node = fx_port();

	node_watch(node, RTE_ETH_EVENT_INTR_RESET);
	rte_eth_dev_callback_process(node->cable->dev, RTE_ETH_EVENT_INTR_RESET, NULL);
	fx_until(node_events(node, RTE_ETH_EVENT_INTR_RESET) == 1);
}

PORT_TEST(packet_types_are_those_of_the_inner_port)
{
	struct node *node = fx_port(.program = "pass");
	uint32_t types[2];

	assert_int_equal(rte_eth_dev_get_supported_ptypes(node->id, RTE_PTYPE_ALL_MASK, types, 2),
			 1);
	assert_int_equal(types[0], RTE_PTYPE_L2_ETHER);
	for (uint32_t mask = RTE_PTYPE_L2_MASK, i = 0; i < 2; mask = 0, i++) {
		assert_ok(rte_eth_dev_set_ptypes(node->id, mask, types, RTE_DIM(types)));
		assert_int_equal(types[0], RTE_PTYPE_L2_ETHER & mask);
		assert_int_equal(
			expect_passed(node, node_play(node, (struct script){i}, 100))->packet_type,
			types[0]);
	}
}

static struct node *
stack_on(const struct node *lower)
{
	struct node *upper = node_reserve(NODE_OPTIONS(.row = row_of_type(0)));

	assert_ok(node_try_probe(upper, fx_format("port=%s", lower->name)));
	return node_start(upper);
}

static void
unstack(struct node *upper, struct node *lower)
{
	node_close(upper);
	lower->open = false;
	assert_int_equal(rte_eth_dev_count_total(), 0);
}

PORT_TEST(the_inner_statistics_follow_under_names_of_their_own)
{
	struct node *lower = node_probe(NODE_OPTIONS(.program = "pass"));
	struct node *upper = stack_on(lower);
	struct rte_eth_xstat_name names[512];
	struct rte_eth_xstat values[RTE_DIM(names)];
	int count = rte_eth_xstats_get_names(upper->id, names, RTE_DIM(names));

	fx_attach(upper, "bounce");
	for (uint32_t i = 0; i < 7; i++)
		expect_sent(lower, node_play(lower, (struct script){i}, 100));
	assert_int_equal(node_xstat(upper, "xdp_tx"), 7);
	assert_int_equal(node_xstat(upper, "xdp_pass"), 0);
	assert_int_equal(node_xstat(upper, "inner_xdp_pass"), 7);
	if (fx_row->type->is_mac)
		assert_int_equal(node_xstat(upper, "model_violations"), 0);

	for (int room = 0; room <= count; room += room + 9 < count ? 9 : 1)
		assert_int_equal(rte_eth_xstats_get(upper->id, values, room), count);
	for (int i = 0; i < count; i++) {
		assert_int_equal(values[i].id, i);
		for (int j = 0; j < i; j++)
			assert_string_not_equal(names[i].name, names[j].name);
	}
	assert_ok(rte_eth_xstats_reset(upper->id));
	assert_int_equal(node_xstat(upper, "inner_xdp_pass") + node_xstat(upper, "xdp_tx"), 0);
	unstack(upper, lower);
}

PORT_TEST(the_clock_is_that_of_the_inner_port)
{
	struct node *lower = node_probe(NODE_OPTIONS());
	struct node *upper = stack_on(lower);
	struct timespec time = {.tv_sec = 1000};
	struct frame frame;

	assert_ok(rte_eth_timesync_enable(upper->id));
	assert_ok(rte_eth_timesync_write_time(upper->id, &time));
	assert_ok(rte_eth_timesync_adjust_time(upper->id, INT64_C(500) * NS_PER_S));
	assert_ok(rte_eth_timesync_read_time(lower->id, &time));
	assert_in_range(time.tv_sec, 1500, 1600);
	time.tv_sec = 0;
	assert_ok(rte_eth_timesync_read_time(upper->id, &time));
	assert_in_range(time.tv_sec, 1500, 1600);

	frame_make(&frame, (struct script){1}, 100);

	struct rte_mbuf *mbuf = frame_to_mbuf(&frame, upper->options.pool, 0);

	mbuf->ol_flags = RTE_MBUF_F_TX_IEEE1588_TMST;
	node_transmit(upper, 0, mbuf);
	expect_sent(lower, &frame);
	time.tv_sec = 0;
	fx_until(rte_eth_timesync_read_tx_timestamp(upper->id, &time) == 0);
	assert_in_range(time.tv_sec, 1500, 1600);
	unstack(upper, lower);
}

PORT_TEST(ports_stack_with_a_program_each)
{
	struct node *lower = node_probe(NODE_OPTIONS(.program = "stamp_a"));
	struct node *upper = stack_on(lower);

	fx_attach(upper, "bounce");

	struct frame *frame = node_play(lower, (struct script){1}, 100);

	frame_script(frame)->stamp = 'a';
	expect_sent(lower, frame);
	unstack(upper, lower);
}

const struct port_case inner_port_cases[] = {
	CASE(queues_and_settings_pass_through, ON_NET_XDP),
	CASE(a_socket_is_bound_to_one_of_the_queues, ON_NET_XDP),
	CASE(a_chain_is_joined_for_a_program_that_knows_none, ON_NET_XDP),
	CASE(a_frags_program_sees_chains, ON_NET_XDP),
	CASE(a_program_does_not_write_to_a_buffer_that_others_share, ON_NET_XDP),
	CASE(a_frame_with_no_head_room_gets_that_of_the_kernel, ON_NET_XDP),
	CASE(a_request_for_a_reset_is_passed_on, ON_NET_XDP),
	CASE(packet_types_are_those_of_the_inner_port, ON_NET_XDP),
	CASE(the_inner_statistics_follow_under_names_of_their_own, ON_EVERY_TYPE),
	CASE(the_clock_is_that_of_the_inner_port, ON_EVERY_TSNEP_ROW),
	CASE(ports_stack_with_a_program_each, ON_EVERY_TYPE),
	{NULL},
};
