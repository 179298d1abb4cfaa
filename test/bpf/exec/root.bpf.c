/* SPDX-License-Identifier: BSD-3-Clause */

/* Leaves every frame to a program of another object. */

#include "../common.h"

MAP(root_array, PROG_ARRAY, __u32, __u32, 1, 0);

SEC("xdp")
int
root(struct xdp_md *ctx)
{
	bpf_tail_call(ctx, &root_array, 0);
	return XDP_PASS;
}
