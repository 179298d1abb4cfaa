/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * Linux's routes, by prefix. Those of one metric and selector are rivals, of which there is seldom
 * more than one.
 */

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "follow/follower.h"

static int
compare_keys(const void *left, const void *right)
{
	return memcmp(left, right, sizeof(struct follow_key));
}

void
follow_mark_changed(void *context, void *entry)
{
	struct follower *follower = context;
	struct follow_prefix *prefix = entry;

	if (prefix->is_changed)
		return;
	prefix->is_changed = true;
	prefix->next_changed = follower->changed[prefix->key.length];
	follower->changed[prefix->key.length] = prefix;
}

void
follow_drop_prefix(struct follower *follower, struct follow_prefix *prefix)
{
	tdelete(prefix, &follower->prefixes, compare_keys);
	free(prefix);
}

static void
take_out(struct follower *follower, struct follow_route **place)
{
	struct follow_route *route = *place;

	*place = route->next;
	follow_free_route(follower, route);
}

static void
empty_prefix(void *follower, void *entry)
{
	struct follow_prefix *prefix = entry;

	prefix->is_unconfirmed = prefix->routes != NULL;
	while (prefix->routes != NULL)
		take_out(follower, &prefix->routes);
	follow_mark_changed(follower, prefix);
}

void
follow_forget_routes(struct follower *follower)
{
	follow_tree_each(follower->prefixes, empty_prefix, follower);
	for (struct follow_range *range = follower->ranges, *next; range != NULL; range = next) {
		next = range->next;
		free(range);
	}
	follower->ranges = NULL;
}

static bool
are_rivals(const struct follow_route *a, const struct follow_route *b)
{
	return a->metric == b->metric && a->selector == b->selector;
}

/* IPv6 reports no weight for a hop on its own. */
static bool
lead_alike(const struct follow_hop *a, const struct follow_hop *b)
{
	return a->interface == b->interface && a->type == b->type &&
	       a->gateway_family == b->gateway_family &&
	       memcmp(a->gateway, b->gateway, sizeof(a->gateway)) == 0;
}

static struct follow_hop *
find_hop(struct follow_route *route, const struct follow_hop *wanted)
{
	for (struct follow_hop *hop = route->hops; hop < route->hops + route->hop_count; hop++)
		if (lead_alike(hop, wanted))
			return hop;
	return NULL;
}

static bool
share_a_hop(struct follow_route *route, const struct follow_route *other)
{
	for (uint32_t i = 0; i < other->hop_count; i++)
		if (find_hop(route, &other->hops[i]) != NULL)
			return true;
	return false;
}

/* To IPv6 each hop is a route, and a message may name any number of those that go together. */
static bool
is_meant(struct follow_route *known, const struct follow_route *named, uint8_t family)
{
	if (!are_rivals(known, named) || known->nexthop != named->nexthop ||
	    known->type != named->type)
		return false;
	if (family == AF_INET6)
		return named->nexthop != NULL || share_a_hop(known, named);
	if (known->traits != named->traits || known->hop_count != named->hop_count ||
	    memcmp(known->source, named->source, sizeof(known->source)) != 0)
		return false;
	for (uint32_t i = 0; i < named->hop_count; i++)
		if (!lead_alike(&known->hops[i], &named->hops[i]) ||
		    known->hops[i].weight != named->hops[i].weight)
			return false;
	return true;
}

struct places {
	struct follow_route **first; /* of the first rival, or where that would be */
	struct follow_route **end;   /* after the last route of the metric */
	struct follow_route **meant; /* or NULL */
	unsigned int rivals;
};

static struct places
find_places(struct follow_prefix *prefix, const struct follow_route *route)
{
	struct places places = {.end = &prefix->routes};

	for (; *places.end != NULL && (*places.end)->metric <= route->metric;
	     places.end = &(*places.end)->next) {
		if (are_rivals(*places.end, route) && places.rivals++ == 0)
			places.first = places.end;
		if (places.meant == NULL && is_meant(*places.end, route, prefix->key.family))
			places.meant = places.end;
	}
	if (places.first == NULL)
		places.first = places.end;
	return places;
}

static void
add_route(struct follower *follower, struct follow_prefix *prefix, struct follow_route *route,
	  uint16_t flags)
{
	const struct places places = find_places(prefix, route);
	const bool is_event = follower->phase != FOLLOW_DUMPING;
	/* NLM_F_EXCL says that it had no rival, so one here is from a dump that came later. */
	const bool replaces = is_event && (flags & (NLM_F_REPLACE | NLM_F_EXCL)) != 0;
	const bool is_ipv6 = prefix->key.family == AF_INET6;
	/* Rivals of IPv4 may differ in no more than what is not read here. */
	struct follow_route **place = is_ipv6 || replaces ? places.meant : NULL;

	if (place == NULL && replaces && places.rivals > 0)
		place = places.first;
	if (places.rivals > (place != NULL ? 1 : 0)) {
		follower->is_stale |= replaces || follower->phase == FOLLOW_CATCHING_UP;
		prefix->may_hide_routes |= is_ipv6;
	}
	if (place != NULL)
		take_out(follower, place);
	else if (is_event && !is_ipv6 && (flags & NLM_F_APPEND) == 0)
		place = places.first;
	else
		place = places.end;
	route->next = *place;
	*place = route;
}

static void
delete_route(struct follower *follower, struct follow_prefix *prefix,
	     const struct follow_route *named)
{
	const struct places places = find_places(prefix, named);

	follower->is_stale |= places.meant == NULL && places.rivals > 0;
	if (places.meant == NULL)
		return;

	struct follow_route *route = *places.meant;

	for (uint32_t i = 0; prefix->key.family == AF_INET6 && i < named->hop_count; i++) {
		struct follow_hop *hop = find_hop(route, &named->hops[i]);

		if (hop != NULL)
			memmove(hop, hop + 1,
				(route->hops + --route->hop_count - hop) * sizeof(*hop));
	}
	if (prefix->key.family == AF_INET || route->hop_count == 0)
		take_out(follower, places.meant);
}

/* Ranges seldom change, so only a dump notes them. */
static int
note_range(struct follower *follower, const struct follow_key *key)
{
	if (follower->phase != FOLLOW_DUMPING) {
		follower->is_stale = true;
		return 0;
	}

	struct follow_range *range = malloc(sizeof(*range));

	if (range == NULL)
		return follow_fail_memory();
	*range = (struct follow_range){follower->ranges, *key};
	follower->ranges = range;
	return 0;
}

int
follow_take_route(void *context, const struct nlmsghdr *message)
{
	struct follower *follower = context;
	struct follow_route *route;
	struct follow_key key;
	int result = follow_read_route(follower, message, &key, &route);

	if (result == 0 && route != NULL && route->is_local &&
	    key.length < 8 * follow_address_size(key.family))
		result = note_range(follower, &key);
	if (result < 0 || route == NULL) {
		follow_free_route(follower, route);
		return result;
	}

	struct follow_prefix *prefix = follow_tree_get(&follower->prefixes, &key, sizeof(key),
						       sizeof(*prefix), compare_keys);

	if (prefix == NULL) {
		follow_free_route(follower, route);
		return -ENOMEM;
	}
	prefix->is_unconfirmed = false;
	follow_mark_changed(follower, prefix);
	if (message->nlmsg_type == RTM_NEWROUTE) {
		add_route(follower, prefix, route, message->nlmsg_flags);
	} else {
		delete_route(follower, prefix, route);
		follow_free_route(follower, route);
	}
	follower->is_stale |= prefix->may_hide_routes && follower->phase != FOLLOW_DUMPING;
	return 0;
}
