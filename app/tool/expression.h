/* SPDX-License-Identifier: BSD-3-Clause */

#ifndef TOOL_EXPRESSION_H
#define TOOL_EXPRESSION_H

#include <jansson.h>

/* Compiles a tcpdump expression into the "filter" of a request. Returns NULL on failure. */
json_t *compile_expression(const char *text);

#endif
