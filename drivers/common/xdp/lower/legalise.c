/* SPDX-License-Identifier: BSD-3-Clause */

#include "xdp/lower/legalise.h"

#include <stdlib.h>

#include "xdp/compile/flow.h"
#include "xdp/error.h"
#include "xdp/maps/map.h"

/* As in the kernel. */
#define MAY_GOTO_TURNS (1 << 23)

/* How many inner maps a check can go through in microseconds. */
#define SHORT_SEARCH_MAX 1024

void
legal_add(struct legaliser *legaliser, struct insn insn)
{
	insn.origin = legaliser->index;
	insns_add(legaliser->out, insn);
}

uint32_t
legal_label(struct legaliser *legaliser)
{
	return insns_new_labels(legaliser->out, 1);
}

uint32_t
legal_fault(struct legaliser *legaliser, const char *reason)
{
	uint32_t label = legal_label(legaliser);

	insns_add(&legaliser->faults, (struct insn){.code = OP_FAULT,
						    .imm = (uintptr_t)reason,
						    .origin = legaliser->index,
						    .target = label});
	return label;
}

uint8_t
legal_borrow(struct legaliser *legaliser)
{
	registers_t usable = REGISTERS_ALL & ~(insn_uses(legaliser->insn) |
					       insn_defines(legaliser->insn) | legaliser->borrowed);
	registers_t dead = usable & ~legaliser->live_after;
	uint8_t reg = __builtin_ctz(dead != 0 ? dead : usable);

	legaliser->borrowed |= REGISTER(reg);
	if (dead == 0) {
		legaliser->put_aside |= REGISTER(reg);
		legal_add(legaliser, insn_store(BPF_DW, R10, FRAME_WORD(aside, reg), reg));
	}
	return reg;
}

static void
take_back(struct legaliser *legaliser, registers_t registers)
{
	for (uint8_t reg = 0; reg < REGISTER_COUNT; reg++)
		if (registers & REGISTER(reg))
			legal_add(legaliser, insn_load(BPF_DW, reg, R10, FRAME_WORD(aside, reg)));
}

void
legal_give_back(struct legaliser *legaliser)
{
	take_back(legaliser, legaliser->put_aside);
	legaliser->borrowed = 0;
	legaliser->put_aside = 0;
}

static void
add_frame_address(struct legaliser *legaliser, uint8_t reg, int32_t offset)
{
	legal_add(legaliser, insn_alu(MOV64, reg, R10));
	if (offset != 0)
		legal_add(legaliser, insn_alu_imm(BPF_ALU64 | BPF_ADD, reg, offset));
}

uint8_t
legal_readable(struct legaliser *legaliser, uint8_t reg)
{
	if (reg != R10)
		return reg;
	reg = legal_borrow(legaliser);
	add_frame_address(legaliser, reg, FRAME_OFFSET(stack) + STACK_TOP(legaliser->insn->depth));
	return reg;
}

bool
legal_known_result(struct legaliser *legaliser)
{
	const struct fact *fact = legaliser->fact;
	struct insn constant = insn_constant(legaliser->insn->dst, fact->constant);

	constant.is_pointer = fact->result == RESULT_ADDRESS;
	if (fact->result == RESULT_IN_FRAME)
		add_frame_address(legaliser, legaliser->insn->dst, fact->constant);
	else if (fact->result != RESULT_COMPUTED)
		legal_add(legaliser, constant);
	return fact->result != RESULT_COMPUTED;
}

void
legal_branch(struct legaliser *legaliser, struct insn branch)
{
	registers_t put_aside = legaliser->put_aside;

	branch.target = put_aside == 0 ? legaliser->insn->target : legal_label(legaliser);
	legal_add(legaliser, branch);
	legal_give_back(legaliser);
	if (put_aside == 0)
		return;
	legal_add(legaliser, insn_jump(legaliser->index + 1));
	insns_place(legaliser->out, branch.target);
	take_back(legaliser, put_aside);
	legal_add(legaliser, insn_jump(legaliser->insn->target));
}

void
legal_call(struct legaliser *legaliser, xdp_helper_fn *function, unsigned int argument_count,
	   bool slow)
{
	struct insn call = insn_call((uintptr_t)function, argument_count);

	call.is_slow = slow;
	legal_add(legaliser, call);
}

void
legal_name_code(struct legaliser *legaliser, uint8_t scratch)
{
	legal_add(legaliser, insn_constant(scratch, (uintptr_t)legaliser->unit->compiled));
	legal_add(legaliser, insn_store(BPF_DW, R10, FRAME_OFFSET(code), scratch));
}

void
legal_call_aside(struct legaliser *legaliser, xdp_helper_fn *function, uint32_t argument,
		 const char *fault, bool slow)
{
	registers_t result = insn_defines(legaliser->insn);
	registers_t kept = legaliser->live_after & REGISTERS_SCRATCH & ~result;

	legal_give_back(legaliser);
	for (uint8_t reg = R0; reg <= R5; reg++)
		if (kept & REGISTER(reg))
			legal_add(legaliser, insn_store(BPF_DW, R10, FRAME_WORD(aside, reg), reg));
	if (fault != NULL)
		legal_name_code(legaliser, R0);
	legal_add(legaliser, insn_alu(MOV64, R1, R10));
	legal_add(legaliser, insn_constant(R2, argument));
	legal_call(legaliser, function, 2, slow);
	if (fault != NULL) {
		legal_add(legaliser, insn_load(BPF_W, R1, R10, FRAME_OFFSET(run.fault)));
		legal_add(legaliser,
			  insn_branch_imm(BPF_JNE, R1, 0, legal_fault(legaliser, fault)));
	}
	if (result & ~REGISTER(R0))
		legal_add(legaliser, insn_alu(MOV64, __builtin_ctz(result), R0));
	take_back(legaliser, kept);
}

static void
legalise_may_goto(struct legaliser *legaliser)
{
	uint8_t left = legal_borrow(legaliser);

	legal_add(legaliser, insn_load(BPF_DW, left, R10, FRAME_OFFSET(may_goto_left)));
	legal_add(legaliser, insn_alu_imm(BPF_ALU64 | BPF_ADD, left, -1));
	legal_add(legaliser, insn_store(BPF_DW, R10, FRAME_OFFSET(may_goto_left), left));
	legal_branch(legaliser, insn_branch_imm(BPF_JSLT, left, 0, 0));
}

/* The upper half of the result is for stops. */
static void
legalise_exit(struct legaliser *legaliser)
{
	struct number verdict = legaliser->fact->dst;

	if (number_is_constant(verdict))
		legal_add(legaliser, insn_constant(R0, (uint32_t)verdict.min));
	else if (!number_within(verdict, 0, UINT32_MAX))
		legal_add(legaliser, insn_alu(MOV32, R0, R0));
	legal_add(legaliser, (struct insn){.code = OP_EXIT});
}

static void
legalise_insn(struct legaliser *legaliser)
{
	const struct insn *insn = legaliser->insn;

	if (insn_has_class(insn, BPF_LDX) || insn_is_store(insn)) {
		legalise_access(legaliser);
		return;
	}
	if (legal_known_result(legaliser))
		return;
	switch (insn->code) {
	case OP_JUMP:
		legal_add(legaliser, *insn);
		break;
	case OP_EXIT:
		legalise_exit(legaliser);
		break;
	case OP_CALL:
		legalise_call(legaliser);
		break;
	case OP_FINAL_TAIL_CALL:
	case OP_NESTED_TAIL_CALL:
		legalise_tail_call(legaliser);
		break;
	case OP_CPU:
		legal_add(legaliser, insn_load(BPF_W, insn->dst, R10, FRAME_OFFSET(run.cpu)));
		break;
	case OP_SAVE:
		if (legaliser->restored[insn->imm])
			legal_add(legaliser,
				  insn_store(BPF_DW, R10, FRAME_OFFSET(stack) + insn->off,
					     insn->src));
		break;
	case OP_RESTORE:
		legal_add(legaliser,
			  insn_load(BPF_DW, insn->dst, R10, FRAME_OFFSET(stack) + insn->off));
		break;
	case OP_MAY_GOTO:
		legalise_may_goto(legaliser);
		break;
	case OP_LEAVE:
		break;
	default:
		if (insn_is_alu(insn))
			legalise_arithmetic(legaliser);
		else
			legalise_comparison(legaliser);
	}
}

static bool
has_many_inner_maps(const struct xdp_code *code)
{
	uint64_t count = 0;

	for (uint32_t i = 0; i < code->map_count; i++)
		if (code->maps[i]->inner != NULL)
			count += code->maps[i]->shape.max_entries;
	return count > SHORT_SEARCH_MAX;
}

/* Finds what later instructions need of earlier ones. */
static void
plan(struct legaliser *legaliser)
{
	const struct unit *unit = legaliser->unit;
	uint8_t slots = 0;

	for (uint32_t i = 0; i < unit->insns.count; i++) {
		const struct insn *insn = &unit->insns.at[i];
		const struct fact *fact = &unit->facts[i];

		if (!fact->reached || fact->fault != NULL)
			continue;
		if (insn->code == OP_RESTORE && fact->result == RESULT_COMPUTED &&
		    (unit->live[i + 1] & REGISTER(insn->dst)))
			legaliser->restored[insn->imm] = true;
		if ((insn_has_class(insn, BPF_LDX) || insn_is_store(insn)) &&
		    fact->access.check == CHECK_OBJECT && fact->access.site != 0 &&
		    legaliser->base_slots[fact->access.site - 1] == 0 && slots < FRAME_BASES_MAX)
			legaliser->base_slots[fact->access.site - 1] = ++slots;
	}
}

/* Makes true what the verifier assumed, and hides what earlier programs left on the stack. */
static void
add_prologue(struct legaliser *legaliser)
{
	const struct unit *unit = legaliser->unit;

	for (uint32_t word = 0; word < STACKS_SIZE / 8; word++)
		if (unit->zeroed_words[word / 64] >> (word % 64) & 1)
			legal_add(legaliser,
				  insn_store_imm(BPF_DW, R10, FRAME_WORD(stack, word), 0));
	if (unit->counts_loops)
		legal_add(legaliser,
			  insn_store_imm(BPF_DW, R10, FRAME_OFFSET(may_goto_left), MAY_GOTO_TURNS));
	for (uint8_t reg = 0; reg < REGISTER_COUNT; reg++)
		legal_add(legaliser, reg == R1 ? insn_alu(MOV64, R1, R10) : insn_constant(reg, 0));
}

static void
legalise_all(struct legaliser *legaliser)
{
	const struct unit *unit = legaliser->unit;

	insns_new_labels(legaliser->out, unit->insns.count);
	plan(legaliser);
	add_prologue(legaliser);
	for (uint32_t i = 0; i < unit->insns.count; i++) {
		legaliser->index = i;
		legaliser->insn = &unit->insns.at[i];
		legaliser->fact = &unit->facts[i];
		legaliser->live_after = flow_live_after(&unit->insns, unit->live, i);
		insns_place(legaliser->out, i);
		if (!legaliser->fact->reached)
			continue;
		if (legaliser->fact->fault != NULL)
			legal_add(legaliser,
				  insn_jump(legal_fault(legaliser, legaliser->fact->fault)));
		else
			legalise_insn(legaliser);
		legal_give_back(legaliser);
	}
	for (uint32_t i = 0; i < legaliser->faults.count; i++) {
		insns_place(legaliser->out, legaliser->faults.at[i].target);
		insns_add(legaliser->out, legaliser->faults.at[i]);
	}
}

int
unit_legalise(struct unit *unit)
{
	struct legaliser legaliser = {
		.unit = unit,
		.out = &unit->lowered,
		.searches_long = has_many_inner_maps(&unit->compiled->code),
		.base_slots = calloc(unit->insns.count, sizeof(*legaliser.base_slots)),
		.restored = calloc(unit->save_count + 1, sizeof(*legaliser.restored)),
	};

	if (legaliser.base_slots != NULL && legaliser.restored != NULL)
		legalise_all(&legaliser);
	else
		unit->lowered.failed = true;
	unit->lowered.failed |= legaliser.faults.failed;
	free(legaliser.base_slots);
	free(legaliser.restored);
	insns_free(&legaliser.faults);
	return insns_finish(&unit->lowered);
}
