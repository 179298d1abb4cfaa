/* SPDX-License-Identifier: BSD-3-Clause */

/* Keeps a meter that all CPUs share, with six atomic operations whose results it uses. */

#include "flow.h"

struct meter {
	__u64 frames;
	__u64 bytes;
	__u64 protocols;
	__u64 last_source;
	__u32 sequence;
	__u32 owner;
};

MAP(meters, ARRAY, __u32, struct meter, 1, 0);

SEC("xdp")
int
atomics(struct xdp_md *ctx)
{
	struct iphdr *ip = ipv4_header(ctx);
	__u32 first = 0;
	struct meter *meter = bpf_map_lookup_elem(&meters, &first);

	if (ip == NULL || meter == NULL)
		return XDP_DROP;

	__u64 frames = __sync_fetch_and_add(&meter->frames, 1);
	__u64 bytes = __sync_fetch_and_add(&meter->bytes, ctx->data_end - ctx->data);
	__u64 protocols = __sync_fetch_and_or(&meter->protocols, 1ULL << ip->protocol % 64);
	__u64 last_source = __sync_lock_test_and_set(&meter->last_source, ip->saddr);
	__u32 sequence = __sync_fetch_and_add(&meter->sequence, 1);
	__u32 owner = __sync_val_compare_and_swap(&meter->owner, 0, ip->saddr);

	if (frames > 0 && (bytes == 0 || protocols == 0 || last_source != owner))
		return XDP_DROP;
	return sequence == (__u32)frames ? XDP_PASS : XDP_DROP;
}
