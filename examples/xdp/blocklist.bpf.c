/* SPDX-License-Identifier: BSD-3-Clause */

/* Drops IPv4 and IPv6 from blocked prefixes, also behind VLAN tags. A rule counts its frames. */

#include "frame.h"

#define TAGS_MAX 2
#define RULES_MAX (1 << 20)

struct vlan_tag {
	__be16 control;
	__be16 ether_type;
};

struct ipv4_prefix {
	__u32 length;
	__be32 address;
};

struct ipv6_prefix {
	__u32 length;
	struct in6_addr address;
};

struct {
	__uint(type, BPF_MAP_TYPE_LPM_TRIE);
	__uint(map_flags, BPF_F_NO_PREALLOC);
	__uint(max_entries, RULES_MAX);
	__type(key, struct ipv4_prefix);
	__type(value, __u64);
} blocked_ipv4 SEC(".maps");

struct {
	__uint(type, BPF_MAP_TYPE_LPM_TRIE);
	__uint(map_flags, BPF_F_NO_PREALLOC);
	__uint(max_entries, RULES_MAX);
	__type(key, struct ipv6_prefix);
	__type(value, __u64);
} blocked_ipv6 SEC(".maps");

static __always_inline int
judge(void *rules, const void *source)
{
	__u64 *dropped = bpf_map_lookup_elem(rules, source);

	if (dropped == NULL)
		return XDP_PASS;
	__sync_fetch_and_add(dropped, 1);
	return XDP_DROP;
}

static __always_inline int
is_tag(__be16 ether_type)
{
	return ether_type == bpf_htons(ETH_P_8021Q) || ether_type == bpf_htons(ETH_P_8021AD);
}

/* A frame whose source cannot be read is dropped: one that is cut short, or has too many tags. */
SEC("xdp")
int
blocklist(struct xdp_md *ctx)
{
	const struct ethhdr *eth = frame_bytes(ctx, 0, sizeof(*eth));
	__u32 offset = sizeof(*eth);

	if (eth == NULL)
		return XDP_DROP;

	__be16 ether_type = eth->h_proto;

	for (int tags = 0; is_tag(ether_type); tags++) {
		const struct vlan_tag *tag = frame_bytes(ctx, offset, sizeof(*tag));

		if (tag == NULL || tags == TAGS_MAX)
			return XDP_DROP;
		ether_type = tag->ether_type;
		offset += sizeof(*tag);
	}
	if (ether_type == bpf_htons(ETH_P_IP)) {
		const struct iphdr *ipv4 = frame_bytes(ctx, offset, sizeof(*ipv4));

		return ipv4 == NULL ? XDP_DROP
				    : judge(&blocked_ipv4, &(struct ipv4_prefix){32, ipv4->saddr});
	}
	if (ether_type == bpf_htons(ETH_P_IPV6)) {
		const struct ipv6hdr *ipv6 = frame_bytes(ctx, offset, sizeof(*ipv6));

		return ipv6 == NULL ? XDP_DROP
				    : judge(&blocked_ipv6, &(struct ipv6_prefix){128, ipv6->saddr});
	}
	return XDP_PASS;
}
