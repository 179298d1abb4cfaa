/* SPDX-License-Identifier: BSD-3-Clause */

/* The descriptor protocol of the tsnep model, and the mistakes in it that the model refuses. */

#include "mac/tsnep_bench.h"
#include "model/ether.h"

#define OWNER(value) ((uint32_t)(value) << TSNEP_DESC_OWNER_SHIFT)

static void
ring_and_expect(struct rig *rig, uint32_t doorbell, const char *words)
{
	rig_command(rig, doorbell);
	bench_assert_silent(rig->bench, 0);
	bench_assert_refused(rig->bench, words);
}

static void
send_frames(struct rig *rig, unsigned int count)
{
	for (unsigned int i = 0; i < count; i++) {
		rig_arm_tx(rig, 60, i);
		rig_command(rig, TSNEP_CTRL_TX_RUN);
		bench_assert_sent(rig->bench, 0, 60, i);
	}
}

static void
rx_stores_prefix_frame_and_fcs_over_many_laps(void **state)
{
	struct rig *rig = *state;
	uint8_t frame[BUFFER_SIZE];

	for (unsigned int i = 0; i < 10 * SLOTS; i++) {
		uint32_t control = rig_arm_rx(rig, &rig->rx)->control;
		const uint8_t *buffer = bench_pointer(rig->bench, rig_buffer(&rig->rx, i));
		uint32_t length = 60 + 37 * i;

		rig_command(rig, TSNEP_CTRL_RX_RUN);
		bench_receive(rig->bench, 0, length, i);
		assert_int_equal(rig_slot(rig, &rig->rx, i)->result.status,
				 (control & TSNEP_DESC_OWNER) | (length + 20));
		bench_frame(frame, length, i);
		assert_memory_equal(buffer + 16, frame, length);
		/* What the CRC of any frame with its FCS comes to. */
		assert_int_equal(model_crc32(buffer + 16, length + 4), 0x2144df1c);
	}
}

static void
tx_gathers_inlines_and_pads_over_many_laps(void **state)
{
	struct rig *rig = *state;
	uint8_t frame[100];

	for (unsigned int i = 0; i < 10 * SLOTS; i++) {
		struct tsnep_slot *first = rig_slot(rig, &rig->tx, rig->tx.armed);
		uint32_t length = i % 3 == 0 ? 14 + i : sizeof(frame);

		bench_frame(frame, length, i);
		if (i % 3 == 0) {
			rig_arm_tx(rig, length, i);
		} else {
			rig_arm_fragment(rig, &rig->tx, frame, 40, length, false)->control |=
				TSNEP_DESC_INLINE;
			memcpy(first->request.inline_data, frame, 40);
			rig_arm_fragment(rig, &rig->tx, frame + 40, 60, 0, true);
		}
		rig_command(rig, TSNEP_CTRL_TX_RUN);
		bench_assert_sent(rig->bench, 0, length, i);
		assert_int_equal(first->result.status, first->request.control & TSNEP_DESC_TX_TAG);
	}
}

static void
running_tx_waits_for_half_a_chain(void **state)
{
	struct rig *rig = *state;
	uint8_t frame[100];

	rig_arm_tx(rig, 60, 1);
	rig_command(rig, TSNEP_CTRL_TX_RUN);
	bench_frame(frame, sizeof(frame), 2);
	rig_arm_fragment(rig, &rig->tx, frame, 50, 100, false);
	bench_assert_sent(rig->bench, 0, 60, 1);
	bench_assert_silent(rig->bench, 0);
	rig_arm_fragment(rig, &rig->tx, frame + 50, 50, 0, true);
	bench_assert_sent(rig->bench, 0, 100, 2);
}

static void
idle_engines_need_a_doorbell(void **state)
{
	struct rig *rig = *state;

	send_frames(rig, 1);
	rig_arm_tx(rig, 60, 7);
	bench_assert_silent(rig->bench, 0);
	rig_command(rig, TSNEP_CTRL_TX_RUN);
	bench_assert_sent(rig->bench, 0, 60, 7);

	rig_command(rig, TSNEP_CTRL_RX_RUN);
	bench_receive(rig->bench, 0, 60, 8);
	rig_arm_rx(rig, &rig->rx);
	bench_run(rig->bench);
	assert_int_equal(rig_slot(rig, &rig->rx, 0)->result.status, 0);
	rig_command(rig, TSNEP_CTRL_RX_RUN);
	bench_run(rig->bench);
	assert_int_equal(rig_slot(rig, &rig->rx, 0)->result.status, OWNER(1) | 80);
}

static void
heads_are_written_whole_with_restart_and_at_rest(void **state)
{
	struct rig *rig = *state;

	bench_write(rig->bench, TSNEP_PAIR(1) + TSNEP_TX_HEAD, rig->tx.address | 1);
	bench_write(rig->bench, TSNEP_PAIR(1) + TSNEP_CTRL, TSNEP_CTRL_TX_RUN);
	bench_assert_refused(rig->bench, "before both halves");
	bench_write(rig->bench, TSNEP_RX_HEAD, rig->rx.address);
	bench_assert_refused(rig->bench, "without the restart bit");
	rig_command(rig, TSNEP_CTRL_RX_RUN);
	rig_ring(rig, TSNEP_RX_HEAD);
	bench_assert_refused(rig->bench, "Rx head written while it runs");
	rig_command(rig, TSNEP_CTRL_RX_STOP);
	rig_ring(rig, TSNEP_RX_HEAD);
	bench_assert_refused(rig->bench, "Rx head written while it runs");
	bench_wait(rig->bench, TSNEP_CTRL, TSNEP_CTRL_RX_RUN, 0);
	rig_ring(rig, TSNEP_RX_HEAD);
}

static void
bad_addresses_are_refused(void **state)
{
	struct rig *rig = *state;

	bench_write(rig->bench, TSNEP_RX_HEAD, (rig->rx.address + 0x80) | TSNEP_HEAD_RESTART);
	ring_and_expect(rig, TSNEP_CTRL_RX_RUN, "not 256-byte aligned");
	assert_true(bench_read(rig->bench, TSNEP_CTRL) & TSNEP_CTRL_RX_ERRORS);
	rig_slot(rig, &rig->tx, 1)->request.next += 0x80;
	ring_and_expect(rig, TSNEP_CTRL_TX_RUN, "not 256-byte aligned");

	rig_open(rig, NULL);
	bench_write(rig->bench, TSNEP_RX_HEAD + TSNEP_HIGH_WORD, 0);
	ring_and_expect(rig, TSNEP_CTRL_RX_RUN, "leads outside mapped memory");
	rig_slot(rig, &rig->tx, 3)->request.next += TSNEP_SLOT_SIZE;
	ring_and_expect(rig, TSNEP_CTRL_TX_RUN, "do not form a circle");

	rig_open(rig, NULL);
	rig_arm_rx(rig, &rig->rx)->buffer = rig->bench->address + BENCH_MEMORY - 64;
	ring_and_expect(rig, TSNEP_CTRL_RX_RUN, "buffer is outside mapped memory");
	rig_arm_tx(rig, 60, 0)->buffer &= UINT32_MAX;
	ring_and_expect(rig, TSNEP_CTRL_TX_RUN, "buffer is outside mapped memory");
}

static void
counter_that_steps_once_a_lap_is_refused(void **state)
{
	struct rig *rig = *state;

	send_frames(rig, SLOTS - 1);
	rig_arm_tx(rig, 60, 0)->control ^= OWNER(2) ^ OWNER(1);
	ring_and_expect(rig, TSNEP_CTRL_TX_RUN, "taken twice");
}

static void
counter_that_skips_is_refused(void **state)
{
	struct rig *rig = *state;

	send_frames(rig, SLOTS - 1);
	rig_arm_tx(rig, 60, 0)->control |= OWNER(3);
	ring_and_expect(rig, TSNEP_CTRL_TX_RUN, "skips a value");
}

static void
stale_words_are_refused_at_the_first_doorbell(void **state)
{
	struct rig *rig = *state;

	rig_slot(rig, &rig->rx, 2)->result.status = OWNER(1) | 80;
	ring_and_expect(rig, TSNEP_CTRL_RX_RUN, "stale status");
	rig_slot(rig, &rig->tx, 2)->request.control = OWNER(1);
	ring_and_expect(rig, TSNEP_CTRL_TX_RUN, "stale control word");
}

/* Slot 0 starts a frame, is then a second fragment, and at last meets its old counter again. */
static void
missing_user_flag_shows_with_mixed_fragment_counts(void **state)
{
	struct rig *rig = *state;
	uint8_t frame[100];

	bench_frame(frame, sizeof(frame), 0);
	while (rig->tx.armed < 5 * SLOTS) {
		if (rig->tx.armed % SLOTS == 3 && rig->tx.armed < 4 * SLOTS) {
			rig_arm_fragment(rig, &rig->tx, frame, 50, 100, false);
			rig_arm_fragment(rig, &rig->tx, frame + 50, 50, 0, true);
		} else {
			rig_arm_tx(rig, 100, 0);
		}
		rig_command(rig, TSNEP_CTRL_TX_RUN);
		bench_assert_sent(rig->bench, 0, 100, 0);
	}
	bench_assert_clean(rig->bench);
	rig_arm_tx(rig, 100, 0)->control ^= TSNEP_DESC_USER_FLAG;
	ring_and_expect(rig, TSNEP_CTRL_TX_RUN, "already looks done");
}

static void
malformed_tx_requests_are_refused(void **state)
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
	struct rig *rig = *state;

	for (size_t i = 0; i < sizeof(cases) / sizeof(cases[0]); i++) {
		struct tsnep_request *request;

		rig_open(rig, NULL);
		send_frames(rig, 1);
		request = rig_arm_tx(rig, 60, 0);
		request->control ^= cases[i].control_flip;
		request->fragment_length = cases[i].fragment_length;
		request->reserved = cases[i].reserved;
		request->next ^= cases[i].link_flip;
		ring_and_expect(rig, TSNEP_CTRL_TX_RUN, cases[i].words);
	}
}

static void
malformed_rx_requests_are_refused(void **state)
{
	static const struct {
		uint32_t control;
		const char *words;
	} cases[] = {
		{1538, "not a multiple of 4"},
		{76, "too small for any frame"},
		{1536 | TSNEP_DESC_LAST, "reserved bits"},
	};
	struct rig *rig = *state;

	for (size_t i = 0; i < sizeof(cases) / sizeof(cases[0]); i++) {
		rig_open(rig, NULL);
		rig_arm_rx(rig, &rig->rx)->control = OWNER(1) | cases[i].control;
		ring_and_expect(rig, TSNEP_CTRL_RX_RUN, cases[i].words);
	}
}

static void
writing_after_the_control_word_is_refused(void **state)
{
	struct rig *rig = *state;
	struct tsnep_request *request = rig_arm_tx(rig, 60, 0);

	rig_command(rig, TSNEP_CTRL_TX_RUN);
	((uint8_t *)bench_pointer(rig->bench, request->buffer))[59] ^= 1;
	ring_and_expect(rig, 0, "data changed after the control word");

	for (int lenient = 0; lenient <= 1; lenient++) {
		rig_open(rig, &(struct model_config){.lenient = lenient});
		request = rig_arm_rx(rig, &rig->rx);
		rig_command(rig, TSNEP_CTRL_RX_RUN);
		request->buffer += BUFFER_SIZE;
		bench_receive(rig->bench, 0, 60, 0);
		if (!lenient)
			bench_assert_refused(rig->bench, "changed after its control word");
		assert_int_equal(rig_slot(rig, &rig->rx, 0)->result.status != 0, lenient);
	}
}

static void
noncoherent_dma_sees_only_what_was_cleaned(void **state)
{
	const struct model_config config = {.noncoherent = true};
	struct rig *rig = *state;

	rig_open(rig, &config);
	rig_arm_tx(rig, 60, 0);
	ring_and_expect(rig, TSNEP_CTRL_TX_RUN, "not cleaned");

	rig_open(rig, &config);
	rig_command(rig, TSNEP_CTRL_TX_RUN);
	rig_arm_tx(rig, 60, 0);
	ring_and_expect(rig, TSNEP_CTRL_TX_RUN, "not cleaned");

	rig_open(rig, &config);
	rig_arm_tx(rig, 60, 0);
	model_cache_clean(rig->bench->model, rig->tx.address, TSNEP_SLOT_SIZE);
	ring_and_expect(rig, TSNEP_CTRL_TX_RUN, "data is not cleaned");

	rig_arm_rx(rig, &rig->rx);
	model_cache_clean(rig->bench->model, rig->rx.address, TSNEP_SLOT_SIZE);
	rig_command(rig, TSNEP_CTRL_RX_RUN);
	rig_slot(rig, &rig->rx, 0)->result.reserved = 1;
	bench_receive(rig->bench, 0, 60, 0);
	bench_assert_refused(rig->bench, "dirty cache line");
}

static void
memory_stays_until_ctrl_was_seen_idle(void **state)
{
	struct rig *rig = *state;
	struct model *model = rig->bench->model;

	rig_arm_rx(rig, &rig->rx);
	rig_arm_tx(rig, 60, 0);
	rig_command(rig, TSNEP_CTRL_RX_RUN | TSNEP_CTRL_TX_RUN);
	model_release(model, rig->tx.buffers, 1);
	bench_assert_refused(rig->bench, "Tx buffer at");
	rig_command(rig, TSNEP_CTRL_RX_STOP);
	bench_assert_sent(rig->bench, 0, 60, 0);
	model_release(model, rig->tx.buffers, 1);
	bench_assert_clean(rig->bench);

	assert_int_equal(bench_read(rig->bench, TSNEP_CTRL), TSNEP_CTRL_RX_RUN | TSNEP_CTRL_TX_RUN);
	model_release(model, rig->rx.buffers, 1);
	bench_assert_refused(rig->bench, "Rx buffer at");
	model_release(model, rig->rx.address, 1);
	bench_assert_refused(rig->bench, "Rx ring released");
	model_release(model, rig->tx.address, 1);
	bench_assert_refused(rig->bench, "Tx ring released");
	bench_wait(rig->bench, TSNEP_CTRL, UINT32_MAX, 0);
	model_release(model, rig->bench->address, BENCH_MEMORY);
}

static void
stalled_tx_runs_again_after_a_reset(void **state)
{
	struct rig *rig = *state;

	model_fault_inject(rig->bench->model, MODEL_FAULT_TX_STALL, 0, 0);
	rig_arm_tx(rig, 60, 0);
	rig_command(rig, TSNEP_CTRL_TX_RUN);
	bench_write(rig->bench, TSNEP_LINK, TSNEP_LINK_OFF);
	bench_assert_silent(rig->bench, 0);
	assert_int_equal(rig_slot(rig, &rig->tx, 0)->result.status, 0);
	rig_command(rig, TSNEP_CTRL_TX_RESET);
	bench_wait(rig->bench, TSNEP_CTRL, TSNEP_CTRL_TX_RUN, 0);
	bench_write(rig->bench, TSNEP_LINK, TSNEP_LINK_1000);
	rig->tx = rig_ring(rig, TSNEP_TX_HEAD);
	send_frames(rig, 2);
}

int
tsnep_ring_tests(void)
{
	const struct CMUnitTest tests[] = {
		rig_test(rx_stores_prefix_frame_and_fcs_over_many_laps),
		rig_test(tx_gathers_inlines_and_pads_over_many_laps),
		rig_test(running_tx_waits_for_half_a_chain),
		rig_test(idle_engines_need_a_doorbell),
		rig_test(heads_are_written_whole_with_restart_and_at_rest),
		rig_test(bad_addresses_are_refused),
		rig_test(counter_that_steps_once_a_lap_is_refused),
		rig_test(counter_that_skips_is_refused),
		rig_test(stale_words_are_refused_at_the_first_doorbell),
		rig_test(missing_user_flag_shows_with_mixed_fragment_counts),
		rig_test(malformed_tx_requests_are_refused),
		rig_test(malformed_rx_requests_are_refused),
		rig_test(writing_after_the_control_word_is_refused),
		rig_test(noncoherent_dma_sees_only_what_was_cleaned),
		rig_test(memory_stays_until_ctrl_was_seen_idle),
		rig_test(stalled_tx_runs_again_after_a_reset),
	};

	return cmocka_run_group_tests_name("tsnep rings", tests, NULL, NULL);
}
