/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * The way of every change that the control side makes to a map or a route.
 *
 * Most go straight through, side by side. Those of a table that is watched take turns, so that the
 * journal hears of them in their order, and so that none slips past a copy of the table.
 */

#ifndef XDP_MAPS_CHANGE_H
#define XDP_MAPS_CHANGE_H

#include "xdp/maps/map.h"

enum xdp_change_kind {
	XDP_CHANGE_STORE,
	XDP_CHANGE_REMOVE,
	XDP_CHANGE_PATCH,      /* sets some bytes of global variables, or all of a Bloom filter */
	XDP_CHANGE_SET_ROUTES, /* all that a prefix has: `size` of them, which may be 0 */
	XDP_CHANGE_INSERT_ROUTE,
	XDP_CHANGE_REMOVE_ROUTE,
	XDP_CHANGE_ADD_NEIGHBOUR,
	XDP_CHANGE_DELETE_NEIGHBOUR,
};

struct xdp_change {
	enum xdp_change_kind kind;
	struct xdpmd_map *map; /* NULL for routes and neighbours, which are in `value` */
	const void *key;
	const void *value;
	uint64_t flags;
	struct xdp_code *code;
	struct xdpmd_map *inner;
	void *taken; /* receives the value that is removed, or is NULL */
	uint32_t offset;
	uint32_t size;
};

typedef int xdp_change_fn(const struct xdp_change *change);

/* Makes a change that has been checked, to a map and to those that have succeeded it. */
int xdp_map_change(const struct xdp_change *change);

/* The same for another table, which `apply` changes. */
int xdp_table_change(const struct xdp_change *change, struct xdp_watch *watch,
		     xdp_change_fn *apply);

/* Makes a change to that one map, of which nobody hears. It ignores the map's access flags. */
int xdp_map_apply(const struct xdp_change *change);

/*
 * A transaction is a thread's changes that the journal takes all or none of. They do not nest.
 * xdp_transaction_settle() takes the result so far, and returns it or the journal's failure. From
 * then until the end, changes are taken to be those that undo the transaction, and the journal
 * ignores them.
 */
void xdp_transaction_begin(void);
int xdp_transaction_settle(int result);
void xdp_transaction_end(void);

/*
 * Within a transaction: keeps the other threads' changes of watched tables out until its end. The
 * first such change of the transaction does so too. Whoever holds them out must not go on to
 * port_lock().
 */
void xdp_transaction_hold(void);

/* The same, unless another thread keeps them out for that long. */
bool xdp_transaction_try_hold(unsigned int seconds);

/* After xdp_transaction_hold(): watches a table from now on, and waits for the changes under way.
 */
void xdp_watch(struct xdp_watch *watch);

/* After xdp_transaction_hold(): notes that the table has changed now, and returns its new stamp. */
uint64_t xdp_watch_stamp(struct xdp_watch *watch);

/* `entry` is the change that would store it. A negative result ends the walk. */
typedef int xdp_entry_fn(void *context, const struct xdp_change *entry);

/* Outside a transaction: the entries of the map that the journal keeps for ports that are missing.
 */
int xdp_map_each_waiting(const struct xdpmd_map *map, xdp_entry_fn *callback, void *context);

/* Its functions are called in turns. */
struct xdp_journal {
	/* Before a change. One that is `alone` cannot be undone, so it must not fail to commit. */
	int (*record)(const struct xdp_change *change, bool alone);
	/* After it. Returns its result, which is a success if it has removed an entry that waits.
	 */
	int (*conclude)(const struct xdp_change *change, int result);
	/* Commits what was recorded, or forgets it if `result` is a failure, which it passes on. */
	int (*settle)(int result);
	int (*each_waiting)(const struct xdpmd_map *map, xdp_entry_fn *callback, void *context);
};

/* After xdp_transaction_hold(). */
void xdp_journal_set(const struct xdp_journal *journal);

#endif
