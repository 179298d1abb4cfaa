/* SPDX-License-Identifier: BSD-3-Clause */

/* Forwards IPv4 by bpf_fib_lookup(). A frame that it cannot forward passes, with the result. */

#include "datagram.h"

#define AF_INET 2

SEC("xdp")
int
router(struct xdp_md *ctx)
{
	struct ethhdr *eth = frame_bytes(ctx, 0, sizeof(*eth));
	const struct iphdr *ipv4 = ipv4_header(ctx);
	struct datagram *datagram = datagram_of(ctx);

	if (eth == NULL || ipv4 == NULL || datagram == NULL)
		return XDP_DROP;

	struct bpf_fib_lookup route = {
		.family = AF_INET,
		.ifindex = ctx->ingress_ifindex,
		.ipv4_src = ipv4->saddr,
		.ipv4_dst = ipv4->daddr,
	};
	long result = bpf_fib_lookup(ctx, &route, sizeof(route), 0);

	if (result != BPF_FIB_LKUP_RET_SUCCESS) {
		datagram->payload[0] = result;
		return XDP_PASS;
	}
	__builtin_memcpy(eth->h_dest, route.dmac, ETH_ALEN);
	__builtin_memcpy(eth->h_source, route.smac, ETH_ALEN);
	return bpf_redirect(route.ifindex, 0);
}

char program_license[] SEC("license") = "Dual BSD/GPL";
