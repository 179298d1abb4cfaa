/* SPDX-License-Identifier: BSD-3-Clause */

/* Chooses, for each map of a new object, the one that it keeps or whose entries it gets. */

#include <errno.h>

#include "xdp/base/error.h"
#include "xdp/loader/elf/parts.h"
#include "xdp/maps/contents.h"

const char *
xdp_handover_other_user(const struct xdp_handover *handover, const struct xdpmd_map *map)
{
	for (unsigned int i = 0; i < handover->other_count; i++)
		if (handover->others[i].object != NULL &&
		    xdp_object_entry_of(handover->others[i].object, map) != NULL)
			return handover->others[i].name;
	return NULL;
}

struct planner {
	const struct xdp_handover *handover;
	struct xdpmd_object *object;
	bool renews_programs; /* so no map of programs is kept, unless another uses it */
};

static bool
keep(const struct planner *planner, struct xdp_object_map *entry, struct xdpmd_map *map)
{
	if (!xdp_can_keep(entry, map) ||
	    (planner->renews_programs && xdp_handover_other_user(planner->handover, map) == NULL))
		return false;
	if (entry->map->size_chosen)
		map->size_chosen = true;
	xdp_borrow_map(entry, map);
	return true;
}

static bool
can_resize(const struct xdp_object_map *entry, const struct xdpmd_map *map)
{
	return xdp_map_can_carry(map) && xdp_can_borrow(entry, map, true);
}

static void
succeed(struct xdp_object_map *entry, struct xdpmd_map *map, bool carries)
{
	if (carries && xdp_can_keep(entry, map)) {
		entry->map->attr.max_entries = map->attr.max_entries;
		entry->map->size_chosen |= map->size_chosen;
	}
	entry->former = xdp_map_get(map);
	entry->carries = carries;
}

static int
meet_pinned(const struct planner *planner, struct xdp_object_map *entry, struct xdpmd_map *map)
{
	const struct xdp_handover *handover = planner->handover;
	const char *other = xdp_handover_other_user(handover, map);

	if (handover->fresh && other == NULL) {
		succeed(entry, map, false);
		return 0;
	}
	if (keep(planner, entry, map))
		return 0;

	/* A port's own program gives way to another size, but its rules to no other shape. */
	bool resizes = can_resize(entry, map);

	if (other == NULL &&
	    (!xdp_pin_is_used(entry->pin) || (resizes && handover->port != NULL))) {
		succeed(entry, map, resizes);
		return 0;
	}
	xdp_fail_unlike(entry, map, "pinned");
	if (other != NULL)
		return xdp_fail(EINVAL, "%s, which %s uses", xdpmd_last_error(), other);
	if (handover->port != NULL)
		return xdp_fail(EINVAL, "%s, which a program uses; --fresh-maps would replace it",
				xdpmd_last_error());
	return xdp_failure();
}

static int
plan_pinned(const struct planner *planner, struct xdp_object_map *entry)
{
	entry->pin = xdp_pin_hold(entry->name, NULL);
	if (entry->pin == NULL)
		return 0;

	struct xdpmd_map *map = xdp_pin_map(entry->pin);
	int result = meet_pinned(planner, entry, map);

	xdp_map_put(map);
	entry->repins = result == 0 && !entry->borrowed;
	if (result < 0) {
		xdp_pin_release(entry->pin);
		entry->pin = NULL;
	}
	return result;
}

/* Returns whether the entry keeps the old object's map, or gets its entries. */
static bool
inherit(const struct planner *planner, struct xdp_object_map *entry)
{
	const struct xdp_handover *handover = planner->handover;
	const struct xdpmd_object *old = handover->old;
	const struct xdp_object_map *former =
		old != NULL && !handover->fresh ? xdp_object_counterpart(old, entry) : NULL;

	if (former == NULL || (entry->wants_pin && former->pin != NULL) || entry->gets_programs ||
	    xdp_is_constant(entry) || entry->image_changed)
		return false;
	if (entry->section != NULL)
		return former->section != NULL && xdp_can_borrow(entry, former->map, false) &&
		       xdp_globals_alike(planner->object, entry, old, former) &&
		       keep(planner, entry, former->map);
	if (keep(planner, entry, former->map))
		return true;
	if (can_resize(entry, former->map))
		succeed(entry, former->map, true);
	return entry->carries;
}

static int
plan_maps(const struct planner *planner, bool of_programs)
{
	for (uint32_t i = 0; i < planner->object->map_count; i++) {
		struct xdp_object_map *entry = planner->object->maps[i];

		if (entry->created || entry->refusal != NULL || entry->former != NULL ||
		    xdp_holds_programs(entry->map) != of_programs)
			continue;
		if (!inherit(planner, entry) && entry->wants_pin && plan_pinned(planner, entry) < 0)
			return xdp_failure();
		if (entry->carries && planner->renews_programs &&
		    xdp_handover_mark_programs(planner->object, entry->former) < 0)
			return xdp_failure();
	}
	return 0;
}

int
xdp_handover_plan(const struct xdp_handover *handover, struct xdpmd_object *object)
{
	struct planner planner = {handover, object};
	int result = plan_maps(&planner, false);

	if (result == 0)
		result = xdp_handover_outdates_programs(handover, object);
	if (result < 0)
		return result;
	planner.renews_programs = result > 0;
	return plan_maps(&planner, true);
}

int
xdp_object_add_pins(const struct xdpmd_object *object, struct xdp_pin_set *set)
{
	for (uint32_t i = 0; i < object->map_count; i++)
		if (xdp_pin_set_add(set, object->maps[i]->pin) < 0)
			return xdp_failure();
	return 0;
}
