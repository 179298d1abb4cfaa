/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * Forwards IPv4 and IPv6 by bpf_fib_lookup(). What needs more than that passes, for Linux to deal
 * with: frames for this host, unknown neighbours, options, and whatever calls for an ICMP error.
 */

#include "frame.h"

#define AF_INET 2
#define AF_INET6 10
#define IPV6_HOP_BY_HOP 0
#define IPV6_FLOW_INFO 0x0fffffff
#define IPV4_FRAGMENT 0x3fff
#define TCP 6
#define UDP 17

/* The frame must hold the packet. It may be longer, since short ones are padded. */
static __always_inline int
holds(const struct xdp_md *ctx, __u32 length)
{
	return sizeof(struct ethhdr) + length <= ctx->data_end - ctx->data;
}

/* A route with several next hops chooses by flow. */
static __always_inline void
read_ports(const struct xdp_md *ctx, __u32 header_size, struct bpf_fib_lookup *lookup)
{
	const __be16 *ports = frame_bytes(ctx, sizeof(struct ethhdr) + header_size, 4);

	if (ports != NULL && (lookup->l4_protocol == TCP || lookup->l4_protocol == UDP)) {
		lookup->sport = ports[0];
		lookup->dport = ports[1];
	}
}

static __always_inline __u16
fold(__u32 sum)
{
	sum = (sum & 0xffff) + (sum >> 16);
	return sum + (sum >> 16);
}

static __always_inline __u16
header_sum(const struct iphdr *ipv4)
{
	__u16 words[sizeof(*ipv4) / 2];
	__u32 sum = 0;

	__builtin_memcpy(words, ipv4, sizeof(words));
	for (__u32 i = 0; i < sizeof(words) / 2; i++)
		sum += words[i];
	return fold(sum);
}

/* Not "this network", loopback, multicast, reserved or broadcast, which a default route covers. */
static __always_inline int
is_routable(__be32 address)
{
	__u8 first = bpf_ntohl(address) >> 24;

	return first != 0 && first != 127 && first < 224;
}

static __always_inline int
describe_ipv4(const struct xdp_md *ctx, const struct iphdr *ipv4, struct bpf_fib_lookup *lookup)
{
	lookup->family = AF_INET;
	lookup->tos = ipv4->tos;
	lookup->l4_protocol = ipv4->protocol;
	lookup->tot_len = bpf_ntohs(ipv4->tot_len);
	lookup->ipv4_src = ipv4->saddr;
	lookup->ipv4_dst = ipv4->daddr;
	if ((ipv4->frag_off & bpf_htons(IPV4_FRAGMENT)) == 0)
		read_ports(ctx, sizeof(*ipv4), lookup);
	return ipv4->version == 4 && ipv4->ihl == sizeof(*ipv4) / 4 && ipv4->ttl > 1 &&
	       lookup->tot_len >= sizeof(*ipv4) && holds(ctx, lookup->tot_len) &&
	       header_sum(ipv4) == 0xffff && is_routable(ipv4->saddr) && is_routable(ipv4->daddr);
}

/* The helper itself refuses multicast, loopback and link-local addresses. */
static __always_inline int
describe_ipv6(const struct xdp_md *ctx, const struct ipv6hdr *ipv6, struct bpf_fib_lookup *lookup)
{
	__u32 length = sizeof(*ipv6) + bpf_ntohs(ipv6->payload_len);

	lookup->family = AF_INET6;
	__builtin_memcpy(&lookup->flowinfo, ipv6, sizeof(lookup->flowinfo));
	lookup->flowinfo &= bpf_htonl(IPV6_FLOW_INFO);
	lookup->l4_protocol = ipv6->nexthdr;
	lookup->tot_len = length;
	__builtin_memcpy(lookup->ipv6_src, &ipv6->saddr, sizeof(ipv6->saddr));
	__builtin_memcpy(lookup->ipv6_dst, &ipv6->daddr, sizeof(ipv6->daddr));
	read_ports(ctx, sizeof(*ipv6), lookup);
	return ipv6->version == 6 && ipv6->nexthdr != IPV6_HOP_BY_HOP && ipv6->hop_limit > 1 &&
	       holds(ctx, length) && (lookup->ipv6_src[0] | lookup->ipv6_src[1]) != 0;
}

SEC("xdp")
int
router(struct xdp_md *ctx)
{
	struct bpf_fib_lookup lookup = {.ifindex = ctx->ingress_ifindex};
	struct ethhdr *eth = frame_bytes(ctx, 0, sizeof(*eth));
	struct iphdr *ipv4 = ipv4_header(ctx);
	struct ipv6hdr *ipv6 = ipv6_header(ctx);

	/* Unicast frames for other stations are left to the port's filter. */
	if (eth == NULL || (eth->h_dest[0] & 1) != 0)
		return XDP_PASS;
	if (ipv4 != NULL ? !describe_ipv4(ctx, ipv4, &lookup)
			 : ipv6 == NULL || !describe_ipv6(ctx, ipv6, &lookup))
		return XDP_PASS;

	long result = bpf_fib_lookup(ctx, &lookup, sizeof(lookup), 0);

	if (result != BPF_FIB_LKUP_RET_SUCCESS)
		return result == BPF_FIB_LKUP_RET_BLACKHOLE ? XDP_DROP : XDP_PASS;
	if (ipv4 != NULL) {
		/* RFC 1624: the sum loses 0x0100, so it gains the complement of that. */
		ipv4->ttl--;
		ipv4->check = ~fold((__u16)~ipv4->check + bpf_htons(0xfeff));
	} else {
		ipv6->hop_limit--;
	}
	__builtin_memcpy(eth->h_dest, lookup.dmac, ETH_ALEN);
	__builtin_memcpy(eth->h_source, lookup.smac, ETH_ALEN);
	return bpf_redirect(lookup.ifindex, 0);
}

/* The kernel keeps bpf_fib_lookup() for licences that go with the GPL. */
char licence[] SEC("license") = "Dual BSD/GPL";
