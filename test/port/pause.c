/* SPDX-License-Identifier: BSD-3-Clause */

/* Flow control, on the MACs that have it. */

#include <linux/mii.h>

#include <rte_cycles.h>

#include "model/host/bus.h"
#include "port/cases.h"

#define CAP ADVERTISE_PAUSE_CAP
#define ASYM ADVERTISE_PAUSE_ASYM
#define QUANTUM_BITS 512
/* More than a ring and any FIFO hold. */
#define FLOOD (FX_RING + 40)

static struct frame *
pause_frame(const struct rte_ether_addr *source, uint16_t quanta)
{
	static struct frame frame;

	frame = (struct frame){.length = FRAME_MIN,
			       .bytes = {0x01, 0x80, 0xc2, 0, 0, 0x01, [12] = 0x88, 0x08, 0, 1,
					 quanta >> 8, quanta & 0xff}};
	memcpy(&frame.bytes[RTE_ETHER_ADDR_LEN], source, sizeof(*source));
	return &frame;
}

static struct rte_eth_fc_conf
flow_control_of(const struct node *node)
{
	struct rte_eth_fc_conf conf;

	assert_ok(rte_eth_dev_flow_ctrl_get(node->id, &conf));
	return conf;
}

static int
try_to_set(const struct node *node, struct rte_eth_fc_conf conf)
{
	return rte_eth_dev_flow_ctrl_set(node->id, &conf);
}

static void
set_mode(const struct node *node, enum rte_eth_fc_mode mode, bool negotiated)
{
	assert_ok(try_to_set(node, (struct rte_eth_fc_conf){.mode = mode, .autoneg = negotiated}));
	fx_until(node_link(node).link_status);
}

static struct node *
port_with_flow_control(uint32_t speeds)
{
	struct node *node = node_probe(NODE_OPTIONS(.conf.link_speeds = speeds));
	struct rte_eth_fc_conf conf = {.mode = RTE_ETH_FC_FULL};

	if (rte_eth_dev_flow_ctrl_get(node->id, &conf) == -ENOTSUP) {
		assert_int_equal(try_to_set(node, conf), -ENOTSUP);
		skip_because("the MAC has no flow control");
	}
	assert_int_equal(conf.mode, RTE_ETH_FC_NONE);
	return node_start(node);
}

/* Returns once the MAC has seen the frame. */
static void
pause_port(struct node *node, uint16_t quanta)
{
	uint64_t seen = node_xstat(node, "mac_rx_pause_frames");

	node_inject(node, pause_frame(&(struct rte_ether_addr){{2, 0, 0, 0, 0, 9}}, quanta));
	expect_xstat(node, "mac_rx_pause_frames", seen + 1);
}

static struct frame *
transmit(struct node *node)
{
	static struct frame frame;

	frame_make(&frame, (struct script){1}, FRAME_MIN);
	node_transmit(node, 0, frame_to_mbuf(&frame, platform_pool(POOL_APPLICATION), 0));
	return &frame;
}

/* A frame must take at least as long as the pause, and the pause frame reaches nobody. */
static void
assert_waits_out(struct node *node, uint16_t quanta)
{
	uint64_t start = rte_get_timer_cycles();

	pause_port(node, quanta);
	expect_sent(node, transmit(node));

	uint64_t microseconds = (rte_get_timer_cycles() - start) * US_PER_S / rte_get_timer_hz();

	/* The timer's rate is an estimate. */
	assert_true(microseconds >= 0.9 * quanta * QUANTUM_BITS / node_link(node).link_speed);
	expect_passed(node, node_play(node, (struct script){2}, FRAME_MIN));
}

PORT_TEST(flow_control_is_negotiated_as_the_standard_says)
{
	enum {
		NONE = RTE_ETH_FC_NONE,
		OBEY = RTE_ETH_FC_RX_PAUSE,
		SEND = RTE_ETH_FC_TX_PAUSE,
		FULL = RTE_ETH_FC_FULL,
	};
	static const struct {
		uint16_t partner;
		uint8_t results[4]; /* by the mode asked for */
	} rows[] = {
		{0, {NONE, NONE, NONE, NONE}},
		{ASYM, {[OBEY] = OBEY}},
		{CAP, {[OBEY] = OBEY, [FULL] = FULL}},
		{CAP | ASYM, {[OBEY] = OBEY, [SEND] = SEND, [FULL] = FULL}},
	};
	struct node *node = port_with_flow_control(0);

	for (size_t i = 0; i < RTE_DIM(rows); i++) {
		model_set_partner_pause(model_of_port(node->id), 0, rows[i].partner);
		for (unsigned int mode = NONE; mode <= FULL; mode++) {
			set_mode(node, mode, true);
			assert_int_equal(flow_control_of(node).mode, rows[i].results[mode]);
			set_mode(node, mode, false);
			assert_int_equal(flow_control_of(node).mode, mode);
		}
	}

	/* The setting outlives a stop, and follows a new partner. */
	node_stop(node);
	assert_ok(
		try_to_set(node, (struct rte_eth_fc_conf){.mode = RTE_ETH_FC_FULL, .autoneg = 1}));
	node_resume(node);
	assert_int_equal(flow_control_of(node).mode, FULL);
	model_set_partner_pause(model_of_port(node->id), 0, 0);
	fx_until(node_link(node).link_status && flow_control_of(node).mode == RTE_ETH_FC_NONE);
}

PORT_TEST(a_half_duplex_link_has_no_flow_control)
{
	struct node *node = port_with_flow_control(0);

	if (!(node->info.speed_capa & RTE_ETH_LINK_SPEED_100M_HD))
		skip_because("the MAC has no half duplex");
	node_stop(node);
	node->options.conf.link_speeds = RTE_ETH_LINK_SPEED_100M_HD;
	node_start(node);
	for (int negotiated = 0; negotiated <= 1; negotiated++) {
		set_mode(node, RTE_ETH_FC_FULL, negotiated);
		assert_int_equal(flow_control_of(node).mode, RTE_ETH_FC_NONE);
	}
}

PORT_TEST(bad_flow_control_settings_change_nothing)
{
	struct node *node = port_with_flow_control(0);

	set_mode(node, RTE_ETH_FC_FULL, true);
	assert_int_equal(try_to_set(node, (struct rte_eth_fc_conf){.mode = 4}), -EINVAL);
	assert_int_equal(try_to_set(node, (struct rte_eth_fc_conf){.high_water = 80}), -ENOTSUP);
	assert_contains(xdpmd_last_error(), "water marks");
	assert_int_equal(try_to_set(node, (struct rte_eth_fc_conf){.mac_ctrl_frame_fwd = 1}),
			 -ENOTSUP);
	if (strcmp(fx_row->type->driver, "net_dwmac") != 0) {
		assert_int_equal(try_to_set(node, (struct rte_eth_fc_conf){.pause_time = 4}),
				 -EINVAL);
		assert_contains(xdpmd_last_error(), "shortest pause time");
	}
	/* What was read can be written back, and the link does not notice. */
	assert_ok(try_to_set(node, flow_control_of(node)));
	assert_true(node_link(node).link_status);
	assert_int_equal(flow_control_of(node).mode, RTE_ETH_FC_FULL);
}

PORT_TEST(a_pause_frame_holds_up_sending_for_its_time)
{
	struct node *node = port_with_flow_control(0);

	set_mode(node, RTE_ETH_FC_RX_PAUSE, true);
	assert_waits_out(node, 40000);
}

/* At this speed the pause is longer than a Tx ring may otherwise stand still. */
PORT_TEST(a_long_pause_is_not_taken_for_a_stall)
{
	if (strcmp(fx_row->type->driver, "net_dwmac") != 0)
		skip_because("it takes seconds, and the watch is the same for every MAC");

	struct node *node = port_with_flow_control(RTE_ETH_LINK_SPEED_10M);

	node_watch(node, RTE_ETH_EVENT_INTR_RESET);
	set_mode(node, RTE_ETH_FC_RX_PAUSE, true);
	assert_waits_out(node, 48000);
	assert_int_equal(node_events(node, RTE_ETH_EVENT_INTR_RESET), 0);
}

/* The model reads its wire for a look at a descriptor too, which takes no frame. */
static bool
has_sent_without_a_poll(const struct node *node)
{
	rte_eth_rx_descriptor_status(node->id, 0, 0);
	return fifo_count(&node->cable->out) > 0;
}

static void
flood(struct node *node)
{
	node->polled = false;
	for (uint32_t i = 0; i < FLOOD; i++)
		node_play(node, (struct script){i}, FRAME_FULL);
}

static void
drain(struct node *node)
{
	struct frame frame;

	node->polled = true;
	for (uint32_t i = 0; i < FLOOD; i++) {
		frame_make(&frame, (struct script){i}, FRAME_FULL);
		expect_passed(node, &frame);
	}
}

PORT_TEST(a_full_ring_pauses_the_partner_until_it_is_polled)
{
	struct node *node = port_with_flow_control(RTE_ETH_LINK_SPEED_10M);
	uint16_t quanta = strcmp(fx_row->type->driver, "net_cpsw") == 0 ? UINT16_MAX : 0xfedc;
	struct rte_ether_addr address;
	struct frame frame;
	uint64_t sent = 1;

	assert_ok(rte_eth_macaddr_get(node->id, &address));
	assert_ok(try_to_set(node, (struct rte_eth_fc_conf){.mode = RTE_ETH_FC_TX_PAUSE,
							    .pause_time = quanta,
							    .autoneg = 1}));
	fx_until(node_link(node).link_status);
	flood(node);
	fx_until(has_sent_without_a_poll(node));
	expect_sent(node, pause_frame(&address, quanta));
	drain(node);
	/* Renewals may come first. */
	do {
		fx_until(fifo_pop(&node->cable->out, &frame));
		sent++;
	} while (memcmp(frame.bytes, pause_frame(&address, quanta)->bytes, FRAME_MIN) == 0);
	assert_memory_equal(frame.bytes, pause_frame(&address, 0)->bytes, FRAME_MIN);
	fx_until(node_xstat(node, "mac_tx_pause_frames") >= sent);

	set_mode(node, RTE_ETH_FC_RX_PAUSE, true);
	sent = node_xstat(node, "mac_tx_pause_frames");
	flood(node);
	for (int i = 0; i < FLOOD; i++)
		has_sent_without_a_poll(node);
	drain(node);
	assert_int_equal(node_xstat(node, "mac_tx_pause_frames"), sent);
}

const struct port_case pause_cases[] = {
	CASE(flow_control_is_negotiated_as_the_standard_says, ON_EVERY_MAC),
	CASE(a_half_duplex_link_has_no_flow_control, ON_EVERY_MAC),
	CASE(bad_flow_control_settings_change_nothing, ON_EVERY_MAC),
	CASE(a_pause_frame_holds_up_sending_for_its_time, ON_EVERY_MAC_ROW),
	CASE(a_long_pause_is_not_taken_for_a_stall, ON_EVERY_MAC),
	CASE(a_full_ring_pauses_the_partner_until_it_is_polled, ON_EVERY_MAC_ROW),
	{NULL},
};
