/* SPDX-License-Identifier: BSD-3-Clause */

#include "port/datapath/cpumap_queue.h"

#include <stdlib.h>

#include "port/datapath/wake.h"
#include "xdp/base/error.h"
#include "xdp/vm/mbuf.h"

/* The largest queue size of a CPUMAP entry. Pages that are never used cost nothing. */
#define CPUMAP_QUEUE_CAPACITY 16384

/* Frames outwait grace periods, so the last of each batch holds a reference to its program. */
#define HOLDS_REFERENCE ((uintptr_t)1)
/* In the place of a program: the frame was not redirected, but moved by RSS. */
#define HAS_PASSED ((uintptr_t)2)

struct queued_frame {
	struct rte_mbuf *frame;
	uintptr_t code;
};

struct rte_ring *
port_fifo_new(unsigned int element_size, unsigned int capacity)
{
	ssize_t size = rte_ring_get_memsize_elem(element_size, rte_align32pow2(capacity + 1));
	struct rte_ring *fifo = aligned_alloc(RTE_CACHE_LINE_SIZE, size);

	if (fifo == NULL)
		xdp_fail_memory();
	else
		rte_ring_init(fifo, "xdpmd", capacity, RING_F_SC_DEQ | RING_F_EXACT_SZ);
	return fifo;
}

struct rte_ring *
port_cpumap_new(void)
{
	return port_fifo_new(sizeof(struct queued_frame), CPUMAP_QUEUE_CAPACITY);
}

static struct xdp_code *
code_of(const struct queued_frame *queued)
{
	return (struct xdp_code *)(queued->code & ~(HOLDS_REFERENCE | HAS_PASSED));
}

static void
release_code(const struct queued_frame *queued)
{
	if (queued->code & HOLDS_REFERENCE)
		xdp_resource_put_later(&code_of(queued)->resource);
}

static uint16_t
put(struct port_rx_queue *source, struct port_rx_queue *queue, struct rte_mbuf *const *frames,
    uint16_t count, uintptr_t code, uint32_t limit)
{
	struct queued_frame queued[PORT_BURST];
	uint32_t waiting = rte_ring_count(queue->cpumap_queue);

	if (waiting >= limit || count == 0)
		return 0;
	count = RTE_MIN((uint32_t)count, limit - waiting);
	for (uint16_t i = 0; i < count; i++)
		queued[i] = (struct queued_frame){frames[i], code};
	if (code_of(queued) != NULL)
		queued[count - 1].code = (uintptr_t)xdp_code_get(code_of(queued)) | HOLDS_REFERENCE;
	if (unlikely(rte_ring_mp_enqueue_bulk_elem(queue->cpumap_queue, queued, sizeof(queued[0]),
						   count, NULL) == 0)) {
		release_code(&queued[count - 1]);
		return 0;
	}
	source->fed_busy_queue |= waiting + count >= limit / 2;
	port_wake_if_needed(queue->state, queue->ring.index);
	return count;
}

uint16_t
port_cpumap_put(struct port_rx_queue *source, struct port_rx_queue *queue,
		struct rte_mbuf *const *frames, uint16_t count, struct xdp_code *code,
		uint32_t limit)
{
	return put(source, queue, frames, count, (uintptr_t)code, limit);
}

uint16_t
port_cpumap_put_passed(struct port_rx_queue *source, struct port_rx_queue *queue,
		       struct rte_mbuf *const *frames, uint16_t count)
{
	return put(source, queue, frames, count, HAS_PASSED,
		   RTE_MIN(port_queue_size(queue), (uint32_t)CPUMAP_QUEUE_CAPACITY));
}

static void
run_second(struct port_burst *burst, unsigned int index, const struct xdp_code *code)
{
	uint32_t verdict = xdp_mbuf_run_second(&burst->xdp.frames[index], code, burst->xdp.run,
					       burst->queue->own_pool);

	burst->xdp.mixed |= burst->xdp.frames[index]->nb_segs > 1;
	if (verdict == XDP_PASS) {
		burst->xdp.passed |= RTE_BIT64(index);
	} else if (verdict == XDP_REDIRECT) {
		burst->xdp.redirected |= RTE_BIT64(index);
		xdp_burst_note_destination(&burst->xdp, index);
	} else {
		rte_pktmbuf_free(burst->xdp.frames[index]);
		port_count_lost(burst->queue, PORT_REDIRECT_ERRORS, PORT_LOST_SECOND_PROGRAM, 1);
	}
}

/* Leaves the frames that pass at the start of `frames`, and returns how many. */
static uint16_t
deliver(struct port_rx_queue *queue, struct xdp_run *run, const struct queued_frame *queued,
	struct rte_mbuf **frames, uint16_t count)
{
	struct port_burst burst;

	port_burst_begin(&burst, queue, run, frames, count);
	for (uint16_t i = 0; i < count; i++) {
		frames[i] = queued[i].frame;
		rte_prefetch0(frames[i]);
	}
	run->ingress = xdp_interface_ifindexes(&queue->ring.port->interface);
	run->rx_queue_index = 0;
	for (uint16_t i = 0; i < count; i++) {
		if (code_of(&queued[i]) == NULL)
			burst.xdp.passed |= RTE_BIT64(i);
		else
			run_second(&burst, i, code_of(&queued[i]));
	}
	if (burst.xdp.redirected != 0)
		port_forward(&burst);
	/* Only now: the programs hold the maps that the redirects went through. */
	for (uint16_t i = 0; i < count; i++)
		release_code(&queued[i]);
	return port_gather(frames, frames, burst.xdp.passed);
}

struct port_round
port_cpumap_round(struct port_rx_queue *queue, struct xdp_run *run, struct rte_mbuf **frames,
		  uint16_t size)
{
	struct queued_frame queued[PORT_BURST];
	uint16_t count = rte_ring_sc_dequeue_burst_elem(queue->cpumap_queue, queued,
							sizeof(queued[0]), size, NULL);

	return (struct port_round){count, deliver(queue, run, queued, frames, count)};
}

void
port_cpumap_discard(struct port_rx_queue *queue)
{
	struct queued_frame queued;

	while (rte_ring_sc_dequeue_elem(queue->cpumap_queue, &queued, sizeof(queued)) == 0) {
		rte_pktmbuf_free(queued.frame);
		release_code(&queued);
		if (queued.code == HAS_PASSED)
			port_count(&queue->counters[PORT_PLAIN_MISSED], 1);
		else
			port_count_lost(queue, PORT_REDIRECT_ERRORS, PORT_LOST_TARGET_DOWN, 1);
	}
	rte_pktmbuf_free_bulk(queue->surplus.frames, queue->surplus.count);
	port_count(&queue->counters[PORT_PLAIN_MISSED], queue->surplus.count);
	queue->surplus.count = 0;
}
