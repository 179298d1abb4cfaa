/* SPDX-License-Identifier: BSD-3-Clause */

/* The clocks and gates of the tsnep model. Schedules are walked by setting the clock. */

#include "mac/tsnep_bench.h"

#define SECOND UINT64_C(1000000000)
#define LIST_B (TSNEP_GATE_LISTS + 8 * TSNEP_GATE_ENTRIES)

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
	struct bench *fresh = bench_create(model_find("tsnep"), NULL);

	assert_int_equal(bench_read(fresh, TSNEP_GATE), 0);
	bench_destroy(fresh);
	/* A command written as a word closes every gate. */
	bench_write(rig->bench, TSNEP_GATE, TSNEP_GATE_DISABLE);
	rig_arm_tx(rig, 60, 0);
	rig_command(rig, TSNEP_CTRL_TX_RUN);
	bench_assert_silent(rig->bench, 0);
	bench_assert_refused(rig->bench, "gate is closed for good");
}

static void
write_entry(struct rig *rig, uint32_t list, unsigned int entry, uint32_t flags, uint32_t duration)
{
	bench_write(rig->bench, list + 8 * entry, flags);
	bench_write(rig->bench, list + 8 * entry + 4, duration);
}

/* The clock keeps running, so entries last seconds. */
static unsigned int
open_gates_at(struct rig *rig, uint64_t time)
{
	set_time(rig, time);
	return bench_read(rig->bench, TSNEP_GATE) >> TSNEP_GATE_OPEN_SHIFT & 0xff;
}

/* From second 3 on: gate 1 for four seconds, then gate 0 for four. */
static void
start_list_a(struct rig *rig)
{
	write_entry(rig, TSNEP_GATE_LISTS, 0, 0x02, 4 * SECOND);
	write_entry(rig, TSNEP_GATE_LISTS, 1, 0x01 | TSNEP_GATE_ENTRY_LAST, 4 * SECOND);
	bench_write(rig->bench, TSNEP_GATE_TIME, 3 * SECOND);
	set_time(rig, 0);
	rig_write(rig, TSNEP_GATE, 1, TSNEP_GATE_LIST_A);
}

static void
schedule_opens_and_closes_gates(void **state)
{
	struct rig *rig = *state;

	start_list_a(rig);
	assert_true(bench_read(rig->bench, TSNEP_GATE) & TSNEP_GATE_LIST_A);
	assert_int_equal(open_gates_at(rig, 0), 0xff);
	assert_int_equal(bench_read(rig->bench, TSNEP_GATE) >> TSNEP_GATE_NEXT_SHIFT, 0x02);
	assert_int_equal(open_gates_at(rig, 3 * SECOND), 0x02);
	assert_int_equal(bench_read(rig->bench, TSNEP_GATE) >> TSNEP_GATE_NEXT_SHIFT, 0x01);
	rig_arm_tx(rig, 60, 0);
	rig_command(rig, TSNEP_CTRL_TX_RUN);
	bench_assert_silent(rig->bench, 0);
	assert_int_equal(open_gates_at(rig, 7 * SECOND), 0x01);
	bench_assert_sent(rig->bench, 0, 60, 0);
	assert_int_equal(open_gates_at(rig, 8000003 * SECOND), 0x02);
	assert_int_equal(bench_read(rig->bench, TSNEP_GATE_TIME), (uint32_t)(8000007 * SECOND));
}

static void
lists_change_through_the_spare_entry(void **state)
{
	struct rig *rig = *state;

	start_list_a(rig);
	write_entry(rig, LIST_B, 0, 0x08 | TSNEP_GATE_ENTRY_LAST, 4 * SECOND);
	write_entry(rig, TSNEP_GATE_LISTS, TSNEP_GATE_SPARE_ENTRY, 0x04 | TSNEP_GATE_ENTRY_CHANGE,
		    3 * SECOND);
	bench_write(rig->bench, TSNEP_GATE_LISTS + 8,
		    0x01 | TSNEP_GATE_ENTRY_LAST | TSNEP_GATE_ENTRY_SPARE_NEXT);
	bench_write(rig->bench, TSNEP_GATE_CHANGE, (uint32_t)(15 * SECOND));
	assert_int_equal(open_gates_at(rig, 12 * SECOND), 0x02);
	rig_write(rig, TSNEP_GATE, 1, TSNEP_GATE_LIST_B);
	assert_int_equal(open_gates_at(rig, 15 * SECOND), 0x01);
	assert_int_equal(open_gates_at(rig, 19 * SECOND), 0x04);
	assert_int_equal(open_gates_at(rig, 22 * SECOND), 0x08);
}

static void
guard_voids_a_late_enable(void **state)
{
	struct rig *rig = *state;

	set_time(rig, 0);
	rig_write(rig, TSNEP_GATE, 1, TSNEP_GATE_GUARD_ARMED);
	set_time(rig, 1000 * SECOND);
	rig_write(rig, TSNEP_GATE, 1, TSNEP_GATE_LIST_A);
	assert_int_equal(bench_read(rig->bench, TSNEP_GATE) & 0xff,
			 TSNEP_GATE_GUARD_ARMED | TSNEP_GATE_GUARD_FIRED);
	rig_write(rig, TSNEP_GATE, 1, TSNEP_GATE_LIST_A);
	assert_int_equal(bench_read(rig->bench, TSNEP_GATE) & 0xff, 0);
}

static void
bad_schedules_are_refused(void **state)
{
	struct rig *rig = *state;

	write_entry(rig, LIST_B, 0, 0x01, 1000);
	rig_write(rig, TSNEP_GATE, 1, TSNEP_GATE_LIST_B);
	bench_assert_refused(rig->bench, "without a last entry");
	write_entry(rig, LIST_B, 0, 0x01 | TSNEP_GATE_ENTRY_LAST, 31);
	rig_write(rig, TSNEP_GATE, 1, TSNEP_GATE_LIST_B);
	bench_assert_refused(rig->bench, "under 32 ns");
	write_entry(rig, LIST_B, 0, 0x01 | TSNEP_GATE_ENTRY_LAST, 32);
	set_time(rig, 1000);
	rig_write(rig, TSNEP_GATE, 1, TSNEP_GATE_LIST_B);
	bench_assert_refused(rig->bench, "already past");
	start_list_a(rig);
	write_entry(rig, TSNEP_GATE_LISTS, 0, 0x03, 4 * SECOND);
	bench_assert_refused(rig->bench, "write to the active gate list");
}

int
tsnep_time_tests(void)
{
	const struct CMUnitTest tests[] = {
		rig_test(frames_carry_both_clocks),
		rig_test(rate_is_sign_and_magnitude),
		rig_test(low_word_of_time_needs_the_high_one_first),
		rig_test(closed_gate_stops_tx),
		rig_test(schedule_opens_and_closes_gates),
		rig_test(lists_change_through_the_spare_entry),
		rig_test(guard_voids_a_late_enable),
		rig_test(bad_schedules_are_refused),
	};

	return cmocka_run_group_tests_name("tsnep time", tests, NULL, NULL);
}
