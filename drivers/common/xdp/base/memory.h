/* SPDX-License-Identifier: BSD-3-Clause */

/* How much more memory the process can take before Linux kills one. */

#ifndef XDP_BASE_MEMORY_H
#define XDP_BASE_MEMORY_H

#include <stdint.h>

/*
 * The least that the machine and each control group of the process have left, in bytes, or
 * UINT64_MAX if none says. /proc and /sys are sought in `root`, which is "" but in tests.
 */
uint64_t xdp_memory_available(const char *root);

#endif
