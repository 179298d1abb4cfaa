/* SPDX-License-Identifier: BSD-3-Clause */

#include "xdp/compiler/lower/x86_sizes.h"

#include <stdlib.h>

#include <rte_common.h>

#include "xdp/base/error.h"

#define PASSES_MAX 1000
#define MOVE_BYTES 3

/* These live in r8 to r15, which take a prefix. */
#define EXTENDED (1 << R5 | 1 << R7 | 1 << R8 | 1 << R9)
#define CALLEE_SAVED (1 << R6 | 1 << R7 | 1 << R8 | 1 << R9 | 1 << R10)

struct sizer {
	const struct insns *list;
	uint32_t executed;
	uint32_t exit;
	/* Those up to the instruction at hand are of this pass, the others of the pass before. */
	int32_t *offsets;
	uint32_t saved; /* the callee-saved registers seen so far */
	bool aligns_stack;
	bool misses;
};

static uint32_t
prefix(bool always, uint8_t a, uint8_t b)
{
	return always || ((1 << a | 1 << b) & EXTENDED);
}

static uint32_t
immediate_bytes(int32_t value)
{
	return value == (int8_t)value ? 1 : 4;
}

static uint32_t
move_unless(bool in_place)
{
	return in_place ? 0 : MOVE_BYTES;
}

/* Products and quotients go through rax and rdx, which are r0 and r3. */
static uint32_t
product_bytes(const struct insn *insn)
{
	uint32_t r0_move = move_unless(insn->dst == R0);
	uint32_t r3_move = move_unless(insn->dst == R3);
	bool has_source = insn_has_source(insn);

	if (BPF_OP(insn->code) == BPF_MUL)
		return 8 + insn_has_class(insn, BPF_ALU64) + 3 * r0_move + r3_move +
		       (has_source	 ? move_unless(insn->src == R3)
			: insn->imm == 0 ? 3
					 : 7);
	/* The test of a register for 0 is as long as the load of an immediate. */
	return 13 + 3 * r0_move + 2 * r3_move + (BPF_OP(insn->code) == BPF_DIV ? r0_move : r3_move);
}

static uint32_t
arithmetic_bytes(const struct insn *insn)
{
	bool wide = insn_has_class(insn, BPF_ALU64);
	bool has_source = insn_has_source(insn);
	uint32_t plain = prefix(wide, insn->dst, has_source ? insn->src : R0) + 2;

	switch (BPF_OP(insn->code)) {
	case BPF_MUL:
	case BPF_DIV:
	case BPF_MOD:
		return product_bytes(insn);
	case BPF_END:
		return insn->imm == 64 ? 3 : insn->imm == 32 ? plain : 2 * plain + 3;
	case BPF_LSH:
	case BPF_RSH:
	case BPF_ARSH:
		/* The count is exchanged into rcx, which is r4, and back. */
		if (has_source)
			return prefix(wide, insn->dst == R4 ? insn->src : insn->dst, R0) + 2 +
			       2 * move_unless(insn->src == R4);
		return plain + 1;
	case BPF_MOV:
		return wide && insn->dst == insn->src ? 0 : plain;
	case BPF_NEG:
		return plain;
	default:
		return plain + (has_source ? 0 : immediate_bytes(insn->imm));
	}
}

static uint32_t
access_bytes(const struct insn *insn)
{
	uint32_t size = insn_access_size(insn->code);
	uint32_t common = 2 + immediate_bytes(insn->off);
	bool needs_prefix = size == 8 || (size == 1 && (insn->src == R1 || insn->src == R2));

	if (insn_has_class(insn, BPF_LDX))
		return common + prefix(size != 4, insn->dst, insn->src) + (size < 4);
	return common + prefix(needs_prefix, insn->dst, insn->src) + (size == 2) +
	       insn_is_atomic(insn) + (insn_has_class(insn, BPF_ST) ? RTE_MIN(size, 4U) : 0);
}

uint32_t
x86_fixed_bytes(const struct insn *insn)
{
	if (insn->code == OP_CONSTANT || insn->code == OP_CALL)
		return ((uint64_t)insn->imm > UINT32_MAX ? 10 : 5 + prefix(false, insn->dst, R0)) +
		       (insn->code == OP_CALL ? 2 : 0);
	if (insn_is_comparison(insn))
		return 3 + (insn_has_source(insn) ? 0 : immediate_bytes(insn->imm));
	if (insn_is_alu(insn))
		return arithmetic_bytes(insn);
	return insn->code == OP_JUMP || insn->code == OP_EXIT ? 0 : access_bytes(insn);
}

/* Moving the stack pointer, and saving or restoring registers. */
static uint32_t
saving_bytes(const struct sizer *sizer, bool in_prologue)
{
	uint32_t saved = sizer->saved;
	uint32_t stack_bytes = in_prologue ? 4 + 4 * sizer->aligns_stack : 0;
	if (saved == 0)
		return 0;
	return 4 + 5 * __builtin_popcount(saved) +
	       (saved & 1 << R10 ? MOVE_BYTES + stack_bytes : 0);
}

static uint32_t
jump_bytes(struct sizer *sizer, uint32_t index, uint32_t target, int32_t position)
{
	uint32_t long_form = sizer->list->at[index].code == OP_JUMP ? 5 : 6;
	int64_t distance = (int64_t)sizer->offsets[target] - position;

	if (distance < INT8_MIN || distance + long_form > INT8_MAX)
		return long_form;
	/* The JIT forgets here that the distance counts from the jump's end. */
	sizer->misses |= index < sizer->executed && distance - 2 < INT8_MIN;
	return 2;
}

/* Afterwards `misses` says whether the JIT would go wrong if it wrote its code in this pass. */
static int32_t
size_once(struct sizer *sizer)
{
	int32_t position = saving_bytes(sizer, true);

	sizer->misses = false;
	for (uint32_t i = 0; i < sizer->list->count; i++) {
		const struct insn *insn = &sizer->list->at[i];
		uint32_t fixed = x86_fixed_bytes(insn);
		uint8_t op = BPF_OP(insn->code);

		sizer->misses |= sizer->offsets[i] != position;
		sizer->offsets[i] = position;
		if (fixed > 0)
			sizer->saved |= (1 << insn->dst | 1 << insn->src) & CALLEE_SAVED;
		if (insn->code == OP_CALL && sizer->aligns_stack)
			sizer->saved |= 1 << R10;
		if (insn->code == OP_EXIT)
			position += saving_bytes(sizer, false) + 1;
		else if (insn_has_target(insn))
			position += jump_bytes(sizer, i, insn->target, position + fixed);
		else if (insn_is_alu(insn) && insn_has_source(insn) &&
			 (op == BPF_DIV || op == BPF_MOD))
			position += jump_bytes(sizer, i, sizer->exit, position + 7);
		position += fixed;
	}
	return position;
}

int
x86_foresee(const struct insns *list, uint32_t executed, bool aligns_stack)
{
	struct sizer sizer = {.list = list,
			      .executed = executed,
			      .aligns_stack = aligns_stack,
			      .offsets = malloc(list->count * sizeof(int32_t))};
	int32_t size = 0;

	if (sizer.offsets == NULL)
		return xdp_fail_memory();
	for (uint32_t i = 0; i < list->count; i++) {
		sizer.offsets[i] = INT32_MAX;
		if (list->at[i].code == OP_EXIT)
			sizer.exit = i;
	}
	/* The JIT stops as soon as the total repeats, and then writes the code in one more pass. */
	for (int32_t pass = 0, before = -1; size != before && pass < PASSES_MAX; pass++) {
		before = size;
		size = size_once(&sizer);
	}
	size_once(&sizer);
	free(sizer.offsets);
	return sizer.misses ? 0 : size;
}
