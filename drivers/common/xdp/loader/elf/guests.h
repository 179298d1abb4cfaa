/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * A guest is an object with a program in a slot that is not only its own. It stays open for as long
 * as such a slot can be reached, and with it its maps, its pins, its timers and the programs in its
 * own slots. Any thread may call these functions, outside xdp_cpu_enter().
 */

#ifndef XDP_ELF_GUESTS_H
#define XDP_ELF_GUESTS_H

#include "xdp/registry/pins.h"

enum xdp_guest_kind {
	XDP_NO_GUEST,
	XDP_GUEST_AT_HOME, /* its programs are only in maps that it has too, and may share */
	XDP_GUEST_ABROAD,
};

/* Before a program of a loaded object is stored in a slot. */
void xdp_guest_admit(struct xdpmd_object *object, enum xdp_guest_kind kind);

/* An object that a port has run is no guest at home: its maps pass to its successor. */
void xdp_guest_note_attached(struct xdpmd_object *object);

/* Closes the guests that nothing needs any more. */
void xdp_guests_collect(void);

bool xdp_guests_exist(void);

/* The program of that code if it is a guest's, with a reference to the object. Accepts NULL. */
struct xdpmd_program *xdp_guest_find(const struct xdp_code *code);
enum xdp_guest_kind xdp_guest_kind_of(const struct xdp_code *code);

/* Walks the guests. It returns a reference and drops that of `previous`, which starts as NULL. */
struct xdpmd_object *xdp_guest_next(struct xdpmd_object *previous);

/* Whether the pin's map is used by no other objects than guests that only it keeps open. */
bool xdp_guests_alone_use(struct xdp_pin *pin);

#endif
