/* SPDX-License-Identifier: BSD-3-Clause */

/* A frame's last byte names its flow, which is blocked once it has expired. Flow 0 never ends. */

#include "../common.h"

#define CLOCK_MONOTONIC 1
#define LIFE_NS 1000000

char licence[] SEC("license") = "Dual BSD/GPL";

struct flow {
	struct bpf_timer timer;
};

MAP(flows, HASH, __u32, struct flow, 16, 0);

struct {
	__uint(type, BPF_MAP_TYPE_BLOOM_FILTER);
	__type(value, __u32);
	__uint(max_entries, 1000);
	__uint(map_flags, BPF_F_ZERO_SEED);
} blocked SEC(".maps");

static int
expire(void *map, __u32 *mark, struct flow *flow)
{
	bpf_map_push_elem(&blocked, mark, BPF_ANY);
	if (*mark == 0)
		bpf_timer_start(&flow->timer, 0, 0);
	else
		bpf_map_delete_elem(map, mark);
	return 0;
}

SEC("xdp") int track(struct xdp_md *ctx)
{
	__u32 mark = 0;
	struct flow *flow;

	bpf_xdp_load_bytes(ctx, bpf_xdp_get_buff_len(ctx) - 1, &mark, 1);
	if (bpf_map_peek_elem(&blocked, &mark) == 0)
		return XDP_DROP;
	bpf_map_update_elem(&flows, &mark, &(struct flow){}, BPF_NOEXIST);
	flow = bpf_map_lookup_elem(&flows, &mark);
	if (flow == NULL)
		return XDP_DROP;
	bpf_timer_init(&flow->timer, &flows, CLOCK_MONOTONIC);
	bpf_timer_set_callback(&flow->timer, expire);
	bpf_timer_start(&flow->timer, LIFE_NS, 0);
	return XDP_PASS;
}
