/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * The objects of `ip nexthop`. Routes go by these, and not by the copies in their own messages,
 * which net.ipv4.nexthop_compat_mode can turn off.
 */

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include <linux/nexthop.h>

#include "follow/follower.h"

struct follow_nexthop *
follow_find_nexthop(const struct follower *follower, uint32_t id)
{
	return follow_tree_find(&follower->nexthops, &id, follow_compare_numbers);
}

struct follow_nexthop *
follow_hold_nexthop(struct follower *follower, uint32_t id)
{
	struct follow_nexthop *nexthop = follow_tree_get(&follower->nexthops, &id, sizeof(id),
							 sizeof(*nexthop), follow_compare_numbers);

	if (nexthop != NULL)
		nexthop->users++;
	return nexthop;
}

static void
free_nexthop(void *entry)
{
	free(((struct follow_nexthop *)entry)->members);
	free(entry);
}

void
follow_release_nexthop(struct follower *follower, struct follow_nexthop *nexthop)
{
	if (nexthop == NULL || --nexthop->users > 0 || nexthop->exists)
		return;
	tdelete(nexthop, &follower->nexthops, follow_compare_numbers);
	free_nexthop(nexthop);
}

void
follow_forget_nexthops(struct follower *follower)
{
	tdestroy(follower->nexthops, free_nexthop);
	follower->nexthops = NULL;
}

static int
read_members(struct follow_nexthop *nexthop, const struct nlattr *group)
{
	const struct nexthop_grp *list = group != NULL ? mnl_attr_get_payload(group) : NULL;

	nexthop->member_count = group != NULL ? mnl_attr_get_payload_len(group) / sizeof(*list) : 0;
	if (nexthop->member_count == 0)
		return 0;
	nexthop->members = calloc(nexthop->member_count, sizeof(*nexthop->members));
	if (nexthop->members == NULL)
		return follow_fail_memory();
	for (uint32_t i = 0; i < nexthop->member_count; i++) {
		/* The high byte follows, under a name that depends on the age of the header. */
		const uint8_t *weight =
			(const uint8_t *)&list[i] + offsetof(struct nexthop_grp, weight);

		nexthop->members[i] =
			(struct follow_member){list[i].id, (weight[1] << 8 | weight[0]) + 1};
	}
	return 0;
}

static struct follow_hop
read_hop(const struct nhmsg *header, const struct follow_attributes *attributes)
{
	struct follow_hop hop = {follow_attribute_u32(attributes->of[NHA_OIF]), 1};

	if (attributes->of[NHA_BLACKHOLE] != NULL)
		hop.type = XDPMD_ROUTE_BLACKHOLE;
	else if (attributes->of[NHA_ENCAP] != NULL)
		hop.type = XDPMD_ROUTE_LOCAL;
	if (follow_attribute_copy(attributes->of[NHA_GATEWAY], hop.gateway,
				  follow_address_size(header->nh_family)))
		hop.gateway_family = header->nh_family;
	return hop;
}

static bool
is_same(const struct follow_nexthop *a, const struct follow_nexthop *b)
{
	return a->exists == b->exists && memcmp(&a->hop, &b->hop, sizeof(a->hop)) == 0 &&
	       a->member_count == b->member_count &&
	       (a->member_count == 0 ||
		memcmp(a->members, b->members, a->member_count * sizeof(*a->members)) == 0);
}

int
follow_take_nexthop(void *context, const struct nlmsghdr *message)
{
	struct follower *follower = context;
	struct follow_attributes attributes;
	const struct nhmsg *header = follow_message_read(&attributes, message, sizeof(*header));

	if (header == NULL)
		return 0;

	struct follow_nexthop *nexthop =
		follow_hold_nexthop(follower, follow_attribute_u32(attributes.of[NHA_ID]));

	if (nexthop == NULL)
		return -ENOMEM;

	struct follow_nexthop next = {nexthop->id, nexthop->users,
				      message->nlmsg_type == RTM_NEWNEXTHOP,
				      read_hop(header, &attributes)};
	const bool has_routes = nexthop->users > 1;
	int result = read_members(&next, attributes.of[NHA_GROUP]);

	if (result == 0) {
		follow_note_route_on(follower, next.hop.interface);
		/* It may be in a group. Linux tells of a group that loses a member. */
		if (has_routes || (nexthop->exists && next.exists))
			follower->all_changed |= !is_same(nexthop, &next);
		/* Its routes go with it, and a blackhole hides their own type. */
		follower->is_stale |=
			has_routes && (!next.exists || nexthop->hop.type == XDPMD_ROUTE_BLACKHOLE);
		free(nexthop->members);
		*nexthop = next;
	}
	follow_release_nexthop(follower, nexthop);
	return result;
}
