/* SPDX-License-Identifier: BSD-3-Clause */

/* An object for a program that no object file gave, through which its maps are found by name. */

#ifndef XDP_LOADER_STAND_IN_H
#define XDP_LOADER_STAND_IN_H

#include "xdp/base/code.h"
#include "xdpmd.h"

/* It is loaded, and has that one program and the maps of its listing. NULL without memory. */
struct xdpmd_object *xdp_object_stand_in(struct xdp_code *code);

#endif
