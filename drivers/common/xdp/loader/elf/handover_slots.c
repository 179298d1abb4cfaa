/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * The slots of a new object's maps: their initial values, and the programs that are carried over in
 * them. Such a program is bound to the old object's maps, and must not go on with one that is
 * replaced.
 */

#include <errno.h>
#include <string.h>

#include "xdp/base/cpu.h"
#include "xdp/base/error.h"
#include "xdp/loader/elf/parts.h"
#include "xdp/maps/contents.h"
#include "xdp/maps/users.h"

struct search {
	const struct xdp_handover *handover;
	struct xdpmd_object *object;
	bool found;
};

/* The first map of the old object that the code uses, and whose place another takes. */
static const struct xdp_object_map *
find_replaced(const struct search *search, const struct xdp_code *code, bool with_programs)
{
	const struct xdpmd_object *old = search->handover->old;

	for (uint32_t i = 0; old != NULL && i < search->object->map_count; i++) {
		const struct xdp_object_map *entry = search->object->maps[i];
		const struct xdp_object_map *former = xdp_object_counterpart(old, entry);

		if (former == NULL || former->map == entry->map || xdp_is_constant(entry) ||
		    (!with_programs && xdp_holds_programs(entry->map)))
			continue;
		for (uint32_t used = 0; used < code->map_count; used++)
			if (code->maps[used] == former->map)
				return entry;
	}
	return NULL;
}

static struct xdpmd_program *
find_namesake(const struct xdpmd_object *object, const struct xdp_code *code)
{
	for (uint32_t i = 0; i < object->program_count; i++)
		if (strcmp(object->programs[i].name, code->name) == 0)
			return &object->programs[i];
	return NULL;
}

static bool
has_lasting_program(const struct search *search, const struct xdp_change *slot)
{
	const struct xdp_handover *handover = search->handover;

	return slot->code != NULL &&
	       (slot->map != handover->slot_map ||
		memcmp(slot->key, &handover->slot_key, sizeof(uint32_t)) != 0);
}

static int
note_if_outdated(void *context, const struct xdp_change *slot)
{
	struct search *search = context;

	search->found |= has_lasting_program(search, slot) &&
			 find_replaced(search, slot->code, false) != NULL;
	return 0;
}

int
xdp_handover_outdates_programs(const struct xdp_handover *handover, struct xdpmd_object *object)
{
	struct search search = {handover, object};

	for (uint32_t i = 0; handover->old != NULL && i < object->map_count; i++) {
		const struct xdp_object_map *entry = object->maps[i];
		const struct xdp_object_map *former = xdp_object_counterpart(handover->old, entry);

		if (former == NULL || !xdp_holds_programs(former->map) || entry->gets_programs)
			continue;
		if (xdp_map_each_entry(former->map, note_if_outdated, &search) < 0)
			return xdp_failure();
		search.found |= former->map->attr.type == BPF_MAP_TYPE_PROG_ARRAY &&
				!xdp_can_keep(entry, former->map);
	}
	return search.found;
}

static int
mark_namesake(void *object, const struct xdp_change *slot)
{
	struct xdpmd_program *program =
		slot->code != NULL ? find_namesake(object, slot->code) : NULL;

	if (program != NULL)
		program->in_map = true;
	return 0;
}

int
xdp_handover_mark_programs(struct xdpmd_object *object, struct xdpmd_map *former)
{
	return xdp_holds_programs(former) ? xdp_map_each_entry(former, mark_namesake, object) : 0;
}

static int
renew_program(void *context, const struct xdp_change *slot)
{
	const struct search *search = context;
	const struct xdp_object_map *replaced =
		has_lasting_program(search, slot) ? find_replaced(search, slot->code, true) : NULL;

	if (replaced == NULL)
		return 0;

	const struct xdpmd_program *program = find_namesake(search->object, slot->code);
	struct xdp_change change = *slot;

	change.code = program != NULL ? program->code : NULL;
	if (change.code != NULL && xdp_object_entry_of(search->object, slot->map)->carries)
		return xdp_map_apply(&change);
	xdp_fail(ENOTEMPTY, "program %s stays in map %s, and will not see the new map %s",
		 slot->code->name, slot->map->name, replaced->name);
	if (search->handover->lossless)
		return xdp_failure();
	xdp_warn(search->handover->port, "%s", xdpmd_last_error());
	return 0;
}

int
xdp_handover_renew_programs(const struct xdp_handover *handover, struct xdpmd_object *object)
{
	for (uint32_t i = 0; i < object->map_count; i++) {
		const struct xdp_object_map *entry = object->maps[i];

		if (entry->created && xdp_holds_programs(entry->map) &&
		    xdp_map_each_entry(entry->map, renew_program,
				       &(struct search){handover, object}) < 0)
			return xdp_failure();
	}
	return 0;
}

static bool
is_old_initial_value(const struct xdp_handover *handover, const struct xdp_object_map *entry,
		     const struct xdp_slot *slot)
{
	const struct xdp_object_map *former =
		handover->old != NULL ? xdp_object_counterpart(handover->old, entry) : NULL;
	const struct xdp_slot *old;

	if (former == NULL)
		return false;
	SLIST_FOREACH(old, &former->slots, next)
		if (old->key == slot->key && old->inner != NULL &&
		    old->inner->map == slot->held_map)
			return true;
	return false;
}

/* An inner map that a user has stored stays, and so does a program that the maps file has. */
static bool
gives_way(const struct xdp_handover *handover, const struct xdpmd_object *object,
	  const struct xdp_object_map *entry, const struct xdp_slot *slot)
{
	if (slot->held_code != NULL)
		return xdp_origin_of(slot->held_code) == NULL ||
		       xdp_origin_of(slot->held_code)->file != object->file;
	return slot->held_map == NULL || is_old_initial_value(handover, entry, slot);
}

static void
note_held(const struct xdpmd_map *map, struct xdp_slot *slot)
{
	struct xdp_run *run = xdp_cpu_enter();

	if (xdp_holds_maps(map))
		slot->held_map = xdp_map_inner(map, &slot->key);
	else
		slot->held_code = (struct xdp_code *)xdp_map_code(map, slot->key);
	if (slot->held_map != NULL)
		xdp_map_use(slot->held_map);
	xdp_code_use(slot->held_code);
	xdp_cpu_leave(run);
}

static int
fill_slots(const struct xdp_handover *handover, const struct xdpmd_object *object,
	   const struct xdp_object_map *entry, bool inherited)
{
	struct xdp_slot *slot;

	SLIST_FOREACH(slot, &entry->slots, next) {
		if (inherited)
			note_held(entry->map, slot);
		if (!gives_way(handover, object, entry, slot) ||
		    (slot->program == NULL && !slot->inner->created))
			continue;

		int result = slot->program != NULL ? xdp_map_update_code(entry->map, &slot->key,
									 NULL, slot->program->code)
						   : xdpmd_map_update_inner(entry->map, &slot->key,
									    slot->inner->map);

		if (result < 0)
			return xdp_fail_in(result, "%s: initial value %u", object->name, slot->key);
		slot->stored = inherited;
	}
	return 0;
}

int
xdp_handover_fill_slots(const struct xdp_handover *handover, const struct xdpmd_object *object,
			bool inherited)
{
	for (uint32_t i = 0; i < object->map_count; i++) {
		const struct xdp_object_map *entry = object->maps[i];

		if (entry->created && (entry->borrowed || entry->carries) == inherited &&
		    fill_slots(handover, object, entry, inherited) < 0)
			return xdp_failure();
	}
	return 0;
}

static void
settle_slot(struct xdpmd_map *map, struct xdp_slot *slot, bool undo)
{
	if (undo && slot->held_map != NULL)
		xdpmd_map_update_inner(map, &slot->key, slot->held_map);
	else if (undo && slot->held_code != NULL)
		xdp_map_update_code(map, &slot->key, NULL, slot->held_code);
	else if (undo)
		xdpmd_map_delete(map, &slot->key);
	xdp_map_unuse(slot->held_map);
	xdp_code_unuse(slot->held_code);
	*slot = (struct xdp_slot){slot->next, slot->key, slot->program, slot->inner};
}

void
xdp_handover_settle_slots(const struct xdpmd_object *object, bool succeeded)
{
	struct xdp_slot *slot;

	for (uint32_t i = 0; i < object->map_count; i++)
		SLIST_FOREACH(slot, &object->maps[i]->slots, next)
			settle_slot(object->maps[i]->map, slot, slot->stored && !succeeded);
}
