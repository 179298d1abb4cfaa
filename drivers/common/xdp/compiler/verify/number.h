/* SPDX-License-Identifier: BSD-3-Clause */

/* Sets of 64-bit values: a signed interval, and the bits that may be 1. */

#ifndef XDP_VERIFY_NUMBER_H
#define XDP_VERIFY_NUMBER_H

#include "xdp/compiler/ir/insn.h"

struct number {
	int64_t min;
	int64_t max;
	uint64_t bits;
};

#define NUMBER_ANY ((struct number){INT64_MIN, INT64_MAX, UINT64_MAX})

static inline struct number
number_constant(int64_t value)
{
	return (struct number){value, value, value};
}

static inline bool
number_is_constant(struct number number)
{
	return number.min == number.max;
}

static inline bool
number_is(struct number number, int64_t value)
{
	return number.min == value && number.max == value;
}

static inline bool
number_within(struct number number, int64_t min, int64_t max)
{
	return number.min >= min && number.max <= max;
}

static inline bool
number_equal(struct number a, struct number b)
{
	return a.min == b.min && a.max == b.max && a.bits == b.bits;
}

struct number number_range(int64_t min, int64_t max);

/* The lower `bytes` bytes, extended with zeros or with their sign. */
struct number number_truncate(struct number number, unsigned int bytes);
struct number number_sign_extend(struct number number, unsigned int bytes);

struct number number_add(struct number a, struct number b);
struct number number_subtract(struct number a, struct number b);

/* The results of an arithmetic instruction on any of `dst` and any of `src`. */
struct number number_compute(const struct insn *insn, struct number dst, struct number src);

struct number number_join(struct number a, struct number b);

/* These return false if nothing is left, and then leave their operands undefined. */
bool number_intersect(struct number *number, struct number with);

/* Keeps the values for which the comparison gives `outcome`. */
bool number_assume(const struct insn *comparison, bool outcome, struct number *dst,
		   struct number *src);

#endif
