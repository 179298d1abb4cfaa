/* SPDX-License-Identifier: BSD-3-Clause */

/* The clocks and gates of the tsnep model. */

#include "model/tsnep/driver.h"

#define SECOND UINT64_C(1000000000)

static uint64_t
read_time(uint32_t clock)
{
	uint32_t high, low;

	do {
		high = fixture_read(clock + TSNEP_HIGH_WORD);
		low = fixture_read(clock);
	} while (fixture_read(clock + TSNEP_HIGH_WORD) != high);
	return (uint64_t)high << 32 | low;
}

static void
set_time(uint64_t time)
{
	fixture_write(TSNEP_TIME + TSNEP_HIGH_WORD, time >> 32);
	fixture_write(TSNEP_TIME, time);
}

MODEL_TEST(frames_carry_both_clocks)
{
	const struct tsnep_rx_prefix *prefix = fixture_pointer(rx_ring.buffers);
	const struct tsnep_result *result = &slot_of(&tx_ring, 0)->result;
	uint64_t free_before = read_time(TSNEP_FREE_TIME);

	set_time(1000000 * SECOND);
	arm_rx(&rx_ring);
	command(TSNEP_CTRL_RX_RUN);
	fixture_receive(0, 60, 0);
	arm_tx(60, 0)->control |= TSNEP_DESC_TIMESTAMP;
	command(TSNEP_CTRL_TX_RUN);
	fixture_assert_sent(0, 60, 0);

	assert_true(result->status & TSNEP_DESC_TIMESTAMP);
	assert_in_range(prefix->time, 1000000 * SECOND, result->time);
	assert_in_range(result->time, prefix->time, read_time(TSNEP_TIME));
	assert_in_range(prefix->free_time, free_before, result->free_time);
	assert_in_range(result->free_time, prefix->free_time, read_time(TSNEP_FREE_TIME));
}

MODEL_TEST(rate_is_sign_and_magnitude)
{
	for (int slower = 0; slower <= 1; slower++) {
		const struct tsnep_rx_prefix *times[2];
		uint64_t elapsed, expected;

		/* A quarter of a nanosecond in each tick of 8. */
		fixture_write(TSNEP_RATE, 1u << 30 | (slower ? TSNEP_RATE_SLOWER : 0));
		for (int i = 0; i < 2; i++) {
			times[i] = fixture_pointer(arm_rx(&rx_ring)->buffer);
			command(TSNEP_CTRL_RX_RUN);
			fixture_receive(0, 1500, 0);
		}
		elapsed = times[1]->free_time - times[0]->free_time;
		expected = slower ? elapsed - elapsed / 32 : elapsed + elapsed / 32;
		assert_in_range(times[1]->time - times[0]->time, expected - 1, expected + 1);
	}
}

MODEL_TEST(low_word_of_time_needs_the_high_one_first)
{
	set_time(0);
	fixture_write(TSNEP_TIME, 5);
	fixture_assert_refused("without TIME_HI");
}

MODEL_TEST(closed_gate_stops_tx)
{
	bring_up(&(struct model_config){.profile = "large"});
	fixture_write_sized(TSNEP_GATE, 1, TSNEP_GATE_DISABLE >> 1);
	fixture_assert_refused("unknown gate command");
	fixture_write_sized(TSNEP_GATE, 1, TSNEP_GATE_DISABLE);
	arm_tx(60, 0);
	command(TSNEP_CTRL_TX_RUN);
	fixture_assert_sent(0, 60, 0);
	/* A command written as a word closes every gate. */
	fixture_write(TSNEP_GATE, TSNEP_GATE_DISABLE);
	arm_tx(60, 0);
	command(TSNEP_CTRL_TX_RUN);
	fixture_assert_silent(0);
	fixture_assert_refused("gate is closed for good");
}
