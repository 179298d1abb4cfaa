/* SPDX-License-Identifier: BSD-3-Clause */

/* The cpsw model's descriptor lists: queuing, halting and teardown. */

#include "mac/cpsw_bench.h"

#define GOOD_TX (WHOLE | CPSW_DESC_OWNER | TO_PORT(1) | 100)
#define SEEDS 32

static void
frames_move_and_descriptors_tell(void **state)
{
	struct bench *bench = *state;
	uint32_t buffer = cpsw_fill_rx(bench, 0, BUFFER_SIZE);

	cpsw_run_from(bench, CPSW_DMA_HDP(CPSW_RX, 1), 0);
	bench_receive(bench, 1, 333, 1);
	cpsw_assert_frame(bench, buffer, 333, 1);
	assert_int_equal(bench_read(bench, FIELD(0, FLAGS)),
			 WHOLE | CPSW_DESC_EOQ | FROM_PORT(2) | 333);
	assert_int_equal(bench_read(bench, CPSW_DMA_HDP(CPSW_RX, 1)), 0);
	assert_int_equal(bench_read(bench, CPSW_DMA_CP(CPSW_RX, 1)), cpsw_address(bench, 0));

	cpsw_fill_tx(bench, 1, 100, 2);
	cpsw_run_from(bench, TX_HDP, 1);
	bench_assert_sent(bench, 0, 100, 2);
	assert_int_equal(bench_read(bench, FIELD(1, FLAGS)),
			 (GOOD_TX & ~CPSW_DESC_OWNER) | CPSW_DESC_EOQ);
}

static void
bad_descriptors_are_refused(void **state)
{
	static const struct {
		enum cpsw_direction direction;
		uint32_t field;
		uint32_t value;
		const char *words;
		unsigned int host_error;
	} cases[] = {
		{CPSW_TX, CPSW_DESC_FLAGS, GOOD_TX & ~CPSW_DESC_SOP, "SOP missing", 1},
		{CPSW_TX, CPSW_DESC_FLAGS, GOOD_TX & ~CPSW_DESC_OWNER, "OWNER clear", 2},
		{CPSW_TX, CPSW_DESC_FLAGS, GOOD_TX & ~CPSW_DESC_EOP, "without EOP", 3},
		{CPSW_TX, CPSW_DESC_BUFFER, 0, "zero buffer address", 4},
		{CPSW_TX, CPSW_DESC_SIZE, 0, "zero buffer length", 5},
		{CPSW_TX, CPSW_DESC_SIZE, 99, "above the buffer sum", 6},
		{CPSW_RX, CPSW_DESC_FLAGS, 0, "OWNER clear", 2},
		{CPSW_RX, CPSW_DESC_BUFFER, 0, "zero buffer address", 4},
		{CPSW_RX, CPSW_DESC_SIZE, 0, "zero buffer length", 5},
		{CPSW_RX, CPSW_DESC_SIZE, 2, "not longer than the offset", 6},
		{CPSW_RX, CPSW_DESC_SIZE, 2048, "above 2047"},
		{CPSW_TX, CPSW_DESC_FLAGS, GOOD_TX + 2048, "above 2047"},
		{CPSW_TX, CPSW_DESC_BUFFER, 0x1000, "not mapped"},
		{CPSW_RX, CPSW_DESC_BUFFER, 0x80000000 + BENCH_MEMORY - 8, "not mapped"},
		{CPSW_RX, CPSW_DESC_NEXT, CPSW_RAM + 16, "outside descriptor RAM"},
		{CPSW_RX, CPSW_DESC_NEXT, 0x4a103ff4, "outside descriptor RAM"},
		{CPSW_RX, CPSW_DESC_NEXT, 0x4a102012, "misaligned"},
		{CPSW_RX, CPSW_DESC_NEXT, 0x4a102000, "already queued"},
		{CPSW_TX, CPSW_DESC_FLAGS, GOOD_TX | CPSW_DESC_EOQ, "stale EOQ"},
		{CPSW_RX, CPSW_DESC_FLAGS, CPSW_DESC_OWNER | CPSW_DESC_TORN_DOWN, "TDOWNCMPLT"},
		{CPSW_RX, CPSW_DESC_FLAGS, CPSW_DESC_OWNER | WHOLE, "on a fresh descriptor"},
		{CPSW_TX, CPSW_DESC_FLAGS, GOOD_TX - 41, "59 bytes, under 60"},
		{CPSW_TX, CPSW_DESC_FLAGS, GOOD_TX & ~CPSW_DESC_TX_DIRECTED, "not directed"},
		{CPSW_TX, CPSW_DESC_FLAGS, GOOD_TX | 3 << CPSW_DESC_PORT_SHIFT, "not directed"},
		{CPSW_TX, CPSW_DESC_FLAGS, GOOD_TX | CPSW_DESC_PASS_CRC, "wrong FCS"},
	};

	(void)state;
	for (size_t i = 0; i < sizeof(cases) / sizeof(cases[0]); i++) {
		struct bench *bench = cpsw_create_running(NULL);
		unsigned int shift = CPSW_DMA_STATUS_ERROR_SHIFT(cases[i].direction);

		bench_write(bench, CPSW_DMA_RX_BUFFER_OFFSET, 2);
		if (cases[i].direction == CPSW_TX)
			cpsw_fill_tx(bench, 0, 100, 1);
		else
			cpsw_fill_rx(bench, 0, BUFFER_SIZE);
		bench_write(bench, CPSW_RAM + cases[i].field, cases[i].value);
		cpsw_run_from(bench, CPSW_DMA_HDP(cases[i].direction, 0), 0);
		bench_run(bench);
		bench_assert_refused(bench, cases[i].words);
		if (cases[i].host_error != 0) {
			assert_int_equal(bench_read(bench, CPSW_DMA_STATUS) >> shift & 0xf,
					 cases[i].host_error);
			cpsw_fill_tx(bench, 1, 100, 1);
			cpsw_run_from(bench, CPSW_DMA_HDP(CPSW_TX, 1), 1);
			bench_assert_silent(bench, 0);
		}
		cpsw_destroy_clean(bench);
	}
}

static void
linux_may_mark_fresh_rx_descriptors(void **state)
{
	struct bench *bench = cpsw_create_running(&(struct model_config){.lenient = true});

	(void)state;
	cpsw_fill_rx(bench, 0, BUFFER_SIZE);
	bench_write(bench, FIELD(0, FLAGS), CPSW_DESC_OWNER | WHOLE | BUFFER_SIZE);
	cpsw_run_from(bench, RX_HDP, 0);
	bench_receive(bench, 0, 64, 1);
	assert_int_equal(bench_read(bench, FIELD(0, FLAGS)) & CPSW_DESC_LENGTH, 64);
	cpsw_destroy_clean(bench);
}

static void
touching_queued_work_is_refused(void **state)
{
	struct bench *bench = *state;
	uint32_t buffer = cpsw_fill_rx(bench, 0, BUFFER_SIZE);

	cpsw_fill_rx(bench, 1, BUFFER_SIZE);
	cpsw_link(bench, 0, 1);
	cpsw_run_from(bench, RX_HDP, 0);
	cpsw_run_from(bench, RX_HDP, 1);
	bench_assert_refused(bench, "HDP written while it holds an address");
	for (uint32_t field = 0; field < CPSW_DESC_BYTES; field += 4) {
		bench_write(bench, CPSW_RAM + field, 0);
		bench_assert_refused(bench, "of a queued descriptor was changed");
	}
	model_release(bench->model, buffer + BUFFER_SIZE, 1);
	bench_assert_refused(bench, "freed while");
	*(uint8_t *)bench_pointer(bench, buffer) = 1;
	bench_receive(bench, 0, 60, 1);
	bench_assert_refused(bench, "queued buffer was changed");

	buffer = cpsw_fill_tx(bench, 2, 1000, 1);
	cpsw_run_from(bench, TX_HDP, 2);
	*(uint8_t *)bench_pointer(bench, buffer + 999) ^= 1;
	bench_run(bench);
	bench_assert_refused(bench, "queued buffer was changed");
}

static void
a_link_to_an_unfinished_chain_is_refused(void **state)
{
	struct bench *bench = *state;

	cpsw_fill_rx(bench, 0, BUFFER_SIZE);
	cpsw_run_from(bench, RX_HDP, 0);
	cpsw_fill_rx(bench, 1, BUFFER_SIZE);
	bench_write(bench, FIELD(1, FLAGS), 0);
	cpsw_link(bench, 0, 1);
	bench_assert_refused(bench, "OWNER clear");
}

/* Sends frame 0 and appends frame 1, with or without a step between. Returns whether it halted. */
static bool
append_late(struct bench *bench, bool step)
{
	bool released;

	cpsw_fill_tx(bench, 0, 100, 0);
	cpsw_fill_tx(bench, 1, 100, 1);
	cpsw_run_from(bench, TX_HDP, 0);
	if (step)
		model_step(bench->model);
	cpsw_link(bench, 0, 1);
	released = !(bench_read(bench, FIELD(0, FLAGS)) & CPSW_DESC_OWNER);
	bench_assert_sent(bench, 0, 100, 0);
	return !released && (bench_read(bench, FIELD(0, FLAGS)) & CPSW_DESC_EOQ);
}

static void
links_are_missed_unseen_and_need_one_restart(void **state)
{
	unsigned int missed[2] = {0};

	(void)state;
	for (unsigned int run = 0; run < 2 * SEEDS; run++) {
		struct bench *bench = cpsw_create_running(&(struct model_config){.seed = run});

		if (append_late(bench, run % 2)) {
			missed[run % 2]++;
			for (int polls = 0; polls < 1000; polls++)
				assert_true(bench_read(bench, FIELD(1, FLAGS)) & CPSW_DESC_OWNER);
			bench_assert_refused(bench, "left halted with queued work");
			cpsw_fill_tx(bench, 2, 100, 2);
			cpsw_run_from(bench, TX_HDP, 2);
			bench_assert_refused(bench, "past queued work");
			cpsw_run_from(bench, TX_HDP, 1);
			bench_assert_clean(bench);
			cpsw_run_from(bench, TX_HDP, 1);
			bench_assert_refused(bench, "HDP written while");
			bench_assert_sent(bench, 0, 100, 1);
		}
		cpsw_destroy_clean(bench);
	}
	assert_in_range(missed[0], 1, SEEDS - 1);
	assert_in_range(missed[1], 1, SEEDS - 1);
}

static void
only_the_first_descriptor_of_a_frame_is_released(void **state)
{
	struct bench *bench = *state;
	uint32_t buffer = cpsw_fill_rx(bench, 0, 128);

	cpsw_fill_rx(bench, 1, 128);
	cpsw_link(bench, 0, 1);
	cpsw_run_from(bench, RX_HDP, 0);
	bench_receive(bench, 0, 200, 1);
	cpsw_assert_frame(bench, buffer, 200, 1);
	assert_int_equal(bench_read(bench, FIELD(0, FLAGS)), CPSW_DESC_SOP | FROM_PORT(1) | 200);
	assert_int_equal(bench_read(bench, FIELD(1, FLAGS)),
			 CPSW_DESC_OWNER | CPSW_DESC_EOP | CPSW_DESC_EOQ);
	assert_int_equal(bench_read(bench, FIELD(1, SIZE)), 72);

	bench_write(bench, FIELD(0, FLAGS), CPSW_DESC_OWNER | CPSW_DESC_SOP | TO_PORT(2) | 200);
	bench_write(bench, FIELD(1, FLAGS), CPSW_DESC_OWNER | CPSW_DESC_EOP);
	cpsw_run_from(bench, TX_HDP, 0);
	bench_assert_sent(bench, 1, 200, 1);
	assert_false(bench_read(bench, FIELD(0, FLAGS)) & CPSW_DESC_OWNER);
	assert_true(bench_read(bench, FIELD(1, FLAGS)) & CPSW_DESC_OWNER);
}

static void
teardown_marks_one_descriptor_and_frees_all(void **state)
{
	struct bench *bench = *state;

	cpsw_fill_rx(bench, 0, BUFFER_SIZE);
	cpsw_fill_rx(bench, 1, BUFFER_SIZE);
	cpsw_link(bench, 0, 1);
	cpsw_run_from(bench, RX_HDP, 0);
	cpsw_tear_down(bench, CPSW_RX);
	assert_int_equal(bench_read(bench, FIELD(0, FLAGS)), CPSW_DESC_TORN_DOWN);
	assert_int_equal(bench_read(bench, FIELD(1, FLAGS)), CPSW_DESC_OWNER);
	assert_int_equal(bench_read(bench, RX_HDP), 0);
	assert_int_equal(bench_read(bench, CPSW_DMA_INTSTAT_RAW(CPSW_RX)), 1);
	bench_write(bench, CPSW_DMA_CP(CPSW_RX, 0), CPSW_DMA_TORN_DOWN);
	assert_int_equal(bench_read(bench, CPSW_DMA_INTSTAT_RAW(CPSW_RX)), 0);
	assert_int_equal(bench_read(bench, CPSW_DMA_CP(CPSW_RX, 0)), CPSW_DMA_TORN_DOWN);
	model_unmap(bench->model, bench->address);
}

static void
teardown_mistakes_are_refused(void **state)
{
	struct bench *bench = *state;
	uint32_t buffer = cpsw_fill_rx(bench, 0, BUFFER_SIZE);

	cpsw_fill_rx(bench, 1, BUFFER_SIZE);
	cpsw_run_from(bench, RX_HDP, 0);
	bench_write(bench, CPSW_DMA_TEARDOWN(CPSW_RX), 0x80);
	bench_assert_refused(bench, "above 7");
	bench_write(bench, CPSW_DMA_ENABLE(CPSW_TX), 0);
	bench_write(bench, CPSW_DMA_TEARDOWN(CPSW_TX), 0);
	bench_assert_refused(bench, "direction disabled");

	bench_write(bench, CPSW_DMA_TEARDOWN(CPSW_RX), 0);
	cpsw_link(bench, 0, 1);
	bench_assert_refused(bench, "appended to during a teardown");
	model_release(bench->model, buffer, BUFFER_SIZE);
	bench_assert_refused(bench, "freed while");
	cpsw_tear_down(bench, CPSW_RX);
	bench_assert_refused(bench, "another teardown");

	cpsw_run_from(bench, RX_HDP, 1);
	bench_assert_refused(bench, "before its teardown was acknowledged");
	bench_write(bench, CPSW_DMA_ENABLE(CPSW_RX), 0);
	bench_assert_refused(bench, "never acknowledged");
}

static void
stale_cache_shows(void **state)
{
	struct bench *bench = cpsw_create_running(&(struct model_config){.noncoherent = true});
	uint32_t buffer = cpsw_fill_tx(bench, 0, 100, 1);

	(void)state;
	model_cache_clean(bench->model, buffer, 100);
	cpsw_run_from(bench, TX_HDP, 0);
	bench_assert_sent(bench, 0, 100, 1);
	cpsw_fill_tx(bench, 1, 100, 2);
	cpsw_run_from(bench, TX_HDP, 1);
	bench_assert_refused(bench, "dirty in the cache");

	buffer = cpsw_fill_rx(bench, 2, BUFFER_SIZE);
	cpsw_run_from(bench, RX_HDP, 2);
	bench_receive(bench, 0, 100, 3);
	assert_int_equal(*(uint8_t *)bench_pointer(bench, buffer), 0);
	model_cache_invalidate(bench->model, buffer, 100);
	cpsw_assert_frame(bench, buffer, 100, 3);
	cpsw_destroy_clean(bench);
}

int
cpsw_test_queues(void)
{
	static const struct CMUnitTest queues[] = {
		running_test(frames_move_and_descriptors_tell),
		cmocka_unit_test(bad_descriptors_are_refused),
		cmocka_unit_test(linux_may_mark_fresh_rx_descriptors),
		running_test(touching_queued_work_is_refused),
		running_test(a_link_to_an_unfinished_chain_is_refused),
		cmocka_unit_test(links_are_missed_unseen_and_need_one_restart),
		running_test(only_the_first_descriptor_of_a_frame_is_released),
		running_test(teardown_marks_one_descriptor_and_frees_all),
		running_test(teardown_mistakes_are_refused),
		cmocka_unit_test(stale_cache_shows),
	};

	return cmocka_run_group_tests(queues, NULL, NULL);
}
