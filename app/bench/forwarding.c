/* SPDX-License-Identifier: BSD-3-Clause */

/* Time per frame through whole ports: with and without a program, and through sockets. */

#include <stdio.h>

#include <rte_common.h>

#include "rig.h"

#define BURSTS_PER_BATCH 256

static const uint32_t frame_lengths[] = {64, 256, 1514};

struct runner {
	struct rig *rig;
	const char *program;
};

static double
measure(void *context)
{
	const struct runner *runner = context;
	uint32_t bursts = batch_size(BURSTS_PER_BATCH);

	rig_attach(runner->rig, runner->program);
	rig_poll(runner->rig, bursts / 4);

	uint64_t before = rig_received(runner->rig);
	double start = thread_ns();

	rig_poll(runner->rig, bursts);

	double time = thread_ns() - start;
	uint64_t frames = rig_received(runner->rig) - before;

	if (frames == 0)
		die("%s receives nothing", runner->rig->plan.driver);
	return time / frames;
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
