/* SPDX-License-Identifier: BSD-3-Clause */

/* Registers, and arithmetic on numbers and pointers. */

#include "xdp/maps/map.h"
#include "xdp/verify/step.h"

/* Keeps room and link differences far from overflowing. */
#define DISTANCE_MAX (1 << 20)

bool
step_fault(const struct step *step, const char *reason)
{
	step->fact->fault = reason;
	step->fact->refused = step->state->sure;
	return false;
}

struct value
step_read(const struct step *step, uint8_t reg)
{
	if (reg != R10)
		return step->state->regs[reg];

	struct value top = value_pointer(KIND_STACK);

	top.depth = step->insn->depth;
	return top;
}

struct value
step_copy(const struct step *step, uint8_t reg)
{
	if (reg != R10)
		state_link(step->state, &step->state->regs[reg], step->id);
	return step_read(step, reg);
}

struct value
step_operand(const struct step *step)
{
	if (insn_has_source(step->insn))
		return step_read(step, step->insn->src);
	return value_number(number_constant(step->insn->imm));
}

void
step_result(const struct step *step, struct value value)
{
	struct fact *fact = step->fact;
	int64_t offset = value.number.min;

	step->state->regs[step->insn->dst] = value;
	if (!number_is_constant(value.number) || (value.flags & VALUE_NULLABLE))
		return;
	if (value.kind == KIND_NUMBER) {
		fact->result = RESULT_CONSTANT;
		fact->constant = offset;
	} else if (value.kind == KIND_MAP && (value.flags & VALUE_EXACT)) {
		fact->result = RESULT_CONSTANT;
		fact->constant = (uintptr_t)value.map;
	} else if (value.kind == KIND_VALUE && (value.flags & VALUE_EXACT)) {
		fact->result = RESULT_ADDRESS;
		fact->constant = (uintptr_t)value.map->values + (uint64_t)offset;
	} else if (value.kind == KIND_CONTEXT && offset == 0) {
		fact->result = RESULT_IN_FRAME;
	} else if (value.kind == KIND_STACK && offset >= -STACK_SIZE && offset <= 0) {
		fact->result = RESULT_IN_FRAME;
		fact->constant = FRAME_OFFSET(stack) + STACK_TOP(value.depth) + offset;
	}
}

static void
shift_link(struct value *value, struct number by)
{
	if (value->link != 0 && number_is_constant(by) &&
	    number_within(by, -DISTANCE_MAX, DISTANCE_MAX) && value->delta >= -DISTANCE_MAX &&
	    value->delta <= DISTANCE_MAX) {
		value->delta += by.min;
	} else {
		value->link = 0;
		value->delta = 0;
	}
}

static struct value
advance(const struct state *state, struct value value, struct number by)
{
	if (number_is(by, 0))
		return value;
	if (value.kind == KIND_UNKNOWN || (value.flags & VALUE_NULLABLE))
		return value_unknown(value.regions);
	if (value.kind == KIND_MAP)
		return value_number(NUMBER_ANY);
	if (value.kind == KIND_PACKET_END)
		return value_unknown(REGION_PACKET);
	if (value.kind == KIND_PACKET) {
		int64_t room = value_room(&value, state->min_length);

		value.room = room >= -DISTANCE_MAX && room <= DISTANCE_MAX &&
					     number_within(by, -DISTANCE_MAX, DISTANCE_MAX)
				     ? room - by.max
				     : ROOM_UNKNOWN;
	}
	value.number = number_add(value.number, by);
	shift_link(&value, by);
	return value;
}

static struct number
pointer_difference(const struct state *state, const struct value *a, const struct value *b)
{
	if (!value_is_sure(b, KIND_PACKET) || (b->flags & VALUE_FROM_META))
		return NUMBER_ANY;
	if (value_is_sure(a, KIND_PACKET_END))
		return number_subtract(number_range(state->min_length, PACKET_SIZE_MAX), b->number);
	if (value_is_sure(a, KIND_PACKET) && !(a->flags & VALUE_FROM_META))
		return number_subtract(a->number, b->number);
	return NUMBER_ANY;
}

static struct value
add_or_subtract(const struct step *step, struct value dst, struct value src)
{
	bool add = BPF_OP(step->insn->code) == BPF_ADD;

	if (src.kind == KIND_NUMBER && add)
		return advance(step->state, dst, src.number);
	if (src.kind == KIND_NUMBER && dst.kind != KIND_NUMBER)
		return advance(step->state, dst, number_subtract(number_constant(0), src.number));
	if (dst.kind == KIND_NUMBER && add)
		return advance(step->state, src, dst.number);
	if (dst.kind == KIND_UNKNOWN || src.kind == KIND_UNKNOWN)
		return value_unknown(dst.regions | src.regions);
	if (src.kind == KIND_NUMBER)
		return value_number(number_subtract(dst.number, src.number));
	return value_number(add ? NUMBER_ANY : pointer_difference(step->state, &dst, &src));
}

static bool
is_exact_copy(const struct insn *insn, struct number src)
{
	if (BPF_OP(insn->code) != BPF_MOV || !insn_has_source(insn))
		return false;
	if (insn->off != 0)
		return number_within(src, 0, (INT64_C(1) << (insn->off - 1)) - 1);
	return insn_has_class(insn, BPF_ALU64) || number_within(src, 0, UINT32_MAX);
}

void
step_arithmetic(const struct step *step)
{
	const struct insn *insn = step->insn;
	uint8_t op = BPF_OP(insn->code);
	struct value dst = op == BPF_MOV ? value_number(NUMBER_ANY) : step_read(step, insn->dst);
	struct value src = step_operand(step);
	struct value result;

	step->fact->dst = value_bits(&dst);
	step->fact->src = value_bits(&src);
	if (is_exact_copy(insn, step->fact->src))
		result = step_copy(step, insn->src);
	else if (insn_has_class(insn, BPF_ALU64) && (op == BPF_ADD || op == BPF_SUB))
		result = add_or_subtract(step, dst, src);
	else
		result = value_number(number_compute(insn, step->fact->dst, step->fact->src));
	result.flags &= ~VALUE_UNSET;
	result.flags |= (dst.flags | src.flags) & VALUE_MERGED;
	step_result(step, result);
}
