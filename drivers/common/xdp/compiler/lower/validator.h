/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * A mirror of what librte_bpf's validator believes of each register.
 *
 * The validator allows an access only through what it has typed as a pointer with a known offset,
 * and no pointer survives a trip through memory. So all memory is shown to it as one window, and
 * an address is typed by AND-ing it into the "variable" at the address of all ones.
 */

#ifndef XDP_LOWER_VALIDATOR_H
#define XDP_LOWER_VALIDATOR_H

#include "xdp/compiler/ir/insn.h"

#define WINDOW_SIZE ((size_t)1 << (8 * sizeof(size_t) - 2))
#define WINDOW_ADDRESS ((int64_t)UINTPTR_MAX)

/* On the real stack. */
#define VM_SLOT (-8)
#define SPILL_SLOT (-16)

enum validator_type {
	VALIDATOR_UNDEFINED,
	VALIDATOR_SCALAR,
	VALIDATOR_POINTER, /* with any offset, and so of no use for an access */
	VALIDATOR_USABLE,  /* a pointer at `offset`, or at most there */
	VALIDATOR_MIXED,   /* not the same on all paths, or in all releases */
};

/* The validator remembers the width of the last arithmetic, and compares it when it prunes. */
enum validator_width {
	WIDTH_64,
	WIDTH_32,
	WIDTH_MIXED
};

struct validator_reg {
	uint8_t type;
	uint8_t width;
	bool low;   /* its unsigned minimum is small, so a pointer compared with it stays usable */
	bool is_vm; /* it really holds the vm_state's address */
	bool is_range;	  /* a scalar or a usable pointer that lies anywhere from 0 to `offset` */
	bool is_compared; /* its unsigned range may be upside down, so nothing may be subtracted */
	uint64_t offset;
};

struct validator_state {
	struct validator_reg regs[REGISTER_COUNT];
	struct validator_reg spilled;
};

/* The constants that the validator takes for variables. The first is WINDOW_ADDRESS. */
struct addresses {
	uint32_t count;
	int64_t at[64];
};

bool addresses_contain(const struct addresses *addresses, int64_t value);

/* Whether the validator accepts an access at this distance from the register. */
bool validator_reaches(const struct validator_reg *reg, int32_t distance);

/* Keeps only what the primer can build. */
void validator_generalise(struct validator_state *mirror, registers_t live);

/* Anything but a jump. */
void validator_apply(struct validator_state *mirror, const struct insn *insn,
		     const struct addresses *addresses);

/* One edge of a comparison. */
void validator_branch(struct validator_state *mirror, const struct insn *comparison, bool taken);

void validator_meet(struct validator_state *mirror, const struct validator_state *other);

#endif
