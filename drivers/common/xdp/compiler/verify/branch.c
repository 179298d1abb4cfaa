/* SPDX-License-Identifier: BSD-3-Clause */

/* What each outcome of a comparison teaches. */

#include "xdp/compiler/verify/step.h"

/* A copy with what is now known of the register `known`, to which it is linked. */
static bool
learn_from_link(struct value *copy, const struct value *known)
{
	struct number difference = number_constant((int64_t)copy->link.delta - known->link.delta);

	if (copy->kind != known->kind)
		return true;
	copy->flags |= known->flags & VALUE_VAGUE;
	if (known->kind == KIND_NUMBER)
		return number_intersect(
			&copy->number, difference.min == 0 ? known->number
							   : number_add(known->number, difference));
	if (difference.min == 0 && !(known->flags & VALUE_NULLABLE))
		copy->flags &= ~VALUE_NULLABLE;
	if (!value_is_sure(known, KIND_PACKET) || !value_is_sure(copy, KIND_PACKET) ||
	    known->room == ROOM_UNKNOWN)
		return true;
	copy->room = RTE_MAX(copy->room, known->room - (int32_t)difference.min);
	if ((copy->flags | known->flags) & VALUE_FROM_META)
		return true;
	return number_intersect(&copy->number, number_add(known->number, difference));
}

/* Sets a register to a narrower form of itself, and tells its copies. */
static bool
narrow(struct state *state, uint8_t reg, const struct value *known)
{
	struct value *copy;

	if (reg == R10)
		return true;
	state->regs[reg] = *known;
	if (known->link.id == 0)
		return true;
	STATE_FOREACH(copy, state) {
		if (copy->link.id != known->link.id)
			continue;
		if (value_is_null(known) && copy->link.delta == known->link.delta)
			*copy = *known;
		else if (!learn_from_link(copy, known))
			return false;
	}
	return true;
}

static bool
assume_numbers(const struct step *step, bool outcome, struct value dst, struct value src)
{
	const struct insn *insn = step->insn;

	if (!number_assume(insn, outcome, &dst.number, &src.number))
		return false;
	dst.flags |= number_is_constant(dst.number) ? 0 : VALUE_VAGUE;
	if (!narrow(step->state, insn->dst, &dst))
		return false;
	if (!insn_has_source(insn))
		return true;

	/* It may have learnt from `dst` already. */
	struct value again = step_read(step, insn->src);

	return number_intersect(&again.number, src.number) &&
	       narrow(step->state, insn->src, &again);
}

static bool
assume_null(const struct step *step, uint8_t reg, struct value pointer, bool is_null)
{
	if (!is_null) {
		pointer.flags &= ~VALUE_NULLABLE;
		return narrow(step->state, reg, &pointer);
	}
	/* The lowest page is never mapped, so only a wild offset brings a pointer to 0. */
	if (!(pointer.flags & VALUE_NULLABLE) &&
	    number_within(pointer.number, -STACK_SIZE, OFFSET_MAX))
		return false;

	struct value null = {
		.link = pointer.link, .blame = pointer.blame, .flags = pointer.flags & VALUE_VAGUE};

	return narrow(step->state, reg, &null);
}

static void
teach_indexes(struct state *state, const struct value *pointer)
{
	struct value *index;

	STATE_FOREACH(index, state) {
		if (index->kind != KIND_NUMBER || index->link.id == 0 ||
		    index->link.id != pointer->offset_link.id)
			continue;
		index->room =
			RTE_MAX(value_room(index, 0),
				pointer->room + pointer->offset_link.delta - index->link.delta);
		index->flags |= VALUE_HAS_ROOM;
	}
}

/* The packet pointer `low`, in `reg`, lies at least `gap` bytes below `high`. */
static bool
assume_below(const struct step *step, uint8_t reg, struct value low, const struct value *high,
	     int gap)
{
	struct state *state = step->state;
	int32_t room = value_is_sure(high, KIND_PACKET_END) ? 0
		       : value_is_sure(high, KIND_PACKET)   ? value_room(high, state->min_length)
							    : ROOM_UNKNOWN;

	if (!value_is_sure(&low, KIND_PACKET) || room < 0 || room > PACKET_SIZE_MAX ||
	    !number_within(low.number, -OFFSET_MAX, OFFSET_MAX) ||
	    !number_within(high->number, 0, OFFSET_MAX))
		return true;
	room += gap;
	low.room = RTE_MAX(low.room, room);
	if (!number_intersect(&low.number, number_range(INT64_MIN, PACKET_SIZE_MAX - room)))
		return false;
	if (!(low.flags & VALUE_FROM_META) && low.number.min + room > state->min_length)
		state->min_length = low.number.min + room;
	teach_indexes(state, &low);
	return narrow(state, reg, &low);
}

/* The opposite of assume_below(), where the room that is known rules it out. */
static bool
cannot_be_above(const struct state *state, const struct value *pointer, const struct value *end,
		int gap)
{
	return value_is_sure(pointer, KIND_PACKET) && value_is_sure(end, KIND_PACKET_END) &&
	       number_within(pointer->number, 0, PACKET_SIZE_MAX) &&
	       value_room(pointer, state->min_length) > -gap;
}

static bool
assume_order(const struct step *step, uint8_t reg, const struct value *low,
	     const struct value *high, int gap)
{
	return !cannot_be_above(step->state, high, low, gap) &&
	       assume_below(step, reg, *low, high, gap);
}

static bool
assume_pointers(const struct step *step, bool outcome, struct value dst, struct value src)
{
	const struct insn *insn = step->insn;
	uint8_t op = outcome ? BPF_OP(insn->code) : insn_opposite(BPF_OP(insn->code));

	switch (op) {
	case BPF_JEQ:
	case BPF_JNE:
		if (value_is_null(&src))
			return assume_null(step, insn->dst, dst, op == BPF_JEQ);
		return !value_is_null(&dst) || assume_null(step, insn->src, src, op == BPF_JEQ);
	case BPF_JLE:
	case BPF_JLT:
		return assume_order(step, insn->dst, &dst, &src, op == BPF_JLT);
	case BPF_JGE:
	case BPF_JGT:
		return assume_order(step, insn->src, &src, &dst, op == BPF_JGT);
	default:
		return true;
	}
}

bool
step_assume(const struct step *step, bool outcome)
{
	struct value dst = step_read(step, step->insn->dst);
	struct value src = step_operand(step);

	step->fact->dst = value_bits(&dst);
	step->fact->src = value_bits(&src);
	if (dst.kind == KIND_NUMBER && src.kind == KIND_NUMBER)
		return assume_numbers(step, outcome, dst, src);
	return insn_has_class(step->insn, BPF_JMP32) || assume_pointers(step, outcome, dst, src);
}
