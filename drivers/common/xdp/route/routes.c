/* SPDX-License-Identifier: BSD-3-Clause */

/* Routes: a trie for each family, with all the routes of a prefix in one value. */

#include "xdp/route/routes.h"

#include <errno.h>
#include <stdlib.h>

#include "xdp/base/cpu.h"
#include "xdp/base/error.h"
#include "xdp/route/table.h"

struct key {
	uint32_t length;
	uint8_t prefix[16]; /* the trie of IPv4 reads only the first four bytes */
};

/* The routes of a prefix, while they are changed. */
struct draft {
	uint32_t family;
	struct key key;
	struct xdp_hops *former;
	uint32_t count;
	struct xdp_hop list[(1 + XDP_FEEDS_MAX) * XDPMD_PREFIX_ROUTES_MAX];
};

#define TRIE(address_size)                                                                         \
	{BPF_MAP_TYPE_LPM_TRIE, sizeof(uint32_t) + (address_size), sizeof(struct xdp_prefix),      \
	 XDP_ROUTES_MAX, BPF_F_NO_PREALLOC}

static struct route_table ipv4_table = {"route", TRIE(4)};
static struct route_table ipv6_table = {"route", TRIE(16)};

/* Under the lock, as is the draft. Leak checkers do not see the pointers in a map. */
TAILQ_HEAD(hops_list, xdp_hops);
static struct hops_list in_use = TAILQ_HEAD_INITIALIZER(in_use);
static struct hops_list replaced = TAILQ_HEAD_INITIALIZER(replaced);
static struct draft draft;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

static struct route_table *
table_of(uint32_t family)
{
	return family == AF_INET ? &ipv4_table : &ipv6_table;
}

/* In place, since a look-up would have to wait for a copy. */
static inline void
make_key(struct key *key, uint32_t family, const void *prefix, uint32_t length)
{
	*key = (struct key){length};
	xdp_address_copy(key->prefix, prefix, family);
}

const struct xdp_prefix *
xdp_route_find(uint32_t family, const void *address, const struct xdp_run *run)
{
	struct key key;

	make_key(&key, family, address, 8 * xdp_address_size(family));
	return route_table_find(table_of(family), &key, run);
}

bool
xdp_route_note(uint32_t family, const void *address, struct map_notes *notes)
{
	struct key key;

	make_key(&key, family, address, 8 * xdp_address_size(family));
	return route_table_note(table_of(family), &key, notes);
}

static struct xdp_hop
hop_of(const struct xdpmd_route *route, uint8_t owner)
{
	struct xdp_hop hop = {route->ifindex, route->metric, route->mtu,	   route->weight,
			      route->type,    owner,	     route->gateway_family};

	if (route->gateway_family != 0)
		xdp_address_copy(hop.gateway, route->gateway, route->gateway_family);
	xdp_address_copy(hop.source, route->source, route->family);
	return hop;
}

static struct xdpmd_route
route_of(uint32_t family, const struct key *key, const struct xdp_hop *hop)
{
	struct xdpmd_route route = {
		.size = sizeof(route),
		.family = family,
		.type = hop->type,
		.prefix_length = key->length,
		.ifindex = hop->ifindex,
		.gateway_family = hop->gateway_family,
		.metric = hop->metric,
		.mtu = hop->mtu,
		.weight = hop->weight,
	};

	xdp_address_copy(route.prefix, key->prefix, family);
	memcpy(route.gateway, hop->gateway, sizeof(route.gateway));
	memcpy(route.source, hop->source, sizeof(route.source));
	return route;
}

/* Takes the lock. */
static void
open_draft(uint32_t family, const void *prefix, uint32_t length)
{
	struct xdp_prefix found;

	pthread_mutex_lock(&lock);
	draft.family = family;
	draft.former = NULL;
	draft.count = 0;
	make_key(&draft.key, family, prefix, length);
	/* A trie gives a shorter prefix where this one is missing. */
	if (!route_table_read(table_of(family), &draft.key, &found) || found.length != length)
		return;
	draft.former = found.hops;
	draft.count = found.hops != NULL ? found.hops->count : 1;
	memcpy(draft.list, found.hops != NULL ? found.hops->list : &found.first,
	       draft.count * sizeof(*draft.list));
}

static bool
ranks_before(const struct xdp_hop *a, const struct xdp_hop *b)
{
	return a->metric != b->metric ? a->metric < b->metric : a->owner < b->owner;
}

static void
add_to_draft(const struct xdpmd_route *route, uint8_t owner)
{
	const struct xdp_hop hop = hop_of(route, owner);
	uint32_t place = draft.count++;

	for (; place > 0 && ranks_before(&hop, &draft.list[place - 1]); place--)
		draft.list[place] = draft.list[place - 1];
	draft.list[place] = hop;
}

/* Takes out the owner's routes that match, or all of them for NULL. Returns how many stay. */
static uint32_t
take_from_draft(uint8_t owner, route_match_fn *matches, const struct xdpmd_route *pattern)
{
	uint32_t kept = 0, owned = 0;

	for (uint32_t i = 0; i < draft.count; i++) {
		const struct xdpmd_route route = route_of(draft.family, &draft.key, &draft.list[i]);

		if (draft.list[i].owner == owner && (matches == NULL || matches(pattern, &route)))
			continue;
		owned += draft.list[i].owner == owner;
		draft.list[kept++] = draft.list[i];
	}
	draft.count = kept;
	return owned;
}

static struct xdp_hops *
copy_draft(void)
{
	struct xdp_hops *hops = malloc(sizeof(*hops) + draft.count * sizeof(*hops->list));

	if (hops == NULL)
		return NULL;
	*hops = (struct xdp_hops){.count = draft.count};
	memcpy(hops->list, draft.list, draft.count * sizeof(*hops->list));
	for (uint32_t i = 0; i < draft.count && !ranks_before(draft.list, &draft.list[i]); i++)
		hops->weight += draft.list[i].weight;
	return hops;
}

/* Later changes free them, so that none has to wait. */
static void
retire(struct xdp_hops *former)
{
	for (struct xdp_hops *oldest = TAILQ_FIRST(&replaced), *next;
	     oldest != NULL && xdp_grace_is_over(oldest->token); oldest = next) {
		next = TAILQ_NEXT(oldest, link);
		TAILQ_REMOVE(&replaced, oldest, link);
		free(oldest);
	}
	if (former == NULL)
		return;
	former->token = xdp_grace_start();
	TAILQ_REMOVE(&in_use, former, link);
	TAILQ_INSERT_TAIL(&replaced, former, link);
}

static int
publish_draft(void)
{
	struct xdp_prefix value = {draft.list[0], draft.key.length};

	if (draft.count > 1) {
		value.hops = copy_draft();
		if (value.hops == NULL)
			return xdp_fail_memory();
	}
	if (route_table_change(table_of(draft.family), &draft.key,
			       draft.count > 0 ? &value : NULL) < 0) {
		free(value.hops);
		return xdp_failure();
	}
	if (value.hops != NULL)
		TAILQ_INSERT_TAIL(&in_use, value.hops, link);
	retire(draft.former);
	return 0;
}

static int
edit_draft(uint8_t owner, route_match_fn *matches, const struct xdpmd_route *routes, uint32_t count)
{
	const uint32_t before = draft.count;

	if (take_from_draft(owner, matches, routes) + count > XDPMD_PREFIX_ROUTES_MAX)
		return route_fail_crowded();
	if (count == 0 && draft.count == before)
		return xdp_fail(ENOENT,
				before > 0 && matches == NULL
					? "the routes of that prefix are followed from Linux"
					: "no such route");
	for (uint32_t i = 0; i < count; i++)
		add_to_draft(&routes[i], owner);
	return publish_draft();
}

int
route_change(uint8_t owner, route_match_fn *matches, const struct xdpmd_route *routes,
	     uint32_t count)
{
	if (route_check_list(routes, count) < 0)
		return xdp_failure();
	open_draft(routes->family, routes->prefix, routes->prefix_length);

	int result = edit_draft(owner, matches, routes, count);

	pthread_mutex_unlock(&lock);
	return result;
}

uint32_t
xdp_routes_read(const struct xdpmd_route *prefix, struct xdpmd_route *routes, uint32_t room)
{
	uint32_t count = 0;

	open_draft(prefix->family, prefix->prefix, prefix->prefix_length);
	for (uint32_t i = 0; i < draft.count && count < room; i++)
		if (draft.list[i].owner == XDP_GIVEN)
			routes[count++] = route_of(draft.family, &draft.key, &draft.list[i]);
	pthread_mutex_unlock(&lock);
	return count;
}

bool
xdp_route_read(struct xdpmd_route *route)
{
	return xdp_routes_read(route, route, 1) > 0;
}

struct walk {
	uint32_t family;
	route_visit_fn *callback;
	void *context;
};

static int
visit_hops(const struct walk *walk, const struct key *key, const struct xdp_hop *list,
	   uint32_t count)
{
	int result = 0;

	for (uint32_t i = 0; i < count && result == 0; i++) {
		const struct xdpmd_route route = route_of(walk->family, key, &list[i]);

		result = walk->callback(walk->context, &route, list[i].owner);
	}
	return result;
}

/* The callback may block or make changes, so it gets a copy, and no lock is held. */
static int
visit_prefix(void *context, const struct xdp_change *entry)
{
	const struct walk *walk = context;
	const struct xdp_prefix *value = entry->value;
	const struct key *key = entry->key;

	if (value->hops == NULL)
		return visit_hops(walk, key, &value->first, 1);
	open_draft(walk->family, key->prefix, key->length);

	struct xdp_hops *hops = copy_draft();

	pthread_mutex_unlock(&lock);

	int result =
		hops != NULL ? visit_hops(walk, key, hops->list, hops->count) : xdp_fail_memory();

	free(hops);
	return result;
}

int
route_each(route_visit_fn *callback, void *context)
{
	int result = route_table_each(&ipv4_table, visit_prefix,
				      &(struct walk){AF_INET, callback, context});

	return result != 0 ? result
			   : route_table_each(&ipv6_table, visit_prefix,
					      &(struct walk){AF_INET6, callback, context});
}
