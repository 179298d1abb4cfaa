/* SPDX-License-Identifier: BSD-3-Clause */

#include "xdp/base/progress.h"

#include <errno.h>

#include "xdp/base/error.h"

#define CALLS_PER_REPORT 16384

static __thread xdp_progress_fn *watcher;
static __thread void *watcher_context;
static __thread unsigned int calls;
static __thread const bool *cancelled;

void
xdp_progress_watch(xdp_progress_fn *callback, void *context)
{
	watcher = callback;
	watcher_context = context;
	calls = 0;
}

void
xdp_progress_cancel_on(const bool *flag)
{
	cancelled = flag;
}

int
xdp_progress(const char *stage, uint64_t done, uint64_t total)
{
	if (watcher != NULL && ++calls % CALLS_PER_REPORT == 0)
		watcher(watcher_context, stage, done, total);
	if (cancelled != NULL && __atomic_load_n(cancelled, __ATOMIC_RELAXED))
		return xdp_fail(ECANCELED, "the application is closing its ports");
	return 0;
}
