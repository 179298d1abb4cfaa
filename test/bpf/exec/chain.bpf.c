/* SPDX-License-Identifier: BSD-3-Clause */

/* Two programs for libxdp's dispatcher. Each signs the payload, which then shows their order. */

#include "datagram.h"

#define RUN_CONFIG(program, number)                                                                \
	struct {                                                                                   \
		__uint(priority, number);                                                          \
		__uint(XDP_PASS, 1);                                                               \
	} _##program SEC(".xdp_run_config")

RUN_CONFIG(early, 10);
RUN_CONFIG(late, 20);

static __always_inline int
sign(const struct xdp_md *ctx, __u8 letter, __u16 port, int verdict)
{
	struct datagram *datagram = datagram_of(ctx);

	if (datagram == NULL)
		return XDP_ABORTED;
	datagram->payload[datagram->payload[0] != 0] = letter;
	return datagram->udp.dest == bpf_htons(port) ? verdict : XDP_PASS;
}

RETURNS("xdp", early, sign(ctx, 'E', 1, XDP_TX))
RETURNS("xdp", late, sign(ctx, 'L', 2, XDP_DROP))

char program_license[] SEC("license") = "Dual BSD/GPL";
