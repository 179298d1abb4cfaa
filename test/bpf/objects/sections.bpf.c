/* SPDX-License-Identifier: BSD-3-Clause */

/* Programs of every naming, some of them not XDP, and a map that xdpmd lacks. */

#include "../common.h"

MAP_OF(SOCKMAP, __u32, __u32, 1) peers SEC(".maps");
static MAP_OF(ARRAY, __u32, __u32, 1) first SEC(".maps");
static MAP_OF(ARRAY, __u32, __u32, 2) second SEC(".maps");

__weak __noinline int
doubled(int value)
{
	return 2 * value;
}

static __noinline int
count_slots(void *map)
{
	__u32 key = 1;

	return bpf_map_lookup_elem(map, &key) != NULL ? 2 : 1;
}

RETURNS("xdp", plain, 10)
RETURNS("xdp", neighbour, doubled(ctx->ingress_ifindex + 10))
RETURNS("drop_all", unknown_section, count_slots(&first) * 10 + count_slots(&second))
RETURNS("?xdp.frags", optional, 13)
RETURNS("tc_lookalike", typed_as_xdp, 14)
RETURNS("xdp_devmap/old", old_devmap, 15)
RETURNS("xdp.frags/cpumap", chained_cpumap, 16)
RETURNS("xdp", uses_sockmap, bpf_map_lookup_elem(&peers, &(__u32){0}) != NULL)

SEC("xdp") static int beside_global(struct xdp_md *ctx)
{
	return 17;
}

SEC("tc") int classifier(struct __sk_buff *skb)
{
	return bpf_map_lookup_elem(&peers, &(__u32){0}) != NULL;
}

SEC("ingress") int typed_as_tc(struct __sk_buff *skb)
{
	return skb->len;
}
