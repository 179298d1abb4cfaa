/* SPDX-License-Identifier: BSD-3-Clause */

/* The frames that leave in one poll, in a batch for each target: one lock and doorbell each. */

#ifndef PORT_DATAPATH_REDIRECT_BATCH_H
#define PORT_DATAPATH_REDIRECT_BATCH_H

#include "port/base/state.h"
#include "xdp/base/code.h"

/* A poll that has more targets flushes in between. */
#define PORT_BATCHES_MAX 32

enum port_batch_kind {
	PORT_BATCH_DEVICE, /* to a struct port that is up */
	PORT_BATCH_CPU,	   /* to a struct port_rx_queue that is open */
	PORT_BATCH_SOCKET, /* to a struct port_socket that is bound */
};

struct port_batch {
	enum port_batch_kind kind;
	void *target;
	struct xdp_code *code; /* for a CPU: the second program */
	uint32_t limit;	       /* for a CPU: the size of its queue */
	uint16_t count;
	uint64_t xdp_tx; /* the frames that came by XDP_TX */
	struct rte_mbuf *frames[PORT_BURST];
};

struct port_batches {
	struct port_rx_queue *source;
	unsigned int used;
	struct port_batch at[PORT_BATCHES_MAX];
};

/* Sends a batch, frees and counts what its target does not take, and leaves it empty. */
void port_batch_flush(struct port_rx_queue *source, struct port_batch *batch);

void port_batches_flush(struct port_batches *batches);

/* The batch for a target, with room for a frame. */
static inline struct port_batch *
port_batch_for(struct port_batches *batches, enum port_batch_kind kind, void *target,
	       struct xdp_code *code)
{
	struct port_batch *batch = batches->at;

	for (; batch < &batches->at[batches->used]; batch++) {
		if (batch->target != target || batch->code != code)
			continue;
		if (unlikely(batch->count == PORT_BURST))
			port_batch_flush(batches->source, batch);
		return batch;
	}
	if (unlikely(batches->used == PORT_BATCHES_MAX))
		port_batches_flush(batches);
	batch = &batches->at[batches->used++];
	memset(batch, 0, offsetof(struct port_batch, frames));
	batch->kind = kind;
	batch->target = target;
	batch->code = code;
	return batch;
}

/* The Tx ring of a port that is up, for the frames of an Rx queue. NULL if it has none. */
static inline struct port_tx_queue *
port_ring_owner(const struct port *port, uint16_t queue)
{
	if (unlikely(queue >= port->tx_ring_count))
		return port->tx_ring_count > 0 ? port->state->tx[queue % port->tx_ring_count]
					       : NULL;
	return port->state->tx[queue];
}

#endif
