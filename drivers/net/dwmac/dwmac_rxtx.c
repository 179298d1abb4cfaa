/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * The descriptor protocol. An engine never passes a slot without OWN, so a batch needs one
 * barrier: its first slot gets OWN last, and the tail follows.
 */

#include <string.h>

#include <rte_ethdev.h>
#include <rte_mbuf_core.h>

#include "dwmac.h"

#define RX_ARMED (DWMAC_OWN | DWMAC_RX3_BUFFER1)
#define RX_KIND (DWMAC_OWN | DWMAC_CONTEXT | DWMAC_FIRST | DWMAC_LAST | DWMAC_ERROR)
#define RX_GOOD_FRAME (DWMAC_FIRST | DWMAC_LAST)

static inline union dwmac_descriptor *
slot_of(const struct mac_dma *list, uint32_t slot)
{
	return (union dwmac_descriptor *)list->memory + slot;
}

/* rte_io_rmb() has to follow before the other words or the buffer are read. */
static inline uint32_t
peek(const union dwmac_descriptor *descriptor)
{
	return rte_le_to_cpu_32(__atomic_load_n(&descriptor->word[3], __ATOMIC_ACQUIRE));
}

static inline void
fill(union dwmac_descriptor *descriptor, uint64_t address, uint32_t word2, uint32_t word3)
{
	descriptor->pair[0] = rte_cpu_to_le_64(address);
	descriptor->pair[1] = rte_cpu_to_le_64((uint64_t)word3 << 32 | word2);
}

static inline void
write_tail(struct mac_device *device, uint32_t offset, const struct mac_dma *list, uint32_t slot)
{
	mac_write32(device, offset, list->address + slot * sizeof(union dwmac_descriptor));
}

/* A frame that spans slots is too long for the port. Its last slot counts it. */
static uint32_t
length_of_unusual(uint32_t status)
{
	return (status & (DWMAC_CONTEXT | DWMAC_LAST)) == DWMAC_LAST ? MAC_RX_ERROR : MAC_RX_SKIP;
}

/* The slots do not wrap. Any but a whole, good frame gives a length beyond the field. */
static inline unsigned int
harvest_run(const union dwmac_descriptor *descriptors, struct mac_rx_result *results, size_t count)
{
	RTE_BUILD_BUG_ON(RTE_BYTE_ORDER != RTE_LITTLE_ENDIAN ||
			 sizeof(*results) != sizeof(uint64_t) ||
			 offsetof(struct mac_rx_result, length) != 0);
#pragma GCC unroll 4
	for (size_t i = 0; i < count; i++) {
		uint32_t length = (peek(&descriptors[i]) & (RX_KIND | DWMAC_FRAME_LENGTH)) -
				  RX_GOOD_FRAME - DWMAC_FCS;

		if (unlikely(length > DWMAC_FRAME_LENGTH - DWMAC_FCS)) {
			uint32_t status = length + RX_GOOD_FRAME + DWMAC_FCS;

			if (status & DWMAC_OWN)
				return i;
			length = length_of_unusual(status);
		}

		/* One store also clears the flags. */
		const uint64_t result = length;

		memcpy(&results[i], &result, sizeof(result));
	}
	return count;
}

/* Word 1 of a frame's last slot, or 0. */
static inline uint32_t
extended_status(const struct mac_rx_ring *ring, uint32_t position)
{
	const union dwmac_descriptor *descriptor =
		slot_of(&ring->descriptors, position & ring->mask);
	uint32_t kind = DWMAC_CONTEXT | DWMAC_LAST | DWMAC_RX3_WORD1_VALID;

	if ((peek(descriptor) & kind) != (DWMAC_LAST | DWMAC_RX3_WORD1_VALID))
		return 0;
	return rte_le_to_cpu_32(descriptor->word[1]);
}

static inline uint32_t
checksum_flags(uint32_t status)
{
	uint32_t payload = dwmac_get(DWMAC_RX1_PAYLOAD, status);
	uint32_t flags = status & DWMAC_RX1_IPV4 ? RTE_MBUF_F_RX_IP_CKSUM_GOOD : 0;

	if (status & DWMAC_RX1_UNCHECKED)
		return 0;
	if (status & DWMAC_RX1_IP_ERROR)
		return RTE_MBUF_F_RX_IP_CKSUM_BAD;
	if (payload != DWMAC_RX1_UDP && payload != DWMAC_RX1_TCP)
		return flags;
	return flags | (status & DWMAC_RX1_PAYLOAD_ERROR ? RTE_MBUF_F_RX_L4_CKSUM_BAD
							 : RTE_MBUF_F_RX_L4_CKSUM_GOOD);
}

bool
dwmac_rx_done(struct mac_rx_ring *ring, uint32_t position)
{
	return !(mac_descriptor_acquire(
			 &slot_of(&ring->descriptors, position & ring->mask)->word[3]) &
		 DWMAC_OWN);
}

static inline bool
awaits_stamp(struct mac_rx_ring *ring, uint32_t end)
{
	return (extended_status(ring, end - 1) & DWMAC_RX1_STAMP_FOLLOWS) &&
	       (end == ring->tail || !dwmac_rx_done(ring, end));
}

/* Returns how many of the slots are complete: a frame waits for its stamp, in the next one. */
static __rte_noinline unsigned int
apply_offloads(struct mac_rx_ring *ring, struct mac_rx_result *results, unsigned int count)
{
	if (awaits_stamp(ring, ring->head + count))
		count--;
	if (ring->port->rx_offloads & RTE_ETH_RX_OFFLOAD_CHECKSUM)
		for (unsigned int i = 0; i < count; i++)
			results[i].ol_flags = checksum_flags(extended_status(ring, ring->head + i));
	return count;
}

unsigned int
dwmac_rx_harvest(struct mac_rx_ring *ring, struct mac_rx_result *results, unsigned int count)
{
	uint32_t slot = ring->head & ring->mask;
	unsigned int done = 0;
	unsigned int run;
	unsigned int found;

	do {
		run = RTE_MIN(count - done, ring->size - slot);
		found = harvest_run(slot_of(&ring->descriptors, slot), results + done, run);
		done += found;
		slot = 0;
	} while (found == run && done < count);
	if (done == 0)
		return 0;
	rte_io_rmb();
	if (__atomic_load_n(&((struct dwmac_rx_ring *)ring)->has_extras, __ATOMIC_RELAXED))
		return apply_offloads(ring, results, done);
	return done;
}

/* Only the last slot has a status, and its length is that of the whole frame. */
unsigned int
dwmac_rx_harvest_chain(struct mac_rx_ring *ring, struct mac_rx_result *result, unsigned int count)
{
	uint32_t first = 0;
	uint32_t status = 0;
	unsigned int slots = 0;

	*result = (struct mac_rx_result){.length = MAC_RX_SKIP};
	for (; !(status & DWMAC_LAST); slots++) {
		if (slots == count)
			return count == MAC_RX_CHAIN_MAX ? count : 0;
		status = peek(slot_of(&ring->descriptors, (ring->head + slots) & ring->mask));
		if (status & DWMAC_OWN)
			return 0;
		if (slots > 0 && (status & (DWMAC_CONTEXT | DWMAC_FIRST))) {
			/* The frame has been broken off, and has no last slot. */
			result->length = MAC_RX_ERROR;
			return slots;
		}
		if (status & DWMAC_CONTEXT)
			return 1;
		first |= status & DWMAC_FIRST;
	}
	rte_io_rmb();
	if (awaits_stamp(ring, ring->head + slots))
		return 0;

	uint32_t stored = status & DWMAC_FRAME_LENGTH;
	bool good = first && !(status & DWMAC_ERROR) && stored <= slots * ring->buffer_size;

	result->length = good ? stored - DWMAC_FCS : MAC_RX_ERROR;
	result->ol_flags = checksum_flags(extended_status(ring, ring->head + slots - 1));
	return slots;
}

static uint64_t
time_in(const union dwmac_descriptor *descriptor)
{
	return rte_le_to_cpu_32(descriptor->word[1]) * DWMAC_NS_PER_S +
	       rte_le_to_cpu_32(descriptor->word[0]);
}

bool
dwmac_rx_timestamp(struct mac_rx_ring *ring, uint32_t position, const void *prefix __rte_unused,
		   uint64_t *time)
{
	const union dwmac_descriptor *stamp =
		slot_of(&ring->descriptors, (position + 1) & ring->mask);

	if (!(extended_status(ring, position) & DWMAC_RX1_STAMP_FOLLOWS) ||
	    (peek(stamp) & (DWMAC_OWN | DWMAC_CONTEXT | DWMAC_FIRST)) != DWMAC_CONTEXT ||
	    stamp->pair[0] == UINT64_MAX)
		return false;
	*time = time_in(stamp);
	return true;
}

bool
dwmac_rx_tag(struct mac_rx_ring *ring, uint32_t position, uint16_t *tag)
{
	const union dwmac_descriptor *descriptor =
		slot_of(&ring->descriptors, position & ring->mask);

	if (!(peek(descriptor) & DWMAC_RX3_WORD0_VALID))
		return false;
	*tag = dwmac_get(DWMAC_RX0_TAG, rte_le_to_cpu_32(descriptor->word[0]));
	return true;
}

void
dwmac_rx_arm(struct mac_rx_ring *ring, unsigned int count)
{
	union dwmac_descriptor *descriptors = ring->descriptors.memory;
	const uint64_t *addresses = ring->addresses;
	uint32_t first = ring->tail & ring->mask;
	uint32_t slot = (first + 1) & ring->mask;

	for (uint32_t left = count - 1; left > 0;) {
		size_t end = RTE_MIN(slot + left, ring->size);

#pragma GCC unroll 4
		for (size_t i = slot; i < end; i++)
			fill(&descriptors[i], addresses[i], 0, RX_ARMED);
		left -= end - slot;
		slot = end & ring->mask;
	}
	fill(&descriptors[first], addresses[first], 0, 0);
	mac_descriptor_release(&descriptors[first].word[3], RX_ARMED);
	write_tail(ring->device, DWMAC_CHANNEL(ring->queue) + DWMAC_RX_TAIL, &ring->descriptors,
		   slot);
}

#define TX_CHECKSUM(flags)                                                                         \
	((flags) & MAC_TX_L4_CHECKSUM	? DWMAC_TX3_CHECKSUM                                       \
	 : (flags) & MAC_TX_IP_CHECKSUM ? DWMAC_BIT(16)                                            \
					: 0)
#define TX_CONTROL(flags)                                                                          \
	(DWMAC_OWN | ((flags) & MAC_TX_FIRST ? DWMAC_FIRST : 0) |                                  \
	 ((flags) & MAC_TX_LAST ? DWMAC_LAST : 0) | TX_CHECKSUM(flags))
#define TX_CONTROLS(flags)                                                                         \
	TX_CONTROL(flags), TX_CONTROL((flags) + 1), TX_CONTROL((flags) + 2), TX_CONTROL((flags) + 3)

static inline uint32_t
tx_control(const struct mac_tx_segment *segment)
{
	static const uint32_t by_flags[] = {TX_CONTROLS(0), TX_CONTROLS(4), TX_CONTROLS(8),
					    TX_CONTROLS(12)};

	return by_flags[segment->flags % RTE_DIM(by_flags)] | segment->frame_length;
}

void
dwmac_tx_post(struct mac_tx_ring *ring, unsigned int count, unsigned int frames __rte_unused)
{
	union dwmac_descriptor *descriptors = ring->descriptors.memory;
	const struct mac_tx_segment *segments = ring->segments;
	uint32_t first = ring->tail & ring->mask;
	uint32_t slot = (first + 1) & ring->mask;

	for (uint32_t left = count - 1; left > 0;) {
		size_t end = RTE_MIN(slot + left, ring->size);

#pragma GCC unroll 2
		for (size_t i = slot; i < end; i++)
			fill(&descriptors[i], segments[i].address, segments[i].length,
			     tx_control(&segments[i]));
		left -= end - slot;
		slot = end & ring->mask;
	}
	fill(&descriptors[first], segments[first].address, segments[first].length, 0);
	mac_descriptor_release(&descriptors[first].word[3], tx_control(&segments[first]));
	write_tail(ring->device, DWMAC_CHANNEL(ring->queue) + DWMAC_TX_TAIL, &ring->descriptors,
		   slot);
}

/* Fills a slot but for word 3, which it returns. */
static uint32_t
fill_marked(struct mac_tx_ring *ring, uint32_t slot)
{
	const struct mac_tx_segment *segment = &ring->segments[slot];
	union dwmac_descriptor *descriptor = slot_of(&ring->descriptors, slot);
	uint32_t word2 = segment->length;

	if (segment->flags & MAC_TX_TAG) {
		fill(descriptor, 0, 0, 0);
		return DWMAC_OWN | DWMAC_CONTEXT | DWMAC_CONTEXT3_TAG_VALID | segment->address;
	}
	if (segment->flags & MAC_TX_TAGGED)
		word2 |= dwmac_put(DWMAC_TX2_VLAN, DWMAC_TX2_VLAN_INSERT);
	if ((segment->flags & MAC_TX_TIMESTAMP) && (segment->flags & MAC_TX_FIRST))
		word2 |= DWMAC_TX2_STAMP;
	fill(descriptor, segment->address, word2, 0);
	return tx_control(segment);
}

void
dwmac_tx_post_marked(struct mac_tx_ring *ring, unsigned int count, unsigned int frames __rte_unused)
{
	union dwmac_descriptor *descriptors = ring->descriptors.memory;
	uint32_t first = ring->tail & ring->mask;

	for (unsigned int i = 1; i < count; i++) {
		uint32_t slot = (first + i) & ring->mask;
		uint32_t control = fill_marked(ring, slot);

		descriptors[slot].word[3] = rte_cpu_to_le_32(control);
	}
	mac_descriptor_release(&descriptors[first].word[3], fill_marked(ring, first));
	write_tail(ring->device, DWMAC_CHANNEL(ring->queue) + DWMAC_TX_TAIL, &ring->descriptors,
		   (first + count) & ring->mask);
}

static inline bool
ends_frame(const struct mac_tx_ring *ring, uint32_t position)
{
	return ring->segments[position & ring->mask].flags & MAC_TX_LAST;
}

static __rte_cold __rte_noinline void
note_errors_and_times(struct mac_tx_ring *ring, uint32_t end)
{
	rte_io_rmb();
	for (uint32_t position = ring->head; position != end; position++) {
		const union dwmac_descriptor *descriptor =
			slot_of(&ring->descriptors, position & ring->mask);
		uint32_t status = ends_frame(ring, position) ? peek(descriptor) : 0;

		if (status & DWMAC_ERROR)
			ring->errors++;
		else if (status & DWMAC_TX3_STAMPED)
			mac_tx_stamped(ring, time_in(descriptor));
	}
}

/* The slots do not wrap. `seen` gathers the bits of their status. */
static inline uint32_t
count_finished(const union dwmac_descriptor *descriptors, size_t count, uint32_t *seen)
{
#pragma GCC unroll 4
	for (size_t i = 0; i < count; i++) {
		uint32_t status = peek(&descriptors[i]);

		if (status & DWMAC_OWN)
			return i;
		*seen |= status;
	}
	return count;
}

unsigned int
dwmac_tx_reap(struct mac_tx_ring *ring)
{
	uint32_t end = ring->head;
	uint32_t seen = 0;
	uint32_t found;

	do {
		uint32_t slot = end & ring->mask;

		found = count_finished(slot_of(&ring->descriptors, slot),
				       RTE_MIN(ring->tail - end, ring->size - slot), &seen);
		end += found;
	} while (found > 0 && (end & ring->mask) == 0);
	while (end != ring->head && !ends_frame(ring, end - 1))
		end--;
	if (unlikely(seen & (DWMAC_ERROR | DWMAC_TX3_STAMPED)))
		note_errors_and_times(ring, end);
	return end - ring->head;
}

bool
dwmac_tx_done(struct mac_tx_ring *ring, uint32_t position)
{
	while (!ends_frame(ring, position))
		position++;
	return !(peek(slot_of(&ring->descriptors, position & ring->mask)) & DWMAC_OWN);
}
