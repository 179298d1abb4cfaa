/* SPDX-License-Identifier: BSD-3-Clause */

/* A DPDK port that the service polls. One thread at a time changes it, and no polling lcore. */

#ifndef HOST_PORT_H
#define HOST_PORT_H

#include <pthread.h>

#include <rte_ethdev.h>

struct rte_rcu_qsbr;

/* What all ports share. */
struct resources {
	struct rte_mempool *pool;
	struct rte_rcu_qsbr *lcores; /* each is quiescent between its rounds over the ports */
};

struct port {
	/* Fixed before the lcores start. */
	uint16_t id;
	uint16_t queues; /* Rx, and as many Tx */
	bool is_tap;
	uint32_t ifindex;  /* as port_ifindex() gives it */
	struct port *peer; /* gets the frames that this one passes; may be NULL */
	const struct resources *resources;
	char name[RTE_ETH_NAME_MAX_LEN]; /* of a tap, Linux's */

	/* The lcores keep away unless this is set. */
	bool open;
	bool has_interrupts; /* changes only while it is shut */

	/* The settings, which outlast a reset. */
	uint16_t mtu;
	bool promiscuous;
	bool disabled;

	bool needs_reset;	  /* also set on EAL's interrupt thread */
	unsigned int failures;	  /* of resets, since one last succeeded */
	uint64_t next_reset_time; /* in timer cycles */

	pthread_mutex_t tx_lock __rte_cache_aligned; /* for when it has fewer queues than lcores */
	uint64_t unsent; /* frames that it did not take from the lcores */
};

static inline bool
port_is_open(const struct port *port)
{
	/* Pairs with the release that follows a start. */
	return __atomic_load_n(&port->open, __ATOMIC_ACQUIRE);
}

/* What programs call a port, or 0 if it is not xdpmd's. */
uint32_t port_ifindex(uint16_t id);

/* Functions that return int have said what went wrong if they return -1. */

/* Gives it a queue for each lcore, as far as it has them. `name` is for messages. */
int port_init(struct port *port, uint16_t id, const char *name, const struct resources *resources);

/* How many mbufs its queues can hold. */
unsigned int port_mbufs(const struct port *port);

/* Configures, starts and opens it. */
int port_start(struct port *port);

/* Waits until no lcore is in it. */
void port_stop(struct port *port);

bool port_has_link(const struct port *port);

/* A failure leaves the old MTU. */
int port_set_mtu(struct port *port, uint16_t mtu);
void port_set_promiscuous(struct port *port, bool promiscuous);
void port_set_disabled(struct port *port, bool disabled);

/* Resets those of `ports` that have asked for it. Those that fail are tried again, ever later. */
void ports_recover(struct port *ports, unsigned int count);

#endif
