/* SPDX-License-Identifier: BSD-3-Clause */

#ifndef XDP_BASE_CLOCK_H
#define XDP_BASE_CLOCK_H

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

#endif
