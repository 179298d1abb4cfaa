/* SPDX-License-Identifier: BSD-3-Clause */

/* A program that leaves the work to those of other objects, as Katran's root does. */

#include "chain.h"

PINNED_MAP(root_array, PROG_ARRAY, __u32, 3);
MAP(private_array, PROG_ARRAY, __u32, __u32, 1, 0);
MAP(egress, DEVMAP, __u32, struct bpf_devmap_val, 2, 0);

__u32 root_setting;

SEC("xdp")
int
root(struct xdp_md *ctx)
{
	struct script_step step = sign(ctx, 'r');

	if (step.action == CHAIN_EGRESS)
		return bpf_redirect_map(&egress, step.key, 0);
	bpf_tail_call(ctx, &private_array, 0);
	bpf_tail_call(ctx, &root_array, 0);
	return XDP_PASS;
}
