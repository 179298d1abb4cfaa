/* SPDX-License-Identifier: BSD-3-Clause */

/* Registers, and arithmetic on numbers and pointers. */

#include "xdp/compiler/verify/step.h"
#include "xdp/maps/map.h"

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
		fact->result = RESULT_CONSTANT;
		fact->constant = (uintptr_t)value.map->values + (uint64_t)offset;
	} else if (value.kind == KIND_CONTEXT && offset == 0) {
		fact->result = RESULT_IN_VM;
	} else if (value.kind == KIND_STACK && offset >= -STACK_SIZE && offset <= 0) {
		fact->result = RESULT_IN_VM;
		fact->constant = VM_OFFSET(stack) + STACK_TOP(value.depth) + offset;
	}
}

static bool
is_near(struct number distance)
{
	return number_within(distance, -DISTANCE_MAX, DISTANCE_MAX);
}

static struct link
shift_link(struct link link, struct number by)
{
	if (link.id == 0 || !number_is_constant(by) || !is_near(by) ||
	    !is_near(number_constant(link.delta)))
		return (struct link){0};
	return (struct link){link.id, link.delta + by.min};
}

static int32_t
room_after(const struct state *state, const struct value *value, struct number by)
{
	int32_t room = value_room(value, state->min_length);

	if (!is_near(number_constant(room)) || !is_near(by) || value->number.min < -OFFSET_MAX)
		return ROOM_UNKNOWN;
	return room - by.max;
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
	if (value.kind == KIND_PACKET || (value.flags & VALUE_HAS_ROOM))
		value.room = room_after(state, &value, by);
	value.number = number_add(value.number, by);
	value.link = shift_link(value.link, by);
	value.offset_link = shift_link(value.offset_link, by);
	return value;
}

/* `data + index`: the index may have been compared before, as part of another such sum. */
static struct value
add_index(const struct step *step, struct value pointer, uint8_t index_reg)
{
	struct value index = step_read(step, index_reg);
	struct value sum = advance(step->state, pointer, index.number);

	if (!value_is_sure(&pointer, KIND_PACKET) || (pointer.flags & VALUE_FROM_META) ||
	    !number_is_constant(pointer.number) || number_is_constant(index.number))
		return sum;
	sum.offset_link = shift_link(step_copy(step, index_reg).link, pointer.number);
	sum.room = RTE_MAX(sum.room, room_after(step->state, &index, pointer.number));
	return sum;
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
		return insn_has_source(step->insn) ? add_index(step, dst, step->insn->src)
						   : advance(step->state, dst, src.number);
	if (src.kind == KIND_NUMBER && dst.kind != KIND_NUMBER)
		return advance(step->state, dst, number_subtract(number_constant(0), src.number));
	if (dst.kind == KIND_NUMBER && add)
		return add_index(step, src, step->insn->dst);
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

/* Whether it adds or subtracts as if in 64 bits. */
static bool
is_exact_sum(const struct insn *insn, struct number dst, struct number src)
{
	if (insn_has_class(insn, BPF_ALU64))
		return BPF_OP(insn->code) == BPF_ADD || BPF_OP(insn->code) == BPF_SUB;
	return BPF_OP(insn->code) == BPF_ADD && number_within(number_add(dst, src), 0, UINT32_MAX);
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
	else if (is_exact_sum(insn, step->fact->dst, step->fact->src))
		result = add_or_subtract(step, dst, src);
	else
		result = value_number(number_compute(insn, step->fact->dst, step->fact->src));
	result.flags &= ~VALUE_UNSET;
	if (result.kind == KIND_NUMBER && op != BPF_MOV && !number_is_constant(result.number))
		result.flags |= VALUE_VAGUE;
	result.flags |= (dst.flags | src.flags) & VALUE_VAGUE;
	result.blame = RTE_MAX(dst.blame, src.blame);
	step_result(step, result);
}
