/* SPDX-License-Identifier: BSD-3-Clause */

/* Programs and maps as JSON, for the tool. A result is the caller's, or NULL without memory. */

#ifndef XDP_LOADER_DESCRIBE_H
#define XDP_LOADER_DESCRIBE_H

#include "xdp/loader/elf/object.h"
#include "xdp/values/json.h"

/* With what compiling found out, once it is loaded. */
json_t *xdp_describe_program(const struct xdpmd_program *program);

/* A list. */
json_t *xdp_describe_maps(const struct xdpmd_object *object);

#endif
