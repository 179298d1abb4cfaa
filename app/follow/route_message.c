/* SPDX-License-Identifier: BSD-3-Clause */

/* Reads a route from its message. */

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include <rte_jhash.h>

#include "follow/follower.h"

void
follow_free_route(struct follower *follower, struct follow_route *route)
{
	if (route != NULL)
		follow_release_nexthop(follower, route->nexthop);
	free(route);
}

static enum xdpmd_route_type
type_of(const struct rtmsg *header)
{
	switch (header->rtm_type) {
	case RTN_UNICAST:
		return XDPMD_ROUTE_UNICAST;
	case RTN_BLACKHOLE:
		return XDPMD_ROUTE_BLACKHOLE;
	case RTN_UNREACHABLE:
		return XDPMD_ROUTE_UNREACHABLE;
	case RTN_PROHIBIT:
		return XDPMD_ROUTE_PROHIBIT;
	default:
		return XDPMD_ROUTE_LOCAL;
	}
}

static struct follow_hop
read_hop(uint8_t family, const struct follow_attributes *attributes, struct rtnexthop from)
{
	struct follow_hop hop = {from.rtnh_ifindex, from.rtnh_hops + 1,
				 .is_dead = (from.rtnh_flags & RTNH_F_DEAD) != 0};
	struct {
		uint16_t family;
		uint8_t address[16];
	} via;

	if (follow_attribute_copy(attributes->of[RTA_GATEWAY], hop.gateway,
				  follow_address_size(family))) {
		hop.gateway_family = family;
	} else if (follow_attribute_copy(attributes->of[RTA_VIA], &via, sizeof(via))) {
		hop.gateway_family = AF_INET6;
		memcpy(hop.gateway, via.address, sizeof(hop.gateway));
	}
	if (attributes->of[RTA_ENCAP] != NULL)
		hop.type = XDPMD_ROUTE_LOCAL;
	return hop;
}

static int
compare_hops(const void *left, const void *right)
{
	return memcmp(left, right, sizeof(struct follow_hop));
}

/* Counts them, and stores them unless `hops` is NULL. */
static uint32_t
read_hops(const struct rtmsg *header, const struct follow_attributes *attributes,
	  struct follow_hop *hops)
{
	const struct nlattr *list = attributes->of[RTA_MULTIPATH];
	uint32_t count = 0;

	if (list == NULL && hops != NULL)
		*hops = read_hop(header->rtm_family, attributes,
				 (struct rtnexthop){.rtnh_flags = header->rtm_flags & RTNH_F_DEAD,
						    .rtnh_ifindex = follow_attribute_u32(
							    attributes->of[RTA_OIF])});
	if (list == NULL)
		return 1;

	const char *next = mnl_attr_get_payload(list), *end = next + mnl_attr_get_payload_len(list);

	for (; end - next >= (ptrdiff_t)sizeof(struct rtnexthop); count++) {
		const struct rtnexthop *hop = (const void *)next;
		struct follow_attributes own;

		if (hop->rtnh_len < sizeof(*hop) || hop->rtnh_len > end - next)
			break;
		next += RTNH_ALIGN(hop->rtnh_len);
		if (hops == NULL)
			continue;
		follow_attributes_read(&own, hop + 1, hop->rtnh_len - sizeof(*hop));
		hops[count] = read_hop(header->rtm_family, &own, *hop);
	}
	/* An event of IPv6 starts with the newest, and a dump does not. Flows should stay put. */
	if (hops != NULL && header->rtm_family == AF_INET6)
		qsort(hops, count, sizeof(*hops), compare_hops);
	return count;
}

static uint32_t
hash_attribute(const struct nlattr *attribute, uint32_t hash)
{
	return attribute != NULL ? rte_jhash(attribute, mnl_attr_get_len(attribute), hash) : hash;
}

static void
read_properties(struct follow_route *route, const struct rtmsg *header,
		const struct follow_attributes *attributes)
{
	const struct nlattr *metrics = attributes->of[RTA_METRICS];

	route->metric = follow_attribute_u32(attributes->of[RTA_PRIORITY]);
	route->type = type_of(header);
	route->is_local = header->rtm_table == RT_TABLE_LOCAL;
	if (route->is_local || header->rtm_tos != 0 || header->rtm_src_len != 0)
		route->selector =
			hash_attribute(attributes->of[RTA_SRC],
				       rte_jhash_3words(header->rtm_table, header->rtm_tos,
							header->rtm_src_len, 0)) |
			1;
	/* The next hops of one route of IPv6 can differ in these, and cannot in these alone. */
	if (header->rtm_family == AF_INET)
		route->traits =
			hash_attribute(metrics, header->rtm_protocol << 8 | header->rtm_scope);
	follow_attribute_copy(attributes->of[RTA_PREFSRC], route->source,
			      follow_address_size(header->rtm_family));
	if (metrics != NULL) {
		struct follow_attributes values;

		follow_attributes_read(&values, mnl_attr_get_payload(metrics),
				       mnl_attr_get_payload_len(metrics));
		route->mtu =
			RTE_MIN(follow_attribute_u32(values.of[RTAX_MTU]), (uint32_t)UINT16_MAX);
	}
}

/* Every interface has routes for link-local and multicast addresses, which are never forwarded. */
static bool
stays_on_link(const struct follow_key *key)
{
	return key->family == AF_INET6 &&
	       ((key->length >= 8 && key->bytes[0] == 0xff) ||
		(key->length >= 10 && key->bytes[0] == 0xfe && (key->bytes[1] & 0xc0) == 0x80));
}

static int
read_way(struct follower *follower, struct follow_route *route, const struct rtmsg *header,
	 const struct follow_attributes *attributes)
{
	if (attributes->of[RTA_NH_ID] == NULL) {
		route->hop_count = read_hops(header, attributes, route->hops);
		for (uint32_t i = 0; i < route->hop_count; i++)
			follow_note_route_on(follower, route->hops[i].interface);
		return 0;
	}
	route->nexthop =
		follow_hold_nexthop(follower, follow_attribute_u32(attributes->of[RTA_NH_ID]));
	if (route->nexthop == NULL)
		return -ENOMEM;

	const struct follow_nexthop *only =
		route->nexthop->member_count == 1
			? follow_find_nexthop(follower, route->nexthop->members->id)
			: route->nexthop;

	/* Linux reports the type of such an object as the route's, but the object may change. */
	if (only != NULL && only->hop.type == XDPMD_ROUTE_BLACKHOLE)
		route->type = XDPMD_ROUTE_UNICAST;
	return 0;
}

int
follow_read_route(struct follower *follower, const struct nlmsghdr *message, struct follow_key *key,
		  struct follow_route **route)
{
	struct follow_attributes attributes;
	const struct rtmsg *header = follow_message_read(&attributes, message, sizeof(*header));

	*route = NULL;
	if (header == NULL || !follow_is_ip(header->rtm_family) ||
	    header->rtm_dst_len > 8 * follow_address_size(header->rtm_family) ||
	    (header->rtm_flags & RTM_F_CLONED) != 0)
		return 0;
	/* A dump of IPv6 finds its place by counting, so a deletion in any table makes it skip. */
	follower->may_lack |= follower->phase == FOLLOW_CATCHING_UP &&
			      header->rtm_family == AF_INET6 && message->nlmsg_type == RTM_DELROUTE;
	*key = (struct follow_key){header->rtm_family, header->rtm_dst_len};
	follow_attribute_copy(attributes.of[RTA_DST], key->bytes, follow_address_size(key->family));
	if ((header->rtm_table != RT_TABLE_MAIN && header->rtm_table != RT_TABLE_LOCAL) ||
	    stays_on_link(key))
		return 0;

	const uint32_t hops =
		attributes.of[RTA_NH_ID] == NULL ? read_hops(header, &attributes, NULL) : 0;

	*route = calloc(1, sizeof(**route) + hops * sizeof(struct follow_hop));
	if (*route == NULL)
		return follow_fail_memory();
	read_properties(*route, header, &attributes);
	return read_way(follower, *route, header, &attributes);
}
