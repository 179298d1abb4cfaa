/* SPDX-License-Identifier: BSD-3-Clause */

/* Gives each UDP port the verdict of its rule, and passes the others. */

#include "datagram.h"

#ifndef PINNING
#define PINNING LIBBPF_PIN_NONE
#endif

/* Enough for the look-up to be prefetched. */
#define RULES 65536

struct rule {
	__u32 verdict;
	__u32 hits;
};

MAP_OF(HASH, __u32, struct rule, RULES, __uint(pinning, PINNING)) rules SEC(".maps");
MAP(targets, DEVMAP, __u32, __u32, 1, 0);

SEC("xdp")
int
filter(struct xdp_md *ctx)
{
	const struct datagram *datagram = datagram_of(ctx);

	if (datagram == NULL)
		return XDP_PASS;

	__u32 port = bpf_ntohs(datagram->udp.dest);
	struct rule *rule = bpf_map_lookup_elem(&rules, &port);

	if (rule == NULL)
		return XDP_PASS;
	rule->hits++;
	return rule->verdict == XDP_REDIRECT ? bpf_redirect_map(&targets, 0, 0) : rule->verdict;
}
