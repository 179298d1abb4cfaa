/* SPDX-License-Identifier: BSD-3-Clause */

/* The helpers that choose where a frame goes. */

#include <errno.h>
#include <linux/bpf.h>
#include <netinet/in.h>
#include <string.h>

#include <rte_jhash.h>

#include "xdp/base/interface.h"
#include "xdp/helpers/calls.h"
#include "xdp/route/routes.h"

#define MAIN_TABLE 254

/* Some of these are younger than the oldest <linux/bpf.h> that this builds with. */
enum {
	LOOKUP_DIRECT = 1 << 0,
	LOOKUP_OUTPUT = 1 << 1,
	LOOKUP_SKIP_NEIGHBOUR = 1 << 2,
	LOOKUP_TABLE = 1 << 3,
	LOOKUP_SOURCE = 1 << 4,
	LOOKUP_FLAGS = (1 << 6) - 1,
};

#define RESULT_NO_SOURCE 9
#define FLOW_LABEL 0xfffff

XDP_HELPER(xdp_redirect_ifindex)
{
	struct xdp_run *run = xdp_pointer(r3);

	if (r2 != 0)
		return XDP_ABORTED;
	run->redirect.destination = xdp_destination_of_ifindex(r1);
	return XDP_REDIRECT;
}

static uint32_t
mtu_of(const struct xdp_interface *interface)
{
	return __atomic_load_n(&interface->mtu, __ATOMIC_RELAXED);
}

XDP_HELPER(xdp_check_mtu)
{
	const struct xdp_run *run = xdp_pointer(r1);
	uint32_t ifindex = r2, length;

	if (r5 != 0)
		return -EINVAL;

	const struct xdp_interface *interface =
		xdp_interface_find(ifindex != 0 ? ifindex : run->ingress.own);

	if (interface == NULL)
		return -ENODEV;

	uint32_t mtu = mtu_of(interface);

	memcpy(&length, xdp_pointer(r3), sizeof(length));
	length = length != 0 ? length + RTE_ETHER_HDR_LEN : run->data_end - run->data;
	memcpy(xdp_pointer(r3), &mtu, sizeof(mtu));
	return (int32_t)(length + r4) > (int32_t)mtu + RTE_ETHER_HDR_LEN
		       ? BPF_MTU_CHK_RET_FRAG_NEEDED
		       : BPF_MTU_CHK_RET_SUCCESS;
}

static bool
stays_on_link(const uint32_t words[4])
{
	struct in6_addr address;

	memcpy(&address, words, sizeof(address));
	return IN6_IS_ADDR_MULTICAST(&address) || IN6_IS_ADDR_LINKLOCAL(&address) ||
	       IN6_IS_ADDR_LOOPBACK(&address);
}

static int
resolve_next_hop(struct bpf_fib_lookup *lookup, const struct xdp_hop *route, uint32_t flags)
{
	static const uint8_t no_source[sizeof(route->source)];
	const uint8_t family = lookup->family;
	const struct xdp_interface *egress = xdp_interface_find(route->ifindex);

	if (egress == NULL)
		return BPF_FIB_LKUP_RET_NOT_FWDED;

	uint16_t mtu = RTE_MIN(route->mtu != 0 ? route->mtu : mtu_of(egress), (uint32_t)UINT16_MAX);

	if (lookup->tot_len > mtu) {
		lookup->mtu_result = mtu;
		return BPF_FIB_LKUP_RET_FRAG_NEEDED;
	}
	lookup->ifindex = route->ifindex;
	lookup->rt_metric = route->metric;
	if (route->gateway_family != 0) {
		lookup->family = route->gateway_family;
		xdp_address_copy(lookup->ipv6_dst, route->gateway, route->gateway_family);
	}
	if (flags & LOOKUP_SOURCE) {
		if (family == AF_INET6 && memcmp(route->source, no_source, sizeof(no_source)) == 0)
			return RESULT_NO_SOURCE;
		xdp_address_copy(lookup->ipv6_src, route->source, family);
	}
	if ((flags & LOOKUP_SKIP_NEIGHBOUR) == 0) {
		struct xdp_neighbour *neighbour =
			xdp_neighbour_find(route->ifindex, lookup->family, lookup->ipv6_dst);

		if (neighbour == NULL)
			return BPF_FIB_LKUP_RET_NO_NEIGH;
		xdp_neighbour_use(neighbour);
		memcpy(lookup->dmac, neighbour->mac, sizeof(lookup->dmac));
		memcpy(lookup->smac, &egress->address, sizeof(lookup->smac));
	}
	lookup->h_vlan_proto = 0;
	lookup->h_vlan_TCI = 0;
	lookup->mtu_result = mtu;
	return BPF_FIB_LKUP_RET_SUCCESS;
}

/* A table's number shares its place with the VLAN fields, and is cleared once read. */
static bool
names_main_table(struct bpf_fib_lookup *lookup, uint32_t flags)
{
	char *place = (char *)lookup + offsetof(struct bpf_fib_lookup, h_vlan_proto);
	uint32_t table;

	if ((flags & (LOOKUP_DIRECT | LOOKUP_TABLE)) != (LOOKUP_DIRECT | LOOKUP_TABLE))
		return true;
	memcpy(&table, place, sizeof(table));
	memset(place, 0, sizeof(table));
	return table == 0 || table == MAIN_TABLE;
}

/* The traffic class is left out, since its bits for congestion change within a flow. */
static uint32_t
hash_flow(const struct bpf_fib_lookup *lookup)
{
	const uint32_t rest = (uint32_t)lookup->sport << 16 | lookup->dport;

	if (lookup->family == AF_INET)
		return rte_jhash_3words(lookup->ipv4_src, lookup->ipv4_dst, rest,
					lookup->l4_protocol);

	uint32_t hash = rte_jhash_2words(rest, lookup->flowinfo & RTE_BE32(FLOW_LABEL),
					 lookup->l4_protocol);

	hash = rte_jhash_32b(lookup->ipv6_src, RTE_DIM(lookup->ipv6_src), hash);
	return rte_jhash_32b(lookup->ipv6_dst, RTE_DIM(lookup->ipv6_dst), hash);
}

static __rte_noinline const struct xdp_hop *
choose_route(const struct xdp_hops *hops, const struct bpf_fib_lookup *lookup, uint32_t flags)
{
	/* The way out is given, so it takes the best route that leads there. */
	if (flags & LOOKUP_OUTPUT)
		for (uint32_t i = 0; i < hops->count; i++)
			if (hops->list[i].type != XDPMD_ROUTE_UNICAST ||
			    hops->list[i].ifindex == xdp_interface_own_ifindex(lookup->ifindex))
				return &hops->list[i];
	return hops->weight != 0 ? xdp_hops_choose(hops, hash_flow(lookup)) : hops->list;
}

static int
look_up(const struct xdp_run *run, struct bpf_fib_lookup *lookup, uint32_t flags)
{
	if (lookup->family != AF_INET && lookup->family != AF_INET6)
		return -EAFNOSUPPORT;
	if (lookup->family == AF_INET6 &&
	    (stays_on_link(lookup->ipv6_dst) || stays_on_link(lookup->ipv6_src)))
		return BPF_FIB_LKUP_RET_NOT_FWDED;

	const struct xdp_interface *ingress = xdp_interface_find(lookup->ifindex);

	if (ingress == NULL)
		return -ENODEV;
	if (!names_main_table(lookup, flags))
		return BPF_FIB_LKUP_RET_NOT_FWDED;

	const struct xdp_prefix *prefix = xdp_route_find(lookup->family, lookup->ipv6_dst, run);

	if (prefix == NULL)
		return BPF_FIB_LKUP_RET_NOT_FWDED;

	const struct xdp_hop *route = &prefix->first;

	/* One test for both features, so that a single given route pays for no more. */
	if (((uintptr_t)prefix->hops | route->owner) != XDP_GIVEN) {
		if (prefix->hops != NULL)
			route = choose_route(prefix->hops, lookup, flags);

		const uint8_t bar = __atomic_load_n(
			&ingress->route_bars[route->owner][lookup->family == AF_INET6],
			__ATOMIC_RELAXED);

		if (unlikely(bar != 0))
			return bar;
	}
	switch (route->type) {
	case XDPMD_ROUTE_UNICAST:
		if ((flags & LOOKUP_OUTPUT) && lookup->family == AF_INET &&
		    route->ifindex != xdp_interface_own_ifindex(lookup->ifindex))
			return BPF_FIB_LKUP_RET_NOT_FWDED;
		return resolve_next_hop(lookup, route, flags);
	case XDPMD_ROUTE_BLACKHOLE:
		return BPF_FIB_LKUP_RET_BLACKHOLE;
	case XDPMD_ROUTE_UNREACHABLE:
		return BPF_FIB_LKUP_RET_UNREACHABLE;
	case XDPMD_ROUTE_PROHIBIT:
		return BPF_FIB_LKUP_RET_PROHIBIT;
	default:
		return BPF_FIB_LKUP_RET_NOT_FWDED;
	}
}

XDP_HELPER(xdp_fib_lookup)
{
	struct bpf_fib_lookup lookup;
	uint32_t flags = r4;

	if ((uint32_t)r3 < sizeof(lookup) || (flags & ~LOOKUP_FLAGS) != 0)
		return -EINVAL;
	/* A copy would have to wait for the many small stores that have just filled it. */
	if (likely(r2 % __alignof__(lookup) == 0))
		return look_up(xdp_pointer(r1), xdp_pointer(r2), flags);
	memcpy(&lookup, xdp_pointer(r2), sizeof(lookup));

	int result = look_up(xdp_pointer(r1), &lookup, flags);

	memcpy(xdp_pointer(r2), &lookup, sizeof(lookup));
	return result;
}

XDP_HELPER(xdp_fib_lookup_for_twins)
{
	void *place = xdp_pointer(r2 + offsetof(struct bpf_fib_lookup, ifindex));
	uint64_t result = xdp_fib_lookup(r1, r2, r3, r4, r5);
	uint32_t ifindex;

	/* With any other result, the ifindex is still the program's. */
	if (result == BPF_FIB_LKUP_RET_SUCCESS || result == BPF_FIB_LKUP_RET_NO_NEIGH ||
	    result == RESULT_NO_SOURCE) {
		memcpy(&ifindex, place, sizeof(ifindex));
		ifindex = xdp_interface_twin_ifindex(ifindex);
		memcpy(place, &ifindex, sizeof(ifindex));
	}
	return result;
}
