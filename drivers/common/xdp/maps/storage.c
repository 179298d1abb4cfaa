/* SPDX-License-Identifier: BSD-3-Clause */

#include "xdp/maps/storage.h"

#include <inttypes.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include <rte_bitops.h>

#include "xdp/base/error.h"
#include "xdp/maps/lock.h"
#include "xdp/maps/shared.h"
#include "xdp/maps/timer.h"

#define HUGE_PAGE_SIZE (2 << 20)

static size_t memory_in_use;

/* The limits on keys and values keep every sum below 2^62. */
uint64_t
map_plan(uint64_t *size, uint64_t count, uint64_t item_size)
{
	uint64_t offset = RTE_ALIGN_CEIL(*size, RTE_CACHE_LINE_SIZE);

	*size = offset + count * item_size;
	return offset;
}

uint64_t
map_plan_values(struct xdpmd_map *map, uint64_t *size, uint64_t count)
{
	map->area.stride = map_padded_value_size(map);
	map->area.count = count;
	if (!map_has(map, MAP_PERCPU))
		return map_plan(size, count, map->area.stride);

	/* A power of two, so that compiled code can shift where it would multiply. */
	uint64_t cpu_stride =
		rte_align64pow2(RTE_ALIGN_CEIL(count * map->area.stride, RTE_CACHE_LINE_SIZE));

	map->area.cpu_stride = cpu_stride;
	return map_plan(size, xdpmd_cpu_count(), cpu_stride);
}

static bool
charge(size_t size)
{
	size_t used = LOAD(&memory_in_use, RELAXED);

	do {
		if (size > XDP_MAPS_MEMORY_MAX - used)
			return false;
	} while (!__atomic_compare_exchange_n(&memory_in_use, &used, used + size, true,
					      __ATOMIC_RELAXED, __ATOMIC_RELAXED));
	return true;
}

static void
refund(size_t size)
{
	__atomic_fetch_sub(&memory_in_use, size, __ATOMIC_RELAXED);
}

/* Huge pages need an aligned start, so this maps more than it keeps. */
static void *
mapped_block(size_t size)
{
	size_t slack = size >= HUGE_PAGE_SIZE ? HUGE_PAGE_SIZE : 0;
	char *start = mmap(NULL, size + slack, PROT_READ | PROT_WRITE,
			   MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);

	if (start == MAP_FAILED)
		return NULL;
	if (slack == 0)
		return start;

	size_t lead = -(uintptr_t)start % HUGE_PAGE_SIZE;

	if (lead > 0)
		munmap(start, lead);
	munmap(start + lead + size, slack - lead);
	/* Only advice: a kernel without transparent huge pages refuses it. */
	madvise(start + lead, size, MADV_HUGEPAGE);
	return start + lead;
}

static void *
zeroed_block(size_t size)
{
	if (size >= MAP_MAPPED_SIZE_MIN)
		return mapped_block(size);

	void *block = aligned_alloc(RTE_CACHE_LINE_SIZE, size);

	return block != NULL ? memset(block, 0, size) : NULL;
}

int
map_allocate(struct xdpmd_map *map, uint64_t size)
{
	bool timed = xdp_map_has_timers(&map->attr);
	uint64_t timers_at = timed ? map_plan(&size, map->area.count, sizeof(struct xdp_timer)) : 0;

	bool has_pages = size >= MAP_MAPPED_SIZE_MIN || map_wants_file(map);

	size = RTE_ALIGN_CEIL(size, has_pages ? getpagesize() : RTE_CACHE_LINE_SIZE);
	if (size > XDP_MAP_MEMORY_MAX)
		return xdp_fail(E2BIG,
				"it needs %" PRIu64 " MiB, and the limit for a map is %" PRIu64
				" MiB",
				MEBIBYTES(size), MEBIBYTES(XDP_MAP_MEMORY_MAX));
	if (!charge(size))
		return xdp_fail(ENOMEM,
				"its %" PRIu64 " MiB would pass the limit of %" PRIu64
				" MiB for all maps together",
				MEBIBYTES(size), MEBIBYTES(XDP_MAPS_MEMORY_MAX));
	map->storage = map_wants_file(map) ? map_file_block(map, size) : zeroed_block(size);
	if (map->storage == NULL) {
		refund(size);
		return map_wants_file(map) ? xdp_failure() : xdp_fail_memory();
	}
	map->storage_size = size;
	map->timers = timed ? map_at(map, timers_at) : NULL;
	return 0;
}

void
map_release_storage(struct xdpmd_map *map)
{
	if (map->storage_size < MAP_MAPPED_SIZE_MIN && !map->has_file)
		free(map->storage);
	else
		munmap(map->storage, map->storage_size);
	if (map->has_file)
		close(map->file);
	map->has_file = false;
	refund(map->storage_size);
	map->storage = NULL;
	map->storage_size = 0;
	map->timers = NULL;
}

static unsigned int
copy_count(const struct xdpmd_map *map)
{
	return map_has(map, MAP_PERCPU) ? xdpmd_cpu_count() : 1;
}

void
map_store_all_cpus(const struct xdpmd_map *map, char *slot, const void *values)
{
	size_t stride = map_padded_value_size(map);

	for (unsigned int cpu = 0, count = copy_count(map); cpu < count; cpu++)
		map_store_value(map, slot + cpu * map->area.cpu_stride,
				(const char *)values + cpu * stride);
}

void
map_clear_other_cpus(const struct xdpmd_map *map, char *slot, unsigned int own)
{
	size_t words = map_padded_value_size(map) / sizeof(unsigned long);

	for (unsigned int cpu = 0, count = copy_count(map); cpu < count;
	     cpu++, slot += map->area.cpu_stride)
		for (size_t i = 0; cpu != own && i < words; i++)
			STORE((unsigned long *)slot + i, 0, RELAXED);
}

static void
load_words(char *to, const void *slot, size_t size)
{
	const unsigned long *from = slot;
	unsigned long word;

	for (; size >= sizeof(word); size -= sizeof(word), to += sizeof(word)) {
		word = LOAD(from++, RELAXED);
		memcpy(to, &word, sizeof(word));
	}
	if (size > 0) {
		word = LOAD(from, RELAXED);
		memcpy(to, &word, size);
	}
}

static void
load_locked(const struct xdpmd_map *map, const char *slot, char *value)
{
	uint32_t offset = map->attr.lock_end - sizeof(uint32_t);

	map_value_lock(slot + offset);
	load_words(value, slot, map->attr.value_size);
	map_value_unlock(slot + offset);
	memset(value + offset, 0, sizeof(uint32_t));
}

void
map_load_all_cpus(const struct xdpmd_map *map, const char *slot, void *values)
{
	size_t stride = map_padded_value_size(map);

	if (map_has(map, MAP_PERCPU))
		for (unsigned int cpu = 0, count = copy_count(map); cpu < count; cpu++)
			load_words((char *)values + cpu * stride, slot + cpu * map->area.cpu_stride,
				   stride);
	else if (map->attr.lock_end != 0)
		load_locked(map, slot, values);
	else
		load_words(values, slot, map->attr.value_size);
	if (map->timers != NULL)
		memset((char *)values + map->attr.timer_end - sizeof(struct bpf_timer), 0,
		       sizeof(struct bpf_timer));
}
