/* SPDX-License-Identifier: BSD-3-Clause */

#include "port/datapath/tx.h"

#include "port/datapath/wake.h"

/* On x86, rte_spinlock_unlock() is an exchange, which waits for every store of the burst. */
static inline void
unlock(struct port_tx_ring *ring)
{
	__atomic_store_n(&ring->lock.locked, 0, __ATOMIC_RELEASE);
}

static void
set_needs_reclaim(struct port_tx_ring *ring, bool needs)
{
	__atomic_store_n(&ring->needs_reclaim, needs, __ATOMIC_RELAXED);
}

static __rte_always_inline struct port_sent
send_for_other(struct port_tx_queue *ring_owner, struct rte_mbuf **frames, uint16_t count,
	       struct port_traffic *sender)
{
	struct port_tx_ring *ring = &ring_owner->ring;
	struct port_sent sent = {0};

	rte_spinlock_lock(&ring->lock);
	if (likely(ring_owner->ring_open)) {
		const struct port_traffic before = ring->traffic;

		sent.open = true;
		sent.taken = ring->send(ring, frames, count);
		sent.refused = ring->traffic.errors - before.errors;
		if (sender != NULL) {
			port_count_traffic(sender, ring->traffic.packets - before.packets,
					   ring->traffic.bytes - before.bytes);
			port_count(&sender->errors, sent.refused);
		}
		set_needs_reclaim(ring, ring->reclaim != NULL);
	}
	unlock(ring);
	if (unlikely(ring_owner->may_sleep))
		port_reclaim_soon(ring->port->state);
	return sent;
}

struct port_sent
port_send(struct port_tx_queue *ring_owner, struct rte_mbuf **frames, uint16_t count)
{
	return send_for_other(ring_owner, frames, count, NULL);
}

uint16_t
port_send_counted(struct port_tx_queue *ring_owner, struct rte_mbuf **frames, uint16_t count,
		  struct port_traffic *sender)
{
	return send_for_other(ring_owner, frames, count, sender).taken;
}

unsigned int
port_reclaim(struct port_tx_queue *ring_owner)
{
	struct port_tx_ring *ring = &ring_owner->ring;
	unsigned int held = 0;

	if (!rte_spinlock_trylock(&ring->lock))
		return 1;
	if (ring_owner->ring_open && ring->reclaim != NULL)
		held = ring->reclaim(ring);
	if (held == 0 && ring_owner->ring_open)
		set_needs_reclaim(ring, false);
	unlock(ring);
	return held;
}

void
port_reclaim_idle(struct port *port)
{
	for (uint16_t i = 0; port->state->running && i < port->tx_ring_count; i++)
		port_reclaim_if_needed(port->state->tx[i]);
}

void
port_reclaim_everywhere(void)
{
	for (uint16_t id = 0; id < RTE_MAX_ETHPORTS; id++) {
		const struct port *port = port_find(id);

		if (port == NULL || !port_observe(port->state->up))
			continue;
		for (uint16_t i = 0; i < port->tx_ring_count; i++)
			port_reclaim(port->state->tx[i]);
	}
}

/* Locks the ring of an open queue, or returns NULL. */
static inline struct port_tx_ring *
enter(struct port_tx_queue *queue)
{
	if (unlikely(queue == NULL))
		return NULL;

	struct port_tx_ring *ring = &port_observe(queue->ring_owner)->ring;

	rte_spinlock_lock(&ring->lock);
	if (likely(queue->open))
		return ring;
	unlock(ring);
	return NULL;
}

static inline int
leave(struct port_tx_ring *ring, int result)
{
	unlock(ring);
	return result;
}

static uint16_t
tx_burst(void *queue, struct rte_mbuf **frames, uint16_t count)
{
	struct port_tx_ring *ring = enter(queue);

	return ring == NULL ? 0 : leave(ring, ring->send(ring, frames, count));
}

static uint16_t
prepare(void *queue, struct rte_mbuf **frames, uint16_t count)
{
	struct port_tx_ring *ring = enter(queue);

	if (ring == NULL)
		return count;
	return leave(ring, ring->port->driver->ops->tx_prepare(ring, frames, count));
}

static int
descriptor_status(void *queue, uint16_t offset)
{
	struct port_tx_ring *ring = enter(queue);

	if (ring == NULL)
		return -EINVAL;

	const struct port_ops *ops = ring->port->driver->ops;

	return leave(ring, ops->tx_descriptor_status == NULL
				   ? -ENOTSUP
				   : ops->tx_descriptor_status(ring, offset));
}

int
port_tx_cleanup(void *queue, uint32_t limit)
{
	struct port_tx_ring *ring = enter(queue);

	return ring == NULL ? 0 : leave(ring, ring->port->driver->ops->tx_cleanup(ring, limit));
}

void
port_set_tx_functions(struct port *port)
{
	port->dev->tx_pkt_burst = tx_burst;
	port->dev->tx_descriptor_status = descriptor_status;
	if (port->driver->ops->tx_prepare != NULL)
		port->dev->tx_pkt_prepare = prepare;
}
