/* SPDX-License-Identifier: BSD-3-Clause */

/* Stores entries in a map, and takes them back. */

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "xdp/base/cpu.h"
#include "xdp/base/error.h"
#include "xdp/base/progress.h"
#include "xdp/loader/maps_file/entry_list.h"
#include "xdp/maps/bloom.h"
#include "xdp/maps/users.h"
#include "xdp/maps/walk.h"

struct xdp_former_entry {
	bool present;
	bool changed;
	struct xdp_code *code;
	struct xdpmd_map *inner;
	_Alignas(uint64_t) uint8_t value[];
};

int
xdp_entry_list_each_program(const struct xdp_entry_list *list, xdp_entry_list_program_fn *callback)
{
	const struct xdp_entry *entry;

	TAILQ_FOREACH(entry, &list->entries, link) {
		const struct xdp_reference *reference = entry->reference;

		if (reference == NULL)
			break;
		if ((reference->program != NULL && reference->guest == NULL &&
		     callback(reference->program) < 0) ||
		    (reference->entries != NULL &&
		     xdp_entry_list_each_program(reference->entries, callback) < 0))
			return xdp_failure();
	}
	return 0;
}

bool
xdp_entry_list_needs_ports(const struct xdpmd_map *map)
{
	return xdp_map_value_kind(map->inner != NULL ? map->inner : map) == XDP_VALUES_PORTS;
}

static int
resolve_port(struct xdp_port_name *port, uint8_t *bytes)
{
	if (port->name == NULL)
		return 0;
	if (xdp_port_name_resolve(port) < 0)
		return xdp_failure();
	memcpy(bytes, &port->ifindex, sizeof(port->ifindex));
	return 0;
}

int
xdp_entry_resolve(struct xdp_entry *entry)
{
	if (entry->reference == NULL)
		return 0;
	if (resolve_port(&entry->reference->key_port, entry->key) < 0)
		return xdp_failure();
	return resolve_port(&entry->reference->port, entry->value);
}

static int
store_new_inner(struct xdpmd_map *outer, const void *key, struct xdp_entry_list *entries,
		unsigned int *line)
{
	struct xdpmd_map *inner = xdp_map_copy_description(outer->inner, outer->name);

	if (inner == NULL)
		return xdp_failure();
	if (entries->max_entries != 0)
		inner->attr.max_entries = entries->max_entries;

	int result = xdp_registry_create_map(inner);

	if (result == 0)
		result = xdp_entry_list_store(entries, inner, false, line);
	if (result == 0)
		result = xdpmd_map_update_inner(outer, key, inner);
	xdp_map_unuse(inner);
	return result;
}

static int
store_entry(struct xdpmd_map *map, const struct xdp_entry *entry, unsigned int *line)
{
	static const struct xdp_reference none;
	const struct xdp_reference *reference = entry->reference != NULL ? entry->reference : &none;
	bool has_value = xdp_map_value_kind(map) != XDP_VALUES_PROGRAMS;

	if (reference->program != NULL)
		return xdp_map_update_code(map, entry->key, has_value ? entry->value : NULL,
					   reference->program->code);
	if (reference->map != NULL)
		return xdpmd_map_update_inner(map, entry->key, reference->map->map);
	if (reference->entries != NULL)
		return store_new_inner(map, entry->key, reference->entries, line);
	return xdpmd_map_update(map, map->attr.key_size > 0 ? entry->key : NULL, entry->value,
				BPF_ANY);
}

static void
note_reference(const struct xdpmd_map *map, const uint8_t *key, struct xdp_former_entry *former)
{
	enum xdp_value_kind kind = xdp_map_value_kind(map);
	struct xdp_run *run = xdp_cpu_enter();
	const struct xdp_code *code = NULL;

	if (kind == XDP_VALUES_MAPS) {
		former->inner = xdp_map_inner(map, key);
	} else if (kind == XDP_VALUES_PROGRAMS) {
		code = xdp_map_code(map, *(const uint32_t *)key);
	} else {
		const struct xdp_target *target = xdp_map_target(map, *(const uint32_t *)key);

		former->present = target != NULL;
		if (target != NULL) {
			memcpy(former->value, &target->value, sizeof(target->value));
			code = target->code;
		}
	}
	if (former->inner != NULL)
		xdp_map_use(former->inner);
	former->code = xdp_code_use((struct xdp_code *)code);
	xdp_cpu_leave(run);
}

static int
store_data(struct xdpmd_map *map, const struct xdp_entry *entry)
{
	/* A look-up alone would find a shorter prefix in a trie. */
	int result = xdpmd_map_update(map, entry->key, entry->value, BPF_NOEXIST);

	if (result != -EEXIST)
		return result;
	entry->former->present = xdpmd_map_lookup(map, entry->key, entry->former->value) == 0;
	return xdpmd_map_update(map, entry->key, entry->value, BPF_ANY);
}

/* The value of a stale entry is zeros, which is how an array loses it. */
static int
remove_entry(struct xdpmd_map *map, const struct xdp_entry *entry)
{
	if (xdp_map_value_kind(map) == XDP_VALUES_DATA)
		entry->former->present =
			xdpmd_map_lookup(map, entry->key, entry->former->value) == 0;
	return xdp_map_is_array(map) ? xdpmd_map_update(map, entry->key, entry->value, BPF_ANY)
				     : xdpmd_map_delete(map, entry->key);
}

static int
change_undoably(struct xdpmd_map *map, struct xdp_entry *entry, bool is_stale, unsigned int *line)
{
	bool is_data = xdp_map_value_kind(map) == XDP_VALUES_DATA;
	int result;

	entry->former = calloc(1, sizeof(*entry->former) + xdpmd_map_buffer_size(map));
	if (entry->former == NULL)
		return xdp_fail_memory();
	if (!is_data)
		note_reference(map, entry->key, entry->former);
	if (is_stale)
		result = remove_entry(map, entry);
	else
		result = is_data ? store_data(map, entry) : store_entry(map, entry, line);
	entry->former->changed = result == 0;
	/* A program may have been first. */
	return is_stale && result == -ENOENT ? 0 : result;
}

/* Keeps the values of a queue or a stack in the list, in the order of their pushes. */
static int
pop_all(struct xdp_entry_list *list, struct xdpmd_map *map)
{
	/* A program may be pushing meanwhile. */
	for (; list->count < map->attr.max_entries; list->count++) {
		struct xdp_entry *entry = xdp_entry_new(map);
		int result = entry != NULL ? xdpmd_map_lookup_and_delete(map, NULL, entry->value)
					   : xdp_failure();

		if (entry == NULL || result < 0) {
			free(entry);
			return result == -ENOENT ? 0 : result;
		}
		if (map->attr.type == BPF_MAP_TYPE_STACK)
			TAILQ_INSERT_HEAD(&list->entries, entry, link);
		else
			TAILQ_INSERT_TAIL(&list->entries, entry, link);
	}
	return 0;
}

static int
empty_keyless(struct xdp_entry_list *list, struct xdpmd_map *map)
{
	int result = list->new_image != NULL ? xdp_bloom_store(map, list->new_image)
					     : pop_all(list, map);

	list->emptied = result == 0;
	return result;
}

int
xdp_entry_list_store(struct xdp_entry_list *list, struct xdpmd_map *map, bool undoable,
		     unsigned int *line)
{
	struct xdp_entry *entry;
	size_t done = 0;

	if (list->is_stale && map->attr.key_size == 0) {
		*line = list->line;
		return empty_keyless(list, map);
	}
	TAILQ_FOREACH(entry, &list->entries, link) {
		*line = entry->line;
		if (xdp_entry_resolve(entry) < 0)
			return xdp_fail_in(xdp_failure(), "map %s", map->name);

		int result = undoable && map->attr.key_size > 0
				     ? change_undoably(map, entry, list->is_stale, line)
				     : store_entry(map, entry, line);

		if (result < 0)
			return result;
		if (xdp_progress(list->is_stale ? "removing" : "storing", ++done, list->count) < 0)
			return xdp_failure();
	}
	return 0;
}

/*
 * Only arrays and per-CPU maps change in place. There a program that counts in a rule's own word,
 * as xdp-filter does, may have read the old rule just before the change and then written it back.
 */
int
xdp_entry_list_confirm(struct xdp_entry_list *list, struct xdpmd_map *map)
{
	if (!xdp_map_is_array(map) && (list->is_stale || !xdp_map_is_percpu(map)))
		return 0;

	size_t size = xdpmd_map_buffer_size(map);
	uint8_t *value = malloc(size);
	struct xdp_entry *entry;
	int count = 0, result = 0;

	if (value == NULL)
		return xdp_fail_memory();
	TAILQ_FOREACH(entry, &list->entries, link) {
		entry->confirmed = entry->confirmed ||
				   xdpmd_map_lookup(map, entry->key, value) < 0 ||
				   memcmp(value, entry->value, size) == 0;
		if (entry->confirmed)
			continue;
		result = xdpmd_map_update(map, entry->key, entry->value, BPF_ANY);
		if (result < 0)
			break;
		count++;
	}
	free(value);
	return result < 0 ? result : count;
}

static int
restore(struct xdpmd_map *map, const uint8_t *key, const struct xdp_former_entry *former)
{
	if (former->code != NULL)
		return xdp_map_update_code(map, key, former->present ? former->value : NULL,
					   former->code);
	if (former->inner != NULL)
		return xdpmd_map_update_inner(map, key, former->inner);
	if (former->present)
		return xdpmd_map_update(map, key, former->value, BPF_ANY);

	int result = xdpmd_map_delete(map, key);

	return result == -ENOENT ? 0 : result;
}

static int
refill_keyless(struct xdp_entry_list *list, struct xdpmd_map *map)
{
	if (list->old_image != NULL)
		return list->emptied ? xdp_bloom_store(map, list->old_image) : 0;

	struct xdp_entry_list *later = xdp_entry_list_new();
	struct xdp_entry *entry;

	if (later == NULL)
		return xdp_failure();

	/* These are the file's values; or, in a queue that still has some, its newest. */
	bool pops = list->emptied || (list->count > 0 && map->attr.type == BPF_MAP_TYPE_QUEUE);
	int result = pops ? pop_all(later, map) : 0;

	if (!list->emptied)
		TAILQ_CONCAT(&list->entries, &later->entries, link);
	xdp_entry_list_free(later);
	TAILQ_FOREACH(entry, &list->entries, link)
		if (xdpmd_map_update(map, NULL, entry->value, BPF_ANY) < 0)
			result = xdp_failure();
	return result;
}

bool
xdp_entry_list_settle(struct xdp_entry_list *list, struct xdpmd_map *map, bool undo)
{
	struct xdp_entry *entry;
	bool whole = true;

	if (list->is_stale && map->attr.key_size == 0)
		return !undo || refill_keyless(list, map) == 0;
	/* A run may still be using a program whose last reference is here. */
	if (xdp_map_value_kind(map) != XDP_VALUES_DATA)
		xdp_synchronize();
	TAILQ_FOREACH_REVERSE(entry, &list->entries, xdp_entries, link) {
		struct xdp_former_entry *former = entry->former;

		entry->confirmed = former == NULL || !former->changed || !former->present;
		if (former == NULL)
			continue;
		if (undo && list->replaces)
			memcpy(entry->value, former->value, xdpmd_map_buffer_size(map));
		if (undo && former->changed && restore(map, entry->key, former) < 0)
			whole = false;
		xdp_code_unuse(former->code);
		xdp_map_unuse(former->inner);
		free(former);
		entry->former = NULL;
	}
	return whole;
}
