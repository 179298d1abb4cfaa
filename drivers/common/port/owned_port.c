/* SPDX-License-Identifier: BSD-3-Clause */

#include "port/owned_port.h"

#include <rte_errno.h>
#include <rte_string_fns.h>

#include "port/base/state.h"
#include "port/closed_port.h"
#include "port/ethdev.h"
#include "port/held_port.h"
#include "xdp/base/error.h"

static struct owned_port *owned_ports;

static void
tell_owner(struct owned_port *owned)
{
	if (owned->changed != NULL)
		owned->changed(owned);
}

static int
take(struct owned_port *owned, uint16_t port_id)
{
	const struct rte_eth_dev_data *data = rte_eth_devices[port_id].data;
	struct rte_eth_dev_owner owner = {.id = owned->owner_id};
	struct port *ours = port_find(port_id);

	if (ours != NULL && port_rests_on(ours, owned->owner))
		return xdp_fail(ELOOP, "%s=%s: that port already uses this one, or its device",
				owned->key, owned->name);
	if (data->owner.id != RTE_ETH_DEV_NO_OWNER && !port_is_held(port_id))
		return xdp_fail(EBUSY, "%s=%s: that port belongs to %s", owned->key, owned->name,
				data->owner.name);
	if (data->dev_started)
		return xdp_fail(EBUSY, "%s=%s: stop that port first", owned->key, owned->name);

	rte_strlcpy(owner.name, owned->owner->interface.name, sizeof(owner.name));
	held_port_release(port_id);
	int result = rte_eth_dev_owner_set(port_id, &owner);

	if (result < 0)
		return xdp_fail(-result, "%s=%s: cannot own that port", owned->key, owned->name);
	owned->port_id = port_id;
	owned->dev = &rte_eth_devices[port_id];
	port_publish(owned->held, true);
	owned->owner->state->below = ours;
	tell_owner(owned);
	return 0;
}

/*
 * The application does not know of this stop, and may be polling. rte_eth_dev_stop() would rewrite
 * the table of burst functions under it, whereas the port's own gates are safe to shut.
 */
static void
stop_owner(const struct owned_port *owned)
{
	struct port *owner = owned->owner;

	if (!owner->state->running)
		return;
	owned_port_stop_owner(owner->state->port_id);
	if (port_stop(owner) == 0)
		owner->dev->data->dev_started = 0;
	port_log(owner, RTE_LOG_WARNING, "stopped, as %s is gone", owned->name);
}

void
owned_port_stop_owner(uint16_t port_id)
{
	port_lock_for_change();
	for (const struct owned_port *owned = owned_ports; owned != NULL; owned = owned->next)
		if (owned->held && owned->port_id == port_id)
			stop_owner(owned);
	port_unlock();
}

static void
lose(struct owned_port *owned)
{
	port_publish(owned->held, false);
	owned->owner->state->below = NULL;
	stop_owner(owned);
	tell_owner(owned);
}

static int
on_event(uint16_t port_id, enum rte_eth_event_type event, void *argument __rte_unused,
	 void *details __rte_unused)
{
	const char *name = rte_eth_devices[port_id].data->name;

	port_lock_for_change();
	if (event == RTE_ETH_EVENT_NEW)
		closed_port_forget(name);
	for (struct owned_port *owned = owned_ports; owned != NULL; owned = owned->next) {
		if (strcmp(owned->name, name) != 0)
			continue;
		if (event == RTE_ETH_EVENT_NEW && !owned->held)
			port_report(owned->owner, take(owned, port_id));
		else if (event == RTE_ETH_EVENT_DESTROY && owned->held)
			lose(owned);
	}
	port_unlock();
	return 0;
}

/* ethdev ignores a callback that it has already. */
static int
watch_ports(void)
{
	if (rte_eth_dev_callback_register(RTE_ETH_ALL, RTE_ETH_EVENT_NEW, on_event, NULL) < 0 ||
	    rte_eth_dev_callback_register(RTE_ETH_ALL, RTE_ETH_EVENT_DESTROY, on_event, NULL) < 0)
		return xdp_fail_memory();
	return 0;
}

int
owned_port_open(struct owned_port *owned, struct port *owner, const char *key)
{
	if (strcmp(owned->name, owner->interface.name) == 0)
		return xdp_fail(ELOOP, "%s=%s: a port cannot use itself", key, owned->name);
	for (const struct owned_port *other = owned_ports; other != NULL; other = other->next)
		if (strcmp(other->name, owned->name) == 0)
			return xdp_fail(EBUSY, "%s=%s: that port belongs to %s", key, owned->name,
					other->owner->interface.name);
	if (watch_ports() < 0 || rte_eth_dev_owner_new(&owned->owner_id) < 0)
		return xdp_fail_memory();

	const struct rte_eth_dev *dev = rte_eth_dev_allocated(owned->name);

	owned->owner = owner;
	owned->key = key;
	owned->next = owned_ports;
	owned_ports = owned;
	if (dev != NULL)
		return take(owned, dev->data->port_id);

	/* `owned` is listed by now, so the port is taken before the application can use it. */
	int result = closed_port_revive(owned->name);

	owned->revived = result > 0;
	return result < 0 ? xdp_fail_in(result, "%s=%s", key, owned->name) : 0;
}

int
owned_port_start(const struct owned_port *owned)
{
	int result = rte_eth_dev_start(owned->port_id);

	if (result == 0) {
		rte_eth_fp_ops[owned->port_id].rx_pkt_burst = rte_eth_pkt_burst_dummy;
		rte_eth_fp_ops[owned->port_id].tx_pkt_burst = rte_eth_pkt_burst_dummy;
	}
	return result;
}

uint16_t
owned_port_receive_observed(const struct owned_port *owned, uint16_t queue,
			    struct rte_mbuf **frames, uint16_t room, void *callbacks)
{
	uint16_t count = owned->dev->rx_pkt_burst(owned->dev->data->rx_queues[queue], frames, room);

	return rte_eth_call_rx_callbacks(owned->port_id, queue, frames, count, room, callbacks);
}

int
owned_port_require(const struct owned_port *owned)
{
	if (owned->held)
		return owned->port_id;
	if (rte_eth_dev_allocated(owned->name) != NULL)
		return xdp_fail(EBUSY, "%s=%s: that port could not be taken", owned->key,
				owned->name);
	return xdp_fail(ENODEV, "%s=%s: there is no port of that name", owned->key, owned->name);
}

int
owned_port_close(struct owned_port *owned)
{
	struct owned_port **link = &owned_ports;

	while (*link != NULL && *link != owned)
		link = &(*link)->next;
	if (*link != NULL)
		*link = owned->next;
	if (!owned->held)
		return 0;

	owned->held = false;
	owned->owner->state->below = NULL;
	/* A probe that fails leaves the port open, for a corrected one. */
	if (owned->owner->dev->state == RTE_ETH_DEV_UNUSED && !owned->revived) {
		rte_eth_dev_owner_unset(owned->port_id, owned->owner_id);
		held_port_take(owned->port_id, owned->owner->interface.name);
		return 0;
	}
	/* A port of ours can be closed though it does not halt, and then says whether that is safe.
	 */
	if (owned->dev->data->dev_started && rte_eth_dev_stop(owned->port_id) < 0 &&
	    port_find(owned->port_id) != NULL)
		owned->dev->data->dev_started = 0;
	closed_port_remember(owned->dev);

	int result = rte_eth_dev_close(owned->port_id);

	if (result < 0)
		return xdp_fail(-result, "%s does not close: %s", owned->name,
				rte_strerror(-result));
	return 0;
}
