/* SPDX-License-Identifier: BSD-3-Clause */

/* RSS in software. */

#include <rte_thash.h>

#include "port/cases.h"
#include "port/packets.h"

#define QUEUES 4
#define KEY_SIZE 40
#define TABLE_SIZE 128
#define FLOWS 96
#define ALL_TYPES (RTE_ETH_RSS_IP | RTE_ETH_RSS_UDP | RTE_ETH_RSS_TCP)

/* net_xdp leaves RSS to an inner port that has it, or several rings. */
static struct node *
rss_port(uint64_t types, uint16_t ring)
{
	struct node *node =
		node_reserve(NODE_OPTIONS(.program = "pass", .rx_queues = QUEUES, .rx_ring = ring));

	node->cable->is_simple = true;
	node->options.conf.rxmode.mq_mode = RTE_ETH_MQ_RX_RSS;
	node->options.conf.rxmode.offloads = RTE_ETH_RX_OFFLOAD_RSS_HASH;
	node->options.conf.rx_adv_conf.rss_conf.rss_hf = types;
	return node_start(node_plug(node));
}

static const struct frame *
play(struct node *node, struct packet packet)
{
	struct frame frame;

	packet_make(&frame, packet);
	node_inject(node, &frame);
	return expect_passed(node, &frame);
}

static void
expect_hash(struct node *node, struct packet packet, uint32_t hash)
{
	const struct frame *frame = play(node, packet);

	assert_true(frame->flags & RTE_MBUF_F_RX_RSS_HASH);
	assert_int_equal(frame->hash, hash);
	assert_int_equal(frame->queue, hash % TABLE_SIZE % QUEUES);
}

static void
expect_no_hash(struct node *node, struct packet packet)
{
	const struct frame *frame = play(node, packet);

	assert_false(frame->flags & RTE_MBUF_F_RX_RSS_HASH);
	assert_int_equal(frame->queue, 0);
}

static void
set_types(const struct node *node, uint64_t types)
{
	assert_ok(
		rte_eth_dev_rss_hash_update(node->id, &(struct rte_eth_rss_conf){.rss_hf = types}));
}

/* The first examples of the verification suite in Microsoft's specification. */
static const struct packet ipv4 = {"66.9.149.187", "161.142.100.80", IPPROTO_TCP, 2794, 1766};
static const struct packet ipv6 = {"3ffe:2501:200:1fff::7", "3ffe:2501:200:3::1", IPPROTO_TCP, 2794,
				   1766};
#define IPV4_ADDRESSES 0x323e8fc2
#define IPV4_WITH_PORTS 0x51ccc178
#define IPV6_ADDRESSES 0x2cc18cd5
#define IPV6_WITH_PORTS 0x40207d3d

PORT_TEST(hashes_are_those_of_the_specification)
{
	struct node *node = rss_port(ALL_TYPES, 0);
	struct packet v4 = ipv4, v6 = ipv6;

	expect_hash(node, v4, IPV4_WITH_PORTS);
	expect_hash(node, v6, IPV6_WITH_PORTS);
	v4.tagged = v4.options = v6.options = true;
	v4.protocol = v6.protocol = IPPROTO_UDP;
	expect_hash(node, v4, IPV4_WITH_PORTS);
	expect_hash(node, v6, IPV6_WITH_PORTS);
	v4.fragment = true;
	expect_hash(node, v4, IPV4_ADDRESSES);

	set_types(node, RTE_ETH_RSS_IP);
	expect_hash(node, ipv4, IPV4_ADDRESSES);
	expect_hash(node, ipv6, IPV6_ADDRESSES);
	set_types(node, RTE_ETH_RSS_UDP);
	expect_hash(node, v6, IPV6_WITH_PORTS);
	expect_no_hash(node, ipv6);
	expect_no_hash(node, v4);
	set_types(node, 0);
	expect_no_hash(node, v6);
}

static struct packet
flow(uint16_t number)
{
	return (struct packet){"192.0.2.1", "198.51.100.2", IPPROTO_UDP, 1000 + number,
			       53,	    20 + number};
}

static uint32_t
hash_of_flow(uint16_t number, const uint32_t *key)
{
	uint32_t input[] = {RTE_IPV4(192U, 0, 2, 1), RTE_IPV4(198U, 51, 100, 2),
			    (1000U + number) << 16 | 53};

	return rte_softrss(input, RTE_DIM(input), (const uint8_t *)key);
}

static void
inject_flows(struct node *node, uint16_t count)
{
	struct frame frame;

	for (uint16_t i = 0; i < count; i++) {
		packet_make(&frame, flow(i));
		node_inject(node, &frame);
	}
}

PORT_TEST(flows_are_spread_in_order_and_counted_where_they_arrive)
{
	struct node *node = rss_port(ALL_TYPES, 128);
	uint32_t key[KEY_SIZE / 4];
	struct rte_eth_rss_conf conf = {(uint8_t *)key, KEY_SIZE};
	uint64_t packets[QUEUES] = {0}, bytes[QUEUES] = {0};
	int last[QUEUES] = {-1, -1, -1, -1};
	struct frame frame, sent;

	assert_ok(rte_eth_dev_rss_hash_conf_get(node->id, &conf));
	inject_flows(node, FLOWS);
	fx_until(fifo_count(&node->passed) == FLOWS);
	while (fifo_pop(&node->passed, &frame)) {
		int number = frame.length - 62;

		packet_make(&sent, flow(number));
		assert_memory_equal(frame.bytes, sent.bytes, sent.length);
		assert_int_equal(frame.hash, hash_of_flow(number, key));
		assert_int_equal(frame.queue, frame.hash % QUEUES);
		assert_true(number > last[frame.queue]);
		last[frame.queue] = number;
		packets[frame.queue]++;
		bytes[frame.queue] += frame.length;
	}
	for (int round = 0; round < 2; round++) {
		for (unsigned int i = 0; i < QUEUES; i++) {
			assert_true(packets[i] > FLOWS / QUEUES / 2);
			assert_int_equal(node_xstat(node, fx_format("rx_q%u_packets", i)),
					 packets[i]);
			assert_int_equal(node_xstat(node, fx_format("rx_q%u_bytes", i)), bytes[i]);
		}
		/* The counters outlast RSS. */
		node_stop(node);
		node->options.conf = (struct rte_eth_conf){0};
		node_start(node);
	}
	assert_int_equal(node_stats(node).ipackets, FLOWS);
	assert_int_equal(node_xstat(node, "xdp_pass"), FLOWS);
	assert_int_equal(node_xstat(node, "xdp_redirect"), 0);
	expect_no_hash(node, flow(1));
}

static int
send_all_to(const struct node *node, uint16_t queue, uint16_t size)
{
	struct rte_eth_rss_reta_entry64 groups[TABLE_SIZE / RTE_ETH_RETA_GROUP_SIZE];

	for (unsigned int i = 0; i < TABLE_SIZE; i++) {
		groups[i / RTE_ETH_RETA_GROUP_SIZE].mask = UINT64_MAX;
		groups[i / RTE_ETH_RETA_GROUP_SIZE].reta[i % RTE_ETH_RETA_GROUP_SIZE] = queue;
	}
	return rte_eth_dev_rss_reta_update(node->id, groups, size);
}

PORT_TEST(the_key_and_the_table_change_on_a_running_port)
{
	struct node *node = rss_port(ALL_TYPES, 0);
	uint32_t key[KEY_SIZE / 4], read[KEY_SIZE / 4];
	struct rte_eth_rss_conf conf = {(uint8_t *)key, KEY_SIZE, RTE_ETH_RSS_UDP};
	struct rte_eth_rss_reta_entry64 groups[2] = {0};

	for (unsigned int i = 0; i < RTE_DIM(key); i++)
		key[i] = 0x9e3779b9 * (i + 1);
	assert_ok(rte_eth_dev_rss_hash_update(node->id, &conf));
	conf = (struct rte_eth_rss_conf){(uint8_t *)read, 16, RTE_ETH_RSS_IP};
	assert_int_equal(rte_eth_dev_rss_hash_update(node->id, &conf), -EINVAL);
	assert_int_equal(rte_eth_dev_rss_hash_conf_get(node->id, &conf), -EINVAL);
	conf.rss_key_len = KEY_SIZE;
	assert_ok(rte_eth_dev_rss_hash_conf_get(node->id, &conf));
	assert_memory_equal(read, key, KEY_SIZE);
	assert_int_equal(conf.rss_hf, RTE_ETH_RSS_UDP);
	for (uint16_t i = 0; i < 8; i++)
		expect_hash(node, flow(i), hash_of_flow(i, key));

	const uint32_t entry = hash_of_flow(0, key) % TABLE_SIZE, queue = (entry + 1) % QUEUES;

	groups[entry / 64].mask = RTE_BIT64(entry % 64);
	groups[entry / 64].reta[entry % 64] = queue;
	assert_ok(rte_eth_dev_rss_reta_update(node->id, groups, node->info.reta_size));
	assert_int_equal(send_all_to(node, QUEUES, TABLE_SIZE), -EINVAL);
	assert_int_equal(send_all_to(node, 1, TABLE_SIZE / 2), -EINVAL);
	assert_int_equal(play(node, flow(0))->queue, queue);
	groups[0].mask = groups[1].mask = UINT64_MAX;
	assert_ok(rte_eth_dev_rss_reta_query(node->id, groups, TABLE_SIZE));
	for (uint32_t i = 0; i < TABLE_SIZE; i++)
		assert_int_equal(groups[i / 64].reta[i % 64], i == entry ? queue : i % QUEUES);
}

PORT_TEST(what_a_queue_does_not_take_counts_as_missed)
{
	struct node *node = rss_port(ALL_TYPES, FX_RING);

	node->polled = false;
	assert_ok(send_all_to(node, 2, TABLE_SIZE));
	inject_flows(node, FLOWS);
	fx_until((node_poll_queue(node, 0), node_stats(node).ipackets == FLOWS));
	assert_int_equal(rte_eth_rx_queue_count(node->id, 2), FX_RING);
	assert_int_equal(node_stats(node).imissed, FLOWS - FX_RING);
	assert_int_equal(node_xstat(node, "rx_q2_errors"), FLOWS - FX_RING);
	assert_int_equal(node_xstat(node, "rx_q2_packets"), FX_RING);

	assert_ok(rte_eth_dev_rx_queue_stop(node->id, 2));
	assert_int_equal(node_stats(node).imissed, FLOWS);
	inject_flows(node, 1);
	fx_until((node_poll_queue(node, 0), node_stats(node).imissed == FLOWS + 1));
	assert_int_equal(fifo_count(&node->passed), 0);
	assert_int_equal(node_xstat(node, "xdp_redirect_errors"), 0);
}

static void
poll_first_queue(void *argument)
{
	const struct node *node = argument;
	struct rte_mbuf *mbufs[FX_WINDOW];

	rte_pktmbuf_free_bulk(mbufs, rte_eth_rx_burst(node->id, 0, mbufs, FX_WINDOW));
}

PORT_TEST(settings_change_while_another_lcore_spreads)
{
	struct node *node = rss_port(ALL_TYPES, 128);

	node->polled = false;
	assert_ok(send_all_to(node, 1, TABLE_SIZE));
	platform_launch(poll_first_queue, node);
	for (uint16_t i = 0; i < 24; i++) {
		inject_flows(node, 4);
		assert_ok(send_all_to(node, 1 + i % 2, TABLE_SIZE));
		set_types(node, i % 3 == 0 ? RTE_ETH_RSS_IP : ALL_TYPES);
	}
	fx_until((node_poll_queue(node, 1), node_poll_queue(node, 2),
		  fifo_count(&node->passed) == 24 * 4));
	platform_join();
	assert_int_equal(node_xstat(node, "rx_q0_packets"), 0);
}

const struct port_case rss_cases[] = {
	CASE(hashes_are_those_of_the_specification, ON_NET_XDP),
	CASE(flows_are_spread_in_order_and_counted_where_they_arrive, ON_EVERY_ROW),
	CASE(the_key_and_the_table_change_on_a_running_port, ON_EVERY_TYPE),
	CASE(what_a_queue_does_not_take_counts_as_missed, ON_EVERY_TYPE),
	CASE(settings_change_while_another_lcore_spreads, ON_NET_XDP),
	{NULL},
};
