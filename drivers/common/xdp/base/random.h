/* SPDX-License-Identifier: BSD-3-Clause */

#ifndef XDP_BASE_RANDOM_H
#define XDP_BASE_RANDOM_H

#include <stddef.h>
#include <stdint.h>

/* SplitMix64 */
static inline uint64_t
xdp_next_random(uint64_t *state)
{
	uint64_t value = *state += UINT64_C(0x9e3779b97f4a7c15);

	value = (value ^ value >> 30) * UINT64_C(0xbf58476d1ce4e5b9);
	value = (value ^ value >> 27) * UINT64_C(0x94d049bb133111eb);
	return value ^ value >> 31;
}

/* Fills `secret` with bytes that senders cannot guess. Not for the fast path. */
void xdp_make_secret(void *secret, size_t size);

#endif
