/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * Puts off adding a constant to a register. Meanwhile accesses make up for it in their displacement
 * and comparisons in their immediate, so the turns of an unrolled loop share one step.
 */

#include <stdlib.h>

#include "xdp/compiler/ir/flow.h"
#include "xdp/compiler/lower/optimise.h"

#define STEP_MAX INT16_MAX

struct stepper {
	struct insns out;
	int32_t owed[R10 + 1]; /* what each register lacks of the value that the program gave it */
};

static void
pay(struct stepper *stepper, registers_t registers, uint32_t origin)
{
	for (uint8_t reg = 0; reg < REGISTER_COUNT; reg++) {
		struct insn add = insn_alu_imm(BPF_ALU64 | BPF_ADD, reg, stepper->owed[reg]);

		if (!(registers & REGISTER(reg)) || add.imm == 0)
			continue;
		add.origin = origin;
		insns_add(&stepper->out, add);
		stepper->owed[reg] = 0;
	}
}

static void
forgive(struct stepper *stepper, registers_t registers)
{
	for (uint8_t reg = 0; reg < REGISTER_COUNT; reg++)
		if (registers & REGISTER(reg))
			stepper->owed[reg] = 0;
}

static bool
is_step(int64_t value)
{
	return value >= -STEP_MAX && value <= STEP_MAX;
}

static uint8_t
signed_form(uint8_t op)
{
	return op == BPF_JGT   ? BPF_JSGT
	       : op == BPF_JGE ? BPF_JSGE
	       : op == BPF_JLT ? BPF_JSLT
	       : op == BPF_JLE ? BPF_JSLE
			       : op;
}

/* Returns the registers whose whole values the instruction still needs. */
static registers_t
make_up(const struct stepper *stepper, struct insn *insn, registers_t live_at_target)
{
	int32_t owed = stepper->owed[insn_is_access(insn) ? insn_base(insn) : insn->dst];

	if (owed == 0)
		return insn_uses(insn);
	if (insn_is_access(insn) && is_step(insn->off + owed) &&
	    !(insn_has_class(insn, BPF_STX) && insn->src == insn->dst)) {
		insn->off += owed;
		return insn_uses(insn) & ~REGISTER(insn_base(insn));
	}
	/* Neither side can wrap, but either may now be negative. */
	if (insn->is_small && insn->imm >= 0 && insn->imm <= INT32_MAX - STEP_MAX &&
	    !(live_at_target & REGISTER(insn->dst))) {
		insn->code ^= BPF_OP(insn->code) ^ signed_form(BPF_OP(insn->code));
		insn->imm -= owed;
		insn->is_small = false;
		return 0;
	}
	return insn_uses(insn);
}

static void
add(struct stepper *stepper, struct insn insn, const registers_t *live)
{
	registers_t live_at_target = insn_has_target(&insn) ? live[insn.target] : 0;

	if (insn.code == (BPF_ALU64 | BPF_ADD) && is_step(stepper->owed[insn.dst] + insn.imm)) {
		stepper->owed[insn.dst] += insn.imm;
		return;
	}
	pay(stepper, make_up(stepper, &insn, live_at_target) | live_at_target, insn.origin);
	insns_add(&stepper->out, insn);
	forgive(stepper, insn_falls_through(&insn) ? insn_defines(&insn) : REGISTERS_ALL);
}

int
optimise_steps(struct insns *list)
{
	registers_t *live = flow_liveness(list, false);
	bool *is_target = flow_targets(list);
	struct stepper stepper = {.out.failed = live == NULL || is_target == NULL};

	insns_new_labels(&stepper.out, list->count);
	for (uint32_t i = 0; i < list->count && live != NULL && is_target != NULL; i++) {
		if (is_target[i]) {
			pay(&stepper, live[i], list->at[i].origin);
			forgive(&stepper, REGISTERS_ALL);
		}
		insns_place(&stepper.out, i);
		add(&stepper, list->at[i], live);
	}
	free(live);
	free(is_target);
	return insns_replace(list, &stepper.out);
}
