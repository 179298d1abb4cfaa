/* SPDX-License-Identifier: BSD-3-Clause */

/* What a MAC's port offers, and the settings that it accepts. */

#include <errno.h>

#include "mac/phy.h"
#include "mac/queue.h"
#include "xdp/base/error.h"

#define DEFAULT_RING 256
#define DEFAULT_BURST 32

struct mac_port *
mac_port_of(const struct rte_eth_dev *dev)
{
	return mac_backend_of(port_of(dev))->hardware;
}

uint16_t
mac_ring_size(const struct mac_device *device, uint16_t descriptors)
{
	uint32_t size = RTE_MAX(rte_align32pow2(descriptors), device->capabilities.min_ring);

	return RTE_MIN(size, device->capabilities.max_ring);
}

int
mac_info(struct port *port, struct rte_eth_dev_info *info)
{
	const struct mac_device *device = mac_backend_of(port)->device;
	const struct mac_capabilities *capabilities = &device->capabilities;
	struct rte_eth_dev_portconf defaults = {DEFAULT_BURST, mac_ring_size(device, DEFAULT_RING),
						1};

	info->max_rx_queues = capabilities->rx_queues;
	info->max_tx_queues = capabilities->tx_queues;
	info->max_mac_addrs = capabilities->unicast_addresses;
	info->min_mtu = RTE_ETHER_MIN_MTU;
	info->max_mtu = capabilities->max_frame - MAC_FRAME_OVERHEAD;
	info->max_rx_pktlen = capabilities->max_frame + RTE_ETHER_CRC_LEN;
	info->speed_capa = mac_port_speeds(mac_port_of(port->dev)) | RTE_ETH_LINK_SPEED_FIXED;
	info->rx_offload_capa = capabilities->rx_offloads;
	if (device->driver->rx_harvest_chain != NULL)
		info->rx_offload_capa |= RTE_ETH_RX_OFFLOAD_SCATTER;
	info->tx_offload_capa = capabilities->tx_offloads;
	if (capabilities->tx_max_segments > 1)
		info->tx_offload_capa |= RTE_ETH_TX_OFFLOAD_MULTI_SEGS;
	info->rx_desc_lim =
		(struct rte_eth_desc_lim){capabilities->max_ring, capabilities->min_ring, 1};
	info->tx_desc_lim = info->rx_desc_lim;
	/* One is kept for padding. */
	info->tx_desc_lim.nb_seg_max =
		capabilities->tx_max_segments - (capabilities->tx_min_frame > 0);
	info->tx_desc_lim.nb_mtu_seg_max = info->tx_desc_lim.nb_seg_max;
	info->default_rxportconf = defaults;
	info->default_txportconf = defaults;
	return 0;
}

int
mac_configure(struct port *port)
{
	const struct mac_backend *backend = mac_backend_of(port);
	const struct rte_eth_conf *conf = &port->dev->data->dev_conf;
	uint32_t speeds = conf->link_speeds & ~RTE_ETH_LINK_SPEED_FIXED;

	if ((speeds & ~mac_port_speeds(backend->hardware)) != 0)
		return xdp_fail(EINVAL, "link_speeds asks for a speed that the device lacks");
	if ((conf->link_speeds & RTE_ETH_LINK_SPEED_FIXED) && !rte_is_power_of_2(speeds))
		return xdp_fail(EINVAL, "a fixed link needs exactly one speed");
	if (conf->lpbk_mode > MAC_LOOPBACK_PHY)
		return xdp_fail(EINVAL, "lpbk_mode is 1 for the MAC's loopback or 2 for the PHY's");
	return 0;
}

int
mac_set_mtu(struct port *port, uint16_t mtu)
{
	struct mac_backend *backend = mac_backend_of(port);
	int result = 0;

	if (backend->running && mtu != port->dev->data->mtu)
		return xdp_fail(EBUSY, "stop the port to change its MTU");
	for (uint16_t i = 0; i < port->rx_ring_count && result == 0; i++)
		if (port_rx_ring(port, i) != NULL)
			result = mac_rx_check_mtu(backend, port_rx_ring(port, i)->pool, mtu);
	return result;
}

void
mac_add_eth_ops(struct eth_dev_ops *ops, const struct mac_driver *driver)
{
	if (driver->eth_ops != NULL)
		*ops = *driver->eth_ops;
	if (driver->read_clock != NULL)
		mac_add_timesync_ops(ops);
	if (driver->rx_tag != NULL)
		mac_add_vlan_ops(ops);
	ops->eth_dev_priv_dump = mac_dump;
	mac_add_link_ops(ops);
	mac_add_pause_ops(ops);
	mac_add_filter_ops(ops);
}
