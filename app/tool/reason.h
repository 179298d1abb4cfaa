/* SPDX-License-Identifier: BSD-3-Clause */

/* Verdicts and their reasons, in the words that `capture` and `run --explain` share. */

#ifndef TOOL_REASON_H
#define TOOL_REASON_H

#include "tool.h"
#include "xdp/loader/elf/object.h"
#include "xdp/vm/witness.h"

#define VERDICTS (XDP_REDIRECT + 1)

/* These give printable(): "filter.c:12: if (found)" or "instruction 12", and with the program. */
const char *place_text(const struct xdp_place *place);
const char *reason_text(const struct xdp_reason *reason, uint32_t result);

/* These print members of a JSON object. The first's have a comma before them, the second's not. */
void print_place_members(const struct xdp_place *place);
void print_reason_members(const struct xdp_reason *reason);

#endif
