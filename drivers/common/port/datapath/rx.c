/* SPDX-License-Identifier: BSD-3-Clause */

/* rx_burst: the way of a frame through a port. */

#include <rte_mbuf.h>
#include <rte_ring.h>

#include "port/datapath/burst.h"
#include "port/datapath/cpumap_queue.h"
#include "port/datapath/tx.h"
#include "port/datapath/watch.h"
#include "xdp/base/cpu.h"

static void
free_dropped(const struct port_burst *burst)
{
	struct rte_mbuf *gathered[PORT_BURST];
	struct rte_mbuf **dropped = burst->xdp.frames;
	uint64_t kept = xdp_burst_kept(&burst->xdp);
	uint16_t count = burst->xdp.count;

	if (kept == xdp_burst_all(&burst->xdp))
		return;
	if (kept != 0) {
		dropped = gathered;
		count = port_gather(gathered, burst->xdp.frames,
				    xdp_burst_all(&burst->xdp) & ~kept);
	}
	if (likely(!burst->xdp.mixed))
		rte_mempool_put_bulk(burst->queue->ring.pool, (void **)dropped, count);
	else
		rte_pktmbuf_free_bulk(dropped, count);
}

/* Foreign frames that meet no program. The last ones are the likeliest to be in the cache. */
static inline uint16_t
adopt(struct port_rx_queue *queue, struct rte_mbuf *const *frames, uint16_t count)
{
	const uint16_t port_id = queue->state->port_id;
	uint64_t bytes = 0;

#pragma GCC unroll 8
	for (size_t i = count; i > 0; i--) {
		bytes += frames[i - 1]->pkt_len;
		frames[i - 1]->port = port_id;
	}
	port_count_traffic(&queue->ring.traffic, count, bytes);
	return count;
}

/* The same, where they are watched, or may not pass for want of a program. */
static __rte_noinline uint16_t
adopt_with_care(struct port_rx_queue *queue, const struct xdp_run *run, struct rte_mbuf **frames,
		uint16_t budget)
{
	uint16_t count = adopt(queue, frames, queue->ring.receive(&queue->ring, frames, budget));

	if (port_is_watched(queue->state))
		port_watch_unprocessed(queue, run, frames, count);
	if (!queue->state->needs_program)
		return count;
	port_count(&queue->counters[PORT_NO_PROGRAM], count);
	rte_pktmbuf_free_bulk(frames, count);
	return 0;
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

static inline void
sort(struct port_rx_queue *queue, struct xdp_burst *burst, const struct xdp_code *code)
{
	struct port_rx_ring *ring = &queue->ring;

	if (ring->refill == NULL)
		port_count_traffic(
			&ring->traffic, burst->count,
			xdp_burst_run_foreign(burst, code, ring->pool, queue->state->port_id));
	else
		xdp_burst_run(burst, code);
}

static __rte_noinline void
scout_and_sort(struct port_rx_queue *queue, struct xdp_burst *burst, const struct xdp_code *code)
{
	xdp_prefetch_begin(&queue->prefetch, queue->ring.port->devargs.prefetch, burst, code);
	sort(queue, burst, code);
	xdp_prefetch_end(&queue->prefetch, burst);
}

static __rte_noinline void
watch_and_sort(struct port_rx_queue *queue, struct xdp_burst *burst, const struct xdp_code *code)
{
	struct port_watch watch;
	const struct xdp_code *watched = port_watch_begin(&watch, queue, burst, code);

	if (code->scout != NULL)
		xdp_prefetch_begin(&queue->prefetch, queue->ring.port->devargs.prefetch, burst,
				   code);
	sort(queue, burst, watched);
	xdp_prefetch_end(&queue->prefetch, burst);
	port_watch_end(&watch);
}

static inline void
run_program(struct port_rx_queue *queue, struct xdp_burst *burst, const struct xdp_code *code)
{
	struct port_rx_ring *ring = &queue->ring;
	uint64_t *counters = queue->counters;
	uint64_t faults = burst->run->fault_count;

	burst->run->ingress = xdp_interface_ifindexes(&ring->port->interface);
	burst->run->rx_queue_index = ring->index;
	if (unlikely(port_is_watched(queue->state)))
		watch_and_sort(queue, burst, code);
	else if (code->scout != NULL)
		scout_and_sort(queue, burst, code);
	else
		sort(queue, burst, code);

	unsigned int others = burst->aborted;

	if (unlikely(others > 0)) {
		port_count(&counters[PORT_XDP_ABORTED], others);
		port_count(&counters[PORT_ABORTED_BY_CHECK], burst->run->fault_count - faults);
		port_count(&counters[PORT_ABORTED_BAD_VERDICT], burst->bad_verdicts);
		port_count(&counters[PORT_ABORTED_UNFIT_FRAME], burst->unfit_frames);
		port_count(&counters[PORT_ABORTED_OUT_OF_TIME], burst->skipped_frames);
	}
	others += count_set(&counters[PORT_XDP_PASS], burst->passed);
	others += count_set(&counters[PORT_XDP_TX], burst->xdp_tx);
	others += count_set(&counters[PORT_XDP_REDIRECT], burst->redirected);
	port_count(&counters[PORT_XDP_DROP], burst->count - others);
}

static inline void
do_without_program(struct port_rx_queue *queue, struct xdp_burst *burst)
{
	if (unlikely(port_is_watched(queue->state)))
		port_watch_unprocessed(queue, burst->run, burst->frames, burst->count);
	if (unlikely(queue->state->needs_program))
		port_count(&queue->counters[PORT_NO_PROGRAM], burst->count);
	else
		burst->passed = xdp_burst_all(burst);
}

/* Leaves the frames that pass at the start of `frames`, and returns how many. */
static inline uint16_t
process(struct port_rx_queue *queue, struct xdp_run *run, const struct xdp_code *code,
	struct rte_mbuf **frames, uint16_t count, bool lent)
{
	struct port_burst burst;

	port_burst_begin(&burst, queue, run, frames, count);
	/* Nothing checks whether the copies in a backlog are chained. */
	burst.xdp.mixed = !lent && queue->ring.refill != NULL;
	if (code != NULL)
		run_program(queue, &burst.xdp, code);
	else
		do_without_program(queue, &burst.xdp);

	if (lent)
		port_refill(&burst);
	else
		free_dropped(&burst);

	if ((burst.xdp.xdp_tx | burst.xdp.redirected) != 0)
		port_forward(&burst);
	if (burst.xdp.passed == xdp_burst_all(&burst.xdp))
		return count;
	return port_gather(frames, frames, burst.xdp.passed);
}

static __rte_noinline uint16_t
poll_backlog(struct port_rx_queue *queue, struct xdp_run *run, struct rte_mbuf **frames,
	     uint16_t budget)
{
	struct port_backlog *backlog = &queue->backlog;
	uint16_t count =
		RTE_MIN(backlog->end - backlog->next, (uint32_t)RTE_MIN(budget, PORT_BURST));

	if (count == 0)
		return 0;
	memcpy(frames, &backlog->frames[backlog->next], count * sizeof(frames[0]));
	backlog->next += count;
	return process(queue, run, port_observe(queue->state->code), frames, count, false);
}

/* `budget` bounds the frames that it takes from the ring, whatever their verdicts. */
static inline uint16_t
poll_ring(struct port_rx_queue *queue, struct xdp_run *run, struct rte_mbuf **frames,
	  uint16_t budget)
{
	struct port_rx_ring *ring = &queue->ring;
	const struct xdp_code *code = port_observe(queue->state->code);
	uint16_t passed = 0;

	if (ring->refill == NULL && code == NULL) {
		if (unlikely(queue->state->needs_program | port_is_watched(queue->state)))
			return adopt_with_care(queue, run, frames, budget);
		return adopt(queue, frames, ring->receive(ring, frames, budget));
	}
	if (unlikely(queue->backlog.next != queue->backlog.end))
		return poll_backlog(queue, run, frames, budget);

	while (budget > 0) {
		uint16_t count = ring->receive(ring, frames + passed, RTE_MIN(budget, PORT_BURST));

		if (count > 0)
			passed += process(queue, run, code, frames + passed, count,
					  ring->refill != NULL);
		if (count < PORT_BURST)
			break;
		budget -= count;
	}
	return passed;
}

/* Ring and CPUMAP queue halve a poll, so that neither starves, and take an odd frame in turn. */
static inline uint16_t
share_of_ring(struct port_rx_queue *queue, uint16_t count)
{
	queue->ring_has_turn = !queue->ring_has_turn;
	return (count + queue->ring_has_turn) / 2;
}

static uint16_t
rx_burst(void *argument, struct rte_mbuf **frames, uint16_t count)
{
	struct port_rx_queue *queue = argument;
	uint16_t passed = 0;

	if (unlikely(queue == NULL))
		return 0;

	struct xdp_run *run = xdp_cpu_enter();

	if (likely(port_observe(queue->open))) {
		bool has_queued = !rte_ring_empty(queue->cpumap_queue);

		if (likely(queue->ring_owner != NULL))
			port_reclaim_if_needed(queue->ring_owner);
		if (port_observe(queue->ring_open))
			passed = poll_ring(queue, run, frames,
					   unlikely(has_queued) ? share_of_ring(queue, count)
								: count);
		if (has_queued)
			passed += port_cpumap_poll(queue, run, frames + passed, count - passed);
	}
	xdp_cpu_leave(run);
	return passed;
}

static int
descriptor_status(void *argument, uint16_t offset)
{
	struct port_rx_queue *queue = argument;
	int status = -EINVAL;

	if (queue == NULL)
		return status;

	const struct port_ops *ops = queue->ring.port->driver->ops;
	struct xdp_run *run = xdp_cpu_enter();

	if (ops->rx_descriptor_status == NULL)
		status = -ENOTSUP;
	else if (port_observe(queue->ring_open))
		status = ops->rx_descriptor_status(&queue->ring, offset);
	else if (port_observe(queue->open))
		status = offset < rte_ring_count(queue->cpumap_queue) ? RTE_ETH_RX_DESC_DONE
								      : RTE_ETH_RX_DESC_AVAIL;
	xdp_cpu_leave(run);
	return status;
}

static compat_queue_count_t
count_waiting(void *argument)
{
	struct port_rx_queue *queue = argument;
	int count = 0;

	if (queue == NULL)
		return 0;

	const struct port_ops *ops = queue->ring.port->driver->ops;
	struct xdp_run *run = xdp_cpu_enter();

	if (port_observe(queue->ring_open))
		count = ops->rx_waiting == NULL ? -ENOTSUP : ops->rx_waiting(&queue->ring);
	if (count >= 0 && port_observe(queue->open))
		count += rte_ring_count(queue->cpumap_queue);
	xdp_cpu_leave(run);
	return count;
}

void
port_set_rx_functions(struct port *port)
{
	port->dev->rx_pkt_burst = rx_burst;
	port->dev->rx_descriptor_status = descriptor_status;
	port->dev->rx_queue_count = count_waiting;
}
