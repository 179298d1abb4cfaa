/* SPDX-License-Identifier: BSD-3-Clause */

/* Maps that are pinned by name. Any thread may call these functions, outside xdp_cpu_enter(). */

#ifndef XDP_REGISTRY_PINS_H
#define XDP_REGISTRY_PINS_H

#include "xdp/maps/map.h"

/* A name for a map. It lasts while anybody holds it, and is one of the map's users till then. */
struct xdp_pin {
	struct xdpmd_map *map; /* another may take its place: see xdp_pin_map() */
	unsigned int holders;
	LIST_ENTRY(xdp_pin) link;
	char name[];
};

/*
 * Holds the pin of that name. If there is none, it pins `map`, which is created; a NULL `map` then
 * gives ENOENT. So of two who bring a map at once, the later one gets the other's.
 */
struct xdp_pin *xdp_pin_hold(const char *name, struct xdpmd_map *map);

/* Holds the pin whose name comes next, or gives NULL after the last. "" comes before all. */
struct xdp_pin *xdp_pin_hold_next(const char *previous);

/* Accepts NULL. */
void xdp_pin_release(struct xdp_pin *pin);

/* Returns a new reference. */
struct xdpmd_map *xdp_pin_map(struct xdp_pin *pin);

bool xdp_pin_names(struct xdp_pin *pin, const struct xdpmd_map *map);
unsigned int xdp_pin_holders(struct xdp_pin *pin);

/* Whether an object, an outer map or a client uses its map too. */
bool xdp_pin_is_used(struct xdp_pin *pin);

void xdp_pin_replace(struct xdp_pin *pin, struct xdpmd_map *map);

/* How often that has happened in the process. */
uint64_t xdp_pin_replacements(void);

/* It holds each of its pins once. Zeros are an empty one. Its owner does the locking. */
struct xdp_pin_set {
	struct xdp_pin **pins;
	unsigned int count;
};

bool xdp_pin_set_has(const struct xdp_pin_set *set, const struct xdp_pin *pin);

/* The caller holds `pin`. Accepts NULL. */
int xdp_pin_set_add(struct xdp_pin_set *set, struct xdp_pin *pin);

void xdp_pin_set_remove(struct xdp_pin_set *set, struct xdp_pin *pin);

/* Adds all of `other` but `except`, which may be NULL. */
int xdp_pin_set_merge(struct xdp_pin_set *set, const struct xdp_pin_set *other,
		      const struct xdp_pin *except);
void xdp_pin_set_clear(struct xdp_pin_set *set);

#endif
