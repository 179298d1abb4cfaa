/* SPDX-License-Identifier: BSD-3-Clause */

/* A compiled program: relocated instructions go in, something to run comes out. */

#ifndef XDP_BASE_CODE_H
#define XDP_BASE_CODE_H

#include <linux/bpf.h>

#include <rte_branch_prediction.h>

#include "xdp/base/run.h"

struct rte_bpf;

#define XDP_NAME_SIZE 128
#define XDP_PROGRAM_MAPS_MAX 256

/* The src_reg of a call that refuses the program if it is reachable; imm indexes `symbols`. */
#define XDP_PSEUDO_REFUSAL 15

enum xdp_attach_kind {
	XDP_ATTACH_PORT,
	XDP_ATTACH_DEVMAP,
	XDP_ATTACH_CPUMAP,
};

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
	enum xdp_attach_kind kind;
	bool frags;
	bool interpret; /* use librte_bpf's interpreter even where there is a JIT */
	/* For tests: the fallbacks for a validator that does not prune, and for an unknown JIT. */
	bool cut_paths;
	bool far_jumps;
};

#define XDP_PROGRAM_HELPERS_MAX 96
#define XDP_WARNING_SIZE 512

/* What compiling found out, about the code that is reachable. */
struct xdp_code_report {
	uint32_t source_insns;
	uint32_t lowered_insns;
	uint32_t fragments;
	uint32_t loops;
	uint32_t accesses; /* loads, stores, atomics and helper calls with pointer arguments */
	uint32_t checked_accesses; /* those left to a check at run time */
	bool jit;
	bool writes_frame; /* may change the bytes or the bounds of the frame */
	/* The first instruction that aborts every run that reaches it, or "". */
	char warning[XDP_WARNING_SIZE];
	uint32_t helper_count;
	const char *helpers[XDP_PROGRAM_HELPERS_MAX];
};

struct xdp_code {
	/* The result has a verdict in its lower half, or work for xdp_code_resume() in its upper.
	 */
	uint64_t (*entry)(struct xdp_run *run, const struct xdp_code *code);
	enum xdp_attach_kind kind;
	bool frags;
	uint32_t id; /* unique in the process, and never 0 */
	char name[XDP_NAME_SIZE];
	struct xdp_code_report report;
	uint32_t map_count;
	struct xdpmd_map *maps[XDP_PROGRAM_MAPS_MAX]; /* those it uses, each with a reference */
};

/* Returns code with one reference, or NULL. */
struct xdp_code *xdp_compile(const struct xdp_source *source);

/* The same for an application's own program, which takes an mbuf and stays the caller's. */
struct xdp_code *xdp_code_wrap(const struct rte_bpf *bpf);

struct xdp_code *xdp_code_get(struct xdp_code *code);

/* Accepts NULL. The last reference frees at once, so let a grace period pass first. */
void xdp_code_put(struct xdp_code *code);

/* For the fast path: leaves the freeing to xdp_code_collect(). */
void xdp_code_put_later(struct xdp_code *code);
void xdp_code_collect(void);

/*
 * Returns how many runs of this code a fault has ended since the last call and, if any, describes
 * the latest: "file.c:12: reads past the end of the frame: `text`". Not for the fast path.
 */
uint64_t xdp_code_take_faults(struct xdp_code *code, char *message, size_t size);

uint32_t xdp_code_resume(const struct xdp_code *code, struct xdp_run *run, uint64_t result);

/* The verdict, for a result of `entry`. */
static inline uint32_t
xdp_code_finish(const struct xdp_code *code, struct xdp_run *run, uint64_t result)
{
	if (unlikely(result > UINT32_MAX))
		return xdp_code_resume(code, run, result);
	return result;
}

/* Runs the code after xdp_run_begin(). A fault gives XDP_ABORTED and raises run->fault_count. */
static inline uint32_t
xdp_code_run(const struct xdp_code *code, struct xdp_run *run)
{
	return xdp_code_finish(code, run, code->entry(run, code));
}

#endif
