/* SPDX-License-Identifier: BSD-3-Clause */

/* What the clients of the loader may ask of the parts of an object. */

#ifndef XDP_ELF_OBJECT_H
#define XDP_ELF_OBJECT_H

#include "xdp/base/code.h"
#include "xdpmd.h"

/* A program's place in a chain. */
struct xdp_run_config {
	uint32_t priority; /* the lowest runs first */
	uint32_t goes_on;  /* bit v: after verdict v the next program runs */
};

/* "XDP_ABORTED" and so on, by verdict. */
extern const char *const xdp_verdict_words[XDP_REDIRECT + 1];

/* Takes a reference, which xdpmd_object_close() drops. */
struct xdpmd_object *xdp_object_get(struct xdpmd_object *object);

/* What the object file says, or libxdp's defaults. */
int xdp_program_run_config(const struct xdpmd_program *program, struct xdp_run_config *config);

/* Creates the maps and compiles, as xdpmd_object_load() does, but stores no entry. */
int xdp_program_load(struct xdpmd_program *program);

const char *xdp_program_section(const struct xdpmd_program *program);
enum xdp_attach_kind xdp_program_kind(const struct xdpmd_program *program);

/* NULL until the program is loaded. The object holds the reference. */
struct xdp_code *xdp_program_code(const struct xdpmd_program *program);

#endif
