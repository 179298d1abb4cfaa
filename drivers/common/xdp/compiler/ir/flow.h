/* SPDX-License-Identifier: BSD-3-Clause */

/* Control and data flow over a finished list. Everything here takes near-linear time. */

#ifndef XDP_IR_FLOW_H
#define XDP_IR_FLOW_H

#include "xdp/compiler/ir/insn.h"

/*
 * Drops what cannot be reached and sorts the rest so that only the edges that close a loop go
 * backwards, keeping the compiler's layout where it can.
 */
int flow_order(struct insns *list);

/*
 * Makes `split` an ordered list that does the same, with a copy of the instructions from `start` to
 * `end` for each of the `classes` of the instructions that lead to `start`. Gives -E2BIG, with no
 * message, unless that makes a few copies within `size_max` and `start` lies in no loop.
 */
int flow_split(const struct insns *list, uint32_t start, uint32_t end, const uint32_t *classes,
	       uint32_t size_max, struct insns *split);

/*
 * Returns, for the caller to free, the registers that are live before each instruction. With
 * `skip_dead`, an instruction whose result nobody needs keeps nothing alive.
 */
registers_t *flow_liveness(const struct insns *list, bool skip_dead);

/* Returns, for the caller to free, whether a jump leads to each instruction. */
bool *flow_targets(const struct insns *list);

registers_t flow_live_after(const struct insns *list, const registers_t *live, uint32_t index);

#endif
