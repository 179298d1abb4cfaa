/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * Spreads frames over CPUs by their pair of IP addresses, so that both directions of a flow meet
 * on one CPU and stay in order. A second program then runs on that CPU.
 */

#include "frame.h"

/* A maps file can name other CPUs. */
const volatile __u32 first_cpu = 1;
const volatile __u32 cpu_count = 2;

struct {
	__uint(type, BPF_MAP_TYPE_CPUMAP);
	__uint(max_entries, 8);
	__type(key, __u32);
	__type(value, struct bpf_cpumap_val);
} cpus SEC(".maps");

struct {
	__uint(type, BPF_MAP_TYPE_PERCPU_ARRAY);
	__uint(max_entries, 1);
	__type(key, __u32);
	__type(value, __u64);
} frames SEC(".maps");

/* The same for both directions; 0 for what is not IP. */
static __always_inline __u32
address_sum(const struct xdp_md *ctx)
{
	const struct iphdr *ipv4 = ipv4_header(ctx);
	const struct ipv6hdr *ipv6;
	__u32 sum = 0;

	if (ipv4 != NULL)
		return bpf_ntohl(ipv4->saddr) + bpf_ntohl(ipv4->daddr);
	ipv6 = ipv6_header(ctx);
	for (int i = 0; ipv6 != NULL && i < 4; i++)
		sum += bpf_ntohl(ipv6->saddr.in6_u.u6_addr32[i]) +
		       bpf_ntohl(ipv6->daddr.in6_u.u6_addr32[i]);
	return sum;
}

SEC("xdp")
int
spread(struct xdp_md *ctx)
{
	/* Fibonacci hashing: the high half of the product depends on every bit of the sum. */
	__u32 hash = (address_sum(ctx) * 0x9e3779b1) >> 16;

	return bpf_redirect_map(&cpus, first_cpu + hash % cpu_count, XDP_PASS);
}

/* Stands for the work that is worth spreading: counts, and drops what has outlived its TTL. */
SEC("xdp/cpumap")
int
inspect(struct xdp_md *ctx)
{
	const struct iphdr *ipv4 = ipv4_header(ctx);
	__u32 key = 0;
	__u64 *count = bpf_map_lookup_elem(&frames, &key);

	if (count != NULL)
		*count += 1;
	return ipv4 != NULL && ipv4->ttl == 0 ? XDP_DROP : XDP_PASS;
}
