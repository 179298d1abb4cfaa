/* SPDX-License-Identifier: BSD-3-Clause */

/* Linking tail calls in, so that a chain of programs runs as one fragment. */

#ifndef XDP_LOWER_LINK_H
#define XDP_LOWER_LINK_H

#include "xdp/compiler/ir/unit.h"

/* Keeps what the program's first fragment runs from `start` on, if that can be linked. */
int link_keep_head(const struct unit *unit, const struct insns *fragment, uint32_t start);

/*
 * Links the present targets of its tail calls into code that may be running. It never waits for a
 * burst, and returns at once unless a program array has changed. Results never depend on it: code
 * that is not linked, or no longer up to date, is only slower.
 */
int xdp_code_link(struct xdp_code *code);

#endif
