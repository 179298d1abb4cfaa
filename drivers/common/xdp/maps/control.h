/* SPDX-License-Identifier: BSD-3-Clause */

/* What the public calls on maps share. */

#ifndef XDP_MAPS_CONTROL_H
#define XDP_MAPS_CONTROL_H

#include "xdp/maps/change.h"

enum map_need {
	MAP_NEEDS_KEY = 1 << 0,
	MAP_NEEDS_BUFFER = 1 << 1,
	MAP_NEEDS_READ = 1 << 2,
	MAP_NEEDS_WRITE = 1 << 3,
};

/* Checks that the map has been created and that the call has all that it needs. */
int map_admit(const struct xdpmd_map *map, unsigned int needs, const void *key, const void *value);

/* Returns the result of one of struct map_ops, and sets the message if it is a failure. */
int map_explain(const struct xdpmd_map *map, const char *action, const void *key, int result);

/* Stores an entry in a map with slots, which has its own messages. */
int map_slot_store(const struct xdp_change *change);

#endif
