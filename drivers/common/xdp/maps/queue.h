/* SPDX-License-Identifier: BSD-3-Clause */

/* Queues and stacks, as programs use them. */

#ifndef XDP_MAPS_QUEUE_H
#define XDP_MAPS_QUEUE_H

#include "xdp/maps/map.h"

int map_queue_push(struct xdpmd_map *map, const void *value, uint64_t flags);

/* These zero `value` when there is none. */
int map_queue_pop(struct xdpmd_map *map, void *value);
int map_queue_peek(struct xdpmd_map *map, void *value);

#endif
