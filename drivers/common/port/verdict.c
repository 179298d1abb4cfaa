/* SPDX-License-Identifier: BSD-3-Clause */

/* The verdict loop. It only sorts frames: none moves until the ring has its buffers back. */

#include <rte_prefetch.h>

#include "port/burst.h"
#include "port/frame.h"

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
	burst->chained |= burst->frames[index]->nb_segs > 1;
	if (port_frame_adapt(&burst->frames[index], code, burst->queue->own_pool))
		return true;
	count_abort(burst, XDP_ABORTED);
	port_count(&burst->queue->counters[PORT_ABORTED_UNFIT_FRAME], 1);
	return false;
}

/* `writes` and `chains` are constants, so that no variant pays for the others. */
static __rte_always_inline void
sort(struct port_burst *burst, const struct xdp_code *code, bool writes, bool chains)
{
	struct xdp_run *run = burst->run;
	struct rte_mbuf **frames = burst->frames;
	const size_t count = burst->count;
	uint64_t passed = 0;

	for (size_t i = 0; i < count; i++) {
		if (chains && unlikely(!port_frame_is_plain(frames[i], writes)) &&
		    !adapt(burst, i, code))
			continue;
		xdp_run_begin(run, frames[i]);

		uint32_t verdict = xdp_code_run(code, run);

		if (verdict == XDP_DROP)
			continue;
		if (likely(verdict == XDP_PASS)) {
			passed |= RTE_BIT64(i);
		} else if (verdict == XDP_TX) {
			burst->bounced |= RTE_BIT64(i);
		} else if (likely(verdict == XDP_REDIRECT)) {
			burst->redirected |= RTE_BIT64(i);
			burst->redirects[i] = run->redirect;
		} else {
			count_abort(burst, verdict);
			continue;
		}
		if (writes)
			port_frame_commit(run, frames[i]);
	}
	burst->passed = passed;
}

static __rte_noinline void
sort_read_only(struct port_burst *burst, const struct xdp_code *code)
{
	sort(burst, code, false, false);
}

static __rte_noinline void
sort_writing(struct port_burst *burst, const struct xdp_code *code)
{
	sort(burst, code, true, false);
}

static __rte_noinline void
sort_chains_read_only(struct port_burst *burst, const struct xdp_code *code)
{
	sort(burst, code, false, true);
}

static __rte_noinline void
sort_chains_writing(struct port_burst *burst, const struct xdp_code *code)
{
	sort(burst, code, true, true);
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

	/* A ring that lends has done this already, with the addresses at hand. */
	if (ring->refill == NULL && code->report.accesses > 0)
		for (unsigned int i = 0; i < burst->count; i++)
			rte_prefetch0(rte_pktmbuf_mtod(burst->frames[i], void *));

	run->ingress_ifindex = ring->port->interface.ifindex;
	run->rx_queue_index = ring->index;
	burst->judged = true;
	burst->written = code->report.writes_frame;
	if (ring->chains)
		(burst->written ? sort_chains_writing : sort_chains_read_only)(burst, code);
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
