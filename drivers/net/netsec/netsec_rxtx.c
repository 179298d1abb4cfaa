/* SPDX-License-Identifier: BSD-3-Clause */

/* The descriptors of the two rings. */

#include <rte_mbuf_core.h>

#include "netsec.h"

#define WHOLE_FRAME (NETSEC_FIRST | NETSEC_LAST)
#define TX_PLAIN (NETSEC_OWN | NETSEC_TX_PASS_THROUGH | NETSEC_TX_TARGET_GMAC | NETSEC_TX_TRS)

static __rte_always_inline struct netsec_descriptor *
descriptor_at(const struct mac_dma *ring, uint32_t slot)
{
	return (struct netsec_descriptor *)ring->memory + slot;
}

static __rte_always_inline bool
is_returned(const struct mac_dma *ring, uint32_t slot)
{
	return !(mac_descriptor_acquire(&descriptor_at(ring, slot)->flags) & NETSEC_OWN);
}

static __rte_always_inline void
give(struct netsec_descriptor *descriptor, uint64_t address, uint32_t length, uint32_t flags)
{
	descriptor->address_hi = rte_cpu_to_le_32(address >> 32);
	descriptor->address_lo = rte_cpu_to_le_32(address);
	descriptor->lengths = rte_cpu_to_le_32(length);
	mac_descriptor_release(&descriptor->flags, flags);
}

unsigned int
netsec_rx_harvest(struct mac_rx_ring *ring, struct mac_rx_result *results, unsigned int count)
{
	static const uint32_t checksums[4] = {
		[NETSEC_RX_CHECKSUM_GOOD] = RTE_MBUF_F_RX_L4_CKSUM_GOOD,
		[NETSEC_RX_CHECKSUM_BAD] = RTE_MBUF_F_RX_L4_CKSUM_BAD,
	};
	uint32_t slot = ring->head & ring->mask;
	const struct netsec_descriptor *first = descriptor_at(&ring->descriptors, 0);
	const struct netsec_descriptor *end = first + ring->size;
	const struct netsec_descriptor *descriptor = first + slot;
	struct mac_rx_result *result = results;

	do {
		uint32_t flags = mac_descriptor_acquire(&descriptor->flags);

		if (likely((flags & (NETSEC_OWN | NETSEC_RX_ERROR | WHOLE_FRAME)) == WHOLE_FRAME))
			result->length = rte_le_to_cpu_32(descriptor->lengths) >> 16;
		else if (flags & NETSEC_OWN)
			break;
		else
			result->length = flags & NETSEC_LAST ? MAC_RX_ERROR : MAC_RX_SKIP;
		result->ol_flags = checksums[(uint8_t)flags >> NETSEC_RX_CHECKSUM_SHIFT];
		if (unlikely(++descriptor == end))
			descriptor = first;
	} while (++result != results + count);
	return result - results;
}

/* There is no doorbell: the device watches OWN. */
void
netsec_rx_arm(struct mac_rx_ring *ring, unsigned int count)
{
	struct netsec_descriptor *descriptors = descriptor_at(&ring->descriptors, 0);
	const uint64_t *addresses = ring->addresses;
	uint32_t size = ring->buffer_size;
	size_t last = ring->mask;
	size_t slot = ring->tail & last;
	size_t end = slot + count;

	if (end > last) {
		for (; slot < last; slot++)
			give(&descriptors[slot], addresses[slot], size, NETSEC_OWN | WHOLE_FRAME);
		give(&descriptors[last], addresses[last], size,
		     NETSEC_OWN | WHOLE_FRAME | NETSEC_WRAP);
		slot = 0;
		end -= last + 1;
	}
	for (; slot < end; slot++)
		give(&descriptors[slot], addresses[slot], size, NETSEC_OWN | WHOLE_FRAME);
}

bool
netsec_rx_done(struct mac_rx_ring *ring, uint32_t position)
{
	return is_returned(&ring->descriptors, position & ring->mask);
}

static __rte_always_inline uint32_t
tx_flags(uint32_t segment_flags)
{
	if (likely(segment_flags == (MAC_TX_FIRST | MAC_TX_LAST)))
		return TX_PLAIN | WHOLE_FRAME;
	return TX_PLAIN | (segment_flags & MAC_TX_FIRST ? NETSEC_FIRST : 0) |
	       (segment_flags & MAC_TX_LAST ? NETSEC_LAST : 0) |
	       (segment_flags & MAC_TX_L4_CHECKSUM ? NETSEC_TX_CHECKSUM : 0);
}

/* The device looks at no descriptor before the doorbell has counted its frame. */
void
netsec_tx_post(struct mac_tx_ring *ring, unsigned int count, unsigned int frames)
{
	struct netsec_descriptor *descriptors = descriptor_at(&ring->descriptors, 0);
	const struct mac_tx_segment *segments = ring->segments;
	size_t last = ring->mask;
	size_t slot = ring->tail & last;

	while (count > 0) {
		size_t end = RTE_MIN(slot + count, last + 1);

		for (count -= end - slot; slot < end; slot++)
			descriptors[slot] = (struct netsec_descriptor){
				rte_cpu_to_le_32(tx_flags(segments[slot].flags)),
				rte_cpu_to_le_32(segments[slot].address >> 32),
				rte_cpu_to_le_32(segments[slot].address),
				rte_cpu_to_le_32(segments[slot].length),
			};
		if (end > last)
			descriptors[last].flags |= rte_cpu_to_le_32(NETSEC_WRAP);
		slot = 0;
	}
	mac_write32(ring->device, NETSEC_TX_KICK, frames);
}

unsigned int
netsec_tx_reap(struct mac_tx_ring *ring)
{
	uint32_t newest = (ring->tail - 1) & ring->mask;
	uint32_t end = ring->head;

	/* Frames finish in order, though the descriptors of one frame may not. */
	if ((ring->segments[newest].flags & MAC_TX_FIRST) &&
	    is_returned(&ring->descriptors, newest))
		return ring->tail - ring->head;
	for (uint32_t position = ring->head;
	     position != ring->tail && is_returned(&ring->descriptors, position & ring->mask);
	     position++)
		if (ring->segments[position & ring->mask].flags & MAC_TX_LAST)
			end = position + 1;
	return end - ring->head;
}

bool
netsec_tx_done(struct mac_tx_ring *ring, uint32_t position)
{
	return is_returned(&ring->descriptors, position & ring->mask);
}
