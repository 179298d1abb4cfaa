/* SPDX-License-Identifier: BSD-3-Clause */

/* What the clients of the loader may ask of the parts of an object. */

#ifndef XDP_ELF_OBJECT_H
#define XDP_ELF_OBJECT_H

#include "xdp/base/code.h"
#include "xdpmd.h"

/*
 * Before loading: takes over the maps of `old`, a loaded object, that have the same name and
 * attributes. Maps that are part of the code stay its own: constants, program arrays that it fills
 * itself, and variables that were set or whose layout or initial values have changed.
 */
void xdp_object_inherit_maps(struct xdpmd_object *object, const struct xdpmd_object *old);

/* Creates the maps and compiles, as xdpmd_object_load() does, but stores no entry. */
int xdp_program_load(struct xdpmd_program *program);

const char *xdp_program_section(const struct xdpmd_program *program);
enum xdp_attach_kind xdp_program_kind(const struct xdpmd_program *program);

/* NULL until the program is loaded. The object holds the reference. */
struct xdp_code *xdp_program_code(const struct xdpmd_program *program);

#endif
