/* SPDX-License-Identifier: BSD-3-Clause */

/* Time per frame through whole ports: with and without a program, and through sockets. */

#include <stdio.h>
#include <stdlib.h>

#include <rte_cycles.h>

#include "boundary.h"
#include "rig.h"

#define BURSTS_PER_SPAN 16
#define SPANS_PER_BATCH 32

static const uint32_t frame_lengths[] = {64, 256, 1514};

struct runner {
	struct rig *rig;
	const char *program;
};

static double
time_span(const struct rig *rig)
{
	uint64_t before = rig_received(rig);
	uint64_t start = rte_rdtsc() - boundary.model_ticks;

	rig_poll(rig, BURSTS_PER_SPAN);

	int64_t ticks = rte_rdtsc() - boundary.model_ticks - start;
	uint64_t frames = rig_received(rig) - before;

	if (frames == 0)
		die("%s receives nothing", rig->plan.driver);
	return ticks * 1e9 / rte_get_tsc_hz() / frames;
}

static int
compare_times(const void *a, const void *b)
{
	return (*(const double *)a > *(const double *)b) -
	       (*(const double *)a < *(const double *)b);
}

/* The cycle counter runs on while the thread does not, so this takes the median of short spans. */
static double
measure(void *context)
{
	const struct runner *runner = context;
	uint32_t count = batch_size(SPANS_PER_BATCH) | 1;
	double times[SPANS_PER_BATCH + 1];

	rig_attach(runner->rig, runner->program);
	for (uint32_t i = 0; i < count; i++)
		times[i] = time_span(runner->rig);
	qsort(times, count, sizeof(times[0]), compare_times);
	return times[count / 2];
}

static void
compare_with_no_program(const char *driver, const char *title, uint32_t length)
{
	struct rig rig;
	const struct contender contenders[] = {
		{"pass-all program", measure, &(struct runner){&rig, "pass"}},
		{"no program", measure, &(struct runner){&rig, NULL}},
	};
	char name[64];

	snprintf(name, sizeof(name), "%s, %u bytes", title, length);
	if (!is_selected(name))
		return;
	rig_open(&rig, &(struct rig_plan){driver, length, .transmits = true});
	interleave(name, contenders, RTE_DIM(contenders));
	rig_close(&rig);
}

void
bench_forwarding(void)
{
	rig_start_eal();
	for (size_t i = 0; i < RTE_DIM(frame_lengths); i++)
		compare_with_no_program("net_netsec", "netsec model", frame_lengths[i]);
	for (size_t i = 0; i < RTE_DIM(frame_lengths); i++)
		compare_with_no_program("net_xdp", "net_xdp over net_null", frame_lengths[i]);
}

static void
compare_socket_modes(bool transmits, uint32_t length)
{
	struct rig_plan plan = {"net_netsec", length, "to_socket", .transmits = transmits};
	struct rig rigs[2];
	const struct contender contenders[] = {
		{"zero-copy", measure, &(struct runner){&rigs[0], plan.program}},
		{"copy", measure, &(struct runner){&rigs[1], plan.program}},
	};
	char name[64];

	snprintf(name, sizeof(name), "%s, %u bytes", transmits ? "l2fwd" : "rxdrop", length);
	if (!is_selected(name))
		return;
	plan.socket_mode = "zerocopy";
	rig_open(&rigs[0], &plan);
	plan.socket_mode = "copy";
	rig_open(&rigs[1], &plan);
	interleave(name, contenders, RTE_DIM(contenders));
	rig_close(&rigs[0]);
	rig_close(&rigs[1]);
}

void
bench_sockets(void)
{
	rig_start_eal();
	for (int transmits = 0; transmits <= 1; transmits++)
		for (size_t i = 0; i < RTE_DIM(frame_lengths); i++)
			compare_socket_modes(transmits, frame_lengths[i]);
}
