/* SPDX-License-Identifier: BSD-3-Clause */

/* A filter of four programs, one for each layer and one to decide, joined by tail calls. */

#include "flow.h"

enum {
	NETWORK,
	TRANSPORT,
	DECISION,
	STAGES
};

int network(struct xdp_md *ctx);
int transport(struct xdp_md *ctx);
int decision(struct xdp_md *ctx);

MAP(parsed, PERCPU_ARRAY, __u32, struct flow, 1, 0);
MAP(open_ports, ARRAY, __u32, __u8, 65536, 0);

struct {
	__uint(type, BPF_MAP_TYPE_PROG_ARRAY);
	__uint(max_entries, STAGES);
	__type(key, __u32);
	__array(values, int(struct xdp_md *));
} stages SEC(".maps") = {
	.values = {[NETWORK] = network, [TRANSPORT] = transport, [DECISION] = decision},
};

static __always_inline struct flow *
parsed_flow(void)
{
	__u32 first = 0;

	return bpf_map_lookup_elem(&parsed, &first);
}

SEC("xdp")
int
chain(struct xdp_md *ctx)
{
	const struct ethhdr *eth = frame_bytes(ctx, 0, sizeof(*eth));

	if (eth != NULL && eth->h_proto == bpf_htons(ETH_P_IP))
		bpf_tail_call(ctx, &stages, NETWORK);
	return counted(ctx, XDP_DROP);
}

SEC("xdp")
int
network(struct xdp_md *ctx)
{
	const struct iphdr *ip = ipv4_header(ctx);

	if (ip != NULL && ip->version == 4 && ip->ttl > 1)
		bpf_tail_call(ctx, &stages, TRANSPORT);
	return counted(ctx, XDP_DROP);
}

SEC("xdp")
int
transport(struct xdp_md *ctx)
{
	const struct iphdr *ip = ipv4_header(ctx);
	struct flow *flow = parsed_flow();

	if (ip != NULL && flow != NULL && read_flow(ctx, ip, flow) != NULL)
		bpf_tail_call(ctx, &stages, DECISION);
	return counted(ctx, XDP_DROP);
}

SEC("xdp")
int
decision(struct xdp_md *ctx)
{
	const struct flow *flow = parsed_flow();
	__u32 port = flow != NULL ? bpf_ntohs(flow->destination_port) : 0;
	const __u8 *open = bpf_map_lookup_elem(&open_ports, &port);

	return counted(ctx, open != NULL && *open ? XDP_PASS : XDP_DROP);
}
