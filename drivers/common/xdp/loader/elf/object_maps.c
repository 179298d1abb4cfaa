/* SPDX-License-Identifier: BSD-3-Clause */

/* The maps of an object: finding, sizing, sharing and creating them. */

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <rte_bitops.h>

#include "xdp/base/error.h"
#include "xdp/base/names.h"
#include "xdp/loader/elf/parts.h"

/* For maps that leave their size to the loader, when nobody sets it. */
#define DEFAULT_ENTRIES 1024
#define DEFAULT_CPUMAP_ENTRIES 64
#define DEFAULT_RING_SIZE (256u << 10)
#define RING_SIZE_MIN 4096u

static uint32_t
usable_size(const struct xdp_map_attr *attr)
{
	uint32_t size = attr->max_entries;

	switch (attr->type) {
	case BPF_MAP_TYPE_RINGBUF:
		/* libbpf rounds it up too. */
		return size == 0 ? DEFAULT_RING_SIZE
				 : RTE_MAX(size, rte_align32pow2(RTE_MAX(size, RING_SIZE_MIN)));
	case BPF_MAP_TYPE_PERF_EVENT_ARRAY:
		return size != 0 ? size : xdpmd_cpu_count();
	case BPF_MAP_TYPE_CPUMAP:
		return size != 0 ? size : DEFAULT_CPUMAP_ENTRIES;
	default:
		return size != 0 ? size : DEFAULT_ENTRIES;
	}
}

struct xdp_object_map *
xdp_object_add_map(struct xdpmd_object *object, struct xdpmd_map *map)
{
	if (map == NULL)
		return NULL;
	if (object->map_count == XDP_OBJECT_MAPS_MAX) {
		xdp_map_unuse(map);
		xdp_fail(E2BIG, "the file has more than the limit of %u maps", XDP_OBJECT_MAPS_MAX);
		return NULL;
	}

	struct xdp_object_map **maps =
		realloc(object->maps, (object->map_count + 1) * sizeof(*maps));
	struct xdp_object_map *entry = calloc(1, sizeof(*entry));

	if (maps != NULL)
		object->maps = maps;
	if (maps == NULL || entry == NULL) {
		free(entry);
		xdp_map_unuse(map);
		xdp_fail_memory();
		return NULL;
	}
	entry->map = map;
	entry->usual_size = usable_size(&map->attr);
	memcpy(entry->name, map->name, sizeof(entry->name));
	maps[object->map_count++] = entry;
	return entry;
}

int
xdp_object_add_slot(struct xdpmd_object *object, struct xdp_object_map *entry, uint32_t key,
		    struct xdpmd_program *program, struct xdp_object_map *inner)
{
	if (object->slot_count++ == XDP_OBJECT_SLOTS_MAX)
		return xdp_fail(E2BIG, "its maps have more than the limit of %u initial values",
				XDP_OBJECT_SLOTS_MAX);
	if (entry->map->attr.key_size != sizeof(key))
		return xdp_fail(EINVAL, "map %s has initial values, so its key must have 4 bytes",
				entry->name);

	struct xdp_slot *slot = malloc(sizeof(*slot));

	if (slot == NULL)
		return xdp_fail_memory();
	*slot = (struct xdp_slot){.key = key, .program = program, .inner = inner};
	SLIST_INSERT_HEAD(&entry->slots, slot, next);
	if (program != NULL) {
		program->in_map = true;
		entry->gets_programs = true;
	}
	return 0;
}

void
xdp_object_free_maps(struct xdpmd_object *object)
{
	for (uint32_t i = 0; i < object->map_count; i++) {
		struct xdp_object_map *entry = object->maps[i];

		while (!SLIST_EMPTY(&entry->slots)) {
			struct xdp_slot *slot = SLIST_FIRST(&entry->slots);

			SLIST_REMOVE_HEAD(&entry->slots, next);
			free(slot);
		}
		xdp_pin_release(entry->pin);
		xdp_map_put(entry->former);
		xdp_map_unuse(entry->map);
		free(entry->refusal);
		free(entry->image);
		free(entry);
	}
	free(object->maps);
}

struct xdp_object_map *
xdp_object_map_at(const struct xdpmd_object *object, uint32_t section, uint32_t offset)
{
	for (uint32_t i = 0; i < object->map_count; i++) {
		const struct xdp_symbol *definition = object->maps[i]->definition;

		if (definition != NULL && definition->section == section &&
		    offset - definition->offset < definition->size)
			return object->maps[i];
	}
	return NULL;
}

/* bpftool shows a name as the kernel has cut it, and with a prefix from another file name. */
static bool
is_known_as(const struct xdp_object_map *entry, const char *name)
{
	const char *dot = strchr(name, '.');

	if (entry->section != NULL && dot != NULL && strcmp(entry->section, dot) == 0)
		return true;
	return strlen(name) == BPF_OBJ_NAME_LEN - 1 &&
	       strncmp(entry->name, name, BPF_OBJ_NAME_LEN - 1) == 0;
}

struct xdp_object_map *
xdp_object_find_entry(const struct xdpmd_object *object, const char *name)
{
	struct xdp_names names = {.wanted = name};
	struct xdp_object_map *alias = NULL;
	unsigned int alias_count = 0;

	for (uint32_t i = 0; i < object->map_count; i++) {
		if (strcmp(object->maps[i]->name, name) == 0)
			return object->maps[i];
		if (is_known_as(object->maps[i], name)) {
			alias = object->maps[i];
			alias_count++;
		}
	}
	if (alias_count == 1)
		return alias;
	for (uint32_t i = 0; i < object->map_count; i++)
		xdp_names_add(&names, object->maps[i]->name);
	xdp_fail_unknown(&names, "map");
	return NULL;
}

static struct xdp_object_map *
find_usable_entry(const struct xdpmd_object *object, const char *name)
{
	struct xdp_object_map *entry = xdp_object_find_entry(object, name);

	if (entry != NULL && entry->refusal == NULL)
		return entry;
	if (entry != NULL)
		xdp_fail(EOPNOTSUPP, "%s", entry->refusal);
	xdp_fail_in(xdp_failure(), "%s", object->name);
	return NULL;
}

struct xdpmd_map *
xdpmd_object_find_map(const struct xdpmd_object *object, const char *name)
{
	struct xdp_object_map *entry = find_usable_entry(object, name);

	return entry != NULL ? entry->map : NULL;
}

struct xdpmd_map *
xdpmd_object_next_map(const struct xdpmd_object *object, const struct xdpmd_map *previous)
{
	uint32_t i = previous != NULL ? object->map_count : 0;

	/* From the end, since one shared map may stand under several names. */
	while (i > 0 && object->maps[i - 1]->map != previous)
		i--;
	while (i < object->map_count && object->maps[i]->refusal != NULL)
		i++;
	return i < object->map_count ? object->maps[i]->map : NULL;
}

int
xdp_object_check_unloaded(const struct xdpmd_object *object)
{
	if (object->loading_began)
		return xdp_fail(EBUSY, "%s: too late, since its maps are created", object->name);
	return 0;
}

int
xdp_object_check_size(const struct xdp_object_map *entry, uint32_t max_entries)
{
	if (entry->section != NULL && max_entries != 1)
		return xdp_fail(EINVAL, "holds global variables, and has one entry");
	if (entry->created && max_entries != entry->map->attr.max_entries)
		return xdp_fail(EBUSY, "exists already, with room for %u entries",
				entry->map->attr.max_entries);
	if (max_entries == 0)
		return xdp_fail(EINVAL, "a size of 0 leaves no room");
	return 0;
}

int
xdpmd_object_set_map_size(struct xdpmd_object *object, const char *name, uint32_t max_entries)
{
	struct xdp_object_map *entry = find_usable_entry(object, name);

	if (entry == NULL || xdp_object_check_unloaded(object) < 0)
		return xdp_failure();
	if (xdp_object_check_size(entry, max_entries) < 0)
		return xdp_fail_in(xdp_failure(), "%s: map %s", object->name, name);
	if (!entry->borrowed) {
		entry->map->attr.max_entries = max_entries;
		entry->map->size_chosen = true;
	}
	return 0;
}

/* Gives a map that has no storage yet a size, if it has none. */
static void
settle_size(struct xdpmd_map *map)
{
	map->attr.max_entries = usable_size(&map->attr);
	if (map->inner != NULL)
		settle_size(map->inner);
}

bool
xdp_can_borrow(const struct xdp_object_map *entry, const struct xdpmd_map *map, bool of_any_size)
{
	struct xdpmd_map wanted = {.attr = entry->map->attr}, template;

	if (wanted.attr.max_entries == 0 || of_any_size)
		wanted.attr.max_entries = map->attr.max_entries;
	if (entry->map->inner != NULL) {
		template = (struct xdpmd_map){.attr = entry->map->inner->attr};
		wanted.inner = &template;
	}
	settle_size(&wanted);
	return xdp_map_same_attr(&wanted, map);
}

bool
xdp_can_keep(const struct xdp_object_map *entry, const struct xdpmd_map *map)
{
	return xdp_can_borrow(entry, map, map->size_chosen && !entry->map->size_chosen);
}

void
xdp_borrow_map(struct xdp_object_map *entry, struct xdpmd_map *map)
{
	struct xdpmd_map *own = entry->map;

	entry->map = xdp_map_use(map);
	entry->created = true;
	entry->borrowed = true;
	xdp_map_unuse(own);
}

int
xdp_fail_unlike(const struct xdp_object_map *entry, const struct xdpmd_map *map, const char *whose)
{
	const struct xdp_map_attr *own = &entry->map->attr, *other = &map->attr;

	return xdp_fail(
		EINVAL,
		"map %s (%s, key %u, value %u, %u entries, flags %#x) differs from the %s map %s "
		"(%s, key %u, value %u, %u entries, flags %#x)",
		entry->name, xdp_map_type_name(own->type), own->key_size, own->value_size,
		own->max_entries, own->flags, whose, map->name, xdp_map_type_name(other->type),
		other->key_size, other->value_size, other->max_entries, other->flags);
}

int
xdpmd_object_share_map(struct xdpmd_object *object, const char *name, struct xdpmd_map *map)
{
	struct xdp_object_map *entry = find_usable_entry(object, name);

	if (entry == NULL || xdp_object_check_unloaded(object) < 0)
		return xdp_failure();
	if (map->storage == NULL)
		return xdp_fail(EINVAL, "map %s cannot be shared until its object is loaded",
				map->name);
	if (!xdp_can_borrow(entry, map, false))
		return xdp_fail_in(xdp_fail_unlike(entry, map, "shared"), "%s", object->name);
	xdp_borrow_map(entry, map);
	entry->wants_pin = false;
	return 0;
}

struct xdp_object_map *
xdp_object_entry_of(const struct xdpmd_object *object, const struct xdpmd_map *map)
{
	for (uint32_t i = 0; i < object->map_count; i++)
		if (object->maps[i]->map == map)
			return object->maps[i];
	return NULL;
}

/* The file's name is part of the name of .data, and may have changed. */
struct xdp_object_map *
xdp_object_counterpart(const struct xdpmd_object *object, const struct xdp_object_map *entry)
{
	for (uint32_t i = 0; i < object->map_count; i++) {
		struct xdp_object_map *other = object->maps[i];
		bool variables = entry->section != NULL && other->section != NULL;

		if (variables ? strcmp(entry->section, other->section) == 0
			      : strcmp(entry->name, other->name) == 0)
			return other->created ? other : NULL;
	}
	return NULL;
}

static int
create_map(struct xdp_object_map *entry)
{
	struct xdpmd_map *map = entry->map;

	if (xdp_holds_maps(map) && map->inner == NULL)
		return xdp_fail(EOPNOTSUPP,
				"map %s: the object does not say what its inner maps are",
				map->name);
	settle_size(map);
	if (xdp_registry_create_map(map) < 0)
		return xdp_failure();
	entry->created = true;
	if (entry->image != NULL)
		memcpy(map->values, entry->image, map->attr.value_size);
	if (xdp_is_constant(entry))
		xdp_map_freeze(map);
	return 0;
}

/* Another object may have pinned a map of that name since the plan was made. */
static int
pin_map(struct xdp_object_map *entry)
{
	entry->pin = xdp_pin_hold(entry->name, entry->map);
	if (entry->pin == NULL)
		return xdp_failure();

	struct xdpmd_map *map = xdp_pin_map(entry->pin);
	int result = 0;

	if (map != entry->map && !entry->borrowed && !entry->carries) {
		if (xdp_can_borrow(entry, map, false))
			xdp_borrow_map(entry, map);
		else
			result = xdp_fail_unlike(entry, map, "pinned");
	}
	if (map != entry->map) {
		xdp_pin_release(entry->pin);
		entry->pin = NULL;
	}
	xdp_map_put(map);
	return result;
}

/* A map that xdpmd lacks is often there for a program of another type. */
static int
create_or_refuse(struct xdp_object_map *entry)
{
	int result = create_map(entry);

	if (result != -EOPNOTSUPP)
		return result;
	entry->refusal = strdup(xdpmd_last_error());
	return entry->refusal != NULL ? 0 : xdp_fail_memory();
}

int
xdp_object_create_maps(struct xdpmd_object *object)
{
	object->loading_began = true;
	if (object->maps_filled)
		return 0;
	if (xdp_handover_plan(&(struct xdp_handover){0}, object) < 0)
		return xdp_failure();
	for (uint32_t i = 0; i < object->map_count; i++) {
		struct xdp_object_map *entry = object->maps[i];

		if (!entry->created && entry->refusal == NULL && create_or_refuse(entry) < 0)
			return xdp_failure();
		if (entry->created && entry->wants_pin && entry->pin == NULL && pin_map(entry) < 0)
			return xdp_failure();
	}
	return 0;
}
