/* SPDX-License-Identifier: BSD-3-Clause */

/* Paying a ring back for the frames that it lent, so that it never runs short of buffers. */

#include "port/datapath/burst.h"
#include "port/datapath/tx.h"
#include "xdp/vm/mbuf.h"

void
port_lose_for_no_mbuf(struct port_burst *burst, unsigned int index)
{
	uint64_t bit = RTE_BIT64(index);

	if (!burst->xdp.ran_program)
		port_count(&burst->queue->counters[PORT_PLAIN_NO_MBUF], 1);
	else if (burst->xdp.passed & bit)
		port_count_lost(burst->queue, PORT_PASS_ERRORS, PORT_LOST_NO_MBUF, 1);
	else if (burst->xdp.xdp_tx & bit)
		port_count_lost(burst->queue, PORT_TX_ERRORS, PORT_LOST_NO_MBUF, 1);
	else
		port_count_lost(burst->queue, PORT_REDIRECT_ERRORS, PORT_LOST_NO_MBUF, 1);
	burst->xdp.passed &= ~bit;
	burst->xdp.xdp_tx &= ~bit;
	burst->xdp.redirected &= ~bit;
}

static bool
copy_out(struct port_burst *burst, unsigned int index, struct rte_mempool *pool)
{
	struct rte_mbuf *copy = xdp_mbuf_copy(burst->xdp.frames[index], pool);

	if (copy == NULL)
		return false;
	burst->xdp.frames[index] = copy;
	burst->copied |= RTE_BIT64(index);
	return true;
}

static bool
may_copy(const struct port_burst *burst)
{
	const struct port_rx_queue *queue = burst->queue;

	return (burst->xdp.passed != 0 && queue->ring.pool != queue->own_pool) ||
	       (burst->xdp.redirected != 0 && port_observe(queue->state->has_copy_socket));
}

/* The application gets no buffer of a zero-copy socket, and a socket in copy mode none of ours. */
void
port_copy_where_due(struct port_burst *burst)
{
	const struct port_rx_queue *queue = burst->queue;

	if (queue->ring.pool != queue->own_pool) {
		XDP_FOREACH_FRAME(i, burst->xdp.passed) {
			/* Only an application that takes chains can get a copy of any length. */
			if ((queue->ring.refill_chains != NULL ||
			     xdp_mbuf_fits(burst->xdp.frames[i], queue->own_pool)) &&
			    !copy_out(burst, i, queue->own_pool))
				port_lose_for_no_mbuf(burst, i);
		}
	}
	XDP_FOREACH_FRAME(i, burst->xdp.redirected) {
		const struct port_socket *socket = port_redirect_socket(burst, i);

		/* Without a copy, the frame leaves in its own buffer, as others do. */
		if (socket != NULL && socket->mode == PORT_SOCKET_COPY &&
		    xdp_mbuf_fits(burst->xdp.frames[i], socket->pool))
			copy_out(burst, i, socket->pool);
	}
}

static __rte_noinline unsigned int
scrape_buffers(struct rte_mempool *pool, struct rte_mbuf **buffers, unsigned int wanted)
{
	unsigned int count = 0;

	port_reclaim_everywhere();
	while (count < wanted && rte_mempool_get(pool, (void **)&buffers[count]) == 0)
		count++;
	return count;
}

static inline unsigned int
get_buffers(struct rte_mempool *pool, struct rte_mbuf **buffers, unsigned int wanted)
{
	if (likely(rte_mempool_get_bulk(pool, (void **)buffers, wanted) == 0))
		return wanted;
	return scrape_buffers(pool, buffers, wanted);
}

unsigned int
port_get_buffers(struct rte_mempool *pool, struct rte_mbuf **buffers, unsigned int wanted)
{
	return get_buffers(pool, buffers, wanted);
}

/* Committing a frame has erased the record of how far the program wrote. */
static void
mark_all_touched(struct rte_mbuf **buffers, uint64_t set)
{
	XDP_FOREACH_FRAME(i, set)
		buffers[i]->data_len = buffers[i]->buf_len - buffers[i]->data_off;
}

static __rte_noinline void
refill_mixed(struct port_burst *burst)
{
	struct port_rx_ring *ring = &burst->queue->ring;
	struct rte_mbuf *buffers[PORT_BURST];
	struct rte_mbuf *fresh[PORT_BURST];
	uint64_t committed = burst->xdp.written ? xdp_burst_kept(&burst->xdp) : 0;
	unsigned int fresh_count = 0;
	unsigned int used = 0;

	memcpy(buffers, burst->xdp.frames, burst->xdp.count * sizeof(buffers[0]));
	if (unlikely(may_copy(burst)))
		port_copy_where_due(burst);

	uint64_t leaving = xdp_burst_kept(&burst->xdp) & ~burst->copied;

	if (leaving != 0)
		fresh_count = get_buffers(ring->pool, fresh, __builtin_popcountll(leaving));
	XDP_FOREACH_FRAME(i, leaving) {
		if (likely(used < fresh_count)) {
			buffers[i] = fresh[used++];
		} else {
			port_lose_for_no_mbuf(burst, i);
			leaving &= ~RTE_BIT64(i);
		}
	}
	mark_all_touched(buffers, committed & ~leaving);
	ring->refill(ring, buffers, burst->xdp.count, leaving);
}

void
port_refill(struct port_burst *burst)
{
	struct port_rx_ring *ring = &burst->queue->ring;
	struct rte_mbuf *fresh[PORT_BURST];
	uint64_t kept = xdp_burst_kept(&burst->xdp);

	if (kept == 0)
		ring->refill(ring, burst->xdp.frames, burst->xdp.count, 0);
	else if (kept == xdp_burst_all(&burst->xdp) && likely(!may_copy(burst)) &&
		 likely(rte_mempool_get_bulk(ring->pool, (void **)fresh, burst->xdp.count) == 0))
		ring->refill(ring, fresh, burst->xdp.count, kept);
	else
		refill_mixed(burst);
}
