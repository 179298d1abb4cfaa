/* SPDX-License-Identifier: BSD-3-Clause */

/* The frames that CPUMAPs and RSS send to an Rx queue, with the second programs that they meet. */

#ifndef PORT_DATAPATH_CPUMAP_QUEUE_H
#define PORT_DATAPATH_CPUMAP_QUEUE_H

#include <rte_ring.h>

#include "port/datapath/burst.h"
#include "xdp/base/code.h"

/* An rte_ring for many producers and one consumer, in private memory. free() ends it. */
struct rte_ring *port_fifo_new(unsigned int element_size, unsigned int capacity);

struct rte_ring *port_cpumap_new(void);

/* Takes the first frames, as many as leave at most `limit` waiting. `code` may be NULL. */
uint16_t port_cpumap_put(struct port_rx_queue *source, struct port_rx_queue *queue,
			 struct rte_mbuf *const *frames, uint16_t count, struct xdp_code *code,
			 uint32_t limit);

/* The same for frames that have passed, and which RSS moves. */
uint16_t port_cpumap_put_passed(struct port_rx_queue *source, struct port_rx_queue *queue,
				struct rte_mbuf *const *frames, uint16_t count);

/* Runs up to `size` waiting frames, and leaves those that pass in `frames`. */
struct port_round port_cpumap_round(struct port_rx_queue *queue, struct xdp_run *run,
				    struct rte_mbuf **frames, uint16_t size);

/* How many frames wait for a poll of the queue outside its ring. */
static inline uint32_t
port_frames_held(const struct port_rx_queue *queue)
{
	return rte_ring_count(queue->cpumap_queue) +
	       __atomic_load_n(&queue->surplus.count, __ATOMIC_RELAXED);
}

/* Frees and counts what waits behind a shut gate. */
void port_cpumap_discard(struct port_rx_queue *queue);

#endif
