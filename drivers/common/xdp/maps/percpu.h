/* SPDX-License-Identifier: BSD-3-Clause */

/* Carries the values of a per-CPU entry to a process that has other CPUs. */

#ifndef XDP_MAPS_PERCPU_H
#define XDP_MAPS_PERCPU_H

#include <stddef.h>
#include <stdint.h>

/*
 * Gives what any other CPU gets, from `count` values of `size` bytes in a row: the bits that are
 * set in all of them. `count` is at least 1, and `other` may be one of the values.
 *
 * A rule is written to every CPU, while a counter stays 0 on one that has run no program, as the
 * last CPU seldom has. So this keeps rules and clears counters, even where they share a word.
 */
void xdp_percpu_other(uint8_t *other, const uint8_t *values, unsigned int count, size_t size);

/*
 * Makes `to_count` values from `from_count`. Each CPU keeps its own, and new ones get the above.
 * So does the last of fewer CPUs, since an lcore's counters there could later pass for rules.
 */
void xdp_percpu_fit(uint8_t *to, unsigned int to_count, const uint8_t *from,
		    unsigned int from_count, size_t size);

#endif
