/* SPDX-License-Identifier: BSD-3-Clause */

/* Rewrites the addresses and ports of known UDP flows, and mends both checksums. */

#include "flow.h"

MAP(translations, HASH, struct flow, struct flow, 65536, 0);

/* The change to a checksum, as RFC 1624 has it. */
static __always_inline __u32
change(__u32 from, __u32 to)
{
	return (~from & 0xffff) + (~from >> 16) + (to & 0xffff) + (to >> 16);
}

SEC("xdp")
int
translator(struct xdp_md *ctx)
{
	struct iphdr *ip = ipv4_header(ctx);
	struct flow old;
	struct udphdr *udp = ip != NULL ? read_flow(ctx, ip, &old) : NULL;

	if (udp == NULL || old.protocol != IPPROTO_UDP)
		return counted(ctx, XDP_PASS);

	const struct flow *new = bpf_map_lookup_elem(&translations, &old);

	if (new == NULL)
		return counted(ctx, XDP_DROP);

	__u32 addresses =
		change(old.source, new->source) + change(old.destination, new->destination);
	__u32 ports = change(old.source_port, new->source_port) +
		      change(old.destination_port, new->destination_port);

	ip->saddr = new->source;
	ip->daddr = new->destination;
	ip->check = fold_checksum((__u16)~ip->check + addresses);
	udp->source = new->source_port;
	udp->dest = new->destination_port;
	if (udp->check != 0)
		udp->check = fold_checksum((__u16)~udp->check + addresses + ports) ?: 0xffff;
	return counted(ctx, XDP_TX);
}
