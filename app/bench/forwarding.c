/* SPDX-License-Identifier: BSD-3-Clause */

/* Time per frame through whole ports: with and without a program, and through sockets. */

#include <stdio.h>

#include <rte_cycles.h>

#include "boundary.h"
#include "testbed.h"

#define BURSTS_PER_SPAN 16
#define SPANS_PER_BATCH 32

static const uint32_t frame_lengths[] = {64, 256, 1514};

struct runner {
	struct testbed *testbed;
	const char *program;
};

static double
time_span(const struct testbed *testbed)
{
	uint64_t before = testbed_received(testbed);
	uint64_t start = rte_rdtsc() - boundary.model_ticks;

	testbed_poll(testbed, BURSTS_PER_SPAN);

	int64_t ticks = rte_rdtsc() - boundary.model_ticks - start;
	uint64_t frames = testbed_received(testbed) - before;

	if (frames == 0)
		die("%s receives nothing", testbed->plan.driver);
	return ticks * 1e9 / rte_get_tsc_hz() / frames;
}

/* The cycle counter runs on while the thread does not, so this takes the median of short spans. */
static double
measure(void *context)
{
	const struct runner *runner = context;
	uint32_t count = batch_size(SPANS_PER_BATCH) | 1;
	double times[SPANS_PER_BATCH + 1];

	testbed_attach(runner->testbed, runner->program);
	for (uint32_t i = 0; i < count; i++)
		times[i] = time_span(runner->testbed);
	return median_of(times, count);
}

static void
compare_with_no_program(const char *driver, const char *title, uint32_t length)
{
	struct testbed testbed;
	const struct contender contenders[] = {
		{"pass-all program", measure, &(struct runner){&testbed, "pass"}},
		{"no program", measure, &(struct runner){&testbed, NULL}},
	};
	char name[64];

	snprintf(name, sizeof(name), "%s, %u bytes", title, length);
	if (!is_selected(name))
		return;
	testbed_open(&testbed, &(struct testbed_plan){driver, length, .transmits = true});
	interleave(name, contenders, RTE_DIM(contenders));
	testbed_close(&testbed);
}

void
bench_forwarding(void)
{
	testbed_start_eal(1);
	for (size_t i = 0; i < RTE_DIM(frame_lengths); i++)
		compare_with_no_program("net_netsec", "netsec model", frame_lengths[i]);
	for (size_t i = 0; i < RTE_DIM(frame_lengths); i++)
		compare_with_no_program("net_xdp", "net_xdp over net_null", frame_lengths[i]);
}

static void
compare_socket_modes(bool transmits, uint32_t length)
{
	struct testbed_plan plan = {"net_netsec", length, "to_socket", .transmits = transmits};
	struct testbed testbeds[2];
	const struct contender contenders[] = {
		{"zero-copy", measure, &(struct runner){&testbeds[0], plan.program}},
		{"copy", measure, &(struct runner){&testbeds[1], plan.program}},
	};
	char name[64];

	snprintf(name, sizeof(name), "%s, %u bytes", transmits ? "l2fwd" : "rxdrop", length);
	if (!is_selected(name))
		return;
	plan.socket_mode = "zerocopy";
	testbed_open(&testbeds[0], &plan);
	plan.socket_mode = "copy";
	testbed_open(&testbeds[1], &plan);
	interleave(name, contenders, RTE_DIM(contenders));
	testbed_close(&testbeds[0]);
	testbed_close(&testbeds[1]);
}

void
bench_sockets(void)
{
	testbed_start_eal(1);
	for (int transmits = 0; transmits <= 1; transmits++)
		for (size_t i = 0; i < RTE_DIM(frame_lengths); i++)
			compare_socket_modes(transmits, frame_lengths[i]);
}
