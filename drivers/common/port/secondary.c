/* SPDX-License-Identifier: BSD-3-Clause */

/* A port in a secondary process, which can follow none of the primary's private pointers. */

#include "port/ethdev.h"
#include "port/queue.h"
#include "xdp/base/error.h"
#include "xdp/vm/mbuf.h"

static int
get_info(struct rte_eth_dev *dev, struct rte_eth_dev_info *info)
{
	*info = port_of(dev)->state->info;
	info->device = dev->device;
	info->switch_info.name = NULL;
	return 0;
}

/* The primary's tick keeps the link current, and its close frees the port. */
static int
update_link(struct rte_eth_dev *dev __rte_unused, int wait __rte_unused)
{
	return 0;
}

static int
close_port(struct rte_eth_dev *dev __rte_unused)
{
	return 0;
}

/* Few applications look at rte_errno after an empty burst, so the first one of a process logs. */
static uint16_t
refuse_burst(void *queue __rte_unused, struct rte_mbuf **frames __rte_unused,
	     uint16_t count __rte_unused)
{
	static bool told;

	if (!__atomic_load_n(&told, __ATOMIC_RELAXED) &&
	    !__atomic_exchange_n(&told, true, __ATOMIC_RELAXED))
		xdp_log("xdpmd", RTE_LOG_ERR,
			"a secondary process can neither receive nor send on an xdpmd port, as "
			"programs run in the primary process alone");
	rte_errno = ENOTSUP;
	return 0;
}

static int
refuse_status(void *queue __rte_unused, uint16_t offset __rte_unused)
{
	return -ENOTSUP;
}

static compat_queue_count_t
refuse_count(void *queue __rte_unused)
{
	return -ENOTSUP;
}

int
port_attach_secondary(struct rte_device *device)
{
	static struct eth_dev_ops ops = {
		.dev_infos_get = get_info,
		.link_update = update_link,
		.dev_close = close_port,
	};
	int result = xdp_mbuf_init();

	if (result < 0)
		return result;

	struct rte_eth_dev *dev = rte_eth_dev_attach_secondary(rte_dev_name(device));

	if (dev == NULL)
		return xdp_fail(ENODEV, "only the primary process can create a port");
	port_set_statistics_ops(&ops);
	port_set_queue_ops(NULL, &ops);
	dev->device = device;
	dev->dev_ops = &ops;
	dev->rx_pkt_burst = refuse_burst;
	dev->tx_pkt_burst = refuse_burst;
	dev->tx_pkt_prepare = refuse_burst;
	dev->rx_descriptor_status = refuse_status;
	dev->tx_descriptor_status = refuse_status;
	dev->rx_queue_count = refuse_count;
	rte_eth_dev_probing_finish(dev);
	return 0;
}
