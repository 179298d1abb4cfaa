/* SPDX-License-Identifier: BSD-3-Clause */

/* Turns what a port has, and changes of it, into records. All of it needs xdp_transaction_hold().
 */

#ifndef XDP_STATE_WRITER_H
#define XDP_STATE_WRITER_H

#include "xdp/maps/change.h"
#include "xdp/state/folder.h"
#include "xdp/state/state.h"

/* A map, a program, BTF or an object file that the records define. */
struct state_known {
	enum xdp_resource_kind kind;
	uint32_t id;
	uint64_t entries;	/* the most that a map can have once the records are read back */
	struct xdpmd_map *keys; /* just those, for a map that programs remove keys from; or NULL */
};

struct state_writer {
	struct state_folder *folder; /* with NULL it only finds out what belongs to the port */
	void *known;		     /* a tree */
	uint64_t definitions;	     /* rises with each that a rewind could not take back */
	uint64_t map_memory;	     /* of the maps among them */
	bool met_guest;		     /* since the checkpoint, which alone can have its pins */
};

/* It watches each map that it meets. */
int state_write_checkpoint(struct state_writer *writer, const struct xdp_state_subject *subject);

/* Also defines the program or the inner map that the change brings. */
int state_write_change(struct state_writer *writer, const struct xdp_change *change);

/*
 * Takes note of a change of the port's map that was made. The records do not say what programs
 * remove, so a map that had room for an entry may have none when they are read back. Then, and for
 * a new guest, this returns false, and only a checkpoint will do.
 */
bool state_writer_has_room(struct state_writer *writer, const struct xdp_change *change);

/* NULL unless the map is the port's. */
struct state_known *state_writer_find(const struct state_writer *writer,
				      const struct xdpmd_map *map);

/* Calls `callback` for each of those maps that still exists. */
void state_writer_each_map(const struct state_writer *writer,
			   void (*callback)(void *context, struct xdpmd_map *map), void *context);

void state_writer_free(struct state_writer *writer);

#endif
