/* SPDX-License-Identifier: BSD-3-Clause */

/* Passes a frame if there is a way back to its sender. */

#include "flow.h"

#define FAMILY_IPV4 2

SEC("xdp")
int
by_route(struct xdp_md *ctx)
{
	const struct iphdr *ip = ipv4_header(ctx);

	if (ip == NULL)
		return counted(ctx, XDP_DROP);

	struct bpf_fib_lookup lookup = {
		.family = FAMILY_IPV4,
		.l4_protocol = ip->protocol,
		.tot_len = bpf_ntohs(ip->tot_len),
		.ifindex = ctx->ingress_ifindex,
		.ipv4_src = ip->daddr,
		.ipv4_dst = ip->saddr,
	};
	long result = bpf_fib_lookup(ctx, &lookup, sizeof(lookup), 0);

	return counted(ctx, result == BPF_FIB_LKUP_RET_SUCCESS ? XDP_PASS : XDP_DROP);
}
