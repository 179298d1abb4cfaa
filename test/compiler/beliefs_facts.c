/* SPDX-License-Identifier: BSD-3-Clause */

/* What the lowering is told about an instruction, against what that instruction is about to do. */

#include <string.h>

#include "compiler/beliefs.h"
#include "compiler/meaning.h"
#include "xdp/vm/checks.h"

static uint64_t
content(const struct moment *moment, uint8_t reg)
{
	return reg == R10 ? stack_top(moment, moment->now->insn.depth) : moment->vm->aside[reg];
}

static uint64_t
read_bytes(uint64_t address, uint32_t size)
{
	uint64_t value = 0;

	memcpy(&value, xdp_pointer(address), size);
	return value;
}

static bool
is_owned(const struct moment *moment, uint64_t address, uint32_t size, bool write)
{
	/* Only as a reader does that function admit the stack. */
	bool on_stack = address - (uintptr_t)moment->vm->stack < STACKS_SIZE;

	return xdp_run_owns(&moment->vm->run, address, size, write && !on_stack);
}

static const char *
false_result(const struct moment *moment, uint64_t result)
{
	const struct fact *fact = &moment->now->fact;
	uint64_t base = fact->result == RESULT_IN_VM ? (uintptr_t)moment->vm : 0;

	return fact->result == RESULT_COMPUTED || result == base + fact->constant ? NULL
										  : "a result";
}

static const char *
false_operation(const struct moment *moment)
{
	const struct insn *insn = &moment->now->insn;
	const struct fact *fact = &moment->now->fact;
	struct bpf_insn raw = {.code = insn->code, .off = insn->off, .imm = insn->imm};
	uint64_t dst = content(moment, insn->dst);
	uint64_t src = insn_has_source(insn) ? content(moment, insn->src) : (uint64_t)insn->imm;

	if (!is_among(dst, fact->dst) || !is_among(src, fact->src))
		return "an operand";
	if (insn_is_alu(insn))
		return false_result(moment, reference_arithmetic(&raw, dst, src));
	if (reference_comparison(insn->code, dst, src) ? fact->jumps : fact->falls_through)
		return NULL;
	return "a branch";
}

/* The optimiser takes accesses to different regions for ones that cannot overlap. */
static uint8_t
region_of(const struct moment *moment, uint64_t address)
{
	const struct xdp_run *run = &moment->vm->run;

	if (address - (uintptr_t)moment->vm < sizeof(*moment->vm))
		return REGION_STACK;
	return address >= run->data_meta && address < run->data_end ? REGION_PACKET
								    : REGION_VALUE | REGION_RECORD;
}

static const char *
false_place(const struct moment *moment, uint64_t address, uint32_t size)
{
	const struct access *access = &moment->now->fact.access;
	const struct xdp_run *run = &moment->vm->run;

	if (access->in_vm && address != (uintptr_t)moment->vm + access->vm_offset)
		return "a place on the stack";
	if (access->aligned && address % size != 0)
		return "an alignment";
	if (access->start_proven && (address < run->data_meta || address > INT64_MAX))
		return "the frame's start";
	for (int r = 0; r < REGISTER_COUNT; r++)
		if ((access->ends & REGISTER(r)) && content(moment, r) != run->data_end)
			return "data_end";
	if (access->check == CHECK_NONE &&
	    !is_owned(moment, address, size, insn_is_store(&moment->now->insn)))
		return "an access that has no check";
	if (access->check == CHECK_NONE && !(access->regions & region_of(moment, address)))
		return "a region";
	return NULL;
}

static const char *
false_access(const struct moment *moment)
{
	const struct insn *insn = &moment->now->insn;
	const struct fact *fact = &moment->now->fact;
	bool store = insn_is_store(insn);
	uint8_t base = store ? insn->dst : insn->src;
	uint8_t kind = base == R10 ? KIND_STACK : moment->now->state->regs[base].kind;
	uint64_t address = content(moment, base) + insn->off;
	uint32_t size = insn_access_size(insn->code);

	if (fact->access.nullable && content(moment, base) == 0)
		return NULL;
	/* The fields of these two are not where the program believes them to be. */
	if (kind == KIND_CONTEXT || kind == KIND_MAP)
		return NULL;
	if (insn_has_class(insn, BPF_STX) && !is_among(content(moment, insn->src), fact->src))
		return "what is stored";

	const char *falsehood = false_place(moment, address, size);

	if (falsehood != NULL || store || fact->access.check != CHECK_NONE)
		return falsehood;

	uint64_t loaded = read_bytes(address, size);

	return false_result(moment, BPF_MODE(insn->code) == BPF_MEMSX
					    ? (uint64_t)reference_sign_extend(loaded, 8 * size)
					    : loaded);
}

static const char *
false_key(const struct moment *moment)
{
	const struct call *call = &moment->now->fact.call;
	uint64_t key = read_bytes(content(moment, R2), 4);

	if (call->key_in_vm && content(moment, R2) != (uintptr_t)moment->vm + call->key_offset)
		return "the place of a key";
	if (key > call->key_max)
		return "the highest key";
	return key < call->key_min ? "the lowest key" : NULL;
}

static const char *
false_call(const struct moment *moment)
{
	const struct xdp_helper *helper = insn_object(&moment->now->insn);
	const struct call *call = &moment->now->fact.call;
	const struct xdpmd_map *map = NULL;

	for (int i = 0; i < XDP_HELPER_ARGS; i++) {
		const struct xdp_arg *arg = &helper->args[i];
		uint64_t value = content(moment, R1 + i);

		if (arg->kind == XDP_ARG_MAP) {
			if (!xdp_code_owns_map(xdp_pointer(moment->vm->code), value))
				return call->regions[i] == REGIONS_TRUSTED ? "a map" : NULL;
			map = xdp_pointer(value);
			if (call->map != NULL && call->map != map)
				return "which map it is";
			if (xdp_helper_rejects_map(helper, map) != NULL)
				return call->checked ? NULL : "what a map allows";
		} else if (xdp_arg_is_memory(arg) && call->regions[i] == REGIONS_TRUSTED &&
			   (arg->kind != XDP_ARG_OUT_OR_NULL || value != 0)) {
			uint32_t size = xdp_arg_is_sized_by_next(arg) ? content(moment, R2 + i)
								      : xdp_arg_size(arg, map);

			if (size > 0 && !is_owned(moment, value, size, xdp_arg_is_written(arg)))
				return "an argument that has no check";
		}
	}
	return call->inlined ? false_key(moment) : NULL;
}

const char *
false_fact(const struct moment *moment)
{
	const struct insn *insn = &moment->now->insn;

	if (insn_is_alu(insn) || insn_is_comparison(insn))
		return false_operation(moment);
	if (insn_has_class(insn, BPF_LDX) || insn_is_store(insn))
		return false_access(moment);
	if (insn->code == OP_CALL)
		return false_call(moment);
	if (insn->code == OP_RESTORE)
		return false_result(moment, moment->vm->stack[insn->off / 8]);
	if (insn->code == OP_EXIT && !is_among(content(moment, R0), moment->now->fact.dst))
		return "the verdict";
	return NULL;
}
