/* SPDX-License-Identifier: BSD-3-Clause */

/* Joins two ports: what arrives on one leaves by the other. */

#include "frame.h"

/* A maps file can name other ports. */
const volatile __u32 first_ifindex = 1;
const volatile __u32 second_ifindex = 2;

SEC("xdp")
int
redirect(struct xdp_md *ctx)
{
	if (ctx->ingress_ifindex == first_ifindex)
		return bpf_redirect(second_ifindex, 0);
	return bpf_redirect(first_ifindex, 0);
}
