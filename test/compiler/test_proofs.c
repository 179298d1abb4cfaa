/* SPDX-License-Identifier: BSD-3-Clause */

/* Safe programs load and run, and keep no more checks than they need. */

#include "compiler/program.h"
#include "compiler/tests.h"

struct safe {
	const char *name;
	uint32_t checked_accesses;
	const struct bpf_insn *insns;
	size_t count;
};

#define BOUNDS CONTEXT(R7, R6, data), CONTEXT(R8, R6, data_end)
#define HAS_ROOM(pointer, bytes)                                                                   \
	MOVE(R5, pointer), ADD(R5, bytes), IF(BPF_JLE, R5, R8, 2), RETURN(XDP_DROP)

/* clang-format off */
static const struct safe programs[] = {
	{"a header", 0, PROGRAM(BOUNDS, HAS_ROOM(R7, 14), LOAD(BPF_H, R0, R7, 12))},
	{"data, loaded again", 0,
	 PROGRAM(BOUNDS, HAS_ROOM(R7, 14), CONTEXT(R2, R6, data), LOAD(BPF_H, R0, R2, 12))},
	{"a header behind options", 0,
	 PROGRAM(BOUNDS, OPAQUE(R2, 5), ALU_IMM(BPF_AND, R2, 60), ALU(BPF_ADD, R7, R2),
		 HAS_ROOM(R7, 8), LOAD(BPF_DW, R0, R7, 0))},
	{"a header behind a length in units that vary", 0,
	 PROGRAM(BOUNDS, OPAQUE(R2, 5), OPAQUE(R3, 2), ALU_IMM(BPF_AND, R2, 255),
		 ALU_IMM(BPF_AND, R3, 3), ALU(BPF_LSH, R2, R3), ALU(BPF_ADD, R7, R2), HAS_ROOM(R7, 8),
		 LOAD(BPF_DW, R0, R7, 0))},
	{"a header behind a length that a shift may make negative", 1,
	 PROGRAM(BOUNDS, OPAQUE(R2, 5), OPAQUE(R3, 2), ALU_IMM(BPF_AND, R2, 255),
		 ALU_IMM(BPF_AND, R3, 63), ALU(BPF_LSH, R2, R3), ALU(BPF_ADD, R7, R2), HAS_ROOM(R7, 8),
		 LOAD(BPF_DW, R0, R7, 0))},
	{"a spilled pointer, compared afterwards", 0,
	 PROGRAM(BOUNDS, OPAQUE(R2, 5), ALU_IMM(BPF_AND, R2, 60), ALU(BPF_ADD, R7, R2),
		 STORE(BPF_DW, R10, -8, R7), HAS_ROOM(R7, 8), LOAD(BPF_DW, R2, R10, -8),
		 LOAD(BPF_DW, R0, R2, 0))},
	{"metadata", 0,
	 PROGRAM(SET(R2, -4), HELPER(xdp_adjust_meta), CONTEXT(R7, R6, data_meta),
		 CONTEXT(R8, R6, data), HAS_ROOM(R7, 4), PUT(BPF_W, R7, 0, 1))},
	{"a loop over the frame", 0,
	 PROGRAM(BOUNDS, MOVE(R5, R7), ADD(R5, 2), IF(BPF_JGT, R5, R8, 3), LOAD(BPF_H, R0, R7, 0),
		 ADD(R7, 2), GOTO(-6))},
	{"an index that the turn before compared", 0,
	 PROGRAM(BOUNDS, HAS_ROOM(R7, 15), SET(R3, 0), MOVE(R4, R7), ALU(BPF_ADD, R4, R3),
		 LOAD(BPF_B, R0, R4, 14), RAW(BPF_ALU | BPF_ADD, R3, 0, 0, 1), ADD(R4, 16),
		 IF_IMM(BPF_JGT, R3, 300, 1), IF(BPF_JLE, R4, R8, -7))},
	{"a masked index", 0,
	 PROGRAM(FOUND(MAP_HASH), OPAQUE(R2, 5), ALU_IMM(BPF_AND, R2, 56), ALU(BPF_ADD, R0, R2),
		 PUT(BPF_DW, R0, 0, 1))},
	{"an index whose copy was compared", 0,
	 PROGRAM(FOUND(MAP_HASH), OPAQUE(R2, 5), MOVE(R3, R2), OR_RETURN(BPF_JLT, R3, VALUE_SIZE),
		 ALU(BPF_ADD, R0, R2), PUT(BPF_B, R0, 0, 1))},
	{"a loop with a stride", 0,
	 PROGRAM(FOUND(MAP_HASH), SET(R2, 0), MOVE(R3, R0), ALU(BPF_ADD, R3, R2),
		 PUT(BPF_W, R3, 0, 1), ADD(R2, 4), IF_IMM(BPF_JNE, R2, VALUE_SIZE, -5))},
	{"a null test of a copy", 0,
	 PROGRAM(LOOK_UP(MAP_HASH, 1), MOVE(R2, R0), OR_RETURN(BPF_JNE, R2, 0), PUT(BPF_B, R0, 0, 1))},
	{"an array's constant key", 0, PROGRAM(LOOK_UP(MAP_ARRAY, 3), PUT(BPF_B, R0, 0, 1))},
	{"either of two maps", 0,
	 PROGRAM(MAP(R1, MAP_ARRAY), OPAQUE(R2, 1), IF_IMM(BPF_JEQ, R2, 1, 2), MAP(R1, MAP_GLOBALS),
		 PUT(BPF_W, R10, -4, 0), STACK(R2, -4), HELPER(map_lookup_elem),
		 OR_RETURN(BPF_JNE, R0, 0), PUT(BPF_B, R0, 0, 1))},
	{"code that a constant makes dead", 0,
	 PROGRAM(VARIABLE(R2, MAP_CONSTANTS, 0), LOAD(BPF_B, R2, R2, 7), IF_IMM(BPF_JEQ, R2, 7, 1),
		 HELPER(sk_lookup_tcp))},
	/* The kernel proves these by following each path. */
	{"the header that a saved type vouches for", 0,
	 PROGRAM(TWO_HEADERS(1, 60), IF_IMM(BPF_JNE, R9, 4, 1), LOAD(BPF_B, R0, R7, 19),
		 IF_IMM(BPF_JEQ, R9, 4, 1), LOAD(BPF_B, R0, R8, 59))},
	{"the same in a loop, and through the stack", 0,
	 PROGRAM(TWO_HEADERS(0, 60), STORE(BPF_DW, R10, -8, R8), SET(R3, 0), IF_IMM(BPF_JEQ, R9, 4, 2),
		 LOAD(BPF_DW, R2, R10, -8), LOAD(BPF_B, R0, R2, 59), ADD(R3, 1),
		 IF_IMM(BPF_JLT, R3, 9, -5))},
	{"a length that a flag vouches for", 0,
	 PROGRAM(BOUNDS, SET(R9, 0), MOVE(R2, R7), ADD(R2, 60), IF(BPF_JGT, R2, R8, 1), SET(R9, 1),
		 IF_IMM(BPF_JEQ, R9, 0, 1), LOAD(BPF_B, R0, R7, 59))},
	{"a pointer that a flag vouches for", 1,
	 PROGRAM(OPAQUE(R2, 1), SET(R3, 77), IF_IMM(BPF_JNE, R2, 1, 2), STACK(R3, -8),
		 IF_IMM(BPF_JNE, R2, 1, 1), PUT(BPF_B, R3, 0, 1))},
	{"a bad access that two tests rule out", 1,
	 PROGRAM(OPAQUE(R2, 1), SET(R3, 0), IF_IMM(BPF_JNE, R2, 1, 1), SET(R3, 1),
		 IF_IMM(BPF_JNE, R2, 1, 2), IF_IMM(BPF_JEQ, R3, 1, 1), PUT(BPF_B, R10, 0, 1))},
	{"a register that half a spill vouches for", 0,
	 PROGRAM(CONTEXT(R2, R6, ingress_ifindex), STORE(BPF_DW, R10, -8, R2), LOAD(BPF_W, R3, R10, -8),
		 IF_IMM(BPF_JNE, R3, 0, 2), IF_IMM(BPF_JEQ, R2, 0, 1), MOVE(R0, R9))},
	{"a pointer that moves with a counter", 1,
	 PROGRAM(FOUND(MAP_HASH), SET(R2, 8), PUT(BPF_DW, R0, 0, 1), ADD(R0, 8), ADD(R2, -1),
		 IF_IMM(BPF_JNE, R2, 0, -4))},
	{"a pointer kept in an array", 1,
	 PROGRAM(VARIABLE(R3, MAP_GLOBALS, 0), STACK(R2, -16), OPAQUE(R4, 8), ALU_IMM(BPF_AND, R4, 8),
		 ALU(BPF_ADD, R2, R4), STORE(BPF_DW, R2, 0, R3), LOAD(BPF_DW, R3, R2, 0),
		 PUT(BPF_B, R3, 0, 1))},
	{"a function whose may_goto counts anew in each call", 0,
	 INSNS(SET(R6, 0), CALL(7), OR_RETURN(BPF_JEQ, R0, 1 << 22), ADD(R6, 1),
	       IF_IMM(BPF_JLT, R6, 3, -6), RETURN(XDP_PASS), SET(R0, 0), MAY_GOTO(2), ADD(R0, 1),
	       IF_IMM(BPF_JLT, R0, 1 << 22, -3), EXIT)},
	{"a function whose may_goto leaves its caller's alone", 0,
	 INSNS(CALL(5), MAY_GOTO(2), RETURN(XDP_PASS), RETURN(XDP_DROP), MAY_GOTO(1), GOTO(-2),
	       RETURN(0))},
	{"a loop that may_goto ends", 0, PROGRAM(MAY_GOTO(1), GOTO(-2))},
};
/* clang-format on */

static void
safe_programs_pass_with_few_checks(void **state __rte_unused)
{
	for (size_t i = 0; i < RTE_DIM(programs); i++) {
		const struct safe *program = &programs[i];
		struct xdp_code *code = compile_insns(program->insns, program->count, ENGINE_JIT);
		struct outcome outcome;

		if (code == NULL) {
			fail_msg("%s: %s", program->name, xdpmd_last_error());
			return;
		}
		run_code(code, 1, &outcome);
		if (outcome.verdict != XDP_PASS ||
		    code->report.checked_accesses != program->checked_accesses)
			fail_msg("%s: verdict %u, %u checks", program->name, outcome.verdict,
				 code->report.checked_accesses);
		xdp_code_put(code);
	}
}

static bool
writes_frame(const struct bpf_insn *insns, size_t count)
{
	struct xdp_code *code = compile_insns(insns, count, ENGINE_JIT);
	bool writes = code != NULL && code->report.writes_frame;

	assert_non_null(code);
	xdp_code_put(code);
	return writes;
}

static void
the_report_knows_what_may_change_the_frame(void **state __rte_unused)
{
	assert_false(
		writes_frame(PROGRAM(BOUNDS, LOAD(BPF_B, R0, R7, 0), STORE(BPF_B, R10, -1, R0))));
	assert_true(writes_frame(PROGRAM(BOUNDS, PUT(BPF_B, R7, 0, 1))));
	assert_true(writes_frame(
		PROGRAM(BOUNDS, SET(R2, 8), MOVE(R3, R7), SET(R4, 4), HELPER(xdp_load_bytes))));
	assert_true(writes_frame(PROGRAM(MAP(R2, MAP_PROGRAMS), SET(R3, 0), HELPER(tail_call))));
}

static void
what_may_be_dead_but_can_only_fail_is_a_warning(void **state __rte_unused)
{
	struct xdp_code *code = compile_insns(
		PROGRAM(OPAQUE(R2, 2), IF_IMM(BPF_JEQ, R2, 2, 1), ADD(R10, 8)), ENGINE_JIT);

	assert_non_null(code);
	assert_string_equal(code->report.warning, "instruction 4: the program writes to r10");
	xdp_code_put(code);
}

int
test_proofs(void)
{
	static const struct CMUnitTest tests[] = {
		cmocka_unit_test(safe_programs_pass_with_few_checks),
		cmocka_unit_test(what_may_be_dead_but_can_only_fail_is_a_warning),
		cmocka_unit_test(the_report_knows_what_may_change_the_frame),
	};

	return cmocka_run_group_tests_name("proofs", tests, world_set_up, world_tear_down);
}
