/* SPDX-License-Identifier: BSD-3-Clause */

#include "xdp/compiler/verify/number.h"

#include <rte_common.h>

/* The highest set bit and all below it. */
static uint64_t
fill_down(uint64_t bits)
{
	return bits == 0 ? 0 : UINT64_MAX >> __builtin_clzll(bits);
}

/* The lowest set bit and all above it. */
static uint64_t
fill_up(uint64_t bits)
{
	return bits | -bits;
}

/* Lets the interval and the bits narrow each other. Returns false if no value fits both. */
static bool
tighten(struct number *number)
{
	if (number->min >= 0)
		number->bits &= fill_down(number->max);
	if ((int64_t)number->bits >= 0) {
		number->min = RTE_MAX(number->min, INT64_C(0));
		number->max = RTE_MIN(number->max, (int64_t)number->bits);
	}
	if (number->bits != 0) {
		int64_t low_zeros = ~fill_up(number->bits);

		if (number->min > INT64_MAX - low_zeros)
			return false;
		number->min = (number->min + low_zeros) & ~low_zeros;
		number->max &= ~low_zeros;
	}
	if (number->min != number->max)
		return number->min < number->max;
	if (number->min & ~number->bits)
		return false;
	number->bits = number->min;
	return true;
}

static struct number
make(int64_t min, int64_t max, uint64_t bits)
{
	struct number number = {min, max, bits};

	/* Empty sets arise only in code that never runs, where any answer is true. */
	return tighten(&number) ? number : NUMBER_ANY;
}

static struct number
from_bits(uint64_t bits)
{
	return make(INT64_MIN, INT64_MAX, bits);
}

struct number
number_range(int64_t min, int64_t max)
{
	return make(min, max, UINT64_MAX);
}

struct number
number_truncate(struct number number, unsigned int bytes)
{
	if (bytes == 8)
		return number;

	int64_t mask = (INT64_C(1) << (8 * bytes)) - 1;

	if ((number.min & ~mask) != (number.max & ~mask))
		return from_bits(number.bits & mask);
	return make(number.min & mask, number.max & mask, number.bits & mask);
}

struct number
number_sign_extend(struct number number, unsigned int bytes)
{
	if (bytes == 8)
		return number;

	int64_t half = INT64_C(1) << (8 * bytes - 1);

	if (number_within(number, -half, half - 1))
		return number;
	number = number_truncate(number, bytes);
	if (number.max < half)
		return number;
	if (number.min >= half)
		return make(number.min - 2 * half, number.max - 2 * half, number.bits | -half);
	return make(-half, half - 1, number.bits | -half);
}

struct number
number_add(struct number a, struct number b)
{
	int64_t min;
	int64_t max;
	bool min_wraps = __builtin_add_overflow(a.min, b.min, &min);
	bool max_wraps = __builtin_add_overflow(a.max, b.max, &max);

	if (number_is_constant(a) && number_is_constant(b))
		return number_constant(min);
	if (min_wraps || max_wraps)
		return from_bits(fill_up(a.bits | b.bits));
	return make(min, max, fill_up(a.bits | b.bits));
}

struct number
number_subtract(struct number a, struct number b)
{
	if (number_is_constant(b))
		return number_add(a, number_constant(-(uint64_t)b.min));
	if (b.min == INT64_MIN)
		return from_bits(fill_up(a.bits | b.bits));
	return number_add(a, make(-b.max, -b.min, fill_up(b.bits)));
}

static struct number
multiply(struct number a, struct number b)
{
	uint64_t bits = fill_up((a.bits & -a.bits) * (b.bits & -b.bits));
	const int64_t a_ends[] = {a.min, a.max};
	const int64_t b_ends[] = {b.min, b.max};
	int64_t min = INT64_MAX;
	int64_t max = INT64_MIN;

	if (number_is_constant(a) && number_is_constant(b))
		return number_constant((uint64_t)a.min * (uint64_t)b.min);
	for (int i = 0; i < 4; i++) {
		int64_t product;

		if (__builtin_mul_overflow(a_ends[i / 2], b_ends[i % 2], &product))
			return from_bits(bits);
		min = RTE_MIN(min, product);
		max = RTE_MAX(max, product);
	}
	return make(min, max, bits);
}

static struct number
divide(uint8_t op, struct number a, struct number b)
{
	if (number_is(b, 0))
		return op == BPF_DIV ? b : a;
	if (number_is_constant(a) && number_is_constant(b))
		return number_constant(op == BPF_DIV ? a.bits / b.bits : a.bits % b.bits);
	if (op == BPF_MOD && b.min > 0)
		return number_range(0, a.min >= 0 ? RTE_MIN(a.max, b.max - 1) : b.max - 1);
	if (a.min < 0)
		return NUMBER_ANY;
	return number_range(0, op == BPF_DIV && b.min > 0 ? a.max / b.min : a.max);
}

static struct number
bitwise(uint8_t op, struct number a, struct number b)
{
	if (number_is_constant(a) && number_is_constant(b))
		return number_constant(op == BPF_AND  ? a.bits & b.bits
				       : op == BPF_OR ? a.bits | b.bits
						      : a.bits ^ b.bits);
	if (op == BPF_AND)
		return make(INT64_MIN,
			    RTE_MIN(a.min >= 0 ? a.max : INT64_MAX, b.min >= 0 ? b.max : INT64_MAX),
			    a.bits & b.bits);
	if (op == BPF_OR && a.min >= 0 && b.min >= 0)
		return make(RTE_MAX(a.min, b.min), INT64_MAX, a.bits | b.bits);
	return from_bits(a.bits | b.bits);
}

static struct number
shift(uint8_t op, struct number a, struct number count)
{
	if (!number_is_constant(count) && op != BPF_LSH)
		return a.min >= 0 ? number_range(0, a.max) : NUMBER_ANY;
	if (!number_is_constant(count))
		return number_within(a, 0, INT64_MAX >> count.max)
			       ? number_range(a.min << count.min, a.max << count.max)
			       : NUMBER_ANY;

	int by = count.min;

	if (op == BPF_LSH) {
		struct number product = multiply(a, number_constant(UINT64_C(1) << by));

		return make(product.min, product.max, a.bits << by);
	}
	if (op == BPF_ARSH || a.min >= 0 || by == 0)
		return make(a.min >> by, a.max >> by, (int64_t)a.bits >> by);
	return number_is_constant(a) ? number_constant(a.bits >> by) : from_bits(a.bits >> by);
}

static struct number
convert_order(const struct insn *insn, struct number a)
{
	a = number_truncate(a, insn->imm / 8);
	if (insn->code == (BPF_ALU | BPF_END | BPF_TO_LE))
		return a;

	uint64_t bits = __builtin_bswap64(a.bits) >> (64 - insn->imm);

	return number_is_constant(a) ? number_constant(bits) : from_bits(bits);
}

/* The operands of a 32-bit instruction are truncated already, and its result will be. */
static struct number
compute(const struct insn *insn, unsigned int bytes, struct number dst, struct number src)
{
	uint8_t op = BPF_OP(insn->code);

	switch (op) {
	case BPF_MOV:
		return insn->off == 0 ? src : number_sign_extend(src, insn->off / 8);
	case BPF_ADD:
		/* A small negative addend keeps a range that its unsigned form would split. */
		return number_add(dst, number_sign_extend(src, bytes));
	case BPF_SUB:
		return number_subtract(dst, src);
	case BPF_NEG:
		return number_subtract(number_constant(0), dst);
	case BPF_MUL:
		return multiply(dst, src);
	case BPF_DIV:
	case BPF_MOD:
		if (insn->off == 0)
			return divide(op, dst, src);
		if (number_is_constant(dst) && number_is_constant(src))
			return number_constant(insn_divide_signed(insn->code, dst.min, src.min));
		return NUMBER_ANY;
	case BPF_LSH:
	case BPF_RSH:
	case BPF_ARSH:
		return shift(op, op == BPF_ARSH ? number_sign_extend(dst, bytes) : dst,
			     bitwise(BPF_AND, src, number_constant(8 * bytes - 1)));
	default:
		return bitwise(op, dst, src);
	}
}

struct number
number_compute(const struct insn *insn, struct number dst, struct number src)
{
	unsigned int bytes = insn_has_class(insn, BPF_ALU64) ? 8 : 4;

	if (BPF_OP(insn->code) == BPF_END)
		return convert_order(insn, dst);
	return number_truncate(
		compute(insn, bytes, number_truncate(dst, bytes), number_truncate(src, bytes)),
		bytes);
}

struct number
number_join(struct number a, struct number b)
{
	return (struct number){RTE_MIN(a.min, b.min), RTE_MAX(a.max, b.max), a.bits | b.bits};
}

bool
number_intersect(struct number *number, struct number with)
{
	number->min = RTE_MAX(number->min, with.min);
	number->max = RTE_MIN(number->max, with.max);
	number->bits &= with.bits;
	return number->min <= number->max && tighten(number);
}

static bool
restrict_to(struct number *number, int64_t min, int64_t max)
{
	return number_intersect(number, (struct number){min, max, UINT64_MAX});
}

/* low + gap <= high, where the gap is 0 or 1. */
static bool
assume_signed_order(struct number *low, struct number *high, int gap)
{
	if (gap > 0 && (high->max == INT64_MIN || low->min == INT64_MAX))
		return false;
	return restrict_to(low, INT64_MIN, high->max - gap) &&
	       restrict_to(high, low->min + gap, INT64_MAX);
}

/* Unsigned order is signed order among values of one sign, and negative ones are the higher. */
static bool
assume_unsigned_order(struct number *low, struct number *high, int gap)
{
	if (high->min >= 0)
		return restrict_to(low, 0, INT64_MAX) && assume_signed_order(low, high, gap);
	if (low->max < 0)
		return restrict_to(high, INT64_MIN, -1) && assume_signed_order(low, high, gap);
	return true;
}

static bool
exclude(struct number *number, struct number other)
{
	if (!number_is_constant(other))
		return true;
	if (number_is(*number, other.min))
		return false;
	return restrict_to(number, number->min + (number->min == other.min),
			   number->max - (number->max == other.min));
}

static bool
assume_test(bool outcome, struct number *a, struct number b)
{
	if (outcome)
		return (a->bits & b.bits) != 0;
	return !number_is_constant(b) ||
	       number_intersect(a, (struct number){INT64_MIN, INT64_MAX, ~b.bits});
}

static bool
assume(uint8_t op, bool outcome, struct number *a, struct number *b)
{
	if (op == BPF_JSET)
		return assume_test(outcome, a, *b);
	op = outcome ? op : insn_opposite(op);
	if (op == BPF_JEQ)
		return number_intersect(a, *b) && number_intersect(b, *a);
	if (op == BPF_JNE)
		return exclude(a, *b) && exclude(b, *a);

	bool less = op == BPF_JLT || op == BPF_JLE || op == BPF_JSLT || op == BPF_JSLE;
	bool strict = op == BPF_JLT || op == BPF_JGT || op == BPF_JSLT || op == BPF_JSGT;
	struct number *low = less ? a : b;
	struct number *high = less ? b : a;

	return insn_is_signed(op) ? assume_signed_order(low, high, strict)
				  : assume_unsigned_order(low, high, strict);
}

/* What is known of a lower half says something of the whole only if it is the whole. */
static bool
adopt_lower_half(struct number *whole, struct number half)
{
	if (number_within(*whole, 0, UINT32_MAX))
		return number_intersect(whole, number_truncate(half, 4));
	if (number_within(*whole, INT32_MIN, INT32_MAX))
		return number_intersect(whole, number_sign_extend(half, 4));
	return true;
}

bool
number_assume(const struct insn *comparison, bool outcome, struct number *dst, struct number *src)
{
	uint8_t op = BPF_OP(comparison->code);

	if (insn_has_class(comparison, BPF_JMP))
		return assume(op, outcome, dst, src);

	struct number a =
		insn_is_signed(op) ? number_sign_extend(*dst, 4) : number_truncate(*dst, 4);
	struct number b =
		insn_is_signed(op) ? number_sign_extend(*src, 4) : number_truncate(*src, 4);

	return assume(op, outcome, &a, &b) && adopt_lower_half(dst, a) && adopt_lower_half(src, b);
}
