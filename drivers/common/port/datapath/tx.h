/* SPDX-License-Identifier: BSD-3-Clause */

/* Sharing a Tx ring between the application, programs and sockets. */

#ifndef PORT_DATAPATH_TX_H
#define PORT_DATAPATH_TX_H

#include "port/base/state.h"

struct port_sent {
	bool open;
	uint16_t taken;
	uint16_t refused; /* of those taken */
};

/* Sends for someone who will not come back to reclaim. The rest stay the caller's. */
struct port_sent port_send(struct port_tx_queue *ring_owner, struct rte_mbuf **frames,
			   uint16_t count);

/* The same, and adds to `sender` what the ring has counted. Returns how many it took. */
uint16_t port_send_counted(struct port_tx_queue *ring_owner, struct rte_mbuf **frames,
			   uint16_t count, struct port_traffic *sender);

/* Returns how many frames the ring still holds. It leaves a ring that is in use to its user. */
unsigned int port_reclaim(struct port_tx_queue *ring_owner);

static inline void
port_reclaim_if_needed(struct port_tx_queue *ring_owner)
{
	if (__atomic_load_n(&ring_owner->ring.needs_reclaim, __ATOMIC_RELAXED))
		port_reclaim(ring_owner);
}

/* For the tick: a target may be one that nobody polls. */
void port_reclaim_idle(struct port *port);

/* For an empty pool, inside xdp_cpu_enter(): its buffers may wait in any ring of any port. */
void port_reclaim_everywhere(void);

/* Sets the Tx functions of the fast path. */
void port_set_tx_functions(struct port *port);

int port_tx_cleanup(void *queue, uint32_t limit);

#endif
