/* SPDX-License-Identifier: BSD-3-Clause */

/* Logging what the programs of a port have done wrong, away from the fast path. */

#include <inttypes.h>

#include "port/attachment.h"
#include "port/ethdev.h"
#include "xdp/base/cpu.h"
#include "xdp/maps/map.h"
#include "xdp/vm/execute.h"

static void
report_code(const struct port *port, struct xdp_code *code)
{
	char message[XDP_ERROR_SIZE];
	uint64_t count = xdp_code_take_faults(code, message, sizeof(message));

	if (count > 0)
		port_log(port, RTE_LOG_WARNING, "%s aborted on %" PRIu64 " frame%s: %s", code->name,
			 count, count == 1 ? "" : "s", message);
}

static void
report_second_programs(const struct port *port, const struct xdpmd_map *map)
{
	uint32_t type = map->attr.type;
	uint32_t cursor = 0;

	if (type != BPF_MAP_TYPE_DEVMAP && type != BPF_MAP_TYPE_DEVMAP_HASH &&
	    type != BPF_MAP_TYPE_CPUMAP)
		return;

	struct xdp_run *run = xdp_cpu_enter();
	const struct xdp_target *entry;

	while ((entry = xdp_map_next_target(map, &cursor)) != NULL)
		if (entry->code != NULL)
			report_code(port, entry->code);
	xdp_cpu_leave(run);
}

void
port_report_faults(struct port *port)
{
	struct port_state *state = port->state;

	if (state->code == NULL)
		return;
	report_code(port, state->code);

	uint64_t second_losses = port_counter_total(port, PORT_LOST_SECOND_PROGRAM);

	for (uint32_t i = 0;
	     second_losses != state->second_losses_seen && i < state->code->map_count; i++)
		report_second_programs(port, state->code->maps[i]);
	state->second_losses_seen = second_losses;

	/* Once for each program. */
	if (port_counter_total(port, PORT_ABORTED_BAD_VERDICT) > state->bad_verdicts_logged) {
		port_log(port, RTE_LOG_WARNING,
			 "%s returns no XDP verdict, which counts as aborted", state->code->name);
		state->bad_verdicts_logged = UINT64_MAX;
	}
}
