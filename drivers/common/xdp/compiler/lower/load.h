/* SPDX-License-Identifier: BSD-3-Clause */

/* Hands fragments to librte_bpf. */

#ifndef XDP_LOWER_LOAD_H
#define XDP_LOWER_LOAD_H

#include "xdp/compiler/ir/insn.h"
#include "xdp/compiler/ir/source.h"
#include "xdp/vm/compiled.h"

/* librte_bpf refuses every call where pointers have 32 bits. */
#define LOAD_CAN_CALL (UINTPTR_MAX == UINT64_MAX)

static inline bool
leaves_fragment(const struct insn *insn)
{
	return insn->code == OP_TAIL_CALL ||
	       (insn->code == OP_CALL && (insn->is_slow || !LOAD_CAN_CALL));
}

/* Whether a primer shortens the walk of this librte_bpf's validator. Tries it out once. */
bool load_can_prime(void);

/*
 * Loads an ordered list without loops, whose only stops are exits, and may change it. Returns the
 * number of instructions that librte_bpf got, or -EMSGSIZE if that would be too many.
 */
int load_fragment(struct insns *list, bool may_prime, const struct xdp_source *source,
		  struct fragment *fragment);

#endif
