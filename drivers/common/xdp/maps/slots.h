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
