/* SPDX-License-Identifier: BSD-3-Clause */

/* Running compiled code on one frame. */

#ifndef XDP_VM_EXECUTE_H
#define XDP_VM_EXECUTE_H

#include <rte_branch_prediction.h>

#include "xdp/base/code.h"

struct rte_bpf;

/* Code, with one reference, for a program that takes an mbuf and stays the caller's. */
struct xdp_code *xdp_code_wrap(const struct rte_bpf *bpf);

/*
 * Returns how many runs of this code a fault has ended since the last call and, if any, describes
 * the latest: "file.c:12: reads past the end of the frame: `text`". Not for the fast path.
 */
uint64_t xdp_code_take_faults(struct xdp_code *code, char *message, size_t size);

uint32_t xdp_code_resume(const struct xdp_code *code, struct xdp_run *run, uint64_t result);

/* Linking may replace the entry at any time. What it publishes is only code, which is mapped. */
static inline uint64_t
xdp_code_enter(const struct xdp_code *code, struct xdp_run *run)
{
	return __atomic_load_n(&code->entry, __ATOMIC_RELAXED)(run, code);
}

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
	return xdp_code_finish(code, run, xdp_code_enter(code, run));
}

/* The bytes of its machine code, or 0 where it is interpreted. */
size_t xdp_code_jit_size(struct xdp_code *code);

#endif
