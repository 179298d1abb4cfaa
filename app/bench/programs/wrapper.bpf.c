/* SPDX-License-Identifier: BSD-3-Clause */

/* Makes each turn of the kernel's test run a frame of another flow, and hands it to a program. */

#include "flow.h"

MAP(source, ARRAY, __u32, struct flow_source, 1, 0);
MAP(program, PROG_ARRAY, __u32, __u32, 1, 0);

SEC("xdp")
int
wrapper(struct xdp_md *ctx)
{
	__u32 first = 0;
	struct flow_source *flows = bpf_map_lookup_elem(&source, &first);

	/* The last turn may have left a header in front. */
	if (flows == NULL ||
	    bpf_xdp_adjust_head(ctx, (int)(ctx->data_end - ctx->data) - FLOW_FRAME_LENGTH) != 0)
		return XDP_ABORTED;

	struct ethhdr *eth = frame_bytes(ctx, 0, FLOW_FRAME_LENGTH);

	if (eth == NULL)
		return XDP_ABORTED;
	__builtin_memset(eth, 0, sizeof(*eth));
	eth->h_proto = bpf_htons(ETH_P_IP);
	*(struct flow_headers *)(eth + 1) = headers_of(flow_of(draw_flow(flows)));
	bpf_tail_call(ctx, &program, 0);
	return XDP_ABORTED;
}
