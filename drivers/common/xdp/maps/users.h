/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * The users of programs, which are slots and whoever may yet put a program back into one. The layer
 * above keeps a program's object for as long as these need it, and so it hears when one leaves.
 */

#ifndef XDP_MAPS_USERS_H
#define XDP_MAPS_USERS_H

#include "xdp/maps/map.h"

/* A user has a reference too. Both accept NULL. */
struct xdp_code *xdp_code_use(struct xdp_code *code);
void xdp_code_unuse(struct xdp_code *code);

/* The same for one who drops many, and then calls xdp_users_changed() itself. */
void xdp_code_unuse_quietly(struct xdp_code *code);

/* Says that a program, a map with slots or a pin has lost a user. It may close objects. */
void xdp_users_changed(void);

/* Call it before EAL starts. */
void xdp_users_watch(void (*callback)(void));

/* One of `code` and `inner` is NULL. Returns whether the walk is to enter that inner map. */
typedef bool xdp_held_fn(void *context, const struct xdp_code *code, const struct xdpmd_map *inner);

/*
 * slots.c: walks all that a map with slots is a user of, under the lock of such maps. That includes
 * entries that have left it, but not yet been let go.
 */
void xdp_map_each_held(const struct xdpmd_map *map, xdp_held_fn *callback, void *context);

#endif
