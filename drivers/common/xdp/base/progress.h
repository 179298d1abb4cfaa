/* SPDX-License-Identifier: BSD-3-Clause */

/* Lets whoever asked for a long job, on the same thread, see it advance and cancel it. */

#ifndef XDP_BASE_PROGRESS_H
#define XDP_BASE_PROGRESS_H

#include <stdbool.h>
#include <stdint.h>

/* `total` is 0 where it is not known. */
typedef void xdp_progress_fn(void *context, const char *stage, uint64_t done, uint64_t total);

/* NULL ends the watch. */
void xdp_progress_watch(xdp_progress_fn *callback, void *context);

/* The jobs of this thread fail once another has set `*flag`. */
void xdp_progress_cancel_on(const bool *flag);

/* Call it for each entry, and pass its failure on. The watcher hears of one call in many. */
int xdp_progress(const char *stage, uint64_t done, uint64_t total)
	__attribute__((warn_unused_result));

#endif
