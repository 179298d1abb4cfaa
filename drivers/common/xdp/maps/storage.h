/* SPDX-License-Identifier: BSD-3-Clause */

/* The one block of memory behind a map, and the copying of values that others may be using. */

#ifndef XDP_MAPS_STORAGE_H
#define XDP_MAPS_STORAGE_H

#include <string.h>

#include <rte_byteorder.h>

#include "xdp/maps/type.h"

_Static_assert(RTE_BYTE_ORDER == RTE_LITTLE_ENDIAN, "map_read_tail() assembles words by shifts");

#define LOAD(pointer, order) __atomic_load_n(pointer, __ATOMIC_##order)
#define STORE(pointer, value, order) __atomic_store_n(pointer, value, __ATOMIC_##order)

#define MEBIBYTES(size) (((size) + (1 << 20) - 1) >> 20)

/* Smaller blocks come from the heap, since a process may have only so many mappings. */
#define MAP_MAPPED_SIZE_MIN (32 << 10)

/* Adds a table to a block of `*size` bytes, on a cache line of its own, and gives its offset. */
uint64_t map_plan(uint64_t *size, uint64_t count, uint64_t item_size);

/* The same for `count` values, per CPU if the map says so. Fills map->area but for its base. */
uint64_t map_plan_values(struct xdpmd_map *map, uint64_t *size, uint64_t count);

/* Gives the map a zeroed block, whose pages cost nothing until they are touched or populated. */
int map_allocate(struct xdpmd_map *map, uint64_t size);
void map_release_storage(struct xdpmd_map *map);

static inline void *
map_at(const struct xdpmd_map *map, uint64_t offset)
{
	return (char *)map->storage + offset;
}

static inline uint32_t
map_padded_value_size(const struct xdpmd_map *map)
{
	return RTE_ALIGN_CEIL(map->attr.value_size, 8);
}

static inline char *
map_value(const struct xdpmd_map *map, uint32_t index, uint32_t cpu)
{
	return map->area.base + (size_t)index * map->area.stride + cpu * map->area.cpu_stride;
}

/* Keys may be unaligned. */
static inline uint32_t
map_read_u32(const void *bytes)
{
	uint32_t word;

	memcpy(&word, bytes, sizeof(word));
	return word;
}

/* Reads up to 7 bytes, without the call that a memcpy() of unknown size is. */
static inline uint64_t
map_read_tail(const char *bytes, uint32_t size)
{
	uint64_t word = 0;
	uint16_t half;

	if (size & 1)
		word = (uint8_t)bytes[size - 1];
	if (size & 2) {
		memcpy(&half, bytes + (size & 4), sizeof(half));
		word = word << 16 | half;
	}
	if (size & 4)
		word = word << 32 | map_read_u32(bytes);
	return word;
}

/* Goes by whole words, so that a counter is never seen torn. */
static inline void
map_store_words(void *slot, const void *value, uint32_t size)
{
	unsigned long *to = slot;
	const char *from = value;
	unsigned long word;

	for (; size >= sizeof(word); size -= sizeof(word), from += sizeof(word)) {
		memcpy(&word, from, sizeof(word));
		STORE(to++, word, RELAXED);
	}
	if (size > 0)
		STORE(to, map_read_tail(from, size), RELAXED);
}

/* Stores one CPU's value. As in the kernel, the bytes of a spin lock or a timer do not count. */
static inline void
map_store_value(const struct xdpmd_map *map, char *slot, const void *value)
{
	map_store_words(slot, value, map->attr.value_size);
	if (unlikely(map->attr.lock_end != 0))
		STORE((uint32_t *)(slot + map->attr.lock_end) - 1, 0, RELAXED);
	if (unlikely(map->timers != NULL))
		map_store_words(slot + map->attr.timer_end - sizeof(struct bpf_timer),
				&(uint64_t[2]){0}, sizeof(struct bpf_timer));
}

/* These two take CPU 0's slot, and a buffer of xdpmd_map_buffer_size() bytes. */
void map_store_all_cpus(const struct xdpmd_map *map, char *slot, const void *values);
void map_load_all_cpus(const struct xdpmd_map *map, const char *slot, void *values);

/* Zeroes the values of all CPUs but one, given CPU 0's slot. */
void map_clear_other_cpus(const struct xdpmd_map *map, char *slot, unsigned int own);

#endif
