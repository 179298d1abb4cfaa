/* SPDX-License-Identifier: BSD-3-Clause */

/* What the clients of the loader may ask of the parts of an object. */

#ifndef XDP_ELF_OBJECT_H
#define XDP_ELF_OBJECT_H

#include "xdp/base/code.h"
#include "xdpmd.h"

/* Creates the maps and compiles, as xdpmd_object_load() does, but stores no entry. */
int xdp_program_load(struct xdpmd_program *program);

const char *xdp_program_section(const struct xdpmd_program *program);
enum xdp_attach_kind xdp_program_kind(const struct xdpmd_program *program);

/* NULL until the program is loaded. The object holds the reference. */
struct xdp_code *xdp_program_code(const struct xdpmd_program *program);

#endif
