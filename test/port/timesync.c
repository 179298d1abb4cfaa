/* SPDX-License-Identifier: BSD-3-Clause */

/* The IEEE 1588 clock and the times of PTP messages, on the MACs that have them. */

#include <rte_time.h>

#include "port/cases.h"

#define SECOND UINT64_C(1000000000)
#define MINUTE (60 * SECOND)
#define MESSAGE RTE_MBUF_F_RX_IEEE1588_PTP
#define EVENT (RTE_MBUF_F_RX_IEEE1588_PTP | RTE_MBUF_F_RX_IEEE1588_TMST)
#define SYNC 0
#define FOLLOW_UP 8
/* How many times of received messages a port keeps. */
#define KEPT 64

static struct node *
port_with_clock(uint64_t offloads)
{
	struct node *node = node_probe(NODE_OPTIONS(.conf.rxmode.offloads = offloads));

	if (!(node->info.rx_offload_capa & RTE_ETH_RX_OFFLOAD_TIMESTAMP)) {
		assert_int_equal(rte_eth_timesync_enable(node->id), -ENOTSUP);
		skip_because("the MAC has no clock");
	}
	return node_start(node);
}

static uint64_t
clock_of(const struct node *node)
{
	struct timespec time;

	assert_ok(rte_eth_timesync_read_time(node->id, &time));
	return rte_timespec_to_ns(&time);
}

PORT_TEST(timestamps_follow_the_clock_that_was_set)
{
	struct node *node = port_with_clock(RTE_ETH_RX_OFFLOAD_TIMESTAMP);
	const uint64_t start = 1700000000 * SECOND;
	struct timespec time = rte_ns_to_timespec(start + 60 * MINUTE);
	struct frame *frame;
	uint64_t received;

	assert_ok(rte_eth_timesync_enable(node->id));
	assert_ok(rte_eth_timesync_write_time(node->id, &time));
	assert_ok(rte_eth_timesync_adjust_time(node->id, -(int64_t)(60 * MINUTE)));
	frame = node_play(node, (struct script){1}, FRAME_MIN);
	received = expect_passed(node, frame)->timestamp;
	assert_in_range(received, start, clock_of(node));
	assert_in_range(clock_of(node), received, start + 10 * MINUTE);

	for (int asks = 0; asks <= 1; asks++) {
		struct rte_mbuf *mbuf = frame_to_mbuf(frame, platform_pool(POOL_APPLICATION), 32);

		assert_int_equal(rte_eth_timesync_read_tx_timestamp(node->id, &time), -EINVAL);
		mbuf->ol_flags |= asks ? RTE_MBUF_F_TX_IEEE1588_TMST : 0;
		node_transmit(node, 0, mbuf);
		expect_sent(node, frame);
	}
	fx_until(rte_eth_timesync_read_tx_timestamp(node->id, &time) == 0);
	assert_in_range(rte_timespec_to_ns(&time), received, clock_of(node));
	assert_int_equal(rte_eth_timesync_read_tx_timestamp(node->id, &time), -EINVAL);
}

PORT_TEST(the_clock_refuses_times_that_it_cannot_hold)
{
	struct node *node = port_with_clock(0);
	const struct timespec wrong[] = {{-1}, {0, -1}, {0, SECOND}};

	assert_ok(rte_eth_timesync_enable(node->id));
	assert_ok(rte_eth_timesync_write_time(node->id, &(struct timespec){3600, SECOND - 1}));
	for (size_t i = 0; i < RTE_DIM(wrong); i++)
		assert_int_equal(rte_eth_timesync_write_time(node->id, &wrong[i]), -ERANGE);
	assert_int_equal(rte_eth_timesync_adjust_time(node->id, -(int64_t)(120 * MINUTE)), -ERANGE);
	assert_int_equal(rte_eth_timesync_adjust_time(node->id, INT64_MIN), -ERANGE);
	assert_int_equal(rte_eth_timesync_adjust_time(node->id, INT64_MAX), -ERANGE);
	assert_ok(rte_eth_timesync_adjust_time(node->id, 60 * MINUTE + SECOND - 1));
	assert_in_range(clock_of(node), 120 * MINUTE + 2 * SECOND - 2, 130 * MINUTE);
}

/* What comes between the addresses and a message. */
static const struct carrier {
	bool is_ptp;
	size_t length;
	uint8_t bytes[50];
} carriers[] = {
	{true, 2, {0x88, 0xf7}},
	{true, 6, {0x81, 0, 0, 5, 0x88, 0xf7}},
	{true, 30, {0x08, 0, 0x45, [11] = IPPROTO_UDP, [24] = 319 >> 8, 319 & 0xff}},
	{true, 50, {0x86, 0xdd, 0x60, [8] = IPPROTO_UDP, [44] = 320 >> 8, 320 & 0xff}},
	{false, 30, {0x08, 0, 0x45, [11] = IPPROTO_UDP, [24] = 321 >> 8, 321 & 0xff}},
	{false, 30, {0x08, 0, 0x45, [11] = IPPROTO_TCP, [24] = 319 >> 8, 319 & 0xff}},
	{false, 2, {0x88, 0xb5}},
};

static const struct frame *
receive(struct node *node, const struct carrier *carrier, uint8_t type)
{
	struct frame frame;

	frame_make(&frame, (struct script){0}, 120);
	memcpy(&frame.bytes[2 * RTE_ETHER_ADDR_LEN], carrier->bytes, carrier->length);
	frame.bytes[2 * RTE_ETHER_ADDR_LEN + carrier->length] = type;
	node_inject(node, &frame);
	return expect_passed(node, &frame);
}

/* 0 if there is none. */
static uint64_t
time_for(const struct node *node, uint32_t ticket)
{
	struct timespec time = {0};
	int result = rte_eth_timesync_read_rx_timestamp(node->id, &time, ticket);

	assert_true(result == 0 || result == -EINVAL);
	return rte_timespec_to_ns(&time);
}

PORT_TEST(ptp_messages_are_marked_while_timesync_is_on)
{
	struct node *node = port_with_clock(0);

	fx_attach(node, "pass");
	assert_int_equal(receive(node, carriers, SYNC)->flags & EVENT, 0);
	assert_ok(rte_eth_timesync_enable(node->id));
	for (size_t i = 0; i < 2 * RTE_DIM(carriers); i++) {
		const struct carrier *carrier = &carriers[i % RTE_DIM(carriers)];

		if (i == RTE_DIM(carriers)) {
			node_stop(node);
			node_resume(node);
		}

		uint64_t before = clock_of(node);

		assert_int_equal(receive(node, carrier, SYNC)->flags & EVENT,
				 carrier->is_ptp ? EVENT : 0);

		uint64_t after = clock_of(node);

		assert_int_equal(receive(node, carrier, FOLLOW_UP)->flags & EVENT,
				 carrier->is_ptp ? MESSAGE : 0);
		if (carrier->is_ptp)
			assert_in_range(time_for(node, 0), before, after);
		assert_int_equal(time_for(node, 0), 0);
	}
	assert_ok(rte_eth_timesync_disable(node->id));
	assert_int_equal(receive(node, carriers, SYNC)->flags & EVENT, 0);
}

PORT_TEST(a_ticket_gives_the_time_of_its_own_message_or_none)
{
	struct node *node = port_with_clock(RTE_ETH_RX_OFFLOAD_TIMESTAMP);
	uint16_t tickets[2 * KEPT];
	uint64_t times[2 * KEPT];

	assert_ok(rte_eth_timesync_enable(node->id));
	for (size_t i = 0; i < RTE_DIM(tickets); i++) {
		const struct frame *frame = receive(node, carriers, SYNC);

		tickets[i] = frame->ticket;
		times[i] = frame->timestamp;
		assert_int_not_equal(times[i], 0);
	}
	assert_int_equal(time_for(node, receive(node, carriers, FOLLOW_UP)->ticket), 0);
	for (size_t i = 0; i < RTE_DIM(tickets); i++) {
		assert_int_equal(time_for(node, tickets[i]), i < KEPT ? 0 : times[i]);
		assert_int_equal(time_for(node, tickets[i]), 0);
	}
}

const struct port_case timesync_cases[] = {
	CASE(timestamps_follow_the_clock_that_was_set, ON_EVERY_MAC_ROW),
	CASE(the_clock_refuses_times_that_it_cannot_hold, ON_EVERY_MAC),
	CASE(ptp_messages_are_marked_while_timesync_is_on, ON_EVERY_MAC_ROW),
	CASE(a_ticket_gives_the_time_of_its_own_message_or_none, ON_EVERY_MAC_ROW),
	{NULL},
};
