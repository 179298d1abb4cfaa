/* SPDX-License-Identifier: BSD-3-Clause */

/* Just enough of a tsnep driver to make mistakes with. */

#ifndef TEST_MAC_TSNEP_BENCH_H
#define TEST_MAC_TSNEP_BENCH_H

#include "mac/bench.h"
#include "net/tsnep/model/state.h"

#define SLOTS 4
#define BUFFER_SIZE 1536

struct ring {
	uint64_t address;
	uint64_t buffers;
	unsigned int armed;
};

struct rig {
	struct bench *bench;
	struct ring rx, tx; /* of pair 0, with their heads written */
};

/* A device that is initialised and has a link. */
void rig_open(struct rig *rig, const struct model_config *config);
int rig_setup(void **state);
int rig_teardown(void **state);

#define rig_test(name) cmocka_unit_test_setup_teardown(name, rig_setup, rig_teardown)

void rig_write(struct rig *rig, uint32_t offset, unsigned int width, uint32_t value);

/* Fresh slots, whose address goes to a head register. */
struct ring rig_ring(struct rig *rig, uint32_t head_register);

struct tsnep_slot *rig_slot(struct rig *rig, const struct ring *ring, unsigned int number);
uint64_t rig_buffer(const struct ring *ring, unsigned int number);

/* These prepare the next slot, ring no doorbell, and return its request for spoiling. */
struct tsnep_request *rig_arm_rx(struct rig *rig, struct ring *ring);
struct tsnep_request *rig_arm_fragment(struct rig *rig, struct ring *ring, const uint8_t *data,
				       uint32_t length, uint32_t frame_length, bool last);
struct tsnep_request *rig_arm_tx(struct rig *rig, uint32_t length, unsigned int number);

void rig_command(struct rig *rig, uint32_t command);

int tsnep_ring_tests(void);
int tsnep_time_tests(void);

#endif
