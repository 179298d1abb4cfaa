/* SPDX-License-Identifier: BSD-3-Clause */

/* The rings of the dwmac model: starting, tails, descriptors, addresses, stopping and caches. */

#include "model/dwmac/driver.h"

#define ALL UINT32_MAX

/* A change to a register, or to a word of a descriptor. */
struct mistake {
	uint32_t where, clear, set;
	const char *words;
	bool by_linux;
};

static void
assert_verdict(const struct mistake *mistake)
{
	if (fixture.model->lenient && mistake->by_linux)
		fixture_assert_clean();
	else
		fixture_assert_refused(mistake->words);
}

MODEL_TEST(rings_start_only_when_set_up)
{
	static const struct mistake mistakes[] = {
		{C(DWMAC_RX_LIST_HIGH), 0, 0, "Rx channel 0: started without a new list address"},
		{C(DWMAC_TX_LIST_HIGH), 0, 0, "Tx channel 0: started without a new list address"},
		{C(DWMAC_RX_RING_LENGTH), ALL, 0, "without a ring length"},
		{C(DWMAC_TX_RING_LENGTH), ALL, 2, "without a ring length"},
		{C(DWMAC_RX_CONTROL), DWMAC_RING_BURST, 0, "burst length"},
		{C(DWMAC_TX_CONTROL), DWMAC_RING_BURST, 3 << 16, "burst length"},
		{C(DWMAC_RX_CONTROL), DWMAC_RX_BUFFER_SIZE, 0, "without RBSZ"},
		{C(DWMAC_RX_CONTROL), 0, 2 << 1, "RBSZ not aligned", true},
		{C(DWMAC_RX_LIST_LOW), 0, 4, "list not aligned"},
		{C(DWMAC_TX_LIST_LOW), ALL, 0xffffffc0, "across 4 GiB"},
		{Q(DWMAC_TXQ_MODE), 0, DWMAC_TXQ_UNITS, "exceed the FIFO"},
		{Q(DWMAC_RXQ_MODE), 0, DWMAC_RXQ_UNITS, "exceed the FIFO"},
	};

	for (size_t i = 0; i < 2 * COUNT(mistakes); i++) {
		const struct mistake *mistake = &mistakes[i / 2];

		bring_up_rk3588(i % 2);
		modify(mistake->where, mistake->clear, mistake->set);
		start_rings();
		assert_verdict(mistake);
	}
}

MODEL_TEST(running_rings_keep_their_shape)
{
	static const struct mistake mistakes[] = {
		{C(DWMAC_RX_LIST_LOW), 0, 0, "list address of channel 0 changed"},
		{C(DWMAC_TX_LIST_HIGH), 0, 0, "list address of channel 0 changed"},
		{C(DWMAC_TX_RING_LENGTH), 1, 0, "ring length of channel 0 changed"},
		{C(DWMAC_CONTROL), 0, DWMAC_CONTROL_SKIP, "DSL of channel 0 changed"},
		{C(DWMAC_RX_CONTROL), 0, 16 << 1, "RBSZ of channel 0 changed"},
		{C(DWMAC_TX_CONTROL), 0, DWMAC_TX_LONG_DESCRIPTORS, "EDSE of channel 0 changed"},
		{C(DWMAC_RX_TAIL), ALL, 3, "an index"},
		{C(DWMAC_TX_TAIL), 0, 8, "off a descriptor boundary"},
		{C(DWMAC_RX_TAIL), 0, 16 * (SLOTS + 1), "outside the ring"},
		{C(DWMAC_RX_TAIL), 0, 16 * SLOTS, "outside the ring", true},
		{C(DWMAC_RX_TAIL), 0, 16, "lacks OWN", true},
		{C(DWMAC_TX_TAIL), 0, 16, "lacks OWN", true},
		{DWMAC_RXQ_PRIORITIES(0), 0, 0x0406, "priority 2 is in two queues"},
	};

	for (size_t i = 0; i < 2 * COUNT(mistakes); i++) {
		const struct mistake *mistake = &mistakes[i / 2];

		bring_up_rk3588(i % 2);
		start_rings();
		modify(mistake->where, mistake->clear, mistake->set);
		assert_verdict(mistake);
	}
}

MODEL_TEST(frames_cross_over_many_laps)
{
	uint8_t frame[BUFFER_SIZE];

	for (int wide = 0; wide <= 1; wide++) {
		bring_up(&(struct model_config){.profile = wide ? "imx8mp" : "stm32mp1"});
		start_rings();
		for (unsigned int i = 0; i < 5 * SLOTS; i++) {
			uint32_t length = 14 + 38 * i;
			uint32_t *word = arm_tx(length, i);

			fixture_frame(frame, length, i);
			assert_true(accepts(frame, length));
			assert_memory_equal(fixture_pointer(buffer_of(&rx_ring, i)), frame, length);
			assert_int_equal(slot_of(&rx_ring, i)[3] & DWMAC_FRAME_LENGTH, length + 4);
			fixture_assert_sent(0, length, i);
			assert_int_equal(word[3], DWMAC_FIRST | DWMAC_LAST);
		}
	}
}

MODEL_TEST(the_tail_is_exclusive)
{
	start_rings();
	arm_rx();
	publish();
	arm_rx();
	fixture_receive(0, 60, 0);
	fixture_receive(0, 60, 1);
	assert_true(slot_of(&rx_ring, 1)[3] & DWMAC_OWN);
	assert_true(fixture_read(C(DWMAC_STATUS)) & DWMAC_STATUS_RX_EMPTY);
	assert_int_equal(fixture_read(C(DWMAC_RX_CURRENT)), rx_ring.address + 16);
	publish();
	fixture_run();
	assert_false(slot_of(&rx_ring, 1)[3] & DWMAC_OWN);
}

MODEL_TEST(a_ring_carries_one_less_than_its_slots)
{
	for (unsigned int published = 0; published < 2; published++) {
		bring_up_rk3588(false);
		start_rings();
		for (unsigned int i = 0; i < SLOTS; i++) {
			if (i == published)
				publish();
			arm_rx();
		}
		publish();
		fixture_assert_refused("full ring look empty");
	}
}

/* It owns every slot, starts with the tail outside, and later writes the current slot. */
MODEL_TEST(linux_may_fill_the_ring)
{
	bring_up_rk3588(true);
	for (unsigned int i = 0; i < SLOTS; i++)
		arm_rx();
	fixture_write(C(DWMAC_RX_TAIL), rx_ring.address + 16 * SLOTS);
	start_rings();
	for (unsigned int i = 0; i < 3 * SLOTS; i++) {
		fixture_receive(0, 60 + i, i);
		assert_int_equal(slot_of(&rx_ring, i)[3] & (DWMAC_OWN | DWMAC_FRAME_LENGTH),
				 64 + i);
		arm_rx();
		publish();
	}
}

MODEL_TEST(published_memory_belongs_to_the_device)
{
	uint32_t *word;

	start_rings();
	word = arm_rx();
	publish();
	word[0] += BUFFER_STRIDE;
	fixture_receive(0, 60, 0);
	fixture_assert_refused("published descriptor was changed");

	arm_tx(60, 0);
	publish();
	((uint8_t *)fixture_pointer(buffer_of(&tx_ring, 0)))[59]++;
	fixture_run();
	fixture_assert_refused("published buffer was changed");

	memcpy(arm_rx(), word, 3 * sizeof(*word));
	publish();
	fixture_assert_refused("write-back contents reused");
}

MODEL_TEST(wrong_tx_descriptors_are_refused)
{
	/* The frame has two descriptors: words 0 to 3, and 4 to 7. */
	static const struct mistake mistakes[] = {
		{3, DWMAC_FIRST, 0, "no FD at the start"},
		{7, 0, DWMAC_FIRST, "FD inside a frame"},
		{7, DWMAC_LAST, 0, "middle of a frame"},
		{7, DWMAC_LAST, DWMAC_CONTEXT, "context descriptor inside a frame"},
		{6, ALL, 0, "no data"},
		{3, 0, 1, "unequal to the buffer sum"},
		{4, ALL, 0x1000, "not mapped"},
		{1, 0, 1, "high word without EAME"},
		{2, 0, DWMAC_TX2_VLAN_INSERT << 14, "tag insertion without a context"},
		{3, 0, DWMAC_TX3_TSO, "TSE on a channel without it"},
	};
	uint8_t frame[100];

	fixture_frame(frame, sizeof(frame), 0);
	for (size_t i = 0; i < COUNT(mistakes); i++) {
		bring_up_rk3588(false);
		start_rings();

		uint32_t *word = arm_data(frame, 40, DWMAC_FIRST | 100) + mistakes[i].where;

		arm_data(frame + 40, 60, DWMAC_LAST | 100);
		*word = (*word & ~mistakes[i].clear) | mistakes[i].set;
		publish();
		fixture_run();
		assert_verdict(&mistakes[i]);
	}
}

MODEL_TEST(wrong_rx_descriptors_are_refused)
{
	start_rings();
	arm_rx()[0] = fixture.address + FIXTURE_MEMORY - BUFFER_SIZE + 16;
	publish();
	fixture_assert_refused("shorter than RBSZ");
	arm_rx();
	arm_rx()[0] -= BUFFER_STRIDE - BUFFER_SIZE + 16;
	publish();
	fixture_assert_refused("shorter than RBSZ");

	for (int split = 0; split <= 1; split++) {
		bring_up_rk3588(false);
		fixture_write(C(DWMAC_CONTROL), split ? DWMAC_CONTROL_SPLIT_HEADER : 0);
		start_rings();
		arm_rx()[3] &= split ? ALL : ~DWMAC_RX3_BUFFER1;
		publish();
		fixture_receive(0, 60, 0);
		fixture_assert_refused(split ? "SPH without buffer 2" : "no valid buffer");
	}
}

MODEL_TEST(wrong_addresses_stop_the_channel)
{
	for (int wide = 0; wide <= 1; wide++) {
		bring_up(&(struct model_config){.profile = "imx8mp"});
		start_rings();
		arm_rx()[1] = wide ? 4 : 1;
		arm_rx();
		publish();
		fixture_receive(0, 60, 0);
		fixture_assert_refused(wide ? "beyond 34 address bits" : "not mapped");
		assert_true(fixture_read(C(DWMAC_STATUS)) & DWMAC_STATUS_BUS_ERROR);
		fixture_receive(0, 60, 1);
		assert_true(slot_of(&rx_ring, 1)[3] & DWMAC_OWN);
	}
	bring_up(&(struct model_config){.profile = "imx8mp"});
	fixture_write(DWMAC_BUS_MODE, 0);
	start_rings();
	fixture_assert_refused("high word but without EAME");
}

MODEL_TEST(frames_need_a_queue_that_holds_them)
{
	static const struct mistake mistakes[] = {
		{DWMAC_RXQ_ENABLE, ALL, 0, "Rx queue 0, which is disabled"},
		{DWMAC_RXQ_CHANNEL_MAP(0), 0, 2, "missing channel"},
		{Q(DWMAC_RXQ_MODE), DWMAC_RXQ_UNITS, 0, "above Rx queue 0"},
		{Q(DWMAC_TXQ_MODE), DWMAC_TXQ_ENABLE, 0, "queue that is disabled"},
		{Q(DWMAC_TXQ_MODE), DWMAC_TXQ_UNITS, 0, "above its queue"},
		{Q(DWMAC_TXQ_MODE), DWMAC_TXQ_STORE_AND_FORWARD, 0, "CIC without TSF"},
	};

	for (size_t i = 0; i < COUNT(mistakes); i++) {
		bring_up_rk3588(false);
		modify(mistakes[i].where, mistakes[i].clear, mistakes[i].set);
		start_rings();
		arm_rx();
		arm_tx(300, 0)[3] |= DWMAC_TX3_CHECKSUM;
		publish();
		fixture_receive(0, 300, 0);
		assert_verdict(&mistakes[i]);
	}
}

static void
request_stop(void)
{
	modify(C(DWMAC_RX_CONTROL), DWMAC_RING_START, 0);
	modify(C(DWMAC_TX_CONTROL), DWMAC_RING_START, 0);
}

MODEL_TEST(a_stopping_ring_finishes_one_more_frame)
{
	uint32_t stopped = DWMAC_STATUS_RX_STOPPED | DWMAC_STATUS_TX_STOPPED;
	uint8_t frame[60];

	start_rings();
	fixture_frame(frame, sizeof(frame), 0);
	for (unsigned int i = 0; i < 2; i++) {
		arm_rx();
		arm_tx(60, i);
		assert_true(model_wire_push(fixture.model, 0, frame, sizeof(frame)));
	}
	publish();
	request_stop();
	model_release(fixture.model, buffer_of(&rx_ring, 1), 1);
	fixture_assert_refused("Rx channel 0: memory at");
	model_release(fixture.model, tx_ring.address, 1);
	fixture_assert_refused("freed before the channel has stopped");

	fixture_wait(C(DWMAC_STATUS), stopped, stopped);
	model_release(fixture.model, fixture.address, FIXTURE_MEMORY);
	fixture_assert_sent(0, 60, 0);
	fixture_assert_silent(0);
	assert_false(slot_of(&rx_ring, 0)[3] & DWMAC_OWN);
	assert_true(slot_of(&rx_ring, 1)[3] & DWMAC_OWN);
	fixture_assert_clean();
	start_rings();
	fixture_assert_refused("without a new list address");

	bring_up_rk3588(true);
	start_rings();
	request_stop();
	model_release(fixture.model, fixture.address, FIXTURE_MEMORY);
}

MODEL_TEST(a_ring_that_cannot_send_stops_after_a_flush)
{
	uint32_t *word = arm_tx(60, 0);

	modify(DWMAC_CONFIG, DWMAC_CONFIG_TX, 0);
	publish();
	start_rings();
	request_stop();
	fixture_run();
	assert_false(fixture_read(C(DWMAC_STATUS)) & DWMAC_STATUS_TX_STOPPED);
	assert_int_equal(fixture_read(Q(DWMAC_TXQ_DEBUG)), DWMAC_TXQ_NOT_EMPTY);
	modify(Q(DWMAC_TXQ_MODE), 0, DWMAC_TXQ_FLUSH);
	fixture_wait(Q(DWMAC_TXQ_MODE), DWMAC_TXQ_FLUSH, 0);
	assert_true(fixture_read(C(DWMAC_STATUS)) & DWMAC_STATUS_TX_STOPPED);
	assert_int_equal(word[3], DWMAC_FIRST | DWMAC_LAST | DWMAC_ERROR | DWMAC_TX3_FLUSHED);
	fixture_assert_silent(0);
}

static void
open_noncoherent(void)
{
	bring_up(&(struct model_config){.profile = "imx8mp", .noncoherent = true});
	start_rings();
}

MODEL_TEST(stale_cache_lines_show)
{
	open_noncoherent();
	arm_tx(60, 0);
	publish();
	fixture_assert_refused("descriptor was not cleaned");

	open_noncoherent();
	arm_tx(60, 0);
	model_cache_clean(fixture.model, tx_ring.address, 16);
	publish();
	fixture_assert_refused("buffer was not cleaned");

	/* Four descriptors share a line, so arming one undoes the write-back of its neighbour. */
	open_noncoherent();
	arm_rx();
	model_cache_clean(fixture.model, rx_ring.address, 16);
	publish();
	fixture_assert_clean();
	arm_rx();
	fixture_receive(0, 60, 0);
	fixture_assert_refused("under a dirty cache line");
	model_cache_invalidate(fixture.model, rx_ring.address, 16);
	assert_true(slot_of(&rx_ring, 0)[3] & DWMAC_OWN);
}
