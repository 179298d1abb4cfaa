/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * Rings on top of CPDMA's descriptor lists.
 *
 * The engine halts at a zero link, which it may have read long before it says so with EOQ. So
 * whoever sees EOQ first restarts it: append(), which then clears the bit, or the completion path.
 */

#include <errno.h>

#include "cpsw.h"
#include "mac/io.h"

#define UNFINISHED (CPSW_DESC_OWNER | CPSW_DESC_TORN_DOWN)
#define WHOLE (CPSW_DESC_SOP | CPSW_DESC_EOP)
#define RX_BAD                                                                                     \
	(CPSW_DESC_RX_LONG | CPSW_DESC_RX_SHORT | CPSW_DESC_RX_CONTROL | CPSW_DESC_RX_OVERRUN |    \
	 CPSW_DESC_RX_ERROR | CPSW_DESC_RX_VLAN_WORD)
/* All that tells the usual received frame from any other. */
#define RX_STATUS (UNFINISHED | WHOLE | RX_BAD | CPSW_DESC_PORT)

/* A ring's descriptors. Made afresh in each operation, so that it lives in registers. */
struct slots {
	struct mac_device *device;
	uint8_t *mmio;
	uint32_t first;
	uint32_t mask;
};

static inline struct slots
slots_of(struct mac_device *device, const struct cpsw_list *list, uint32_t mask)
{
	return (struct slots){device, device->mmio, list->first, mask};
}

static inline uint32_t
offset_of(struct slots slots, uint32_t position)
{
	return slots.first + (position & slots.mask) * CPSW_DESC_BYTES;
}

static inline uint32_t
address_of(struct slots slots, uint32_t position)
{
	return slots.device->regions[0].address + offset_of(slots, position);
}

/* The caller puts one barrier between these and the buffers. */
static inline uint32_t
read_flags(struct slots slots, uint32_t position)
{
	uint32_t offset = offset_of(slots, position) + CPSW_DESC_FLAGS;

	if (likely(slots.mmio != NULL))
		return rte_le_to_cpu_32(rte_read32_relaxed(slots.mmio + offset));
	return mac_bus_read(slots.device, 0, offset, 4);
}

/* The link stays as it is. */
static inline void
write_slot(struct slots slots, uint32_t position, uint32_t buffer, uint32_t size, uint32_t flags)
{
	uint32_t offset = offset_of(slots, position);

	if (likely(slots.mmio != NULL)) {
		uint8_t *descriptor = slots.mmio + offset;

		rte_write32_relaxed(rte_cpu_to_le_32(buffer), descriptor + CPSW_DESC_BUFFER);
		rte_write32_relaxed(rte_cpu_to_le_32(size), descriptor + CPSW_DESC_SIZE);
		rte_write32_relaxed(rte_cpu_to_le_32(flags), descriptor + CPSW_DESC_FLAGS);
	} else {
		mac_bus_write(slots.device, 0, offset + CPSW_DESC_BUFFER, 4, buffer);
		mac_bus_write(slots.device, 0, offset + CPSW_DESC_SIZE, 4, size);
		mac_bus_write(slots.device, 0, offset + CPSW_DESC_FLAGS, 4, flags);
	}
}

static void
link_to(struct slots slots, uint32_t position)
{
	mac_write32(slots.device, offset_of(slots, position - 1) + CPSW_DESC_NEXT,
		    address_of(slots, position));
}

static void
run_from(struct slots slots, const struct cpsw_list *list, uint32_t position)
{
	if (list->head_pointer != 0)
		mac_write32(slots.device, list->head_pointer, address_of(slots, position));
}

/*
 * Hands over `count` slots from `tail` on. `newest` is the first slot of the frame before them,
 * or `tail` if the ring is empty.
 */
static void
append(struct slots slots, const struct cpsw_list *list, uint32_t newest, uint32_t tail,
       unsigned int count)
{
	mac_write32_relaxed(slots.device, offset_of(slots, tail + count - 1) + CPSW_DESC_NEXT, 0);
	link_to(slots, tail);
	if (newest != tail) {
		uint32_t flags = read_flags(slots, newest);

		if (flags & CPSW_DESC_OWNER)
			return;
		if (newest != tail - 1)
			flags = read_flags(slots, tail - 1);
		if (!(flags & CPSW_DESC_EOQ))
			return;
		mac_write32_relaxed(slots.device, offset_of(slots, tail - 1) + CPSW_DESC_FLAGS,
				    flags & ~CPSW_DESC_EOQ);
	}
	run_from(slots, list, tail);
}

static int
start_list(struct cpsw_list *list, struct mac_port *port, enum cpsw_direction direction,
	   uint32_t mask)
{
	unsigned int quarter = port->index * CPSW_DIRECTIONS + direction;

	list->first = CPSW_RAM + quarter * CPSW_RING_MAX * CPSW_DESC_BYTES;
	list->head_pointer = CPSW_DMA_HDP(direction, port->index);
	for (uint32_t position = 0; position <= mask; position++)
		link_to(slots_of(port->device, list, mask), position);
	return 0;
}

static int
stop_list(struct cpsw_list *list, struct mac_port *port, enum cpsw_direction direction)
{
	int result = cpsw_dma_teardown(port->device, direction, port->index);

	list->head_pointer = 0;
	if (result < 0 && result != -ENODEV)
		cpsw_of(port->device)->unhalted |= CPSW_BIT(port->index);
	return result;
}

static inline struct cpsw_rx_ring *
rx_of(struct mac_rx_ring *ring)
{
	return (struct cpsw_rx_ring *)ring;
}

static inline struct slots
rx_slots(struct mac_rx_ring *ring)
{
	return slots_of(ring->device, &rx_of(ring)->list, ring->mask);
}

int
cpsw_rx_start(struct mac_rx_ring *ring)
{
	return start_list(&rx_of(ring)->list, ring->port, CPSW_RX, ring->mask);
}

int
cpsw_rx_stop(struct mac_rx_ring *ring)
{
	return stop_list(&rx_of(ring)->list, ring->port, CPSW_RX);
}

static inline uint32_t
good_rx_status(const struct mac_rx_ring *ring)
{
	return WHOLE | cpsw_port_number(ring->port) << CPSW_DESC_PORT_SHIFT;
}

static inline uint32_t
rx_length(uint32_t flags)
{
	return (flags & CPSW_DESC_LENGTH) - (flags & CPSW_DESC_PASS_CRC ? CPSW_FCS : 0);
}

/* The general case, from results[done] on: bad frames, frames that span slots, and halts. */
static __rte_noinline unsigned int
harvest_carefully(struct mac_rx_ring *ring, struct mac_rx_result *results, unsigned int done,
		  unsigned int count)
{
	struct cpsw_rx_ring *rx = rx_of(ring);
	struct slots slots = rx_slots(ring);

	for (; done < count; done++) {
		uint32_t position = ring->head + done;
		uint32_t flags = read_flags(slots, position);
		uint32_t length = MAC_RX_ERROR;

		if (rx->spanning > 0) {
			rx->spanning = flags & CPSW_DESC_EOP ? 0 : rx->spanning - 1;
			length = MAC_RX_SKIP;
		} else if (flags & UNFINISHED) {
			break;
		} else if ((flags & RX_STATUS) == good_rx_status(ring)) {
			length = rx_length(flags);
		} else if (!(flags & CPSW_DESC_EOP)) {
			rx->spanning = CPSW_FRAME_MAX / ring->buffer_size;
		}
		results[done] = (struct mac_rx_result){.length = length};
		if ((flags & CPSW_DESC_EOQ) && position + 1 != ring->tail)
			run_from(slots, &rx->list, position + 1);
	}
	return done;
}

unsigned int
cpsw_rx_harvest(struct mac_rx_ring *ring, struct mac_rx_result *results, unsigned int count)
{
	struct slots slots = rx_slots(ring);
	uint32_t good = good_rx_status(ring);
	uint32_t head = ring->head;
	uint32_t flags = 0;
	unsigned int done = 0;

	if (likely(rx_of(ring)->spanning == 0)) {
		for (; done < count; done++) {
			flags = read_flags(slots, head + done);
			if ((flags & (RX_STATUS | CPSW_DESC_EOQ)) != good)
				break;
			results[done] = (struct mac_rx_result){.length = rx_length(flags)};
		}
	}
	if (unlikely(done < count && !(flags & UNFINISHED)))
		done = harvest_carefully(ring, results, done, count);
	rte_io_rmb();
	return done;
}

void
cpsw_rx_arm(struct mac_rx_ring *ring, unsigned int count)
{
	const uint64_t *addresses = ring->addresses;
	struct slots slots = rx_slots(ring);
	uint32_t size = ring->buffer_size;
	uint32_t tail = ring->tail;

	for (uint32_t position = tail; position != tail + count; position++)
		write_slot(slots, position, addresses[position & slots.mask], size,
			   CPSW_DESC_OWNER);
	append(slots, &rx_of(ring)->list, ring->head == tail ? tail : tail - 1, tail, count);
}

/* The later slots of a frame keep OWNER, so EOP has to speak for them. */
bool
cpsw_rx_done(struct mac_rx_ring *ring, uint32_t position)
{
	uint32_t flags = read_flags(rx_slots(ring), position);

	return !(flags & CPSW_DESC_TORN_DOWN) && flags != CPSW_DESC_OWNER;
}

static inline struct cpsw_list *
tx_list(struct mac_tx_ring *ring)
{
	return &((struct cpsw_tx_ring *)ring)->list;
}

static inline struct slots
tx_slots(struct mac_tx_ring *ring)
{
	return slots_of(ring->device, tx_list(ring), ring->mask);
}

int
cpsw_tx_start(struct mac_tx_ring *ring)
{
	return start_list(tx_list(ring), ring->port, CPSW_TX, ring->mask);
}

int
cpsw_tx_stop(struct mac_tx_ring *ring)
{
	return stop_list(tx_list(ring), ring->port, CPSW_TX);
}

/* The first slot of the frame that was posted last, or `tail` if the ring is empty. */
static inline uint32_t
newest_frame(const struct mac_tx_ring *ring)
{
	uint32_t position = ring->tail;

	while (position != ring->head &&
	       !(ring->segments[--position & ring->mask].flags & MAC_TX_FIRST))
		;
	return position;
}

void
cpsw_tx_post(struct mac_tx_ring *ring, unsigned int count, unsigned int frames __rte_unused)
{
	const struct mac_tx_segment *segments = ring->segments;
	struct slots slots = tx_slots(ring);
	uint32_t tail = ring->tail;
	uint32_t start = CPSW_DESC_OWNER | CPSW_DESC_SOP | CPSW_DESC_TX_DIRECTED |
			 cpsw_port_number(ring->port) << CPSW_DESC_PORT_SHIFT;

	for (uint32_t position = tail; position != tail + count; position++) {
		const struct mac_tx_segment *segment = &segments[position & slots.mask];
		uint32_t flags = segment->flags & MAC_TX_FIRST ? start | segment->frame_length
							       : CPSW_DESC_OWNER;

		if (segment->flags & MAC_TX_LAST)
			flags |= CPSW_DESC_EOP;
		write_slot(slots, position, segment->address, segment->length, flags);
	}
	append(slots, tx_list(ring), newest_frame(ring), tail, count);
}

bool
cpsw_tx_done(struct mac_tx_ring *ring, uint32_t position)
{
	return !(read_flags(tx_slots(ring), position) & UNFINISHED);
}

/* Returns the position of the first unfinished frame, and restarts an engine that halted there. */
static uint32_t
find_unfinished(struct mac_tx_ring *ring)
{
	struct slots slots = tx_slots(ring);
	uint32_t position = ring->head;

	while (position != ring->tail && !(read_flags(slots, position) & UNFINISHED))
		while (!(ring->segments[position++ & slots.mask].flags & MAC_TX_LAST))
			;
	if (position != ring->head && position != ring->tail &&
	    (read_flags(slots, position - 1) & CPSW_DESC_EOQ))
		run_from(slots, tx_list(ring), position);
	return position;
}

/* Reads of device RAM are slow, and frames finish in order: often the newest tells all. */
unsigned int
cpsw_tx_reap(struct mac_tx_ring *ring)
{
	uint32_t end = cpsw_tx_done(ring, newest_frame(ring)) ? ring->tail : find_unfinished(ring);

	rte_io_rmb();
	return end - ring->head;
}
