/* SPDX-License-Identifier: BSD-3-Clause */

#include "compiler/reference.h"

#include "xdp/helpers/table.h"
#include "xdp/maps/map.h"
#include "xdp/vm/state.h"

#define STEPS_MAX 200000

struct machine {
	uint64_t reg[R10 + 1];
	uint32_t steps;
	bool faulted;
};

static bool
is_inside(uint64_t address, uint64_t size, uint64_t start, uint64_t length)
{
	return address >= start && address - start <= length && size <= length - (address - start);
}

static uint64_t
stack_start(void)
{
	return (uintptr_t)((struct vm_state *)world.run)->stack;
}

/* Returns NULL, and faults, unless the bytes are the program's. */
static void *
reach(struct machine *machine, uint64_t address, uint64_t size, bool write)
{
	const struct xdp_run *run = world.run;
	bool owned =
		is_inside(address, size, stack_start(), STACKS_SIZE) ||
		is_inside(address, size, run->data_meta, run->data_end - run->data_meta) ||
		(!write && is_inside(address, size, (uintptr_t)world.maps[MAP_CONSTANTS]->values,
				     VALUE_SIZE));

	for (int i = 0; i < WRITABLE_VALUES; i++)
		owned |= is_inside(address, size, (uintptr_t)world.values[i], VALUE_SIZE);
	/* The hash has spare values, which a check by region allows and no outcome shows. */
	if (!owned && size <= VALUE_SIZE && xdp_map_owns(world.maps[MAP_HASH], address, size))
		machine->steps = STEPS_MAX;
	machine->faulted |= !owned;
	return owned ? xdp_pointer(address) : NULL;
}

static void
load(struct machine *machine, const struct bpf_insn *insn)
{
	const struct xdp_run *run = world.run;
	const uint64_t context[] = {run->data,	      run->data_end,	   run->data_meta,
				    run->ingress.own, run->rx_queue_index, run->egress.own};
	uint64_t address = machine->reg[insn->src_reg] + insn->off;
	uint32_t size = insn_access_size(insn->code);
	uint64_t value = 0;
	void *bytes;

	if (size == 4 && address % 4 == 0 &&
	    is_inside(address, 4, (uintptr_t)run, sizeof(struct xdp_md)))
		value = context[(address - (uintptr_t)run) / 4];
	else if ((bytes = reach(machine, address, size, false)) != NULL)
		memcpy(&value, bytes, size);
	machine->reg[insn->dst_reg] = BPF_MODE(insn->code) == BPF_MEMSX
					      ? (uint64_t)reference_sign_extend(value, 8 * size)
					      : value;
}

static void
store(struct machine *machine, const struct bpf_insn *insn)
{
	uint32_t size = insn_access_size(insn->code);
	void *bytes = reach(machine, machine->reg[insn->dst_reg] + insn->off, size, true);
	uint64_t value =
		BPF_CLASS(insn->code) == BPF_ST ? (uint64_t)insn->imm : machine->reg[insn->src_reg];
	uint64_t old = 0;

	if (bytes == NULL)
		return;
	memcpy(&old, bytes, size);
	if (BPF_MODE(insn->code) == BPF_ATOMIC) {
		if (insn->imm == BPF_CMPXCHG)
			value = old == (size == 4 ? (uint32_t)machine->reg[R0] : machine->reg[R0])
					? value
					: old;
		else if (insn->imm != BPF_XCHG)
			value = reference_arithmetic(
				&(struct bpf_insn){.code = BPF_ALU64 | (insn->imm & ~BPF_FETCH)},
				old, value);
		if (insn->imm & BPF_FETCH)
			machine->reg[insn->imm == BPF_CMPXCHG ? R0 : insn->src_reg] = old;
	}
	memcpy(bytes, &value, size);
}

/* Knows the helpers that random programs call. */
static void
call_helper(struct machine *machine, int32_t id)
{
	uint64_t *reg = machine->reg;

	if (id == BPF_FUNC_map_lookup_elem) {
		bool is_map = false;

		for (int i = MAP_ARRAY; i <= MAP_CONSTANTS; i++)
			is_map |= reg[R1] == (uintptr_t)world.maps[i];
		machine->faulted |= !is_map;
		reach(machine, reg[R2], 4, false);
		reg[R3] = (uintptr_t)world.run;
	} else {
		reg[R1] = (uintptr_t)world.run;
		if ((id == BPF_FUNC_xdp_load_bytes || id == BPF_FUNC_xdp_store_bytes) &&
		    (uint32_t)reg[R4] > 0)
			reach(machine, reg[R3], (uint32_t)reg[R4], id == BPF_FUNC_xdp_load_bytes);
	}
	if (!machine->faulted)
		reg[R0] = xdp_helper_by_id(id)->call(reg[R1], reg[R2], reg[R3], reg[R4], reg[R5]);
	memset(&reg[R1], 0, 5 * sizeof(*reg));
}

static uint64_t
wide_value(const struct bpf_insn *insn)
{
	if (insn->src_reg == BPF_PSEUDO_MAP_IDX)
		return (uintptr_t)world.maps[insn->imm];
	if (insn->src_reg == BPF_PSEUDO_MAP_IDX_VALUE)
		return (uintptr_t)world.maps[insn->imm]->values + insn[1].imm;
	return (uint64_t)(uint32_t)insn[1].imm << 32 | (uint32_t)insn->imm;
}

static void
run_function(struct machine *machine, const struct bpf_insn *insn, int depth)
{
	uint64_t *reg = machine->reg;

	for (; !machine->faulted && machine->steps++ < STEPS_MAX && insn->code != OP_EXIT; insn++) {
		uint8_t class = BPF_CLASS(insn->code);

		reg[R10] = stack_start() + STACK_TOP(depth);
		if (insn->code == OP_CALL && insn->src_reg == BPF_PSEUDO_CALL) {
			uint64_t saved[4];

			memcpy(saved, &reg[R6], sizeof(saved));
			run_function(machine, insn + 1 + insn->imm, depth + 1);
			memcpy(&reg[R6], saved, sizeof(saved));
			continue;
		}

		uint64_t src =
			BPF_SRC(insn->code) == BPF_X ? reg[insn->src_reg] : (uint64_t)insn->imm;

		if (insn->code == OP_CALL)
			call_helper(machine, insn->imm);
		else if (class == BPF_ALU || class == BPF_ALU64)
			reg[insn->dst_reg] = reference_arithmetic(insn, reg[insn->dst_reg], src);
		else if (class == BPF_LDX)
			load(machine, insn);
		else if (class == BPF_ST || class == BPF_STX)
			store(machine, insn);
		else if (class == BPF_LD)
			reg[insn->dst_reg] = wide_value(insn);
		else if (BPF_OP(insn->code) == BPF_JA)
			insn += class == BPF_JMP ? insn->off : insn->imm;
		else if (BPF_OP(insn->code) != BPF_JCOND &&
			 reference_comparison(insn->code, reg[insn->dst_reg], src))
			insn += insn->off;
		insn += class == BPF_LD;
	}
}

bool
reference_run(const struct program *program, uint64_t seed, struct outcome *outcome)
{
	struct machine machine = {.reg[R1] = (uintptr_t)world.run};

	memset(outcome, 0, sizeof(*outcome));
	world_reset(seed);
	memset(xdp_pointer(stack_start()), 0, STACKS_SIZE);
	run_function(&machine, program->insns, 0);
	outcome->faulted = machine.faulted;
	outcome->verdict = machine.faulted ? XDP_ABORTED : machine.reg[R0];
	world_observe(outcome);
	return machine.steps < STEPS_MAX;
}
