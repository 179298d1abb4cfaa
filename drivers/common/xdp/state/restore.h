/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * Builds what the records of a state folder describe. Nothing in them is trusted: maps are created
 * and programs verified as if a user had given them. All of it needs xdp_transaction_hold().
 */

#ifndef XDP_STATE_RESTORE_H
#define XDP_STATE_RESTORE_H

#include "xdp/state/folder.h"
#include "xdp/state/state.h"
#include "xdp/state/waiting.h"

/* What a record has defined. */
struct state_item {
	enum state_record_kind kind;
	uint32_t id;
	struct state_item *next;
	const struct state_record *record;

	struct xdp_btf *btf;

	/* The folder's own copy of a map, and the pinned one that stands for it, or NULL. */
	struct xdpmd_map *map;
	struct xdpmd_map *pinned;
	struct xdp_pin *pin;
	bool wins;	/* its entries replace those of the pinned map */
	bool merges;	/* and those of the pinned map stay beside them */
	bool is_needed; /* a program uses it */
	uint64_t unfit; /* entries for which it had no room */

	struct xdpmd_object *object; /* of a file, once it is needed */
};

struct state_restoration {
	struct xdp_state_subject subject;
	const char *port;
	const struct state_contents *contents; /* only while it is being built */
	void *tree;			       /* of the items, */
	struct state_item *items;	       /* and their list */
	const struct state_record *attachments[XDPMD_CHAIN_MAX];
	unsigned int attachment_count;
	uint32_t cpu_count;
	uint64_t routing_stamp;
	bool routing_wins;
	struct state_entries entries; /* slots, routes and neighbours */
};

/* Changes nothing that others can see, but for adding pins that the process lacks. */
struct state_restoration *state_restore(const struct state_contents *contents, const char *port);

/* Stores the entries that others share: those of pinned maps, routes, and all that name ports. */
int state_restoration_publish(struct state_restoration *restoration);

/* Accepts NULL. */
void state_restoration_free(struct state_restoration *restoration);

/* The rest is what the steps of those share. */

/* Gives the first record for NULL, and NULL after the last. Their bounds have been checked. */
const struct state_record *state_next_record(const struct state_restoration *restoration,
					     const struct state_record *record);

/* The part at `offset` if the record ends with it, or else NULL and a failure. */
const void *state_last_part(const struct state_record *record, size_t offset, size_t size);

/* Fails unless the text ends within `size` bytes. */
int state_check_text(const char *text, size_t size);

/* NULL and a failure if no record has defined it. */
struct state_item *state_find_item(const struct state_restoration *restoration,
				   enum state_record_kind kind, uint32_t id);

/* The map that programs and slots get. */
static inline struct xdpmd_map *
state_item_map(const struct state_item *item)
{
	return item->pinned != NULL ? item->pinned : item->map;
}

/* restore_maps.c: a record of STATE_MAP, and one that changes a map without slots. */
int state_restore_map(const struct state_restoration *restoration, struct state_item *item);
int state_restore_data(const struct state_restoration *restoration, struct state_item *item,
		       const struct state_record *record);

/* restore_shared.c: a record of STATE_PIN, and one of a slot, a route or a neighbour. */
int state_restore_pin(struct state_restoration *restoration, const struct state_record *record);
int state_restore_entry(struct state_restoration *restoration, const struct state_record *record);

/* restore_programs.c: opens and compiles as needed. The restoration holds the object. */
struct xdpmd_program *state_restore_program(struct state_restoration *restoration, uint32_t id);

#endif
