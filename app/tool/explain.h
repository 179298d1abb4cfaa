/* SPDX-License-Identifier: BSD-3-Clause */

/* run --explain: keeps the way of the latest run, and prints it. */

#ifndef TOOL_EXPLAIN_H
#define TOOL_EXPLAIN_H

#include "reason.h"

/* Returns what is to be run in the place of `code`, or NULL. */
struct xdp_code *explain_program(struct xdp_code *code);

/* Lines of text, under a heading for the frame. */
void print_explanation(unsigned long frame, uint32_t result);

/* Members of a JSON object, each followed by a comma. */
void print_explanation_members(void);

#endif
