/* SPDX-License-Identifier: BSD-3-Clause */

/* The frames that CPUMAPs send to an Rx queue, with the second programs that they are to meet. */

#ifndef PORT_DATAPATH_CPUMAP_QUEUE_H
#define PORT_DATAPATH_CPUMAP_QUEUE_H

#include "port/base/state.h"
#include "xdp/base/code.h"

/* An rte_ring for many producers and one consumer, in private memory. free() ends it. */
struct rte_ring *port_fifo_new(unsigned int element_size, unsigned int capacity);

struct rte_ring *port_cpumap_new(void);

/* Takes the first frames, as many as leave at most `limit` waiting. `code` may be NULL. */
uint16_t port_cpumap_put(struct port_rx_queue *queue, struct rte_mbuf *const *frames,
			 uint16_t count, struct xdp_code *code, uint32_t limit);

/* Runs up to `budget` waiting frames, and returns those that pass. */
uint16_t port_cpumap_poll(struct port_rx_queue *queue, struct xdp_run *run,
			  struct rte_mbuf **frames, uint16_t budget);

/* Frees and counts what waits behind a shut gate. */
void port_cpumap_discard(struct port_rx_queue *queue);

#endif
