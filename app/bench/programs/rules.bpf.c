/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * A firewall that tries its rules in turn, in an unrolled loop. It parses once, and each rule then
 * asks the saved EtherType and protocol which headers are there.
 */

#include "flow.h"

MAP(filters, PERCPU_ARRAY, __u32, struct filter, FILTERS, 0);

static __always_inline int
ipv4_matches(const struct filter *filter, const struct iphdr *ip)
{
	return ip->ttl >= filter->least_hops && bpf_ntohs(ip->tot_len) >= filter->least_length &&
	       (ip->saddr & filter->source_mask) == filter->source[0] &&
	       (filter->destination == 0 || ip->daddr == filter->destination);
}

static __always_inline int
ipv6_matches(const struct filter *filter, const struct ipv6hdr *ip)
{
	return ip->hop_limit >= filter->least_hops &&
	       bpf_ntohs(ip->payload_len) >= filter->least_length &&
	       ip->saddr.in6_u.u6_addr32[0] == filter->source[0] &&
	       ip->saddr.in6_u.u6_addr32[1] == filter->source[1];
}

static __always_inline int
ports_match(const struct filter *filter, const struct udphdr *ports)
{
	return filter->port == 0 || (ports != NULL && ports->dest == filter->port);
}

SEC("xdp")
int
rules(struct xdp_md *ctx)
{
	const struct ethhdr *eth = frame_bytes(ctx, 0, sizeof(*eth));
	const struct iphdr *ipv4 = NULL;
	const struct ipv6hdr *ipv6 = NULL;
	const struct udphdr *ports = NULL;
	__u64 type = eth != NULL ? eth->h_proto : 0;

	if (type == bpf_htons(ETH_P_IP)) {
		ipv4 = frame_bytes(ctx, sizeof(*eth), sizeof(*ipv4));
		if (ipv4 == NULL)
			return counted(ctx, XDP_DROP);
		if (ipv4->protocol == IPPROTO_TCP || ipv4->protocol == IPPROTO_UDP)
			ports = frame_bytes(ctx, sizeof(*eth) + ipv4->ihl * 4, sizeof(*ports));
	} else if (type == bpf_htons(ETH_P_IPV6)) {
		ipv6 = frame_bytes(ctx, sizeof(*eth), sizeof(*ipv6));
		if (ipv6 == NULL)
			return counted(ctx, XDP_DROP);
		if (ipv6->nexthdr == IPPROTO_TCP || ipv6->nexthdr == IPPROTO_UDP)
			ports = frame_bytes(ctx, sizeof(*eth) + sizeof(*ipv6), sizeof(*ports));
	} else {
		return counted(ctx, XDP_PASS);
	}
	/* This keeps the shape the same under every clang: the pointers are never tested. */
	__asm__ volatile("" : "+r"(ipv4), "+r"(ipv6), "+r"(type));

#pragma unroll
	for (__u32 i = 0; i < FILTERS; i++) {
		__u32 index = i;
		struct filter *filter = bpf_map_lookup_elem(&filters, &index);

		if (filter == NULL || filter->verdict == XDP_ABORTED)
			break;
		if ((type == bpf_htons(ETH_P_IP) ? ipv4_matches(filter, ipv4)
						 : ipv6_matches(filter, ipv6)) &&
		    ports_match(filter, ports))
			return counted(ctx, filter->verdict);
	}
	return counted(ctx, XDP_PASS);
}
