/* SPDX-License-Identifier: BSD-3-Clause */

/* net_xdp: programs over any other DPDK port, which is called the inner port. */

#ifndef NET_XDP_PORT_H
#define NET_XDP_PORT_H

#include "port/owned_port.h"
#include "port/port.h"

struct xdp_port {
	struct port port;
	struct owned_port inner;
	bool inner_is_configured; /* as this port is */
	bool takes_chains;
	bool address_is_chosen;		     /* by the application, and not by the inner port */
	struct rte_ether_addr inner_address; /* as last read */
	struct port_device_counters inner_counters; /* as last read */
	struct xdp_port_source *sources; /* for each Rx ring, while interrupts are connected */
};

static inline struct owned_port *
xdp_port_inner(struct port *port)
{
	return &((struct xdp_port *)port)->inner;
}

/* The operations that only pass through to the inner port. */
extern const struct eth_dev_ops xdp_port_eth_ops;

/* inner_xstats.c: members of those. */
int xdp_port_get_xstats(struct rte_eth_dev *dev, struct rte_eth_xstat *xstats, unsigned int room);
int xdp_port_get_xstat_names(struct rte_eth_dev *dev, struct rte_eth_xstat_name *names,
			     unsigned int room);
int xdp_port_reset_xstats(struct rte_eth_dev *dev);

/* inner_interrupts.c: the members of struct port_ops that have these names. */
int xdp_port_connect_interrupts(struct port *port);
void xdp_port_disconnect_interrupts(struct port *port);
int xdp_port_rx_interrupt(struct port_rx_ring *ring, bool on);

/* Copies the inner port's link, and returns whether it has changed. */
bool xdp_port_read_link(struct port *port, bool wait);

#endif
