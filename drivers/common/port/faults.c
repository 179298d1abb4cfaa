/* SPDX-License-Identifier: BSD-3-Clause */

/* Logging what the programs of a port have done wrong, away from the fast path. */

#include <inttypes.h>

#include "port/attachment.h"
#include "port/ethdev.h"
#include "xdp/base/cpu.h"
#include "xdp/maps/contents.h"
#include "xdp/vm/chain.h"
#include "xdp/vm/execute.h"

#define REACHED_MAPS_MAX 1024

static void
report_code(const struct port *port, struct xdp_code *code)
{
	char message[XDP_ERROR_SIZE];
	uint64_t count = xdp_code_take_faults(code, message, sizeof(message));

	if (count > 0)
		port_log(port, RTE_LOG_WARNING, "%s aborted on %" PRIu64 " frame%s: %s", code->name,
			 count, count == 1 ? "" : "s", message);
}

/* The maps whose programs have been looked at, or are about to be. Further ones are left out. */
struct reach {
	struct xdpmd_map *maps[REACHED_MAPS_MAX];
	unsigned int count;
};

static void
reach_maps_of(struct reach *reach, const struct xdp_code *code)
{
	for (uint32_t i = 0; i < code->map_count && reach->count < REACHED_MAPS_MAX; i++) {
		unsigned int known = 0;

		if (!xdp_map_has_slots(code->maps[i]))
			continue;
		while (known < reach->count && reach->maps[known] != code->maps[i])
			known++;
		if (known == reach->count)
			reach->maps[reach->count++] = code->maps[i];
	}
}

/* Those that are tail-called, and those of redirect maps. A reader needs no references. */
static void
report_programs_in_slots(const struct port *port)
{
	const struct port_attachment *attachment = port->state->attachment;
	struct xdp_run *run = xdp_cpu_enter();
	struct reach reach = {.count = 0};

	for (unsigned int i = 0; i < attachment->count; i++)
		reach_maps_of(&reach, attachment->programs[i].code);
	for (unsigned int i = 0; i < reach.count; i++) {
		struct xdp_code *code;

		for (uint32_t cursor = 0;
		     (code = xdp_map_next_code(reach.maps[i], &cursor)) != NULL;) {
			report_code(port, code);
			reach_maps_of(&reach, code);
		}
	}
	xdp_cpu_leave(run);
}

/* Once for each program. */
static void
report_bad_verdicts(const struct port *port)
{
	struct port_state *state = port->state;
	struct port_attachment *attachment = state->attachment;

	if (port_counter_total(port, PORT_ABORTED_BAD_VERDICT) <= state->bad_verdicts_before)
		return;
	for (unsigned int i = 0; i < attachment->count; i++) {
		struct port_program *program = &attachment->programs[i];

		if (program->bad_verdict_logged ||
		    (program->code != state->code && !xdp_chain_gave_no_verdict(state->code, i)))
			continue;
		port_log(port, RTE_LOG_WARNING,
			 "%s returns no XDP verdict, which counts as aborted", program->code->name);
		program->bad_verdict_logged = true;
	}
}

void
port_report_faults(struct port *port)
{
	struct port_state *state = port->state;

	if (state->attachment == NULL)
		return;

	uint64_t faults = port_counter_total(port, PORT_LOST_SECOND_PROGRAM) +
			  port_counter_total(port, PORT_ABORTED_BY_CHECK);

	for (unsigned int i = 0; i < state->attachment->count; i++)
		report_code(port, state->attachment->programs[i].code);
	if (faults != state->slot_faults_seen)
		report_programs_in_slots(port);
	state->slot_faults_seen = faults;
	report_bad_verdicts(port);
}
