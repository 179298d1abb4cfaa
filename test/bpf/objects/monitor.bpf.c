/* SPDX-License-Identifier: BSD-3-Clause */

/* For the tool: the last byte of a frame says what to do with it. */

#include "../common.h"

MAP_OF(HASH, __u32, __u64, 0) flows SEC(".maps");
MAP_OF(PERCPU_ARRAY, __u32, __u64, 1) seen SEC(".maps");
MAP_OF(DEVMAP, __u32, __u32, 1) egress SEC(".maps");
MAP_OF(PERF_EVENT_ARRAY, __u32, __u32, 0) samples SEC(".maps");

struct {
	__uint(type, BPF_MAP_TYPE_RINGBUF);
	__uint(max_entries, 4096);
} lengths SEC(".maps");

__u32 passed;

static int
route(struct xdp_md *ctx)
{
	struct bpf_fib_lookup query = {.family = 2, .ifindex = ctx->ingress_ifindex};

	bpf_xdp_load_bytes(ctx, 30, &query.ipv4_dst, sizeof(query.ipv4_dst));
	if (bpf_fib_lookup(ctx, &query, sizeof(query), 0) != BPF_FIB_LKUP_RET_SUCCESS)
		return XDP_DROP;
	bpf_xdp_store_bytes(ctx, 0, query.dmac, sizeof(query.dmac));
	bpf_xdp_store_bytes(ctx, 6, query.smac, sizeof(query.smac));
	return bpf_redirect(query.ifindex, 0);
}

SEC("xdp") int monitor(struct xdp_md *ctx)
{
	__u32 length = bpf_xdp_get_buff_len(ctx);
	__u64 *count = bpf_map_lookup_elem(&seen, &(__u32){0});
	__u8 order = 0;

	if (count != NULL)
		++*count;
	bpf_xdp_load_bytes(ctx, length - 1, &order, 1);
	switch (order) {
	case 'd':
		return XDP_DROP;
	case 't':
		return bpf_xdp_adjust_tail(ctx, -1) == 0 ? XDP_TX : XDP_ABORTED;
	case 'r':
		return bpf_redirect_map(&egress, 0, XDP_DROP);
	case 'n':
		return bpf_redirect(99, 0);
	case 'f':
		return bpf_map_lookup_elem(&flows, &length) != NULL ? XDP_DROP : XDP_PASS;
	case 'e':
		bpf_ringbuf_output(&lengths, &length, sizeof(length), 0);
		bpf_perf_event_output(ctx, &samples, (__u64)length << 32 | BPF_F_CURRENT_CPU,
				      &length, sizeof(length));
		bpf_printk("length %u \"\n", length);
		return XDP_DROP;
	case 'l':
		return route(ctx);
	case 'g':
		return bpf_xdp_adjust_tail(ctx, 2000 - length) == 0 ? XDP_TX : XDP_DROP;
	case 'h':
		return bpf_xdp_adjust_head(ctx, -200) == 0 ? XDP_TX : XDP_DROP;
	case 'o':
		return ((__u8 *)(long)ctx->data)[length + 100];
	case '?':
		return 42;
	default:
		passed++;
		return XDP_PASS;
	}
}
