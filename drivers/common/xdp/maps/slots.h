/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * Maps whose entries refer to something: a program, an inner map or a redirect target. Only the
 * control side changes them, and it lets a grace period pass before it lets go of an old entry.
 */

#ifndef XDP_MAPS_SLOTS_H
#define XDP_MAPS_SLOTS_H

#include "xdp/maps/map.h"

/* What is to be stored. Which part counts depends on the type of the map. */
struct map_slot_content {
	struct xdp_target target; /* its `code` also serves a program array */
	struct xdpmd_map *inner;
};

/* How often the slots of program arrays have changed. */
uint64_t map_program_changes(void);

#define MAP_CALLEES_MAX 8

struct map_callees {
	uint64_t version; /* of the program array */
	uint32_t count;
	uint32_t keys[MAP_CALLEES_MAX];
	struct xdp_code *codes[MAP_CALLEES_MAX]; /* each with a reference for the caller */
};

/* The program at `key` or, if that is negative, all programs of the array if they are few. */
void map_hold_callees(const struct xdpmd_map *map, int32_t key, struct map_callees *callees);

/*
 * These go around a change. They take and release one lock for all such maps, and wait without it
 * until the map has let go of its old entries. Never call them inside xdp_cpu_enter().
 */
void map_slots_begin(struct xdpmd_map *map);
void map_slots_end(struct xdpmd_map *map);

/* The rest needs that lock. */

bool map_slots_contain(const struct xdpmd_map *map, const void *key);
int map_slots_remove(struct xdpmd_map *map, const void *key);
int map_slots_bind(struct xdpmd_map *map, enum xdp_attach_kind kind, bool frags);

/* Takes its own references. Gives -E2BIG if the key does not fit, and sets no message. */
int map_slots_store(struct xdpmd_map *map, const void *key, const struct map_slot_content *content);

#endif
