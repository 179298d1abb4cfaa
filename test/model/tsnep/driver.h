/* SPDX-License-Identifier: BSD-3-Clause */

/* Just enough of a tsnep driver to make mistakes with. */

#ifndef TEST_MODEL_TSNEP_DRIVER_H
#define TEST_MODEL_TSNEP_DRIVER_H

#include "model/fixture.h"
#include "net/tsnep/model/state.h"

#define SLOTS 4
#define BUFFER_SIZE 1536

struct ring {
	uint64_t address;
	uint64_t buffers;
	unsigned int armed;
};

extern struct ring rx_ring, tx_ring; /* of pair 0, with their heads written */

/* A device that is initialised and has a link. */
void bring_up(const struct model_config *config);

/* Fresh slots, whose address goes to a head register. */
struct ring add_ring(uint32_t head_register);

struct tsnep_slot *slot_of(const struct ring *ring, unsigned int number);
uint64_t buffer_of(const struct ring *ring, unsigned int number);

/* These prepare the next slot, ring no doorbell, and return its request for spoiling. */
struct tsnep_request *arm_rx(struct ring *ring);
struct tsnep_request *arm_fragment(struct ring *ring, const uint8_t *data, uint32_t length,
				   uint32_t frame_length, bool last);
struct tsnep_request *arm_tx(uint32_t length, unsigned int number);

void command(uint32_t command);

#endif
