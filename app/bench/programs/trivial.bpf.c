/* SPDX-License-Identifier: BSD-3-Clause */

/* One program for each verdict, which does no more than it must. */

#include "frame.h"

#include "wanted.h"

struct {
	__uint(type, BPF_MAP_TYPE_DEVMAP);
	__uint(max_entries, 1);
	__type(key, __u32);
	__type(value, __u32);
} ports SEC(".maps");

struct {
	__uint(type, BPF_MAP_TYPE_XSKMAP);
	__uint(max_entries, 1);
	__type(key, __u32);
	__type(value, __u32);
} sockets SEC(".maps");

SEC("xdp")
int
drop(struct xdp_md *ctx)
{
	return XDP_DROP;
}

SEC("xdp")
int
pass(struct xdp_md *ctx)
{
	return XDP_PASS;
}

SEC("xdp")
int
tx(struct xdp_md *ctx)
{
	return XDP_TX;
}

SEC("xdp")
int
redirect(struct xdp_md *ctx)
{
	return bpf_redirect_map(&ports, 0, XDP_ABORTED);
}

SEC("xdp")
int
to_socket(struct xdp_md *ctx)
{
	return bpf_redirect_map(&sockets, 0, XDP_ABORTED);
}

SEC("xdp")
int
filter(struct xdp_md *ctx)
{
	const struct ethhdr *eth = frame_bytes(ctx, 0, sizeof(*eth));

	return eth != NULL && is_wanted(eth) ? XDP_PASS : XDP_DROP;
}
