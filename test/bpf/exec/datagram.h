/* SPDX-License-Identifier: BSD-3-Clause */

/* The frames that the tests of `xdpmd exec` send: UDP over IPv4, with no options. */

#ifndef DATAGRAM_H
#define DATAGRAM_H

#include <linux/udp.h>

#include "../../../examples/xdp/frame.h"
#include "../common.h"

struct datagram {
	struct udphdr udp;
	__u8 payload[16];
};

static __always_inline struct datagram *
datagram_of(const struct xdp_md *ctx)
{
	return frame_bytes(ctx, sizeof(struct ethhdr) + sizeof(struct iphdr),
			   sizeof(struct datagram));
}

#endif
