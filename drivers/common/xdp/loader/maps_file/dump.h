/* SPDX-License-Identifier: BSD-3-Clause */

/* Maps as text, in the form of a maps file. */

#ifndef XDP_MAPS_FILE_DUMP_H
#define XDP_MAPS_FILE_DUMP_H

#include <stdio.h>

#include "xdpmd.h"

#define XDP_EVERY_CPU (-1)

/* A negative result ends the walk. */
typedef int xdp_visit_fn(void *context, const uint8_t *key, const uint8_t *value);

bool xdp_map_has_entries(const struct xdpmd_map *map);
int xdp_map_walk(struct xdpmd_map *map, xdp_visit_fn *visit, void *context);

/* Prints a maps file with one map of the object, or with all if `map` is NULL. */
int xdp_dump_maps(const struct xdpmd_object *object, struct xdpmd_map *map, int cpu, FILE *out);

/* Prints one entry, without a line end. */
int xdp_dump_entry(const struct xdpmd_object *object, struct xdpmd_map *map, const uint8_t *key,
		   const uint8_t *value, FILE *out);

#endif
