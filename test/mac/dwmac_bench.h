/* SPDX-License-Identifier: BSD-3-Clause */

/* Just enough of a dwmac driver to make mistakes with. It uses channel 0. */

#ifndef TEST_MAC_DWMAC_BENCH_H
#define TEST_MAC_DWMAC_BENCH_H

#include "mac/bench.h"
#include "net/dwmac/model/state.h"
#include "net/dwmac/dwmac_regs.h"

#define SLOTS 8
#define BUFFER_SIZE 1536
#define BUFFER_STRIDE 2048
#define C(offset) (DWMAC_CHANNEL(0) + (offset))
#define Q(offset) (DWMAC_QUEUE(0) + (offset))
#define COUNT(array) (sizeof(array) / sizeof((array)[0]))

struct ring {
	uint64_t address;
	uint64_t buffers;
	unsigned int stride;
	unsigned int armed;
};

struct rig {
	struct bench *bench;
	struct ring rx, tx;
};

/* A device that is reset and set up, with a link. Its rings are empty and not started. */
void rig_open(struct rig *rig, const struct model_config *config);
/* The same as an RK3588, which has 32 address bits, TSO and split headers. */
void rig_reopen(struct rig *rig, bool lenient);
void rig_start(struct rig *rig);
int rig_setup(void **state);
int rig_teardown(void **state);

#define rig_test(name) cmocka_unit_test_setup_teardown(name, rig_setup, rig_teardown)

void rig_modify(struct rig *rig, uint32_t offset, uint32_t clear, uint32_t set);
void rig_reset(struct rig *rig);
uint16_t rig_mdio(struct rig *rig, uint32_t command, unsigned int device, unsigned int reg,
		  uint32_t data);

uint32_t *rig_slot(struct rig *rig, const struct ring *ring, unsigned int number);
uint64_t rig_buffer(const struct ring *ring, unsigned int number);

/* These prepare the next slot, leave the tail, and return the slot's words for spoiling. */
uint32_t *rig_arm_rx(struct rig *rig);
uint32_t *rig_arm_data(struct rig *rig, const uint8_t *data, uint32_t length, uint32_t control);
uint32_t *rig_arm_tx(struct rig *rig, uint32_t length, unsigned int number);
uint32_t *rig_arm_context(struct rig *rig, uint32_t word2, uint32_t word3);

/* Moves both tails behind the armed slots. */
void rig_publish(struct rig *rig);

/* Whether a frame for the wire comes to the next Rx slot. */
bool rig_accepts(struct rig *rig, const uint8_t *frame, uint32_t length);

/* A broadcast TCP segment with the right sums, and 54 bytes of headers. */
void rig_tcp_frame(uint8_t *frame, uint32_t length);

int dwmac_ring_tests(void);
int dwmac_frame_tests(void);

#endif
