/* SPDX-License-Identifier: BSD-3-Clause */

#include "xdp/maps/populate.h"

#include <inttypes.h>
#include <sys/mman.h>
#include <unistd.h>

#include "xdp/base/cpu.h"
#include "xdp/base/error.h"
#include "xdp/base/memory.h"
#include "xdp/maps/storage.h"

/* In place of a budget: most walks find nothing to do, and so need not read it. */
#define NOT_YET_KNOWN UINT64_MAX

/* Unlike a store to each page, this is safe while others use the map. */
static bool
take_pages(char *start, size_t size)
{
	size_t lead = (uintptr_t)start % getpagesize();

	return madvise(start - lead, lead + size, MADV_POPULATE_WRITE) == 0;
}

/* The rows of a per-CPU map end its block, and each has up to as much padding as values. */
static void
populate_storage(const struct xdpmd_map *map, uint64_t *budget)
{
	bool whole = !(map->attr.flags & BPF_F_NO_PREALLOC) &&
		     map->storage_size <= XDP_MAP_POPULATED_MAX;
	unsigned int rows = whole && map_has(map, MAP_PERCPU) ? xdpmd_cpu_count() : 0;
	size_t row_size = (size_t)map->area.count * map->area.stride;
	size_t head = whole ? map->storage_size : map->index_size;

	if (rows > 0)
		head = map->area.base - (char *)map->storage;

	uint64_t size = head + rows * row_size;

	if (size == 0 || size > XDP_MAP_POPULATED_MAX ||
	    (map->storage_size < MAP_MAPPED_SIZE_MIN && !map->has_file))
		return;
	if (*budget == NOT_YET_KNOWN)
		*budget = xdp_memory_available("") / 2;
	if (size > *budget) {
		xdp_warn(map->name,
			 "memory is short: the map needs %" PRIu64 " MiB, and %" PRIu64
			 " MiB can be spared. It takes pages as it fills, which stalls bursts and "
			 "may "
			 "get the process killed",
			 MEBIBYTES(size), *budget >> 20);
		return;
	}
	*budget -= size;

	bool taken = take_pages(map->storage, head);

	for (unsigned int cpu = 0; taken && cpu < rows; cpu++)
		taken = take_pages(map_value(map, 0, cpu), row_size);
	if (!taken)
		xdp_warn(map->name, "the map takes pages as it fills, since madvise() fails: %s",
			 strerror(errno));
}

static void
populate_maps_of(const struct xdp_code *code, uint64_t *budget)
{
	for (uint32_t i = 0; code != NULL && i < code->map_count; i++)
		xdp_map_populate_within(code->maps[i], budget);
}

/* Populating takes too long for a reader, so this holds each entry by a reference. */
static bool
populate_next_entry(const struct xdpmd_map *map, uint32_t *cursor, uint64_t *budget)
{
	struct xdp_run *run = xdp_cpu_enter();
	bool of_maps = map_has(map, MAP_OF_MAPS);
	struct xdpmd_map *inner = of_maps ? xdp_map_next_inner(map, cursor) : NULL;
	struct xdp_code *code = of_maps ? NULL : xdp_map_next_code(map, cursor);

	if (inner != NULL)
		xdp_map_get(inner);
	if (code != NULL)
		xdp_code_get(code);
	xdp_cpu_leave(run);
	xdp_map_populate_within(inner, budget);
	populate_maps_of(code, budget);
	xdp_map_put(inner);
	xdp_code_put(code);
	return inner != NULL || code != NULL;
}

void
xdp_map_populate_within(struct xdpmd_map *map, uint64_t *budget)
{
	if (map == NULL || map->storage == NULL ||
	    __atomic_exchange_n(&map->meets_bursts, true, __ATOMIC_RELAXED))
		return;
	if (map->type->ops != &map_slot_ops) {
		populate_storage(map, budget);
		return;
	}
	/* Programs only read the slots themselves. */
	for (uint32_t cursor = 0; populate_next_entry(map, &cursor, budget);)
		continue;
}

void
xdp_map_populate(struct xdpmd_map *map)
{
	xdp_map_populate_within(map, &(uint64_t){NOT_YET_KNOWN});
}

void
xdp_code_populate(const struct xdp_code *code)
{
	populate_maps_of(code, &(uint64_t){NOT_YET_KNOWN});
}
