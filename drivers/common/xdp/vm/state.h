/* SPDX-License-Identifier: BSD-3-Clause */

/* The memory of one running program. Its address is the only argument of compiled code. */

#ifndef XDP_VM_STATE_H
#define XDP_VM_STATE_H

#include <stddef.h>

#include "xdp/base/run.h"

#define CALL_DEPTH_MAX 8
#define TAIL_CALLS_MAX 33
#define TAIL_CALL_FAILED UINT64_MAX

/* Each call depth has a stack of its own. Above them lie slots that no program can address. */
#define STACK_SIZE 512
#define STACKS_SIZE (CALL_DEPTH_MAX * STACK_SIZE)
#define STACK_TOP(depth) (((depth) + 1) * STACK_SIZE)

enum hidden_slot {
	HIDDEN_R6, /* to r9: the caller's */
	HIDDEN_LOOP_COUNT = 4,
	HIDDEN_LOOP_INDEX,
	HIDDEN_LOOP_CONTEXT,
	HIDDEN_WALK_MAP,
	HIDDEN_WALK_CURSOR,
	HIDDEN_SLOT_COUNT,
};

#define HIDDEN_OFFSET(depth, slot) (STACKS_SIZE + ((depth) * HIDDEN_SLOT_COUNT + (slot)) * 8)

#define VM_BASES_MAX 64

/* What a run leaves for xdp_witness_run(). No other run reads it. */
struct testimony {
	uint64_t place;			 /* the struct xdp_place of its latest choice, or 0 */
	const struct compiled *compiled; /* the latest that it entered, or that had the fault */
	const struct stop *fault;
};

struct vm_state {
	/* First, so that the state is also what programs hold as their context. */
	struct xdp_run run;
	struct testimony testimony;
	/* Where a fragment is to start. 0 except during such a call. */
	uint64_t entry;
	/* Registers on their way to another fragment. */
	uint64_t carried[10];
	/* Registers put aside during one source instruction. */
	uint64_t aside[10];
	/* Further arguments for the functions of checks.h, which also need the running code. */
	uint64_t operands[3];
	uint64_t code;
	uint64_t may_goto_left[CALL_DEPTH_MAX];
	/* What look-ups returned, where an access is checked against it. */
	uint64_t bases[VM_BASES_MAX];
	uint64_t stack[HIDDEN_OFFSET(CALL_DEPTH_MAX, 0) / 8];
};

#define VM_OFFSET(member) ((int32_t)offsetof(struct vm_state, member))
#define VM_WORD(array, index) (VM_OFFSET(array) + 8 * (int32_t)(index))

/* Kinds of memory that a program may own. */
enum region {
	REGION_CONTEXT = 1 << 0,
	REGION_STACK = 1 << 1,
	REGION_PACKET = 1 << 2,
	REGION_VALUE = 1 << 3,
	REGION_RECORD = 1 << 4,
	REGION_MAP = 1 << 5, /* a map itself, whose fields only a load can reach */
};

/* Where a field of struct xdp_md lies in the state. The three addresses take 8 bytes there. */
static inline int32_t
vm_context_field(uint32_t offset, bool sees_twins)
{
	const int32_t fields[] = {
		VM_OFFSET(run.data),
		VM_OFFSET(run.data_end),
		VM_OFFSET(run.data_meta),
		sees_twins ? VM_OFFSET(run.ingress.twin) : VM_OFFSET(run.ingress.own),
		VM_OFFSET(run.rx_queue_index),
		sees_twins ? VM_OFFSET(run.egress.twin) : VM_OFFSET(run.egress.own),
	};

	return fields[offset / 4];
}

static inline bool
vm_field_is_address(int32_t field)
{
	return field <= VM_OFFSET(run.data_meta);
}

#endif
