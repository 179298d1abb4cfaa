/* SPDX-License-Identifier: BSD-3-Clause */

#include "mac/tsnep_bench.h"

void
rig_write(struct rig *rig, uint32_t offset, unsigned int width, uint32_t value)
{
	model_write(rig->bench->model, 0, offset, width, value);
}

void
rig_command(struct rig *rig, uint32_t command)
{
	bench_write(rig->bench, TSNEP_CTRL, command);
}

struct tsnep_slot *
rig_slot(struct rig *rig, const struct ring *ring, unsigned int number)
{
	return bench_pointer(rig->bench, ring->address + number % SLOTS * TSNEP_SLOT_SIZE);
}

uint64_t
rig_buffer(const struct ring *ring, unsigned int number)
{
	return ring->buffers + number % SLOTS * BUFFER_SIZE;
}

struct ring
rig_ring(struct rig *rig, uint32_t head_register)
{
	struct ring ring = {
		.address = bench_alloc(rig->bench, SLOTS * TSNEP_SLOT_SIZE, TSNEP_SLOT_SIZE),
		.buffers = bench_alloc(rig->bench, SLOTS * BUFFER_SIZE, MODEL_CACHE_LINE),
	};

	for (unsigned int i = 0; i < SLOTS; i++)
		rig_slot(rig, &ring, i)->request.next =
			ring.address + (i + 1) % SLOTS * TSNEP_SLOT_SIZE;
	model_cache_clean(rig->bench->model, ring.address, SLOTS * TSNEP_SLOT_SIZE);
	bench_write(rig->bench, head_register, ring.address | TSNEP_HEAD_RESTART);
	bench_write(rig->bench, head_register + TSNEP_HIGH_WORD, ring.address >> 32);
	return ring;
}

/* The owner counters of a ring of four slots, written out rather than computed. */
static struct tsnep_request *
next_request(struct rig *rig, struct ring *ring)
{
	static const uint32_t owners[] = {1, 1, 1, 2, 2, 2, 3, 3, 3};
	struct tsnep_request *request = &rig_slot(rig, ring, ring->armed)->request;

	request->buffer = rig_buffer(ring, ring->armed);
	request->control = (request->control & TSNEP_DESC_USER_FLAG) |
			   owners[ring->armed++ % 9] << TSNEP_DESC_OWNER_SHIFT;
	return request;
}

struct tsnep_request *
rig_arm_rx(struct rig *rig, struct ring *ring)
{
	struct tsnep_request *request = next_request(rig, ring);

	request->control |= BUFFER_SIZE;
	return request;
}

struct tsnep_request *
rig_arm_fragment(struct rig *rig, struct ring *ring, const uint8_t *data, uint32_t length,
		 uint32_t frame_length, bool last)
{
	struct tsnep_request *request = next_request(rig, ring);

	memcpy(bench_pointer(rig->bench, request->buffer), data, length);
	request->fragment_length = length;
	request->control |= frame_length | (last ? TSNEP_DESC_LAST : 0);
	if (frame_length != 0)
		request->control ^= TSNEP_DESC_USER_FLAG;
	return request;
}

struct tsnep_request *
rig_arm_tx(struct rig *rig, uint32_t length, unsigned int number)
{
	uint8_t frame[BUFFER_SIZE];

	bench_frame(frame, length, number);
	return rig_arm_fragment(rig, &rig->tx, frame, length, length, true);
}

/* Replaces the device that the rig has, which must have seen no unexpected mistake. */
void
rig_open(struct rig *rig, const struct model_config *config)
{
	if (rig->bench != NULL) {
		bench_assert_clean(rig->bench);
		bench_destroy(rig->bench);
	}
	rig->bench = bench_create(model_find("tsnep"), config);
	if (bench_read(rig->bench, TSNEP_TYPE) & TSNEP_TYPE_HAS_GATES)
		bench_write(rig->bench, TSNEP_GATE, TSNEP_GATE_ALL_OPEN);
	bench_write(rig->bench, TSNEP_LINK, TSNEP_LINK_1000);
	rig->rx = rig_ring(rig, TSNEP_RX_HEAD);
	rig->tx = rig_ring(rig, TSNEP_TX_HEAD);
}

int
rig_setup(void **state)
{
	static struct rig rig;

	rig = (struct rig){0};
	rig_open(&rig, NULL);
	*state = &rig;
	return 0;
}

int
rig_teardown(void **state)
{
	struct rig *rig = *state;

	bench_assert_clean(rig->bench);
	bench_destroy(rig->bench);
	return 0;
}
