/* SPDX-License-Identifier: BSD-3-Clause */

/* Each program judges a frame by the longest prefix of its source. */

#include "flow.h"

MAP(spread, LPM_TRIE, struct prefix, __u32, 1, BPF_F_NO_PREALLOC);
MAP(cluster, LPM_TRIE, struct clustered_prefix, __u32, 1, BPF_F_NO_PREALLOC);

static __always_inline int
judge(const struct xdp_md *ctx, void *map, const void *key)
{
	const __u32 *verdict = bpf_map_lookup_elem(map, key);

	return counted(ctx, verdict != NULL ? *verdict : XDP_DROP);
}

SEC("xdp")
int
by_spread_prefix(struct xdp_md *ctx)
{
	const struct iphdr *ip = ipv4_header(ctx);

	if (ip == NULL)
		return counted(ctx, XDP_DROP);

	struct prefix key = {32, ip->saddr};

	return judge(ctx, &spread, &key);
}

SEC("xdp")
int
by_clustered_prefix(struct xdp_md *ctx)
{
	const struct iphdr *ip = ipv4_header(ctx);

	if (ip == NULL)
		return counted(ctx, XDP_DROP);

	struct clustered_prefix key = clustered((struct prefix){32, ip->saddr});

	return judge(ctx, &cluster, &key);
}
