/* SPDX-License-Identifier: BSD-3-Clause */

/* Drops untagged IPv4 frames from blocked prefixes. */

#include "../xdp/frame.h"
#include "firewall.h"

struct {
	__uint(type, BPF_MAP_TYPE_LPM_TRIE);
	__uint(map_flags, BPF_F_NO_PREALLOC);
	__uint(max_entries, 65536);
	__type(key, struct firewall_prefix);
	__type(value, __u64);
} blocked SEC(".maps");

SEC("xdp")
int
firewall(struct xdp_md *ctx)
{
	const struct iphdr *ipv4 = ipv4_header(ctx);
	struct firewall_prefix source = {.length = 32};
	__u64 *dropped;

	if (ipv4 == NULL)
		return XDP_PASS;
	source.address = ipv4->saddr;
	dropped = bpf_map_lookup_elem(&blocked, &source);
	if (dropped == NULL)
		return XDP_PASS;
	__sync_fetch_and_add(dropped, 1);
	return XDP_DROP;
}
