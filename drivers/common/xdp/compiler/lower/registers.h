/* SPDX-License-Identifier: BSD-3-Clause */

/* How a list uses its registers. All but the first function are for a fragment. */

#ifndef XDP_LOWER_REGISTERS_H
#define XDP_LOWER_REGISTERS_H

#include "xdp/compiler/ir/insn.h"

/* Those that nothing reads or writes, calls included. */
registers_t registers_unused(const struct insns *list);

/* Renumbers those of a fragment without calls: r1 gets free, and the JIT has fewer to save. */
void registers_pack(struct insns *list);

/*
 * Returns, for the caller to free, the registers before each instruction whose value will be the
 * base of an access, copied or added to.
 */
registers_t *registers_addressing(const struct insns *list);

#endif
