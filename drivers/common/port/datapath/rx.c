/* SPDX-License-Identifier: BSD-3-Clause */

/* rx_burst: the way of a frame through a port. */

#include <rte_mbuf.h>
#include <rte_ring.h>

#include "port/datapath/burst.h"
#include "port/datapath/cpumap_queue.h"
#include "port/datapath/tx.h"
#include "xdp/base/cpu.h"

static void
free_dropped(const struct port_burst *burst)
{
	struct rte_mbuf *gathered[PORT_BURST];
	struct rte_mbuf **dropped = burst->frames;
	uint64_t kept = port_burst_kept(burst);
	uint16_t count = burst->count;

	if (kept == port_burst_all(burst))
		return;
	if (kept != 0) {
		dropped = gathered;
		count = port_gather(gathered, burst->frames, port_burst_all(burst) & ~kept);
	}
	if (likely(!burst->mixed))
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

/* Leaves the frames that pass at the start of `frames`, and returns how many. */
static inline uint16_t
process(struct port_rx_queue *queue, struct xdp_run *run, const struct xdp_code *code,
	struct rte_mbuf **frames, uint16_t count, bool lent)
{
	struct port_burst burst;

	port_burst_begin(&burst, queue, run, frames, count);
	/* Nothing checks the shape of the copies in a backlog. */
	burst.mixed = !lent && queue->ring.refill != NULL;
	if (code != NULL)
		port_run_program(&burst, code);
	else
		burst.passed = port_burst_all(&burst);

	if (lent)
		port_refill(&burst);
	else
		free_dropped(&burst);

	if ((burst.xdp_tx | burst.redirected) != 0)
		port_forward(&burst);
	if (burst.passed == port_burst_all(&burst))
		return count;
	return port_gather(frames, frames, burst.passed);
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

	if (ring->refill == NULL && code == NULL)
		return adopt(queue, frames, ring->receive(ring, frames, budget));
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

	if (unlikely(port_is_no_queue(queue)))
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

	if (port_is_no_queue(queue))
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

	if (port_is_no_queue(queue))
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

uintptr_t port_dummy_queues[2] = {UINTPTR_MAX, 0};

/* A port that has not started yet shows its dummy. */
static void
note_dummy_queue(uint16_t port_id)
{
	void *const *queues = rte_eth_fp_ops[port_id].rxq.data;
	uintptr_t dummy = queues != NULL ? (uintptr_t)queues[0] : 0;

	if (dummy == 0)
		return;
	__atomic_store_n(&port_dummy_queues[0], RTE_MIN(port_dummy_queues[0], dummy),
			 __ATOMIC_RELAXED);
	__atomic_store_n(&port_dummy_queues[1], RTE_MAX(port_dummy_queues[1], dummy),
			 __ATOMIC_RELAXED);
}

void
port_set_rx_functions(struct port *port)
{
	note_dummy_queue(port->dev->data->port_id);
	port->dev->rx_pkt_burst = rx_burst;
	port->dev->rx_descriptor_status = descriptor_status;
	port->dev->rx_queue_count = count_waiting;
}
