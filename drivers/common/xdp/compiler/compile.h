/* SPDX-License-Identifier: BSD-3-Clause */

#ifndef XDP_COMPILER_COMPILE_H
#define XDP_COMPILER_COMPILE_H

#include "xdp/compiler/ir/source.h"

/* Verifies and compiles a program. Returns code with one reference, or NULL. */
struct xdp_code *xdp_compile(const struct xdp_source *source);

#endif
