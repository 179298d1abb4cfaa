/* SPDX-License-Identifier: BSD-3-Clause */

/* Loading an object that is open onto a running port. These are called without the lock. */

#ifndef PORT_LOAD_H
#define PORT_LOAD_H

#include "port/swap.h"

/* xdpmd_port_load(), which ignores the paths. */
int port_load_object(uint16_t port_id, struct xdpmd_object *object,
		     const struct xdpmd_port_load *load);

/*
 * load_guest.c: the same, but the program goes into a slot of one of the port's maps, and takes
 * over the maps of the guest that was there. `map` and `key` are as on a command line.
 */
int port_load_guest(uint16_t port_id, struct xdpmd_object *object,
		    const struct xdpmd_port_load *load, const char *map, const char *key);

/* The rest is what the two share. */

int port_load_check_flags(uint32_t flags);

/* Once the swap knows all others. `old` may be NULL. */
struct xdp_handover port_load_handover(struct port_swap *swap, const struct xdpmd_program *old,
				       uint32_t flags);

/* Chooses the maps of the program's object and compiles it, but stores no entry yet. */
int port_load_compile(struct xdpmd_program *program, const struct xdp_handover *handover);

#endif
