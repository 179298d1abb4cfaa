/* SPDX-License-Identifier: BSD-3-Clause */

/* Setting up, starting and stopping queues and their rings. All under port_lock(). */

#ifndef PORT_QUEUE_H
#define PORT_QUEUE_H

#include "port/base/state.h"
#include "port/port.h"

void port_set_queue_ops(const struct port *port, struct eth_dev_ops *ops);

/* Sets up the rings that lack it, and marks those that are to start. */
int port_prepare_queues(struct port *port);

/* Opens and shuts every gate as the port's state demands, and waits for bursts to leave. */
void port_update_gates(struct port *port);

/* After the backend has stopped: frees the frames that wait. */
void port_empty_queues(struct port *port);

void port_free_queues(struct port *port);

/* pool.c: logs it if other threads may not free to the mempool, or take from it. */
void port_warn_of_pool(const struct port *port, const struct rte_mempool *pool);

/* pool.c: chooses the pool of a ring that is about to start. */
int port_choose_pool(struct port_rx_queue *queue);

/* pool.c: moves a running ring to another pool. A failure leaves it untouched. */
int port_switch_pool(struct port_rx_queue *queue, struct rte_mempool *pool);

/* pool.c: moves a running ring back to the application's pool, even an empty one. */
void port_restore_pool(struct port_rx_queue *queue);

/* pool.c, for the tick: restarts the rings that port_restore_pool() could not fill. */
void port_feed_starved_rings(struct port *port);

/* pool.c: frees the backlog, whose frames count as missed. */
void port_discard_backlog(struct port_rx_queue *queue);

#endif
