/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * The tsnep rings. There is no OWN bit: a slot is done when its status repeats the owner counter,
 * and for Tx the user flag, of its control word. The device never writes that word, so it is also
 * the driver's record of both.
 */

#include <rte_common.h>

#include "mac/io.h"
#include "net/tsnep/tsnep.h"

#define BUFFER_SIZE_MAX (TSNEP_DESC_LENGTH / TSNEP_RX_SIZE_STEP * TSNEP_RX_SIZE_STEP)
#define TX_FAILURES (TSNEP_DESC_NO_LINK | TSNEP_DESC_UNDERRUN)

static inline struct tsnep_slot *
slot_at(const struct mac_dma *descriptors, uint32_t index)
{
	return (struct tsnep_slot *)descriptors->memory + index;
}

static inline size_t
offset_in(const struct mac_dma *descriptors, const void *part)
{
	return (const uint8_t *)part - (const uint8_t *)descriptors->memory;
}

/* `coherent` is a constant in the loops below, which so pay nothing for cache maintenance. */
static __rte_always_inline uint32_t
read_status(struct mac_device *device, const struct mac_dma *descriptors,
	    const struct tsnep_slot *slot, bool coherent)
{
	if (!coherent)
		mac_dma_invalidate(device, descriptors, offset_in(descriptors, &slot->result),
				   sizeof(slot->result));
	return mac_descriptor_acquire(&slot->result.status);
}

static __rte_always_inline void
publish(struct mac_device *device, const struct mac_dma *descriptors, struct tsnep_slot *slot,
	uint32_t control, bool coherent)
{
	mac_descriptor_release(&slot->request.control, control);
	if (!coherent)
		mac_dma_clean(device, descriptors, offset_in(descriptors, &slot->request),
			      sizeof(slot->request));
}

static inline uint32_t
control_of(const struct tsnep_slot *slot)
{
	return rte_le_to_cpu_32(slot->request.control);
}

static inline bool
is_done(const struct tsnep_slot *slot, uint32_t status, uint32_t tag)
{
	return ((status ^ control_of(slot)) & tag) == 0;
}

/* Adjacent slots that get one owner counter, so that a loop needs no more than a pointer. */
struct run {
	uint32_t index;
	uint32_t count;
	uint32_t owner;
};

/* Takes up to `count` slots from `position` on. */
static __rte_always_inline struct run
take_run(struct tsnep_owner *owner, uint32_t ring_size, uint32_t position, uint32_t count)
{
	struct run run = {.index = position & (ring_size - 1), .owner = owner->value};

	count = RTE_MIN(count, owner->slots_left);
	run.count = RTE_MIN(count, ring_size - run.index);
	owner->slots_left -= run.count;
	if (owner->slots_left == 0)
		*owner = (struct tsnep_owner){tsnep_owner_after(owner->value), ring_size - 1};
	return run;
}

/* Links the zeroed slots into a circle, and restarts the device's counter at the first. */
static struct tsnep_owner
start_ring(struct mac_device *device, const struct mac_dma *descriptors, uint32_t size,
	   uint32_t head_register)
{
	for (uint32_t i = 0; i < size; i++)
		slot_at(descriptors, i)->request.next =
			rte_cpu_to_le_64(descriptors->address + (i + 1) % size * TSNEP_SLOT_SIZE);
	mac_dma_clean(device, descriptors, 0, size * TSNEP_SLOT_SIZE);
	mac_write32(device, head_register, (uint32_t)descriptors->address | TSNEP_HEAD_RESTART);
	mac_write32(device, head_register + TSNEP_HIGH_WORD, descriptors->address >> 32);
	return (struct tsnep_owner){TSNEP_OWNER_FIRST, size - 1};
}

/* The first doorbell starts the engine. */
int
tsnep_rx_start(struct mac_rx_ring *ring)
{
	((struct tsnep_rx_ring *)ring)->control =
		RTE_MIN(ring->buffer_size, BUFFER_SIZE_MAX) |
		(ring->port->rx_interrupts ? TSNEP_DESC_INTERRUPT : 0);
	((struct tsnep_rx_ring *)ring)->owner =
		start_ring(ring->device, &ring->descriptors, ring->size,
			   TSNEP_PAIR(ring->queue) + TSNEP_RX_HEAD);
	return 0;
}

int
tsnep_tx_start(struct mac_tx_ring *ring)
{
	((struct tsnep_tx_ring *)ring)->owner =
		start_ring(ring->device, &ring->descriptors, ring->size,
			   TSNEP_PAIR(ring->queue) + TSNEP_TX_HEAD);
	return 0;
}

/*
 * Takes adjacent slots that are done under the owner counter of the first. The slot at which the
 * counter steps ends the run: neither its new status nor its old one has that value.
 */
static __rte_always_inline unsigned int
harvest_run(struct mac_rx_ring *ring, uint32_t index, struct mac_rx_result *results, size_t count,
	    bool coherent)
{
	const struct tsnep_slot *slots = slot_at(&ring->descriptors, index);
	uint32_t owner = control_of(slots) & TSNEP_DESC_OWNER;
	size_t i;

#pragma GCC unroll 8
	for (i = 0; i < count; i++) {
		uint32_t status =
			read_status(ring->device, &ring->descriptors, &slots[i], coherent);
		uint32_t stored = (status & (TSNEP_DESC_OWNER | TSNEP_DESC_LENGTH)) ^ owner;

		if (unlikely(stored > TSNEP_DESC_LENGTH))
			break;
		results[i].length = stored - TSNEP_RX_OVERHEAD;
	}
	return i;
}

static __rte_always_inline unsigned int
harvest(struct mac_rx_ring *ring, struct mac_rx_result *results, unsigned int count, bool coherent)
{
	unsigned int done = 0;
	unsigned int found;

	do {
		uint32_t index = (ring->head + done) & ring->mask;

		found = harvest_run(ring, index, results + done,
				    RTE_MIN(count - done, ring->size - index), coherent);
		done += found;
	} while (found > 0 && done < count);
	return done;
}

unsigned int
tsnep_rx_harvest(struct mac_rx_ring *ring, struct mac_rx_result *results, unsigned int count)
{
	return ring->device->coherent ? harvest(ring, results, count, true)
				      : harvest(ring, results, count, false);
}

static __rte_always_inline void
arm(struct mac_rx_ring *ring, unsigned int count, bool coherent)
{
	struct tsnep_owner *owner = &((struct tsnep_rx_ring *)ring)->owner;
	uint32_t control = ((struct tsnep_rx_ring *)ring)->control;

	for (unsigned int done = 0; done < count;) {
		struct run run = take_run(owner, ring->size, ring->tail + done, count - done);
		struct tsnep_slot *slots = slot_at(&ring->descriptors, run.index);
		const uint64_t *addresses = &ring->addresses[run.index];

#pragma GCC unroll 8
		for (size_t i = 0; i < run.count; i++) {
			slots[i].request.buffer = rte_cpu_to_le_64(addresses[i]);
			publish(ring->device, &ring->descriptors, &slots[i], run.owner | control,
				coherent);
		}
		done += run.count;
	}
}

void
tsnep_rx_arm(struct mac_rx_ring *ring, unsigned int count)
{
	if (ring->device->coherent)
		arm(ring, count, true);
	else
		arm(ring, count, false);
	mac_write32(ring->device, TSNEP_PAIR(ring->queue) + TSNEP_CTRL, TSNEP_CTRL_RX_RUN);
}

static __rte_noinline uint32_t
unusual_control(const struct mac_tx_segment *segment, uint32_t tag)
{
	uint32_t control = tag | (segment->flags & MAC_TX_LAST ? TSNEP_DESC_LAST : 0);

	if (!(segment->flags & MAC_TX_FIRST))
		return control;
	return (control ^ TSNEP_DESC_USER_FLAG) | segment->frame_length |
	       (segment->flags & MAC_TX_TIMESTAMP ? TSNEP_DESC_TIMESTAMP : 0);
}

/*
 * Only a first fragment gets a status, so an old status may match the owner counter by chance.
 * The user flag tells them apart: it changes whenever the slot is a first fragment.
 */
static __rte_always_inline uint32_t
fill_request(struct tsnep_slot *slot, const struct mac_tx_segment *segment, uint32_t owner)
{
	uint32_t user_flag = control_of(slot) & TSNEP_DESC_USER_FLAG;
	uint32_t length = segment->length;

	slot->request.buffer = rte_cpu_to_le_64(segment->address);
	slot->request.fragment_length = rte_cpu_to_le_32(length);
	if (likely(segment->flags == (MAC_TX_FIRST | MAC_TX_LAST)))
		return (user_flag | length) ^ (TSNEP_DESC_USER_FLAG | TSNEP_DESC_LAST | owner);
	return unusual_control(segment, user_flag | owner);
}

/* The batch's first slot comes last, so a running engine never meets half a chain. */
static __rte_always_inline void
post(struct mac_tx_ring *ring, unsigned int count, bool coherent)
{
	struct tsnep_owner *owner = &((struct tsnep_tx_ring *)ring)->owner;
	struct run run = take_run(owner, ring->size, ring->tail, 1);
	struct tsnep_slot *first = slot_at(&ring->descriptors, run.index);
	uint32_t first_control = fill_request(first, &ring->segments[run.index], run.owner);

	for (unsigned int done = 1; done < count; done += run.count) {
		run = take_run(owner, ring->size, ring->tail + done, count - done);

		struct tsnep_slot *slots = slot_at(&ring->descriptors, run.index);
		const struct mac_tx_segment *segments = &ring->segments[run.index];

#pragma GCC unroll 8
		for (size_t i = 0; i < run.count; i++)
			publish(ring->device, &ring->descriptors, &slots[i],
				fill_request(&slots[i], &segments[i], run.owner), coherent);
	}
	publish(ring->device, &ring->descriptors, first, first_control, coherent);
}

void
tsnep_tx_post(struct mac_tx_ring *ring, unsigned int count, unsigned int frames __rte_unused)
{
	if (ring->device->coherent)
		post(ring, count, true);
	else
		post(ring, count, false);
	mac_write32(ring->device, TSNEP_PAIR(ring->queue) + TSNEP_CTRL, TSNEP_CTRL_TX_RUN);
}

/* A frame of one slot, whose status has nothing more to say. */
static inline bool
is_plainly_done(const struct tsnep_slot *slot, uint32_t status)
{
	return (status & (TSNEP_DESC_TX_TAG | TX_FAILURES | TSNEP_DESC_TIMESTAMP)) +
		       TSNEP_DESC_LAST ==
	       (control_of(slot) & (TSNEP_DESC_TX_TAG | TSNEP_DESC_LAST));
}

/* Takes note of a finished frame, and returns how many slots it has. */
static __rte_noinline uint32_t
reap_unusual(struct mac_tx_ring *ring, const struct tsnep_slot *slot, uint32_t status)
{
	uint32_t index = slot - slot_at(&ring->descriptors, 0);
	uint32_t count = 1;

	if (status & TX_FAILURES)
		ring->errors++;
	else if (status & control_of(slot) & TSNEP_DESC_TIMESTAMP)
		mac_tx_stamped(ring, rte_le_to_cpu_64(slot->result.time));
	while (!(ring->segments[index++ & ring->mask].flags & MAC_TX_LAST))
		count++;
	return count;
}

static __rte_always_inline unsigned int
reap(struct mac_tx_ring *ring, bool coherent)
{
	uint32_t position = ring->head;

	while (position != ring->tail) {
		uint32_t index = position & ring->mask;
		const struct tsnep_slot *first = slot_at(&ring->descriptors, index);
		const struct tsnep_slot *end =
			first + RTE_MIN(ring->tail - position, ring->size - index);
		const struct tsnep_slot *slot;
		uint32_t status = 0;

#pragma GCC unroll 8
		for (slot = first; slot != end; slot++) {
			status = read_status(ring->device, &ring->descriptors, slot, coherent);
			if (unlikely(!is_plainly_done(slot, status)))
				break;
		}
		position += slot - first;
		if (slot == end)
			continue;
		if (!is_done(slot, status, TSNEP_DESC_TX_TAG))
			break;
		position += reap_unusual(ring, slot, status);
	}
	return position - ring->head;
}

unsigned int
tsnep_tx_reap(struct mac_tx_ring *ring)
{
	return ring->device->coherent ? reap(ring, true) : reap(ring, false);
}

bool
tsnep_rx_done(struct mac_rx_ring *ring, uint32_t position)
{
	const struct tsnep_slot *slot = slot_at(&ring->descriptors, position & ring->mask);

	return is_done(slot, read_status(ring->device, &ring->descriptors, slot, false),
		       TSNEP_DESC_OWNER);
}

bool
tsnep_tx_done(struct mac_tx_ring *ring, uint32_t position)
{
	const struct tsnep_slot *slot = slot_at(&ring->descriptors, position & ring->mask);

	return is_done(slot, read_status(ring->device, &ring->descriptors, slot, false),
		       TSNEP_DESC_TX_TAG);
}
