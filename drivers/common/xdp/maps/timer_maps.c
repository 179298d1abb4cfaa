/* SPDX-License-Identifier: BSD-3-Clause */

/* The maps whose values have timers: their life, and the way from an address to its timer. */

#include "xdp/base/error.h"
#include "xdp/maps/mutex.h"
#include "xdp/maps/storage.h"
#include "xdp/maps/timer_parts.h"

struct block {
	uintptr_t start;
	uintptr_t end;
	struct xdpmd_map *map;
};

/* Sorted by address. A reader starts again if the list has changed under it. */
static struct block blocks[XDP_TIMER_MAPS_MAX];
static uint32_t block_count;
static struct map_mutex list_mutex;

bool
xdp_map_has_timers(const struct xdp_map_attr *attr)
{
	return attr->timer_end != 0 && (map_type_of(attr->type)->traits & MAP_TIMED) &&
	       !(attr->flags & (BPF_F_RDONLY_PROG | BPF_F_WRONLY_PROG));
}

/* The first block that ends past `address`. */
static uint32_t
find_block(uint64_t address, uint32_t count)
{
	uint32_t low = 0;

	for (uint32_t high = count; low < high;) {
		uint32_t middle = (low + high) / 2;

		if (LOAD(&blocks[middle].end, RELAXED) <= address)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

static struct xdpmd_map *
map_around(uint64_t address)
{
	for (;; rte_pause()) {
		uint32_t version = map_mutex_version(&list_mutex);
		uint32_t count = LOAD(&block_count, RELAXED);
		uint32_t at = find_block(address, count);
		struct xdpmd_map *map = at < count && LOAD(&blocks[at].start, RELAXED) <= address
						? LOAD(&blocks[at].map, RELAXED)
						: NULL;

		if (version % 2 == 0 && !map_mutex_changed(&list_mutex, version))
			return map;
	}
}

struct xdp_timer *
xdp_timer_at(uint64_t address, struct xdpmd_map **map)
{
	*map = map_around(address);
	if (*map == NULL)
		return NULL;

	const struct xdp_value_area *area = &(*map)->area;
	size_t end = address + sizeof(struct bpf_timer) - (uintptr_t)area->base;
	size_t index = (end - (*map)->attr.timer_end) / area->stride;

	if (index >= area->count || index * area->stride + (*map)->attr.timer_end != end)
		return NULL;
	return &(*map)->timers[index];
}

static void
set_block(uint32_t at, struct block block)
{
	STORE(&blocks[at].start, block.start, RELAXED);
	STORE(&blocks[at].end, block.end, RELAXED);
	STORE(&blocks[at].map, block.map, RELAXED);
}

static void
lock_list(void)
{
	map_mutex_lock(&list_mutex);
	/* A reader who sees any change must see the new version too. */
	rte_atomic_thread_fence(__ATOMIC_RELEASE);
}

static bool
list(struct xdpmd_map *map)
{
	uintptr_t start = (uintptr_t)map->storage;

	lock_list();

	uint32_t at = block_count;
	bool fits = at < XDP_TIMER_MAPS_MAX;

	if (fits) {
		for (; at > 0 && blocks[at - 1].start > start; at--)
			set_block(at, blocks[at - 1]);
		set_block(at, (struct block){start, start + map->storage_size, map});
		STORE(&block_count, block_count + 1, RELAXED);
	}
	map_mutex_unlock(&list_mutex);
	return fits;
}

void
map_timers_destroy(struct xdpmd_map *map)
{
	lock_list();
	for (uint32_t at = find_block((uintptr_t)map->storage, block_count) + 1; at < block_count;
	     at++)
		set_block(at - 1, blocks[at]);
	STORE(&block_count, block_count - 1, RELAXED);
	map_mutex_unlock(&list_mutex);
}

int
map_timers_create(struct xdpmd_map *map)
{
	if (!list(map))
		return xdp_fail(E2BIG, "the process has the limit of %u maps with timers",
				XDP_TIMER_MAPS_MAX);

	int result = timer_thread_hold();

	if (result < 0)
		map_timers_destroy(map);
	return result;
}

void
map_timers_abandon(struct xdpmd_map *map)
{
	/* A map may get a user again for a moment, and lose it. */
	if (__atomic_exchange_n(&map->timers_ended, true, __ATOMIC_RELAXED))
		return;
	timer_reset_all(map);
	timer_thread_release();
}
