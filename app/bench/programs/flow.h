/* SPDX-License-Identifier: BSD-3-Clause */

/* Parsing and counting that the benchmark's programs share. */

#ifndef BENCH_FLOW_H
#define BENCH_FLOW_H

#include "frame.h"

#include <linux/in.h>
#include <linux/udp.h>

#include "keys.h"

#define TRANSPORT_OFFSET (sizeof(struct ethhdr) + sizeof(struct iphdr))
#define FRAGMENT_BITS 0x3fff

#define MAP(name, kind, key_type, value_type, entries, flags)                                      \
	struct {                                                                                   \
		__uint(type, BPF_MAP_TYPE_##kind);                                                 \
		__uint(max_entries, entries);                                                      \
		__uint(map_flags, flags);                                                          \
		__type(key, key_type);                                                             \
		__type(value, value_type);                                                         \
	} name SEC(".maps")

MAP(verdicts, PERCPU_ARRAY, __u32, struct traffic, XDP_REDIRECT + 1, 0);

static __always_inline int
counted(const struct xdp_md *ctx, __u32 verdict)
{
	struct traffic *traffic = bpf_map_lookup_elem(&verdicts, &verdict);

	if (traffic != NULL) {
		traffic->frames++;
		traffic->bytes += ctx->data_end - ctx->data;
	}
	return verdict;
}

/* The start of the UDP or TCP header of a whole datagram without options, or NULL. */
static __always_inline struct udphdr *
read_flow(const struct xdp_md *ctx, const struct iphdr *ip, struct flow *flow)
{
	struct udphdr *ports = frame_bytes(ctx, TRANSPORT_OFFSET, sizeof(*ports));

	if (ports == NULL || ip->ihl != 5 || (ip->frag_off & bpf_htons(FRAGMENT_BITS)) != 0 ||
	    (ip->protocol != IPPROTO_TCP && ip->protocol != IPPROTO_UDP))
		return NULL;
	flow->source = ip->saddr;
	flow->destination = ip->daddr;
	flow->source_port = ports->source;
	flow->destination_port = ports->dest;
	flow->protocol = ip->protocol;
	return ports;
}

static __always_inline __u16
fold_checksum(__u32 sum)
{
	sum = (sum & 0xffff) + (sum >> 16);
	return ~(sum + (sum >> 16));
}

#endif
