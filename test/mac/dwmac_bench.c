/* SPDX-License-Identifier: BSD-3-Clause */

#include <stdlib.h>

#include "mac/dwmac_bench.h"
#include "model/ether.h"

#define QUEUE_UNITS 15

void
rig_modify(struct rig *rig, uint32_t offset, uint32_t clear, uint32_t set)
{
	bench_write(rig->bench, offset, (bench_read(rig->bench, offset) & ~clear) | set);
}

void
rig_reset(struct rig *rig)
{
	bench_write(rig->bench, DWMAC_DMA_MODE, DWMAC_DMA_RESET);
	bench_wait(rig->bench, DWMAC_DMA_MODE, DWMAC_DMA_RESET, 0);
}

uint16_t
rig_mdio(struct rig *rig, uint32_t command, unsigned int device, unsigned int reg, uint32_t data)
{
	bench_write(rig->bench, DWMAC_MDIO_DATA, data);
	bench_write(rig->bench, DWMAC_MDIO_ADDRESS,
		    command | DWMAC_MDIO_BUSY | dwmac_put(DWMAC_MDIO_DEVICE, device) |
			    dwmac_put(DWMAC_MDIO_REGISTER, reg) |
			    dwmac_put(DWMAC_MDIO_CLOCK_RANGE, DWMAC_MDIO_CLOCK_SLOWEST));
	bench_wait(rig->bench, DWMAC_MDIO_ADDRESS, DWMAC_MDIO_BUSY, 0);
	return bench_read(rig->bench, DWMAC_MDIO_DATA);
}

static struct ring
add_ring(struct rig *rig, uint32_t list_high, uint32_t tail, uint32_t length)
{
	struct ring ring = {.stride = sizeof(union dwmac_descriptor)};

	ring.address = bench_alloc(rig->bench, 4096, 4096);
	ring.buffers = bench_alloc(rig->bench, SLOTS * BUFFER_STRIDE, 64);
	bench_write(rig->bench, C(list_high), ring.address >> 32);
	bench_write(rig->bench, C(list_high) + 4, ring.address);
	bench_write(rig->bench, C(tail), ring.address);
	bench_write(rig->bench, C(length), SLOTS - 1);
	return ring;
}

void
rig_open(struct rig *rig, const struct model_config *config)
{
	uint32_t burst = dwmac_put(DWMAC_RING_BURST, 8);

	if (rig->bench != NULL) {
		bench_assert_clean(rig->bench);
		bench_destroy(rig->bench);
	}

	struct bench *bench = rig->bench = bench_create(model_find("dwmac"), config);

	rig_reset(rig);
	bench_write(bench, DWMAC_BUS_MODE, bench->address >> 32 ? DWMAC_BUS_WIDE_ADDRESSES : 0);
	rig->rx = add_ring(rig, DWMAC_RX_LIST_HIGH, DWMAC_RX_TAIL, DWMAC_RX_RING_LENGTH);
	rig->tx = add_ring(rig, DWMAC_TX_LIST_HIGH, DWMAC_TX_TAIL, DWMAC_TX_RING_LENGTH);
	bench_write(bench, C(DWMAC_RX_CONTROL),
		    burst | dwmac_put(DWMAC_RX_BUFFER_SIZE, BUFFER_SIZE));
	bench_write(bench, C(DWMAC_TX_CONTROL), burst);
	bench_write(bench, Q(DWMAC_TXQ_MODE),
		    dwmac_put(DWMAC_TXQ_ENABLE, DWMAC_QUEUE_ON) | DWMAC_TXQ_STORE_AND_FORWARD |
			    dwmac_put(DWMAC_TXQ_UNITS, QUEUE_UNITS));
	bench_write(bench, Q(DWMAC_RXQ_MODE),
		    DWMAC_RXQ_STORE_AND_FORWARD | dwmac_put(DWMAC_RXQ_UNITS, QUEUE_UNITS));
	bench_write(bench, DWMAC_RXQ_ENABLE, DWMAC_QUEUE_ON);
	bench_write(bench, DWMAC_CONFIG, DWMAC_CONFIG_FULL_DUPLEX);
	rig_modify(rig, DWMAC_CONFIG, 0, DWMAC_CONFIG_RX | DWMAC_CONFIG_TX);
	bench_assert_clean(bench);
}

void
rig_reopen(struct rig *rig, bool lenient)
{
	rig_open(rig, &(struct model_config){.profile = "rk3588", .lenient = lenient});
}

void
rig_start(struct rig *rig)
{
	rig_modify(rig, C(DWMAC_RX_CONTROL), 0, DWMAC_RING_START);
	rig_modify(rig, C(DWMAC_TX_CONTROL), 0, DWMAC_RING_START);
}

int
rig_setup(void **state)
{
	*state = calloc(1, sizeof(struct rig));
	assert_non_null(*state);
	rig_reopen(*state, false);
	return 0;
}

int
rig_teardown(void **state)
{
	struct rig *rig = *state;

	bench_assert_clean(rig->bench);
	bench_destroy(rig->bench);
	free(rig);
	return 0;
}

static uint64_t
slot_address(const struct ring *ring, unsigned int number)
{
	return ring->address + (uint64_t)(number % SLOTS) * ring->stride;
}

uint32_t *
rig_slot(struct rig *rig, const struct ring *ring, unsigned int number)
{
	return bench_pointer(rig->bench, slot_address(ring, number) + ring->stride -
						 sizeof(union dwmac_descriptor));
}

uint64_t
rig_buffer(const struct ring *ring, unsigned int number)
{
	return ring->buffers + (uint64_t)(number % SLOTS) * BUFFER_STRIDE;
}

static uint32_t *
arm(struct rig *rig, struct ring *ring, uint32_t word2, uint32_t word3)
{
	uint64_t buffer = rig_buffer(ring, ring->armed);
	uint32_t *word = rig_slot(rig, ring, ring->armed++);

	word[0] = buffer;
	word[1] = buffer >> 32;
	word[2] = word2;
	word[3] = DWMAC_OWN | word3;
	return word;
}

uint32_t *
rig_arm_rx(struct rig *rig)
{
	return arm(rig, &rig->rx, 0, DWMAC_RX3_BUFFER1);
}

uint32_t *
rig_arm_data(struct rig *rig, const uint8_t *data, uint32_t length, uint32_t control)
{
	memcpy(bench_pointer(rig->bench, rig_buffer(&rig->tx, rig->tx.armed)), data, length);
	return arm(rig, &rig->tx, length, control);
}

uint32_t *
rig_arm_tx(struct rig *rig, uint32_t length, unsigned int number)
{
	uint8_t frame[BUFFER_STRIDE];

	bench_frame(frame, length, number);
	return rig_arm_data(rig, frame, length, DWMAC_FIRST | DWMAC_LAST | length);
}

uint32_t *
rig_arm_context(struct rig *rig, uint32_t word2, uint32_t word3)
{
	return arm(rig, &rig->tx, word2, DWMAC_CONTEXT | word3);
}

void
rig_publish(struct rig *rig)
{
	bench_write(rig->bench, C(DWMAC_RX_TAIL), slot_address(&rig->rx, rig->rx.armed));
	bench_write(rig->bench, C(DWMAC_TX_TAIL), slot_address(&rig->tx, rig->tx.armed));
}

bool
rig_accepts(struct rig *rig, const uint8_t *frame, uint32_t length)
{
	if (rig->rx.armed == 0 || !(rig_slot(rig, &rig->rx, rig->rx.armed - 1)[3] & DWMAC_OWN))
		rig_arm_rx(rig);
	rig_publish(rig);
	assert_true(model_wire_push(rig->bench->model, 0, frame, length));
	bench_run(rig->bench);
	return !(rig_slot(rig, &rig->rx, rig->rx.armed - 1)[3] & DWMAC_OWN);
}

void
rig_tcp_frame(uint8_t *frame, uint32_t length)
{
	static const uint8_t headers[] = {
		0x08, 0, 0x45, 0, 0, 0, 0, 7,	 0x40, 0, 64, 6, 0, 0,	  10,	0, 0, 1, 10, 0, 0,
		2,    0, 1,    0, 2, 0, 0, 0xff, 0,    0, 0,  0, 0, 0x50, 0x19, 1, 0, 0, 0,  0, 0,
	};

	bench_frame(frame, length, 1);
	memcpy(frame + 12, headers, sizeof(headers));
	model_store16(frame + 16, length - MODEL_ETHER_HEADER);
	model_checksums_insert(frame, length, true, true);
}
