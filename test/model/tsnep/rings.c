/* SPDX-License-Identifier: BSD-3-Clause */

/* The descriptor protocol of the tsnep model, and the mistakes in it that the model refuses. */

#include "model/tsnep/driver.h"
#include "model/ether.h"

#define OWNER(value) ((uint32_t)(value) << TSNEP_DESC_OWNER_SHIFT)

static void
ring_and_expect(uint32_t doorbell, const char *words)
{
	command(doorbell);
	fixture_assert_silent(0);
	fixture_assert_refused(words);
}

static void
send_frames(unsigned int count)
{
	for (unsigned int i = 0; i < count; i++) {
		arm_tx(60, i);
		command(TSNEP_CTRL_TX_RUN);
		fixture_assert_sent(0, 60, i);
	}
}

MODEL_TEST(rx_stores_prefix_frame_and_fcs_over_many_laps)
{
	uint8_t frame[BUFFER_SIZE];

	for (unsigned int i = 0; i < 10 * SLOTS; i++) {
		uint32_t control = arm_rx(&rx_ring)->control;
		const uint8_t *buffer = fixture_pointer(buffer_of(&rx_ring, i));
		uint32_t length = 60 + 37 * i;

		command(TSNEP_CTRL_RX_RUN);
		fixture_receive(0, length, i);
		assert_int_equal(slot_of(&rx_ring, i)->result.status,
				 (control & TSNEP_DESC_OWNER) | (length + 20));
		fixture_frame(frame, length, i);
		assert_memory_equal(buffer + 16, frame, length);
		/* What the CRC of any frame with its FCS comes to. */
		assert_int_equal(model_crc32(buffer + 16, length + 4), 0x2144df1c);
	}
}

MODEL_TEST(tx_gathers_inlines_and_pads_over_many_laps)
{
	uint8_t frame[100];

	for (unsigned int i = 0; i < 10 * SLOTS; i++) {
		struct tsnep_slot *first = slot_of(&tx_ring, tx_ring.armed);
		uint32_t length = i % 3 == 0 ? 14 + i : sizeof(frame);

		fixture_frame(frame, length, i);
		if (i % 3 == 0) {
			arm_tx(length, i);
		} else {
			arm_fragment(&tx_ring, frame, 40, length, false)->control |=
				TSNEP_DESC_INLINE;
			memcpy(first->request.inline_data, frame, 40);
			arm_fragment(&tx_ring, frame + 40, 60, 0, true);
		}
		command(TSNEP_CTRL_TX_RUN);
		fixture_assert_sent(0, length, i);
		assert_int_equal(first->result.status, first->request.control & TSNEP_DESC_TX_TAG);
	}
}

MODEL_TEST(running_tx_waits_for_half_a_chain)
{
	uint8_t frame[100];

	arm_tx(60, 1);
	command(TSNEP_CTRL_TX_RUN);
	fixture_frame(frame, sizeof(frame), 2);
	arm_fragment(&tx_ring, frame, 50, 100, false);
	fixture_assert_sent(0, 60, 1);
	fixture_assert_silent(0);
	arm_fragment(&tx_ring, frame + 50, 50, 0, true);
	fixture_assert_sent(0, 100, 2);
}

MODEL_TEST(idle_engines_need_a_doorbell)
{
	send_frames(1);
	arm_tx(60, 7);
	fixture_assert_silent(0);
	command(TSNEP_CTRL_TX_RUN);
	fixture_assert_sent(0, 60, 7);

	command(TSNEP_CTRL_RX_RUN);
	fixture_receive(0, 60, 8);
	arm_rx(&rx_ring);
	fixture_run();
	assert_int_equal(slot_of(&rx_ring, 0)->result.status, 0);
	command(TSNEP_CTRL_RX_RUN);
	fixture_run();
	assert_int_equal(slot_of(&rx_ring, 0)->result.status, OWNER(1) | 80);
}

MODEL_TEST(heads_are_written_whole_with_restart_and_at_rest)
{
	fixture_write(TSNEP_PAIR(1) + TSNEP_TX_HEAD, tx_ring.address | 1);
	fixture_write(TSNEP_PAIR(1) + TSNEP_CTRL, TSNEP_CTRL_TX_RUN);
	fixture_assert_refused("before both halves");
	fixture_write(TSNEP_RX_HEAD, rx_ring.address);
	fixture_assert_refused("without the restart bit");
	command(TSNEP_CTRL_RX_RUN);
	add_ring(TSNEP_RX_HEAD);
	fixture_assert_refused("Rx head written while it runs");
	command(TSNEP_CTRL_RX_STOP);
	add_ring(TSNEP_RX_HEAD);
	fixture_assert_refused("Rx head written while it runs");
	fixture_wait(TSNEP_CTRL, TSNEP_CTRL_RX_RUN, 0);
	add_ring(TSNEP_RX_HEAD);
}

MODEL_TEST(bad_addresses_are_refused)
{
	fixture_write(TSNEP_RX_HEAD, (rx_ring.address + 0x80) | TSNEP_HEAD_RESTART);
	ring_and_expect(TSNEP_CTRL_RX_RUN, "not 256-byte aligned");
	assert_true(fixture_read(TSNEP_CTRL) & TSNEP_CTRL_RX_ERRORS);
	slot_of(&tx_ring, 1)->request.next += 0x80;
	ring_and_expect(TSNEP_CTRL_TX_RUN, "not 256-byte aligned");

	bring_up(NULL);
	fixture_write(TSNEP_RX_HEAD + TSNEP_HIGH_WORD, 0);
	ring_and_expect(TSNEP_CTRL_RX_RUN, "leads outside mapped memory");
	slot_of(&tx_ring, 3)->request.next += TSNEP_SLOT_SIZE;
	ring_and_expect(TSNEP_CTRL_TX_RUN, "do not form a circle");

	bring_up(NULL);
	arm_rx(&rx_ring)->buffer = fixture.address + FIXTURE_MEMORY - 64;
	ring_and_expect(TSNEP_CTRL_RX_RUN, "buffer is outside mapped memory");
	arm_tx(60, 0)->buffer &= UINT32_MAX;
	ring_and_expect(TSNEP_CTRL_TX_RUN, "buffer is outside mapped memory");
}

MODEL_TEST(counter_that_steps_once_a_lap_is_refused)
{
	send_frames(SLOTS - 1);
	arm_tx(60, 0)->control ^= OWNER(2) ^ OWNER(1);
	ring_and_expect(TSNEP_CTRL_TX_RUN, "taken twice");
}

MODEL_TEST(counter_that_skips_is_refused)
{
	send_frames(SLOTS - 1);
	arm_tx(60, 0)->control |= OWNER(3);
	ring_and_expect(TSNEP_CTRL_TX_RUN, "skips a value");
}

MODEL_TEST(stale_words_are_refused_at_the_first_doorbell)
{
	slot_of(&rx_ring, 2)->result.status = OWNER(1) | 80;
	ring_and_expect(TSNEP_CTRL_RX_RUN, "stale status");
	slot_of(&tx_ring, 2)->request.control = OWNER(1);
	ring_and_expect(TSNEP_CTRL_TX_RUN, "stale control word");
}

/* Slot 0 starts a frame, is then a second fragment, and at last meets its old counter again. */
MODEL_TEST(missing_user_flag_shows_with_mixed_fragment_counts)
{
	uint8_t frame[100];

	fixture_frame(frame, sizeof(frame), 0);
	while (tx_ring.armed < 5 * SLOTS) {
		if (tx_ring.armed % SLOTS == 3 && tx_ring.armed < 4 * SLOTS) {
			arm_fragment(&tx_ring, frame, 50, 100, false);
			arm_fragment(&tx_ring, frame + 50, 50, 0, true);
		} else {
			arm_tx(100, 0);
		}
		command(TSNEP_CTRL_TX_RUN);
		fixture_assert_sent(0, 100, 0);
	}
	fixture_assert_clean();
	arm_tx(100, 0)->control ^= TSNEP_DESC_USER_FLAG;
	ring_and_expect(TSNEP_CTRL_TX_RUN, "already looks done");
}

MODEL_TEST(malformed_tx_requests_are_refused)
{
	static const struct {
		uint32_t control_flip;
		uint32_t fragment_length;
		uint64_t reserved;
		uint64_t link_flip;
		const char *words;
	} cases[] = {
		{0, 59, 0, 0, "do not add up"},
		{0, 61, 0, 0, "do not add up"},
		{TSNEP_DESC_LAST, 60, 0, 0, "do not add up"},
		{TSNEP_DESC_LAST, 30, 0, 0, "lacks its last fragment"},
		{0, 0, 0, 0, "zero length"},
		{TSNEP_DESC_INLINE, 60, 0, 0, "over 40 inline bytes"},
		{1 << 20, 60, 0, 0, "reserved bits"},
		{0, 60 | 1 << 14, 0, 0, "reserved bits"},
		{0, 60, 1, 0, "reserved bits"},
		{0, 60, 0, 0xff, "link was overwritten"},
	};

	for (size_t i = 0; i < COUNT(cases); i++) {
		struct tsnep_request *request;

		bring_up(NULL);
		send_frames(1);
		request = arm_tx(60, 0);
		request->control ^= cases[i].control_flip;
		request->fragment_length = cases[i].fragment_length;
		request->reserved = cases[i].reserved;
		request->next ^= cases[i].link_flip;
		ring_and_expect(TSNEP_CTRL_TX_RUN, cases[i].words);
	}
}

MODEL_TEST(malformed_rx_requests_are_refused)
{
	static const struct {
		uint32_t control;
		const char *words;
	} cases[] = {
		{1538, "not a multiple of 4"},
		{76, "too small for any frame"},
		{1536 | TSNEP_DESC_LAST, "reserved bits"},
	};

	for (size_t i = 0; i < COUNT(cases); i++) {
		bring_up(NULL);
		arm_rx(&rx_ring)->control = OWNER(1) | cases[i].control;
		ring_and_expect(TSNEP_CTRL_RX_RUN, cases[i].words);
	}
}

MODEL_TEST(writing_after_the_control_word_is_refused)
{
	struct tsnep_request *request = arm_tx(60, 0);

	command(TSNEP_CTRL_TX_RUN);
	((uint8_t *)fixture_pointer(request->buffer))[59] ^= 1;
	ring_and_expect(0, "data changed after the control word");

	for (int lenient = 0; lenient <= 1; lenient++) {
		bring_up(&(struct model_config){.lenient = lenient});
		request = arm_rx(&rx_ring);
		command(TSNEP_CTRL_RX_RUN);
		request->buffer += BUFFER_SIZE;
		fixture_receive(0, 60, 0);
		if (!lenient)
			fixture_assert_refused("changed after its control word");
		assert_int_equal(slot_of(&rx_ring, 0)->result.status != 0, lenient);
	}
}

MODEL_TEST(noncoherent_dma_sees_only_what_was_cleaned)
{
	const struct model_config config = {.noncoherent = true};

	bring_up(&config);
	arm_tx(60, 0);
	ring_and_expect(TSNEP_CTRL_TX_RUN, "not cleaned");

	bring_up(&config);
	command(TSNEP_CTRL_TX_RUN);
	arm_tx(60, 0);
	ring_and_expect(TSNEP_CTRL_TX_RUN, "not cleaned");

	bring_up(&config);
	arm_tx(60, 0);
	model_cache_clean(fixture.model, tx_ring.address, TSNEP_SLOT_SIZE);
	ring_and_expect(TSNEP_CTRL_TX_RUN, "data is not cleaned");

	arm_rx(&rx_ring);
	model_cache_clean(fixture.model, rx_ring.address, TSNEP_SLOT_SIZE);
	command(TSNEP_CTRL_RX_RUN);
	slot_of(&rx_ring, 0)->result.reserved = 1;
	fixture_receive(0, 60, 0);
	fixture_assert_refused("dirty cache line");
}

MODEL_TEST(memory_stays_until_ctrl_was_seen_idle)
{
	struct model *model = fixture.model;

	arm_rx(&rx_ring);
	arm_tx(60, 0);
	command(TSNEP_CTRL_RX_RUN | TSNEP_CTRL_TX_RUN);
	model_release(model, tx_ring.buffers, 1);
	fixture_assert_refused("Tx buffer at");
	command(TSNEP_CTRL_RX_STOP);
	fixture_assert_sent(0, 60, 0);
	model_release(model, tx_ring.buffers, 1);
	fixture_assert_clean();

	assert_int_equal(fixture_read(TSNEP_CTRL), TSNEP_CTRL_RX_RUN | TSNEP_CTRL_TX_RUN);
	model_release(model, rx_ring.buffers, 1);
	fixture_assert_refused("Rx buffer at");
	model_release(model, rx_ring.address, 1);
	fixture_assert_refused("Rx ring released");
	model_release(model, tx_ring.address, 1);
	fixture_assert_refused("Tx ring released");
	fixture_wait(TSNEP_CTRL, UINT32_MAX, 0);
	model_release(model, fixture.address, FIXTURE_MEMORY);
}

MODEL_TEST(stalled_tx_runs_again_after_a_reset)
{
	model_fault_inject(fixture.model, MODEL_FAULT_TX_STALL, 0, 0);
	arm_tx(60, 0);
	command(TSNEP_CTRL_TX_RUN);
	fixture_write(TSNEP_LINK, TSNEP_LINK_OFF);
	fixture_assert_silent(0);
	assert_int_equal(slot_of(&tx_ring, 0)->result.status, 0);
	command(TSNEP_CTRL_TX_RESET);
	fixture_wait(TSNEP_CTRL, TSNEP_CTRL_TX_RUN, 0);
	fixture_write(TSNEP_LINK, TSNEP_LINK_1000);
	tx_ring = add_ring(TSNEP_TX_HEAD);
	send_frames(2);
}
