/* SPDX-License-Identifier: BSD-3-Clause */

#include "xdp/state/waiting.h"

#include <search.h>
#include <stdio.h>
#include <stdlib.h>

#include "xdp/base/cpu.h"
#include "xdp/base/error.h"
#include "xdp/maps/users.h"
#include "xdp/route/routes.h"

/* It holds its map and its program, and is a user of its inner map. */
struct copy {
	struct state_entry entry;
	struct copy *next;
	uint32_t follower; /* the id of the resized map that has got a copy of it */
	union {
		uint32_t target[2];
		struct xdpmd_route route;
		struct xdpmd_neighbour neighbour;
	} value;
	_Alignas(uint64_t) uint8_t key[];
};

static struct state_entries waiting;

static int
order(uintptr_t a, uintptr_t b)
{
	return (a > b) - (a < b);
}

static int
compare_ports(const struct state_entry *left, const struct state_entry *right,
	      uint32_t left_ifindex, uint32_t right_ifindex)
{
	return *left->port != '\0' || *right->port != '\0' ? strcmp(left->port, right->port)
							   : order(left_ifindex, right_ifindex);
}

/* A change equals each route that it would replace. Those lie side by side in the tree. */
static int
compare_routes(const struct state_entry *left, const struct state_entry *right)
{
	const struct xdpmd_route *a = left->change.value, *b = right->change.value;
	const enum xdp_change_kind a_kind = left->change.kind, b_kind = right->change.kind;
	int result = xdp_route_compare_prefixes(a, b);

	if (result != 0 || a_kind == XDP_CHANGE_SET_ROUTES || b_kind == XDP_CHANGE_SET_ROUTES)
		return result;
	if (a->metric != b->metric)
		return order(a->metric, b->metric);
	if (a_kind == b_kind && (a->weight == 0 || b->weight == 0))
		return 0;
	result = compare_ports(left, right, a->ifindex, b->ifindex);
	if (result != 0)
		return result;
	if (a->type != b->type)
		return order(a->type, b->type);
	if (a->gateway_family != b->gateway_family || a->gateway_family == 0)
		return order(a->gateway_family, b->gateway_family);
	return memcmp(a->gateway, b->gateway, xdp_address_size(a->gateway_family));
}

static int
compare_neighbours(const struct state_entry *left, const struct state_entry *right)
{
	const struct xdpmd_neighbour *a = left->change.value, *b = right->change.value;
	int ports = compare_ports(left, right, a->ifindex, b->ifindex);

	if (ports != 0)
		return ports;
	if (a->family != b->family)
		return order(a->family, b->family);
	return memcmp(a->address, b->address, xdp_address_size(a->family));
}

static int
compare(const void *left, const void *right)
{
	const struct xdp_change *a = left, *b = right;

	if (a->map != b->map)
		return order((uintptr_t)a->map, (uintptr_t)b->map);
	if (a->map != NULL)
		return memcmp(a->key, b->key, a->map->attr.key_size);
	if (xdp_change_is_route(a) != xdp_change_is_route(b))
		return order(xdp_change_is_route(a), xdp_change_is_route(b));
	return xdp_change_is_route(a) ? compare_routes(left, right)
				      : compare_neighbours(left, right);
}

static void
free_copy(void *argument)
{
	struct copy *copy = argument;

	xdp_map_unuse(copy->entry.change.inner);
	xdp_code_unuse(copy->entry.change.code);
	xdp_map_put(copy->entry.change.map);
	free(copy);
}

static struct copy *
new_copy(const struct state_entry *entry)
{
	const struct xdp_change *change = &entry->change;
	size_t key_size = change->map != NULL ? change->map->attr.key_size : 0;
	struct copy *copy = calloc(1, sizeof(*copy) + key_size);

	if (copy == NULL)
		return NULL;
	copy->entry = *entry;
	copy->entry.change.key = copy->key;
	copy->entry.change.value = &copy->value;
	if (change->kind == XDP_CHANGE_SET_ROUTES)
		copy->entry.change.kind = XDP_CHANGE_INSERT_ROUTE;
	if (change->map == NULL) {
		memcpy(&copy->value, change->value,
		       xdp_change_is_route(change) ? sizeof(copy->value.route)
						   : sizeof(copy->value.neighbour));
		return copy;
	}
	memcpy(copy->key, change->key, key_size);
	memcpy(copy->value.target, change->value, sizeof(copy->value.target[0]));
	xdp_map_get(change->map);
	xdp_code_use(change->code);
	if (change->inner != NULL)
		xdp_map_use(change->inner);
	return copy;
}

static bool
take_out(struct state_entries *entries, const struct state_entry *entry)
{
	bool any = false;

	for (struct copy **found; (found = tfind(entry, &entries->tree, compare)) != NULL;) {
		struct copy *copy = *found;
		const bool is_itself = entry == &copy->entry;

		tdelete(copy, &entries->tree, compare);
		free_copy(copy);
		if (is_itself)
			return true;
		any = true;
	}
	return any;
}

static bool
adds(const struct xdp_change *change)
{
	return change->kind == XDP_CHANGE_STORE || change->kind == XDP_CHANGE_INSERT_ROUTE ||
	       change->kind == XDP_CHANGE_ADD_NEIGHBOUR ||
	       (change->kind == XDP_CHANGE_SET_ROUTES && change->size > 0);
}

int
state_entries_put(struct state_entries *entries, const struct state_entry *entry)
{
	take_out(entries, entry);
	if (!adds(&entry->change))
		return 0;

	struct copy *copy = new_copy(entry);

	if (copy != NULL && tsearch(copy, &entries->tree, compare) != NULL)
		return 0;
	if (copy != NULL)
		free_copy(copy);
	return xdp_fail_memory();
}

void
state_entries_clear(struct state_entries *entries)
{
	tdestroy(entries->tree, free_copy);
	entries->tree = NULL;
}

static void
link_copy(const void *node, VISIT visit, void *first)
{
	struct copy *copy = *(struct copy *const *)node;

	if (visit == postorder || visit == leaf) {
		copy->next = *(struct copy **)first;
		*(struct copy **)first = copy;
	}
}

/* Unlike the tree itself, this list may be walked while entries are taken out. */
static struct copy *
list_of(const struct state_entries *entries)
{
	struct copy *first = NULL;

	twalk_r(entries->tree, link_copy, &first);
	return first;
}

bool
state_map_names_ports(const struct xdpmd_map *map)
{
	return map->attr.type == BPF_MAP_TYPE_DEVMAP ||
	       map->attr.type == BPF_MAP_TYPE_DEVMAP_HASH || map->attr.type == BPF_MAP_TYPE_XSKMAP;
}

/* Where the ifindex of its port lies, or NULL. */
static uint32_t *
ifindex_of(const struct xdp_change *change)
{
	void *value = (void *)(uintptr_t)change->value;

	if (change->map != NULL)
		return state_map_names_ports(change->map) ? value : NULL;
	return xdp_change_is_route(change) ? &((struct xdpmd_route *)value)->ifindex
					   : &((struct xdpmd_neighbour *)value)->ifindex;
}

struct state_entry
state_entry_of(const struct xdp_change *change)
{
	struct state_entry entry = {*change};
	uint32_t ifindex;

	if (ifindex_of(change) == NULL)
		return entry;
	memcpy(&ifindex, ifindex_of(change), sizeof(ifindex));

	struct xdp_run *run = xdp_cpu_enter();
	const struct xdp_interface *interface = xdp_interface_find(ifindex);

	if (interface != NULL)
		snprintf(entry.port, sizeof(entry.port), "%s", interface->name);
	xdp_cpu_leave(run);
	return entry;
}

static bool
find_port(struct copy *copy)
{
	if (*copy->entry.port == '\0' || ifindex_of(&copy->entry.change) == NULL)
		return true;

	struct xdp_run *run = xdp_cpu_enter();
	const struct xdp_interface *interface = xdp_interface_find_name(copy->entry.port);
	uint32_t *ifindex = ifindex_of(&copy->entry.change);

	/* An entry that names the port by its second ifindex goes on doing so. */
	if (interface != NULL && xdp_interface_own_ifindex(*ifindex) != interface->ifindex)
		*ifindex = interface->ifindex;
	xdp_cpu_leave(run);
	return interface != NULL;
}

/* Returns whether the entry is done with. */
static bool
resolve(struct copy *copy)
{
	const struct xdp_change *change = &copy->entry.change;

	if (!find_port(copy))
		return false;
	if ((change->map != NULL ? xdp_map_apply(change) : xdp_routing_apply(change)) < 0)
		xdp_warn("xdp_state=", "a saved entry is given up: %s", xdpmd_last_error());
	return true;
}

/* The saved routes of a prefix replace the application's, so the first of them that has a port
 * does. */
static bool
resolve_saved(struct copy *copy, const struct copy **last_route)
{
	struct xdp_change *change = &copy->entry.change;

	if (!xdp_change_is_route(change))
		return resolve(copy);
	if (!find_port(copy))
		return false;
	if (*last_route == NULL ||
	    xdp_route_compare_prefixes(&(*last_route)->value.route, &copy->value.route) != 0)
		*change = (struct xdp_change){XDP_CHANGE_SET_ROUTES, .value = change->value,
					      .size = 1};
	*last_route = copy;
	return resolve(copy);
}

int
state_waiting_add(struct state_entries *entries)
{
	const struct copy *last_route = NULL;
	int result = 0;

	for (struct copy *copy = list_of(entries); copy != NULL && result == 0; copy = copy->next) {
		take_out(&waiting, &copy->entry);
		if (!resolve_saved(copy, &last_route))
			result = state_entries_put(&waiting, &copy->entry);
	}
	state_entries_clear(entries);
	return result;
}

int
state_waiting_follow(void)
{
	for (struct copy *copy = list_of(&waiting); copy != NULL; copy = copy->next) {
		struct state_entry entry = copy->entry;

		entry.change.map = entry.change.map != NULL ? entry.change.map->successor : NULL;
		if (entry.change.map == NULL || entry.change.map->resource.id == copy->follower)
			continue;
		if (tfind(&entry, &waiting.tree, compare) == NULL &&
		    state_entries_put(&waiting, &entry) < 0)
			return xdp_failure();
		copy->follower = entry.change.map->resource.id;
	}
	return 0;
}

void
state_waiting_resolve(void)
{
	for (struct copy *copy = list_of(&waiting), *next; copy != NULL; copy = next) {
		const struct xdpmd_map *map = copy->entry.change.map;

		next = copy->next;
		if ((map != NULL && __atomic_load_n(&map->users, __ATOMIC_RELAXED) == 0) ||
		    resolve(copy))
			take_out(&waiting, &copy->entry);
	}
}

bool
state_waiting_cancel(const struct xdp_change *change)
{
	if (waiting.tree == NULL || (change->map != NULL && !state_map_names_ports(change->map)))
		return false;

	const struct state_entry entry = state_entry_of(change);

	return take_out(&waiting, &entry);
}

void
state_waiting_forget(const struct xdpmd_map *map)
{
	for (struct copy *copy = list_of(&waiting), *next; copy != NULL; copy = next) {
		next = copy->next;
		if (copy->entry.change.map == map)
			take_out(&waiting, &copy->entry);
	}
}

struct walk {
	const struct xdpmd_map *map;
	state_entry_fn *callback;
	void *context;
	int result;
};

static void
visit_entry(const void *node, VISIT visit, void *argument)
{
	const struct state_entry *entry = *(const struct state_entry *const *)node;
	struct walk *walk = argument;

	if ((visit == postorder || visit == leaf) && entry->change.map == walk->map &&
	    walk->result == 0)
		walk->result = walk->callback(walk->context, entry);
}

/* Not by list_of(), since the callback may start another walk. */
int
state_waiting_each(const struct xdpmd_map *map, state_entry_fn *callback, void *context)
{
	struct walk walk = {map, callback, context};

	twalk_r(waiting.tree, visit_entry, &walk);
	return walk.result;
}

static int
keep_if_for(void *interface, const struct xdp_change *added)
{
	if (xdp_interface_own_ifindex(*ifindex_of(added)) !=
	    ((const struct xdp_interface *)interface)->ifindex)
		return 0;

	const struct state_entry entry = state_entry_of(added);

	if (state_entries_put(&waiting, &entry) < 0)
		return xdp_failure();
	/* A port leaves the maps by itself, but another that got its ifindex would get its routes.
	 */
	return added->map == NULL ? xdp_routing_remove(added) : 0;
}

int
state_waiting_keep(struct xdpmd_map *map, const struct xdp_interface *interface)
{
	void *context = (void *)(uintptr_t)interface;

	if (map == NULL)
		return xdp_routing_each(keep_if_for, context);
	return state_map_names_ports(map) ? xdp_map_each_entry(map, keep_if_for, context) : 0;
}

void
state_waiting_report(const char *who)
{
	const char *port = NULL;
	size_t count = 0;

	state_waiting_resolve();
	for (const struct copy *copy = list_of(&waiting); copy != NULL; copy = copy->next, count++)
		port = copy->entry.port;
	if (port != NULL)
		xdp_warn(who,
			 "saved entries and routes wait for ports that are missing, such as %s: "
			 "%zu of them",
			 port, count);
}

void
state_waiting_clear(void)
{
	state_entries_clear(&waiting);
}
