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
fill(struct netsec_descriptor *descriptor, uint64_t address, uint32_t length)
{
	mac_descriptor_store(&descriptor->address_lo, address);
	mac_descriptor_store(&descriptor->address_hi, address >> 32);
	mac_descriptor_store(&descriptor->lengths, length);
}

static __rte_always_inline void
give(struct netsec_descriptor *descriptor, uint64_t address, uint32_t length, uint32_t flags)
{
	fill(descriptor, address, length);
	mac_descriptor_release(&descriptor->flags, flags);
}

static __rte_always_inline size_t
harvest_run(const struct netsec_descriptor *descriptors, struct mac_rx_result *results,
	    size_t count)
{
#pragma GCC unroll 4
	for (size_t i = 0; i < count; i++) {
		uint32_t flags = mac_descriptor_acquire(&descriptors[i].flags);

		if (likely((flags & (NETSEC_OWN | NETSEC_RX_ERROR | WHOLE_FRAME)) == WHOLE_FRAME))
			results[i].length = rte_le_to_cpu_32(descriptors[i].lengths) >> 16;
		else if (flags & NETSEC_OWN)
			return i;
		else
			results[i].length = flags & NETSEC_LAST ? MAC_RX_ERROR : MAC_RX_SKIP;
	}
	return count;
}

static void
add_checksums(const struct mac_rx_ring *ring, struct mac_rx_result *results, unsigned int count)
{
	static const uint32_t marks[4] = {
		[NETSEC_RX_CHECKSUM_GOOD] = RTE_MBUF_F_RX_L4_CKSUM_GOOD,
		[NETSEC_RX_CHECKSUM_BAD] = RTE_MBUF_F_RX_L4_CKSUM_BAD,
	};

	for (unsigned int i = 0; i < count; i++) {
		uint8_t flags = rte_le_to_cpu_32(
			descriptor_at(&ring->descriptors, (ring->head + i) & ring->mask)->flags);

		results[i].ol_flags = marks[flags >> NETSEC_RX_CHECKSUM_SHIFT];
	}
}

unsigned int
netsec_rx_harvest(struct mac_rx_ring *ring, struct mac_rx_result *results, unsigned int count)
{
	uint32_t slot = ring->head & ring->mask;
	size_t found = harvest_run(descriptor_at(&ring->descriptors, slot), results,
				   RTE_MIN(count, ring->size - slot));

	if (slot + found == ring->size)
		found += harvest_run(descriptor_at(&ring->descriptors, 0), results + found,
				     count - found);
	if (ring->port->rx_offloads != 0)
		add_checksums(ring, results, found);
	return found;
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
#pragma GCC unroll 4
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

		count -= end - slot;
#pragma GCC unroll 4
		for (; slot < end; slot++) {
			fill(&descriptors[slot], segments[slot].address, segments[slot].length);
			mac_descriptor_store(&descriptors[slot].flags,
					     tx_flags(segments[slot].flags));
		}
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
