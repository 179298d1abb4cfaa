/* SPDX-License-Identifier: BSD-3-Clause */

/* What the compiler takes in. */

#ifndef XDP_IR_SOURCE_H
#define XDP_IR_SOURCE_H

#include "xdp/base/code.h"

/* The src_reg of a call that refuses the program if it is reachable; imm indexes `symbols`. */
#define XDP_PSEUDO_REFUSAL 15

/* The helper that libbpf calls in the place of a weak kernel function that is missing. */
#define XDP_POISON_KERNEL_FUNCTION 2002000000

struct xdp_line {
	uint32_t insn; /* it applies from here up to the next line */
	uint32_t number;
	const char *file;
	const char *text; /* may be empty */
};

/*
 * A program followed by the functions that it calls. Nothing in it is trusted, and nothing is
 * needed after xdp_compile(). References take the kernel's forms:
 *
 *   lddw  BPF_PSEUDO_MAP_IDX        imm indexes `maps`
 *   lddw  BPF_PSEUDO_MAP_IDX_VALUE  the same; the second imm is the offset in the first value
 *   lddw  BPF_PSEUDO_FUNC           the callback is at pc + imm + 1
 *   call  BPF_PSEUDO_CALL           the function is at pc + imm + 1
 *   call  BPF_PSEUDO_KFUNC_CALL     imm indexes `symbols`, for the name
 *   call  XDP_PSEUDO_REFUSAL        imm indexes `symbols`, for the reason
 */
struct xdp_source {
	const char *name;
	const struct bpf_insn *insns;
	uint32_t insn_count;
	struct xdpmd_map *const *maps; /* created; a frozen one is folded into the code */
	uint32_t map_count;
	const char *const *symbols;
	uint32_t symbol_count;
	const struct xdp_line *lines; /* sorted by `insn` */
	uint32_t line_count;
	struct xdp_resource *btf; /* NULL, or its types, which only the registry reads */
	enum xdp_attach_kind kind;
	bool frags;
	bool sees_twins; /* it is given the ifindexes of xdp_interface_twin_ifindex() */
	bool interpret;	 /* use librte_bpf's interpreter even where there is a JIT */
	/* For tests: the fallbacks for a validator that does not prune, and for an unknown JIT. */
	bool cut_paths;
	bool far_jumps;
	bool merge_paths; /* for tests of the checks that keeping paths apart would spare */
	const struct audit *audit; /* for tests too: see verify.h */

	/* The compiler's own, to compile the function at `callback` for timers of such a map. */
	struct compiled *callback_owner;
	uint32_t callback;
	const struct xdpmd_map *timer_map; /* NULL for any */

	/* The registry's, to compile a witness of that program, which the source must outlast. */
	const struct compiled *witness_of;
	struct xdp_explainer *explainer; /* or NULL */
};

#endif
