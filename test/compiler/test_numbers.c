/* SPDX-License-Identifier: BSD-3-Clause */

/* The verifier's sets of numbers never lose a value that a run can have. */

#include "compiler/generator.h"
#include "compiler/reference.h"
#include "compiler/tests.h"
#include "xdp/compiler/verify/number.h"

#define ROUNDS 1000000

static bool
contains(struct number number, uint64_t value)
{
	return (int64_t)value >= number.min && (int64_t)value <= number.max &&
	       (value & ~number.bits) == 0;
}

static struct number
set_around(uint64_t *seed, uint64_t value)
{
	struct number number = number_constant(value);

	for (uint64_t others = test_random(seed) >> 62; others > 0; others--) {
		uint64_t other = edgy_value(seed);

		number = number_join(number,
				     number_constant(others == 2 ? value + other % 64 : other));
	}
	return number;
}

static void
arithmetic_keeps_every_result(void **state __rte_unused)
{
	uint64_t seed = 1;

	for (int round = 0; round < ROUNDS; round++) {
		struct bpf_insn raw = generate_arithmetic(&seed, R0, R1);
		struct insn insn = insn_from_bpf(&raw);
		uint64_t dst = edgy_value(&seed);
		uint64_t src = edgy_value(&seed);
		struct number dst_set = set_around(&seed, dst);
		struct number result = number_compute(&insn, dst_set, set_around(&seed, src));

		if (!contains(result, reference_arithmetic(&raw, dst, src)))
			fail_msg("round %d: opcode %#x lost a result", round, raw.code);
	}
}

static void
comparisons_keep_the_operands_that_gave_the_outcome(void **state __rte_unused)
{
	uint64_t seed = 1;
	int narrowed = 0;

	for (int round = 0; round < ROUNDS; round++) {
		struct bpf_insn raw = generate_comparison(&seed, R0, R1);
		struct insn insn = insn_from_bpf(&raw);
		uint64_t dst = edgy_value(&seed);
		uint64_t src = round % 4 == 0 ? dst : edgy_value(&seed);
		struct number before = set_around(&seed, dst);
		struct number dst_set = before;
		struct number src_set = set_around(&seed, src);

		if (!number_assume(&insn, reference_comparison(insn.code, dst, src), &dst_set,
				   &src_set) ||
		    !contains(dst_set, dst) || !contains(src_set, src))
			fail_msg("round %d: opcode %#x lost an operand", round, insn.code);
		narrowed += !number_equal(before, dst_set);
	}
	assert_true(narrowed > ROUNDS / 10);
}

int
test_numbers(void)
{
	static const struct CMUnitTest tests[] = {
		cmocka_unit_test(arithmetic_keeps_every_result),
		cmocka_unit_test(comparisons_keep_the_operands_that_gave_the_outcome),
	};

	return cmocka_run_group_tests_name("numbers", tests, NULL, NULL);
}
