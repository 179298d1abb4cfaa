/* SPDX-License-Identifier: BSD-3-Clause */

/* What helpers take from the host: time and secrets. */

#ifndef XDP_HELPERS_HOST_H
#define XDP_HELPERS_HOST_H

#include <stddef.h>
#include <stdint.h>
#include <time.h>

#define XDP_NS_PER_SECOND UINT64_C(1000000000)

/* The vDSO answers this without a system call. */
static inline uint64_t
xdp_clock_ns(clockid_t clock)
{
	struct timespec now;

	clock_gettime(clock, &now);
	return now.tv_sec * XDP_NS_PER_SECOND + now.tv_nsec;
}

/* Fills `words` with unpredictable values. Not for the fast path. */
void xdp_make_secret(uint64_t *words, size_t count);

#endif
