/* SPDX-License-Identifier: BSD-3-Clause */

/* One object for each value of CASE, since a loader gives up at its first refusal. */

#include "datagram.h"

#define UNSAFE 1
#define SOCKET_LOOKUP 2
#define CLASSIFIER 3
#define UNKNOWN_TYPE 4
#define WEAK_FUNCTION 5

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
#elif CASE == UNKNOWN_TYPE
struct task_struct {
	int pid;
} __attribute__((preserve_access_index));

SEC("xdp")
int
unknown_type(struct xdp_md *ctx)
{
	return __builtin_preserve_field_info(((struct task_struct *)0)->pid, 0);
}
#elif CASE == WEAK_FUNCTION
extern int bpf_no_such_function(struct xdp_md *ctx) __ksym __weak;

SEC("xdp")
int
weak_function(struct xdp_md *ctx)
{
	return bpf_no_such_function(ctx);
}
#endif

char program_license[] SEC("license") = "Dual BSD/GPL";
