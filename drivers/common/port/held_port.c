/* SPDX-License-Identifier: BSD-3-Clause */

#include "port/held_port.h"

#include <ethdev_driver.h>

#include "xdp/base/error.h"

/* ethdev clears a port's owner when the port goes, which ends the hold. */
static struct rte_eth_dev_owner holder = {.name = "a failed xdpmd port"};

/*
 * Ownership is only advice, and an application that knows the port's id or name could start it. So
 * a held port has a copy of its driver's operations, in which the start is refused. So is a reset,
 * in which a driver would put its own back.
 */
static struct {
	const struct eth_dev_ops *original;
	struct eth_dev_ops copy;
} operations[RTE_MAX_ETHPORTS];

static int
refuse_start(struct rte_eth_dev *dev)
{
	xdp_log(dev->data->name, RTE_LOG_ERR,
		"does not start, as the probe of its owner failed: see \"xdpmd status\"");
	return -EPERM;
}

bool
port_is_held(uint16_t port_id)
{
	return holder.id != RTE_ETH_DEV_NO_OWNER &&
	       rte_eth_devices[port_id].data->owner.id == holder.id;
}

void
held_port_take(uint16_t port_id, const char *failed)
{
	struct rte_eth_dev *dev = &rte_eth_devices[port_id];

	if (dev->data->owner.id != RTE_ETH_DEV_NO_OWNER || dev->data->dev_started)
		return;
	if ((holder.id == RTE_ETH_DEV_NO_OWNER && rte_eth_dev_owner_new(&holder.id) < 0) ||
	    rte_eth_dev_owner_set(port_id, &holder) < 0) {
		xdp_log(dev->data->name, RTE_LOG_ERR, "cannot be hidden for %s", failed);
		return;
	}
	operations[port_id].original = dev->dev_ops;
	operations[port_id].copy = *dev->dev_ops;
	operations[port_id].copy.dev_start = refuse_start;
	operations[port_id].copy.dev_reset = refuse_start;
	dev->dev_ops = &operations[port_id].copy;
	xdp_log(dev->data->name, RTE_LOG_WARNING, "hidden, as the probe of %s failed", failed);
}

void
held_port_release(uint16_t port_id)
{
	struct rte_eth_dev *dev = &rte_eth_devices[port_id];

	if (!port_is_held(port_id))
		return;
	/* A few drivers change their operations as they go. */
	if (dev->dev_ops == &operations[port_id].copy)
		dev->dev_ops = operations[port_id].original;
	rte_eth_dev_owner_unset(port_id, holder.id);
}
