/* SPDX-License-Identifier: BSD-3-Clause */

/* Holds the verifier's beliefs about one instruction against a run that is about to execute it. */

#ifndef TEST_BELIEFS_H
#define TEST_BELIEFS_H

#include "xdp/compiler/verify/state.h"
#include "xdp/compiler/verify/verify.h"

struct belief {
	struct insn insn;
	struct fact fact;
	struct state *state;
	registers_t live;
	uint64_t last_result; /* of a call */
};

struct moment {
	const struct vm_state *vm;
	const struct belief *all;
	const struct belief *now;
};

/* Each returns what is false, or NULL. Facts are what the lowering takes from the state. */
const char *false_state(const struct moment *moment);
const char *false_fact(const struct moment *moment);

static inline bool
is_among(uint64_t value, struct number number)
{
	return (int64_t)value >= number.min && (int64_t)value <= number.max &&
	       (value & ~number.bits) == 0;
}

static inline uint64_t
stack_top(const struct moment *moment, uint32_t depth)
{
	return (uintptr_t)moment->vm->stack + STACK_TOP(depth);
}

#endif
