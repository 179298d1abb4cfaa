/* SPDX-License-Identifier: BSD-3-Clause */

/* Sends each EtherType to the port that a map names for it, and passes the others. */

#include "frame.h"

struct {
	__uint(type, BPF_MAP_TYPE_DEVMAP_HASH);
	__uint(max_entries, 64);
	__type(key, __u32);
	__type(value, __u32);
} port_by_type SEC(".maps");

SEC("xdp")
int
redirect_map(struct xdp_md *ctx)
{
	const struct ethhdr *eth = frame_bytes(ctx, 0, sizeof(*eth));

	if (eth == NULL)
		return XDP_DROP;
	return bpf_redirect_map(&port_by_type, bpf_ntohs(eth->h_proto), XDP_PASS);
}
