/* SPDX-License-Identifier: BSD-3-Clause */

#include "port/datapath/redirect_batch.h"

#include <rte_mbuf.h>
#include <rte_ring.h>

#include "port/datapath/burst.h"
#include "port/datapath/cpumap_queue.h"
#include "port/datapath/tx.h"
#include "port/datapath/wake.h"

/* Counts `count` frames from `first` on as lost, and returns how many were redirected ones. */
static unsigned int
count_lost(struct port_rx_queue *source, const struct port_batch *batch, unsigned int first,
	   unsigned int count, enum port_counter cause)
{
	if (count == 0)
		return 0;

	uint64_t lost = UINT64_MAX >> (PORT_BURST - count) << first;
	unsigned int xdp_tx = __builtin_popcountll(batch->xdp_tx & lost);

	port_count_lost(source, PORT_TX_ERRORS, cause, xdp_tx);
	port_count_lost(source, PORT_REDIRECT_ERRORS, cause, count - xdp_tx);
	return count - xdp_tx;
}

static uint16_t
give_to_socket(struct port_rx_queue *source, const struct port_batch *batch)
{
	const struct port_socket *socket = batch->target;
	struct rte_ring *fifo = socket->frames;
	unsigned int room;
	uint16_t taken =
		rte_ring_mp_enqueue_burst(fifo, (void *const *)batch->frames, batch->count, &room);

	/* A socket that nobody reads takes nothing, and must not slow the others down. */
	source->fed_busy_queue |= taken > 0 && room <= rte_ring_get_capacity(fifo) / 2;
	port_wake_if_needed(socket->port.state, 0);
	return taken;
}

static struct port_sent
hand_over(struct port_rx_queue *source, struct port_batch *batch)
{
	struct port_sent sent = {.open = true};

	if (batch->kind == PORT_BATCH_DEVICE) {
		struct port_tx_queue *ring_owner =
			port_ring_owner(batch->target, source->ring.index);

		if (unlikely(ring_owner == NULL))
			return (struct port_sent){0};
		return port_send(ring_owner, batch->frames, batch->count);
	}
	if (batch->kind == PORT_BATCH_CPU)
		sent.taken = port_cpumap_put(source, batch->target, batch->frames, batch->count,
					     batch->code, batch->limit);
	else
		sent.taken = give_to_socket(source, batch);
	return sent;
}

static void
count_for_target(struct port_rx_queue *source, const struct port_batch *batch, unsigned int frames,
		 unsigned int errors)
{
	if (batch->kind == PORT_BATCH_CPU) {
		struct port_target_counters *shared =
			&((struct port_rx_queue *)batch->target)->cpumap_counters;

		__atomic_fetch_add(&shared->frames, frames, __ATOMIC_RELAXED);
		if (errors > 0)
			__atomic_fetch_add(&shared->errors, errors, __ATOMIC_RELAXED);
		return;
	}

	/* A socket starts with its struct port. */
	const struct port *port = batch->target;

	port_count(&source->targets[port->state->port_id].frames, frames);
	port_count(&source->targets[port->state->port_id].errors, errors);
}

void
port_batch_flush(struct port_rx_queue *source, struct port_batch *batch)
{
	struct port_sent sent = hand_over(source, batch);
	unsigned int redirected = batch->count - __builtin_popcountll(batch->xdp_tx);
	unsigned int left = batch->count - sent.taken;
	unsigned int errors = 0;

	if (unlikely(left > 0 || sent.refused > 0)) {
		rte_pktmbuf_free_bulk(&batch->frames[sent.taken], left);
		errors = count_lost(source, batch, sent.taken, left,
				    sent.open ? PORT_LOST_TARGET_FULL : PORT_LOST_TARGET_DOWN);
		/* A ring does not say which it refused. That matters only in a mixed batch. */
		errors += count_lost(source, batch, 0, sent.refused, PORT_LOST_REFUSED);
	}
	if (redirected > 0)
		count_for_target(source, batch, redirected - errors, errors);
	batch->count = 0;
	batch->xdp_tx = 0;
}

void
port_batches_flush(struct port_batches *batches)
{
	for (unsigned int i = 0; i < batches->used; i++)
		if (batches->at[i].count > 0)
			port_batch_flush(batches->source, &batches->at[i]);
	batches->used = 0;
}
