/* SPDX-License-Identifier: BSD-3-Clause */

/* Checksums, timestamps and hardware counters, wherever a port offers them. */

#include <rte_ip.h>
#include <rte_udp.h>

#include "port/base/backend.h"
#include "port/cases.h"

#define LENGTH 120
#define RX_CHECKSUMS (RTE_ETH_RX_OFFLOAD_IPV4_CKSUM | RTE_ETH_RX_OFFLOAD_UDP_CKSUM)
#define TX_CHECKSUMS (RTE_ETH_TX_OFFLOAD_IPV4_CKSUM | RTE_ETH_TX_OFFLOAD_UDP_CKSUM)
#define MARKS (RTE_MBUF_F_RX_IP_CKSUM_MASK | RTE_MBUF_F_RX_L4_CKSUM_MASK)

static struct rte_ipv4_hdr *
ip_of(struct frame *frame)
{
	return (struct rte_ipv4_hdr *)&frame->bytes[RTE_ETHER_HDR_LEN];
}

static struct rte_udp_hdr *
udp_of(struct frame *frame)
{
	return (struct rte_udp_hdr *)(ip_of(frame) + 1);
}

static void
make_udp(struct frame *frame)
{
	frame_make(frame, (struct script){0}, LENGTH);
	((struct rte_ether_hdr *)frame->bytes)->ether_type = RTE_BE16(RTE_ETHER_TYPE_IPV4);
	*ip_of(frame) = (struct rte_ipv4_hdr){
		.version_ihl = RTE_IPV4_VHL_DEF,
		.total_length = RTE_BE16(LENGTH - RTE_ETHER_HDR_LEN),
		.time_to_live = 64,
		.next_proto_id = IPPROTO_UDP,
		.src_addr = RTE_BE32(RTE_IPV4(10, 0, 2, 1)),
		.dst_addr = RTE_BE32(RTE_IPV4(10, 0, 2, 2)),
	};
	*udp_of(frame) = (struct rte_udp_hdr){
		.src_port = RTE_BE16(1000),
		.dst_port = RTE_BE16(2000),
		.dgram_len = RTE_BE16(LENGTH - RTE_ETHER_HDR_LEN - sizeof(struct rte_ipv4_hdr)),
	};
	udp_of(frame)->dgram_cksum = rte_ipv4_udptcp_cksum(ip_of(frame), udp_of(frame));
	ip_of(frame)->hdr_checksum = rte_ipv4_cksum(ip_of(frame));
}

/* Starts a port with those of the offloads that it has, or skips the case if it has none. */
static struct node *
port_with(uint64_t rx_offloads, uint64_t tx_offloads)
{
	struct node *node = node_probe(NODE_OPTIONS());
	struct rte_eth_conf *conf = &node->options.conf;

	conf->rxmode.offloads = rx_offloads & node->info.rx_offload_capa;
	conf->txmode.offloads = tx_offloads & node->info.tx_offload_capa;
	if ((conf->rxmode.offloads | conf->txmode.offloads) == 0)
		skip_because("the port has none of these offloads");
	return node_start(node);
}

static uint64_t
marks_for(struct node *node, const struct frame *frame)
{
	node_inject(node, frame);
	return expect_passed(node, frame)->flags & MARKS;
}

PORT_TEST(checksum_marks_are_true_and_do_not_outlive_a_rewrite)
{
	struct node *node = port_with(RX_CHECKSUMS, 0);
	uint64_t offloads = node->options.conf.rxmode.offloads;
	uint64_t good =
		(offloads & RTE_ETH_RX_OFFLOAD_IPV4_CKSUM ? RTE_MBUF_F_RX_IP_CKSUM_GOOD : 0) |
		(offloads & RTE_ETH_RX_OFFLOAD_UDP_CKSUM ? RTE_MBUF_F_RX_L4_CKSUM_GOOD : 0);
	struct frame frame;

	make_udp(&frame);
	assert_int_equal(marks_for(node, &frame), good);
	fx_attach(node, "pass");
	assert_int_equal(marks_for(node, &frame), good);

	udp_of(&frame)->dgram_cksum ^= 1;
	assert_false(marks_for(node, &frame) & RTE_MBUF_F_RX_L4_CKSUM_GOOD);
	ip_of(&frame)->hdr_checksum ^= 1;
	assert_false(marks_for(node, &frame) & RTE_MBUF_F_RX_IP_CKSUM_GOOD);

	/* The stamp falls in the IP header. */
	fx_attach(node, "stamp_a");
	make_udp(&frame);
	node_inject(node, &frame);
	frame_script(&frame)->stamp = 'a';

	/* Marks in software are made after the program. */
	uint64_t late = port_of(&rte_eth_devices[node->id])->software_offloads;

	assert_int_equal(
		expect_passed(node, &frame)->flags & MARKS,
		(late & RTE_ETH_RX_OFFLOAD_IPV4_CKSUM ? RTE_MBUF_F_RX_IP_CKSUM_BAD : 0) |
			(late & RTE_ETH_RX_OFFLOAD_UDP_CKSUM ? RTE_MBUF_F_RX_L4_CKSUM_BAD : 0));
}

PORT_TEST(checksums_are_inserted_on_request_and_never_for_a_program)
{
	struct node *node = port_with(0, TX_CHECKSUMS);
	uint64_t offloads = node->options.conf.txmode.offloads;
	uint64_t requests = RTE_MBUF_F_TX_IPV4;
	struct frame right, frame;

	make_udp(&right);
	frame = right;
	if (offloads & RTE_ETH_TX_OFFLOAD_IPV4_CKSUM) {
		requests |= RTE_MBUF_F_TX_IP_CKSUM;
		ip_of(&frame)->hdr_checksum = 0;
	}
	if (offloads & RTE_ETH_TX_OFFLOAD_UDP_CKSUM) {
		requests |= RTE_MBUF_F_TX_UDP_CKSUM;
		udp_of(&frame)->dgram_cksum = 0;
	}

	struct rte_mbuf *mbuf = frame_to_mbuf(&frame, node->options.pool, 0);

	mbuf->ol_flags = requests;
	mbuf->l2_len = RTE_ETHER_HDR_LEN;
	mbuf->l3_len = sizeof(struct rte_ipv4_hdr);
	assert_int_equal(rte_eth_tx_prepare(node->id, 0, &mbuf, 1), 1);
	node_transmit(node, 0, mbuf);
	expect_sent(node, &right);

	ip_of(&frame)->hdr_checksum = 0x1234;
	udp_of(&frame)->dgram_cksum = 0x5678;
	fx_attach(node, "bounce");
	for (uint32_t i = 0; i < 2 * FX_RING; i++) {
		node_inject(node, &frame);
		expect_sent(node, &frame);
	}
}

PORT_TEST(timestamps_reach_the_program_and_the_mbuf)
{
	struct node *node = port_with(RTE_ETH_RX_OFFLOAD_TIMESTAMP, 0);
	uint64_t last = 0, seen = 0, now = 0;
	uint32_t key = 0;

	fx_attach(node, "keep_timestamp");
	for (uint32_t i = 0; i < 2 * FX_RING; i++) {
		uint64_t time =
			expect_passed(node, node_play(node, (struct script){i}, 100))->timestamp;

		assert_ok(xdpmd_map_lookup(fx_map("tally"), &key, &seen));
		assert_int_equal(seen, time);
		assert_true(time > 0 && time >= last);
		last = time;
	}
	assert_ok(rte_eth_read_clock(node->id, &now));
	assert_true(now >= last);
}

PORT_TEST(hardware_counters_follow_the_traffic)
{
	struct node *node = fx_port(.program = "bounce");
	struct rte_eth_xstat_name names[512];
	int count = rte_eth_xstats_get_names(node->id, names, RTE_DIM(names));
	unsigned int frame_counters = 0, counters = 0;

	for (uint32_t i = 0; i < 37; i++)
		expect_sent(node, node_play(node, (struct script){i}, 100));
	node_stop(node);
	for (int i = 0; i < count; i++) {
		if (strncmp(names[i].name, "mac_", strlen("mac_")) != 0)
			continue;
		if (strstr(names[i].name, "error") != NULL)
			assert_int_equal(node_xstat(node, names[i].name), 0);
		counters += strstr(names[i].name, "good") != NULL;
		frame_counters += node_xstat(node, names[i].name) == 37;
	}
	if (counters == 0 && frame_counters == 0)
		skip_because("the device does not count good frames");
	assert_true(frame_counters > 0);
}

const struct port_case offload_cases[] = {
	CASE(checksum_marks_are_true_and_do_not_outlive_a_rewrite, ON_EVERY_ROW),
	CASE(checksums_are_inserted_on_request_and_never_for_a_program, ON_EVERY_ROW),
	CASE(timestamps_reach_the_program_and_the_mbuf, ON_EVERY_MAC_ROW),
	CASE(hardware_counters_follow_the_traffic, ON_EVERY_MAC_ROW),
	{NULL},
};
