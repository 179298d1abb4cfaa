/* SPDX-License-Identifier: BSD-3-Clause */

/* The ports of the process, the lock over them, and the tick that visits them. */

#include <pthread.h>

#include <rte_alarm.h>

#include "control/server.h"
#include "control/telemetry.h"
#include "port/attachment.h"
#include "port/datapath/tx.h"
#include "port/queue.h"
#include "xdp/base/code.h"
#include "xdp/base/error.h"

/* Faults of programs are logged at most once in so many ticks. */
#define TICKS_PER_REPORT (1000 / PORT_TICK_MS)

static pthread_mutex_t lock = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;
static struct port *ports[RTE_MAX_ETHPORTS];
static bool ticking;

void
port_lock(void)
{
	pthread_mutex_lock(&lock);
}

void
port_unlock(void)
{
	pthread_mutex_unlock(&lock);
}

int
port_finish(const struct port *port, int result)
{
	port_report(port, result);
	port_unlock();
	return result;
}

struct port *
port_find(uint16_t port_id)
{
	return port_id < RTE_MAX_ETHPORTS ? port_observe(ports[port_id]) : NULL;
}

struct port *
port_find_name(const char *name)
{
	for (uint16_t id = 0; id < RTE_MAX_ETHPORTS; id++)
		if (ports[id] != NULL && strcmp(ports[id]->interface.name, name) == 0)
			return ports[id];
	return NULL;
}

struct port *
port_require(uint16_t port_id)
{
	struct port *port = port_find(port_id);

	if (rte_eal_process_type() == RTE_PROC_SECONDARY)
		xdp_fail(ENOTSUP, "only the primary process can reach the programs of a port");
	else if (port == NULL)
		xdp_fail(ENODEV, "port %u is not an xdpmd port", port_id);
	return port;
}

bool
port_rests_on(const struct port *port, const struct port *other)
{
	while (port != NULL && port != other)
		port = port->state->below;
	return port != NULL;
}

void
port_notify(struct port *port, enum rte_eth_event_type event)
{
	port->state->pending_events |= RTE_BIT32(event);
}

static void
visit(struct port *port, bool report)
{
	const struct port_ops *ops = port->driver->ops;

	port_reclaim_idle(port);
	port_feed_starved_rings(port);
	if (ops->tick != NULL)
		ops->tick(port);
	if (ops->update_counters != NULL)
		ops->update_counters(port);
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
	if (pthread_mutex_trylock(&lock) != 0) {
		if (!schedule_tick())
			port_publish(ticking, false);
		return;
	}
	ticks++;
	for (uint16_t id = 0; id < RTE_MAX_ETHPORTS; id++) {
		if (ports[id] == NULL)
			continue;
		any = true;
		visit(ports[id], ticks % TICKS_PER_REPORT == 0);
		events[id] = ports[id]->state->pending_events;
		ports[id]->state->pending_events = 0;
	}
	if (any)
		xdp_code_collect();
	port_publish(ticking, any && schedule_tick());
	port_unlock();

	for (uint16_t id = 0; id < RTE_MAX_ETHPORTS; id++)
		deliver_events(id, events[id]);
}

int
port_list(struct port *port)
{
	if (!port_observe(ticking) && !schedule_tick())
		return xdp_fail_memory();
	port_publish(ticking, true);
	port_publish(ports[port->state->port_id], port);
	control_register_telemetry();
	control_start();
	return 0;
}

void
port_unlist(struct port *port)
{
	port_publish(ports[port->state->port_id], NULL);
	for (uint16_t id = 0; id < RTE_MAX_ETHPORTS; id++)
		if (ports[id] != NULL)
			return;
	control_stop();
}
