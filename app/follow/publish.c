/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * Turns Linux's routes into the sink's. What a port cannot do as Linux would becomes a local route,
 * which leaves its frames to Linux. Without one they would go by a less specific route.
 */

#include <string.h>

#include <rte_jhash.h>

#include "follow/follower.h"

/* The routes of one prefix. */
struct outcome {
	const struct follower *follower;
	struct xdpmd_route base; /* a local route of the metric at hand */
	uint32_t start;		 /* of that metric */
	uint32_t count;
	bool overflows;
	struct xdpmd_route list[XDPMD_PREFIX_ROUTES_MAX];
};

static void
add(struct outcome *outcome, const struct xdpmd_route *route)
{
	for (struct xdpmd_route *twin = outcome->list + outcome->start;
	     twin < outcome->list + outcome->count; twin++)
		if (twin->type == route->type && twin->ifindex == route->ifindex &&
		    twin->gateway_family == route->gateway_family &&
		    memcmp(twin->gateway, route->gateway, sizeof(twin->gateway)) == 0) {
			twin->weight = RTE_MIN(twin->weight + route->weight, (uint32_t)UINT16_MAX);
			return;
		}
	if (outcome->count < XDPMD_PREFIX_ROUTES_MAX)
		outcome->list[outcome->count++] = *route;
	else
		outcome->overflows = true;
}

static void
lead_out(struct xdpmd_route *to, const struct follow_route *route, const struct follow_hop *hop,
	 const struct follow_link *link)
{
	static const uint8_t none[sizeof(route->source)];

	to->type = XDPMD_ROUTE_UNICAST;
	to->ifindex = link->port;
	to->mtu = route->mtu;
	to->gateway_family = hop->gateway_family;
	memcpy(to->gateway, hop->gateway, sizeof(to->gateway));

	const uint8_t *source = memcmp(route->source, none, sizeof(none)) != 0
					? route->source
					: follow_choose_source(link, to);

	memcpy(to->source, source != NULL ? source : none, sizeof(to->source));
}

static void
add_hop(struct outcome *outcome, const struct follow_route *route, const struct follow_hop *hop,
	uint32_t weight)
{
	const struct follow_link *link = follow_find_link(outcome->follower, hop->interface);
	struct xdpmd_route result = outcome->base;

	if (hop->is_dead)
		return;
	result.weight = RTE_MIN(weight, (uint32_t)UINT16_MAX);
	if (hop->type != XDPMD_ROUTE_UNICAST)
		result.type = hop->type;
	else if (link != NULL && link->port != 0)
		lead_out(&result, route, hop, link);
	add(outcome, &result);
}

static void
add_object(struct outcome *outcome, const struct follow_route *route)
{
	const struct follow_nexthop *object = route->nexthop;

	for (uint32_t i = 0; object->exists && i < object->member_count; i++) {
		const struct follow_nexthop *member =
			follow_find_nexthop(outcome->follower, object->members[i].id);

		if (member != NULL && member->exists)
			add_hop(outcome, route, &member->hop, object->members[i].weight);
	}
	if (object->exists && object->member_count == 0)
		add_hop(outcome, route, &object->hop, 1);
	if (outcome->count == outcome->start)
		add(outcome, &outcome->base);
}

/* It adds nothing for a route whose hops are all dead, which Linux passes over too. */
static void
add_route(struct outcome *outcome, const struct follow_route *route)
{
	if (route->type != XDPMD_ROUTE_UNICAST)
		add_hop(outcome, route, &(struct follow_hop){.type = route->type}, 1);
	else if (route->nexthop != NULL)
		add_object(outcome, route);
	else
		for (uint32_t i = 0; i < route->hop_count; i++)
			add_hop(outcome, route, &route->hops[i], route->hops[i].weight);
}

/* Returns the first route of the next metric. */
static const struct follow_route *
add_metric(struct outcome *outcome, const struct follow_route *route)
{
	bool is_unclear = false;

	outcome->base.metric = route->metric;
	outcome->start = outcome->count;
	for (; route != NULL && route->metric == outcome->base.metric; route = route->next)
		if (outcome->count == outcome->start)
			add_route(outcome, route);
		else /* IPv4 takes the first, but IPv6 goes by which routers it can reach. */
			is_unclear |= outcome->base.family == AF_INET6;
	if (is_unclear || outcome->overflows) {
		outcome->count = outcome->start;
		add(outcome, &outcome->base);
	}
	if (outcome->count == outcome->start + 1)
		outcome->list[outcome->start].weight = 0;
	return outcome->overflows ? NULL : route;
}

static bool
is_for_linux(const struct follower *follower, const struct follow_prefix *prefix)
{
	const struct follow_key *key = &prefix->key;

	if (prefix->routes == NULL)
		return prefix->is_unconfirmed && follower->may_lack && key->family == AF_INET6;
	for (const struct follow_route *route = prefix->routes; route != NULL; route = route->next)
		if (route->selector != 0)
			return true;
	for (const struct follow_range *range = follower->ranges; range != NULL;
	     range = range->next)
		if (range->key.family == key->family && range->key.length <= key->length &&
		    follow_prefix_holds(range->key.bytes, range->key.length, key->bytes))
			return true;
	return false;
}

static void
resolve(struct outcome *outcome, const struct follow_prefix *prefix)
{
	outcome->base = (struct xdpmd_route){.size = sizeof(struct xdpmd_route),
					     .family = prefix->key.family,
					     .type = XDPMD_ROUTE_LOCAL,
					     .prefix_length = prefix->key.length};
	memcpy(outcome->base.prefix, prefix->key.bytes, sizeof(outcome->base.prefix));
	outcome->start = outcome->count = 0;
	outcome->overflows = false;
	if (is_for_linux(outcome->follower, prefix))
		add(outcome, &outcome->base);
	else
		for (const struct follow_route *route = prefix->routes; route != NULL;)
			route = add_metric(outcome, route);
}

static uint64_t
hash_of(const struct outcome *outcome)
{
	uint32_t high = 0, low = 0;

	rte_jhash_32b_2hashes((const uint32_t *)outcome->list,
			      outcome->count * sizeof(*outcome->list) / sizeof(uint32_t), &high,
			      &low);
	return (uint64_t)high << 32 | low | 1;
}

/* Leaves on the list the prefixes that have no route. */
static int
store(struct follower *follower, struct outcome *outcome, struct follow_prefix **list)
{
	while (*list != NULL) {
		struct follow_prefix *prefix = *list;

		resolve(outcome, prefix);
		if (outcome->count == 0) {
			list = &prefix->next_changed;
			continue;
		}

		const uint64_t hash = hash_of(outcome);
		int result = hash != prefix->told
				     ? follower->sink->set_routes(follower->sink, outcome->list,
								  outcome->count)
				     : 0;

		if (result < 0)
			return result;
		follower->repeats |= prefix->routes == NULL;
		prefix->told = hash;
		prefix->is_changed = false;
		*list = prefix->next_changed;
	}
	return 0;
}

static int
withdraw(struct follower *follower, struct outcome *outcome, struct follow_prefix **list)
{
	while (*list != NULL) {
		struct follow_prefix *prefix = *list;

		resolve(outcome, prefix);

		int result = prefix->told != 0
				     ? follower->sink->set_routes(follower->sink, &outcome->base, 0)
				     : 0;

		if (result < 0)
			return result;
		prefix->told = 0;
		prefix->is_changed = false;
		*list = prefix->next_changed;
		if (prefix->routes == NULL)
			follow_drop_prefix(follower, prefix);
	}
	return 0;
}

/* In this order each address goes straight from its old route to its new one. */
int
follow_publish_routes(struct follower *follower)
{
	struct outcome outcome;
	int result = 0;

	outcome.follower = follower;
	if (follower->all_changed)
		follow_tree_each(follower->prefixes, follow_mark_changed, follower);
	follower->all_changed = false;
	for (int length = FOLLOW_LENGTHS - 1; length >= 0 && result == 0; length--)
		result = store(follower, &outcome, &follower->changed[length]);
	for (int length = 0; length < FOLLOW_LENGTHS && result == 0; length++)
		result = withdraw(follower, &outcome, &follower->changed[length]);
	return result;
}
