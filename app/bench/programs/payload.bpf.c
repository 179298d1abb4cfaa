/* SPDX-License-Identifier: BSD-3-Clause */

/* Searches the first 256 bytes of a UDP payload for a word, in a loop that is not unrolled. */

#include "flow.h"

#define SEARCHED_BYTES 256
#define WORD 0x6576696c

SEC("xdp")
int
payload(struct xdp_md *ctx)
{
	const struct iphdr *ip = ipv4_header(ctx);
	const __u8 *end = (void *)(long)ctx->data_end;
	struct flow flow;
	const struct udphdr *udp = ip != NULL ? read_flow(ctx, ip, &flow) : NULL;
	__u32 window = 0;

	if (udp == NULL || flow.protocol != IPPROTO_UDP)
		return counted(ctx, XDP_PASS);

	const __u8 *byte = (const __u8 *)(udp + 1);

#pragma nounroll
	for (int i = 0; i < SEARCHED_BYTES && byte + 1 <= end; i++, byte++) {
		window = window << 8 | *byte;
		if (window == WORD)
			return counted(ctx, XDP_DROP);
	}
	return counted(ctx, XDP_PASS);
}
