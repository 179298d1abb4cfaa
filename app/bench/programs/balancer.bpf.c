/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * Sends each flow of a service to one server, inside a second IPv4 header, and unwraps what comes
 * wrapped. A test run does not restore the frame, so it alternates between the two.
 */

#include "flow.h"

#define OWN_ADDRESS 0xac100001

MAP(services, HASH, struct endpoint, __u32, 512, 0);
MAP(connections, LRU_HASH, struct flow, __u32, 65536, 0);
MAP(ring, ARRAY, __u32, __u32, BALANCER_RING_SIZE, 0);
MAP(servers, ARRAY, __u32, struct server, BALANCER_SERVERS, 0);

static __always_inline const struct server *
choose_server(const struct flow *flow, __u32 service)
{
	const __u32 *index = bpf_map_lookup_elem(&connections, flow);

	if (index == NULL) {
		__u32 slot =
			mix(flow->source ^ mix(flow->source_port + service)) % BALANCER_RING_SIZE;

		index = bpf_map_lookup_elem(&ring, &slot);
		if (index == NULL)
			return NULL;
		bpf_map_update_elem(&connections, flow, index, BPF_ANY);
	}
	return bpf_map_lookup_elem(&servers, index);
}

static __always_inline int
wrap(struct xdp_md *ctx, const struct server *server)
{
	if (bpf_xdp_adjust_head(ctx, -(int)sizeof(struct iphdr)) != 0)
		return XDP_DROP;

	struct ethhdr *eth = frame_bytes(ctx, 0, TRANSPORT_OFFSET + sizeof(struct iphdr));

	if (eth == NULL)
		return XDP_DROP;

	const struct ethhdr *old = (void *)((char *)eth + sizeof(struct iphdr));
	struct iphdr *outer = (void *)(eth + 1);
	const struct iphdr *inner = outer + 1;
	__u32 sum = 0;

	__builtin_memcpy(eth->h_source, old->h_dest, ETH_ALEN);
	__builtin_memcpy(eth->h_dest, server->ethernet, ETH_ALEN);
	eth->h_proto = bpf_htons(ETH_P_IP);
	*outer = (struct iphdr){
		.version = 4,
		.ihl = 5,
		.tos = inner->tos,
		.tot_len = bpf_htons(bpf_ntohs(inner->tot_len) + sizeof(*outer)),
		.ttl = 64,
		.protocol = IPPROTO_IPIP,
		.saddr = bpf_htonl(OWN_ADDRESS),
		.daddr = server->address,
	};
#pragma unroll
	for (__u32 i = 0; i < sizeof(*outer) / 2; i++)
		sum += ((const __u16 *)outer)[i];
	outer->check = fold_checksum(sum);
	return XDP_TX;
}

static __always_inline int
unwrap(struct xdp_md *ctx)
{
	struct ethhdr *eth = frame_bytes(ctx, 0, TRANSPORT_OFFSET + sizeof(struct iphdr));

	if (eth == NULL)
		return XDP_DROP;
	__builtin_memcpy((char *)eth + sizeof(struct iphdr), eth, sizeof(*eth));
	return bpf_xdp_adjust_head(ctx, sizeof(struct iphdr)) == 0 ? XDP_PASS : XDP_DROP;
}

SEC("xdp")
int
balancer(struct xdp_md *ctx)
{
	const struct iphdr *ip = ipv4_header(ctx);
	struct flow flow;

	if (ip != NULL && ip->protocol == IPPROTO_IPIP)
		return counted(ctx, unwrap(ctx));
	if (ip == NULL || read_flow(ctx, ip, &flow) == NULL)
		return counted(ctx, XDP_PASS);

	struct endpoint endpoint = {flow.destination, flow.destination_port, flow.protocol};
	const __u32 *service = bpf_map_lookup_elem(&services, &endpoint);

	if (service == NULL)
		return counted(ctx, XDP_PASS);

	const struct server *server = choose_server(&flow, *service);

	return counted(ctx, server != NULL ? wrap(ctx, server) : XDP_DROP);
}
