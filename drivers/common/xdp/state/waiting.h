/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * Entries that wait for a port: slots, routes and neighbours. A state folder names their ports,
 * which may be probed later than the folder is read, and closed sooner than it is written.
 */

#ifndef XDP_STATE_WAITING_H
#define XDP_STATE_WAITING_H

#include "xdp/base/interface.h"
#include "xdp/maps/change.h"

/* A change, with the name that its port has. */
struct state_entry {
	struct xdp_change change;
	char port[XDP_INTERFACE_NAME_SIZE]; /* empty if it names none, or an unknown one */
};

/* A negative result ends the walk. */
typedef int state_entry_fn(void *context, const struct state_entry *entry);

/* A set of them, with at most one for a key. Zeros are an empty one. */
struct state_entries {
	void *tree;
};

/* Keeps a copy of an entry that adds something. Any entry takes the place of that of its key. */
int state_entries_put(struct state_entries *entries, const struct state_entry *entry);
void state_entries_clear(struct state_entries *entries);

/* The rest is about the process's own set, and needs xdp_transaction_hold(). */

struct state_entry state_entry_of(const struct xdp_change *change);

/* Takes over the entries, and stores those whose ports exist. */
int state_waiting_add(struct state_entries *entries);

/* Stores those whose ports exist now. */
void state_waiting_resolve(void);

/* Gives a map that has been resized the entries that wait in the old one. */
int state_waiting_follow(void);

/* A change has been made, so what waited for its key is out of date. Says whether anything did. */
bool state_waiting_cancel(const struct xdp_change *change);

/* Forgets those of a map or, with NULL, the routes and neighbours. */
void state_waiting_forget(const struct xdpmd_map *map);

/* Walks those of a map, in the same way. */
int state_waiting_each(const struct xdpmd_map *map, state_entry_fn *callback, void *context);

/* A port is about to leave, so its entries in that map or, with NULL, its routes wait for it. */
int state_waiting_keep(struct xdpmd_map *map, const struct xdp_interface *interface);

/* Logs a warning if any entry waits. */
void state_waiting_report(const char *who);

/* Once no state folder is open. */
void state_waiting_clear(void);

bool state_map_names_ports(const struct xdpmd_map *map);

#endif
