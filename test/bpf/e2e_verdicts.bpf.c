/* SPDX-License-Identifier: BSD-3-Clause */

/* The low byte of the UDP port is the verdict. Frames that go on get four bytes in front. */

#include <linux/bpf.h>

#include <bpf/bpf_helpers.h>

#define PORT_LOW_BYTE 37

SEC("xdp")
int
verdicts(struct xdp_md *ctx)
{
	static const __u8 mark[] = {0x02, 0xbe, 0xef, 0x00};
	__u8 verdict;

	if (bpf_xdp_load_bytes(ctx, PORT_LOW_BYTE, &verdict, 1) < 0 ||
	    bpf_xdp_adjust_head(ctx, -(int)sizeof(mark)) < 0 ||
	    bpf_xdp_store_bytes(ctx, 0, (void *)mark, sizeof(mark)) < 0)
		return XDP_ABORTED;
	return verdict == XDP_REDIRECT ? bpf_redirect(2, 0) : verdict;
}
