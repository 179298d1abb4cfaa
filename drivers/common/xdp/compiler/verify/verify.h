/* SPDX-License-Identifier: BSD-3-Clause */

/* The verifier's passes, and the facts that they leave for the lowering. */

#ifndef XDP_VERIFY_H
#define XDP_VERIFY_H

#include "xdp/compiler/ir/unit.h"
#include "xdp/compiler/verify/number.h"

enum check {
	CHECK_NONE,    /* proven */
	CHECK_PACKET,  /* against data_end, and against data_meta unless `start_proven` */
	CHECK_STACK,   /* against the stack at `vm_offset` */
	CHECK_OBJECT,  /* against `limit` bytes at `base`, or at what the call `site` returned */
	CHECK_REGIONS, /* against all of the program's memory of the kinds `regions` */
};

struct access {
	uint8_t check;
	uint8_t regions;
	bool nullable;
	bool start_proven;
	registers_t ends; /* the live registers that hold data_end */
	bool aligned;
	bool in_vm;		 /* its address is the vm_state's plus `vm_offset` */
	bool is_context_address; /* it loads data, data_end or data_meta */
	bool is_map_field;
	int32_t vm_offset;
	uint32_t limit;
	uint32_t site; /* an index plus 1 */
	const void *base;
};

struct call {
	const struct xdpmd_map *map; /* if it is always this one */
	const struct xdpmd_map
		*like; /* NULL, or one with the attributes of its map or its timer's */
	bool checked;
	bool bulky; /* it may go through more bytes than a frame's buffer has */
	uint8_t regions[XDP_HELPER_ARGS]; /* for xdp_checked_call() */
	/* Where its key may lie, and where its output arguments. */
	uint8_t key_regions;
	uint8_t output_regions;
	/* An inlined array look-up: the key's values, and its place if that is in the vm_state. */
	bool inlined;
	bool key_in_vm;
	int32_t key_offset;
	uint32_t key_min;
	uint32_t key_max;
};

enum result {
	RESULT_COMPUTED,
	RESULT_CONSTANT, /* always `constant` */
	RESULT_IN_VM,	 /* always the vm_state's address plus `constant` */
};

/* What holds for one instruction on every path. */
struct fact {
	bool reached;
	bool falls_through;
	bool jumps;
	bool refused;	   /* it can only fail, and a sure path leads to it: see struct state */
	const char *fault; /* why it can only fail, or NULL */

	uint32_t blame; /* of a pointer that is left to a check: see value.h */

	uint8_t result;
	int64_t constant;
	/* The operands of arithmetic, comparisons and stores. A pointer counts as any number. */
	struct number dst;
	struct number src;
	union {
		struct access access;
		struct call call;
	};
};

/*
 * A loop's head that keeps growing is widened to the loop's constants, then to common sizes, then
 * to anything. The first two limits count how often it grew.
 */
struct patience {
	uint32_t before_common_sizes;
	uint32_t before_anything;
	uint64_t work; /* in values handled; past it, no loop gets another attempt at bounds */
};

struct state;

/* Lets a test hold all that the verifier believes against real runs. */
struct audit {
	struct patience patience;
	/* Gets the state before an instruction. The last one for an index is the one that holds. */
	void (*note_state)(const struct unit *unit, uint32_t index, const struct state *state);
	void (*note_facts)(const struct unit *unit);
	/*
	 * The code calls it with (vm, index) before each instruction, with the live registers in
	 * vm->aside. Any result but 0 aborts the run. If it is NULL, only the patience applies.
	 */
	xdp_helper_fn *check;
};

static inline bool
unit_is_audited(const struct unit *unit)
{
	return unit->source->audit != NULL && unit->source->audit->check != NULL;
}

int unit_verify(struct unit *unit);
int unit_report(struct unit *unit);

#endif
