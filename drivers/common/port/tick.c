/* SPDX-License-Identifier: BSD-3-Clause */

/* The tick, which visits every port on EAL's interrupt thread. */

#include <rte_alarm.h>

#include "port/attachment.h"
#include "port/datapath/tx.h"
#include "port/ethdev.h"
#include "port/queue.h"
#include "port/watchers.h"
#include "xdp/compiler/lower/link.h"

/* Faults of programs are logged at most once in so many ticks. */
#define TICKS_PER_REPORT (1000 / PORT_TICK_MS)

static bool ticking;

static void
visit(struct port *port, bool report)
{
	const struct port_ops *ops = port->driver->ops;

	port_reclaim_idle(port);
	port_feed_starved_rings(port);
	port_expire_timing(port);
	if (ops->tick != NULL)
		ops->tick(port);
	if (ops->update_counters != NULL)
		ops->update_counters(port);
	for (unsigned int i = 0; i < port_attachment_count(port->state->attachment); i++) {
		struct xdp_code *code = port->state->attachment->programs[i].code;

		if (xdp_code_link(code) < 0)
			port_log(port, RTE_LOG_WARNING, "the tail calls of %s stay unlinked: %s",
				 code->name, xdpmd_last_error());
	}
	if (report)
		port_report_faults(port);
}

static void
deliver_events(uint16_t port_id, uint32_t events)
{
	for (; events != 0 && port_find(port_id) != NULL; events &= events - 1)
		rte_eth_dev_callback_process(&rte_eth_devices[port_id], rte_bsf32(events), NULL);
}

static void tick(void *argument);

static bool
schedule_tick(void)
{
	return rte_eal_alarm_set(PORT_TICK_MS * UINT64_C(1000), tick, NULL) == 0;
}

static void
tick(void *argument __rte_unused)
{
	static unsigned int ticks;
	uint32_t events[RTE_MAX_ETHPORTS] = {0};
	bool any = false;

	/* The holder may be waiting for this thread, as a driver that cancels an alarm does. */
	if (!port_trylock()) {
		if (!schedule_tick())
			port_publish(ticking, false);
		return;
	}
	ticks++;
	for (uint16_t id = 0; id < RTE_MAX_ETHPORTS; id++) {
		struct port *port = port_find(id);

		if (port == NULL)
			continue;
		any = true;
		visit(port, ticks % TICKS_PER_REPORT == 0);
		events[id] = port->state->pending_events;
		port->state->pending_events = 0;
	}
	if (any)
		xdp_resource_collect();
	port_publish(ticking, any && schedule_tick());
	port_unlock();

	for (uint16_t id = 0; id < RTE_MAX_ETHPORTS; id++)
		deliver_events(id, events[id]);
}

int
port_start_tick(void)
{
	if (!port_observe(ticking) && !schedule_tick())
		return xdp_fail_memory();
	port_publish(ticking, true);
	return 0;
}
