/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * A minimal reproducer for each defect of librte_bpf that xdpmd works around (doc/librte-bpf.md).
 * Each must give the right result through xdpmd. Given to librte_bpf as it is, it must show the
 * defect's own symptom, or else the right result, in which case the test says so and skips.
 */

#include <signal.h>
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

/* What may come of a program instead of a 32-bit result. */
#define REFUSED (-1)
#define NO_CODE (-2)
#define KILLED(signal) (-2 - (signal))

/* Each program starts with 0 in r1, a value that neither validator nor verifier knows. */
struct defect {
	const char *name;
	enum where where;
	uint32_t result;
	int64_t symptom;
	const struct bpf_insn *insns;
	size_t count;
};

/* The instruction that provokes a defect, and a harmless one that the control has in its place. */
#define EITHER(trigger, harmless) RAW(OP_EITHER, 0, 0, 0, 0), trigger, harmless
#define OP_EITHER 0xff
#define LATE(reg, value) MOVE(reg, R1), ADD(reg, value)
#define UPPER_HALF ALU_IMM(BPF_RSH, R0, 32), EXIT
#define TO(order, bits) RAW(BPF_ALU | BPF_END | BPF_TO_##order, R0, 0, 0, bits)
#define FIVE_ADDS ADD(R0, 1), ADD(R0, 1), ADD(R0, 1), ADD(R0, 1), ADD(R0, 1)
#define THIRTY_ADDS FIVE_ADDS, FIVE_ADDS, FIVE_ADDS, FIVE_ADDS, FIVE_ADDS, FIVE_ADDS

/* clang-format off */
static const struct defect defects[] = {
	{"division by zero ends the program", INTERPRETER, 7, 0,
	 INSNS(LATE(R0, 5), LATE(R2, 6), EITHER(ALU(BPF_DIV, R0, R1), ALU(BPF_DIV, R0, R2)), ADD(R0, 7), EXIT)},
	{"a guarded zero divisor is refused", INTERPRETER, 5, REFUSED,
	 INSNS(SET(R0, 5), EITHER(SET(R2, 0), MOVE(R2, R1)), IF_IMM(BPF_JEQ, R2, 0, 1), ALU(BPF_DIV, R0, R2), EXIT)},
	{"the validator divides 2^63 by -1", X86_JIT, 0, KILLED(SIGFPE),
	 INSNS(SET64(R0, INT64_MIN), EITHER(ALU_IMM(BPF_DIV, R0, -1), ALU_IMM(BPF_DIV, R0, -2)), EXIT)},
	{"32-bit division clears the upper half of r0", X86_JIT, UINT32_MAX, 0,
	 INSNS(LATE(R0, -1), LATE(R2, 6), LATE(R4, 3), EITHER(ALU32(BPF_DIV, R2, R4), ALU(BPF_DIV, R2, R4)),
	       UPPER_HALF)},
	/* The divisor is really what r0 held at the last multiplication. */
	{"r0 divided by itself", X86_JIT, 1, 5,
	 INSNS(LATE(R0, 2), LATE(R2, 5), ALU(BPF_MUL, R2, R0), MOVE(R0, R2),
	       EITHER(ALU(BPF_DIV, R0, R0), ALU(BPF_DIV, R0, R2)), EXIT)},
	{"a register shifted by itself", X86_JIT, 24, 3,
	 INSNS(LATE(R4, 0), LATE(R0, 3), LATE(R2, 3), EITHER(ALU(BPF_LSH, R0, R0), ALU(BPF_LSH, R0, R2)), EXIT)},
	{"jset with a short immediate", X86_JIT, 1, 2,
	 INSNS(LATE(R2, 1), SET(R0, 1), EITHER(IF_IMM(BPF_JSET, R2, 1, 1), IF_IMM(BPF_JSET, R2, 0x101, 1)),
	       ADD(R0, 1), EXIT)},
	{"a shift by 129", X86_JIT, 6, KILLED(SIGSEGV),
	 INSNS(LATE(R0, 3), EITHER(ALU_IMM(BPF_LSH, R0, 129), ALU_IMM(BPF_LSH, R0, 1)), EXIT)},
	{"a shift by 65 gets no code", ARM64_JIT, 6, NO_CODE,
	 INSNS(LATE(R0, 3), EITHER(ALU_IMM(BPF_LSH, R0, 65), ALU_IMM(BPF_LSH, R0, 1)), EXIT)},
	{"a byte store of r10", X86_JIT, 0, 5,
	 INSNS(LATE(R4, 0x500), MOVE(R2, R10), EITHER(STORE(BPF_B, R10, -8, R10), STORE(BPF_B, R10, -8, R2)),
	       STORE(BPF_B, R10, -16, R2), LOAD(BPF_B, R0, R10, -8), LOAD(BPF_B, R2, R10, -16),
	       IF(BPF_JNE, R0, R2, 1), SET(R0, 0), EXIT)},
	{"be32 keeps the upper half", ARM64_JIT, 0, UINT32_MAX,
	 INSNS(LATE(R0, -1), EITHER(TO(BE, 32), TO(BE, 16)), UPPER_HALF)},
	{"le32 keeps the upper half", INTERPRETER, 0, UINT32_MAX,
	 INSNS(LATE(R0, -1), EITHER(TO(LE, 32), ALU32(BPF_MOV, R0, R0)), UPPER_HALF)},
	{"a second exit 127 bytes after the first", X86_JIT, 30, KILLED(SIGSEGV),
	 INSNS(SET(R0, 0), IF_IMM(BPF_JEQ, R1, 0, 1), EXIT, THIRTY_ADDS, MOVE(R2, R1),
	       EITHER(MOVE(R2, R1), MOVE(R2, R2)), EXIT)},
	{"sizing stops while offsets still move", X86_JIT, 0, KILLED(SIGSEGV),
	 INSNS(MOVE(R6, R1), MOVE(R7, R1), MOVE(R0, R1), IF_IMM(BPF_JEQ, R1, 0, 31), THIRTY_ADDS,
	       ADD(R0, 1), IF_IMM(BPF_JEQ, R1, 0, 0), GOTO(0), EITHER(GOTO(0), MOVE(R2, R1)), EXIT)},
};
/* clang-format on */

static struct program program;

static void
append(const struct defect *defect, bool control)
{
	for (const struct bpf_insn *at = defect->insns; at < defect->insns + defect->count; at++) {
		program_append(&program, at->code == OP_EITHER ? at + 1 + control : at, 1);
		at += at->code == OP_EITHER ? 2 : 0;
	}
}

static int64_t
load_and_run(enum where where, const struct rte_bpf_xsym *symbol)
{
	const struct ebpf_insn *at = (const struct ebpf_insn *)program.insns;
	struct rte_bpf_prm prm = {at, program.count, symbol, symbol != NULL, {RTE_BPF_ARG_RAW, 8}};
	struct rte_bpf *bpf = rte_bpf_load(&prm);
	struct rte_bpf_jit jit;

	if (bpf == NULL)
		return REFUSED;
	if (where == INTERPRETER)
		return (uint32_t)rte_bpf_exec(bpf, NULL);
	if (rte_bpf_get_jit(bpf, &jit) != 0 || jit.func == NULL)
		return NO_CODE;
	return (uint32_t)jit.func(NULL);
}

/* What librte_bpf alone makes of a reproducer or its control, in a process that may crash. */
static int64_t
stock_outcome(const struct defect *defect, bool control, const struct rte_bpf_xsym *symbol)
{
	int64_t outcome;
	int ends[2];
	int status;

	program.count = 0;
	append(defect, control);
	assert_int_equal(pipe(ends), 0);
	if (fork() == 0) {
		static const int crashes[] = {SIGSEGV, SIGILL, SIGFPE, SIGBUS, SIGTRAP, SIGALRM};

		for (size_t i = 0; i < RTE_DIM(crashes); i++)
			signal(crashes[i], _exit);
		alarm(10);
		rte_log_set_global_level(RTE_LOG_EMERG);
		outcome = load_and_run(defect->where, symbol);
		_exit(write(ends[1], &outcome, sizeof(outcome)) < 0);
	}
	close(ends[1]);
	assert_true(wait(&status) > 0);
	if (read(ends[0], &outcome, sizeof(outcome)) != sizeof(outcome))
		outcome = KILLED(WIFEXITED(status) ? WEXITSTATUS(status) : WTERMSIG(status));
	close(ends[0]);
	return outcome;
}

static void
assert_symptom(const struct defect *defect, int64_t outcome)
{
	if (outcome == defect->result)
		skip_because("this librte_bpf does not have the defect");
	assert_int_equal(outcome, defect->symptom);
}

static void
check_defect(void **state)
{
	const struct defect *defect = *state;

	program.count = 0;
	EMIT(&program, CONTEXT(R1, R1, rx_queue_index));
	append(defect, false);
	for (int engine = 0; engine < ENGINE_COUNT; engine++) {
		struct xdp_code *code = compile_insns(program.insns, program.count, engine);
		struct outcome outcome;

		assert_non_null(code);
		run_code(code, 1, &outcome);
		assert_false(outcome.faulted);
		assert_int_equal(outcome.verdict, defect->result);
		xdp_code_put(code);
	}
	if (defect->where != INTERPRETER && defect->where != this_jit)
		return;
	assert_int_equal(stock_outcome(defect, true, NULL), defect->result);
	assert_symptom(defect, stock_outcome(defect, false, NULL));
}

static void
both_jump_defects_are_foreseen(void **state __rte_unused)
{
	struct insns list = {0};

	program.count = 0;
	append(&defects[RTE_DIM(defects) - 1], false);
	for (size_t i = 0; i < program.count; i++) {
		struct insn insn = insn_from_bpf(&program.insns[i]);

		insn.target = i + 1 + insn.off;
		insns_add(&list, insn);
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
	const struct defect call = {"", X86_JIT, 0, 8, INSNS(RAW(OP_CALL, 0, 0, 0, 0), EXIT)};
	struct rte_bpf_xsym symbol = {
		"probe", RTE_BPF_XTYPE_FUNC,
		.func = {misalignment_in_a_helper, .ret = {RTE_BPF_ARG_RAW, 8}}};

	if (this_jit != X86_JIT)
		skip_because("only the x86 JIT has the defect");
	assert_int_equal(stock_outcome(&call, true, &symbol), call.result);
	symbol.func.val = misalignment;
	assert_symptom(&call, stock_outcome(&call, false, &symbol));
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
