/* SPDX-License-Identifier: BSD-3-Clause */

#include "model/tsnep/driver.h"

struct ring rx_ring, tx_ring;

void
command(uint32_t command)
{
	fixture_write(TSNEP_CTRL, command);
}

struct tsnep_slot *
slot_of(const struct ring *ring, unsigned int number)
{
	return fixture_pointer(ring->address + number % SLOTS * TSNEP_SLOT_SIZE);
}

uint64_t
buffer_of(const struct ring *ring, unsigned int number)
{
	return ring->buffers + number % SLOTS * BUFFER_SIZE;
}

struct ring
add_ring(uint32_t head_register)
{
	struct ring ring = {
		.address = fixture_alloc(SLOTS * TSNEP_SLOT_SIZE, TSNEP_SLOT_SIZE),
		.buffers = fixture_alloc(SLOTS * BUFFER_SIZE, MODEL_CACHE_LINE),
	};

	for (unsigned int i = 0; i < SLOTS; i++)
		slot_of(&ring, i)->request.next = ring.address + (i + 1) % SLOTS * TSNEP_SLOT_SIZE;
	model_cache_clean(fixture.model, ring.address, SLOTS * TSNEP_SLOT_SIZE);
	fixture_write(head_register, ring.address | TSNEP_HEAD_RESTART);
	fixture_write(head_register + TSNEP_HIGH_WORD, ring.address >> 32);
	return ring;
}

/* The owner counters of a ring of four slots, written out rather than computed. */
static struct tsnep_request *
next_request(struct ring *ring)
{
	static const uint32_t owners[] = {1, 1, 1, 2, 2, 2, 3, 3, 3};
	struct tsnep_request *request = &slot_of(ring, ring->armed)->request;

	request->buffer = buffer_of(ring, ring->armed);
	request->control = (request->control & TSNEP_DESC_USER_FLAG) |
			   owners[ring->armed++ % 9] << TSNEP_DESC_OWNER_SHIFT;
	return request;
}

struct tsnep_request *
arm_rx(struct ring *ring)
{
	struct tsnep_request *request = next_request(ring);

	request->control |= BUFFER_SIZE;
	return request;
}

struct tsnep_request *
arm_fragment(struct ring *ring, const uint8_t *data, uint32_t length, uint32_t frame_length,
	     bool last)
{
	struct tsnep_request *request = next_request(ring);

	memcpy(fixture_pointer(request->buffer), data, length);
	request->fragment_length = length;
	request->control |= frame_length | (last ? TSNEP_DESC_LAST : 0);
	if (frame_length != 0)
		request->control ^= TSNEP_DESC_USER_FLAG;
	return request;
}

struct tsnep_request *
arm_tx(uint32_t length, unsigned int number)
{
	uint8_t frame[BUFFER_SIZE];

	fixture_frame(frame, length, number);
	return arm_fragment(&tx_ring, frame, length, length, true);
}

void
bring_up(const struct model_config *config)
{
	fixture_open("tsnep", config);
	if (fixture_read(TSNEP_TYPE) & TSNEP_TYPE_HAS_GATES)
		fixture_write(TSNEP_GATE, TSNEP_GATE_ALL_OPEN);
	fixture_write(TSNEP_LINK, TSNEP_LINK_1000);
	rx_ring = add_ring(TSNEP_RX_HEAD);
	tx_ring = add_ring(TSNEP_TX_HEAD);
}

void
set_up(void)
{
	bring_up(NULL);
}
