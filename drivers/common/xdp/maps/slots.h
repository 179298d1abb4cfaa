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

/* One recursive lock serves all these maps. Never take it inside xdp_cpu_enter(). */
void map_slots_lock(void);
void map_slots_unlock(void);

/* The rest needs that lock. */

bool map_slots_contain(const struct xdpmd_map *map, const void *key);

/* Takes its own references. Gives -E2BIG if the key does not fit, and sets no message. */
int map_slots_store(struct xdpmd_map *map, const void *key, const struct map_slot_content *content);

#endif
