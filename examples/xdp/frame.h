/* SPDX-License-Identifier: BSD-3-Clause */

/* What the example programs need to know of a frame. */

#ifndef EXAMPLE_FRAME_H
#define EXAMPLE_FRAME_H

#include <stddef.h>

#include <linux/bpf.h>
#include <linux/if_ether.h>
#include <linux/ip.h>
#include <linux/ipv6.h>

#include <bpf/bpf_endian.h>
#include <bpf/bpf_helpers.h>

/* The `size` bytes at `offset`, or NULL if the frame ends before they do. */
static __always_inline void *
frame_bytes(const struct xdp_md *ctx, __u32 offset, __u32 size)
{
	__u8 *start = (__u8 *)(long)ctx->data + offset;

	return start + size <= (__u8 *)(long)ctx->data_end ? start : NULL;
}

static __always_inline void *
network_header(const struct xdp_md *ctx, __u16 ether_type, __u32 size)
{
	struct ethhdr *eth = frame_bytes(ctx, 0, sizeof(*eth) + size);

	return eth != NULL && eth->h_proto == bpf_htons(ether_type) ? eth + 1 : NULL;
}

static __always_inline struct iphdr *
ipv4_header(const struct xdp_md *ctx)
{
	return network_header(ctx, ETH_P_IP, sizeof(struct iphdr));
}

static __always_inline struct ipv6hdr *
ipv6_header(const struct xdp_md *ctx)
{
	return network_header(ctx, ETH_P_IPV6, sizeof(struct ipv6hdr));
}

#endif
