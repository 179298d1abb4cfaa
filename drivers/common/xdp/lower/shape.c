/* SPDX-License-Identifier: BSD-3-Clause */

#include "xdp/lower/shape.h"

/* With any displacement, this stays inside the window. */
#define OFFSET_MAX (WINDOW_SIZE / 2)

static const struct shape usable = {.type = SHAPE_USABLE, .low = true};

bool
addresses_contain(const struct addresses *addresses, int64_t value)
{
	for (uint32_t i = 0; i < addresses->count; i++)
		if (addresses->at[i] == value)
			return true;
	return false;
}

static void
lose_range(struct shape *shape)
{
	if (shape->type == SHAPE_USABLE)
		shape->type = SHAPE_POINTER;
	shape->offset = 0;
	shape->low = false;
}

static void
apply_arithmetic(struct shapes *shapes, const struct insn *insn)
{
	struct shape *dst = &shapes->regs[insn->dst];
	const struct shape *src = insn_has_source(insn) ? &shapes->regs[insn->src] : NULL;
	bool wide = insn_has_class(insn, BPF_ALU64);
	bool was_usable = dst->type == SHAPE_USABLE;
	uint8_t op = BPF_OP(insn->code);

	dst->is_frame = wide && op == BPF_MOV && src != NULL && src->is_frame;
	if (op != BPF_END)
		dst->width = wide ? WIDTH_64 : WIDTH_32;
	if (op == BPF_MOV && src != NULL) {
		dst->type = src->type;
		dst->offset = src->offset;
		dst->low = src->low;
		if (wide)
			return;
	} else if (op == BPF_XOR && src == dst) {
		*dst = (struct shape){.type = SHAPE_SCALAR, .low = true};
		return;
	} else if (wide && was_usable && op == BPF_AND && dst->offset == 0) {
		return;
	} else if (wide && was_usable && op == BPF_ADD && src == NULL && insn->imm >= 0 &&
		   dst->offset + insn->imm <= OFFSET_MAX) {
		dst->offset += insn->imm;
		return;
	} else if ((op == BPF_ADD || op == BPF_SUB) && src != NULL && src->type != SHAPE_SCALAR) {
		dst->type = SHAPE_MIXED;
	}
	lose_range(dst);
}

static void
apply_load(struct shapes *shapes, const struct insn *insn)
{
	struct shape *dst = &shapes->regs[insn->dst];

	if (insn->src != R10) {
		*dst = (struct shape){.type = SHAPE_SCALAR, .width = dst->width, .low = true};
	} else if (insn->off == FRAME_SLOT) {
		*dst = usable;
		dst->is_frame = true;
	} else {
		*dst = shapes->spilled;
	}
}

void
shapes_apply(struct shapes *shapes, const struct insn *insn, const struct addresses *addresses)
{
	if (insn_is_alu(insn)) {
		apply_arithmetic(shapes, insn);
	} else if (insn_has_class(insn, BPF_LDX)) {
		apply_load(shapes, insn);
	} else if (insn->code == OP_CONSTANT) {
		shapes->regs[insn->dst] =
			addresses_contain(addresses, insn->imm)
				? usable
				: (struct shape){.type = SHAPE_SCALAR,
						 .low = (uint64_t)insn->imm <= UINT32_MAX};
	} else if (insn->code == OP_CALL) {
		shapes->regs[R0] = usable;
		for (int r = R1; r <= R5; r++)
			shapes->regs[r] = (struct shape){.type = SHAPE_UNDEFINED,
							 .width = shapes->regs[r].width};
	} else if (insn_is_store(insn) && insn->dst == R10 && insn->src != R10) {
		shapes->spilled = shapes->regs[insn->src];
		shapes->spilled.width = WIDTH_64;
	}
}

void
shapes_branch(struct shapes *shapes, const struct insn *comparison, bool taken)
{
	struct shape *dst = &shapes->regs[comparison->dst];
	struct shape *src = insn_has_source(comparison) ? &shapes->regs[comparison->src] : NULL;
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
shapes_meet(struct shapes *shapes, const struct shapes *other)
{
	for (int r = 0; r < REGISTER_COUNT; r++) {
		struct shape *a = &shapes->regs[r];
		struct shape b = other->regs[r];

		if (a->type != b.type || a->offset != b.offset) {
			lose_range(a);
			lose_range(&b);
		}
		if (a->type != b.type)
			a->type = SHAPE_MIXED;
		if (a->width != b.width)
			a->width = WIDTH_MIXED;
		a->low &= b.low;
		a->is_frame &= b.is_frame;
	}
}
