/* SPDX-License-Identifier: BSD-3-Clause */

/* VLAN filtering, stripping and insertion, on the MACs that have them. */

#include "port/cases.h"

#define TAG_AT (2 * RTE_ETHER_ADDR_LEN)
#define STRIPPED (RTE_MBUF_F_RX_VLAN | RTE_MBUF_F_RX_VLAN_STRIPPED)
#define STRIP RTE_ETH_RX_OFFLOAD_VLAN_STRIP
#define FILTER RTE_ETH_RX_OFFLOAD_VLAN_FILTER

static struct node *
port_with(uint64_t rx_offloads, uint64_t tx_offloads)
{
	struct node *node = node_probe(NODE_OPTIONS(.conf.rxmode.offloads = rx_offloads,
						    .conf.txmode.offloads = tx_offloads));

	if (!(node->info.rx_offload_capa & STRIP))
		skip_because("the MAC has no VLAN offloads");
	return node_start(node);
}

/* Valid until the next call. */
static struct frame *
with_tag(const struct frame *plain, uint16_t type, uint16_t tag)
{
	static struct frame frame;
	const rte_be16_t words[] = {rte_cpu_to_be_16(type), rte_cpu_to_be_16(tag)};

	frame = *plain;
	memmove(&frame.bytes[TAG_AT + RTE_VLAN_HLEN], &frame.bytes[TAG_AT], frame.length - TAG_AT);
	memcpy(&frame.bytes[TAG_AT], words, sizeof(words));
	frame.length += RTE_VLAN_HLEN;
	return &frame;
}

static struct frame *
tagged(const struct frame *plain, uint16_t tag)
{
	return with_tag(plain, RTE_ETHER_TYPE_VLAN, tag);
}

/* The next frame, as the application and `keep_tag` see it. `tag` is -1 if it has lost none. */
static void
expect_with_tag(struct node *node, const struct frame *frame, int tag)
{
	const struct frame *passed = expect_passed(node, frame);
	uint64_t seen = 0;

	assert_int_equal(passed->flags & STRIPPED, tag < 0 ? 0 : STRIPPED);
	assert_int_equal(passed->tag, RTE_MAX(tag, 0));
	assert_ok(xdpmd_map_lookup(fx_map("tally"), &(uint32_t){0}, &seen));
	assert_int_equal(seen, (uint64_t)frame->length << 32 |
				       (tag < 0 ? 0 : (uint32_t)RTE_ETHER_TYPE_VLAN << 16 | tag));
}

PORT_TEST(a_stripped_tag_reaches_the_program_and_the_mbuf)
{
	struct node *node = port_with(STRIP | RTE_ETH_RX_OFFLOAD_TIMESTAMP, 0);
	struct frame plain, inner;

	fx_attach(node, "keep_tag");
	for (uint32_t i = 0; i < FX_RING; i++) {
		uint16_t tag = i * 1039;

		frame_make(&plain, (struct script){i}, i == 0 ? FRAME_FULL : frame_length_for(i));
		node_inject(node, tagged(&plain, tag));
		expect_with_tag(node, &plain, tag);
		node_inject(node, &plain);
		expect_with_tag(node, &plain, -1);
	}

	/* Only the outer tag goes, and only if it is a customer's. */
	frame_make(&plain, (struct script){1}, FRAME_MIN);
	inner = *tagged(&plain, 7);
	node_inject(node, tagged(&inner, 8));
	expect_with_tag(node, &inner, 8);
	node_inject(node, with_tag(&inner, RTE_ETHER_TYPE_QINQ, 8));
	expect_with_tag(node, with_tag(&inner, RTE_ETHER_TYPE_QINQ, 8), -1);

	/* As in Linux, a program sends the bytes that it has. */
	fx_attach(node, "bounce");
	node_inject(node, tagged(&plain, 7));
	expect_sent(node, &plain);
}

PORT_TEST(no_tag_is_lost_when_stripping_changes_under_a_waiting_frame)
{
	struct node *node = port_with(0, 0);
	struct frame plain;

	fx_attach(node, "keep_tag");
	frame_make(&plain, (struct script){1}, FRAME_MIN);
	for (int round = 0; round < 4; round++) {
		bool strips = round % 2;

		node->polled = false;
		node_inject(node, tagged(&plain, 7));
		fx_until(rte_eth_rx_descriptor_status(node->id, 0, 0) == RTE_ETH_RX_DESC_DONE);
		assert_ok(rte_eth_dev_set_vlan_offload(node->id,
						       strips ? 0 : RTE_ETH_VLAN_STRIP_OFFLOAD));
		node->polled = true;
		expect_with_tag(node, strips ? &plain : tagged(&plain, 7), strips ? 7 : -1);
	}
}

/* Frames keep their order, so an untagged one shows that the tagged one will not come. */
static void
assert_vlan(struct node *node, uint16_t tag, bool passes)
{
	bool strips = rte_eth_dev_get_vlan_offload(node->id) & RTE_ETH_VLAN_STRIP_OFFLOAD;
	struct frame plain;

	frame_make(&plain, (struct script){tag}, FRAME_MIN);
	node_inject(node, tagged(&plain, tag));
	if (passes)
		expect_passed(node, strips ? &plain : tagged(&plain, tag));
	expect_passed(node, node_play(node, (struct script){UINT32_MAX}, FRAME_MIN));
}

PORT_TEST(only_listed_vlans_reach_the_program)
{
	struct node *node = port_with(FILTER, 0);

	fx_attach(node, "pass");
	assert_vlan(node, 5, false);
	assert_ok(rte_eth_dev_vlan_filter(node->id, 5, 1));
	assert_ok(rte_eth_dev_vlan_filter(node->id, 4095, 1));
	/* These fill every bin of the hash, which alone would pass several. */
	for (uint16_t id = 0; id < 64; id++)
		assert_vlan(node, 0xa000 | id, id == 0 || id == 5);
	assert_int_equal(node_xstat(node, "xdp_pass"), 1 + 64 + 2);
	assert_in_range(node_xstat(node, "model_rx_dropped"), 48, 62);

	assert_ok(rte_eth_dev_set_vlan_offload(node->id, RTE_ETH_VLAN_FILTER_OFFLOAD |
								 RTE_ETH_VLAN_STRIP_OFFLOAD));
	node_stop(node);
	node_resume(node);
	for (uint16_t id = 4095 - 63; id <= 4095; id++)
		assert_vlan(node, id, id == 4095);
	assert_ok(rte_eth_dev_vlan_filter(node->id, 5, 0));
	assert_vlan(node, 5, false);
	assert_ok(rte_eth_dev_set_vlan_offload(node->id, 0));
	assert_vlan(node, 5, true);
}

static struct rte_mbuf *
to_be_tagged(const struct frame *frame, uint32_t segment_size, uint16_t tag)
{
	struct rte_mbuf *mbuf = frame_to_mbuf(frame, platform_pool(POOL_APPLICATION), segment_size);

	mbuf->ol_flags = RTE_MBUF_F_TX_VLAN;
	mbuf->vlan_tci = tag;
	return mbuf;
}

PORT_TEST(tags_are_inserted_on_request_and_never_for_a_program)
{
	struct node *node = port_with(0, RTE_ETH_TX_OFFLOAD_VLAN_INSERT);
	struct frame plain;

	fx_attach(node, "bounce");
	for (uint32_t i = 0; i < 2 * FX_RING; i++) {
		uint16_t tag = i * 1039;

		frame_make(&plain, (struct script){i}, i == 0 ? FRAME_FULL : frame_length_for(i));

		struct rte_mbuf *burst[] = {to_be_tagged(&plain, i % 3 * 300, tag),
					    to_be_tagged(&plain, 0, 1), to_be_tagged(&plain, 0, 2)};

		burst[1]->ol_flags = 0;
		assert_int_equal(rte_eth_tx_prepare(node->id, 0, burst, 3), 3);
		assert_int_equal(rte_eth_tx_burst(node->id, 0, burst, 3), 3);
		expect_sent(node, tagged(&plain, tag));
		expect_sent(node, &plain);
		expect_sent(node, tagged(&plain, 2));
		expect_sent(node, node_play(node, (struct script){i}, FRAME_MIN));
	}
	assert_int_equal(node_stats(node).oerrors, 0);

	/* The tag would make this one too long. */
	frame_make(&plain, (struct script){0}, FRAME_FULL + 1);

	struct rte_mbuf *mbuf = to_be_tagged(&plain, 0, 1);

	assert_int_equal(rte_eth_tx_prepare(node->id, 0, &mbuf, 1), 0);
	node_transmit(node, 0, mbuf);
	assert_int_equal(node_stats(node).oerrors, 1);
}

PORT_TEST(a_stop_frees_tagged_frames_that_never_left)
{
	struct node *node = port_with(0, RTE_ETH_TX_OFFLOAD_VLAN_INSERT);
	struct frame plain;
	struct rte_mbuf *mbuf;
	unsigned int taken = 0;

	assert_ok(rte_eth_dev_set_link_down(node->id));
	frame_make(&plain, (struct script){1}, FRAME_MIN);
	while (mbuf = to_be_tagged(&plain, 0, 1), rte_eth_tx_burst(node->id, 0, &mbuf, 1) == 1)
		taken++;
	rte_pktmbuf_free(mbuf);
	assert_int_equal(taken, (FX_RING - 1) / 2);
	assert_int_equal(rte_eth_tx_descriptor_status(node->id, 0, 2), RTE_ETH_TX_DESC_FULL);
	node_stop(node);
	assert_int_equal(node_stats(node).oerrors, taken);
}

const struct port_case vlan_cases[] = {
	CASE(a_stripped_tag_reaches_the_program_and_the_mbuf, ON_EVERY_MAC_ROW),
	CASE(no_tag_is_lost_when_stripping_changes_under_a_waiting_frame, ON_EVERY_MAC_ROW),
	CASE(only_listed_vlans_reach_the_program, ON_EVERY_MAC_ROW),
	CASE(tags_are_inserted_on_request_and_never_for_a_program, ON_EVERY_MAC_ROW),
	CASE(a_stop_frees_tagged_frames_that_never_left, ON_EVERY_MAC),
	{NULL},
};
