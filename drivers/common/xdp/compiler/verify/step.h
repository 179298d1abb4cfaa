/* SPDX-License-Identifier: BSD-3-Clause */

/* The effect of one instruction on a state. A step that returns false ends the path. */

#ifndef XDP_VERIFY_STEP_H
#define XDP_VERIFY_STEP_H

#include "xdp/compiler/verify/state.h"
#include "xdp/compiler/verify/verify.h"

struct step {
	struct unit *unit;
	struct state *state;
	const struct insn *insn;
	struct fact *fact;
	uint32_t id; /* its index plus 1: names the links and sites that it makes */
};

/* Records that the instruction can only fail: "the program REASON". Returns false. */
bool step_fault(const struct step *step, const char *reason);

struct value step_read(const struct step *step, uint8_t reg);

/* The same for a copy, which stays linked to its original. */
struct value step_copy(const struct step *step, uint8_t reg);

/* The second operand of arithmetic or a comparison. */
struct value step_operand(const struct step *step);

/* Sets `dst`, and records a result that is always the same. */
void step_result(const struct step *step, struct value value);

void step_arithmetic(const struct step *step);
bool step_load(const struct step *step);
bool step_store(const struct step *step);
bool step_call(const struct step *step);
bool step_timer(const struct step *step);
bool step_tail_call(const struct step *step);

/* Narrows the state to the paths on which the comparison gives `outcome`, if there are any. */
bool step_assume(const struct step *step, bool outcome);

/* An access of up to `size` bytes at a pointer plus `offset`. */
struct reach {
	struct value pointer;
	int32_t offset;
	uint32_t least_size;
	uint32_t size;
	uint8_t rights;
};

/* Decides how the access is kept safe. */
bool step_access(const struct step *step, const struct reach *reach, struct access *access);

/* The stack's side of an access: bytes that may be read unset, and bytes that may change. */
void step_may_read(const struct step *step, const struct reach *reach);
void step_may_write(const struct step *step, const struct reach *reach);

/* The frame may have moved. */
void state_forget_packet(struct state *state);

#endif
