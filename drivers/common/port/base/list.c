/* SPDX-License-Identifier: BSD-3-Clause */

/* The ports of the process. */

#include "port/base/state.h"
#include "xdpmd.h"

static struct port *ports[RTE_MAX_ETHPORTS];

int
port_report(const struct port *port, int result)
{
	if (result < 0)
		port_log(port, RTE_LOG_ERR, "%s", xdpmd_last_error());
	return result;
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

static bool
lock_alike(const struct port *port, const struct port *other)
{
	return port == other ||
	       (port->shared_lock != NULL && port->shared_lock == other->shared_lock);
}

bool
port_rests_on(const struct port *port, const struct port *other)
{
	bool reached[RTE_MAX_ETHPORTS] = {false};
	const struct port *found[RTE_MAX_ETHPORTS + 1] = {port};

	for (unsigned int next = 0, count = 1; next < count; next++) {
		port = found[next];
		if (lock_alike(port, other) || port->state->below == other)
			return true;
		for (uint16_t id = 0; id < RTE_MAX_ETHPORTS; id++) {
			if (ports[id] == NULL || reached[id] ||
			    (ports[id] != port->state->below && !lock_alike(ports[id], port)))
				continue;
			reached[id] = true;
			found[count++] = ports[id];
		}
	}
	return false;
}

void
port_notify(struct port *port, enum rte_eth_event_type event)
{
	port->state->pending_events |= RTE_BIT32(event);
}

void
port_list_set(uint16_t port_id, struct port *port)
{
	port_publish(ports[port_id], port);
	port_note_list_change();
}

bool
port_list_is_empty(void)
{
	for (uint16_t id = 0; id < RTE_MAX_ETHPORTS; id++)
		if (port_find(id) != NULL)
			return false;
	return true;
}
