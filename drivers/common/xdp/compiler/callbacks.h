/* SPDX-License-Identifier: BSD-3-Clause */

/* The callbacks of timers, each of which is compiled as code of its own and kept by its program. */

#ifndef XDP_COMPILER_CALLBACKS_H
#define XDP_COMPILER_CALLBACKS_H

#include "xdp/compiler/ir/unit.h"

/*
 * A pass: lists in the program the callbacks that this code may set. If the code is a callback
 * itself, it also refuses what needs a frame.
 */
int unit_find_callbacks(struct unit *unit);

/* Compiles those on the list, which grows meanwhile. */
int compile_callbacks(struct compiled *program, const struct xdp_source *source);

#endif
