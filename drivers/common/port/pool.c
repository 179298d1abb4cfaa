/* SPDX-License-Identifier: BSD-3-Clause */

/* Which mempool fills an Rx ring, and changing it under traffic without losing a frame. */

#include <stdlib.h>

#include "port/queue.h"
#include "port/socket.h"
#include "xdp/base/error.h"
#include "xdp/vm/mbuf.h"
#include "xdpmd.h"

/* The flags choose the handler only for a pool that names none, so either may tell. */
static bool
is_single(const struct rte_mempool *pool, unsigned int flag, const char *part_of_name)
{
	return (pool->flags & flag) ||
	       strstr(rte_mempool_get_ops(pool->ops_index)->name, part_of_name) != NULL;
}

/* One lcore alone may well use such a pool, so it is not refused. */
void
port_warn_of_pool(const struct port *port, const struct rte_mempool *pool)
{
	if (is_single(pool, RTE_MEMPOOL_F_SP_PUT, "ring_sp_"))
		port_log(port, RTE_LOG_WARNING,
			 "mempool %s takes a single producer, which is not safe: any thread that "
			 "polls, sends or stops a port may free its mbufs. Use one such as "
			 "ring_mp_mc",
			 pool->name);
	if (is_single(pool, RTE_MEMPOOL_F_SC_GET, "ring_mp_sc"))
		port_log(
			port, RTE_LOG_WARNING,
			"mempool %s takes a single consumer, which is safe only while the port has "
			"no socket and one lcore polls all the queues that use it",
			pool->name);
}

int
port_choose_pool(struct port_rx_queue *queue)
{
	struct port *port = queue->ring.port;
	struct rte_mempool *pool = port_socket_pool(port, queue->ring.index);

	queue->ring.pool = queue->own_pool;
	if (pool == NULL || pool == queue->own_pool)
		return 0;

	int result = port->driver->ops->rx_accept_pool(&queue->ring, pool);

	if (result < 0)
		return xdp_fail_in(result, "the zero-copy socket of queue %u", queue->ring.index);
	queue->ring.pool = pool;
	return 0;
}

static void
keep(struct port_rx_queue *queue, const struct rte_mbuf *frame)
{
	struct port_backlog *backlog = &queue->backlog;
	struct rte_mbuf *copy =
		backlog->end < backlog->size ? xdp_mbuf_copy(frame, queue->ring.pool) : NULL;

	if (copy != NULL)
		backlog->frames[backlog->end++] = copy;
	else
		port_count(&queue->counters[PORT_PLAIN_NO_MBUF], 1);
}

void
port_rx_keep(struct port_rx_ring *ring, const struct rte_mbuf *frame)
{
	keep(container_of(ring, struct port_rx_queue, ring), frame);
}

static void
free_backlog(struct port_backlog *backlog)
{
	for (uint32_t i = backlog->next; i < backlog->end; i++)
		rte_pktmbuf_free(backlog->frames[i]);
	free(backlog->frames);
	*backlog = (struct port_backlog){0};
}

void
port_discard_backlog(struct port_rx_queue *queue)
{
	port_count(&queue->counters[PORT_PLAIN_MISSED], queue->backlog.end - queue->backlog.next);
	free_backlog(&queue->backlog);
}

static void
set_switching(struct port_rx_queue *queue, bool switching)
{
	queue->switching = switching;
	port_update_gates(queue->ring.port);
}

/* Nothing in here can fail. */
static void
switch_ring(struct port_rx_queue *queue, struct rte_mempool *pool, struct rte_mbuf **buffers,
	    struct port_backlog backlog)
{
	set_switching(queue, true);

	struct port_backlog old = queue->backlog;

	queue->ring.pool = pool;
	queue->backlog = backlog;
	for (uint32_t i = old.next; i < old.end; i++)
		keep(queue, old.frames[i]);
	free_backlog(&old);
	queue->ring.port->driver->ops->rx_switch_pool(&queue->ring, buffers);
	set_switching(queue, false);
}

int
port_switch_pool(struct port_rx_queue *queue, struct rte_mempool *pool)
{
	struct port_rx_ring *ring = &queue->ring;
	int result = ring->port->driver->ops->rx_accept_pool(ring, pool);

	if (result < 0)
		return result;

	/* Only a switch moves the end of the backlog, so it can be read while the queue runs. */
	struct port_backlog backlog = {.size = queue->backlog.end + ring->buffer_count};
	struct rte_mbuf **buffers = calloc(ring->buffer_count, sizeof(*buffers));

	backlog.frames = calloc(backlog.size, sizeof(*backlog.frames));
	if (buffers == NULL || backlog.frames == NULL)
		result = xdp_fail_memory();
	else if (rte_mempool_get_bulk(pool, (void **)buffers, ring->buffer_count) < 0)
		result = xdp_fail(ENOBUFS, "mempool %s lacks the %u free mbufs that fill the ring",
				  pool->name, ring->buffer_count);

	if (result == 0)
		switch_ring(queue, pool, buffers, backlog);
	else
		free(backlog.frames);
	free(buffers);
	return result;
}

void
port_restore_pool(struct port_rx_queue *queue)
{
	struct port_rx_ring *ring = &queue->ring;

	if (port_switch_pool(queue, queue->own_pool) < 0) {
		port_log(ring->port, RTE_LOG_WARNING, "Rx queue %u pauses: %s", ring->index,
			 xdpmd_last_error());
		ring->started = false;
		port_update_gates(ring->port);
		ring->port->driver->ops->rx_set_started(ring, false);
		port_discard_backlog(queue);
		queue->starved = true;
		ring->pool = queue->own_pool;
	}
}

void
port_feed_starved_rings(struct port *port)
{
	for (uint16_t i = 0; port->state->running && i < port->rx_ring_count; i++) {
		struct port_rx_queue *queue = port->state->rx[i];

		if (!queue->starved || port_choose_pool(queue) < 0 ||
		    port->driver->ops->rx_set_started(&queue->ring, true) < 0)
			continue;
		queue->starved = false;
		queue->ring.started = true;
		port_update_gates(port);
	}
}
