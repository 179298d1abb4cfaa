/* SPDX-License-Identifier: BSD-3-Clause */

#include "xdp/maps/map.h"

#include <stdlib.h>

#include "xdp/base/cpu.h"
#include "xdp/base/error.h"
#include "xdp/maps/notes.h"
#include "xdp/maps/storage.h"
#include "xdp/maps/timer_parts.h"
#include "xdp/maps/users.h"

static void
destroy(struct xdp_resource *resource)
{
	struct xdpmd_map *map = container_of(resource, struct xdpmd_map, resource);

	if (map->storage != NULL && map->type->ops->destroy != NULL)
		map->type->ops->destroy(map);
	if (map->timers != NULL)
		map_timers_destroy(map);
	map_release_storage(map);
	xdp_map_unuse(map->inner);
	xdp_map_put(map->successor);
	xdp_resource_put(map->btf);
	free(map);
}

struct xdpmd_map *
xdp_map_new(const char *name, const struct xdp_map_attr *attr)
{
	struct xdpmd_map *map = calloc(1, sizeof(*map));

	if (map == NULL) {
		xdp_fail_memory();
		return NULL;
	}
	map->attr = *attr;
	map->type = map_type_of(attr->type);
	map->users = 1;
	xdp_resource_init(&map->resource, XDP_RESOURCE_MAP, destroy);
	memcpy(map->name, name, strnlen(name, sizeof(map->name) - 1));
	return map;
}

static int
check_template(const struct xdpmd_map *inner)
{
	if (inner == NULL)
		return xdp_fail(EINVAL, "it does not describe its inner maps");
	if (inner->attr.type == BPF_MAP_TYPE_PROG_ARRAY || map_has(inner, MAP_OF_MAPS))
		return xdp_fail(EINVAL, "type %s cannot be an inner map", inner->type->name);

	int result = map_check_attr(&inner->attr);

	return result < 0 ? xdp_fail_in(result, "its inner maps") : 0;
}

static int
create(struct xdpmd_map *map)
{
	int result = xdp_cpu_init();

	if (result < 0)
		return result;
	map->type = map_type_of(map->attr.type);
	if (map->attr.type == BPF_MAP_TYPE_PERF_EVENT_ARRAY && map->attr.max_entries == 0)
		map->attr.max_entries = xdpmd_cpu_count();
	result = map_check_attr(&map->attr);
	if (result == 0 && map_has(map, MAP_OF_MAPS))
		result = check_template(map->inner);
	if (result == 0)
		result = map->type->ops->create(map);
	if (result == 0)
		map_choose_note(map);
	if (result < 0 || map->timers == NULL)
		return result;
	result = map_timers_create(map);
	if (result < 0)
		map_release_storage(map);
	return result;
}

int
xdp_map_create(struct xdpmd_map *map)
{
	int result = map->storage == NULL ? create(map) : 0;

	if (result == 0)
		return 0;
	memset(&map->area, 0, sizeof(map->area));
	return xdp_fail_in(result, "map %s", map->name);
}

void
xdp_map_freeze(struct xdpmd_map *map)
{
	map->frozen = true;
}

struct xdpmd_map *
xdp_map_get(struct xdpmd_map *map)
{
	xdp_resource_get(&map->resource);
	return map;
}

void
xdp_map_put(struct xdpmd_map *map)
{
	xdp_resource_put(map != NULL ? &map->resource : NULL);
}

struct xdpmd_map *
xdp_map_use(struct xdpmd_map *map)
{
	__atomic_add_fetch(&map->users, 1, __ATOMIC_RELAXED);
	return xdp_map_get(map);
}

static void
abandon(struct xdpmd_map *map)
{
	if (map->timers != NULL)
		map_timers_abandon(map);
	if (map->type->ops->abandon != NULL)
		map->type->ops->abandon(map);
}

void
xdp_map_unuse(struct xdpmd_map *map)
{
	if (map == NULL)
		return;
	if (__atomic_sub_fetch(&map->users, 1, __ATOMIC_ACQ_REL) == 0 && map->storage != NULL)
		abandon(map);
	else if (map->storage != NULL && map->type->ops == &map_slot_ops)
		xdp_users_changed();
	/* Timers let go of their programs where nothing may be freed. */
	if (map->timers != NULL)
		xdp_resource_collect();
	xdp_map_put(map);
}

bool
xdp_map_same_attr(const struct xdpmd_map *a, const struct xdpmd_map *b)
{
	struct xdp_map_attr other = b->attr;

	/* Creation fills in the size that a perf event array leaves open. */
	if (other.type == BPF_MAP_TYPE_PERF_EVENT_ARRAY &&
	    (other.max_entries == 0 || a->attr.max_entries == 0))
		other.max_entries = a->attr.max_entries;
	if (memcmp(&a->attr, &other, sizeof(other)) != 0)
		return false;
	if (a->inner == NULL || b->inner == NULL)
		return a->inner == b->inner;
	return memcmp(&a->inner->attr, &b->inner->attr, sizeof(other)) == 0;
}

bool
xdp_map_is_percpu(const struct xdpmd_map *map)
{
	return map_has(map, MAP_PERCPU);
}

bool
xdp_map_values_writable(const struct xdpmd_map *map)
{
	return !map->frozen && !(map->attr.flags & BPF_F_RDONLY_PROG) &&
	       map->type->ops != &map_slot_ops;
}

uint32_t
xdp_map_visible_size(const struct xdpmd_map *map)
{
	if (map->type->ops == &map_slot_ops && !map_has(map, MAP_OF_TARGETS))
		return 0;
	return map->attr.value_size;
}

bool
xdp_map_owns(const struct xdpmd_map *map, uint64_t address, uint32_t size)
{
	const struct xdp_value_area *area = &map->area;
	uint64_t offset = address - (uintptr_t)area->base;

	if (area->cpu_stride != 0) {
		if (offset >= (uint64_t)area->cpu_stride * xdpmd_cpu_count())
			return false;
		offset = (size_t)offset % area->cpu_stride;
	}
	if (offset >= (uint64_t)area->count * area->stride)
		return false;
	return (uint64_t)((size_t)offset % area->stride) + size <= map->attr.value_size;
}
