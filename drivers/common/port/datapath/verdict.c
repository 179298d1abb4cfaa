/* SPDX-License-Identifier: BSD-3-Clause */

/* The verdict loop. It only sorts frames: none moves until the ring has its buffers back. */

#include <rte_prefetch.h>

#include "port/datapath/burst.h"
#include "xdp/vm/mbuf.h"

#define PREFETCH_DISTANCE 4

static __rte_noinline void
count_abort(struct port_burst *burst, uint32_t verdict)
{
	port_count(&burst->queue->counters[PORT_XDP_ABORTED], 1);
	if (verdict != XDP_ABORTED)
		port_count(&burst->queue->counters[PORT_ABORTED_BAD_VERDICT], 1);
}

static __rte_noinline bool
adapt(struct port_burst *burst, unsigned int index, const struct xdp_code *code)
{
	burst->mixed = true;
	if (xdp_mbuf_adapt(&burst->frames[index], code, burst->queue->own_pool))
		return true;
	count_abort(burst, XDP_ABORTED);
	port_count(&burst->queue->counters[PORT_ABORTED_UNFIT_FRAME], 1);
	return false;
}

__rte_noinline void
port_note_destination(struct port_burst *burst, size_t index)
{
	const struct xdp_redirect *redirect = &burst->run->redirect;

	if (redirect->destination == burst->last_destination)
		return;
	burst->turns |= RTE_BIT64(index);
	burst->last_destination = burst->redirects[index].destination = redirect->destination;
	/* Broadcasts differ in more than that word. */
	if (unlikely(redirect->destination == XDP_DESTINATION_BROADCAST)) {
		burst->redirects[index] = *redirect;
		burst->last_destination = PORT_UNREPEATABLE;
	}
}

static inline void
prefetch_data(const struct rte_mbuf *frame)
{
	rte_prefetch0(rte_pktmbuf_mtod(frame, const void *));
}

/* Frames come in streaks of one verdict, and a frame that continues a streak costs a comparison. */
struct streak {
	uint64_t result;      /* that continues it, unless that takes a destination too */
	uint64_t destination; /* that continues it with XDP_REDIRECT */
	uint64_t *set;	      /* it runs to the end of this, until the next streak cuts it short */
};

static __rte_always_inline void
begin_streak(struct port_burst *burst, struct streak *streak, size_t index, uint32_t verdict)
{
	*streak->set ^= UINT64_MAX << index;
	*streak =
		(struct streak){verdict, PORT_UNREPEATABLE, &burst->by_verdict[verdict - XDP_DROP]};
	*streak->set ^= UINT64_MAX << index;
	if (verdict == XDP_REDIRECT) {
		port_note_destination(burst, index);
		streak->result = PORT_UNREPEATABLE;
		streak->destination = burst->last_destination;
	}
}

static inline bool
is_usual(uint64_t result)
{
	return result >= XDP_DROP && result <= XDP_REDIRECT;
}

/* Runs the rest of a program that has stopped. An aborted frame is counted, and then dropped. */
static __rte_noinline uint32_t
finish(struct port_burst *burst, const struct xdp_code *code, uint64_t result)
{
	uint32_t verdict = xdp_code_finish(code, burst->run, result);

	if (likely(is_usual(verdict)))
		return verdict;
	count_abort(burst, verdict);
	return XDP_DROP;
}

/* Runs the program on the frame that `run` holds, and returns the verdict. */
static __rte_always_inline uint64_t
judge(struct port_burst *burst, struct streak *streak, size_t index, const struct xdp_code *code,
      struct xdp_run *run)
{
	uint64_t result = code->entry(run, code);

	if (likely(result == streak->result) ||
	    (likely(result == XDP_REDIRECT) &&
	     likely(run->redirect.destination == streak->destination)))
		return result;
	if (unlikely(!is_usual(result)))
		result = finish(burst, code, result);
	begin_streak(burst, streak, index, result);
	return result;
}

/* `writes` is a constant, so that a program that only reads does not pay for the others. */
static __rte_always_inline void
sort(struct port_burst *burst, const struct xdp_code *code, bool writes)
{
	struct streak streak = {XDP_DROP, PORT_UNREPEATABLE, &burst->dropped};
	struct xdp_run *run = burst->run;
	struct rte_mbuf **frames = burst->frames;
	const size_t count = burst->count;

	for (size_t i = 0; i < count; i++) {
		xdp_run_begin(run, frames[i]);
		if (judge(burst, &streak, i, code, run) != XDP_DROP && writes)
			xdp_mbuf_commit(run, frames[i]);
	}
}

/*
 * All that a foreign frame needs is done in this one pass. A further pass costs more than it seems:
 * without hugepages each mbuf starts a page, so that all of them compete for one set of the cache.
 */
static __rte_always_inline void
sort_foreign(struct port_burst *burst, const struct xdp_code *code, bool writes)
{
	struct streak streak = {XDP_DROP, PORT_UNREPEATABLE, &burst->dropped};
	struct port_rx_ring *ring = &burst->queue->ring;
	struct xdp_run *run = burst->run;
	struct rte_mbuf **frames = burst->frames;
	const size_t count = burst->count;
	const size_t prefetched = code->report.accesses > 0 ? count : 0;
	const struct rte_mempool *pool = ring->pool;
	const uint16_t port_id = burst->queue->state->port_id;
	uint64_t bytes = 0;

	for (size_t i = 0; i < RTE_MIN(prefetched, (size_t)PREFETCH_DISTANCE); i++)
		prefetch_data(frames[i]);
	for (size_t i = 0; i < count; i++) {
		struct rte_mbuf *frame = frames[i];

		if (i + PREFETCH_DISTANCE < prefetched)
			prefetch_data(frames[i + PREFETCH_DISTANCE]);
		bytes += frame->pkt_len;
		frame->port = port_id;
		if (unlikely(!xdp_mbuf_is_plain(frame)) || unlikely(frame->pool != pool)) {
			if (!adapt(burst, i, code)) {
				begin_streak(burst, &streak, i, XDP_DROP);
				continue;
			}
			frame = frames[i];
		}
		xdp_run_begin(run, frame);
		if (judge(burst, &streak, i, code, run) != XDP_DROP && writes)
			xdp_mbuf_commit(run, frames[i]);
	}
	port_count_traffic(&ring->traffic, count, bytes);
}

static __rte_noinline void
sort_read_only(struct port_burst *burst, const struct xdp_code *code)
{
	sort(burst, code, false);
}

static __rte_noinline void
sort_writing(struct port_burst *burst, const struct xdp_code *code)
{
	sort(burst, code, true);
}

static __rte_noinline void
sort_foreign_read_only(struct port_burst *burst, const struct xdp_code *code)
{
	sort_foreign(burst, code, false);
}

static __rte_noinline void
sort_foreign_writing(struct port_burst *burst, const struct xdp_code *code)
{
	sort_foreign(burst, code, true);
}

static unsigned int
count_set(uint64_t *counter, uint64_t set)
{
	if (set == 0)
		return 0;

	unsigned int count = __builtin_popcountll(set);

	port_count(counter, count);
	return count;
}

void
port_run_program(struct port_burst *burst, const struct xdp_code *code)
{
	const struct port_rx_ring *ring = &burst->queue->ring;
	uint64_t *counters = burst->queue->counters;
	struct xdp_run *run = burst->run;
	uint64_t aborted = counters[PORT_XDP_ABORTED];
	uint64_t faults = run->fault_count;

	run->ingress_ifindex = ring->port->interface.ifindex;
	run->rx_queue_index = ring->index;
	burst->ran_program = true;
	burst->written = code->report.writes_frame;
	if (ring->refill == NULL)
		(burst->written ? sort_foreign_writing : sort_foreign_read_only)(burst, code);
	else
		(burst->written ? sort_writing : sort_read_only)(burst, code);

	burst->passed &= port_burst_all(burst);
	burst->xdp_tx &= port_burst_all(burst);
	burst->redirected &= port_burst_all(burst);

	uint64_t others = counters[PORT_XDP_ABORTED] - aborted;

	if (unlikely(others > 0))
		port_count(&counters[PORT_ABORTED_BY_CHECK], run->fault_count - faults);
	others += count_set(&counters[PORT_XDP_PASS], burst->passed);
	others += count_set(&counters[PORT_XDP_TX], burst->xdp_tx);
	others += count_set(&counters[PORT_XDP_REDIRECT], burst->redirected);
	port_count(&counters[PORT_XDP_DROP], burst->count - others);
}
