/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * A map that holds routes or neighbours, created on first use. Maps let programs read without a
 * lock and never reuse a value under them, so a change has no grace period to wait for.
 */

#ifndef XDP_ROUTE_TABLE_H
#define XDP_ROUTE_TABLE_H

#include <pthread.h>

#include "xdp/base/interface.h"
#include "xdp/maps/contents.h"
#include "xdp/maps/notes.h"

struct route_table {
	const char *what; /* "route" */
	struct xdp_map_attr attr;
	struct xdpmd_map *map;
};

/* For the fast path. The result is NULL, or valid until xdp_cpu_leave(). */
static inline void *
route_table_find(const struct route_table *table, const void *key, const struct xdp_run *run)
{
	/* Pairs with the release in create(). */
	const struct xdpmd_map *map = __atomic_load_n(&table->map, __ATOMIC_ACQUIRE);

	return map != NULL ? xdp_pointer(map->program_lookup((uintptr_t)map, (uintptr_t)key,
							     (uintptr_t)run, 0, 0))
			   : NULL;
}

static inline bool
route_table_note(const struct route_table *table, const void *key, struct map_notes *notes)
{
	const struct xdpmd_map *map = __atomic_load_n(&table->map, __ATOMIC_ACQUIRE);

	return map != NULL && map_note(map, key, notes);
}

/* Copies what route_table_find() would give, and says whether there was anything. */
bool route_table_read(const struct route_table *table, const void *key, void *value);

/* A NULL `value` deletes. The changes of one table must not overlap. */
int route_table_change(struct route_table *table, const void *key, const void *value);

int route_table_each(const struct route_table *table, xdp_entry_fn *callback, void *context);

/* routes.c */

typedef bool route_match_fn(const struct xdpmd_route *pattern, const struct xdpmd_route *route);
typedef int route_visit_fn(void *context, const struct xdpmd_route *route, uint8_t owner);

/*
 * In one step, takes out the owner's routes that match `*routes`, or all of that prefix for NULL,
 * and adds `count`. Fails with -ENOENT if that is nothing.
 */
int route_change(uint8_t owner, route_match_fn *matches, const struct xdpmd_route *routes,
		 uint32_t count);
int route_each(route_visit_fn *callback, void *context);

/* neighbours.c */

typedef int neighbour_visit_fn(void *context, const struct xdpmd_neighbour *neighbour,
			       uint8_t owner);

int route_change_neighbour(uint8_t owner, const struct xdpmd_neighbour *neighbour, bool adds);
int route_each_neighbour(neighbour_visit_fn *callback, void *context);
bool route_take_use(const struct xdpmd_neighbour *neighbour);

/* rules.c */

/* What the public calls check first: the `size` and the family of their argument. */
int route_check_header(const char *what, size_t size, size_t needed, uint32_t family);

/* Of no routes, it checks the prefix of `*routes`. */
int route_check_list(const struct xdpmd_route *routes, uint32_t count);

/* Copies a caller's list, whose structures may be larger, and of an empty one the first. */
int route_import(struct xdpmd_route *to, const struct xdpmd_route *from, uint32_t count);

/* Whether they have the same metric and next hop. */
route_match_fn route_is_same;

int route_fail_crowded(void);

#endif
