/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * Turns a program and its functions into one list without local calls. Each call site gets a copy
 * of its callee, so the verifier sees it with that site's arguments; a helper that takes a
 * callback becomes a loop.
 */

#include <errno.h>
#include <stdlib.h>

#include "xdp/base/error.h"
#include "xdp/compiler/inline.h"
#include "xdp/compiler/ir/flow.h"
#include "xdp/helpers/table.h"
#include "xdp/maps/helpers.h"
#include "xdp/helpers/timer.h"

#define LOOP_TURNS_MAX (1 << 23)

struct mark {
	uint32_t function_end; /* where a function starts, else 0 */
	registers_t function_defines;
	bool function_has_may_goto;
	bool is_jump_target;
	bool is_second_half;   /* of a wide load */
	bool is_passed_around; /* a function whose address does not go straight to a helper */
};

struct inliner {
	struct unit *unit;
	const struct xdp_source *source;
	struct mark *marks;
	uint32_t chain[CALL_DEPTH_MAX]; /* the function being copied at each depth */
	uint32_t depth;
	uint32_t pc;
	uint64_t work;
};

static int copy_function(struct inliner *inliner, uint32_t start, uint32_t return_label);

static int
refuse(const struct inliner *inliner, uint32_t pc, const char *reason)
{
	char text[XDP_ERROR_SIZE];

	unit_describe_source(inliner->unit, pc, reason, text, sizeof(text));
	return xdp_fail(EINVAL, "%s", text);
}

static bool
is_callback_address(const struct bpf_insn *raw)
{
	return raw->code == OP_CONSTANT && raw->src_reg == BPF_PSEUDO_FUNC;
}

static bool
refers_to_function(const struct bpf_insn *raw)
{
	return is_callback_address(raw) ||
	       (raw->code == OP_CALL && raw->src_reg == BPF_PSEUDO_CALL);
}

/* Where a jump, a call or a callback's address points. */
static int64_t
destination(const struct bpf_insn *raw, uint32_t pc)
{
	bool far = refers_to_function(raw) || raw->code == (BPF_JMP32 | BPF_JA);

	return (int64_t)pc + 1 + (far ? raw->imm : raw->off);
}

/* The plain meaning of an instruction: references and the second half of a wide load aside. */
static struct insn
widen(const struct bpf_insn *raw)
{
	if (raw->code == (BPF_JMP32 | BPF_JA) || raw->code == OP_JUMP)
		return insn_jump(0);
	if (raw->code == (BPF_JMP | BPF_JCOND))
		return (struct insn){.code = OP_MAY_GOTO};
	return insn_from_bpf(raw);
}

static int
find_functions(struct inliner *inliner)
{
	const struct xdp_source *source = inliner->source;
	struct mark *marks = inliner->marks;

	marks[0].function_end = source->insn_count;
	for (uint32_t pc = 0; pc < source->insn_count; pc++) {
		const struct bpf_insn *raw = &source->insns[pc];
		const char *error = source_syntax_error(source, pc);
		int64_t callee = destination(raw, pc);

		if (error != NULL)
			return refuse(inliner, pc, error);
		if (refers_to_function(raw)) {
			if (callee < 0 || callee >= source->insn_count)
				return refuse(inliner, pc,
					      "refers to a function that it does not hold");
			marks[callee].function_end = source->insn_count;
		}
		if (raw->code == OP_CONSTANT)
			marks[++pc].is_second_half = true;
	}
	for (uint32_t pc = source->insn_count, end = pc; pc-- > 0;) {
		if (marks[pc].function_end != 0) {
			marks[pc].function_end = end;
			end = pc;
		}
	}
	return 0;
}

static bool
takes_callback(const struct bpf_insn *raw)
{
	return raw->code == OP_CALL && raw->src_reg == 0 &&
	       (raw->imm == BPF_FUNC_loop || raw->imm == BPF_FUNC_for_each_map_elem);
}

/* Whether the address loaded at `pc` reaches only a call where find_sole_callback() sees it. */
static bool
goes_straight_to_helper(const struct inliner *inliner, uint32_t pc, uint32_t end)
{
	const struct bpf_insn *raw = inliner->source->insns;

	if (raw[pc].dst_reg != R2)
		return false;
	for (pc += 2; pc < end && !inliner->marks[pc].is_jump_target;
	     pc += 1 + (raw[pc].code == OP_CONSTANT)) {
		struct insn insn = widen(&raw[pc]);

		if (insn.code == OP_CALL)
			return takes_callback(&raw[pc]);
		if (insn_has_target(&insn) ||
		    ((insn_uses(&insn) | insn_defines(&insn)) & REGISTER(R2)))
			return false;
	}
	return false;
}

static int
survey_function(struct inliner *inliner, uint32_t start)
{
	struct mark *marks = inliner->marks;
	uint32_t end = marks[start].function_end;

	if (marks[start].is_second_half)
		return refuse(inliner, start, "calls into the middle of an instruction");
	for (uint32_t pc = start; pc < end; pc++) {
		if (marks[pc].is_second_half)
			continue;

		struct insn insn = widen(&inliner->source->insns[pc]);
		int64_t target = destination(&inliner->source->insns[pc], pc);

		marks[start].function_defines |= insn_defines(&insn);
		marks[start].function_has_may_goto |= insn.code == OP_MAY_GOTO;
		if (!insn_has_target(&insn))
			continue;
		if (target < start || target >= end || marks[target].is_second_half)
			return refuse(inliner, pc,
				      "jumps out of its function, or into an instruction");
		marks[target].is_jump_target = true;
	}
	for (uint32_t pc = start; pc < end; pc++) {
		const struct bpf_insn *raw = &inliner->source->insns[pc];

		if (!marks[pc].is_second_half && is_callback_address(raw) &&
		    !goes_straight_to_helper(inliner, pc, end))
			marks[destination(raw, pc)].is_passed_around = true;
	}
	return 0;
}

static void
add(struct inliner *inliner, struct insn insn)
{
	insn.origin = inliner->pc;
	insn.depth = inliner->depth;
	insns_add(&inliner->unit->insns, insn);
}

static void
add_refusal(struct inliner *inliner, enum refusal kind, uintptr_t detail)
{
	add(inliner, (struct insn){.code = OP_REFUSE, .off = kind, .imm = detail});
}

/* An OP_SAVE or OP_RESTORE. `saves` numbers the slots of one call site. */
static void
add_hidden(struct inliner *inliner, uint16_t code, uint8_t reg, int slot, uint32_t saves)
{
	add(inliner, (struct insn){.code = code,
				   .dst = reg,
				   .src = reg,
				   .off = HIDDEN_OFFSET(inliner->depth, slot),
				   .imm = saves + slot});
}

static uint32_t
number_saves(struct inliner *inliner)
{
	inliner->unit->save_count += HIDDEN_SLOT_COUNT;
	return inliner->unit->save_count - HIDDEN_SLOT_COUNT;
}

static void
add_callee_saved(struct inliner *inliner, uint16_t code, uint32_t callee, uint32_t saves)
{
	for (uint8_t reg = R6; reg <= R9; reg++)
		if (inliner->marks[callee].function_defines & REGISTER(reg))
			add_hidden(inliner, code, reg, HIDDEN_R6 + reg - R6, saves);
}

static const char *
call_error(const struct inliner *inliner, uint32_t callee)
{
	for (uint32_t depth = 0; depth <= inliner->depth; depth++)
		if (inliner->chain[depth] == callee)
			return "is recursive";
	if (inliner->depth + 1 == CALL_DEPTH_MAX)
		return "nests its calls more than " RTE_STR(CALL_DEPTH_MAX) " deep";
	return NULL;
}

/* The present depth now belongs to the function at `start`. */
static void
enter(struct inliner *inliner, uint32_t start)
{
	struct compiled *compiled = inliner->unit->compiled;

	inliner->chain[inliner->depth] = start;
	compiled->stack_size = RTE_MAX(compiled->stack_size, STACK_TOP(inliner->depth));
}

/* The callee alone. Its caller's r6 to r9 must be saved. */
static int
add_body(struct inliner *inliner, uint32_t callee)
{
	const char *error = call_error(inliner, callee);

	if (error != NULL) {
		add_refusal(inliner, REFUSAL_REASON, (uintptr_t)error);
		return 0;
	}

	uint32_t call_pc = inliner->pc;
	uint32_t return_label = insns_new_labels(&inliner->unit->insns, 1);

	inliner->depth++;

	int result = copy_function(inliner, callee, return_label);

	inliner->pc = call_pc;
	insns_place(&inliner->unit->insns, return_label);
	add(inliner, (struct insn){.code = OP_LEAVE});
	inliner->depth--;
	return result;
}

static int
add_local_call(struct inliner *inliner, uint32_t callee)
{
	uint32_t saves = number_saves(inliner);

	add_callee_saved(inliner, OP_SAVE, callee, saves);

	int result = add_body(inliner, callee);

	add_callee_saved(inliner, OP_RESTORE, callee, saves);
	return result;
}

static void
add_helper_call(struct inliner *inliner, const struct xdp_helper *helper)
{
	struct insn call = insn_call((uintptr_t)helper, 0);

	if (helper->call == NULL) {
		add_refusal(inliner, REFUSAL_HELPER, (uintptr_t)helper->name);
		return;
	}
	inliner->unit->counts_loops |= (helper->flags & XDP_HELPER_COUNTS_LOOP) != 0;
	for (int i = 0; i < XDP_HELPER_ARGS; i++)
		if (helper->args[i].kind != XDP_ARG_NONE && helper->args[i].kind != XDP_ARG_RUN)
			call.off |= REGISTER(R1 + i);
	add(inliner, call);
}

/* Adds the loop of a helper around `callback`. r0 gets the number of turns made. */
typedef int turns_fn(struct inliner *inliner, uint32_t callback);

/* For bpf_loop. r1 is at least 1. */
static int
add_counted_turns(struct inliner *inliner, uint32_t callback)
{
	struct insns *out = &inliner->unit->insns;
	uint32_t turn = insns_new_labels(out, 2);
	uint32_t finished = turn + 1;
	uint32_t saves = number_saves(inliner);

	add_callee_saved(inliner, OP_SAVE, callback, saves);
	add_hidden(inliner, OP_SAVE, R1, HIDDEN_LOOP_COUNT, saves);
	add_hidden(inliner, OP_SAVE, R3, HIDDEN_LOOP_CONTEXT, saves);
	add(inliner, insn_constant(R1, 0));
	insns_place(out, turn);
	add_hidden(inliner, OP_SAVE, R1, HIDDEN_LOOP_INDEX, saves);
	add_hidden(inliner, OP_RESTORE, R2, HIDDEN_LOOP_CONTEXT, saves);

	int result = add_body(inliner, callback);

	add_hidden(inliner, OP_RESTORE, R1, HIDDEN_LOOP_INDEX, saves);
	add(inliner, insn_alu_imm(BPF_ALU64 | BPF_ADD, R1, 1));
	add(inliner, insn_branch_imm(BPF_JNE, R0, 0, finished));
	add_hidden(inliner, OP_RESTORE, R2, HIDDEN_LOOP_COUNT, saves);
	add(inliner, insn_branch(BPF_JLT, R1, R2, turn));
	insns_place(out, finished);
	add(inliner, insn_alu(MOV64, R0, R1));
	add_callee_saved(inliner, OP_RESTORE, callback, saves);
	return result;
}

static void
add_map_and_key(struct inliner *inliner, uint32_t saves)
{
	add_hidden(inliner, OP_RESTORE, R1, HIDDEN_WALK_MAP, saves);
	add(inliner, insn_alu(MOV64, R2, R10));
	add(inliner, insn_alu_imm(BPF_ALU64 | BPF_ADD, R2, -STACK_SIZE));
}

/* Goes to `end` after the last entry. Otherwise r1 to r3 are the map, the key and the value. */
static void
add_next_entry(struct inliner *inliner, uint32_t saves, uint32_t end)
{
	uint32_t again = insns_new_labels(&inliner->unit->insns, 1);

	insns_place(&inliner->unit->insns, again);
	add_map_and_key(inliner, saves);
	add_hidden(inliner, OP_RESTORE, R3, HIDDEN_WALK_CURSOR, saves);
	add_helper_call(inliner, &xdp_helper_map_walk);
	add(inliner, insn_branch_imm(BPF_JEQ, R0, 0, end));
	add_hidden(inliner, OP_SAVE, R0, HIDDEN_WALK_CURSOR, saves);
	add_map_and_key(inliner, saves);
	add_helper_call(inliner, &xdp_helper_map_lookup_elem);
	/* Another CPU may have deleted it meanwhile. */
	add(inliner, insn_branch_imm(BPF_JEQ, R0, 0, again));
	add(inliner, insn_alu(MOV64, R3, R0));
	add_map_and_key(inliner, saves);
}

/* For bpf_for_each_map_elem. It takes a call depth of its own, whose stack holds the key. */
static int
add_walk_turns(struct inliner *inliner, uint32_t callback)
{
	const char *error = call_error(inliner, callback);

	if (error != NULL) {
		add_refusal(inliner, REFUSAL_REASON, (uintptr_t)error);
		return 0;
	}

	struct insns *out = &inliner->unit->insns;
	uint32_t turn = insns_new_labels(out, 2);
	uint32_t finished = turn + 1;
	uint32_t saves = number_saves(inliner);

	inliner->depth++;
	enter(inliner, inliner->chain[inliner->depth - 1]);
	add_callee_saved(inliner, OP_SAVE, callback, saves);
	add_hidden(inliner, OP_SAVE, R1, HIDDEN_WALK_MAP, saves);
	add_hidden(inliner, OP_SAVE, R3, HIDDEN_LOOP_CONTEXT, saves);
	add(inliner, insn_constant(R1, 0));
	add_hidden(inliner, OP_SAVE, R1, HIDDEN_WALK_CURSOR, saves);
	add_hidden(inliner, OP_SAVE, R1, HIDDEN_LOOP_INDEX, saves);
	insns_place(out, turn);
	add_next_entry(inliner, saves, finished);
	add_hidden(inliner, OP_RESTORE, R4, HIDDEN_LOOP_CONTEXT, saves);

	int result = add_body(inliner, callback);

	add_hidden(inliner, OP_RESTORE, R1, HIDDEN_LOOP_INDEX, saves);
	add(inliner, insn_alu_imm(BPF_ALU64 | BPF_ADD, R1, 1));
	add_hidden(inliner, OP_SAVE, R1, HIDDEN_LOOP_INDEX, saves);
	add(inliner, insn_branch_imm(BPF_JEQ, R0, 0, turn));
	insns_place(out, finished);
	add_hidden(inliner, OP_RESTORE, R0, HIDDEN_LOOP_INDEX, saves);
	add_callee_saved(inliner, OP_RESTORE, callback, saves);
	add(inliner, (struct insn){.code = OP_LEAVE});
	inliner->depth--;
	return result;
}

static int
offer_callback(struct inliner *inliner, turns_fn *add_turns, uint32_t callback, uint32_t done)
{
	uint32_t other_callback = insns_new_labels(&inliner->unit->insns, 1);

	add(inliner, insn_branch_imm(BPF_JNE, R2, callback, other_callback));

	int result = add_turns(inliner, callback);

	add(inliner, insn_jump(done));
	insns_place(&inliner->unit->insns, other_callback);
	return result;
}

/* The instruction that loads r2 with a callback on the only way to the call, or 0. */
static uint32_t
find_sole_callback(const struct inliner *inliner)
{
	const struct bpf_insn *raw = inliner->source->insns;
	uint32_t start = inliner->chain[inliner->depth];

	for (uint32_t pc = inliner->pc; pc > start && !inliner->marks[pc].is_jump_target;) {
		pc -= 1 + inliner->marks[pc - 1].is_second_half;

		struct insn insn = widen(&raw[pc]);

		if (insn_defines(&insn) & REGISTER(R2))
			return is_callback_address(&raw[pc]) ? destination(&raw[pc], pc) : 0;
	}
	return 0;
}

/* Offers every callback whose address may have come here; the verifier drops the others. */
static int
offer_all_callbacks(struct inliner *inliner, turns_fn *add_turns, uint32_t done)
{
	int result = 0;

	for (uint32_t start = 0; start < inliner->source->insn_count && result == 0;
	     start = inliner->marks[start].function_end) {
		inliner->work++;
		if (inliner->marks[start].is_passed_around && call_error(inliner, start) == NULL)
			result = offer_callback(inliner, add_turns, start, done);
	}
	return result;
}

static int
add_callback_helper(struct inliner *inliner, int32_t id)
{
	turns_fn *add_turns = id == BPF_FUNC_loop ? add_counted_turns : add_walk_turns;
	uint32_t done = insns_new_labels(&inliner->unit->insns, 1);
	uint32_t callback = find_sole_callback(inliner);

	inliner->unit->counts_loops = true;
	add(inliner, insn_constant(R0, -EINVAL));
	add(inliner, insn_branch_imm(BPF_JNE, R4, 0, done));
	if (id == BPF_FUNC_loop) {
		add(inliner, insn_alu(MOV32, R1, R1));
		add(inliner, insn_constant(R0, -E2BIG));
		add(inliner, insn_branch_imm(BPF_JGT, R1, LOOP_TURNS_MAX, done));
		add(inliner, insn_constant(R0, 0));
		add(inliner, insn_branch_imm(BPF_JEQ, R1, 0, done));
	}

	int result = callback != 0 ? offer_callback(inliner, add_turns, callback, done)
				   : offer_all_callbacks(inliner, add_turns, done);

	add(inliner,
	    (struct insn){.code = OP_FAULT,
			  .imm = (uintptr_t)"passes something else where a callback is due"});
	insns_place(&inliner->unit->insns, done);
	return result;
}

static int
add_call(struct inliner *inliner, const struct bpf_insn *raw, uint32_t return_label)
{
	const struct xdp_helper *helper;

	if (raw->src_reg == BPF_PSEUDO_CALL)
		return add_local_call(inliner, destination(raw, inliner->pc));
	if (raw->src_reg != 0) {
		const char *symbol = inliner->source->symbols[raw->imm];

		if (raw->src_reg == XDP_PSEUDO_REFUSAL)
			add_refusal(inliner, REFUSAL_REASON, (uintptr_t)symbol);
		else if ((helper = xdp_kfunc_by_name(symbol)) == NULL)
			add_refusal(inliner, REFUSAL_KERNEL_FUNCTION, (uintptr_t)symbol);
		else
			add_helper_call(inliner, helper);
	} else if (takes_callback(raw)) {
		return add_callback_helper(inliner, raw->imm);
	} else if (raw->imm == BPF_FUNC_get_smp_processor_id) {
		add(inliner, (struct insn){.code = OP_CPU, .dst = R0});
	} else if (raw->imm == BPF_FUNC_tail_call) {
		add(inliner, (struct insn){.code = inliner->depth == 0 ? OP_FINAL_TAIL_CALL
								       : OP_NESTED_TAIL_CALL,
					   .target = return_label});
	} else if ((helper = xdp_helper_by_id(raw->imm)) == NULL) {
		add_refusal(inliner, REFUSAL_UNKNOWN_HELPER, (uint32_t)raw->imm);
	} else {
		add_helper_call(inliner, helper);
	}
	return 0;
}

static void
add_wide_load(struct inliner *inliner, const struct bpf_insn *raw)
{
	struct insn insn = insn_constant(raw->dst_reg,
					 (uint64_t)(uint32_t)raw[1].imm << 32 | (uint32_t)raw->imm);

	if (raw->src_reg == BPF_PSEUDO_FUNC) {
		insn.imm = destination(raw, inliner->pc);
	} else if (raw->src_reg != 0) {
		insn.code = raw->src_reg == BPF_PSEUDO_MAP_IDX ? OP_MAP : OP_MAP_VALUE;
		insn.imm = (uintptr_t)inliner->source->maps[raw->imm];
		insn.off = raw[1].imm;
	}
	add(inliner, insn);
}

/* Older instruction sets extend with two shifts, in between which a range would be lost. */
static bool
add_extension(struct inliner *inliner, const struct bpf_insn *raw, uint32_t end)
{
	if (raw->code != (BPF_ALU64 | BPF_LSH) || raw->imm != 32 || inliner->pc + 1 == end ||
	    inliner->marks[inliner->pc + 1].is_jump_target || raw[1].dst_reg != raw->dst_reg ||
	    raw[1].imm != 32)
		return false;

	/* Reading past a copy leaves that copy dead. */
	bool follows_copy = inliner->pc > inliner->chain[inliner->depth] &&
			    !inliner->marks[inliner->pc].is_jump_target &&
			    raw[-1].code == (MOV64 | BPF_X) && raw[-1].off == 0 &&
			    raw[-1].dst_reg == raw->dst_reg;

	if (raw[1].code == (BPF_ALU64 | BPF_RSH))
		add(inliner,
		    insn_alu(MOV32, raw->dst_reg, follows_copy ? raw[-1].src_reg : raw->dst_reg));
	else if (raw[1].code == (BPF_ALU64 | BPF_ARSH))
		add(inliner, (struct insn){.code = MOV64 | BPF_X,
					   .dst = raw->dst_reg,
					   .src = raw->dst_reg,
					   .off = 32});
	else
		return false;
	return true;
}

static bool
writes_r10(const struct insn *insn)
{
	if (insn_is_atomic(insn))
		return (insn->imm & BPF_FETCH) && insn->imm != BPF_CMPXCHG && insn->src == R10;
	return insn_is_pure(insn) && insn->dst == R10;
}

static int
copy_function(struct inliner *inliner, uint32_t start, uint32_t return_label)
{
	struct unit *unit = inliner->unit;
	uint32_t end = inliner->marks[start].function_end;
	uint32_t labels = insns_new_labels(&unit->insns, end - start);
	int result = 0;

	enter(inliner, start);
	if (inliner->marks[start].function_has_may_goto) {
		unit->counts_loops = true;
		add(inliner, (struct insn){.code = OP_START_TURNS});
	}
	for (uint32_t pc = start; pc < end && result == 0; pc++) {
		const struct bpf_insn *raw = &inliner->source->insns[pc];
		struct insn insn = widen(raw);

		if (++inliner->work > UNIT_INSNS_MAX || unit->insns.count > UNIT_INSNS_MAX)
			return xdp_fail(E2BIG,
					"the program has more than %u instructions once its calls "
					"are inlined",
					UNIT_INSNS_MAX);
		inliner->pc = pc;
		insns_place(&unit->insns, labels + pc - start);
		if (insn_has_target(&insn))
			insn.target = labels + destination(raw, pc) - start;
		if (writes_r10(&insn)) {
			add(inliner,
			    (struct insn){.code = OP_FAULT, .imm = (uintptr_t)"writes to r10"});
			pc += insn.code == OP_CONSTANT;
		} else if (insn.code == OP_CALL) {
			result = add_call(inliner, raw, return_label);
		} else if (insn.code == OP_EXIT && inliner->depth > 0) {
			add(inliner, insn_jump(return_label));
		} else if (insn.code == OP_CONSTANT) {
			add_wide_load(inliner, raw);
			pc++;
		} else if (add_extension(inliner, raw, end)) {
			pc++;
		} else {
			add(inliner, insn);
		}
	}
	add_refusal(inliner, REFUSAL_REASON, (uintptr_t)"runs past the end of a function");
	return result;
}

/* A timer's callback, behind a prologue whose stack holds the key. */
static int
copy_timer_callback(struct inliner *inliner, uint32_t callback)
{
	uint32_t end = insns_new_labels(&inliner->unit->insns, 1);
	uint32_t saves = number_saves(inliner);

	inliner->pc = callback;
	enter(inliner, 0);
	add_helper_call(inliner, &xdp_helper_firing_map);
	add_hidden(inliner, OP_SAVE, R0, HIDDEN_WALK_MAP, saves);
	add_map_and_key(inliner, saves);
	add_helper_call(inliner, &xdp_helper_firing_element);
	add(inliner, insn_branch_imm(BPF_JEQ, R0, 0, end));
	add(inliner, insn_alu(MOV64, R3, R0));
	add_map_and_key(inliner, saves);

	int result = add_body(inliner, callback);

	insns_place(&inliner->unit->insns, end);
	add(inliner, insn_constant(R0, 0));
	add(inliner, (struct insn){.code = OP_EXIT});
	return result;
}

int
unit_inline(struct unit *unit)
{
	const struct xdp_source *source = unit->source;

	if (source->insn_count == 0)
		return xdp_fail(EINVAL, "the program has no instructions");
	if (source->insn_count > UNIT_INSNS_MAX)
		return xdp_fail(E2BIG, "the program has more than %u instructions", UNIT_INSNS_MAX);

	struct inliner inliner = {.unit = unit,
				  .source = source,
				  .marks = calloc(source->insn_count, sizeof(struct mark))};

	if (inliner.marks == NULL)
		return xdp_fail_memory();

	int result = find_functions(&inliner);

	for (uint32_t start = 0; start < source->insn_count && result == 0;
	     start = inliner.marks[start].function_end)
		result = survey_function(&inliner, start);
	if (result == 0)
		result = source->callback != 0 ? copy_timer_callback(&inliner, source->callback)
					       : copy_function(&inliner, 0, 0);
	free(inliner.marks);
	if (result == 0)
		result = insns_finish(&unit->insns);
	return result < 0 ? result : flow_order(&unit->insns);
}
