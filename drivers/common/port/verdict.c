/* SPDX-License-Identifier: BSD-3-Clause */

/* The verdict loop. It only sorts frames: none moves until the ring has its buffers back. */

#include <rte_prefetch.h>

#include "port/burst.h"
#include "port/frame.h"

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
	if (port_frame_adapt(&burst->frames[index], code, burst->queue->own_pool))
		return true;
	count_abort(burst, XDP_ABORTED);
	port_count(&burst->queue->counters[PORT_ABORTED_UNFIT_FRAME], 1);
	return false;
}

void
port_note_turn(struct port_burst *burst, const struct xdp_run *run, size_t index)
{
	/* A wide load would wait for the helper's narrow stores to reach the cache. */
	const volatile struct xdp_redirect *from = &run->redirect;
	const struct xdp_redirect redirect = {from->kind, from->key, from->flags, from->map,
					      from->entry};

	burst->turns |= RTE_BIT64(index);
	burst->redirects[index] = redirect;
	burst->last = redirect;
	/* Broadcasts differ in what the comparison leaves out. */
	if (redirect.kind == XDP_REDIRECT_MAP && redirect.entry == NULL)
		burst->last.kind = PORT_UNREPEATABLE;
}

static inline void
prefetch_data(const struct rte_mbuf *frame)
{
	rte_prefetch0(rte_pktmbuf_mtod(frame, const void *));
}

/* No offload may alter what a program sends, and only a foreign frame can ask for one. */
static inline void
note_bounce(struct port_burst *burst, size_t index, bool foreign)
{
	burst->bounced |= RTE_BIT64(index);
	if (foreign)
		burst->frames[index]->ol_flags &= ~RTE_MBUF_F_TX_OFFLOAD_MASK;
}

static __rte_noinline bool
note_rare_result(struct port_burst *burst, size_t index, const struct xdp_code *code,
		 uint64_t result)
{
	uint32_t verdict = xdp_code_finish(code, burst->run, result);

	if (verdict == XDP_PASS)
		burst->passed |= RTE_BIT64(index);
	else if (verdict == XDP_TX)
		note_bounce(burst, index, true);
	else if (verdict == XDP_REDIRECT)
		port_note_redirect(burst, burst->run, index);
	else if (verdict != XDP_DROP)
		count_abort(burst, verdict);
	return port_burst_kept(burst) & RTE_BIT64(index);
}

/* Runs the program on the frame that `run` holds, and returns whether that is kept. */
static __rte_always_inline bool
judge(struct port_burst *burst, size_t index, const struct xdp_code *code, struct xdp_run *run,
      uint64_t *passed, bool foreign)
{
	uint64_t result = code->entry(run, code);

	if (result == XDP_DROP)
		return false;
	if (likely(result == XDP_PASS))
		*passed |= RTE_BIT64(index);
	else if (result == XDP_TX)
		note_bounce(burst, index, foreign);
	else if (likely(result == XDP_REDIRECT))
		port_note_redirect(burst, run, index);
	else
		return note_rare_result(burst, index, code, result);
	return true;
}

/* `writes` is a constant, so that a program that only reads does not pay for the others. */
static __rte_always_inline void
sort(struct port_burst *burst, const struct xdp_code *code, bool writes)
{
	struct xdp_run *run = burst->run;
	struct rte_mbuf **frames = burst->frames;
	const size_t count = burst->count;
	uint64_t passed = 0;

	for (size_t i = 0; i < count; i++) {
		xdp_run_begin(run, frames[i]);
		if (judge(burst, i, code, run, &passed, false) && writes)
			port_frame_commit(run, frames[i]);
	}
	burst->passed |= passed;
}

/*
 * All that a foreign frame needs is done in this one pass. A further pass costs more than it seems:
 * without hugepages each mbuf starts a page, so that all of them compete for one set of the cache.
 */
static __rte_always_inline void
sort_foreign(struct port_burst *burst, const struct xdp_code *code, bool writes)
{
	struct port_rx_ring *ring = &burst->queue->ring;
	struct xdp_run *run = burst->run;
	struct rte_mbuf **frames = burst->frames;
	const size_t count = burst->count;
	const size_t prefetched = code->report.accesses > 0 ? count : 0;
	const struct rte_mempool *pool = ring->pool;
	const uint16_t port_id = burst->queue->state->port_id;
	uint64_t passed = 0;
	uint64_t bytes = 0;

	for (size_t i = 0; i < RTE_MIN(prefetched, (size_t)PREFETCH_DISTANCE); i++)
		prefetch_data(frames[i]);
	for (size_t i = 0; i < count; i++) {
		struct rte_mbuf *frame = frames[i];

		if (i + PREFETCH_DISTANCE < prefetched)
			prefetch_data(frames[i + PREFETCH_DISTANCE]);
		bytes += frame->pkt_len;
		frame->port = port_id;
		if (unlikely(!port_frame_is_plain(frame)) || unlikely(frame->pool != pool)) {
			if (!adapt(burst, i, code))
				continue;
			frame = frames[i];
		}
		xdp_run_begin(run, frame);
		if (judge(burst, i, code, run, &passed, true) && writes)
			port_frame_commit(run, frames[i]);
	}
	burst->passed |= passed;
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
port_judge(struct port_burst *burst, const struct xdp_code *code)
{
	const struct port_rx_ring *ring = &burst->queue->ring;
	uint64_t *counters = burst->queue->counters;
	struct xdp_run *run = burst->run;
	uint64_t aborted = counters[PORT_XDP_ABORTED];
	uint64_t faults = run->fault_count;

	run->ingress_ifindex = ring->port->interface.ifindex;
	run->rx_queue_index = ring->index;
	burst->judged = true;
	burst->written = code->report.writes_frame;
	if (ring->refill == NULL)
		(burst->written ? sort_foreign_writing : sort_foreign_read_only)(burst, code);
	else
		(burst->written ? sort_writing : sort_read_only)(burst, code);

	uint64_t others = counters[PORT_XDP_ABORTED] - aborted;

	if (unlikely(others > 0))
		port_count(&counters[PORT_ABORTED_BY_CHECK], run->fault_count - faults);
	others += count_set(&counters[PORT_XDP_PASS], burst->passed);
	others += count_set(&counters[PORT_XDP_TX], burst->bounced);
	others += count_set(&counters[PORT_XDP_REDIRECT], burst->redirected);
	port_count(&counters[PORT_XDP_DROP], burst->count - others);
}
