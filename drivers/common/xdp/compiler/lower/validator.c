/* SPDX-License-Identifier: BSD-3-Clause */

#include "xdp/compiler/lower/validator.h"

/* With any displacement, this stays inside the window. */
#define OFFSET_MAX (WINDOW_SIZE / 2)

static const struct validator_reg usable = {.type = VALIDATOR_USABLE, .low = true};

bool
addresses_contain(const struct addresses *addresses, int64_t value)
{
	for (uint32_t i = 0; i < addresses->count; i++)
		if (addresses->at[i] == value)
			return true;
	return false;
}

static void
lose_range(struct validator_reg *reg)
{
	if (reg->type == VALIDATOR_USABLE)
		reg->type = VALIDATOR_POINTER;
	reg->offset = 0;
	reg->low = false;
}

static void
apply_arithmetic(struct validator_state *mirror, const struct insn *insn)
{
	struct validator_reg *dst = &mirror->regs[insn->dst];
	const struct validator_reg *src = insn_has_source(insn) ? &mirror->regs[insn->src] : NULL;
	bool wide = insn_has_class(insn, BPF_ALU64);
	bool was_usable = dst->type == VALIDATOR_USABLE;
	uint8_t op = BPF_OP(insn->code);

	dst->is_vm = wide && op == BPF_MOV && src != NULL && src->is_vm;
	if (op != BPF_END)
		dst->width = wide ? WIDTH_64 : WIDTH_32;
	if (op == BPF_MOV && src != NULL) {
		dst->type = src->type;
		dst->offset = src->offset;
		dst->low = src->low;
		if (wide)
			return;
	} else if (op == BPF_XOR && src == dst) {
		*dst = (struct validator_reg){.type = VALIDATOR_SCALAR, .low = true};
		return;
	} else if (wide && was_usable && op == BPF_AND && dst->offset == 0) {
		return;
	} else if (wide && was_usable && op == BPF_ADD && src == NULL && insn->imm >= 0 &&
		   dst->offset + insn->imm <= OFFSET_MAX) {
		dst->offset += insn->imm;
		return;
	} else if ((op == BPF_ADD || op == BPF_SUB) && src != NULL &&
		   src->type != VALIDATOR_SCALAR) {
		dst->type = VALIDATOR_MIXED;
	}
	lose_range(dst);
}

static void
apply_load(struct validator_state *mirror, const struct insn *insn)
{
	struct validator_reg *dst = &mirror->regs[insn->dst];

	if (insn->src != R10) {
		*dst = (struct validator_reg){
			.type = VALIDATOR_SCALAR, .width = dst->width, .low = true};
	} else if (insn->off == VM_SLOT) {
		*dst = usable;
		dst->is_vm = true;
	} else {
		*dst = mirror->spilled;
	}
}

void
validator_apply(struct validator_state *mirror, const struct insn *insn,
		const struct addresses *addresses)
{
	if (insn_is_alu(insn)) {
		apply_arithmetic(mirror, insn);
	} else if (insn_has_class(insn, BPF_LDX)) {
		apply_load(mirror, insn);
	} else if (insn->code == OP_CONSTANT) {
		mirror->regs[insn->dst] =
			addresses_contain(addresses, insn->imm)
				? usable
				: (struct validator_reg){.type = VALIDATOR_SCALAR,
							 .low = (uint64_t)insn->imm <= UINT32_MAX};
	} else if (insn->code == OP_CALL) {
		mirror->regs[R0] = usable;
		for (int r = R1; r <= R5; r++)
			mirror->regs[r] = (struct validator_reg){.type = VALIDATOR_UNDEFINED,
								 .width = mirror->regs[r].width};
	} else if (insn_is_store(insn) && insn->dst == R10 && insn->src != R10) {
		mirror->spilled = mirror->regs[insn->src];
		mirror->spilled.width = WIDTH_64;
	}
}

void
validator_branch(struct validator_state *mirror, const struct insn *comparison, bool taken)
{
	struct validator_reg *dst = &mirror->regs[comparison->dst];
	struct validator_reg *src =
		insn_has_source(comparison) ? &mirror->regs[comparison->src] : NULL;
	uint8_t op = BPF_OP(comparison->code);

	if (op == BPF_JSET || op == (taken ? BPF_JNE : BPF_JEQ))
		return;
	if (op == BPF_JEQ || op == BPF_JNE) {
		/* Each takes on the range of the other. */
		if (src != NULL)
			lose_range(src);
		if (src != NULL || comparison->imm != dst->offset)
			lose_range(dst);
	} else if (insn_is_signed(op) || (src != NULL ? !src->low : comparison->imm < 0)) {
		lose_range(dst);
	}
}

void
validator_meet(struct validator_state *mirror, const struct validator_state *other)
{
	for (int r = 0; r < REGISTER_COUNT; r++) {
		struct validator_reg *a = &mirror->regs[r];
		struct validator_reg b = other->regs[r];

		if (a->type != b.type || a->offset != b.offset) {
			lose_range(a);
			lose_range(&b);
		}
		if (a->type != b.type)
			a->type = VALIDATOR_MIXED;
		if (a->width != b.width)
			a->width = WIDTH_MIXED;
		a->low &= b.low;
		a->is_vm &= b.is_vm;
	}
}
