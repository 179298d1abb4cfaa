/* SPDX-License-Identifier: BSD-3-Clause */

/* Lets whoever asked for a long job, on the same thread, see it advance. */

#ifndef XDP_BASE_PROGRESS_H
#define XDP_BASE_PROGRESS_H

#include <stdint.h>

/* `total` is 0 where it is not known. */
typedef void xdp_progress_fn(void *context, const char *stage, uint64_t done, uint64_t total);

/* NULL ends the watch. */
void xdp_progress_watch(xdp_progress_fn *callback, void *context);

/* Call it for each entry. The watcher hears of one in many. */
void xdp_progress(const char *stage, uint64_t done, uint64_t total);

#endif
