/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * A port's state folder: its programs, maps and pins and the process's routes, and each change of
 * them before it is acknowledged. No burst comes here. These functions hold changes out, so the
 * order of locks is the port's first; only xdp_state_save() is called in a transaction.
 */

#ifndef XDP_STATE_STATE_H
#define XDP_STATE_STATE_H

#include "xdp/base/interface.h"
#include "xdp/registry/pins.h"

struct xdp_state;

/* How a program is on its port, apart from what its object file says. */
struct xdp_terms {
	bool lists_sockets; /* sockets enter themselves in the object's xsks_map */
	bool added;	    /* it came as a member of a chain, and is one even when it is alone */
	bool has_priority;  /* a user has chosen the next */
	uint32_t priority;
};

/* What a port has. */
struct xdp_state_subject {
	struct xdp_state_program {
		struct xdpmd_program *program;
		struct xdp_terms terms;
	} programs[XDPMD_CHAIN_MAX]; /* in their order */
	unsigned int count;
	bool own_program; /* in their place it has one that no object file gave */
	struct xdp_pin_set pins;
};

/* Locks and reads the folder, and builds what it holds. Nobody else sees any of that yet. */
struct xdp_state *xdp_state_open(const char *path, const char *port);

/* NULL if the folder is new. Valid until xdp_state_start(). */
const struct xdp_state_subject *xdp_state_restored(const struct xdp_state *state);

/* Makes the pins and routes of the folder those of the process, and records changes from now on. */
int xdp_state_start(struct xdp_state *state, const struct xdp_state_subject *subject);

/* The port starts, with all that its devargs gave. A new folder gets its first checkpoint. */
void xdp_state_port_starts(struct xdp_state *state);

/* Makes it a part of the thread's transaction that the port of that name now has `subject`. */
int xdp_state_save(const char *port, const struct xdp_state_subject *subject);

/* Saves what programs have written, if it was started. Accepts NULL. */
void xdp_state_close(struct xdp_state *state);

/* For every port, with a state folder or not: after it is listed, and before it is taken off. */
void xdp_state_interface_joins(void);
void xdp_state_interface_leaves(const struct xdp_interface *interface);

#endif
