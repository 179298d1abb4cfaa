/* SPDX-License-Identifier: BSD-3-Clause */

/* rx_burst: the way of a frame through a port. */

#include <rte_mbuf.h>
#include <rte_ring.h>

#include "port/datapath/burst.h"
#include "port/datapath/checksum.h"
#include "port/datapath/cpumap_queue.h"
#include "port/datapath/spread.h"
#include "port/datapath/tx.h"
#include "port/datapath/watch.h"
#include "xdp/base/cpu.h"

/* DPDK's vector drivers return no more in one call, however many are waiting. */
#define VECTOR_BURST 32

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

/* After that, where they are watched, or may not pass for want of a program. */
static __rte_noinline uint16_t
admit(struct port_rx_queue *queue, const struct xdp_run *run, struct rte_mbuf **frames,
      uint16_t count)
{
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

static __rte_always_inline void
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

	if ((burst.xdp.xdp_tx | burst.xdp.redirected) != 0) {
		/* No offload may alter what a program sends. Only a foreign frame asks for one. */
		if (!lent)
			XDP_FOREACH_FRAME(i, burst.xdp.xdp_tx | burst.xdp.redirected)
				frames[i]->ol_flags &= ~RTE_MBUF_F_TX_OFFLOAD_MASK;
		port_forward(&burst);
	}
	if (burst.xdp.passed == xdp_burst_all(&burst.xdp))
		return count;
	return port_gather(frames, frames, burst.xdp.passed);
}

static __rte_noinline struct port_round
backlog_round(struct port_rx_queue *queue, struct xdp_run *run, struct rte_mbuf **frames,
	      uint16_t size)
{
	struct port_backlog *backlog = &queue->backlog;
	uint16_t count = RTE_MIN(backlog->end - backlog->next, (uint32_t)size);

	if (count == 0)
		return (struct port_round){0};
	memcpy(frames, &backlog->frames[backlog->next], count * sizeof(frames[0]));
	backlog->next += count;
	queue->ring.skipped = true; /* nobody has looked at it */

	const struct xdp_code *code = port_observe(queue->state->code);

	/* In the other case sort() counts them. */
	if (code == NULL || queue->ring.refill != NULL)
		adopt(queue, frames, count);
	if (code == NULL)
		return (struct port_round){count, admit(queue, run, frames, count)};
	return (struct port_round){count, process(queue, run, code, frames, count, false)};
}

/* Takes up to `size` frames from the ring, whatever their verdicts. */
static __rte_always_inline struct port_round
ring_round(struct port_rx_queue *queue, struct xdp_run *run, struct rte_mbuf **frames,
	   uint16_t size)
{
	struct port_rx_ring *ring = &queue->ring;

	if (unlikely(queue->backlog.next != queue->backlog.end))
		return backlog_round(queue, run, frames, size);

	uint16_t count = ring->receive(ring, frames, size);

	if (count == 0)
		return (struct port_round){0};

	const struct xdp_code *code = port_observe(queue->state->code);
	bool lent = ring->refill != NULL;

	if (lent || code != NULL)
		return (struct port_round){count, process(queue, run, code, frames, count, lent)};
	adopt(queue, frames, count);
	if (unlikely(queue->state->needs_program | port_is_watched(queue->state)))
		return (struct port_round){count, admit(queue, run, frames, count)};
	return (struct port_round){count, count};
}

/* The same for a ring that lends chains, which programs meet as they meet foreign ones. */
static __rte_noinline struct port_round
chains_round(struct port_rx_queue *queue, struct xdp_run *run, struct rte_mbuf **frames,
	     uint16_t size)
{
	uint16_t count = queue->ring.receive(&queue->ring, frames, size);
	const struct xdp_code *code = port_observe(queue->state->code);
	struct port_burst burst;
	struct port_loan loan;

	if (count == 0)
		return (struct port_round){0};
	port_burst_begin(&burst, queue, run, frames, count);
	port_note_loan(&loan, &burst);
	if (code != NULL) {
		run_program(queue, &burst.xdp, code);
	} else {
		adopt(queue, frames, count);
		do_without_program(queue, &burst.xdp);
	}
	port_refill_chains(&burst, &loan);
	if ((burst.xdp.xdp_tx | burst.xdp.redirected) != 0)
		port_forward(&burst);
	return (struct port_round){count, port_gather(frames, frames, burst.xdp.passed)};
}

/* A round for a queue that is `in_software`. */
static __rte_noinline struct port_round
software_round(struct port_rx_queue *queue, struct xdp_run *run, struct rte_mbuf **frames,
	       uint16_t size)
{
	const bool chains = queue->ring.refill == NULL && queue->ring.refill_chains != NULL &&
			    queue->backlog.next == queue->backlog.end;
	struct port_round round = chains ? chains_round(queue, run, frames, size)
					 : ring_round(queue, run, frames, size);

	if (round.taken > 0)
		round.passed = port_spread(queue, frames, round.passed);
	return round;
}

static inline bool
ring_has_more(struct port_rx_ring *ring, uint16_t taken, uint16_t size)
{
	if (taken == size || taken >= VECTOR_BURST)
		return true;
	if (likely(!ring->skipped))
		return false;
	ring->skipped = false;
	return true;
}

static uint16_t
take_surplus(struct port_surplus *surplus, uint16_t held, struct rte_mbuf **frames, uint16_t room)
{
	uint16_t count = RTE_MIN(held, room);

	memcpy(frames, surplus->frames, count * sizeof(frames[0]));
	memmove(surplus->frames, surplus->frames + count, (held - count) * sizeof(frames[0]));
	__atomic_store_n(&surplus->count, held - count, __ATOMIC_RELAXED);
	return count;
}

/*
 * Frames that go on to the queue of a CPU or socket do not fill this burst. Without this brake, an
 * lcore that polls both would take a ring's worth for each burst that it delivers, and lose the
 * rest.
 */
static inline bool
must_give_way(struct port_rx_queue *queue)
{
	bool busy = queue->fed_busy_queue;

	queue->fed_busy_queue = false;
	return busy;
}

/* Ring and CPUMAP queue take turns, from one poll to the next too, so that neither starves. */
static inline bool
is_turn_of_ring(struct port_rx_queue *queue)
{
	queue->ring_has_turn = !queue->ring_has_turn;
	return queue->ring_has_turn;
}

/*
 * Goes on from `so_far` until the burst is full or no frame waits, since an application takes a
 * short burst for an empty queue. It takes at most one ring's worth, so a flood cannot hold it.
 */
static __rte_noinline uint16_t
fill_burst(struct port_rx_queue *queue, struct xdp_run *run, struct rte_mbuf **frames,
	   uint16_t count, struct port_round so_far)
{
	const uint32_t worth = RTE_MAX(port_queue_size(queue), (uint32_t)count);
	const uint16_t whole = RTE_MIN(count, PORT_BURST);
	uint32_t ring_left = must_give_way(queue) ? 0 : worth - so_far.taken;
	uint32_t queue_left = worth + rte_ring_count(queue->cpumap_queue);
	uint16_t passed = so_far.passed;
	/* Once frames stay behind, rounds of just the room that is left would dwindle to one frame.
	 */
	bool sparse = so_far.passed != so_far.taken;

	while (passed < count && likely(!run->out_of_time)) {
		const bool in_ring = ring_left > 0 && port_observe(queue->ring_open);
		const bool in_queue = queue_left > 0 && !rte_ring_empty(queue->cpumap_queue);
		const uint16_t room = count - passed;
		uint16_t size = sparse ? whole : RTE_MIN(whole, room);
		struct rte_mbuf **into = size <= room ? frames + passed : queue->surplus.frames;
		struct port_round round;

		if (in_ring && (!in_queue || is_turn_of_ring(queue))) {
			size = RTE_MIN((uint32_t)size, ring_left);
			round = unlikely(queue->in_software)
					? software_round(queue, run, into, size)
					: ring_round(queue, run, into, size);
			if (must_give_way(queue) || !ring_has_more(&queue->ring, round.taken, size))
				ring_left = 0;
			else
				ring_left -= size;
		} else if (in_queue) {
			size = RTE_MIN((uint32_t)size, queue_left);
			round = port_cpumap_round(queue, run, into, size);
			queue_left = must_give_way(queue) ? 0 : queue_left - size;
		} else {
			break;
		}
		sparse |= round.passed != round.taken;
		if (into == queue->surplus.frames)
			passed +=
				take_surplus(&queue->surplus, round.passed, frames + passed, room);
		else
			passed += round.passed;
	}
	return passed;
}

/* For a queue with more to do than its ring. */
static __rte_noinline uint16_t
poll_all(struct port_rx_queue *queue, struct xdp_run *run, struct rte_mbuf **frames, uint16_t count)
{
	uint16_t passed = take_surplus(&queue->surplus, queue->surplus.count, frames, count);

	passed = fill_burst(queue, run, frames, count, (struct port_round){0, passed});
	if (queue->state->software_checksums != 0)
		port_mark_checksums(frames, passed, queue->state->software_checksums);
	return passed;
}

static __rte_always_inline uint16_t
poll_queue(struct port_rx_queue *queue, struct xdp_run *run, struct rte_mbuf **frames,
	   uint16_t count)
{
	queue->fed_busy_queue = false;
	if (unlikely((queue->in_software | queue->surplus.count) != 0 ||
		     !rte_ring_empty(queue->cpumap_queue)))
		return poll_all(queue, run, frames, count);
	if (!port_observe(queue->ring_open))
		return 0;

	const uint16_t size = RTE_MIN(count, PORT_BURST);
	const struct port_round round = ring_round(queue, run, frames, size);

	if (round.passed == count)
		return count;
	/* The program may have sent frames to this very queue. */
	if (ring_has_more(&queue->ring, round.taken, size) ||
	    (round.passed != round.taken && !rte_ring_empty(queue->cpumap_queue)))
		return fill_burst(queue, run, frames, count, round);
	return round.passed;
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
		if (likely(queue->ring_owner != NULL))
			port_reclaim_if_needed(queue->ring_owner);
		passed = poll_queue(queue, run, frames, count);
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
	else if (port_observe(queue->open) && offset < port_frames_held(queue))
		status = RTE_ETH_RX_DESC_DONE;
	else if (port_observe(queue->ring_open))
		status = ops->rx_descriptor_status(&queue->ring, offset);
	else if (port_observe(queue->open))
		status = RTE_ETH_RX_DESC_AVAIL;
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
		count += port_frames_held(queue);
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
