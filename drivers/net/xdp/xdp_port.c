/* SPDX-License-Identifier: BSD-3-Clause */

#include "net/xdp/xdp_port.h"

#include <rte_errno.h>
#include <rte_malloc.h>

#include "xdp/base/error.h"

/* A program sees neither the FCS nor a frame whose header lies apart. */
#define RX_OFFLOADS_WITHHELD (RTE_ETH_RX_OFFLOAD_KEEP_CRC | RTE_ETH_RX_OFFLOAD_BUFFER_SPLIT)

/* By port id, so that a callback needs neither port_lock() nor a port that may be closing. */
static bool asks_for_reset[RTE_MAX_ETHPORTS];

static int
note_request_for_reset(uint16_t port_id, enum rte_eth_event_type event __rte_unused,
		       void *argument __rte_unused, void *details __rte_unused)
{
	__atomic_store_n(&asks_for_reset[port_id], true, __ATOMIC_RELAXED);
	return 0;
}

static bool
take_request_for_reset(uint16_t port_id)
{
	return __atomic_exchange_n(&asks_for_reset[port_id], false, __ATOMIC_RELAXED);
}

static uint16_t
inner_id(struct port *port)
{
	return xdp_port_inner(port)->port_id;
}

static bool
inner_runs(struct port *port)
{
	return xdp_port_inner(port)->held && rte_eth_devices[inner_id(port)].data->dev_started;
}

/* Gives a result of the inner port its message. */
static int
explain(struct port *port, int result, const char *action)
{
	if (result >= 0)
		return result;
	return xdp_fail(-result, "%s cannot %s: %s", xdp_port_inner(port)->name, action,
			rte_strerror(-result));
}

static uint16_t
receive(struct port_rx_ring *ring, struct rte_mbuf **frames, uint16_t count)
{
	return owned_port_receive(xdp_port_inner(ring->port), ring->index, frames, count);
}

static inline uint64_t
count_bytes(struct rte_mbuf *const *frames, uint16_t count)
{
	uint64_t bytes = 0;

#pragma GCC unroll 8
	for (size_t i = 0; i < count; i++)
		bytes += frames[i]->pkt_len;
	return bytes;
}

static uint16_t
send_frames(struct port_tx_ring *ring, struct rte_mbuf **frames, uint16_t count)
{
	uint64_t bytes = count_bytes(frames, count);
	uint16_t taken = owned_port_send(xdp_port_inner(ring->port), ring->index, frames, count);

	if (unlikely(taken < count))
		bytes -= count_bytes(&frames[taken], count - taken);
	port_count_traffic(&ring->traffic, taken, bytes);
	return taken;
}

static int
clean_tx(struct port_tx_ring *ring, uint32_t limit)
{
	return rte_eth_tx_done_cleanup(inner_id(ring->port), ring->index, limit);
}

/* ethdev cannot say how many are left, so this goes on while it finds any. */
static unsigned int
reclaim(struct port_tx_ring *ring)
{
	return clean_tx(ring, 0) > 0;
}

static struct xdp_port *
self_of(struct port *port)
{
	return (struct xdp_port *)port;
}

/*
 * A bond has no address until it is configured, and takes another when its members change. The port
 * follows such changes, or undoes them if the application has chosen its address.
 */
static void
follow_address(struct port *port)
{
	struct xdp_port *self = self_of(port);
	struct rte_ether_addr *own = port->dev->data->mac_addrs;
	const struct rte_ether_addr *inner =
		self->inner.held ? self->inner.dev->data->mac_addrs : NULL;

	if (inner == NULL)
		return;
	if (!self->address_is_chosen)
		port_take_address(port, inner);
	else if (inner_runs(port) && !rte_is_same_ether_addr(inner, own) &&
		 !rte_is_same_ether_addr(inner, &self->inner_address))
		port_report(port,
			    explain(port, rte_eth_dev_default_mac_addr_set(inner_id(port), own),
				    "keep the address that was set"));
	self->inner_address = *inner;
}

static void
on_inner_changed(struct owned_port *inner)
{
	struct port *port = inner->owner;
	struct rte_eth_dev_data *data = port->dev->data;

	self_of(port)->inner_is_configured = false;
	self_of(port)->inner_counters = (struct port_device_counters){0};
	port_release_rings(port);
	if (!inner->held)
		return;
	follow_address(port);
	data->numa_node = inner->dev->data->numa_node;
	/* The application's settings outlast an inner port, and the next start applies them. */
	if (data->dev_configured)
		return;
	data->promiscuous = inner->dev->data->promiscuous;
	data->all_multicast = inner->dev->data->all_multicast;
	data->mtu = inner->dev->data->mtu;
}

static int
open_port(struct port *port, const void *argument __rte_unused)
{
	struct rte_eth_dev_data *data = port->dev->data;
	struct owned_port *inner = xdp_port_inner(port);

	if (inner->name[0] == '\0')
		return xdp_fail(EINVAL, "port=NAME is missing: the DPDK port to run programs on");
	data->mac_addrs = rte_zmalloc("net_xdp addresses",
				      RTE_ETH_NUM_RECEIVE_MAC_ADDR * sizeof(*data->mac_addrs), 0);
	if (data->mac_addrs == NULL ||
	    rte_eth_dev_callback_register(RTE_ETH_ALL, RTE_ETH_EVENT_INTR_RESET,
					  note_request_for_reset, NULL) < 0)
		return xdp_fail_memory();
	data->dev_flags |= RTE_ETH_DEV_INTR_LSC;
	inner->changed = on_inner_changed;
	return owned_port_open(inner, port, "port");
}

static int
close_port(struct port *port)
{
	return owned_port_close(xdp_port_inner(port));
}

/* testpmd exits if a port that it has just attached cannot describe itself. */
static int
describe_without_inner(struct rte_eth_dev_info *info)
{
	info->max_rx_queues = 1;
	info->max_tx_queues = 1;
	info->max_mac_addrs = 1;
	info->max_rx_pktlen = RTE_ETHER_MAX_JUMBO_FRAME_LEN;
	return 0;
}

static int
get_info(struct port *port, struct rte_eth_dev_info *info)
{
	if (!xdp_port_inner(port)->held)
		return describe_without_inner(info);

	int result = explain(port, rte_eth_dev_info_get(inner_id(port), info), "describe itself");

	if (result < 0)
		return result;
	/* In DPDK 22.11, its start overruns a message that has to hold a file for each queue. */
	if (strcmp(info->driver_name, "net_tap") == 0) {
		info->max_rx_queues = RTE_MIN(info->max_rx_queues, RTE_MP_MAX_FD_NUM / 2);
		info->max_tx_queues = info->max_rx_queues;
	}
	info->device = port->dev->device;
	info->max_mac_addrs = RTE_MIN(info->max_mac_addrs, (uint32_t)RTE_ETH_NUM_RECEIVE_MAC_ADDR);
	info->max_hash_mac_addrs = 0;
	info->max_rx_mempools = 0;
	info->rx_offload_capa &= ~RX_OFFLOADS_WITHHELD;
	info->rx_queue_offload_capa &= ~RX_OFFLOADS_WITHHELD;
	return 0;
}

/* These drivers send chained frames without an offload that says so. */
static bool
always_takes_chains(const char *driver)
{
	return strcmp(driver, "net_pcap") == 0 || strcmp(driver, "net_null") == 0;
}

static int
configure(struct port *port)
{
	struct rte_eth_conf conf = port->dev->data->dev_conf;
	struct rte_eth_dev_info info;
	int result = owned_port_require(xdp_port_inner(port));

	self_of(port)->inner_is_configured = false;
	if (result >= 0)
		result = get_info(port, &info);
	if (result < 0)
		return result;
	/* The tick watches the link. What arrives in pieces must be able to leave so. */
	conf.intr_conf.lsc = 0;
	conf.rxmode.mtu = port->dev->data->mtu;
	conf.rxmode.offloads &= ~port->software_offloads;
	if (port->software_offloads & RTE_ETH_RX_OFFLOAD_RSS_HASH) {
		conf.rxmode.mq_mode &= ~RTE_ETH_MQ_RX_RSS_FLAG;
		conf.rx_adv_conf.rss_conf = (struct rte_eth_rss_conf){0};
	}
	if (conf.rxmode.offloads & RTE_ETH_RX_OFFLOAD_SCATTER)
		conf.txmode.offloads |= info.tx_offload_capa & RTE_ETH_TX_OFFLOAD_MULTI_SEGS;
	self_of(port)->takes_chains = (conf.txmode.offloads & RTE_ETH_TX_OFFLOAD_MULTI_SEGS) ||
				      always_takes_chains(info.driver_name);
	result = rte_eth_dev_configure(inner_id(port), port->rx_ring_count, port->tx_ring_count,
				       &conf);
	self_of(port)->inner_is_configured = result == 0;
	follow_address(port);
	return explain(port, result, "be configured so");
}

/*
 * The id of the inner port. One that is new or has been reset is configured first, because ethdev
 * still takes this port for configured, and lets the application go on from there.
 */
static int
require_configured(struct port *port)
{
	int result = self_of(port)->inner_is_configured ? 0 : configure(port);

	return result < 0 ? result : inner_id(port);
}

static int
set_up_rx(struct port_rx_ring *ring, uint16_t descriptors, unsigned int socket,
	  const struct rte_eth_rxconf *conf)
{
	struct rte_eth_rxconf inner_conf = *conf;
	struct rte_eth_rxq_info info;
	int result = require_configured(ring->port);

	if (result < 0)
		return result;
	ring->receive = receive;
	ring->buffer_size = 0;
	inner_conf.rx_deferred_start = 0;
	result = rte_eth_rx_queue_setup(result, ring->index, descriptors, socket, &inner_conf,
					ring->pool);
	if (result == 0 && rte_eth_rx_queue_info_get(inner_id(ring->port), ring->index, &info) == 0)
		ring->buffer_size = info.rx_buf_size;
	return explain(ring->port, result, "set it up");
}

static int
set_up_tx(struct port_tx_ring *ring, uint16_t descriptors, unsigned int socket,
	  const struct rte_eth_txconf *conf)
{
	struct rte_eth_txconf inner_conf = *conf;
	int result = require_configured(ring->port);

	if (result < 0)
		return result;
	ring->send = send_frames;
	ring->reclaim = rte_eth_devices[result].dev_ops->tx_done_cleanup != NULL ? reclaim : NULL;
	ring->refuses_chains = !self_of(ring->port)->takes_chains &&
			       !(conf->offloads & RTE_ETH_TX_OFFLOAD_MULTI_SEGS);
	inner_conf.tx_deferred_start = 0;
	result = rte_eth_tx_queue_setup(result, ring->index, descriptors, socket, &inner_conf);
	return explain(ring->port, result, "set it up");
}

/* Where the inner port cannot stop a queue, it is enough that nobody uses it. */
static int
explain_queue_change(struct port *port, int result)
{
	return result == -ENOTSUP ? 0 : explain(port, result, "start or stop the queue");
}

static int
set_rx_started(struct port_rx_ring *ring, bool started)
{
	uint16_t id = inner_id(ring->port);

	return explain_queue_change(ring->port,
				    started ? rte_eth_dev_rx_queue_start(id, ring->index)
					    : rte_eth_dev_rx_queue_stop(id, ring->index));
}

static int
set_tx_started(struct port_tx_ring *ring, bool started)
{
	uint16_t id = inner_id(ring->port);

	return explain_queue_change(ring->port,
				    started ? rte_eth_dev_tx_queue_start(id, ring->index)
					    : rte_eth_dev_tx_queue_stop(id, ring->index));
}

/* Some drivers clear their counters when they start, and ours never go back. */
static void
follow_counter(uint64_t *counter, uint64_t *last, uint64_t now)
{
	port_count(counter, now >= *last ? now - *last : now);
	*last = now;
}

static void
update_counters(struct port *port)
{
	struct port_device_counters *last = &self_of(port)->inner_counters;
	struct rte_eth_stats stats;

	if (!inner_runs(port) || rte_eth_stats_get(inner_id(port), &stats) < 0)
		return;
	follow_counter(&port->device_counters.missed, &last->missed, stats.imissed);
	follow_counter(&port->device_counters.rx_errors, &last->rx_errors, stats.ierrors);
	follow_counter(&port->device_counters.tx_errors, &last->tx_errors, stats.oerrors);
	follow_counter(&port->device_counters.no_mbuf, &last->no_mbuf, stats.rx_nombuf);
}

static int
stop(struct port *port)
{
	update_counters(port);

	int result = inner_runs(port) ? rte_eth_dev_stop(inner_id(port)) : 0;

	xdp_port_read_link(port, false);
	return explain(port, result, "stop");
}

static int
start(struct port *port)
{
	int result = require_configured(port);

	if (result < 0)
		return result;
	take_request_for_reset(result);
	result = explain(port, owned_port_start(xdp_port_inner(port)), "start");
	if (result < 0)
		return result;
	for (uint16_t i = 0; i < port->rx_ring_count && result == 0; i++)
		if (!port_rx_ring(port, i)->started)
			result = set_rx_started(port_rx_ring(port, i), false);
	for (uint16_t i = 0; i < port->tx_ring_count && result == 0; i++)
		if (!port_tx_ring(port, i)->started)
			result = set_tx_started(port_tx_ring(port, i), false);
	if (result < 0)
		stop(port);
	xdp_port_read_link(port, false);
	return result;
}

static int
get_rx_status(struct port_rx_ring *ring, uint16_t offset)
{
	return rte_eth_rx_descriptor_status(inner_id(ring->port), ring->index, offset);
}

static int
get_tx_status(struct port_tx_ring *ring, uint16_t offset)
{
	return rte_eth_tx_descriptor_status(inner_id(ring->port), ring->index, offset);
}

static int
count_waiting(struct port_rx_ring *ring)
{
	return rte_eth_rx_queue_count(inner_id(ring->port), ring->index);
}

static uint16_t
prepare_tx(struct port_tx_ring *ring, struct rte_mbuf **frames, uint16_t count)
{
	return rte_eth_tx_prepare(inner_id(ring->port), ring->index, frames, count);
}

static int
set_mtu(struct port *port, uint16_t mtu)
{
	int id = require_configured(port);

	return id < 0 ? id : explain(port, rte_eth_dev_set_mtu(id, mtu), "take that MTU");
}

static int
set_address(struct port *port, struct rte_ether_addr *address)
{
	int id = owned_port_require(xdp_port_inner(port));

	if (id < 0)
		return id;
	/* ethdev hands a port its own address at each start, which is nobody's choice. */
	if (address == port->dev->data->mac_addrs && !self_of(port)->address_is_chosen) {
		follow_address(port);
		return 0;
	}

	int result = rte_is_same_ether_addr(address, rte_eth_devices[id].data->mac_addrs)
			     ? 0
			     : rte_eth_dev_default_mac_addr_set(id, address);

	if (result == 0) {
		self_of(port)->address_is_chosen = true;
		self_of(port)->inner_address = *address;
	}
	return explain(port, result, "take that address");
}

static int
reset(struct port *port)
{
	int id = owned_port_require(xdp_port_inner(port));

	self_of(port)->inner_is_configured = false;
	return id < 0 ? id : explain(port, rte_eth_dev_reset(id), "be reset");
}

static void
tick(struct port *port)
{
	follow_address(port);
	if (!inner_runs(port))
		return;
	if (xdp_port_read_link(port, false) && port->dev->data->dev_conf.intr_conf.lsc)
		port_notify(port, RTE_ETH_EVENT_INTR_LSC);
	if (take_request_for_reset(inner_id(port)))
		port_notify(port, RTE_ETH_EVENT_INTR_RESET);
}

static const struct port_ops ops = {
	.open = open_port,
	.close = close_port,
	.info = get_info,
	.configure = configure,
	.rx_setup = set_up_rx,
	.tx_setup = set_up_tx,
	.start = start,
	.stop = stop,
	.rx_set_started = set_rx_started,
	.tx_set_started = set_tx_started,
	.rx_descriptor_status = get_rx_status,
	.tx_descriptor_status = get_tx_status,
	.rx_waiting = count_waiting,
	.tx_prepare = prepare_tx,
	.tx_cleanup = clean_tx,
	.set_mtu = set_mtu,
	.set_address = set_address,
	.reset = reset,
	.connect_interrupts = xdp_port_connect_interrupts,
	.disconnect_interrupts = xdp_port_disconnect_interrupts,
	.rx_interrupt = xdp_port_rx_interrupt,
	.update_counters = update_counters,
	.tick = tick,
};

static const struct port_arg args[] = {
	{"port", port_arg_text, PORT_ARG_FIELD(struct xdp_port, inner.name),
	 .role = PORT_ARG_OWNED},
	{NULL},
};

static const struct port_driver driver = {
	.size = sizeof(struct xdp_port),
	.ops = &ops,
	.eth_ops = &xdp_port_eth_ops,
	.args = {args},
};

PORT_REGISTER_VDEV(net_xdp, driver, "port=<name> " PORT_PARAMS);
