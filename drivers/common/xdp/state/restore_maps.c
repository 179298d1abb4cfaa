/* SPDX-License-Identifier: BSD-3-Clause */

/* Creates the maps of a state folder, and fills those of plain data. */

#include <errno.h>
#include <stdlib.h>

#include "xdp/base/error.h"
#include "xdp/maps/contents.h"
#include "xdp/maps/percpu.h"
#include "xdp/registry/registry.h"
#include "xdp/state/restore.h"

static struct xdpmd_map *
describe(const struct state_restoration *restoration, const char *name,
	 const struct state_shape *shape)
{
	const struct xdp_map_attr attr = {shape->type,	      shape->key_size, shape->value_size,
					  shape->max_entries, shape->flags,    shape->lock_end,
					  shape->timer_end,   shape->extra};
	const struct state_item *types = NULL;

	if (shape->btf != 0 &&
	    (types = state_find_item(restoration, STATE_BTF, shape->btf)) == NULL)
		return NULL;
	if (types != NULL &&
	    RTE_MAX(shape->key_type, shape->value_type) >= btf__type_cnt(types->btf->types)) {
		state_fail_damaged("map %s has a type that its BTF lacks", name);
		return NULL;
	}

	struct xdpmd_map *map = xdp_map_new(name, &attr);

	if (map != NULL && types != NULL)
		xdp_map_set_types(map, types->btf, shape->key_type, shape->value_type);
	return map;
}

/* The compiler takes such a map's first value for the whole of it. */
static bool
can_hold_variables(const struct xdp_map_attr *attr)
{
	return attr->type == BPF_MAP_TYPE_ARRAY && attr->max_entries == 1;
}

int
state_restore_map(const struct state_restoration *restoration, struct state_item *item)
{
	const struct state_map *saved = state_last_part(item->record, 0, sizeof(*saved));

	if (saved == NULL || state_check_text(saved->name, sizeof(saved->name)) < 0)
		return xdp_failure();

	struct xdpmd_map *map = item->map = describe(restoration, saved->name, &saved->shape);

	if (map == NULL ||
	    (saved->inner.type != 0 &&
	     (map->inner = describe(restoration, saved->name, &saved->inner)) == NULL))
		return xdp_failure();
	map->holds_variables = saved->flags & STATE_MAP_OF_VARIABLES;
	map->size_chosen = saved->flags & STATE_MAP_SIZE_CHOSEN;
	/* A stamp of 0 marks a map that no folder stands behind. */
	map->watch.stamp = RTE_MAX(saved->stamp, UINT64_C(1));
	/* Such an array has had a slot for each CPU. */
	if (map->attr.type == BPF_MAP_TYPE_PERF_EVENT_ARRAY && !map->size_chosen &&
	    map->attr.max_entries == restoration->cpu_count)
		map->attr.max_entries = RTE_MAX(restoration->cpu_count, xdpmd_cpu_count());
	if ((map->holds_variables && !can_hold_variables(&map->attr)) ||
	    ((saved->flags & STATE_MAP_FROZEN) &&
	     !(map->holds_variables && (map->attr.flags & BPF_F_RDONLY_PROG))))
		return state_fail_damaged("map %s cannot hold variables", map->name);
	return xdp_registry_create_map(map);
}

static int
store(struct state_item *item, const void *key, const void *value)
{
	int result = xdp_map_apply(&(struct xdp_change){XDP_CHANGE_STORE, item->map, key, value});

	/* A walk may meet both an entry that a program then deletes, and the one that follows it.
	 */
	if (result != -E2BIG && result != -ENOSPC)
		return result;
	item->unfit++;
	return 0;
}

static int
restore_entry(const struct state_restoration *restoration, struct state_item *item,
	      const struct state_record *record)
{
	const struct xdpmd_map *map = item->map;
	const unsigned int count = xdp_map_is_percpu(map) ? xdpmd_cpu_count() : 1;
	const unsigned int saved_count = xdp_map_is_percpu(map) ? restoration->cpu_count : 1;
	const size_t size = xdpmd_map_buffer_size(map) / count;
	const void *value = state_last_part(record, map->attr.key_size, size * saved_count);

	if (value == NULL)
		return xdp_failure();
	if (saved_count == count)
		return store(item, record + 1, value);

	uint8_t *fitted = malloc(size * count);

	if (fitted == NULL)
		return xdp_fail_memory();
	xdp_percpu_fit(fitted, count, value, saved_count, size);

	int result = store(item, record + 1, fitted);

	free(fitted);
	return result;
}

/* The entry may have been one that a program had added since the checkpoint. */
static int
remove_entry(struct xdpmd_map *map, const struct state_record *record)
{
	if (state_last_part(record, map->attr.key_size, 0) == NULL)
		return xdp_failure();

	void *taken = map->attr.key_size == 0 ? malloc(xdpmd_map_buffer_size(map) + 1) : NULL;
	int result = map->attr.key_size == 0 && taken == NULL
			     ? xdp_fail_memory()
			     : xdp_map_apply(&(struct xdp_change){XDP_CHANGE_REMOVE, map,
								  record + 1, .taken = taken});

	free(taken);
	return result == -ENOENT ? 0 : result;
}

/* A Bloom filter checks the size itself. */
static bool
can_patch(const struct xdpmd_map *map, const struct state_record *record)
{
	return map->attr.type == BPF_MAP_TYPE_BLOOM_FILTER ||
	       (map->attr.type == BPF_MAP_TYPE_ARRAY &&
		(uint64_t)record->other + record->size <= map->attr.value_size);
}

int
state_restore_data(const struct state_restoration *restoration, struct state_item *item,
		   const struct state_record *record)
{
	struct xdpmd_map *map = item->map;

	if (record->kind == STATE_STORE && !xdp_map_has_slots(map))
		return restore_entry(restoration, item, record);
	if (record->kind == STATE_REMOVE)
		return remove_entry(map, record);
	if (record->kind == STATE_PATCH && can_patch(map, record))
		return xdp_map_apply(
			&(struct xdp_change){XDP_CHANGE_PATCH, map, .value = record + 1,
					     .offset = record->other, .size = record->size});
	return state_fail_damaged("a record of kind %u does not fit map %s", record->kind,
				  map->name);
}
