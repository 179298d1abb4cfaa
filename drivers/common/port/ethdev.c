/* SPDX-License-Identifier: BSD-3-Clause */

#include "port/ethdev.h"

#include "port/attachment.h"
#include "port/interrupts.h"
#include "port/queue.h"
#include "port/socket.h"
#include "port/software.h"
#include "xdp/base/error.h"
#include "xdp/helpers/hints.h"
#include "xdp/state/state.h"

/*
 * The ports whose backend this thread is in, by id. A loop through a foreign port, such as a bond
 * with its own owner as a member, shows only when a call comes round. ethdev asks for a port's
 * description before it configures or starts it, so refusing that breaks the loop.
 */
static __thread bool in_backend[RTE_MAX_ETHPORTS];

static int
call_backend(struct port *port, int (*operation)(struct port *port))
{
	in_backend[port->state->port_id] = true;

	int result = operation(port);

	in_backend[port->state->port_id] = false;
	return result;
}

static int
describe(struct port *port, struct rte_eth_dev_info *info)
{
	if (in_backend[port->state->port_id])
		return xdp_fail(ELOOP, "a port that this one stands on uses it in turn");
	in_backend[port->state->port_id] = true;

	int result = port->driver->ops->info(port, info);

	in_backend[port->state->port_id] = false;
	return result;
}

static int
get_info(struct rte_eth_dev *dev, struct rte_eth_dev_info *info)
{
	struct port *port = port_of(dev);

	port_lock();
	int result = describe(port, info);

	if (result < 0)
		return port_finish(port, result);
	port_offer_software(port, info);
	port->state->rx_rings_max = info->max_rx_queues;
	port->state->tx_rings_max = info->max_tx_queues;
	info->max_rx_queues = RTE_MAX(info->max_rx_queues, PORT_QUEUES_OFFERED);
	if (info->max_tx_queues > 0)
		info->max_tx_queues = RTE_MAX(info->max_tx_queues, PORT_QUEUES_OFFERED);
	/* A Tx ring takes the buffers of any pool, and a queue is set up while the port is stopped.
	 */
	info->tx_offload_capa &= ~RTE_ETH_TX_OFFLOAD_MBUF_FAST_FREE;
	info->tx_queue_offload_capa &= ~RTE_ETH_TX_OFFLOAD_MBUF_FAST_FREE;
	info->default_txconf.offloads &= ~RTE_ETH_TX_OFFLOAD_MBUF_FAST_FREE;
	info->dev_capa &= ~(RTE_ETH_DEV_CAPA_RUNTIME_RX_QUEUE_SETUP |
			    RTE_ETH_DEV_CAPA_RUNTIME_TX_QUEUE_SETUP | RTE_ETH_DEV_CAPA_RXQ_SHARE);
	port->state->info = *info;
	return port_finish(port, 0);
}

static void
note_mtu(struct port *port, uint16_t mtu)
{
	__atomic_store_n(&port->interface.mtu, mtu, __ATOMIC_RELAXED);
}

/* Programs may be reading the address, so it is written only when it changes. */
static void
note_address(struct port *port, const struct rte_ether_addr *address)
{
	if (!rte_is_same_ether_addr(&port->interface.address, address))
		port->interface.address = *address;
}

static int
configure(struct rte_eth_dev *dev)
{
	struct port *port = port_of(dev);
	const struct port_state *state = port->state;
	int result = 0;

	port_lock_for_change();
	port_release_rings(port);
	port->rx_ring_count = RTE_MIN(dev->data->nb_rx_queues, state->rx_rings_max);
	port->tx_ring_count = RTE_MAX(dev->data->nb_tx_queues, 1);
	port->tx_ring_count = RTE_MIN(port->tx_ring_count, state->tx_rings_max);
	if (port->driver->ops->configure != NULL)
		result = call_backend(port, port->driver->ops->configure);
	if (result == 0)
		result = port_configure_software(port);
	if (result == 0)
		result = port_configure_interrupts(port);
	if (result == 0)
		note_mtu(port, dev->data->mtu);
	return port_finish(port, result);
}

static int
start_backend(struct port *port)
{
	char cause[XDP_ERROR_SIZE];
	int result = port->driver->ops->start(port);

	if (result < 0)
		return result;
	result = port_start_interrupts(port);
	if (result == 0)
		return 0;
	strlcpy(cause, xdpmd_last_error(), sizeof(cause));
	port->state->unhalted = port_report(port, port->driver->ops->stop(port)) < 0;
	return xdp_fail(-result, "%s", cause);
}

static int
start(struct rte_eth_dev *dev)
{
	struct port *port = port_of(dev);

	port_lock_for_change();
	int result = port_resolve_interfaces(port);

	if (result == 0 && port->state->folder != NULL)
		xdp_state_port_starts(port->state->folder);
	/* net_xdp may have another inner port than the one that it was configured on. */
	if (result == 0 && port->software_offloads != port->state->software_as_configured)
		result = port_configure_software(port);
	if (result == 0)
		result = port_prepare_queues(port);
	if (result == 0)
		result = call_backend(port, start_backend);
	if (result == 0) {
		xdp_hints_find_timestamp();
		note_address(port, dev->data->mac_addrs);
		port->state->running = true;
		port_update_gates(port);
		port_sockets_follow(port);
	}
	return port_finish(port, result);
}

int
port_stop(struct port *port)
{
	struct port_state *state = port->state;
	const bool was_running = state->running;

	if (!was_running && !state->unhalted)
		return 0;
	if (was_running) {
		state->running = false;
		port_sockets_follow(port);
		port_update_gates(port);
		port_stop_interrupts(port);
	}

	int result = port_report(port, port->driver->ops->stop(port));

	state->unhalted = result < 0;
	if (was_running) {
		port_empty_queues(port);
		port_report_faults(port);
	}
	return result;
}

/* After a failure ethdev takes the port for started, so the application can try again. */
static int
stop(struct rte_eth_dev *dev)
{
	port_lock_for_change();
	int result = port_stop(port_of(dev));

	port_unlock();
	return result;
}

static int
reset(struct rte_eth_dev *dev)
{
	struct port *port = port_of(dev);

	port_lock_for_change();
	port_stop(port);
	port_release_rings(port);

	int result = port->driver->ops->reset(port);

	/* ethdev goes on to a reset after a stop that failed, and leaves that mark to the driver.
	 */
	if (result == 0) {
		port->state->unhalted = false;
		dev->data->dev_started = 0;
	}
	return port_finish(port, result);
}

/* What a backend cannot do is an answer, and no event for the log. */
static int
finish_setting(const struct port *port, int result)
{
	if (result != -ENOTSUP)
		return port_finish(port, result);
	port_unlock();
	return result;
}

static int
set_mtu(struct rte_eth_dev *dev, uint16_t mtu)
{
	struct port *port = port_of(dev);

	port_lock_for_change();
	int result = port->driver->ops->set_mtu(port, mtu);

	if (result == 0)
		note_mtu(port, mtu);
	return finish_setting(port, result);
}

void
port_take_address(struct port *port, const struct rte_ether_addr *address)
{
	if (!rte_is_same_ether_addr(port->dev->data->mac_addrs, address))
		port->dev->data->mac_addrs[0] = *address;
	note_address(port, address);
}

static int
set_address(struct rte_eth_dev *dev, struct rte_ether_addr *address)
{
	struct port *port = port_of(dev);

	port_lock_for_change();
	int result = port->driver->ops->set_address(port, address);

	if (result == 0)
		note_address(port, address);
	return finish_setting(port, result);
}

void
port_set_device_ops(const struct port *port, struct eth_dev_ops *ops)
{
	const struct port_ops *backend = port->driver->ops;

	ops->dev_infos_get = get_info;
	ops->dev_configure = configure;
	ops->dev_start = start;
	ops->dev_stop = stop;
	port_set_interrupt_ops(ops);
	ops->dev_reset = backend->reset != NULL ? reset : NULL;
	ops->mtu_set = backend->set_mtu != NULL ? set_mtu : NULL;
	ops->mac_addr_set = backend->set_address != NULL ? set_address : NULL;
	port_set_rss_ops(ops);
}
