/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * Foresees how librte_bpf's x86 JIT sizes its jumps, which it gets wrong in a few
 * fragments. Only those need the slower layout with far jumps.
 */

#ifndef XDP_LOWER_X86_SIZES_H
#define XDP_LOWER_X86_SIZES_H

#include "xdp/compiler/ir/insn.h"

/* A jump over this many bytes is long at every stage: 128, and a margin for the prologue. */
#define X86_FAR_BYTES 192

/* The bytes that the JIT makes of an instruction, without any jump or epilogue in it. */
uint32_t x86_fixed_bytes(const struct insn *insn);

/*
 * Returns the size of the JIT's code, or 0 if some jump in the first `executed` instructions would
 * miss, or an error. A JIT that makes code of another size is not the one foreseen. Newer ones
 * align the stack in their prologue.
 */
int x86_foresee(const struct insns *list, uint32_t executed, bool aligns_stack);

#endif
