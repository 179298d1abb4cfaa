/* SPDX-License-Identifier: BSD-3-Clause */

/* Tail calls from programs and from functions, through an array that the object fills. */

#include "probe.h"

enum {
	SLOT_SELF,
	SLOT_SHRINK,
	SLOT_EMPTY,
	SLOT_FROM_FUNCTION,
	SLOTS,
};

int count_and_repeat(struct xdp_md *ctx);
int shrink(struct xdp_md *ctx);
int from_function(struct xdp_md *ctx);

struct {
	__uint(type, BPF_MAP_TYPE_PROG_ARRAY);
	__uint(max_entries, SLOTS);
	__uint(key_size, sizeof(__u32));
	__array(values, int(struct xdp_md *));
} programs SEC(".maps") = {
	.values = {[SLOT_SELF] = count_and_repeat,
		   [SLOT_SHRINK] = shrink,
		   [SLOT_FROM_FUNCTION] = from_function},
};

__u64 runs, returns;

/* Ends only by the limit on tail calls. */
PROBE(count_and_repeat)
{
	runs++;
	bpf_tail_call(ctx, &programs, SLOT_SELF);
	returns++;
}

PROBE(shrink)
{
	RECORD(bpf_xdp_adjust_head(ctx, 8));
	bpf_tail_call(ctx, &programs, in[1] % (SLOTS + 1));
	RECORD(FRAME_END(ctx) - FRAME(ctx));
}

/* The program that it calls returns to this function's caller. */
static __noinline int
jump(struct xdp_md *ctx, __u32 slot)
{
	volatile int verdict = 100 + slot;

	bpf_tail_call(ctx, &programs, slot);
	return verdict;
}

PROBE(from_function)
{
	__u64 kept = in[3];

	returns += jump(ctx, in[0] % (SLOTS + 1));
	returns += jump(ctx, in[1] % (SLOTS + 1));
	RECORD(kept + in[4]);
	RECORD(FRAME_END(ctx) - FRAME(ctx));
}

PROBE(any_slot)
{
	bpf_tail_call(ctx, &programs, in[0]);
	RECORD(in[0]);
}
