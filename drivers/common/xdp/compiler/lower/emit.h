/* SPDX-License-Identifier: BSD-3-Clause */

/* Dresses a fragment for librte_bpf's validator and JIT. From here on r10 is the real stack. */

#ifndef XDP_LOWER_EMIT_H
#define XDP_LOWER_EMIT_H

#include "xdp/compiler/lower/validator.h"

/* Jumps have 16 bits. */
#define EMITTED_MAX INT16_MAX

/* The first comparison after paths have met, where the validator is to prune. */
struct primed_branch {
	uint32_t index;
	struct validator_state taken;
	struct validator_state not_taken;
};

struct emitted {
	/* Set by the caller; all else starts zeroed. */
	bool primed;
	bool far_jumps;

	/* Until the layout, exits are jumps to the end of the list. */
	struct insns insns;
	struct addresses addresses;
	registers_t used;
	uint32_t executed; /* the instructions from here on never run */
	/* This comparison is never true in a run, but leads the validator to the primer first. */
	uint32_t side_door;
	struct primed_branch *branches;
	uint32_t branch_count;
};

static inline bool
emitted_has_side_door(const struct emitted *emitted)
{
	return emitted->primed || emitted->far_jumps;
}

/* `emitted` needs emitted_free() whatever happens. */
int emit_body(const struct insns *list, struct emitted *emitted);

/* Adds what follows the body: the exit, the stubs of far jumps, and the primer. */
int emit_layout(struct emitted *emitted);

void emit_primer(struct emitted *emitted);

void emitted_free(struct emitted *emitted);

#endif
