/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * Numbered frames through each port type, under random faults and control operations:
 *
 *	soak FRAMES [SEED [DRIVER [FIRST_ROUND]]]
 *
 * A round makes new ports, lets each event happen once, closes the ports and settles the ledger.
 * The seed fixes the events and the frames, but not how the threads interleave.
 */

#include <stdlib.h>

#include "soak/round.h"

#define ROUNDS_MIN 3
#define GAP_MIN 500

/*
 * The modes of the rounds, in turn. Two lcores that lack a CPU each spend their time waiting for
 * each other's locks, so the long rounds have one, beside the control thread.
 */
static const struct mode {
	const char *devargs;
	unsigned int lcores;
	uint64_t frames;
	bool slow_events;
} modes[] = {
	{"model=inline", 2, 1000000},	      {"model=thread", 2, 250000},
	{"model_dma=noncoherent", 2, 250000}, {"model=inline", 1, 6000000, true},
	{"model_dma=bounce", 2, 250000},      {"model=inline", 1, 6000000},
	{"model=thread", 2, 250000, true},    {"model=thread,model_dma=noncoherent", 2, 100000},
	{"model=inline", 1, 6000000},
};

struct plan {
	struct fx_row row; /* first, for fx_setup() */
	const struct mode *mode;
	uint64_t seed;
	uint64_t gap;	 /* frames between two events */
	uint64_t frames; /* the result */
	const char *event;
};

static bool
applies(const struct plan *plan, const struct event *event)
{
	return event->scope == ANY_PORT ||
	       (plan->row.type->is_mac && (event->scope == MAC_PORT || plan->mode->slow_events));
}

static void
play(void **state)
{
	static struct soak_round round;
	struct plan *plan = *state;
	const struct event *order[EVENTS] = {0};

	round = (struct soak_round){.random = plan->seed};
	for (unsigned int i = 0; i < EVENTS; i++) {
		unsigned int other = round_random(&round, i + 1);

		order[i] = order[other];
		order[other] = &events[i];
	}
	round_open(&round, plan->mode->lcores);
	for (unsigned int i = 0; i < EVENTS; i++) {
		plan->event = order[i]->name;
		if (applies(plan, order[i]))
			order[i]->happen(&round, round_random(&round, PORTS));
		round_expect_flow(FIRST, plan->gap / PORTS);
		round_expect_flow(SECOND, GAP_MIN);
	}
	plan->event = NULL;
	plan->frames = round_close(&round);
}

static int
clear_up(void **state)
{
	const struct plan *plan = *state;

	if (plan->event != NULL)
		print_error("the last event was: %s\n", plan->event);
	traffic_end();
	return fx_teardown(state);
}

static bool
soak(const struct fx_type *type, uint64_t wanted, uint64_t seed, unsigned int number)
{
	uint64_t total = 0;

	for (unsigned int played = 0; total < wanted || played < ROUNDS_MIN; played++, number++) {
		const struct mode *mode = &modes[number % RTE_DIM(modes)];
		uint64_t frames = RTE_MIN(wanted / ROUNDS_MIN, mode->frames);
		struct plan plan = {
			.row = {type, type->is_mac ? mode->devargs : ""},
			.mode = mode,
			.seed = (seed << 32 | number) * UINT64_C(0x9e3779b97f4a7c15) | 1,
			.gap = frames / EVENTS,
		};
		char name[128];
		const struct CMUnitTest tests[] = {{name, play, fx_setup, clear_up, &plan}};

		snprintf(name, sizeof(name), "%s round %u %s", type->driver, number,
			 plan.row.devargs);
		if (cmocka_run_group_tests_name("soak", tests, NULL, NULL) != 0)
			return false;
		total += plan.frames;
	}
	print_message("%s: all of %" PRIu64 " frames are accounted for\n", type->driver, total);
	return true;
}

int
main(int argc, char **argv)
{
	uint64_t frames = argc > 1 ? strtoull(argv[1], NULL, 0) : 0;
	uint64_t seed = argc > 2 ? strtoull(argv[2], NULL, 0) : 1;
	unsigned int first_round = argc > 4 ? strtoul(argv[4], NULL, 0) : 0;
	unsigned int ran = 0, passed = 0;

	if (frames == 0 || argc > 5) {
		fprintf(stderr, "usage: soak FRAMES [SEED [DRIVER [FIRST_ROUND]]]\n");
		return 2;
	}
	platform_start();
	for (const struct fx_type *type = fx_types; type->driver != NULL; type++) {
		if (argc > 3 && strcmp(argv[3], type->driver) != 0)
			continue;
		ran++;
		passed += soak(type, frames, seed, first_round);
	}
	platform_stop();
	if (ran == 0)
		print_error("there is no driver %s\n", argv[3]);
	return ran == 0 || passed < ran;
}
