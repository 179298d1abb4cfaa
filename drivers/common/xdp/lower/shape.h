/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * A mirror of what librte_bpf's validator believes of each register.
 *
 * The validator allows an access only through what it has typed as a pointer with a known offset,
 * and no pointer survives a trip through memory. So all memory is shown to it as one window, and
 * an address is typed by AND-ing it into the "variable" at the address of all ones.
 */

#ifndef XDP_SHAPE_H
#define XDP_SHAPE_H

#include "xdp/compile/insn.h"

#define WINDOW_SIZE (UINT32_C(1) << 30)
#define WINDOW_ADDRESS ((int64_t)UINTPTR_MAX)

/* On the real stack. */
#define FRAME_SLOT (-8)
#define SPILL_SLOT (-16)

enum shape_type {
	SHAPE_UNDEFINED,
	SHAPE_SCALAR,
	SHAPE_POINTER, /* with any offset, and so of no use for an access */
	SHAPE_USABLE,  /* a pointer at `offset` */
	SHAPE_MIXED,   /* not the same on all paths, or in all releases */
};

/* The validator remembers the width of the last arithmetic, and compares it when it prunes. */
enum shape_width {
	WIDTH_64,
	WIDTH_32,
	WIDTH_MIXED
};

struct shape {
	uint8_t type;
	uint8_t width;
	bool low; /* its unsigned minimum is small, so a pointer compared with it stays usable */
	bool is_frame; /* it really holds the frame's address */
	uint32_t offset;
};

struct shapes {
	struct shape regs[REGISTER_COUNT];
	struct shape spilled;
};

/* The constants that the validator takes for variables. The first is WINDOW_ADDRESS. */
struct addresses {
	uint32_t count;
	int64_t at[64];
};

bool addresses_contain(const struct addresses *addresses, int64_t value);

/* Anything but a jump. */
void shapes_apply(struct shapes *shapes, const struct insn *insn,
		  const struct addresses *addresses);

/* One edge of a comparison. */
void shapes_branch(struct shapes *shapes, const struct insn *comparison, bool taken);

void shapes_meet(struct shapes *shapes, const struct shapes *other);

#endif
