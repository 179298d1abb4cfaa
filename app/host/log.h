/* SPDX-License-Identifier: BSD-3-Clause */

#ifndef HOST_LOG_H
#define HOST_LOG_H

#include <rte_common.h>

/* One line on standard error, with control characters made harmless. */
void say(const char *format, ...) __rte_format_printf(1, 2);

/* The same, as an expression that is -1. */
#define fail(...) (say(__VA_ARGS__), -1)

#endif
