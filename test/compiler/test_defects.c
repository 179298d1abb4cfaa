/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * A minimal reproducer for each defect of librte_bpf that xdpmd works around (doc/librte-bpf.md).
 * Each must give the right result through xdpmd. Each is also given to librte_bpf as it is, in a
 * child process: when that gives the right result too, the test says so and skips.
 */

#include <signal.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include <rte_bpf.h>
#include <rte_log.h>

#include "compiler/program.h"
#include "compiler/tests.h"
#include "xdp/base/helper.h"
#include "xdp/compiler/lower/x86_sizes.h"

enum where {
	X86_JIT,
	ARM64_JIT,
	INTERPRETER
};

#if defined(__x86_64__)
static const enum where this_jit = X86_JIT;
#elif defined(__aarch64__)
static const enum where this_jit = ARM64_JIT;
#else
static const enum where this_jit = INTERPRETER;
#endif

/* Each program starts with 0 in r1, a value that neither validator nor verifier knows. */
struct defect {
	const char *name;
	enum where where;
	uint32_t result;
	const struct bpf_insn *insns;
	size_t count;
};

#define LATE(reg, value) MOVE(reg, R1), ADD(reg, value)
#define UPPER_HALF ALU_IMM(BPF_RSH, R0, 32), EXIT
#define FIVE_ADDS ADD(R0, 1), ADD(R0, 1), ADD(R0, 1), ADD(R0, 1), ADD(R0, 1)
#define THIRTY_ADDS FIVE_ADDS, FIVE_ADDS, FIVE_ADDS, FIVE_ADDS, FIVE_ADDS, FIVE_ADDS

/* clang-format off */
static const struct defect defects[] = {
	{"division by zero ends the program", INTERPRETER, 7,
	 INSNS(LATE(R0, 5), ALU(BPF_DIV, R0, R1), ADD(R0, 7), EXIT)},
	{"a guarded zero divisor is refused", INTERPRETER, 5,
	 INSNS(SET(R0, 5), SET(R2, 0), IF_IMM(BPF_JEQ, R2, 0, 1), ALU(BPF_DIV, R0, R2), EXIT)},
	{"the validator divides 2^63 by -1", X86_JIT, 0,
	 INSNS(SET64(R0, INT64_MIN), ALU_IMM(BPF_DIV, R0, -1), EXIT)},
	{"32-bit division clears the upper half of r0", X86_JIT, UINT32_MAX,
	 INSNS(LATE(R0, -1), LATE(R2, 6), LATE(R4, 3), ALU32(BPF_DIV, R2, R4), UPPER_HALF)},
	{"r0 divided by itself", X86_JIT, 1, INSNS(LATE(R0, 5), ALU(BPF_DIV, R0, R0), EXIT)},
	{"a register shifted by itself", X86_JIT, 24,
	 INSNS(LATE(R4, 0), LATE(R2, 3), ALU(BPF_LSH, R2, R2), MOVE(R0, R2), EXIT)},
	{"jset with a short immediate", X86_JIT, 1,
	 INSNS(LATE(R2, 1), SET(R0, 1), IF_IMM(BPF_JSET, R2, 1, 1), ADD(R0, 1), EXIT)},
	{"a shift by 129", X86_JIT, 6, INSNS(LATE(R0, 3), ALU_IMM(BPF_LSH, R0, 129), EXIT)},
	{"a shift by 65 gets no code", ARM64_JIT, 6,
	 INSNS(LATE(R0, 3), ALU_IMM(BPF_LSH, R0, 65), EXIT)},
	{"a byte store of r10", X86_JIT, 0,
	 INSNS(LATE(R4, 0x100), MOVE(R2, R10), STORE(BPF_B, R10, -8, R10), STORE(BPF_B, R10, -16, R2),
	       LOAD(BPF_B, R0, R10, -8), LOAD(BPF_B, R2, R10, -16), ALU(BPF_XOR, R0, R2), EXIT)},
	{"be32 keeps the upper half", ARM64_JIT, 0,
	 INSNS(LATE(R0, -1), RAW(BPF_ALU | BPF_END | BPF_TO_BE, R0, 0, 0, 32), UPPER_HALF)},
	{"le32 keeps the upper half", INTERPRETER, 0,
	 INSNS(LATE(R0, -1), RAW(BPF_ALU | BPF_END | BPF_TO_LE, R0, 0, 0, 32), UPPER_HALF)},
	{"a second exit 127 bytes after the first", X86_JIT, 30,
	 INSNS(SET(R0, 0), IF_IMM(BPF_JEQ, R1, 0, 1), EXIT, THIRTY_ADDS, MOVE(R2, R1), MOVE(R2, R1), EXIT)},
	{"sizing stops while offsets still move", X86_JIT, 0,
	 INSNS(MOVE(R6, R1), MOVE(R7, R1), MOVE(R0, R1), IF_IMM(BPF_JEQ, R1, 0, 31), THIRTY_ADDS,
	       ADD(R0, 1), IF_IMM(BPF_JEQ, R1, 0, 0), GOTO(0), GOTO(0), EXIT)},
};
/* clang-format on */

static bool
stock_gives(uint32_t result, enum where where, const struct bpf_insn *insns, size_t count,
	    const struct rte_bpf_xsym *symbol)
{
	const struct rte_bpf_prm prm = {(const struct ebpf_insn *)insns,
					count,
					symbol,
					symbol != NULL,
					{RTE_BPF_ARG_RAW, 8}};
	pid_t child = fork();
	int status;

	assert_true(child >= 0);
	if (child == 0) {
		static const int crashes[] = {SIGSEGV, SIGILL, SIGFPE, SIGBUS, SIGTRAP};
		struct rte_bpf_jit jit;

		for (size_t i = 0; i < RTE_DIM(crashes); i++)
			signal(crashes[i], _exit);
		alarm(10);
		rte_log_set_global_level(RTE_LOG_EMERG);

		struct rte_bpf *bpf = rte_bpf_load(&prm);

		if (bpf == NULL || rte_bpf_get_jit(bpf, &jit) != 0 ||
		    (where != INTERPRETER && jit.func == NULL))
			_exit(1);
		_exit((uint32_t)(where == INTERPRETER ? rte_bpf_exec(bpf, NULL) : jit.func(NULL)) !=
		      result);
	}
	assert_int_equal(waitpid(child, &status, 0), child);
	return status == 0;
}

#define MENDED "this librte_bpf does not have the defect"

static void
check_defect(void **state)
{
	static struct program program;
	const struct defect *defect = *state;

	program.count = 0;
	EMIT(&program, CONTEXT(R1, R1, rx_queue_index));
	program_append(&program, defect->insns, defect->count);
	for (int engine = 0; engine < ENGINE_COUNT; engine++) {
		struct xdp_code *code = compile_insns(program.insns, program.count, engine);
		struct outcome outcome;

		assert_non_null(code);
		run_code(code, 1, &outcome);
		assert_false(outcome.faulted);
		assert_int_equal(outcome.verdict, defect->result);
		xdp_code_put(code);
	}
	if ((defect->where == INTERPRETER || defect->where == this_jit) &&
	    stock_gives(defect->result, defect->where, defect->insns, defect->count, NULL))
		skip_because(MENDED);
}

static void
both_jump_defects_are_foreseen(void **state __rte_unused)
{
	const struct defect *defect = &defects[RTE_DIM(defects) - 1];
	struct insns list = {0};

	for (size_t i = 0; i < defect->count; i++) {
		const struct bpf_insn *raw = &defect->insns[i];

		insns_add(&list, (struct insn){.code = raw->code,
					       .dst = raw->dst_reg,
					       .src = raw->src_reg,
					       .imm = raw->imm,
					       .target = i + 1 + raw->off});
	}
	assert_int_equal(x86_foresee(&list, list.count, false), 0);

	/* Additions, the exit, and a jump back over 125 bytes and then over 128. */
	list.count = 0;
	for (int i = 0; i < 31; i++)
		insns_add(&list, insn_alu_imm(BPF_ALU64 | BPF_ADD, R0, 1));
	insns_add(&list, (struct insn){.code = OP_EXIT});
	insns_add(&list, insn_jump(0));
	assert_int_equal(x86_foresee(&list, list.count, false), 127);
	list.at[list.count - 1] = insn_alu(MOV64, R2, R1);
	insns_add(&list, insn_jump(0));
	assert_int_equal(x86_foresee(&list, list.count, false), 0);
	insns_free(&list);
}

static uint64_t
misalignment(uint64_t r1 __rte_unused, uint64_t r2 __rte_unused, uint64_t r3 __rte_unused,
	     uint64_t r4 __rte_unused, uint64_t r5 __rte_unused)
{
	_Alignas(16) char probe;
	volatile uintptr_t address = (uintptr_t)&probe;

	return address % 16;
}

static XDP_HELPER(misalignment_in_a_helper)
{
	return misalignment(r1, r2, r3, r4, r5);
}

static void
calls_misalign_the_stack(void **state __rte_unused)
{
	static const struct bpf_insn insns[] = {RAW(OP_CALL, 0, 0, 0, 0), EXIT};
	struct rte_bpf_xsym symbol = {
		"probe", RTE_BPF_XTYPE_FUNC,
		.func = {misalignment_in_a_helper, .ret = {RTE_BPF_ARG_RAW, 8}}};

	if (this_jit != X86_JIT)
		skip_because("only the x86 JIT has the defect");
	assert_true(stock_gives(0, X86_JIT, insns, RTE_DIM(insns), &symbol));
	symbol.func.val = misalignment;
	if (stock_gives(0, X86_JIT, insns, RTE_DIM(insns), &symbol))
		skip_because(MENDED);
}

int
test_defects(void)
{
	struct CMUnitTest tests[2 + RTE_DIM(defects)] = {
		cmocka_unit_test(both_jump_defects_are_foreseen),
		cmocka_unit_test(calls_misalign_the_stack),
	};

	for (size_t i = 0; i < RTE_DIM(defects); i++)
		tests[2 + i] = (struct CMUnitTest){defects[i].name, check_defect,
						   .initial_state = (void *)(uintptr_t)&defects[i]};
	return cmocka_run_group_tests_name("librte_bpf's defects", tests, world_set_up,
					   world_tear_down);
}
