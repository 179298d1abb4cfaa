/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * How a new object comes by the maps of the one before it, and by those that are pinned.
 *
 * A map of the same attributes is kept: both objects use it. One of another size is resized: the
 * new object creates its own, and gets the entries before any frame sees it. Nothing that others
 * can see is given up until the load can no longer fail.
 */

#ifndef XDP_ELF_HANDOVER_H
#define XDP_ELF_HANDOVER_H

#include "xdp/registry/pins.h"

/* Who goes on with its maps and pins while a program changes. */
struct xdp_other_user {
	char name[sizeof("program ") + XDP_NAME_SIZE]; /* "port NAME" or "program NAME" */
	struct xdpmd_object *object;		       /* NULL without one */
	struct xdp_pin_set pins;
};

/* What became of one map. */
struct xdp_map_fate {
	struct xdpmd_map_report report;
	char name[XDP_NAME_SIZE];
	const char *reason; /* why entries were lost */
	const char *keeper; /* another port, for which a pin stays in spite of fresh maps */
	bool holds_variables;
	struct xdp_object_map *entry; /* of the new object, or NULL */
};

/* With zeros there is no object before, and no port. */
struct xdp_handover {
	const char *port;
	const struct xdpmd_object *old;
	/* Further objects that leave the port. They hand nothing over, but their losses count. */
	const struct xdpmd_object *const *leaving;
	unsigned int leaving_count;
	/* For a guest: the slot that it is about to take, or a NULL map. */
	const struct xdpmd_map *slot_map;
	uint32_t slot_key;
	bool fresh;			/* take no map over, unless another uses it */
	bool lossless;			/* refuse rather than lose an entry */
	const struct xdp_pin_set *pins; /* those that the port lets go of, or NULL */
	const struct xdp_other_user *others;
	unsigned int other_count;

	/* The last step of the load that may fail, or NULL. Watched maps cannot change meanwhile.
	 */
	int (*commit)(void *context);
	void *context;

	/* The load fills these in. */
	struct xdp_map_fate *fates;
	unsigned int fate_count;
};

/*
 * Before loading: chooses the maps to keep and to resize. Maps that are part of the code stay the
 * object's own: constants, program arrays that it fills itself, and variables that were set or
 * whose layout or initial values have changed.
 */
int xdp_handover_plan(const struct xdp_handover *handover, struct xdpmd_object *object);

/* The name of one of the others that uses the map, or NULL. */
const char *xdp_handover_other_user(const struct xdp_handover *handover,
				    const struct xdpmd_map *map);

/*
 * The steps of the load. The entries of a maps file win over those that are carried, and get room
 * first, so they are stored between these two, in one transaction with the second.
 */
int xdp_handover_begin(const struct xdp_handover *handover, struct xdpmd_object *object);
int xdp_handover_complete(struct xdp_handover *handover, struct xdpmd_object *object);

/* After those: pins the new maps in the place of the old, or lets the old ones go on alone. */
void xdp_handover_settle(struct xdpmd_object *object, bool succeeded);

/*
 * Resized maps also get the keys that the old program inserted while they were being copied. In one
 * transaction: hold before the new program is published, and catch up once the old one has ended.
 */
bool xdp_handover_resizes(const struct xdp_handover *handover);
void xdp_handover_hold(const struct xdp_handover *handover);
void xdp_handover_catch_up(struct xdp_handover *handover, struct xdpmd_object *object);

/* Warns of each loss, tells `callback`, which may be NULL, of each map. */
void xdp_handover_report(const struct xdp_handover *handover, const struct xdpmd_object *object,
			 xdpmd_map_report_fn *callback, void *context);

/* An object that has failed to load keeps its plan, for another try. */
void xdp_handover_free(struct xdp_handover *handover, bool succeeded);

/* "kept", and so on. */
const char *xdp_map_outcome_name(enum xdpmd_map_outcome outcome);

/* Adds the pins of a loaded object. */
int xdp_object_add_pins(const struct xdpmd_object *object, struct xdp_pin_set *set);

/* The rest is what the steps share. */

/* Fills in the fates, and refuses the losses of a handover that is lossless. */
int xdp_handover_account(struct xdp_handover *handover, struct xdpmd_object *object);

/*
 * Once the maps without programs are planned: whether a program in a slot would go on with a map
 * that is replaced. Then the maps of programs are carried too, and the object's programs of the
 * same names are marked for compiling, and later take the place of the old ones.
 */
int xdp_handover_outdates_programs(const struct xdp_handover *handover,
				   struct xdpmd_object *object);
int xdp_handover_mark_programs(struct xdpmd_object *object, struct xdpmd_map *former);
int xdp_handover_renew_programs(const struct xdp_handover *handover, struct xdpmd_object *object);

/* Stores the initial values of the object's own maps, or of the inherited ones, which can be
 * undone. */
int xdp_handover_fill_slots(const struct xdp_handover *handover, const struct xdpmd_object *object,
			    bool inherited);
void xdp_handover_settle_slots(const struct xdpmd_object *object, bool succeeded);

#endif
