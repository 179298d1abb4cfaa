/* SPDX-License-Identifier: BSD-3-Clause */

/* The rings of the dwmac model: starting, tails, descriptors, addresses, stopping and caches. */

#include "mac/dwmac_bench.h"

#define ALL UINT32_MAX

/* A change to a register, or to a word of a descriptor. */
struct mistake {
	uint32_t where, clear, set;
	const char *words;
	bool by_linux;
};

static void
assert_verdict(struct rig *rig, const struct mistake *mistake)
{
	if (rig->bench->model->lenient && mistake->by_linux)
		bench_assert_clean(rig->bench);
	else
		bench_assert_refused(rig->bench, mistake->words);
}

static void
rings_start_only_when_set_up(void **state)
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
	struct rig *rig = *state;

	for (size_t i = 0; i < 2 * COUNT(mistakes); i++) {
		const struct mistake *mistake = &mistakes[i / 2];

		rig_reopen(rig, i % 2);
		rig_modify(rig, mistake->where, mistake->clear, mistake->set);
		rig_start(rig);
		assert_verdict(rig, mistake);
	}
}

static void
running_rings_keep_their_shape(void **state)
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
	struct rig *rig = *state;

	for (size_t i = 0; i < 2 * COUNT(mistakes); i++) {
		const struct mistake *mistake = &mistakes[i / 2];

		rig_reopen(rig, i % 2);
		rig_start(rig);
		rig_modify(rig, mistake->where, mistake->clear, mistake->set);
		assert_verdict(rig, mistake);
	}
}

static void
frames_cross_over_many_laps(void **state)
{
	struct rig *rig = *state;
	uint8_t frame[BUFFER_SIZE];

	for (int wide = 0; wide <= 1; wide++) {
		rig_open(rig, &(struct model_config){.profile = wide ? "imx8mp" : "stm32mp1"});
		rig_start(rig);
		for (unsigned int i = 0; i < 5 * SLOTS; i++) {
			uint32_t length = 14 + 38 * i;
			uint32_t *word = rig_arm_tx(rig, length, i);

			bench_frame(frame, length, i);
			assert_true(rig_accepts(rig, frame, length));
			assert_memory_equal(bench_pointer(rig->bench, rig_buffer(&rig->rx, i)),
					    frame, length);
			assert_int_equal(rig_slot(rig, &rig->rx, i)[3] & DWMAC_FRAME_LENGTH,
					 length + 4);
			bench_assert_sent(rig->bench, 0, length, i);
			assert_int_equal(word[3], DWMAC_FIRST | DWMAC_LAST);
		}
	}
}

static void
the_tail_is_exclusive(void **state)
{
	struct rig *rig = *state;

	rig_start(rig);
	rig_arm_rx(rig);
	rig_publish(rig);
	rig_arm_rx(rig);
	bench_receive(rig->bench, 0, 60, 0);
	bench_receive(rig->bench, 0, 60, 1);
	assert_true(rig_slot(rig, &rig->rx, 1)[3] & DWMAC_OWN);
	assert_true(bench_read(rig->bench, C(DWMAC_STATUS)) & DWMAC_STATUS_RX_EMPTY);
	assert_int_equal(bench_read(rig->bench, C(DWMAC_RX_CURRENT)), rig->rx.address + 16);
	rig_publish(rig);
	bench_run(rig->bench);
	assert_false(rig_slot(rig, &rig->rx, 1)[3] & DWMAC_OWN);
}

static void
a_ring_carries_one_less_than_its_slots(void **state)
{
	struct rig *rig = *state;

	for (unsigned int published = 0; published < 2; published++) {
		rig_reopen(rig, false);
		rig_start(rig);
		for (unsigned int i = 0; i < SLOTS; i++) {
			if (i == published)
				rig_publish(rig);
			rig_arm_rx(rig);
		}
		rig_publish(rig);
		bench_assert_refused(rig->bench, "full ring look empty");
	}
}

/* It owns every slot, starts with the tail outside, and later writes the current slot. */
static void
linux_may_fill_the_ring(void **state)
{
	struct rig *rig = *state;

	rig_reopen(rig, true);
	for (unsigned int i = 0; i < SLOTS; i++)
		rig_arm_rx(rig);
	bench_write(rig->bench, C(DWMAC_RX_TAIL), rig->rx.address + 16 * SLOTS);
	rig_start(rig);
	for (unsigned int i = 0; i < 3 * SLOTS; i++) {
		bench_receive(rig->bench, 0, 60 + i, i);
		assert_int_equal(rig_slot(rig, &rig->rx, i)[3] & (DWMAC_OWN | DWMAC_FRAME_LENGTH),
				 64 + i);
		rig_arm_rx(rig);
		rig_publish(rig);
	}
}

static void
published_memory_belongs_to_the_device(void **state)
{
	struct rig *rig = *state;
	uint32_t *word;

	rig_start(rig);
	word = rig_arm_rx(rig);
	rig_publish(rig);
	word[0] += BUFFER_STRIDE;
	bench_receive(rig->bench, 0, 60, 0);
	bench_assert_refused(rig->bench, "published descriptor was changed");

	rig_arm_tx(rig, 60, 0);
	rig_publish(rig);
	((uint8_t *)bench_pointer(rig->bench, rig_buffer(&rig->tx, 0)))[59]++;
	bench_run(rig->bench);
	bench_assert_refused(rig->bench, "published buffer was changed");

	memcpy(rig_arm_rx(rig), word, 3 * sizeof(*word));
	rig_publish(rig);
	bench_assert_refused(rig->bench, "write-back contents reused");
}

static void
wrong_tx_descriptors_are_refused(void **state)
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
	struct rig *rig = *state;
	uint8_t frame[100];

	bench_frame(frame, sizeof(frame), 0);
	for (size_t i = 0; i < COUNT(mistakes); i++) {
		rig_reopen(rig, false);
		rig_start(rig);

		uint32_t *word =
			rig_arm_data(rig, frame, 40, DWMAC_FIRST | 100) + mistakes[i].where;

		rig_arm_data(rig, frame + 40, 60, DWMAC_LAST | 100);
		*word = (*word & ~mistakes[i].clear) | mistakes[i].set;
		rig_publish(rig);
		bench_run(rig->bench);
		assert_verdict(rig, &mistakes[i]);
	}
}

static void
wrong_rx_descriptors_are_refused(void **state)
{
	struct rig *rig = *state;

	rig_start(rig);
	rig_arm_rx(rig)[0] = rig->bench->address + BENCH_MEMORY - BUFFER_SIZE + 16;
	rig_publish(rig);
	bench_assert_refused(rig->bench, "shorter than RBSZ");
	rig_arm_rx(rig);
	rig_arm_rx(rig)[0] -= BUFFER_STRIDE - BUFFER_SIZE + 16;
	rig_publish(rig);
	bench_assert_refused(rig->bench, "shorter than RBSZ");

	for (int split = 0; split <= 1; split++) {
		rig_reopen(rig, false);
		bench_write(rig->bench, C(DWMAC_CONTROL), split ? DWMAC_CONTROL_SPLIT_HEADER : 0);
		rig_start(rig);
		rig_arm_rx(rig)[3] &= split ? ALL : ~DWMAC_RX3_BUFFER1;
		rig_publish(rig);
		bench_receive(rig->bench, 0, 60, 0);
		bench_assert_refused(rig->bench,
				     split ? "SPH without buffer 2" : "no valid buffer");
	}
}

static void
wrong_addresses_stop_the_channel(void **state)
{
	struct rig *rig = *state;

	for (int wide = 0; wide <= 1; wide++) {
		rig_open(rig, &(struct model_config){.profile = "imx8mp"});
		rig_start(rig);
		rig_arm_rx(rig)[1] = wide ? 4 : 1;
		rig_arm_rx(rig);
		rig_publish(rig);
		bench_receive(rig->bench, 0, 60, 0);
		bench_assert_refused(rig->bench, wide ? "beyond 34 address bits" : "not mapped");
		assert_true(bench_read(rig->bench, C(DWMAC_STATUS)) & DWMAC_STATUS_BUS_ERROR);
		bench_receive(rig->bench, 0, 60, 1);
		assert_true(rig_slot(rig, &rig->rx, 1)[3] & DWMAC_OWN);
	}
	rig_open(rig, &(struct model_config){.profile = "imx8mp"});
	bench_write(rig->bench, DWMAC_BUS_MODE, 0);
	rig_start(rig);
	bench_assert_refused(rig->bench, "high word but without EAME");
}

static void
frames_need_a_queue_that_holds_them(void **state)
{
	static const struct mistake mistakes[] = {
		{DWMAC_RXQ_ENABLE, ALL, 0, "Rx queue 0, which is disabled"},
		{DWMAC_RXQ_CHANNEL_MAP(0), 0, 2, "missing channel"},
		{Q(DWMAC_RXQ_MODE), DWMAC_RXQ_UNITS, 0, "above Rx queue 0"},
		{Q(DWMAC_TXQ_MODE), DWMAC_TXQ_ENABLE, 0, "queue that is disabled"},
		{Q(DWMAC_TXQ_MODE), DWMAC_TXQ_UNITS, 0, "above its queue"},
		{Q(DWMAC_TXQ_MODE), DWMAC_TXQ_STORE_AND_FORWARD, 0, "CIC without TSF"},
	};
	struct rig *rig = *state;

	for (size_t i = 0; i < COUNT(mistakes); i++) {
		rig_reopen(rig, false);
		rig_modify(rig, mistakes[i].where, mistakes[i].clear, mistakes[i].set);
		rig_start(rig);
		rig_arm_rx(rig);
		rig_arm_tx(rig, 300, 0)[3] |= DWMAC_TX3_CHECKSUM;
		rig_publish(rig);
		bench_receive(rig->bench, 0, 300, 0);
		assert_verdict(rig, &mistakes[i]);
	}
}

static void
request_stop(struct rig *rig)
{
	rig_modify(rig, C(DWMAC_RX_CONTROL), DWMAC_RING_START, 0);
	rig_modify(rig, C(DWMAC_TX_CONTROL), DWMAC_RING_START, 0);
}

static void
a_stopping_ring_finishes_one_more_frame(void **state)
{
	uint32_t stopped = DWMAC_STATUS_RX_STOPPED | DWMAC_STATUS_TX_STOPPED;
	struct rig *rig = *state;
	struct bench *bench = rig->bench;
	uint8_t frame[60];

	rig_start(rig);
	bench_frame(frame, sizeof(frame), 0);
	for (unsigned int i = 0; i < 2; i++) {
		rig_arm_rx(rig);
		rig_arm_tx(rig, 60, i);
		assert_true(model_wire_push(bench->model, 0, frame, sizeof(frame)));
	}
	rig_publish(rig);
	request_stop(rig);
	model_release(bench->model, rig_buffer(&rig->rx, 1), 1);
	bench_assert_refused(bench, "Rx channel 0: memory at");
	model_release(bench->model, rig->tx.address, 1);
	bench_assert_refused(bench, "freed before the channel has stopped");

	bench_wait(bench, C(DWMAC_STATUS), stopped, stopped);
	model_release(bench->model, bench->address, BENCH_MEMORY);
	bench_assert_sent(bench, 0, 60, 0);
	bench_assert_silent(bench, 0);
	assert_false(rig_slot(rig, &rig->rx, 0)[3] & DWMAC_OWN);
	assert_true(rig_slot(rig, &rig->rx, 1)[3] & DWMAC_OWN);
	bench_assert_clean(bench);
	rig_start(rig);
	bench_assert_refused(bench, "without a new list address");

	rig_reopen(rig, true);
	rig_start(rig);
	request_stop(rig);
	model_release(rig->bench->model, rig->bench->address, BENCH_MEMORY);
}

static void
a_ring_that_cannot_send_stops_after_a_flush(void **state)
{
	struct rig *rig = *state;
	uint32_t *word = rig_arm_tx(rig, 60, 0);

	rig_modify(rig, DWMAC_CONFIG, DWMAC_CONFIG_TX, 0);
	rig_publish(rig);
	rig_start(rig);
	request_stop(rig);
	bench_run(rig->bench);
	assert_false(bench_read(rig->bench, C(DWMAC_STATUS)) & DWMAC_STATUS_TX_STOPPED);
	assert_int_equal(bench_read(rig->bench, Q(DWMAC_TXQ_DEBUG)), DWMAC_TXQ_NOT_EMPTY);
	rig_modify(rig, Q(DWMAC_TXQ_MODE), 0, DWMAC_TXQ_FLUSH);
	bench_wait(rig->bench, Q(DWMAC_TXQ_MODE), DWMAC_TXQ_FLUSH, 0);
	assert_true(bench_read(rig->bench, C(DWMAC_STATUS)) & DWMAC_STATUS_TX_STOPPED);
	assert_int_equal(word[3], DWMAC_FIRST | DWMAC_LAST | DWMAC_ERROR | DWMAC_TX3_FLUSHED);
	bench_assert_silent(rig->bench, 0);
}

static void
open_noncoherent(struct rig *rig)
{
	rig_open(rig, &(struct model_config){.profile = "imx8mp", .noncoherent = true});
	rig_start(rig);
}

static void
stale_cache_lines_show(void **state)
{
	struct rig *rig = *state;

	open_noncoherent(rig);
	rig_arm_tx(rig, 60, 0);
	rig_publish(rig);
	bench_assert_refused(rig->bench, "descriptor was not cleaned");

	open_noncoherent(rig);
	rig_arm_tx(rig, 60, 0);
	model_cache_clean(rig->bench->model, rig->tx.address, 16);
	rig_publish(rig);
	bench_assert_refused(rig->bench, "buffer was not cleaned");

	/* Four descriptors share a line, so arming one undoes the write-back of its neighbour. */
	open_noncoherent(rig);
	rig_arm_rx(rig);
	model_cache_clean(rig->bench->model, rig->rx.address, 16);
	rig_publish(rig);
	bench_assert_clean(rig->bench);
	rig_arm_rx(rig);
	bench_receive(rig->bench, 0, 60, 0);
	bench_assert_refused(rig->bench, "under a dirty cache line");
	model_cache_invalidate(rig->bench->model, rig->rx.address, 16);
	assert_true(rig_slot(rig, &rig->rx, 0)[3] & DWMAC_OWN);
}

int
dwmac_ring_tests(void)
{
	const struct CMUnitTest tests[] = {
		rig_test(rings_start_only_when_set_up),
		rig_test(running_rings_keep_their_shape),
		rig_test(frames_cross_over_many_laps),
		rig_test(the_tail_is_exclusive),
		rig_test(a_ring_carries_one_less_than_its_slots),
		rig_test(linux_may_fill_the_ring),
		rig_test(published_memory_belongs_to_the_device),
		rig_test(wrong_tx_descriptors_are_refused),
		rig_test(wrong_rx_descriptors_are_refused),
		rig_test(wrong_addresses_stop_the_channel),
		rig_test(frames_need_a_queue_that_holds_them),
		rig_test(a_stopping_ring_finishes_one_more_frame),
		rig_test(a_ring_that_cannot_send_stops_after_a_flush),
		rig_test(stale_cache_lines_show),
	};

	return cmocka_run_group_tests_name("dwmac rings", tests, NULL, NULL);
}
