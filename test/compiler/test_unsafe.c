/* SPDX-License-Identifier: BSD-3-Clause */

/* Unsafe programs of every kind are refused or aborted, with the reason and nothing harmed. */

#include "compiler/program.h"
#include "compiler/tests.h"
#include "xdp/compiler/compile.h"
#include "xdp/maps/map.h"
#include "xdp/vm/execute.h"

enum fate {
	REFUSED,
	ABORTED
};

struct unsafe {
	const char *name;
	enum fate fate;
	const char *reason;
	const struct bpf_insn *insns;
	size_t count;
};

#define RESERVED                                                                                   \
	MAP(R1, MAP_RING), SET(R2, 16), SET(R3, 0), HELPER(ringbuf_reserve),                       \
		OR_RETURN(BPF_JNE, R0, 0)

/* clang-format off */
/* The other arguments are the callback's instructions. */
#define WALK(map, ...) \
	INSNS(MAP(R1, map), WIDE(R2, BPF_PSEUDO_FUNC, 6, 0), SET(R3, 0), SET(R4, 0), \
	      HELPER(for_each_map_elem), RETURN(XDP_PASS), __VA_ARGS__, RETURN(0))

static const struct unsafe programs[] = {
	{"past the frame", ABORTED, "outside the frame",
	 PROGRAM(CONTEXT(R2, R6, data), PUT(BPF_H, R2, FRAME_LENGTH - 1, 1))},
	{"before the frame", ABORTED, "outside the frame",
	 PROGRAM(CONTEXT(R2, R6, data), PUT(BPF_B, R2, -1, 1))},
	{"past what was compared", ABORTED, "outside the frame",
	 PROGRAM(CONTEXT(R2, R6, data), CONTEXT(R3, R6, data_end), ADD(R2, FRAME_LENGTH),
		 IF(BPF_JGT, R2, R3, 1), PUT(BPF_B, R2, 0, 1))},
	{"a comparison that wraps", ABORTED, "outside the frame",
	 PROGRAM(CONTEXT(R2, R6, data), CONTEXT(R3, R6, data_end), OPAQUE(R4, -64),
		 ALU(BPF_ADD, R2, R4), MOVE(R5, R2), ADD(R5, 8), IF(BPF_JGT, R5, R3, 1),
		 PUT(BPF_DW, R2, 0, 1))},
	{"an index one step past its comparison", ABORTED, "outside the frame",
	 PROGRAM(CONTEXT(R7, R6, data), CONTEXT(R8, R6, data_end), OPAQUE(R3, FRAME_LENGTH - 1),
		 MOVE(R4, R7), ALU(BPF_ADD, R4, R3), ADD(R4, 1), IF(BPF_JGT, R4, R8, 3), ADD(R3, 1),
		 ALU(BPF_ADD, R7, R3), PUT(BPF_B, R7, 0, 1))},
	{"an index that was compared before the frame shrank", ABORTED, "outside the frame",
	 PROGRAM(CONTEXT(R2, R6, data), CONTEXT(R3, R6, data_end), OPAQUE(R7, FRAME_LENGTH - 1),
		 ALU(BPF_ADD, R2, R7), IF(BPF_JLT, R2, R3, 2), RETURN(XDP_DROP), SET(R2, -1),
		 HELPER(xdp_adjust_tail), CONTEXT(R2, R6, data), ALU(BPF_ADD, R2, R7),
		 PUT(BPF_B, R2, 0, 1))},
	{"through data_end", REFUSED, "data_end",
	 PROGRAM(CONTEXT(R2, R6, data_end), PUT(BPF_B, R2, 0, 1))},
	{"a stale packet pointer", REFUSED, "before the frame was adjusted",
	 PROGRAM(CONTEXT(R7, R6, data), SET(R2, 8), HELPER(xdp_adjust_head), PUT(BPF_B, R7, 0, 1))},
	{"a stale pointer on the stack", REFUSED, "before the frame was adjusted",
	 PROGRAM(CONTEXT(R7, R6, data), STORE(BPF_DW, R10, -8, R7), SET(R2, 8),
		 HELPER(xdp_adjust_head), LOAD(BPF_DW, R7, R10, -8), PUT(BPF_B, R7, 0, 1))},
	{"above the stack", REFUSED, "outside its stack", PROGRAM(PUT(BPF_DW, R10, -4, 1))},
	{"below the stack", REFUSED, "outside its stack", PROGRAM(PUT(BPF_B, R10, -513, 1))},
	{"a wild stack index", ABORTED, "outside its stack",
	 PROGRAM(STACK(R2, -16), OPAQUE(R3, 5000), ALU(BPF_ADD, R2, R3), PUT(BPF_B, R2, 0, 1))},
	{"past a value", REFUSED, "outside a map value",
	 PROGRAM(FOUND(MAP_HASH), PUT(BPF_W, R0, VALUE_SIZE - 3, 1))},
	{"into the next value", ABORTED, "outside a map value",
	 PROGRAM(FOUND(MAP_ARRAY), OPAQUE(R3, VALUE_SIZE), ALU(BPF_ADD, R0, R3), PUT(BPF_B, R0, 0, 1))},
	{"before a variable", ABORTED, "outside a map value",
	 PROGRAM(VARIABLE(R2, MAP_GLOBALS, 8), OPAQUE(R3, -9), ALU(BPF_ADD, R2, R3), PUT(BPF_B, R2, 0, 1))},
	{"a constant", REFUSED, "read-only",
	 PROGRAM(VARIABLE(R2, MAP_CONSTANTS, 0), PUT(BPF_B, R2, 0, 9))},
	{"a constant on some paths", ABORTED, "not its own",
	 PROGRAM(VARIABLE(R2, MAP_CONSTANTS, 0), OPAQUE(R3, 1), IF_IMM(BPF_JEQ, R3, 1, 2),
		 VARIABLE(R2, MAP_GLOBALS, 0), PUT(BPF_B, R2, 0, 9))},
	{"updating the constants", REFUSED, "read-only map in a call of bpf_map_update_elem",
	 PROGRAM(MAP(R1, MAP_CONSTANTS), STACK(R2, -4), STACK(R3, -128), SET(R4, 0),
		 HELPER(map_update_elem))},
	{"a null value", ABORTED, "null pointer", PROGRAM(LOOK_UP(MAP_HASH, 9), PUT(BPF_B, R0, 0, 1))},
	{"a null value, moved on", ABORTED, "not its own",
	 PROGRAM(LOOK_UP(MAP_HASH, 9), ADD(R0, 8), IF_IMM(BPF_JEQ, R0, 0, 1), PUT(BPF_B, R0, 0, 1))},
	{"writing the context", REFUSED, "writes to its context", PROGRAM(PUT(BPF_W, R6, 4, 0))},
	{"past the context", REFUSED, "no field", PROGRAM(LOAD(BPF_W, R2, R6, 24))},
	{"half a context field", REFUSED, "no field", PROGRAM(LOAD(BPF_H, R2, R6, 0))},
	{"a wild context offset", ABORTED, "not its own",
	 PROGRAM(OPAQUE(R3, 24), ALU(BPF_ADD, R6, R3), LOAD(BPF_W, R2, R6, 0))},
	{"the egress port", REFUSED, "xdp/devmap", PROGRAM(CONTEXT(R2, R6, egress_ifindex))},
	{"an invented pointer", REFUSED, "number as a pointer",
	 PROGRAM(SET64(R2, 0x7fff00001000), LOAD(BPF_B, R2, R2, 0))},
	{"a pointer out of the frame", REFUSED, "number as a pointer",
	 PROGRAM(CONTEXT(R2, R6, data), LOAD(BPF_DW, R2, R2, 0), PUT(BPF_B, R2, 0, 1))},
	{"an invented pointer on some paths", ABORTED, "not its own",
	 PROGRAM(OPAQUE(R2, 4096), IF_IMM(BPF_JEQ, R2, 4096, 2), STACK(R2, -8), PUT(BPF_B, R2, 0, 1))},
	{"a spilled pointer, overwritten", ABORTED, "not its own",
	 PROGRAM(VARIABLE(R2, MAP_GLOBALS, 0), STORE(BPF_DW, R10, -8, R2), STACK(R2, -16),
		 OPAQUE(R3, 8), ALU_IMM(BPF_AND, R3, 8), ALU(BPF_ADD, R2, R3), PUT(BPF_DW, R2, 0, 64),
		 LOAD(BPF_DW, R2, R10, -8), PUT(BPF_B, R2, 0, 1))},
	{"into a map", REFUSED, "without a look-up", PROGRAM(MAP(R2, MAP_HASH), LOAD(BPF_DW, R2, R2, 0))},
	{"an invented map", ABORTED, "bad argument in a call of bpf_map_lookup_elem",
	 PROGRAM(OPAQUE(R1, 4096), IF_IMM(BPF_JEQ, R1, 4096, 2), MAP(R1, MAP_HASH), STACK(R2, -4),
		 HELPER(map_lookup_elem))},
	{"an invented program array", ABORTED, "no program array",
	 PROGRAM(OPAQUE(R2, 4096), IF_IMM(BPF_JEQ, R2, 4096, 2), MAP(R2, MAP_PROGRAMS), SET(R3, 0),
		 HELPER(tail_call))},
	{"a map of the wrong type", REFUSED, "wrong type",
	 PROGRAM(MAP(R2, MAP_HASH), SET(R3, 0), HELPER(tail_call))},
	{"a short key", REFUSED, "outside its stack in a call of bpf_map_lookup_elem",
	 PROGRAM(MAP(R1, MAP_HASH), STACK(R2, -2), HELPER(map_lookup_elem))},
	{"a short buffer", REFUSED, "outside its stack",
	 PROGRAM(SET(R2, 0), STACK(R3, -8), SET(R4, 9), HELPER(xdp_load_bytes))},
	{"a buffer that may be short", ABORTED, "bad argument",
	 PROGRAM(SET(R2, 0), VARIABLE(R3, MAP_GLOBALS, 0), OPAQUE(R4, VALUE_SIZE + 1),
		 HELPER(xdp_load_bytes))},
	{"no context", REFUSED, "context is due",
	 PROGRAM(STACK(R1, -64), SET(R2, 0), HELPER(xdp_adjust_head))},
	{"past a value that a walk visits", REFUSED, "outside a map value",
	 WALK(MAP_HASH, PUT(BPF_B, R3, VALUE_SIZE, 1))},
	{"a walk that changes the constants", REFUSED, "read-only",
	 WALK(MAP_CONSTANTS, PUT(BPF_B, R3, 0, 1))},
	{"a walk over a ring buffer", REFUSED, "wrong type in a call of bpf_for_each_map_elem",
	 WALK(MAP_RING, GOTO(0))},
	{"a walk in its own callback", REFUSED, "recursive",
	 WALK(MAP_HASH, WIDE(R2, BPF_PSEUDO_FUNC, -1, 0), HELPER(for_each_map_elem))},
	{"a misaligned atomic", ABORTED, "misaligned",
	 PROGRAM(VARIABLE(R2, MAP_GLOBALS, 1), SET(R3, 1), ATOMIC(BPF_W, BPF_ADD, R2, 0, R3))},
	{"past a record", REFUSED, "outside a ring buffer record", PROGRAM(RESERVED, PUT(BPF_B, R0, 16, 1))},
	{"a record after its end", ABORTED, "not its own",
	 PROGRAM(RESERVED, MOVE(R7, R0), MOVE(R1, R0), SET(R2, 0), HELPER(ringbuf_discard),
		 PUT(BPF_B, R7, 0, 1))},
	{"a record that a dynptr in another one ends", ABORTED, "not its own",
	 PROGRAM(RESERVED, MOVE(R7, R0), RESERVED, STORE(BPF_DW, R0, 0, R7), MOVE(R1, R0), SET(R2, 0),
		 HELPER(ringbuf_discard_dynptr), PUT(BPF_B, R7, 0, 1))},
	{"the header that the flag does not vouch for", ABORTED, "null pointer",
	 PROGRAM(TWO_HEADERS(1, 60), IF_IMM(BPF_JNE, R9, 6, 1), LOAD(BPF_B, R0, R8, 59),
		 IF_IMM(BPF_JNE, R9, 6, 1), LOAD(BPF_B, R0, R7, 0))},
	{"the other header's length", ABORTED, "outside the frame",
	 PROGRAM(TWO_HEADERS(0, 300), IF_IMM(BPF_JNE, R9, 6, 1), LOAD(BPF_B, R0, R8, 299),
		 IF_IMM(BPF_JNE, R9, 4, 1), LOAD(BPF_B, R0, R7, 299))},
	{"a flag that has changed", ABORTED, "null pointer",
	 PROGRAM(TWO_HEADERS(0, 60), OPAQUE(R2, 2), ALU(BPF_ADD, R9, R2), IF_IMM(BPF_JNE, R9, 6, 1),
		 LOAD(BPF_B, R0, R8, 0))},
	{"a flag that a later turn changes", ABORTED, "null pointer",
	 PROGRAM(TWO_HEADERS(0, 60), SET(R0, 0), IF_IMM(BPF_JNE, R9, 6, 1), LOAD(BPF_B, R0, R8, 0),
		 ADD(R9, 1), IF_IMM(BPF_JLT, R9, 8, -4))},
	{"a header from before the frame moved", ABORTED, "outside the frame",
	 PROGRAM(TWO_HEADERS(1, FRAME_LENGTH), MOVE(R1, R6), SET(R2, 8), HELPER(xdp_adjust_head),
		 IF_IMM(BPF_JNE, R9, 6, 1), LOAD(BPF_B, R0, R8, 0))},
	{"an unset register", REFUSED, "has not set", PROGRAM(MOVE(R2, R7))},
	{"an endless loop", ABORTED, "loops for too long", PROGRAM(GOTO(-1))},
	{"a loop that never gets there", ABORTED, "loops for too long",
	 PROGRAM(OPAQUE(R2, 1), ADD(R2, 2), IF_IMM(BPF_JNE, R2, 0, -2))},
	{"recursion", REFUSED, "recursive", INSNS(CALL(1), EXIT, CALL(-1), EXIT)},
	{"a jump out", REFUSED, "jumps out", PROGRAM(GOTO(9))},
	{"a jump into a wide load", REFUSED, "into an instruction", PROGRAM(GOTO(1), SET64(R2, 1))},
	{"no exit", REFUSED, "past the end", INSNS(SET(R0, 1))},
	{"writing r10", REFUSED, "r10", PROGRAM(ADD(R10, 8))},
	{"a legacy load", REFUSED, "legacy", PROGRAM(RAW(BPF_LD | BPF_ABS | BPF_B, 0, 0, 0, 0))},
	{"a helper of the kernel's", REFUSED, "bpf_sk_lookup_tcp", PROGRAM(HELPER(sk_lookup_tcp))},
	{"no such helper", REFUSED, "helper 9999", PROGRAM(RAW(OP_CALL, 0, 0, 0, 9999))},
};
/* clang-format on */

static void
check_aborts(const struct unsafe *program, struct xdp_code *code, char *message)
{
	struct outcome before = {.faulted = true};
	struct outcome after;

	if (code == NULL)
		fail_msg("%s: %s", program->name, xdpmd_last_error());
	world_reset(1);
	world_observe(&before);
	run_code(code, 1, &after);
	if (xdp_code_take_faults(code, message, XDP_ERROR_SIZE) != 1)
		fail_msg("%s: no fault", program->name);
	assert_true(after.faulted);
	assert_int_equal(after.verdict, XDP_ABORTED);
	assert_memory_equal(before.buffer, after.buffer, sizeof(after.buffer));
	assert_memory_equal(before.values, after.values, sizeof(after.values));
	assert_int_equal(world.run->reservation_count, 0);
}

static void
unsafe_programs_do_no_harm(void **state __rte_unused)
{
	for (size_t i = 0; i < ENGINE_COUNT * RTE_DIM(programs); i++) {
		const struct unsafe *program = &programs[i / ENGINE_COUNT];
		struct xdp_code *code =
			compile_insns(program->insns, program->count, i % ENGINE_COUNT);
		char message[XDP_ERROR_SIZE];

		if (program->fate == ABORTED)
			check_aborts(program, code, message);
		else if (code != NULL)
			fail_msg("%s: accepted", program->name);
		else
			xdp_printable(message, sizeof(message), xdpmd_last_error());
		if (strstr(message, program->reason) == NULL)
			fail_msg("%s: %s", program->name, message);
		xdp_code_put(code);
	}
}

static void
an_unwritten_stack_reads_as_zeros(void **state __rte_unused)
{
	struct xdp_code *code =
		compile_insns(PROGRAM(PUT(BPF_B, R10, -16, 0), LOAD(BPF_DW, R0, R10, -16),
				      OR_RETURN(BPF_JEQ, R0, 0), STACK(R2, -256), OPAQUE(R3, 40),
				      ALU_IMM(BPF_AND, R3, 63), ALU(BPF_ADD, R2, R3),
				      LOAD(BPF_B, R0, R2, 0), OR_RETURN(BPF_JEQ, R0, 0), SET(R2, 0),
				      STACK(R3, -512), SET(R4, 16), HELPER(xdp_store_bytes)),
			      ENGINE_JIT);
	struct outcome outcome;

	assert_non_null(code);
	run_code(code, 1, &outcome);
	assert_int_equal(outcome.verdict, XDP_PASS);
	assert_memory_equal(outcome.buffer + XDP_HEADROOM, (uint8_t[16]){0}, 16);
	xdp_code_put(code);
}

/* The key's cell is the last of a delay line, so it changes only once the loop has no bounds. */
static void
a_widened_key_keeps_its_check(void **state __rte_unused)
{
	static struct program program;
	const int words = 70;
	struct outcome outcome;

	EMIT(&program, SET(R6, 0));
	for (int word = 1; word <= words; word++)
		EMIT(&program, PUT(BPF_W, R10, -4 * word, 0));
	EMIT(&program, IF_IMM(BPF_JGE, R6, 100, 2 * words + 1));
	for (int word = words; word > 1; word--)
		EMIT(&program, LOAD(BPF_W, R1, R10, -4 * (word - 1)),
		     STORE(BPF_W, R10, -4 * word, R1));
	EMIT(&program, PUT(BPF_W, R10, -4, VALUE_KEYS), ADD(R6, 1), GOTO(-2 * words - 2),
	     LOAD(BPF_W, R1, R10, -4 * words), SET64(R2, (UINT64_C(1) << 32) + 1),
	     IF(BPF_JLE, R1, R2, 2), RETURN(XDP_TX), STACK(R2, -4 * words), MAP(R1, MAP_ARRAY),
	     HELPER(map_lookup_elem), OR_RETURN(BPF_JEQ, R0, 0), RETURN(XDP_PASS));

	struct xdp_code *code = compile_insns(program.insns, program.count, ENGINE_JIT);

	assert_non_null(code);
	run_code(code, 1, &outcome);
	assert_int_equal(outcome.verdict, XDP_PASS);
	xdp_code_put(code);
}

static void
messages_quote_the_source(void **state __rte_unused)
{
	static const struct xdp_line lines[] = {{0, 7, "a.c", "x = 1;"},
						{2, 8, "a\n.c", "\t p[999] = 1;"},
						{3, 9, "a.c", "return"}};
	struct xdp_source source = {"test", PROGRAM(CONTEXT(R2, R6, data), PUT(BPF_B, R2, 999, 1)),
				    .lines = lines, .line_count = RTE_DIM(lines)};
	struct xdp_code *code = xdp_compile(&source);
	char message[XDP_ERROR_SIZE];
	struct outcome outcome;

	assert_non_null(code);
	run_code(code, 1, &outcome);
	run_code(code, 2, &outcome);
	assert_int_equal(xdp_code_take_faults(code, message, sizeof(message)), 2);
	assert_string_equal(message,
			    "a\\x0a.c:8: the program reaches outside the frame: `p[999] = 1;`");
	assert_int_equal(xdp_code_take_faults(code, message, sizeof(message)), 0);
	xdp_code_put(code);
}

int
test_unsafe(void)
{
	static const struct CMUnitTest tests[] = {
		cmocka_unit_test(unsafe_programs_do_no_harm),
		cmocka_unit_test(an_unwritten_stack_reads_as_zeros),
		cmocka_unit_test(a_widened_key_keeps_its_check),
		cmocka_unit_test(messages_quote_the_source),
	};

	return cmocka_run_group_tests_name("unsafe programs", tests, world_set_up, world_tear_down);
}
