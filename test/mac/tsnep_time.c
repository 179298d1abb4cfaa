/* SPDX-License-Identifier: BSD-3-Clause */

/* The clocks and gates of the tsnep model. */

#include "mac/tsnep_bench.h"

#define SECOND UINT64_C(1000000000)

static uint64_t
read_time(struct rig *rig, uint32_t clock)
{
	uint32_t high, low;

	do {
		high = bench_read(rig->bench, clock + TSNEP_HIGH_WORD);
		low = bench_read(rig->bench, clock);
	} while (bench_read(rig->bench, clock + TSNEP_HIGH_WORD) != high);
	return (uint64_t)high << 32 | low;
}

static void
set_time(struct rig *rig, uint64_t time)
{
	bench_write(rig->bench, TSNEP_TIME + TSNEP_HIGH_WORD, time >> 32);
	bench_write(rig->bench, TSNEP_TIME, time);
}

static void
frames_carry_both_clocks(void **state)
{
	struct rig *rig = *state;
	const struct tsnep_rx_prefix *prefix = bench_pointer(rig->bench, rig->rx.buffers);
	const struct tsnep_result *result = &rig_slot(rig, &rig->tx, 0)->result;
	uint64_t free_before = read_time(rig, TSNEP_FREE_TIME);

	set_time(rig, 1000000 * SECOND);
	rig_arm_rx(rig, &rig->rx);
	rig_command(rig, TSNEP_CTRL_RX_RUN);
	bench_receive(rig->bench, 0, 60, 0);
	rig_arm_tx(rig, 60, 0)->control |= TSNEP_DESC_TIMESTAMP;
	rig_command(rig, TSNEP_CTRL_TX_RUN);
	bench_assert_sent(rig->bench, 0, 60, 0);

	assert_true(result->status & TSNEP_DESC_TIMESTAMP);
	assert_in_range(prefix->time, 1000000 * SECOND, result->time);
	assert_in_range(result->time, prefix->time, read_time(rig, TSNEP_TIME));
	assert_in_range(prefix->free_time, free_before, result->free_time);
	assert_in_range(result->free_time, prefix->free_time, read_time(rig, TSNEP_FREE_TIME));
}

static void
rate_is_sign_and_magnitude(void **state)
{
	struct rig *rig = *state;

	for (int slower = 0; slower <= 1; slower++) {
		const struct tsnep_rx_prefix *times[2];
		uint64_t elapsed, expected;

		/* A quarter of a nanosecond in each tick of 8. */
		bench_write(rig->bench, TSNEP_RATE, 1u << 30 | (slower ? TSNEP_RATE_SLOWER : 0));
		for (int i = 0; i < 2; i++) {
			times[i] = bench_pointer(rig->bench, rig_arm_rx(rig, &rig->rx)->buffer);
			rig_command(rig, TSNEP_CTRL_RX_RUN);
			bench_receive(rig->bench, 0, 1500, 0);
		}
		elapsed = times[1]->free_time - times[0]->free_time;
		expected = slower ? elapsed - elapsed / 32 : elapsed + elapsed / 32;
		assert_in_range(times[1]->time - times[0]->time, expected - 1, expected + 1);
	}
}

static void
low_word_of_time_needs_the_high_one_first(void **state)
{
	struct rig *rig = *state;

	set_time(rig, 0);
	bench_write(rig->bench, TSNEP_TIME, 5);
	bench_assert_refused(rig->bench, "without TIME_HI");
}

static void
closed_gate_stops_tx(void **state)
{
	struct rig *rig = *state;

	rig_open(rig, &(struct model_config){.profile = "large"});
	rig_write(rig, TSNEP_GATE, 1, TSNEP_GATE_DISABLE >> 1);
	bench_assert_refused(rig->bench, "unknown gate command");
	rig_write(rig, TSNEP_GATE, 1, TSNEP_GATE_DISABLE);
	rig_arm_tx(rig, 60, 0);
	rig_command(rig, TSNEP_CTRL_TX_RUN);
	bench_assert_sent(rig->bench, 0, 60, 0);
	/* A command written as a word closes every gate. */
	bench_write(rig->bench, TSNEP_GATE, TSNEP_GATE_DISABLE);
	rig_arm_tx(rig, 60, 0);
	rig_command(rig, TSNEP_CTRL_TX_RUN);
	bench_assert_silent(rig->bench, 0);
	bench_assert_refused(rig->bench, "gate is closed for good");
}

int
tsnep_time_tests(void)
{
	const struct CMUnitTest tests[] = {
		rig_test(frames_carry_both_clocks),
		rig_test(rate_is_sign_and_magnitude),
		rig_test(low_word_of_time_needs_the_high_one_first),
		rig_test(closed_gate_stops_tx),
	};

	return cmocka_run_group_tests_name("tsnep time", tests, NULL, NULL);
}
