/* SPDX-License-Identifier: BSD-3-Clause */

/* Maps, as the rest of the runtime and the ports see them. */

#ifndef XDP_MAPS_MAP_H
#define XDP_MAPS_MAP_H

#include <linux/bpf.h>

#include <rte_branch_prediction.h>

#include "xdp/base/code.h"
#include "xdp/base/helper.h"
#include "xdpmd.h"

#define XDP_MAP_TYPE_LIMIT 64 /* a set of types is one word */
#define XDP_MAP_KEY_MAX 2048
#define XDP_MAP_VALUE_MAX (64 << 20)
#define XDP_MAP_PERCPU_VALUE_MAX (32 << 10)

/* Address space, for one map and for all maps of a process. */
#define XDP_MAP_MEMORY_MAX (UINT64_C(1) << (sizeof(void *) > 4 ? 32 : 30))
#define XDP_MAPS_MEMORY_MAX (UINT64_C(1) << (sizeof(void *) > 4 ? 35 : 31))

struct xdp_map_attr {
	uint32_t type;
	uint32_t key_size;
	uint32_t value_size;
	uint32_t max_entries;
	uint32_t flags;
	uint32_t lock_end;  /* the offset just past the value's bpf_spin_lock, or 0 */
	uint32_t timer_end; /* the same for its bpf_timer */
	uint32_t extra;	    /* map_extra: how many hashes a Bloom filter uses */
};

/* Where the values lie that look-ups can return. */
struct xdp_value_area {
	char *base;
	size_t cpu_stride; /* 0 unless per-CPU */
	uint32_t stride;
	uint32_t count;
};

/* What change.c keeps of a map, or of another table that the control side changes. */
struct xdp_watch {
	bool watched;
	uint32_t changers; /* threads that are changing it unwatched */
	uint64_t stamp;	   /* of its last change; 0 until a state folder stands behind it */
};

typedef bool map_note_fn(const struct xdpmd_map *map, const void *key, struct map_notes *notes);

struct xdpmd_map {
	struct xdp_map_attr attr;

	/*
	 * What programs call once the arguments are checked. The compiler calls these directly
	 * where it knows the map, so each is chosen for the map's type and key size.
	 */
	xdp_helper_fn *program_lookup; /* (map, key, run) */
	xdp_helper_fn *program_update; /* (map, key, value, flags, run) */
	map_note_fn *note;	       /* for scouts; NULL unless the map is large */

	/*
	 * Arrays, whose look-ups the compiler inlines: entry i of CPU c is at
	 * values + c * cpu_stride + i * value_stride, 8-byte aligned, and never moves.
	 */
	char *values;
	uint32_t value_stride;
	size_t cpu_stride; /* 0 unless per-CPU */

	/*
	 * Program arrays, arrays of maps, DEVMAP, CPUMAP and XSKMAP: for each key below slot_count,
	 * NULL or its struct xdp_code, xdpmd_map or xdp_target, to be loaded with acquire order.
	 */
	void *const *slots;
	uint32_t slot_count; /* 0 in other maps */
	/* A program array's grows before each change of a slot. Linked tail calls test it. */
	uint64_t version;

	bool frozen;		 /* its contents never change again */
	bool sealed;		 /* only programs change it; atomic */
	bool holds_variables;	 /* a section of global ones */
	bool size_chosen;	 /* by a user, so it outlasts a change of program */
	bool program_removes;	 /* a program has called bpf_map_delete_elem() on it */
	struct xdpmd_map *inner; /* a map of maps: the template, never created; freed with it */
	struct xdp_resource resource;
	char name[XDP_NAME_SIZE];

	/* A reference to the BTF that describes it, or NULL. Type 0 stands for plain bytes. */
	struct xdp_resource *btf;
	uint32_t key_type_id;
	uint32_t value_type_id;

	/* Private to this folder. */
	void *storage; /* NULL until created */
	bool has_file; /* the storage is a mapping of `file`, which other processes may map too */
	int file;
	struct xdp_value_area area;
	struct xdp_timer *timers; /* one for each value of the area, or NULL */
	bool timers_ended;
	/* A hash whose owner never replaces an entry, and lets a grace period follow each delete.
	 */
	bool is_index;
	bool meets_bursts; /* and so has been populated, as far as it will be */
	size_t storage_size;
	size_t index_size; /* the start of the storage, all of which even a few keys spread over */
	const struct map_type *type;
	uint32_t users;

	struct xdp_watch watch;
	/* A reference to the map of another size that has taken its entries, and gets its changes.
	 */
	struct xdpmd_map *successor;
	bool superseded; /* the load of that one has succeeded */
};

/* An entry of a DEVMAP, DEVMAP_HASH, CPUMAP or XSKMAP. Valid until xdp_cpu_leave(). */
struct xdp_target {
	/* Programs may read these two. */
	uint32_t value; /* the ifindex of the port or socket; in a CPUMAP the queue size */
	uint32_t program_id;
	uint32_t key;
	uint32_t map_type;
	uint32_t queue;	       /* of a socket; in an XSKMAP programs read this instead */
	struct xdp_code *code; /* the second program, or NULL */
};

/*
 * A map starts as a description with one user, whose attributes may still change, and gets its
 * storage from xdp_map_create(), which gives -EOPNOTSUPP only for a type that xdpmd lacks.
 */
struct xdpmd_map *xdp_map_new(const char *name, const struct xdp_map_attr *attr);
int xdp_map_create(struct xdpmd_map *map);
void xdp_map_freeze(struct xdpmd_map *map);

/* References keep a map alive. Code holds these. */
struct xdpmd_map *xdp_map_get(struct xdpmd_map *map);
void xdp_map_put(struct xdpmd_map *map);

/*
 * Users also keep its timers and the programs in it alive. Objects and outer maps are users. A
 * program may refer to the map that holds it, so only the last user's leaving can break that cycle.
 */
struct xdpmd_map *xdp_map_use(struct xdpmd_map *map);
void xdp_map_unuse(struct xdpmd_map *map);

/* Whether one can stand for the other: the same attributes and template. */
bool xdp_map_same_attr(const struct xdpmd_map *a, const struct xdpmd_map *b);

/* "lru_hash", as bpftool spells it. */
const char *xdp_map_type_name(uint32_t type);

bool xdp_map_type_is_offered(uint32_t type);

bool xdp_map_is_percpu(const struct xdpmd_map *map);

/* Whether programs may write through what a look-up returns. */
bool xdp_map_values_writable(const struct xdpmd_map *map);

/* How many bytes programs may access through what a look-up returns. */
uint32_t xdp_map_visible_size(const struct xdpmd_map *map);

/* xdpmd_map_update_program(), for compiled code. */
int xdp_map_update_code(struct xdpmd_map *map, const void *key, const void *value,
			struct xdp_code *code);

/*
 * Makes a program array one for programs of this kind, or fails if it is one for another. Storing
 * a program does so too; the compiler calls it for a program that makes tail calls through `map`.
 */
int xdp_map_bind_programs(struct xdpmd_map *map, enum xdp_attach_kind kind, bool frags);

/* Takes an interface out of every DEVMAP and XSKMAP. */
void xdp_maps_forget_interface(uint32_t ifindex);

/* The rest is for the fast path, between xdp_cpu_enter() and xdp_cpu_leave(). */

/* Whether the bytes lie in the visible part of one value slot of this map, in use or not. */
bool xdp_map_owns(const struct xdpmd_map *map, uint64_t address, uint32_t size);

/* The entry of a map of maps, or NULL. */
struct xdpmd_map *xdp_map_inner(const struct xdpmd_map *map, const void *key);

/*
 * Walks the inner maps that a running program may hold, which includes one that is being removed.
 * `*cursor` starts at 0, and NULL follows the last.
 */
struct xdpmd_map *xdp_map_next_inner(const struct xdpmd_map *map, uint32_t *cursor);

/* A program array's entry, or NULL. */
static inline const struct xdp_code *
xdp_map_code(const struct xdpmd_map *map, uint32_t index)
{
	return index < map->slot_count ? __atomic_load_n(&map->slots[index], __ATOMIC_ACQUIRE)
				       : NULL;
}

/* Walks the programs in a program array or a redirect map, with such a cursor. */
struct xdp_code *xdp_map_next_code(const struct xdpmd_map *map, uint32_t *cursor);

/* A redirect map's entry, or NULL. */
const struct xdp_target *xdp_map_target(const struct xdpmd_map *map, uint32_t key);

/* Walks a redirect map, with such a cursor. */
const struct xdp_target *xdp_map_next_target(const struct xdpmd_map *map, uint32_t *cursor);

#endif
