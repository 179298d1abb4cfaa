/* SPDX-License-Identifier: BSD-3-Clause */

/* What the optimiser takes out, and the look-alikes that it must leave. */

#include "compiler/reference.h"
#include "compiler/tests.h"
#include "xdp/compiler/inline.h"
#include "xdp/compiler/lower/lower.h"
#include "xdp/compiler/verify/verify.h"

struct rewrite {
	const char *name;
	/* What is left, besides the loads of data and data_end. */
	uint32_t loads;
	uint32_t stores;
	uint32_t comparisons; /* besides that of the frame's length */
	const struct bpf_insn *insns;
	size_t count;
};

/* clang-format off */
/* r7 has 100 bytes of the frame, and r0 is the result. */
#define ON_FRAME(...) INSNS(CONTEXT(R7, R1, data), CONTEXT(R8, R1, data_end), MOVE(R2, R7), ADD(R2, 100), \
	IF(BPF_JLE, R2, R8, 2), RETURN(0), SET(R0, 0), __VA_ARGS__, EXIT)
#define BYTE(reg, off, shift) LOAD(BPF_B, reg, R7, off), ALU_IMM(BPF_LSH, reg, shift)
#define COPY(to, from) LOAD(BPF_B, R2, R7, from), STORE(BPF_B, R7, to, R2)
#define STACK_POINTER(reg) LOAD(BPF_B, R4, R7, 0), ALU_IMM(BPF_AND, R4, 8), STACK(reg, -16), ALU(BPF_ADD, reg, R4)

static const struct rewrite rewrites[] = {
	{"four bytes of a word", 1, 0, 0,
	 ON_FRAME(BYTE(R0, 1, 8), LOAD(BPF_B, R2, R7, 0), ALU(BPF_OR, R0, R2), BYTE(R2, 2, 16),
		  BYTE(R3, 3, 24), ALU(BPF_OR, R3, R2), ALU(BPF_OR, R0, R3))},
	{"bytes in the other order", 2, 0, 0,
	 ON_FRAME(BYTE(R0, 0, 8), LOAD(BPF_B, R2, R7, 1), ALU(BPF_OR, R0, R2))},
	{"bytes with a store between them", 2, 1, 0,
	 ON_FRAME(BYTE(R0, 1, 8), PUT(BPF_B, R7, 0, 5), LOAD(BPF_B, R2, R7, 0), ALU(BPF_OR, R0, R2))},
	{"a byte that was tested", 2, 0, 1,
	 ON_FRAME(LOAD(BPF_B, R0, R7, 0), IF_IMM(BPF_JGT, R0, 9, 3), BYTE(R2, 1, 8), ALU(BPF_OR, R0, R2))},
	{"a byte that has a check", 2, 0, 1,
	 ON_FRAME(LOAD(BPF_B, R0, R7, 99), BYTE(R2, 100, 8), ALU(BPF_OR, R0, R2))},
	{"two fields that other CPUs may write", 2, 0, 0,
	 ON_FRAME(VARIABLE(R3, MAP_GLOBALS, 0), LOAD(BPF_H, R0, R3, 0), LOAD(BPF_H, R2, R3, 2),
		  ALU_IMM(BPF_LSH, R2, 16), ALU(BPF_OR, R0, R2))},
	{"a field that other CPUs may write, read twice", 2, 0, 0,
	 ON_FRAME(VARIABLE(R3, MAP_GLOBALS, 0), LOAD(BPF_W, R0, R3, 0), LOAD(BPF_W, R2, R3, 0),
		  ALU(BPF_SUB, R0, R2))},
	{"a number in two bytes", 1, 1, 0,
	 ON_FRAME(LOAD(BPF_W, R2, R7, 8), STORE(BPF_B, R7, 0, R2), ALU_IMM(BPF_RSH, R2, 8),
		  STORE(BPF_B, R7, 1, R2))},
	{"a number whose upper half a shift has cut off", 1, 2, 0,
	 ON_FRAME(LOAD(BPF_W, R2, R7, 56), ALU_IMM(BPF_LSH, R2, 20), MOVE(R3, R2),
		  RAW(BPF_ALU | BPF_RSH, R3, 0, 0, 28), ALU_IMM(BPF_RSH, R2, 20),
		  STORE(BPF_B, R7, 0, R2), STORE(BPF_B, R7, 1, R3))},
	{"bytes whose sum is cut to 32 bits", 2, 0, 0,
	 ON_FRAME(BYTE(R0, 56, 24), BYTE(R2, 57, 32), ALU32(BPF_OR, R0, R2))},
	{"a step that makes a number positive", 2, 0, 1,
	 ON_FRAME(LOAD(BPF_B, R2, R7, 0), LOAD(BPF_B, R3, R7, 8), ALU(BPF_SUB, R2, R3), ADD(R2, 255),
		  IF_IMM(BPF_JGT, R2, 250, 1), SET(R0, 1))},
	{"a copy", 1, 1, 0, ON_FRAME(COPY(13, 3), COPY(12, 2), COPY(11, 1), COPY(10, 0))},
	{"a copy from a map, with its loads first", 1, 1, 0,
	 ON_FRAME(VARIABLE(R1, MAP_GLOBALS, 0), LOAD(BPF_B, R2, R1, 4), LOAD(BPF_B, R3, R1, 5),
		  STORE(BPF_B, R7, 1, R3), STORE(BPF_B, R7, 0, R2))},
	{"two constants", 0, 2, 0,
	 ON_FRAME(PUT(BPF_B, R7, 0, -3), PUT(BPF_B, R7, 5, 1), PUT(BPF_B, R7, 1, 8))},
	{"two constants with a load between them", 1, 2, 0,
	 ON_FRAME(PUT(BPF_B, R7, 0, -3), LOAD(BPF_W, R0, R7, 0), PUT(BPF_B, R7, 1, 8))},
	{"a flag that publishes a map's value", 0, 3, 0,
	 ON_FRAME(VARIABLE(R1, MAP_GLOBALS, 0), PUT(BPF_B, R1, 0, 7), PUT(BPF_W, R1, 4, 9),
		  PUT(BPF_B, R1, 1, 1))},
	{"a copy that feeds on itself", 2, 2, 0, ON_FRAME(COPY(1, 0), COPY(2, 1))},
	{"an array's key", 3, 0, 0,
	 ON_FRAME(LOAD(BPF_B, R2, R7, 0), ALU_IMM(BPF_AND, R2, 3), STORE(BPF_W, R10, -4, R2),
		  STACK(R2, -4), MAP(R1, MAP_ARRAY), HELPER(map_lookup_elem), LOAD(BPF_W, R2, R0, 4),
		  LOAD(BPF_W, R0, R0, 0), ALU(BPF_ADD, R0, R2))},
	{"a spill that a dead register can keep", 2, 0, 0,
	 ON_FRAME(LOAD(BPF_W, R2, R7, 8), STORE(BPF_DW, R10, -8, R2), LOAD(BPF_W, R2, R7, 12),
		  LOAD(BPF_DW, R0, R10, -8), ALU(BPF_SUB, R0, R2))},
	{"a spill that a pointer may overwrite", 3, 2, 0,
	 ON_FRAME(LOAD(BPF_W, R2, R7, 8), STORE(BPF_DW, R10, -8, R2), STACK_POINTER(R3),
		  PUT(BPF_DW, R3, 0, 7), LOAD(BPF_DW, R0, R10, -8))},
	{"a spill that an atomic changes", 2, 1, 0,
	 ON_FRAME(LOAD(BPF_W, R9, R7, 8), STORE(BPF_DW, R10, -8, R9), SET(R2, 5),
		  ATOMIC(BPF_DW, BPF_XOR, R10, -8, R2), LOAD(BPF_DW, R0, R10, -8), ALU(BPF_SUB, R0, R9))},
	{"spills that a pointer may read", 2, 2, 0,
	 ON_FRAME(PUT(BPF_DW, R10, -8, 1), PUT(BPF_DW, R10, -16, 2), STACK_POINTER(R3),
		  LOAD(BPF_DW, R0, R3, 0))},
	{"a spill that is partly overwritten", 2, 2, 0,
	 ON_FRAME(LOAD(BPF_W, R2, R7, 8), STORE(BPF_W, R10, -8, R2), PUT(BPF_B, R10, -7, 7),
		  LOAD(BPF_W, R0, R10, -8))},
	{"a flag", 1, 1, 1,
	 ON_FRAME(LOAD(BPF_B, R2, R7, 0), SET(R3, 1), IF_IMM(BPF_JGT, R2, 9, 1), SET(R3, 0),
		  IF_IMM(BPF_JEQ, R3, 0, 1), PUT(BPF_B, R7, 0, 1))},
};
/* clang-format on */

struct census {
	uint32_t loads;
	uint32_t stores;
	uint32_t comparisons;
	uint32_t sums;
};

static struct census
count_lowered(const struct bpf_insn *insns, size_t count)
{
	static int (*const passes[])(struct unit *) = {unit_inline, unit_verify, unit_legalise,
						       unit_optimise};
	struct xdp_source source = source_of(insns, count, ENGINE_JIT);
	struct unit unit = {.source = &source, .compiled = compiled_new("test")};
	struct census census = {0};

	assert_non_null(unit.compiled);
	for (size_t i = 0; i < RTE_DIM(passes); i++)
		assert_ok(passes[i](&unit));
	for (uint32_t i = 0; i < unit.lowered.count; i++) {
		const struct insn *insn = &unit.lowered.at[i];

		census.loads += insn_has_class(insn, BPF_LDX);
		census.stores += insn_is_store(insn);
		census.comparisons += insn_is_comparison(insn);
		census.sums += (insn->code & ~BPF_X) == (BPF_ALU64 | BPF_ADD);
	}
	unit_free(&unit);
	xdp_code_put(&unit.compiled->code);
	return census;
}

static void
assert_agrees(const struct bpf_insn *insns, size_t count)
{
	static struct program program;
	struct xdp_code *code = compile_insns(insns, count, ENGINE_JIT);

	assert_non_null(code);
	program.count = 0;
	program_append(&program, insns, count);
	for (uint64_t seed = 1; seed <= 16; seed++) {
		struct outcome expected;
		struct outcome got;

		assert_true(reference_run(&program, seed, &expected));
		run_code(code, seed, &got);
		assert_memory_equal(&expected, &got, sizeof(got));
	}
	xdp_code_put(code);
}

static void
only_what_makes_no_difference_goes(void **state __rte_unused)
{
	for (size_t i = 0; i < RTE_DIM(rewrites); i++) {
		const struct rewrite *rewrite = &rewrites[i];
		struct census left = count_lowered(rewrite->insns, rewrite->count);

		if (left.loads != rewrite->loads + 2 || left.stores != rewrite->stores ||
		    left.comparisons != rewrite->comparisons + 1)
			fail_msg("%s: %u loads, %u stores, %u comparisons", rewrite->name,
				 left.loads - 2, left.stores, left.comparisons - 1);
		assert_agrees(rewrite->insns, rewrite->count);
	}
}

/* Its source has three sums in each turn. */
#define SCAN                                                                                       \
	ON_FRAME(SET(R3, 99), MOVE(R5, R7), ALU(BPF_ADD, R5, R3), LOAD(BPF_B, R2, R5, 0),          \
		 ALU(BPF_XOR, R0, R2), IF_IMM(BPF_JGT, R3, 150, 3), ADD(R3, 1), ADD(R5, 2),        \
		 IF(BPF_JLE, R5, R8, -8))

static void
a_turn_of_a_scan_takes_one_step(void **state __rte_unused)
{
	struct census left = count_lowered(SCAN);

	assert_true(left.loads > 32);
	assert_in_range(left.sums, 1, left.loads + 4);
	assert_agrees(SCAN);
}

int
test_optimiser(void)
{
	static const struct CMUnitTest tests[] = {
		cmocka_unit_test(only_what_makes_no_difference_goes),
		cmocka_unit_test(a_turn_of_a_scan_takes_one_step),
	};

	return cmocka_run_group_tests_name("optimiser", tests, world_set_up, world_tear_down);
}
