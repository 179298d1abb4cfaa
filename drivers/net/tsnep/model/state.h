/* SPDX-License-Identifier: BSD-3-Clause */

/* The model of the tsnep MAC, and what its files share. */

#ifndef TSNEP_MODEL_STATE_H
#define TSNEP_MODEL_STATE_H

#include "model/model.h"
#include "net/tsnep/tsnep_regs.h"

#define TSNEP_MODEL_PHY 1

struct tsnep_model_slot {
	uint64_t address;
	struct tsnep_request request; /* as last fetched */
	uint32_t digest;	      /* of a Tx buffer, at that time */
};

/* One direction of a queue pair. */
struct tsnep_engine {
	bool transmits;
	uint64_t head;
	bool head_low_written;
	bool head_high_written;

	bool running;
	bool dry; /* Rx found no descriptor, and waits for a doorbell */
	bool failed;
	struct model_busy halting;

	/* The device needs no list of slots. The model walks one at the first doorbell, to judge.
	 */
	struct tsnep_model_slot *slots;
	uint32_t capacity;
	uint32_t size;
	uint32_t head_slot;
	uint32_t fetched; /* slots from head_slot on that it has accepted */
	uint32_t owner;

	uint32_t whole_frames; /* among the fetched Tx slots */
	uint32_t missing;      /* bytes that the last of them still lacks */
};

struct tsnep_pair {
	struct tsnep_engine tx;
	struct tsnep_engine rx;
	uint8_t drops[TSNEP_RX_DROP_KINDS];
	uint8_t irq_delay;
	uint32_t irq_waiting;
	uint64_t irq_due;
};

struct tsnep_clock {
	uint64_t time;	 /* the PTP time... */
	uint64_t set_at; /* ...at this free-running time */
	uint32_t rate;
	uint32_t held_high;
	bool high_written;
};

struct tsnep_model {
	struct model model;
	unsigned int pair_count;
	bool has_gates;
	bool counters_stick; /* at 255, instead of wrapping */

	uint32_t irq_enabled;
	uint32_t irq_active;
	uint32_t link;
	struct model_busy mdio_busy;
	uint16_t mdio_data;
	uint8_t port_errors[TSNEP_PORT_ERROR_KINDS];
	uint8_t address[6];
	uint16_t filter;
	uint8_t open_gates; /* a bit for each Tx queue */
	uint8_t rules[TSNEP_RULES];
	uint16_t rule_types[TSNEP_RULES];
	bool rule_type_written[TSNEP_RULES];

	struct tsnep_pair pairs[TSNEP_MAX_PAIRS];
	struct tsnep_clock clock;
	uint8_t frame[MODEL_FRAME_MAX + TSNEP_RX_OVERHEAD];
};

/* ring.c: fetching descriptors, and judging them. */

void tsnep_engine_set_head(struct tsnep_model *mac, struct tsnep_engine *engine, bool high,
			   uint32_t value);
void tsnep_engine_doorbell(struct tsnep_model *mac, struct tsnep_engine *engine);
void tsnep_engine_halt(struct tsnep_model *mac, struct tsnep_engine *engine);
void tsnep_engine_forget(struct tsnep_engine *engine);

/* Accepts the descriptors that have become valid. */
void tsnep_engine_fetch(struct tsnep_model *mac, struct tsnep_engine *engine);

/* Consumes the oldest fetched slot. NULL if the driver has changed it since. */
const struct tsnep_model_slot *tsnep_engine_take(struct tsnep_model *mac,
						 struct tsnep_engine *engine);
void tsnep_engine_released(struct tsnep_model *mac, const struct tsnep_engine *engine,
			   uint64_t address, uint64_t length);

/* frames.c: the way of frames, and the interrupts that they raise. */

bool tsnep_model_step(struct model *model);
void tsnep_model_interrupt(struct tsnep_model *mac, unsigned int line, uint32_t events);

/* clock.c */

struct tsnep_rx_prefix tsnep_model_times(struct tsnep_model *mac);
void tsnep_clock_write(struct tsnep_model *mac, uint32_t offset, uint32_t value);

#endif
