/* SPDX-License-Identifier: BSD-3-Clause */

/* Stores entries in a map, and takes them back. */

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "xdp/base/cpu.h"
#include "xdp/base/error.h"
#include "xdp/base/progress.h"
#include "xdp/loader/maps_file/entry_list.h"

struct xdp_former_entry {
	bool present;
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
		if ((reference->program != NULL && callback(reference->program) < 0) ||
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
		return xdpmd_map_update_program(map, entry->key, has_value ? entry->value : NULL,
						reference->program);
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
	if (code != NULL)
		former->code = xdp_code_get((struct xdp_code *)code);
	xdp_cpu_leave(run);
}

static int
store_undoably(struct xdpmd_map *map, struct xdp_entry *entry, unsigned int *line)
{
	struct xdp_former_entry *former = calloc(1, sizeof(*former) + xdpmd_map_buffer_size(map));

	if (former == NULL)
		return xdp_fail_memory();
	if (entry->reference != NULL) {
		note_reference(map, entry->key, former);
	} else {
		/* A look-up alone would find a shorter prefix in a trie. */
		int result = xdpmd_map_update(map, entry->key, entry->value, BPF_NOEXIST);

		if (result == 0) {
			entry->former = former;
			return 0;
		}
		if (result != -EEXIST) {
			free(former);
			return result;
		}
		former->present = xdpmd_map_lookup(map, entry->key, former->value) == 0;
	}
	entry->former = former;
	return store_entry(map, entry, line);
}

int
xdp_entry_list_store(struct xdp_entry_list *list, struct xdpmd_map *map, bool undoable,
		     unsigned int *line)
{
	struct xdp_entry *entry;
	size_t done = 0;

	TAILQ_FOREACH(entry, &list->entries, link) {
		*line = entry->line;
		if (xdp_entry_resolve(entry) < 0)
			return xdp_fail_in(xdp_failure(), "map %s", map->name);

		int result = undoable && map->attr.key_size > 0 ? store_undoably(map, entry, line)
								: store_entry(map, entry, line);

		if (result < 0)
			return result;
		if (xdp_progress("storing", ++done, list->count) < 0)
			return xdp_failure();
	}
	return 0;
}

static void
restore(struct xdpmd_map *map, const uint8_t *key, const struct xdp_former_entry *former)
{
	if (former->code != NULL)
		xdp_map_update_code(map, key, former->present ? former->value : NULL, former->code);
	else if (former->inner != NULL)
		xdpmd_map_update_inner(map, key, former->inner);
	else if (former->present)
		xdpmd_map_update(map, key, former->value, BPF_ANY);
	else
		xdpmd_map_delete(map, key);
}

void
xdp_entry_list_settle(struct xdp_entry_list *list, struct xdpmd_map *map, bool undo)
{
	struct xdp_entry *entry;

	/* A run may still be using a program whose last reference is here. */
	if (xdp_map_value_kind(map) != XDP_VALUES_DATA)
		xdp_synchronize();
	TAILQ_FOREACH_REVERSE(entry, &list->entries, xdp_entries, link) {
		struct xdp_former_entry *former = entry->former;

		if (former == NULL)
			continue;
		if (undo)
			restore(map, entry->key, former);
		xdp_code_put(former->code);
		xdp_map_unuse(former->inner);
		free(former);
		entry->former = NULL;
	}
}
