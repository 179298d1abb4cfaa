/* SPDX-License-Identifier: BSD-3-Clause */

/* net_xsk: the socket that an XSKMAP delivers to, as a port. It is bound while it is started. */

#include <stdlib.h>

#include <rte_malloc.h>
#include <rte_ring.h>

#include "port/datapath/cpumap_queue.h"
#include "port/socket.h"
#include "xdp/base/error.h"

#define DEFAULT_RING_SIZE 2048

struct xsk {
	struct port_socket socket;
	char port_name[RTE_ETH_NAME_MAX_LEN];
};

static struct port_socket *
socket_of(struct port *port)
{
	return &((struct xsk *)port)->socket;
}

static uint16_t
receive(struct port_rx_ring *ring, struct rte_mbuf **frames, uint16_t count)
{
	return rte_ring_sc_dequeue_burst(ring->backend, (void **)frames, count, NULL);
}

static int
count_waiting(struct port_rx_ring *ring)
{
	return rte_ring_count(ring->backend);
}

static int
open_port(struct port *port, const void *argument __rte_unused)
{
	struct rte_eth_dev_data *data = port->dev->data;

	if (((struct xsk *)port)->port_name[0] == '\0')
		return xdp_fail(EINVAL, "port=NAME is missing: the xdpmd port to bind to");
	data->mac_addrs = rte_zmalloc("net_xsk address", sizeof(*data->mac_addrs), 0);
	if (data->mac_addrs == NULL)
		return xdp_fail_memory();
	rte_eth_random_addr(data->mac_addrs->addr_bytes);
	/* It filters nothing: the program chooses its frames. */
	data->promiscuous = 1;
	data->all_multicast = 1;
	return 0;
}

static int
close_port(struct port *port __rte_unused)
{
	return 0;
}

static int
get_info(struct port *port __rte_unused, struct rte_eth_dev_info *info)
{
	info->max_rx_queues = 1;
	info->max_tx_queues = 1;
	info->max_mac_addrs = 1;
	info->max_rx_pktlen = RTE_ETHER_MAX_JUMBO_FRAME_LEN;
	info->rx_offload_capa = RTE_ETH_RX_OFFLOAD_SCATTER;
	info->rx_desc_lim.nb_min = 1;
	info->default_rxportconf.ring_size = DEFAULT_RING_SIZE;
	return 0;
}

static int
set_up_rx(struct port_rx_ring *ring, uint16_t descriptors, unsigned int numa_socket __rte_unused,
	  const struct rte_eth_rxconf *conf __rte_unused)
{
	struct port_socket *socket = socket_of(ring->port);

	socket->frames = port_fifo_new(sizeof(struct rte_mbuf *), descriptors);
	if (socket->frames == NULL)
		return -ENOMEM;
	socket->pool = ring->pool;
	socket->takes_chains =
		ring->port->dev->data->dev_conf.rxmode.offloads & RTE_ETH_RX_OFFLOAD_SCATTER;
	ring->backend = socket->frames;
	ring->receive = receive;
	return 0;
}

static void
release_rx(struct port_rx_ring *ring)
{
	free(ring->backend);
	socket_of(ring->port)->frames = NULL;
}

static int
set_up_tx(struct port_tx_ring *ring, uint16_t descriptors __rte_unused,
	  unsigned int numa_socket __rte_unused, const struct rte_eth_txconf *conf __rte_unused)
{
	ring->send = port_socket_send;
	return 0;
}

/* The link is that of the bound port. */
static void
read_link(struct port *port)
{
	const struct port *bound = socket_of(port)->bound;
	struct rte_eth_link link = {0};

	if (bound != NULL && rte_eth_link_get_nowait(bound->dev->data->port_id, &link) < 0)
		return;
	rte_eth_linkstatus_set(port->dev, &link);
}

static void
follow_bound_port(struct port *port)
{
	const struct port *bound = socket_of(port)->bound;

	if (bound != NULL)
		port_take_address(port, bound->dev->data->mac_addrs);
	read_link(port);
}

static int
update_link(struct rte_eth_dev *dev, int wait __rte_unused)
{
	port_lock();
	read_link(port_of(dev));
	port_unlock();
	return 0;
}

static int
start(struct port *port)
{
	struct port *target = port_socket_find_port(((struct xsk *)port)->port_name);
	int result = target == NULL ? xdp_failure() : port_socket_bind(socket_of(port), target);

	if (result == 0)
		follow_bound_port(port);
	return result;
}

static int
stop(struct port *port)
{
	struct port_socket *socket = socket_of(port);
	void *frame;

	port_socket_unbind(socket);
	while (socket->frames != NULL && rte_ring_sc_dequeue(socket->frames, &frame) == 0) {
		rte_pktmbuf_free(frame);
		port_count(&port->device_counters.missed, 1);
	}
	read_link(port);
	return 0;
}

static const struct port_ops ops = {
	.open = open_port,
	.close = close_port,
	.info = get_info,
	.rx_setup = set_up_rx,
	.tx_setup = set_up_tx,
	.rx_release = release_rx,
	.start = start,
	.stop = stop,
	.rx_waiting = count_waiting,
	.tick = follow_bound_port,
};

static const struct eth_dev_ops eth_ops = {
	.link_update = update_link,
};

static const char *const modes[] = {
	[PORT_SOCKET_ZERO_COPY] = "zerocopy",
	[PORT_SOCKET_COPY] = "copy",
	NULL,
};

static const struct port_arg args[] = {
	{"port", port_arg_text, PORT_ARG_FIELD(struct xsk, port_name)},
	{"queue", port_arg_number, PORT_ARG_FIELD(struct xsk, socket.port.interface.queue),
	 .max = RTE_MAX_QUEUES_PER_PORT - 1},
	{"mode", port_arg_choice, PORT_ARG_FIELD(struct xsk, socket.mode), .choices = modes},
	{NULL},
};

static const struct port_driver driver = {
	.size = sizeof(struct xsk),
	.ops = &ops,
	.eth_ops = &eth_ops,
	.args = {args},
	.is_socket = true,
};

PORT_REGISTER_VDEV(net_xsk, driver, "port=<name> queue=<int> mode=zerocopy|copy ifindex=<int>");
