/* SPDX-License-Identifier: BSD-3-Clause */

/* What each type of map provides. */

#ifndef XDP_MAPS_TYPE_H
#define XDP_MAPS_TYPE_H

#include <errno.h>

#include "xdp/maps/map.h"

/* The kernel's own "not supported", which reaches its users but has no name in libc. */
#define MAP_ENOTSUPP 524

/*
 * All but `create` return a bare negative errno value and set no message, since programs call
 * some of them too. Values are in the control side's layout: those of all CPUs in a row.
 */
struct map_ops {
	/* The attributes have been checked. */
	int (*create)(struct xdpmd_map *map);
	/* The last user has left. Optional. */
	void (*abandon)(struct xdpmd_map *map);
	/* The last reference is gone. Optional. */
	void (*destroy)(struct xdpmd_map *map);

	/* A missing one gives -MAP_ENOTSUPP. */
	int (*lookup)(struct xdpmd_map *map, const void *key, void *value);
	int (*update)(struct xdpmd_map *map, const void *key, const void *value, uint64_t flags);
	int (*remove)(struct xdpmd_map *map, const void *key);
	int (*take)(struct xdpmd_map *map, const void *key, void *value);
	int (*next_key)(struct xdpmd_map *map, const void *key, void *next_key);
	/* In arrays and hashes `value` may be NULL. */
	int (*next_entry)(struct xdpmd_map *map, uint64_t *cursor, void *key, void *value);

	/* `remove` for programs, which may not wait. */
	int (*program_remove)(struct xdpmd_map *map, const void *key, const struct xdp_run *run);

	/* For timers: the key of the value with this index, in whole words, if it is in use. */
	bool (*key_of)(const struct xdpmd_map *map, uint32_t index, uint32_t *words);
};

struct map_size_range {
	uint32_t min;
	uint32_t max;
};

enum map_trait {
	MAP_PERCPU = 1 << 0,
	MAP_LRU = 1 << 1,
	MAP_LOCKABLE = 1 << 2, /* takes BPF_F_LOCK */
	MAP_HASHED = 1 << 3,   /* slots that are found through a hash table */
	MAP_OF_MAPS = 1 << 4,
	MAP_OF_TARGETS = 1 << 5,
	MAP_TIMED = 1 << 6, /* its values may have a timer */
};

struct map_type {
	const char *name;
	const struct map_ops *ops; /* NULL if xdpmd lacks the type */
	struct map_size_range key;
	struct map_size_range value;
	uint32_t flags; /* those that it accepts at creation */
	uint32_t traits;
};

extern const struct map_ops map_array_ops;
extern const struct map_ops map_bloom_ops;
extern const struct map_ops map_hash_ops;
extern const struct map_ops map_lpm_ops;
extern const struct map_ops map_perf_ops;
extern const struct map_ops map_queue_ops;
extern const struct map_ops map_ringbuf_ops;
extern const struct map_ops map_slot_ops;

/* Never NULL. */
const struct map_type *map_type_of(uint32_t type);

/* Refuses, with a message, what the kernel would not create or is past our limits. */
int map_check_attr(const struct xdp_map_attr *attr);

static inline bool
map_has(const struct xdpmd_map *map, enum map_trait trait)
{
	return (map->type->traits & trait) != 0;
}

static inline bool
map_update_flags_valid(const struct xdpmd_map *map, uint64_t flags)
{
	if (likely(flags <= BPF_EXIST))
		return true;
	return (flags & ~(uint64_t)BPF_F_LOCK) <= BPF_EXIST && map->attr.lock_end != 0 &&
	       map_has(map, MAP_LOCKABLE);
}

/* `next_key` for all whose keys are indexes. */
int map_next_index(struct xdpmd_map *map, const void *key, void *next_key);

/* The cursor of a hash table is a chain, and in these lowest bits a rank in it. */
#define MAP_HASH_RANK_BITS 16

/* A hash table's value for `key`, as CPU 0 sees it, or NULL. */
void *map_hash_find(const struct xdpmd_map *map, const void *key);

#endif
