/* SPDX-License-Identifier: BSD-3-Clause */

/* Opens the object files of a state folder, gives them their maps, and compiles their programs. */

#include <errno.h>
#include <stdlib.h>

#include "xdp/base/error.h"
#include "xdp/loader/elf/guests.h"
#include "xdp/loader/elf/parts.h"
#include "xdp/state/restore.h"

/* Two static maps may have one name, and each program of a file repeats the bindings that it needs.
 */
static struct xdp_object_map *
find_entry(const struct xdpmd_object *object, const char *name, const struct xdpmd_map *map)
{
	for (uint32_t i = 0; i < object->map_count; i++) {
		struct xdp_object_map *entry = object->maps[i];

		if (strcmp(entry->name, name) == 0 && (!entry->created || entry->map == map))
			return entry;
	}
	return NULL;
}

static int
bind_map(const struct state_restoration *restoration, struct xdpmd_object *object,
	 const struct state_record *record)
{
	const struct state_binding *binding = (const void *)(record + 1);
	struct xdpmd_map *map =
		state_item_map(state_find_item(restoration, STATE_MAP, record->other));
	struct xdp_object_map *entry = find_entry(object, binding->name, map);

	if (entry == NULL)
		return state_fail_damaged("%s has no map %s", object->name, binding->name);
	if (!entry->created && !xdp_can_borrow(entry, map, entry->section == NULL))
		return xdp_fail_unlike(entry, map, "saved");
	if (!entry->created)
		xdp_borrow_map(entry, map);
	entry->image_changed |= (binding->flags & STATE_BINDING_SET) != 0;
	entry->gets_programs |= (binding->flags & STATE_BINDING_PROGRAMS) != 0;
	if ((binding->flags & STATE_BINDING_PINNED) && entry->pin == NULL)
		entry->pin = xdp_pin_hold(entry->name, NULL);
	entry->wants_pin = entry->pin != NULL;
	return 0;
}

/* Whether the port or a guest keeps the object of that file. */
static bool
is_kept(const struct state_restoration *restoration, const struct state_item *file)
{
	for (const struct state_item *item = restoration->items; item != NULL; item = item->next) {
		const struct state_program *saved = (const void *)(item->record + 1);

		if (item->kind != STATE_PROGRAM || item->record->other != file->id)
			continue;
		if (item->record->size == sizeof(*saved) && (saved->flags & STATE_PROGRAM_GUEST))
			return true;
		for (unsigned int i = 0; i < restoration->attachment_count; i++)
			if (restoration->attachments[i]->subject == item->id)
				return true;
	}
	return false;
}

/* Of any other object only programs in slots live on, with the maps that they use. */
static int
leave_out_the_rest(struct xdpmd_object *object)
{
	for (uint32_t i = 0; i < object->program_count; i++)
		object->programs[i].in_map = false;
	for (uint32_t i = 0; i < object->map_count; i++) {
		struct xdp_object_map *entry = object->maps[i];

		if (!entry->created && entry->refusal == NULL &&
		    (entry->refusal = strdup("a map that the state lacks")) == NULL)
			return xdp_fail_memory();
	}
	return 0;
}

static int
open_file(const struct state_restoration *restoration, struct state_item *file)
{
	const struct state_record *record = file->record;
	const char *name = (const char *)(record + 1);
	uint64_t start = RTE_ALIGN_CEIL((uint64_t)record->other, STATE_ALIGN);

	if (start >= record->size)
		return state_fail_damaged("an object file is empty");
	if (state_check_text(name, record->other) < 0)
		return xdp_failure();

	struct xdpmd_object *object = file->object =
		xdpmd_object_open_memory(name + start, record->size - start, name);

	if (object == NULL)
		return xdp_failure();
	for (record = NULL; (record = state_next_record(restoration, record)) != NULL;)
		if (record->kind == STATE_BINDING && record->subject == file->id &&
		    bind_map(restoration, object, record) < 0)
			return xdp_failure();
	/* What a user gave for kernel options is in their saved map. */
	for (uint32_t i = 0; i < object->elf.symbol_count; i++)
		object->elf.symbols[i].has_value |=
			object->elf.symbols[i].is_kconfig && object->elf.symbols[i].map != NULL;
	if ((!is_kept(restoration, file) && leave_out_the_rest(object) < 0) ||
	    xdp_object_create_maps(object) < 0)
		return xdp_failure();
	object->maps_filled = true;
	return 0;
}

struct xdpmd_program *
state_restore_program(struct state_restoration *restoration, uint32_t id)
{
	const struct state_item *item = state_find_item(restoration, STATE_PROGRAM, id);
	const struct state_program *saved =
		item != NULL ? state_last_part(item->record, 0, sizeof(*saved)) : NULL;
	struct state_item *file =
		saved != NULL ? state_find_item(restoration, STATE_FILE, item->record->other)
			      : NULL;

	if (file == NULL || (file->object == NULL && open_file(restoration, file) < 0))
		return NULL;

	struct xdpmd_program *program = xdp_object_program_at(file->object, saved->first_insn);

	if (program == NULL) {
		state_fail_damaged("%s lacks a saved program", file->object->name);
		return NULL;
	}
	if (xdp_object_compile(file->object, program) < 0)
		return NULL;
	if (saved->flags & STATE_PROGRAM_GUEST)
		xdp_guest_admit(file->object, saved->flags & STATE_PROGRAM_ABROAD
						      ? XDP_GUEST_ABROAD
						      : XDP_GUEST_AT_HOME);
	return program;
}
