/* SPDX-License-Identifier: BSD-3-Clause */

/* The frames of one poll on their way through a port: verdicts, then buffers, then targets. */

#ifndef PORT_DATAPATH_BURST_H
#define PORT_DATAPATH_BURST_H

#include "port/base/state.h"
#include "xdp/vm/burst.h"

struct port_burst {
	struct port_rx_queue *queue;
	uint64_t copied; /* replaced in `frames` by a copy */
	struct xdp_burst xdp;
};

/* One batch of a poll, of up to PORT_BURST frames. */
struct port_round {
	uint16_t taken;
	uint16_t passed;
};

static inline void
port_burst_begin(struct port_burst *burst, struct port_rx_queue *queue, struct xdp_run *run,
		 struct rte_mbuf **frames, uint16_t count)
{
	RTE_BUILD_BUG_ON(PORT_BURST > XDP_BURST_MAX);
	burst->queue = queue;
	burst->copied = 0;
	xdp_burst_begin(&burst->xdp, run, frames, count);
}

/* Moves the frames of `set` to `out`, which may be `frames`, and returns how many. */
static inline uint16_t
port_gather(struct rte_mbuf **out, struct rte_mbuf *const *frames, uint64_t set)
{
	uint16_t count = 0;

	/* Most bursts have one verdict. */
	if ((set & (set + 1)) == 0 && out != frames) {
		count = __builtin_popcountll(set);
		memcpy(out, frames, count * sizeof(*out));
		return count;
	}
	XDP_FOREACH_FRAME(i, set)
		out[count++] = frames[i];
	return count;
}

/* Counts frames that were lost after their verdict. */
static inline void
port_count_lost(struct port_rx_queue *queue, enum port_counter errors, enum port_counter cause,
		uint64_t count)
{
	port_count(&queue->counters[errors], count);
	port_count(&queue->counters[cause], count);
}

/* refill.c: gives the ring a buffer for each frame that it lent. A frame with none is lost. */
void port_refill(struct port_burst *burst);

/* refill.c: replaces by copies the frames that may not leave in the ring's own buffers. */
void port_copy_where_due(struct port_burst *burst);

/* refill.c: takes back a frame's verdict, and counts it as lost. */
void port_lose_for_no_mbuf(struct port_burst *burst, unsigned int index);

/* refill.c: takes `wanted` raw buffers, or as many as there are, and returns how many. */
unsigned int port_get_buffers(struct rte_mempool *pool, struct rte_mbuf **buffers,
			      unsigned int wanted);

/* What a ring has lent as chains, before a program could join, cut or lengthen them. */
struct port_loan {
	unsigned int buffers;
	const struct rte_mbuf *frames[PORT_BURST];
};

/* refill_chains.c: these go before and after the verdicts, and do for port_refill(). */
void port_note_loan(struct port_loan *loan, const struct port_burst *burst);
void port_refill_chains(struct port_burst *burst, const struct port_loan *loan);

/* redirect.c: sends the XDP_TX and redirected frames, or frees them. */
void port_forward(struct port_burst *burst);

/* redirect.c: the bound socket that a redirect leads to, or NULL. */
struct port_socket *port_redirect_socket(const struct port_burst *burst, unsigned int index);

/* rx.c: sets the Rx functions of the fast path. */
void port_set_rx_functions(struct port *port);

#endif
