/* SPDX-License-Identifier: BSD-3-Clause */

/* Arrays and per-CPU arrays. */

#include "xdp/maps/lock.h"
#include "xdp/maps/storage.h"
#include "xdp/maps/timer_parts.h"

static XDP_HELPER(program_lookup)
{
	const struct xdpmd_map *map = xdp_pointer(r1);
	const struct xdp_run *run = xdp_pointer(r3);
	uint32_t index = map_read_u32(xdp_pointer(r2));

	return index < map->attr.max_entries ? (uintptr_t)map_value(map, index, run->cpu) : 0;
}

/* `run` is NULL on the control side. */
static inline int
store(struct xdpmd_map *map, const void *key, const void *value, uint64_t flags,
      const struct xdp_run *run)
{
	uint32_t index = map_read_u32(key);

	if (unlikely((flags & ~(uint64_t)BPF_F_LOCK) > BPF_EXIST))
		return -EINVAL;
	if (unlikely(index >= map->attr.max_entries))
		return -E2BIG;
	if (unlikely(flags & BPF_NOEXIST))
		return -EEXIST;
	if (unlikely(!map_update_flags_valid(map, flags)))
		return -EINVAL;
	map_reset_timer(map, index);
	if (unlikely(flags & BPF_F_LOCK))
		return map_store_locked(map, map_value(map, index, 0), value, run);
	if (run != NULL)
		map_store_value(map, map_value(map, index, run->cpu), value);
	else
		map_store_all_cpus(map, map_value(map, index, 0), value);
	return 0;
}

static XDP_HELPER(program_update)
{
	return store(xdp_pointer(r1), xdp_pointer(r2), xdp_pointer(r3), r4, xdp_pointer(r5));
}

static int
array_create(struct xdpmd_map *map)
{
	uint64_t size = 0;

	map_plan_values(map, &size, map->attr.max_entries);

	int result = map_allocate(map, size);

	if (result < 0)
		return result;
	map->area.base = map->storage;
	map->values = map->area.base;
	map->value_stride = map->area.stride;
	map->cpu_stride = map->area.cpu_stride;
	map->program_lookup = program_lookup;
	map->program_update = program_update;
	return 0;
}

static int
array_lookup(struct xdpmd_map *map, const void *key, void *value)
{
	uint32_t index = map_read_u32(key);

	if (index >= map->attr.max_entries)
		return -ENOENT;
	map_load_all_cpus(map, map_value(map, index, 0), value);
	return 0;
}

static int
array_update(struct xdpmd_map *map, const void *key, const void *value, uint64_t flags)
{
	return store(map, key, value, flags, NULL);
}

static int
array_remove(struct xdpmd_map *map __rte_unused, const void *key __rte_unused)
{
	return -EINVAL;
}

static int
program_remove(struct xdpmd_map *map, const void *key, const struct xdp_run *run __rte_unused)
{
	return array_remove(map, key);
}

int
map_next_index(struct xdpmd_map *map, const void *key, void *next_key)
{
	uint32_t index = key != NULL ? map_read_u32(key) : UINT32_MAX;
	uint32_t next = index < map->attr.max_entries ? index + 1 : 0;

	if (next == map->attr.max_entries)
		return -ENOENT;
	memcpy(next_key, &next, sizeof(next));
	return 0;
}

static int
array_next_entry(struct xdpmd_map *map, uint64_t *cursor, void *key, void *value)
{
	if (*cursor >= map->attr.max_entries)
		return -ENOENT;

	uint32_t index = (*cursor)++;

	memcpy(key, &index, sizeof(index));
	return value != NULL ? array_lookup(map, key, value) : 0;
}

static bool
array_key_of(const struct xdpmd_map *map __rte_unused, uint32_t index, uint32_t *words)
{
	*words = index;
	return true;
}

const struct map_ops map_array_ops = {
	.create = array_create,
	.lookup = array_lookup,
	.update = array_update,
	.remove = array_remove,
	.next_key = map_next_index,
	.next_entry = array_next_entry,
	.program_remove = program_remove,
	.key_of = array_key_of,
};
