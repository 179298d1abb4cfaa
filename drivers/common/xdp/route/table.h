/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * A map that holds routes or neighbours, created on first use. Maps let programs read without a
 * lock and never reuse a value under them, so a change has no grace period to wait for.
 */

#ifndef XDP_ROUTE_TABLE_H
#define XDP_ROUTE_TABLE_H

#include "xdp/maps/contents.h"
#include "xdp/maps/notes.h"

struct route_table {
	const char *what; /* "route" */
	struct xdp_map_attr attr;
	struct xdpmd_map *map;
};

/* For the fast path. The result is NULL, or valid until xdp_cpu_leave(). */
static inline const void *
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

/* A NULL `value` deletes. */
int route_table_change(struct route_table *table, const void *key, const void *value);

/* Gives each value in a change of that kind. */
int route_table_each(const struct route_table *table, enum xdp_change_kind kind,
		     xdp_entry_fn *callback, void *context);

/* The two halves of xdp_routing_apply() and of xdp_routing_each(). */
int route_change(const struct xdpmd_route *route, bool adds);
int route_change_neighbour(const struct xdpmd_neighbour *neighbour, bool adds);
int route_each(xdp_entry_fn *callback, void *context);
int route_each_neighbour(xdp_entry_fn *callback, void *context);

/* What the public calls check first: the `size` and the family of their argument. */
int route_check_header(const char *what, size_t size, size_t needed, uint32_t family);

#endif
