/* SPDX-License-Identifier: BSD-3-Clause */

/* The settings of VLAN filtering and stripping, which may change while the port runs. */

#include "mac/backend.h"

static void
read_offloads(struct mac_filters *filters, uint64_t offloads)
{
	filters->checks_vlan = offloads & RTE_ETH_RX_OFFLOAD_VLAN_FILTER;
	filters->strips_tags = offloads & RTE_ETH_RX_OFFLOAD_VLAN_STRIP;
}

void
mac_vlan_start(struct mac_port *hardware)
{
	read_offloads(&hardware->filters, hardware->rx_offloads);
	hardware->filters.has_stripped = hardware->filters.strips_tags;
}

static int
set_offloads(struct rte_eth_dev *dev, int changed __rte_unused)
{
	struct mac_backend *backend = mac_backend_of(port_of(dev));
	uint64_t offloads = dev->data->dev_conf.rxmode.offloads;
	int result = 0;

	port_lock_for_change();

	struct mac_filters filters = backend->hardware->filters;

	/* Bursts must look for tags before the first is stripped. */
	if ((offloads & RTE_ETH_RX_OFFLOAD_VLAN_STRIP) && !filters.has_stripped) {
		filters.has_stripped = true;
		result = mac_filters_change(backend, &filters);
	}
	read_offloads(&filters, offloads);
	if (result == 0)
		result = mac_filters_change(backend, &filters);
	port_report(&backend->port, result);
	port_unlock();
	return result;
}

/* ethdev has checked the id. */
static int
set_vlan(struct rte_eth_dev *dev, uint16_t id, int on)
{
	struct mac_backend *backend = mac_backend_of(port_of(dev));

	port_lock_for_change();

	struct mac_filters filters = backend->hardware->filters;

	filters.vlans[id / 64] &= ~RTE_BIT64(id % 64);
	filters.vlans[id / 64] |= on ? RTE_BIT64(id % 64) : 0;

	int result = port_report(&backend->port, mac_filters_change(backend, &filters));

	port_unlock();
	return result;
}

void
mac_add_vlan_ops(struct eth_dev_ops *ops)
{
	ops->vlan_offload_set = set_offloads;
	ops->vlan_filter_set = set_vlan;
}
