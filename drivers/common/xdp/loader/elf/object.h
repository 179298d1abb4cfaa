/* SPDX-License-Identifier: BSD-3-Clause */

/* What ports and tools need from an object beyond the public API. */

#ifndef XDP_ELF_OBJECT_H
#define XDP_ELF_OBJECT_H

#include "xdp/base/code.h"
#include "xdpmd.h"

#define XDP_OBJECT_SIZE_MAX (64u << 20)

/* xdpmd_object_open() on a file that is open, and stays the caller's. */
struct xdpmd_object *xdp_object_open_fd(int fd, const char *name);

/* Takes a reference, which xdpmd_object_close() drops. */
struct xdpmd_object *xdp_object_get(struct xdpmd_object *object);

/* The path, or the name that it was opened with. */
const char *xdp_object_name(const struct xdpmd_object *object);

bool xdp_object_has_maps_file(const struct xdpmd_object *object);

/* Before loading: its programs use librte_bpf's interpreter even where there is a JIT. */
void xdp_object_interpret(struct xdpmd_object *object);

/*
 * Before loading. A port is probed before those that its maps file names, so loading then leaves
 * out the entries that refer to interfaces. xdp_object_resolve_interfaces() stores them, once.
 */
void xdp_object_defer_interfaces(struct xdpmd_object *object);
int xdp_object_resolve_interfaces(struct xdpmd_object *object);

/*
 * Before loading: takes over the maps of `old`, a loaded object, that have the same name and
 * shape. Maps that are part of the code stay its own: constants, program arrays that it fills
 * itself, and variables that were set or whose layout or initial values have changed.
 */
void xdp_object_inherit_maps(struct xdpmd_object *object, const struct xdpmd_object *old);

const char *xdp_program_section(const struct xdpmd_program *program);
enum xdp_attach_kind xdp_program_kind(const struct xdpmd_program *program);

/* NULL until the program is loaded. The object holds the reference. */
struct xdp_code *xdp_program_code(const struct xdpmd_program *program);

#endif
