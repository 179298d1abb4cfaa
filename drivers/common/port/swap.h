/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * A change of what a port keeps: its attachment and its pins. It is prepared without the port's
 * lock, saved if the port has a state folder, and only then published.
 */

#ifndef PORT_SWAP_H
#define PORT_SWAP_H

#include "port/attachment.h"
#include "xdp/loader/elf/handover.h"

struct port_swap {
	uint16_t port_id;
	struct port_condition condition;
	bool fresh_pins;	    /* the port lets go of those that the new attachment lacks */
	struct xdpmd_object *guest; /* NULL, or one that comes while the attachment stays */

	/* port_swap_begin() notes these, and holds what they refer to. */
	char name[XDP_INTERFACE_NAME_SIZE];
	bool has_folder;
	bool has_turn;
	struct port_attachment *before; /* a copy of the present one, or NULL */
	struct xdp_scope scope;		/* of that */
	struct xdp_pin_set pins;
	struct xdp_other_user *others; /* at first, the other ports and their guests */
	unsigned int other_count;

	struct port_attachment *attachment; /* the new one, which the swap owns; NULL detaches */
	struct xdp_pin_set next_pins;
};

/*
 * Refuses at once what the condition rules out. Loads and changes of a chain take turns, since each
 * builds on the one before, and so do all swaps of ports with a state folder.
 * End it after a failure too.
 */
int port_swap_begin(struct port_swap *swap, bool takes_turn);

/* Counts the port's programs and guests among the others: from item `first` on, but for `except`.
 */
int port_swap_note_staying(struct port_swap *swap, unsigned int first,
			   const struct xdpmd_program *except);

/* In a transaction. The argument is a struct port_swap, as a handover's `commit` gets it. */
int port_swap_save(void *argument);

/* With a handover, which may be NULL, it also has the resized maps of `object` catch up. */
int port_swap_publish(struct port_swap *swap, struct xdp_handover *handover,
		      struct xdpmd_object *object);
int port_swap_publish_pins(struct port_swap *swap); /* in its place, for a guest */
void port_swap_end(struct port_swap *swap);

/* Saves and publishes a swap that loads nothing, unless `result` is a failure, and ends it. */
int port_swap_finish(struct port_swap *swap, int result);

/* For a port that is being probed, under the lock. Such a swap is not saved or published. */
int port_swap_begin_at_probe(struct port_swap *swap, const struct port *port);

/* Around other changes of pins. Call the first before port_lock(). */
void port_swaps_hold(void);
void port_swaps_release(void);

#endif
