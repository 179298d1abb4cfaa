/* SPDX-License-Identifier: BSD-3-Clause */

/* What a witness does besides its program's instructions: see vm/witness.h. */

#include <string.h>

#include "xdp/compiler/ir/flow.h"
#include "xdp/compiler/lower/choices.h"
#include "xdp/compiler/lower/legalise.h"
#include "xdp/helpers/table.h"

#define INPUT_DISTANCE_MAX 16

static const struct xdp_place *
place_of(const struct legaliser *legaliser, uint32_t index)
{
	return &legaliser->unit->compiled->places[legaliser->unit->insns.at[index].origin];
}

static bool
is_closing_brace(const struct xdp_place *place)
{
	return place->file != NULL && strcmp(place->text, "}") == 0;
}

/* A choice between two returns may be put at the function's end. What it tests says more. */
static const struct xdp_place *
place_of_choice(const struct legaliser *legaliser, uint32_t index)
{
	const struct insn *at = legaliser->unit->insns.at;
	const struct xdp_place *place = place_of(legaliser, index);
	registers_t inputs = insn_uses(&at[index]);

	for (uint32_t i = index; is_closing_brace(place) && i > 0 && !legaliser->is_target[i] &&
				 index - i < INPUT_DISTANCE_MAX;
	     i--) {
		registers_t defined = insn_defines(&at[i - 1]);

		if (defined & inputs) {
			place = place_of(legaliser, i - 1);
			inputs = (inputs & ~defined) | insn_uses(&at[i - 1]);
		}
	}
	return place;
}

/* In halves, which take no register. */
static void
add_choice(struct legaliser *legaliser, uint32_t index)
{
	uint64_t place = (uintptr_t)place_of_choice(legaliser, index);

	legalise_add(legaliser, insn_store_imm(BPF_W, R10, VM_OFFSET(testimony.place), place));
	legalise_add(legaliser,
		     insn_store_imm(BPF_W, R10, VM_OFFSET(testimony.place) + 4, place >> 32));
}

void
legalise_witness_begin(struct legaliser *legaliser)
{
	uint32_t first = 0;

	legaliser->choices = unit_find_choices(legaliser->unit, &first);
	legaliser->is_target = flow_targets(&legaliser->unit->insns);
	if (legaliser->is_target != NULL)
		add_choice(legaliser, first);
}

static const struct xdp_helper *
helper_of(const struct insn *insn)
{
	if (insn->code == OP_FINAL_TAIL_CALL || insn->code == OP_NESTED_TAIL_CALL)
		return xdp_helper_by_id(BPF_FUNC_tail_call);
	if (insn->code == OP_CPU)
		return xdp_helper_by_id(BPF_FUNC_get_smp_processor_id);
	return insn->code == OP_CALL ? insn_object(insn) : NULL;
}

/*
 * Code that clang has merged has no line, and would seem to be of whichever lies before it. Without
 * any lines, the instructions that are named are those where a way may turn, join or end.
 */
static bool
starts_step(const struct legaliser *legaliser)
{
	const struct insn *insn = legaliser->insn;
	bool is_target = legaliser->is_target[legaliser->index];

	if (legaliser->index == 0 || helper_of(insn) != NULL)
		return true;
	if (insn->code == OP_JUMP || (insn->origin == insn[-1].origin && !is_target))
		return false;
	if (place_of(legaliser, legaliser->index)->file != NULL)
		return unit_line_starts_at(legaliser->unit, insn->origin);
	return is_target || insn_is_comparison(insn) || insn->code == OP_EXIT;
}

static void
add_step(struct legaliser *legaliser)
{
	registers_t kept = legaliser->unit->live[legaliser->index] & REGISTERS_SCRATCH;

	legalise_set_aside(legaliser, kept);
	legalise_add(legaliser, insn_constant(R1, (uintptr_t)legaliser->unit->source->explainer));
	legalise_add(legaliser,
		     insn_constant(R2, (uintptr_t)place_of(legaliser, legaliser->index)));
	legalise_native_call(legaliser, xdp_witness_reaches, 2, false);
	legalise_take_back(legaliser, kept);
}

static void
add_result(struct legaliser *legaliser, const struct insn *call)
{
	registers_t kept = legaliser->unit->live[legaliser->index + 1] & REGISTERS_SCRATCH;
	const struct xdpmd_map *map = call->code != OP_CPU ? legaliser->fact->call.map : NULL;

	legalise_set_aside(legaliser, kept);
	legalise_add(legaliser, insn_alu(MOV64, R4, R0));
	legalise_add(legaliser, insn_constant(R1, (uintptr_t)legaliser->unit->source->explainer));
	legalise_add(legaliser, insn_constant(R2, (uintptr_t)helper_of(call)));
	legalise_add(legaliser, insn_constant(R3, (uintptr_t)map));
	legalise_native_call(legaliser, xdp_witness_returns, 4, false);
	legalise_take_back(legaliser, kept);
}

void
legalise_as_witness(struct legaliser *legaliser)
{
	if (legaliser->choices == NULL || legaliser->is_target == NULL) {
		legaliser->out->failed = true;
		return;
	}

	const struct insn *insn = legaliser->insn;
	uint8_t choices = legaliser->choices[legaliser->index];
	bool explains = legaliser->unit->source->explainer != NULL;
	struct insn diverted = *insn;

	if (explains && starts_step(legaliser))
		add_step(legaliser);
	if (choices & CHOICE_TARGET)
		diverted.target = legalise_label(legaliser);
	legaliser->insn = &diverted;
	legalise_plainly(legaliser);
	legaliser->insn = insn;
	if (explains && helper_of(insn) != NULL && legaliser->fact->fault == NULL)
		add_result(legaliser, insn);
	if (choices & CHOICE_NEXT)
		add_choice(legaliser, legaliser->index);
	if (choices & CHOICE_TARGET) {
		legalise_add(legaliser, insn_jump(legaliser->index + 1));
		insns_place(legaliser->out, diverted.target);
		add_choice(legaliser, legaliser->index);
		legalise_add(legaliser, insn_jump(insn->target));
	}
}
