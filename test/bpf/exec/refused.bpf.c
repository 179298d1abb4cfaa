/* SPDX-License-Identifier: BSD-3-Clause */

/* One object for each value of CASE, since a loader gives up at its first refusal. */

#include "datagram.h"

#define UNSAFE 1
#define SOCKET_LOOKUP 2
#define CLASSIFIER 3

MAP(counts, ARRAY, __u32, __u64, 1, 0);

#if CASE == UNSAFE
SEC("xdp")
int
unsafe(struct xdp_md *ctx)
{
	ctx->ingress_ifindex = 7;
	return XDP_PASS;
}
#elif CASE == SOCKET_LOOKUP
SEC("xdp")
int
socket_lookup(struct xdp_md *ctx)
{
	struct bpf_sock_tuple tuple = {};
	struct bpf_sock *socket = bpf_sk_lookup_udp(ctx, &tuple, sizeof(tuple.ipv4), -1, 0);

	if (socket == NULL)
		return XDP_DROP;
	bpf_sk_release(socket);
	return XDP_PASS;
}
#elif CASE == CLASSIFIER
SEC("tc")
int
classifier(struct __sk_buff *skb)
{
	__u32 key = 0;
	__u64 *count = bpf_map_lookup_elem(&counts, &key);

	if (count != NULL)
		*count += skb->len;
	return 0;
}
#endif

char program_license[] SEC("license") = "Dual BSD/GPL";
