/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * Restores what a port shares with the rest of its process: pins, routes, and the entries that name
 * other ports. Where the process has them from another folder, those that were changed later win.
 */

#include <errno.h>

#include "xdp/base/error.h"
#include "xdp/loader/elf/object.h"
#include "xdp/route/routes.h"
#include "xdp/state/restore.h"

static int
meet_pinned(struct state_item *item, struct xdpmd_map *live)
{
	struct xdpmd_map any_size = {.attr = item->map->attr, .inner = item->map->inner};
	const bool is_used = xdp_pin_is_used(item->pin);

	any_size.attr.max_entries = live->attr.max_entries;

	const bool is_alike = xdp_map_same_attr(&any_size, live);

	/* No folder has heard of the changes that made its entries, so none can outdate them. */
	item->merges = live->watch.stamp == 0 && is_alike;
	item->wins = item->merges || item->map->watch.stamp > live->watch.stamp;
	/* Without a user it can give way whole. */
	if (!is_used && item->wins && !item->merges)
		return 0;
	if (is_alike) {
		item->pinned = xdp_map_use(live);
		return 0;
	}
	if (is_used && item->is_needed)
		return xdp_fail(EINVAL,
				"its pinned map %s differs from the one that another port uses",
				live->name);
	item->wins = item->is_needed;
	return 0;
}

int
state_restore_pin(struct state_restoration *restoration, const struct state_record *record)
{
	const char *name = state_last_part(record, 0, STATE_NAME_SIZE);
	struct state_item *item = state_find_item(restoration, STATE_MAP, record->subject);

	if (name == NULL || item == NULL || state_check_text(name, STATE_NAME_SIZE) < 0)
		return xdp_failure();

	struct xdp_pin *pin = xdp_pin_hold(name, state_item_map(item));
	int result = pin != NULL ? xdp_pin_set_add(&restoration->subject.pins, pin) : xdp_failure();

	if (result < 0 || item->pin != NULL || xdp_pin_names(pin, item->map)) {
		xdp_pin_release(pin);
		return result;
	}
	item->pin = pin;

	struct xdpmd_map *live = xdp_pin_map(pin);

	result = meet_pinned(item, live);
	xdp_map_put(live);
	return result;
}

static int
put(struct state_restoration *restoration, struct xdp_change change, const char *port)
{
	struct state_entry entry = {change};

	if (state_check_text(port, STATE_PORT_SIZE) < 0)
		return xdp_failure();
	memcpy(entry.port, port, sizeof(entry.port));
	return state_entries_put(&restoration->entries, &entry);
}

static int
restore_slot(struct state_restoration *restoration, const struct state_record *record)
{
	const struct state_item *item = state_find_item(restoration, STATE_MAP, record->subject);
	struct xdp_change change = {XDP_CHANGE_REMOVE, state_item_map(item), record + 1};
	const size_t key_size = change.map->attr.key_size;

	if (!xdp_map_has_slots(change.map) || (item->pinned != NULL && !item->wins))
		return 0;
	if (record->kind == STATE_REMOVE)
		return state_last_part(record, key_size, 0) != NULL
			       ? state_entries_put(&restoration->entries,
						   &(struct state_entry){change})
			       : xdp_failure();

	const struct state_target *target = state_last_part(record, key_size, sizeof(*target));

	if (target == NULL)
		return xdp_failure();
	change.kind = XDP_CHANGE_STORE;
	change.value = &target->value;
	if (record->other != 0 && change.map->inner != NULL) {
		const struct state_item *inner =
			state_find_item(restoration, STATE_MAP, record->other);

		if (inner == NULL)
			return xdp_failure();
		change.inner = state_item_map(inner);
	} else if (record->other != 0) {
		const struct xdpmd_program *program =
			state_restore_program(restoration, record->other);

		if (program == NULL)
			return xdp_failure();
		change.code = xdp_program_code(program);
	}
	return put(restoration, change, target->port);
}

static int
restore_route(struct state_restoration *restoration, const struct state_record *record)
{
	const struct state_route *saved = state_last_part(record, 0, sizeof(*saved));

	if (saved == NULL)
		return xdp_failure();

	struct xdpmd_route route = {
		.size = sizeof(route),
		.family = saved->family,
		.type = saved->type,
		.prefix_length = saved->prefix_length,
		.ifindex = saved->ifindex,
		.gateway_family = saved->gateway_family,
		.metric = saved->metric,
		.mtu = saved->mtu,
		.weight = saved->weight,
	};
	struct xdp_change change = {XDP_CHANGE_SET_ROUTES, .value = &route,
				    .size = record->kind != STATE_DELETE_ROUTE};

	if (record->kind == STATE_INSERT_ROUTE)
		change.kind = XDP_CHANGE_INSERT_ROUTE;
	else if (record->kind == STATE_REMOVE_ROUTE)
		change.kind = XDP_CHANGE_REMOVE_ROUTE;
	memcpy(route.prefix, saved->prefix, sizeof(route.prefix));
	memcpy(route.gateway, saved->gateway, sizeof(route.gateway));
	memcpy(route.source, saved->source, sizeof(route.source));
	return put(restoration, change, saved->port);
}

static int
restore_neighbour(struct state_restoration *restoration, const struct state_record *record)
{
	const struct state_neighbour *saved = state_last_part(record, 0, sizeof(*saved));

	if (saved == NULL)
		return xdp_failure();

	struct xdpmd_neighbour neighbour = {sizeof(neighbour), saved->family, saved->ifindex};
	enum xdp_change_kind kind = record->kind == STATE_ADD_NEIGHBOUR
					    ? XDP_CHANGE_ADD_NEIGHBOUR
					    : XDP_CHANGE_DELETE_NEIGHBOUR;

	memcpy(neighbour.address, saved->address, sizeof(neighbour.address));
	memcpy(neighbour.mac, saved->mac, sizeof(neighbour.mac));
	return put(restoration, (struct xdp_change){kind, .value = &neighbour}, saved->port);
}

int
state_restore_entry(struct state_restoration *restoration, const struct state_record *record)
{
	if (record->kind == STATE_STORE_SLOT || record->kind == STATE_REMOVE)
		return restore_slot(restoration, record);
	if (!restoration->routing_wins)
		return 0;
	if (record->kind == STATE_ADD_NEIGHBOUR || record->kind == STATE_DELETE_NEIGHBOUR)
		return restore_neighbour(restoration, record);
	return restore_route(restoration, record);
}

/* Changes only the folder's own copy, so that a failure leaves the other ports as they were. */
static int
prepare_pin(const struct state_restoration *restoration, const struct state_item *item)
{
	const struct xdpmd_map *live = item->pinned;
	uint64_t lost = 0;

	if (live == NULL)
		return 0;
	xdp_watch(&item->pinned->watch);
	if (item->merges && live->attr.key_size > 0 &&
	    xdp_map_carry(item->map, item->pinned, &lost) < 0)
		return xdp_failure();

	int has_room = xdp_map_has_room_for(live, item->map);

	if (has_room < 0)
		return has_room;
	if ((lost > 0 && !xdp_map_evicts(live)) || !has_room)
		return xdp_fail(
			E2BIG,
			"its entries do not fit into pinned map %s, which another port has made "
			"with room for %u; probe this port first",
			live->name, live->attr.max_entries);
	if (item->map->attr.max_entries != live->attr.max_entries)
		xdp_warn(restoration->port,
			 "pinned map %s had room for %u entries, but another port has made it with "
			 "room for %u; to keep the size, probe this port first",
			 live->name, item->map->attr.max_entries, live->attr.max_entries);
	return 0;
}

static int
publish_pin(const struct state_item *item)
{
	if (item->pinned == NULL) {
		xdp_pin_replace(item->pin, item->map);
		return 0;
	}
	item->pinned->watch.stamp = item->map->watch.stamp;
	if (!item->merges)
		state_waiting_forget(item->pinned);
	return xdp_map_make_equal(item->pinned, item->map);
}

static int
delete_route(void *context __rte_unused, const struct xdp_change *entry)
{
	return xdp_routing_remove(entry);
}

/* Routes that no folder has changed are the application's, and stay beside the saved ones. */
static int
publish_routing(const struct state_restoration *restoration)
{
	const bool has_older = xdp_routing_watch.stamp != 0;

	xdp_watch(&xdp_routing_watch);
	xdp_routing_watch.stamp = restoration->routing_stamp;
	if (!has_older)
		return 0;
	state_waiting_forget(NULL);
	return xdp_routing_each(delete_route, NULL);
}

int
state_restoration_publish(struct state_restoration *restoration)
{
	for (const struct state_item *item = restoration->items; item != NULL; item = item->next)
		if (item->wins && prepare_pin(restoration, item) < 0)
			return xdp_failure();
	for (const struct state_item *item = restoration->items; item != NULL; item = item->next)
		if (item->pin != NULL && item->wins && publish_pin(item) < 0)
			return xdp_failure();
	if (restoration->routing_wins && publish_routing(restoration) < 0)
		return xdp_failure();
	return state_waiting_add(&restoration->entries);
}
