/* SPDX-License-Identifier: BSD-3-Clause */

#include "xdp/compiler/lower/validator.h"

/* With any displacement, this stays inside the window. */
#define RANGE_MAX (WINDOW_SIZE / 2)

/* The primer builds these with one immediate. */
#define OFFSET_MAX (1 << 29)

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
	reg->is_range = false;
}

static void
set_range(struct validator_reg *reg, uint64_t max)
{
	reg->is_range = true;
	reg->offset = max;
	reg->low &= max <= UINT32_MAX;
	if (max > RANGE_MAX)
		lose_range(reg);
}

static uint64_t
fill_down(uint64_t bits)
{
	return UINT64_MAX >> __builtin_clzll(bits | 1);
}

static struct validator_reg
scalar_up_to(uint64_t max, uint8_t width)
{
	struct validator_reg reg = {.type = VALIDATOR_SCALAR, .width = width, .low = true};

	if (max <= RTE_MIN((uint64_t)UINT32_MAX, (uint64_t)RANGE_MAX))
		set_range(&reg, max);
	return reg;
}

bool
validator_reaches(const struct validator_reg *reg, int32_t distance)
{
	return reg->type == VALIDATOR_USABLE &&
	       (distance >= 0 ||
		(!reg->is_range && !reg->is_compared && (int64_t)reg->offset + distance >= 0));
}

/* For 64-bit arithmetic other than a move. Returns false if the result has no range. */
static bool
keep_range(struct validator_reg *dst, const struct validator_reg *src, const struct insn *insn)
{
	bool is_scalar = dst->type == VALIDATOR_SCALAR;
	uint8_t op = BPF_OP(insn->code);

	if (op == BPF_AND && dst->type == VALIDATOR_USABLE)
		return dst->offset == 0;
	if (op == BPF_ADD && src == NULL && validator_reaches(dst, insn->imm)) {
		if (dst->is_range)
			set_range(dst, dst->offset + insn->imm);
		else
			dst->offset += insn->imm;
		return dst->is_range || dst->offset <= OFFSET_MAX;
	}
	if (op == BPF_ADD && src != NULL && dst->type == VALIDATOR_USABLE &&
	    src->type == VALIDATOR_SCALAR && src->is_range)
		set_range(dst, dst->offset + src->offset);
	else if (op == BPF_AND && src == NULL && is_scalar && insn->imm >= 0)
		set_range(dst, fill_down(insn->imm));
	else if (op == BPF_LSH && src == NULL && is_scalar && dst->is_range &&
		 dst->offset < (uint64_t)RANGE_MAX >> insn->imm)
		set_range(dst, dst->offset << insn->imm);
	else
		return false;
	return true;
}

static void
apply_arithmetic(struct validator_state *mirror, const struct insn *insn)
{
	struct validator_reg *dst = &mirror->regs[insn->dst];
	const struct validator_reg *src = insn_has_source(insn) ? &mirror->regs[insn->src] : NULL;
	bool wide = insn_has_class(insn, BPF_ALU64);
	uint8_t op = BPF_OP(insn->code);

	dst->is_vm = wide && op == BPF_MOV && src != NULL && src->is_vm;
	if (op != BPF_END)
		dst->width = wide ? WIDTH_64 : WIDTH_32;
	if (op == BPF_MOV && src != NULL) {
		dst->type = src->type;
		dst->offset = src->offset;
		dst->low = src->low;
		dst->is_range = src->is_range;
		dst->is_compared = src->is_compared;
		if (wide)
			return;
	} else if (op == BPF_XOR && src == dst) {
		*dst = scalar_up_to(0, dst->width);
		return;
	} else if (wide && keep_range(dst, src, insn)) {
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
		*dst = scalar_up_to(UINT64_MAX >> (64 - 8 * insn_access_size(insn->code)),
				    dst->width);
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
		mirror->regs[insn->dst] = scalar_up_to(insn->imm, WIDTH_64);
		mirror->regs[insn->dst].low = (uint64_t)insn->imm <= UINT32_MAX;
		if (addresses_contain(addresses, insn->imm))
			mirror->regs[insn->dst] = usable;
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
	dst->is_compared = true;
	if (dst->type == VALIDATOR_SCALAR && dst->is_range) {
		/* Its least value may pass its greatest. */
		if (src == NULL && comparison->imm >= 0)
			set_range(dst, RTE_MAX(dst->offset, (uint64_t)comparison->imm + 1));
		else
			lose_range(dst);
	}
	if (op == BPF_JEQ || op == BPF_JNE) {
		/* Each takes on the range of the other. */
		if (src != NULL)
			lose_range(src);
		if (src != NULL || dst->is_range || (uint64_t)comparison->imm != dst->offset)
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

		if (a->type == b.type &&
		    (a->type == VALIDATOR_USABLE || (a->is_range && b.is_range))) {
			if (b.is_range || a->offset != b.offset)
				set_range(a, RTE_MAX(a->offset, b.offset));
		} else if (a->type != b.type || a->is_range) {
			lose_range(a);
			lose_range(&b);
		}
		a->is_compared |= b.is_compared;
		if (a->type != b.type)
			a->type = VALIDATOR_MIXED;
		if (a->width != b.width)
			a->width = WIDTH_MIXED;
		a->low &= b.low;
		a->is_vm &= b.is_vm;
	}
}

void
validator_generalise(struct validator_state *mirror, registers_t live)
{
	for (int r = 0; r < REGISTER_COUNT; r++) {
		struct validator_reg *reg = &mirror->regs[r];

		if (!reg->is_range)
			continue;
		if (reg->type == VALIDATOR_USABLE && reg->offset < OFFSET_MAX &&
		    (live & REGISTER(r)))
			reg->offset = fill_down(reg->offset);
		else
			lose_range(reg);
	}
}
