/* SPDX-License-Identifier: BSD-3-Clause */

/* Passes known flows, and judges a new one by the longest prefix of its source. */

#include "flow.h"

MAP(flows, LRU_HASH, struct flow, struct traffic, 65536, 0);
MAP(rules, LPM_TRIE, struct prefix, __u32, 4096, BPF_F_NO_PREALLOC);

SEC("xdp")
int
firewall(struct xdp_md *ctx)
{
	const struct iphdr *ip = ipv4_header(ctx);
	__u64 length = ctx->data_end - ctx->data;
	struct flow flow;

	if (ip == NULL || read_flow(ctx, ip, &flow) == NULL)
		return counted(ctx, XDP_DROP);

	struct traffic *known = bpf_map_lookup_elem(&flows, &flow);

	if (known != NULL) {
		known->frames++;
		known->bytes += length;
		return counted(ctx, XDP_PASS);
	}

	struct prefix source = {32, flow.source};
	const __u32 *verdict = bpf_map_lookup_elem(&rules, &source);
	struct traffic first = {1, length};

	if (verdict == NULL || *verdict != XDP_PASS)
		return counted(ctx, XDP_DROP);
	bpf_map_update_elem(&flows, &flow, &first, BPF_ANY);
	return counted(ctx, XDP_PASS);
}
