/* SPDX-License-Identifier: BSD-3-Clause */

/* The clocks of the tsnep model. */

#include "net/tsnep/model/state.h"

#define TICK_NS 8

struct tsnep_rx_prefix
tsnep_model_times(struct tsnep_model *mac)
{
	const struct tsnep_clock *clock = &mac->clock;
	uint64_t free_time = model_now(&mac->model) / TICK_NS * TICK_NS;
	uint64_t elapsed = free_time - clock->set_at;
	uint64_t rate = clock->rate & ~TSNEP_RATE_SLOWER;
	/* In halves, so that the product fits. */
	uint64_t drift = ((elapsed >> 32) * rate + ((uint32_t)elapsed * rate >> 32)) / TICK_NS;

	return (struct tsnep_rx_prefix){
		.free_time = free_time,
		.time = clock->time + elapsed + (clock->rate & TSNEP_RATE_SLOWER ? -drift : drift),
	};
}

void
tsnep_clock_write(struct tsnep_model *mac, uint32_t offset, uint32_t value)
{
	struct tsnep_rx_prefix now = tsnep_model_times(mac);
	struct tsnep_clock *clock = &mac->clock;

	clock->time = now.time;
	clock->set_at = now.free_time;
	if (offset == TSNEP_RATE) {
		clock->rate = value;
	} else if (offset == TSNEP_TIME + TSNEP_HIGH_WORD) {
		clock->held_high = value;
		clock->high_written = true;
	} else if (clock->high_written) {
		clock->time = (uint64_t)clock->held_high << 32 | value;
		clock->high_written = false;
	} else {
		model_violation(&mac->model, "TIME_LO written without TIME_HI before it");
	}
}
