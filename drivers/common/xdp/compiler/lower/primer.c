/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * The primer: code that never runs, and makes the validator's walk linear.
 *
 * The validator prunes a path at the edge of a comparison if it has already walked on from there
 * with a more general state. The primer, which it reaches first, builds the most general state of
 * each such edge and branches there, last edge first.
 */

#include "xdp/base/helper.h"
#include "xdp/compiler/lower/emit.h"

struct primer {
	struct emitted *emitted;
	struct validator_state mirror;
	registers_t general; /* registers whose range is the widest that their type allows */
};

static XDP_HELPER(never_called)
{
	return 0;
}

static void
add(struct primer *primer, struct insn insn)
{
	validator_apply(&primer->mirror, &insn, &primer->emitted->addresses);
	insns_add(&primer->emitted->insns, insn);
}

static bool
is_built(const struct primer *primer, uint8_t reg, const struct validator_reg *wanted)
{
	const struct validator_reg *built = &primer->mirror.regs[reg];

	return !(primer->emitted->used & REGISTER(reg)) ||
	       ((primer->general & REGISTER(reg)) && built->type == wanted->type &&
		built->width == wanted->width && built->offset == wanted->offset &&
		built->is_range == wanted->is_range);
}

static void
build(struct primer *primer, uint8_t reg, const struct validator_reg *wanted)
{
	primer->general |= REGISTER(reg);
	if (wanted->type == VALIDATOR_USABLE || wanted->type == VALIDATOR_POINTER)
		add(primer, insn_constant(reg, WINDOW_ADDRESS));
	else
		add(primer, insn_alu(BPF_ALU64 | BPF_XOR, reg, reg));
	if (wanted->type == VALIDATOR_USABLE && !wanted->is_range) {
		if (wanted->offset > 0)
			add(primer, insn_alu_imm(BPF_ALU64 | BPF_ADD, reg, wanted->offset));
		return;
	}
	if (wanted->width == WIDTH_32)
		add(primer, insn_alu(MOV32, reg, reg));
	/* A swap forgets the range and keeps all else. */
	add(primer, insn_swap(reg, 64));
	if (wanted->is_range)
		add(primer, insn_alu_imm(BPF_ALU64 | BPF_AND, reg, wanted->offset));
	primer->mirror.regs[reg] = *wanted;
}

static void
prime_edge(struct primer *primer, const struct validator_state *wanted, uint32_t target)
{
	bool needs_call = false;

	/* Only a call makes a register undefined. */
	for (uint8_t reg = R1; reg <= R5; reg++) {
		if (wanted->regs[reg].type == VALIDATOR_UNDEFINED &&
		    !is_built(primer, reg, &wanted->regs[reg])) {
			build(primer, reg, &wanted->regs[reg]);
			needs_call = true;
		}
	}
	if (needs_call) {
		for (uint8_t reg = R1; reg <= R5; reg++)
			if (primer->mirror.regs[reg].type == VALIDATOR_USABLE)
				primer->general &= ~REGISTER(reg);
		add(primer, insn_call((uintptr_t)never_called, 0));
	}
	for (uint8_t reg = 0; reg < REGISTER_COUNT; reg++)
		if (!is_built(primer, reg, &wanted->regs[reg]))
			build(primer, reg, &wanted->regs[reg]);
	/* The one comparison from which the validator learns nothing. */
	insns_add(&primer->emitted->insns, insn_branch(BPF_JSET, R0, R0, target));
}

void
emit_primer(struct emitted *emitted)
{
	struct primer primer = {.emitted = emitted};

	for (uint32_t i = emitted->branch_count; i-- > 0 && !emitted->insns.failed;) {
		const struct primed_branch *branch = &emitted->branches[i];

		prime_edge(&primer, &branch->taken, emitted->insns.at[branch->index].target);
		prime_edge(&primer, &branch->not_taken, branch->index + 1);
	}
}
