/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * Receiving frames that span buffers. A frame stays in the ring until it is complete, so nothing
 * half made has to outlast a poll, or be found when the ring stops.
 */

#include <rte_mbuf.h>

#include "mac/queue.h"

/* The slots of one frame, off the ring. */
struct harvest {
	struct rte_mbuf *frame; /* NULL if they held no good one, or it was filtered out */
	struct rte_mbuf *mbufs[MAC_RX_CHAIN_MAX];
	unsigned int slots;
	unsigned int used; /* by the frame; the others hold nothing, or just its FCS */
};

/* Whether the length is that of a frame which needs these slots, no more and no fewer. */
static bool
is_true(const struct mac_rx_queue *queue, uint32_t length, unsigned int slots)
{
	const struct mac_rx_ring *ring = queue->ring;

	return length - RTE_ETHER_HDR_LEN <= queue->length_range &&
	       length <= slots * ring->buffer_size &&
	       length + ring->device->capabilities.rx_suffix > (slots - 1) * ring->buffer_size;
}

static void
link_segments(struct harvest *harvest, uint32_t length)
{
	for (unsigned int i = 1; i < harvest->used; i++)
		harvest->mbufs[i - 1]->next = harvest->mbufs[i];
	harvest->frame = harvest->mbufs[0];
	harvest->frame->nb_segs = harvest->used;
	harvest->frame->pkt_len = length;
	__builtin_prefetch(rte_pktmbuf_mtod(harvest->frame, void *));
}

static void
unlink_segments(struct harvest *harvest)
{
	for (; harvest->used > 0; harvest->used--)
		harvest->mbufs[harvest->used - 1]->next = NULL;
	harvest->frame->nb_segs = 1;
	harvest->frame = NULL;
}

/* Returns false if no complete frame is at the head. */
static bool
take_frame(struct mac_rx_queue *queue, struct harvest *harvest, uint64_t *errors)
{
	struct mac_rx_ring *ring = queue->ring;
	unsigned int count = RTE_MIN(ring->tail - ring->head, (uint32_t)MAC_RX_CHAIN_MAX);
	struct mac_rx_result result;

	harvest->slots = count == 0 ? 0 : queue->driver->rx_harvest_chain(ring, &result, count);
	if (harvest->slots == 0)
		return false;

	uint32_t left = is_true(queue, result.length, harvest->slots) ? result.length : 0;

	harvest->frame = NULL;
	harvest->used = 0;
	for (unsigned int i = 0; i < harvest->slots; i++) {
		uint32_t length = RTE_MIN(left, ring->buffer_size);

		harvest->mbufs[i] = mac_rx_segment(queue, ring->head + i, length);
		harvest->used += length > 0;
		left -= length;
	}
	if (harvest->used > 0) {
		link_segments(harvest, result.length);
		if (!mac_rx_annotate(queue, ring->head + harvest->slots - 1, &result,
				     harvest->frame))
			unlink_segments(harvest);
	} else if (result.length != MAC_RX_SKIP) {
		port_count(errors, 1);
	}
	ring->head += harvest->slots;
	return true;
}

/* A program that shortens a chain frees buffers, and another lcore may have taken the last. */
static void
make_up_shortfall(struct port_rx_ring *port_ring)
{
	const struct mac_rx_queue *queue = port_ring->backend;
	struct rte_mbuf *buffer;

	while (unlikely(queue->ring->tail - queue->ring->head < port_ring->buffer_count) &&
	       rte_mempool_get(port_ring->pool, (void **)&buffer) == 0)
		mac_rx_refill(port_ring, &buffer, 1, 1);
}

uint16_t
mac_rx_receive_chains(struct port_rx_ring *port_ring, struct rte_mbuf **frames, uint16_t count)
{
	struct mac_rx_queue *queue = port_ring->backend;
	struct mac_rx_ring *ring = queue->ring;
	const uint32_t start = ring->head;
	struct harvest harvest;
	uint16_t done = 0;

	make_up_shortfall(port_ring);
	if (queue->poll != NULL)
		queue->poll(ring->device->bus, ring->port->index);
	/* One lap at most, as the slots of bad frames go straight back to the device. */
	while (done < count && ring->head - start < ring->size &&
	       take_frame(queue, &harvest, &port_ring->traffic.errors)) {
		if (harvest.frame != NULL)
			frames[done++] = harvest.frame;
		if (harvest.used < harvest.slots)
			mac_rx_refill(port_ring, &harvest.mbufs[harvest.used],
				      harvest.slots - harvest.used, 0);
	}
	return done;
}

void
mac_rx_take_waiting_chains(struct mac_rx_queue *queue, struct port_rx_ring *keeper)
{
	struct port_device_counters *lost = &queue->backend->lost;
	struct harvest harvest;

	/* A frame that the device has broken off is in its own count of missed ones. */
	while (take_frame(queue, &harvest, &lost->rx_errors)) {
		if (harvest.frame != NULL) {
			if (keeper != NULL)
				port_rx_keep(keeper, harvest.frame);
			else
				lost->missed++;
			unlink_segments(&harvest);
		}
		for (unsigned int i = 0; i < harvest.slots; i++)
			rte_mempool_put(harvest.mbufs[i]->pool, harvest.mbufs[i]);
	}
}
