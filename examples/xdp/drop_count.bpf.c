/* SPDX-License-Identifier: BSD-3-Clause */

/* Drops every frame, and counts it under its IP protocol number. */

#include "frame.h"

#define NOT_IP 256

struct {
	__uint(type, BPF_MAP_TYPE_PERCPU_ARRAY);
	__uint(max_entries, NOT_IP + 1);
	__type(key, __u32);
	__type(value, __u64);
} frames SEC(".maps");

static __always_inline __u32
protocol_of(const struct xdp_md *ctx)
{
	const struct iphdr *ipv4 = ipv4_header(ctx);
	const struct ipv6hdr *ipv6;

	if (ipv4 != NULL)
		return ipv4->protocol;
	ipv6 = ipv6_header(ctx);
	return ipv6 != NULL ? ipv6->nexthdr : NOT_IP;
}

SEC("xdp")
int
drop_count(struct xdp_md *ctx)
{
	__u32 protocol = protocol_of(ctx);
	__u64 *count = bpf_map_lookup_elem(&frames, &protocol);

	if (count != NULL)
		*count += 1;
	return XDP_DROP;
}
