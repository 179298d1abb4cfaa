/* SPDX-License-Identifier: BSD-3-Clause */

/* Chooses, for each map of a new object, the one that it keeps or whose entries it gets. */

#include <errno.h>

#include "xdp/base/error.h"
#include "xdp/loader/elf/parts.h"
#include "xdp/maps/contents.h"

const char *
xdp_handover_other_port(const struct xdp_handover *handover, const struct xdpmd_map *map)
{
	for (unsigned int i = 0; i < handover->other_count; i++)
		if (xdp_object_entry_of(handover->others[i].object, map) != NULL)
			return handover->others[i].name;
	return NULL;
}

/* A size that a user has chosen lasts until a user chooses another. */
static bool
keep(struct xdp_object_map *entry, struct xdpmd_map *map)
{
	const bool chosen = entry->map->size_chosen;

	if (!xdp_can_borrow(entry, map, map->size_chosen && !chosen))
		return false;
	if (chosen)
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
	entry->former = xdp_map_get(map);
	entry->carries = carries;
}

static int
meet_pinned(const struct xdp_handover *handover, struct xdp_object_map *entry,
	    struct xdpmd_map *map)
{
	const char *other = xdp_handover_other_port(handover, map);

	if (handover->fresh && other == NULL) {
		succeed(entry, map, false);
		return 0;
	}
	if (keep(entry, map))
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
		return xdp_fail(EINVAL, "%s, which port %s uses", xdpmd_last_error(), other);
	if (handover->port != NULL)
		return xdp_fail(EINVAL, "%s, which a program uses; --fresh-maps would replace it",
				xdpmd_last_error());
	return xdp_failure();
}

static int
plan_pinned(const struct xdp_handover *handover, struct xdp_object_map *entry)
{
	entry->pin = xdp_pin_hold(entry->name, NULL);
	if (entry->pin == NULL)
		return 0;

	struct xdpmd_map *map = xdp_pin_map(entry->pin);
	int result = meet_pinned(handover, entry, map);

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
inherit(const struct xdp_handover *handover, const struct xdpmd_object *object,
	struct xdp_object_map *entry)
{
	const struct xdpmd_object *old = handover->old;
	const struct xdp_object_map *former =
		old != NULL && !handover->fresh ? xdp_object_counterpart(old, entry) : NULL;

	if (former == NULL || (entry->wants_pin && former->pin != NULL) || entry->gets_programs ||
	    xdp_is_constant(entry) || entry->image_changed)
		return false;
	if (entry->section != NULL)
		return former->section != NULL && xdp_can_borrow(entry, former->map, false) &&
		       xdp_globals_alike(object, entry, old, former) && keep(entry, former->map);
	if (keep(entry, former->map))
		return true;
	if (can_resize(entry, former->map))
		succeed(entry, former->map, true);
	return entry->carries;
}

int
xdp_handover_plan(const struct xdp_handover *handover, struct xdpmd_object *object)
{
	for (uint32_t i = 0; i < object->map_count; i++) {
		struct xdp_object_map *entry = object->maps[i];

		if (entry->created || entry->refusal != NULL || entry->former != NULL ||
		    inherit(handover, object, entry))
			continue;
		if (entry->wants_pin && plan_pinned(handover, entry) < 0)
			return xdp_failure();
	}
	return 0;
}

int
xdp_object_add_pins(const struct xdpmd_object *object, struct xdp_pin_set *set)
{
	for (uint32_t i = 0; i < object->map_count; i++)
		if (xdp_pin_set_add(set, object->maps[i]->pin) < 0)
			return xdp_failure();
	return 0;
}
