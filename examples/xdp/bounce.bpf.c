/* SPDX-License-Identifier: BSD-3-Clause */

/* Sends every frame back to where it came from. */

#include "frame.h"

SEC("xdp")
int
bounce(struct xdp_md *ctx)
{
	struct ethhdr *eth = frame_bytes(ctx, 0, sizeof(*eth));
	__u8 sender[ETH_ALEN];

	if (eth == NULL)
		return XDP_DROP;
	__builtin_memcpy(sender, eth->h_source, ETH_ALEN);
	__builtin_memcpy(eth->h_source, eth->h_dest, ETH_ALEN);
	__builtin_memcpy(eth->h_dest, sender, ETH_ALEN);
	return XDP_TX;
}
