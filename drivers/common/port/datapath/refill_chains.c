/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * Paying back a ring that lends chains. It is owed a buffer for each segment that it lent, however
 * many the frames have after the program.
 */

#include <rte_mbuf.h>

#include "port/datapath/burst.h"

struct repayment {
	struct port_rx_ring *ring;
	unsigned int owed; /* beyond `buffers` */
	unsigned int count;
	uint64_t fresh;
	struct rte_mbuf *buffers[PORT_BURST];
};

void
port_note_loan(struct port_loan *loan, const struct port_burst *burst)
{
	loan->buffers = 0;
	for (uint16_t i = 0; i < burst->xdp.count; i++) {
		loan->frames[i] = burst->xdp.frames[i];
		loan->buffers += burst->xdp.frames[i]->nb_segs;
	}
}

static void
flush(struct repayment *repayment)
{
	if (repayment->count > 0)
		repayment->ring->refill_chains(repayment->ring, repayment->buffers,
					       repayment->count, repayment->fresh);
	repayment->count = 0;
	repayment->fresh = 0;
}

static void
pay(struct repayment *repayment, struct rte_mbuf *buffer, bool fresh)
{
	repayment->owed--;
	repayment->fresh |= (uint64_t)fresh << repayment->count;
	repayment->buffers[repayment->count++] = buffer;
	if (repayment->count == PORT_BURST)
		flush(repayment);
}

/* `altered` says that the CPU may have written anywhere in its buffers. */
static void
pay_with_frame(struct repayment *repayment, struct rte_mbuf *frame, bool altered)
{
	while (frame != NULL && repayment->owed > 0) {
		struct rte_mbuf *segment = frame;

		frame = segment->next;
		segment->next = NULL;
		segment->nb_segs = 1;
		pay(repayment, segment, altered);
	}
	while (frame != NULL) {
		struct rte_mbuf *segment = frame;

		frame = segment->next;
		rte_pktmbuf_free_seg(segment);
	}
}

static void
pay_from_pool(struct repayment *repayment)
{
	while (repayment->owed > 0) {
		struct rte_mbuf *buffers[PORT_BURST];
		unsigned int wanted = RTE_MIN(repayment->owed, (unsigned int)PORT_BURST);
		unsigned int count = port_get_buffers(repayment->ring->pool, buffers, wanted);

		for (unsigned int i = 0; i < count; i++)
			pay(repayment, buffers[i], true);
		if (count < wanted)
			return;
	}
}

void
port_refill_chains(struct port_burst *burst, const struct port_loan *loan)
{
	struct repayment repayment = {.ring = &burst->queue->ring, .owed = loan->buffers};
	struct rte_mbuf *frames[PORT_BURST];

	memcpy(frames, burst->xdp.frames, burst->xdp.count * sizeof(frames[0]));
	port_copy_where_due(burst);

	uint64_t leaving = xdp_burst_kept(&burst->xdp) & ~burst->copied;

	XDP_FOREACH_FRAME(i, xdp_burst_all(&burst->xdp) & ~leaving)
		pay_with_frame(&repayment, frames[i],
			       burst->xdp.written || frames[i] != loan->frames[i]);
	pay_from_pool(&repayment);
	/* As with whole frames, the last ones are lost if the mempool is dry. */
	while (unlikely(repayment.owed > 0) && leaving != 0) {
		unsigned int last = PORT_BURST - 1 - __builtin_clzll(leaving);

		leaving &= ~RTE_BIT64(last);
		port_lose_for_no_mbuf(burst, last);
		pay_with_frame(&repayment, frames[last], true);
	}
	flush(&repayment);
}
