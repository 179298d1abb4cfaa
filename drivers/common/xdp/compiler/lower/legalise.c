/* SPDX-License-Identifier: BSD-3-Clause */

#include "xdp/compiler/lower/legalise.h"

#include <stdlib.h>

#include "xdp/base/error.h"
#include "xdp/compiler/ir/flow.h"
#include "xdp/maps/map.h"

/* As in the kernel. */
#define MAY_GOTO_TURNS (1 << 23)

/* How many inner maps a check can go through in microseconds. */
#define SHORT_SEARCH_MAX 1024

void
legalise_add(struct legaliser *legaliser, struct insn insn)
{
	insn.origin = legaliser->index;
	insns_add(legaliser->out, insn);
}

uint32_t
legalise_label(struct legaliser *legaliser)
{
	return insns_new_labels(legaliser->out, 1);
}

uint32_t
legalise_fault(struct legaliser *legaliser, const char *reason)
{
	uint32_t label = legalise_label(legaliser);

	insns_add(&legaliser->faults, (struct insn){.code = OP_FAULT,
						    .imm = (uintptr_t)reason,
						    .origin = legaliser->index,
						    .target = label});
	return label;
}

uint8_t
legalise_borrow(struct legaliser *legaliser)
{
	registers_t usable = REGISTERS_ALL & ~(insn_uses(legaliser->insn) |
					       insn_defines(legaliser->insn) | legaliser->borrowed);
	registers_t dead = usable & ~legaliser->live_after;
	uint8_t reg = __builtin_ctz(dead != 0 ? dead : usable);

	legaliser->borrowed |= REGISTER(reg);
	if (dead == 0) {
		legaliser->put_aside |= REGISTER(reg);
		legalise_add(legaliser, insn_store(BPF_DW, R10, VM_WORD(aside, reg), reg));
	}
	return reg;
}

void
legalise_set_aside(struct legaliser *legaliser, registers_t registers)
{
	for (uint8_t reg = 0; reg < REGISTER_COUNT; reg++)
		if (registers & REGISTER(reg))
			legalise_add(legaliser, insn_store(BPF_DW, R10, VM_WORD(aside, reg), reg));
}

void
legalise_take_back(struct legaliser *legaliser, registers_t registers)
{
	for (uint8_t reg = 0; reg < REGISTER_COUNT; reg++)
		if (registers & REGISTER(reg))
			legalise_add(legaliser, insn_load(BPF_DW, reg, R10, VM_WORD(aside, reg)));
}

void
legalise_give_back(struct legaliser *legaliser)
{
	legalise_take_back(legaliser, legaliser->put_aside);
	legaliser->borrowed = 0;
	legaliser->put_aside = 0;
}

void
legalise_sum(struct legaliser *legaliser, uint8_t reg, uint8_t base, int32_t offset)
{
	legalise_add(legaliser, insn_alu(MOV64, reg, base));
	if (offset != 0)
		legalise_add(legaliser, insn_alu_imm(BPF_ALU64 | BPF_ADD, reg, offset));
}

uint8_t
legalise_readable(struct legaliser *legaliser, uint8_t reg)
{
	if (reg != R10)
		return reg;
	reg = legalise_borrow(legaliser);
	legalise_sum(legaliser, reg, R10, VM_OFFSET(stack) + STACK_TOP(legaliser->insn->depth));
	return reg;
}

bool
legalise_known_result(struct legaliser *legaliser)
{
	const struct fact *fact = legaliser->fact;

	if (fact->result == RESULT_IN_VM)
		legalise_sum(legaliser, legaliser->insn->dst, R10, fact->constant);
	else if (fact->result != RESULT_COMPUTED)
		legalise_add(legaliser, insn_constant(legaliser->insn->dst, fact->constant));
	return fact->result != RESULT_COMPUTED;
}

void
legalise_branch(struct legaliser *legaliser, struct insn branch)
{
	registers_t put_aside = legaliser->put_aside;

	branch.target = put_aside == 0 ? legaliser->insn->target : legalise_label(legaliser);
	legalise_add(legaliser, branch);
	legalise_give_back(legaliser);
	if (put_aside == 0)
		return;

	uint32_t next = legalise_label(legaliser);

	legalise_add(legaliser, insn_jump(next));
	insns_place(legaliser->out, branch.target);
	legalise_take_back(legaliser, put_aside);
	legalise_add(legaliser, insn_jump(legaliser->insn->target));
	insns_place(legaliser->out, next);
}

void
legalise_native_call(struct legaliser *legaliser, xdp_helper_fn *function,
		     unsigned int argument_count, bool slow)
{
	struct insn call = insn_call((uintptr_t)function, argument_count);

	call.is_slow = slow;
	legalise_add(legaliser, call);
}

void
legalise_name_code(struct legaliser *legaliser, uint8_t scratch)
{
	legalise_add(legaliser, insn_constant(scratch, (uintptr_t)legaliser->unit->compiled));
	legalise_add(legaliser, insn_store(BPF_DW, R10, VM_OFFSET(code), scratch));
}

static registers_t
kept_across_call(const struct legaliser *legaliser)
{
	return legaliser->live_after & REGISTERS_SCRATCH & ~insn_defines(legaliser->insn);
}

void
legalise_before_call(struct legaliser *legaliser)
{
	legalise_give_back(legaliser);
	legalise_set_aside(legaliser, kept_across_call(legaliser));
}

void
legalise_after_call(struct legaliser *legaliser)
{
	registers_t result = insn_defines(legaliser->insn);

	if (result & ~REGISTER(R0))
		legalise_add(legaliser, insn_alu(MOV64, __builtin_ctz(result), R0));
	legalise_take_back(legaliser, kept_across_call(legaliser));
}

void
legalise_call_aside(struct legaliser *legaliser, xdp_helper_fn *function, uint32_t argument,
		    const char *fault, bool slow)
{
	legalise_before_call(legaliser);
	if (fault != NULL)
		legalise_name_code(legaliser, R0);
	legalise_add(legaliser, insn_alu(MOV64, R1, R10));
	legalise_add(legaliser, insn_constant(R2, argument));
	legalise_native_call(legaliser, function, 2, slow);
	if (fault != NULL) {
		legalise_add(legaliser, insn_load(BPF_W, R1, R10, VM_OFFSET(run.fault)));
		legalise_add(legaliser,
			     insn_branch_imm(BPF_JNE, R1, 0, legalise_fault(legaliser, fault)));
	}
	legalise_after_call(legaliser);
}

static void
legalise_may_goto(struct legaliser *legaliser)
{
	int32_t counter = VM_WORD(may_goto_left, legaliser->insn->depth);
	uint8_t left = legalise_borrow(legaliser);

	legalise_add(legaliser, insn_load(BPF_DW, left, R10, counter));
	legalise_add(legaliser, insn_alu_imm(BPF_ALU64 | BPF_ADD, left, -1));
	legalise_add(legaliser, insn_store(BPF_DW, R10, counter, left));
	legalise_branch(legaliser, insn_branch_imm(BPF_JSLT, left, 0, 0));
}

/* The upper half of the result is for stops. */
static void
legalise_exit(struct legaliser *legaliser)
{
	struct number verdict = legaliser->fact->dst;

	if (number_is_constant(verdict))
		legalise_add(legaliser, insn_constant(R0, (uint32_t)verdict.min));
	else if (!number_within(verdict, 0, UINT32_MAX))
		legalise_add(legaliser, insn_alu(MOV32, R0, R0));
	legalise_add(legaliser, (struct insn){.code = OP_EXIT});
}

static void
legalise_insn(struct legaliser *legaliser)
{
	const struct insn *insn = legaliser->insn;

	if (insn_has_class(insn, BPF_LDX) || insn_is_store(insn)) {
		legalise_access(legaliser);
		return;
	}
	if (legalise_known_result(legaliser))
		return;
	switch (insn->code) {
	case OP_JUMP:
		legalise_add(legaliser, *insn);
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
		legalise_add(legaliser, insn_load(BPF_W, insn->dst, R10, VM_OFFSET(run.cpu)));
		break;
	case OP_SAVE:
		if (legaliser->restored[insn->imm] || unit_is_audited(legaliser->unit))
			legalise_add(
				legaliser,
				insn_store(BPF_DW, R10, VM_OFFSET(stack) + insn->off, insn->src));
		break;
	case OP_RESTORE:
		legalise_add(legaliser,
			     insn_load(BPF_DW, insn->dst, R10, VM_OFFSET(stack) + insn->off));
		break;
	case OP_MAY_GOTO:
		legalise_may_goto(legaliser);
		break;
	case OP_START_TURNS:
		legalise_add(legaliser,
			     insn_store_imm(BPF_DW, R10, VM_WORD(may_goto_left, insn->depth),
					    MAY_GOTO_TURNS));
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

void
legalise_plainly(struct legaliser *legaliser)
{
	if (legaliser->fact->fault != NULL)
		legalise_add(legaliser,
			     insn_jump(legalise_fault(legaliser, legaliser->fact->fault)));
	else
		legalise_insn(legaliser);
	legalise_give_back(legaliser);
}

bool
unit_searches_long(const struct unit *unit)
{
	const struct xdp_code *code = &unit->compiled->code;
	uint64_t count = 0;

	for (uint32_t i = 0; i < code->map_count; i++)
		if (code->maps[i]->inner != NULL)
			count += code->maps[i]->attr.max_entries;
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
		    legaliser->base_slots[fact->access.site - 1] == 0 && slots < VM_BASES_MAX)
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
			legalise_add(legaliser,
				     insn_store_imm(BPF_DW, R10, VM_WORD(stack, word), 0));
	for (uint8_t reg = 0; reg < REGISTER_COUNT; reg++)
		legalise_add(legaliser,
			     reg == R1 ? insn_alu(MOV64, R1, R10) : insn_constant(reg, 0));
}

static void
add_audit(struct legaliser *legaliser, uint32_t failed)
{
	registers_t live = legaliser->unit->live[legaliser->index];

	legalise_set_aside(legaliser, live);
	legalise_name_code(legaliser, R0);
	legalise_add(legaliser, insn_alu(MOV64, R1, R10));
	legalise_add(legaliser, insn_constant(R2, legaliser->index));
	legalise_native_call(legaliser, legaliser->unit->source->audit->check, 2, false);
	legalise_add(legaliser, insn_branch_imm(BPF_JNE, R0, 0, failed));
	legalise_take_back(legaliser, live & REGISTERS_SCRATCH);
}

static void
legalise_all(struct legaliser *legaliser)
{
	const struct unit *unit = legaliser->unit;

	insns_new_labels(legaliser->out, unit->insns.count);
	plan(legaliser);
	add_prologue(legaliser);
	if (unit->source->witness_of != NULL)
		legalise_witness_begin(legaliser);

	uint32_t audit_failed =
		unit_is_audited(unit) ? legalise_fault(legaliser, "is stopped by its audit") : 0;

	for (uint32_t i = 0; i < unit->insns.count; i++) {
		legaliser->index = i;
		legaliser->insn = &unit->insns.at[i];
		legaliser->fact = &unit->facts[i];
		legaliser->live_after = flow_live_after(&unit->insns, unit->live, i);
		insns_place(legaliser->out, i);
		if (!legaliser->fact->reached)
			continue;
		if (unit_is_audited(unit))
			add_audit(legaliser, audit_failed);
		if (unit->source->witness_of != NULL)
			legalise_as_witness(legaliser);
		else
			legalise_plainly(legaliser);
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
		.searches_long = unit_searches_long(unit),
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
	free(legaliser.choices);
	free(legaliser.is_target);
	insns_free(&legaliser.faults);
	return insns_finish(&unit->lowered);
}
