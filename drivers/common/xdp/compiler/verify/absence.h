/* SPDX-License-Identifier: BSD-3-Clause */

/* Why xdpmd lacks a helper or a kernel function. */

#ifndef XDP_VERIFY_ABSENCE_H
#define XDP_VERIFY_ABSENCE_H

#include <stdbool.h>

/* Completes "calls NAME, which ...". */
const char *absence_reason(const char *name, bool is_helper);

#endif
