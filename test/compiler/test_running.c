/* SPDX-License-Identifier: BSD-3-Clause */

/* Runs that take long, and maps that the control side removes during one. */

#include <pthread.h>
#include <sched.h>

#include "compiler/program.h"
#include "compiler/tests.h"
#include "xdp/base/clock.h"
#include "xdp/base/cpu.h"
#include "xdp/compiler/compile.h"
#include "xdp/maps/map.h"
#include "xdp/vm/checks.h"
#include "xdp/vm/execute.h"

#define LARGE_SIZE (32 << 20)
#define SPARSE_ENTRIES (4 << 20)
#define LAST_KEY (SPARSE_ENTRIES - 1)
#define PATIENCE_SECONDS 10

enum {
	MAP_LARGE,
	MAP_SPARSE,
	MAP_OUTER,
	MAP_INNER,
	OWN_MAP_COUNT
};

static struct xdpmd_map *maps[OWN_MAP_COUNT];

static int
set_up(void **state)
{
	static const struct xdp_map_attr attrs[OWN_MAP_COUNT] = {
		[MAP_LARGE] = {BPF_MAP_TYPE_ARRAY, 4, LARGE_SIZE, 1},
		[MAP_SPARSE] = {BPF_MAP_TYPE_HASH, 4, 8, SPARSE_ENTRIES},
		[MAP_OUTER] = {BPF_MAP_TYPE_ARRAY_OF_MAPS, 4, 4, SPARSE_ENTRIES},
		[MAP_INNER] = {BPF_MAP_TYPE_ARRAY, 4, 8, 1},
	};

	for (int i = 0; i < OWN_MAP_COUNT; i++) {
		maps[i] = xdp_map_new("map", &attrs[i]);
		assert_non_null(maps[i]);
		if (i == MAP_OUTER)
			maps[i]->inner = xdp_map_new("template", &attrs[MAP_INNER]);
		assert_ok(xdp_map_create(maps[i]));
	}
	assert_ok(xdpmd_map_update_inner(maps[MAP_OUTER], &(uint32_t){LAST_KEY}, maps[MAP_INNER]));
	return world_set_up(state);
}

static int
tear_down(void **state)
{
	for (int i = 0; i < OWN_MAP_COUNT; i++)
		xdp_map_unuse(maps[i]);
	return world_tear_down(state);
}

static struct xdp_code *
compile(const struct bpf_insn *insns, size_t count)
{
	struct xdp_code *code =
		xdp_compile(&(struct xdp_source){"test", insns, count, .maps = maps,
						 .map_count = OWN_MAP_COUNT, .merge_paths = true});

	if (code == NULL)
		fail_msg("%s", xdpmd_last_error());
	return code;
}

static void
assert_ends(uint32_t verdict, const struct bpf_insn *insns, size_t count)
{
	struct xdp_code *code = compile(insns, count);
	uint64_t start = xdp_clock_ns(CLOCK_THREAD_CPUTIME_ID);
	char message[XDP_ERROR_SIZE];
	struct outcome outcome;

	run_code(code, 1, &outcome);
	assert_true(xdp_clock_ns(CLOCK_THREAD_CPUTIME_ID) - start <
		    PATIENCE_SECONDS * XDP_NS_PER_SECOND);
	assert_int_equal(outcome.verdict, verdict);
	if (xdp_code_take_faults(code, message, sizeof(message)) > 0)
		assert_non_null(strstr(message, "for too long"));
	xdp_code_put(code);
}

/* clang-format off */
#define LARGE_COPY \
	MAP(R1, MAP_LARGE), STACK(R2, -4), VARIABLE(R3, MAP_LARGE, 0), SET(R4, 0), \
	HELPER(map_update_elem)

/* Leaves in r7 the inner map's value, as a pointer that only a search can vouch for. */
#define INNER_VALUE \
	LOOK_UP(MAP_OUTER, LAST_KEY), OR_RETURN(BPF_JNE, R0, 0), MOVE(R1, R0), STACK(R2, -8), \
	HELPER(map_lookup_elem), OR_RETURN(BPF_JNE, R0, 0), MOVE(R7, R0), OPAQUE(R2, 1), \
	IF_IMM(BPF_JEQ, R2, 1, 2), STACK(R7, -16)
/* clang-format on */

static void
slow_copies_end_without_a_loop(void **state __rte_unused)
{
	static struct program program;

	for (int i = 0; i < 4000; i++)
		EMIT(&program, LARGE_COPY);
	EMIT(&program, RETURN(XDP_PASS));
	assert_ends(XDP_ABORTED, program.insns, program.count);
}

static void
slow_walks_end(void **state __rte_unused)
{
	assert_ends(XDP_ABORTED,
		    INSNS(MAP(R1, MAP_SPARSE), WIDE(R2, BPF_PSEUDO_FUNC, 5, 0), SET(R3, 0),
			  SET(R4, 0), HELPER(for_each_map_elem), GOTO(-8), RETURN(0)));
}

static void
slow_checks_end(void **state __rte_unused)
{
	assert_ends(XDP_ABORTED, PROGRAM(INNER_VALUE, PUT(BPF_B, R7, 0, 1), GOTO(-2)));
}

static void
slow_sums_end(void **state __rte_unused)
{
	assert_ends(XDP_ABORTED, PROGRAM(RAW(BPF_JMP | BPF_JCOND, 0, 0, 0, 0),
					 VARIABLE(R1, MAP_LARGE, 0), SET(R2, 16384), MOVE(R3, R1),
					 MOVE(R4, R2), SET(R5, 0), HELPER(csum_diff), GOTO(-8)));
}

static void
slow_strings_take_one_search(void **state __rte_unused)
{
	memset(maps[MAP_LARGE]->values, 'a', LARGE_SIZE);
	/* The outer map is named first, so each search goes through it. */
	assert_ends(XDP_PASS,
		    PROGRAM(LOOK_UP(MAP_OUTER, 0), VARIABLE(R1, MAP_LARGE, 0), SET(R2, 1 << 20),
			    MOVE(R3, R1), HELPER(strncmp), VARIABLE(R1, MAP_LARGE, 0),
			    SET(R2, 1 << 20), MOVE(R3, R1), HELPER(probe_read_kernel_str),
			    OR_RETURN(BPF_JEQ, R0, 1 << 20)));
}

static void
a_tail_call_keeps_the_larger_budget(void **state __rte_unused)
{
	/* Each turn is charged for the long stretch that it skips. */
	static struct program program;
	const int stretch = 2000;
	struct xdp_code *callee = compile_insns(
		PROGRAM(OPAQUE(R2, 1000), ADD(R2, -1), IF_IMM(BPF_JNE, R2, 0, -2)), ENGINE_JIT);
	struct outcome outcome;

	EMIT(&program, MOVE(R6, R1), OPAQUE(R7, 1 << 16), OPAQUE(R8, 1),
	     RAW(BPF_JMP | BPF_JCOND, 0, 0, 0, 0), IF_IMM(BPF_JEQ, R8, 1, stretch));
	for (int i = 0; i < stretch; i++)
		EMIT(&program, STORE(BPF_DW, R10, -8, R7));
	EMIT(&program, ADD(R7, -1), IF_IMM(BPF_JNE, R7, 0, -stretch - 3), MOVE(R1, R6),
	     MAP(R2, MAP_PROGRAMS), SET(R3, 0), HELPER(tail_call), RETURN(XDP_DROP));

	struct xdp_code *caller = compile_insns(program.insns, program.count, ENGINE_JIT);

	assert_non_null(caller);
	assert_ok(xdp_map_update_code(world.maps[MAP_PROGRAMS], &(uint32_t){0}, NULL, callee));
	run_code(caller, 1, &outcome);
	assert_int_equal(outcome.verdict, XDP_PASS);
	xdp_code_put(caller);
	xdp_code_put(callee);
}

static void *
remove_inner(void *result)
{
	*(int *)result = xdpmd_map_delete(maps[MAP_OUTER], &(uint32_t){LAST_KEY});
	return NULL;
}

static void
a_removed_inner_map_lasts_until_the_run_ends(void **state __rte_unused)
{
	struct xdp_code *code = compile(PROGRAM(INNER_VALUE, PUT(BPF_B, R7, 0, 1)));
	uintptr_t inner = (uintptr_t)maps[MAP_INNER];
	struct outcome outcome;
	pthread_t thread;
	int result;

	/* Staying inside stands for a run that goes on. */
	xdp_cpu_enter();
	run_code(code, 1, &outcome);
	assert_ok(pthread_create(&thread, NULL, remove_inner, &result));
	while (xdp_map_inner(maps[MAP_OUTER], &(uint32_t){LAST_KEY}) != NULL)
		sched_yield();

	bool owns_map = xdp_code_owns_map(code, inner);
	bool owns_value = xdp_run_owns(world.run, (uintptr_t)maps[MAP_INNER]->values, 8, true);

	xdp_cpu_leave(world.run);
	assert_ok(pthread_join(thread, NULL));
	assert_ok(result);
	assert_int_equal(outcome.verdict, XDP_PASS);
	assert_true(owns_map);
	assert_true(owns_value);
	assert_false(xdp_code_owns_map(code, inner));
	xdp_code_put(code);
}

static void
a_function_may_return_a_callback(void **state __rte_unused)
{
	/* The verdict is the number of turns. */
	/* clang-format off */
	assert_ends(XDP_PASS, INSNS(
		CALL(6), SET(R1, XDP_PASS), MOVE(R2, R0), SET(R3, 0), SET(R4, 0), HELPER(loop),
		EXIT,
		WIDE(R0, BPF_PSEUDO_FUNC, 2, 0), EXIT,
		RETURN(0)));
	/* clang-format on */
}

/* The verifier cannot tell which field this reads, so the check at run time picks it. */
static void
a_checked_read_of_the_ifindex_sees_twins_too(void **state __rte_unused)
{
	struct xdp_source source =
		source_of(INSNS(CONTEXT(R2, R1, rx_queue_index), ALU_IMM(BPF_AND, R2, 4),
				ALU(BPF_ADD, R1, R2), CONTEXT(R0, R1, ingress_ifindex), EXIT),
			  ENGINE_JIT);
	struct outcome outcome;

	world.run->ingress.twin = XDP_TX;
	for (int sees_twins = 0; sees_twins < 2; sees_twins++) {
		source.sees_twins = sees_twins;

		struct xdp_code *code = xdp_compile(&source);

		assert_non_null(code);
		assert_int_equal(code->report.checked_accesses, 1);
		run_code(code, 1, &outcome);
		assert_int_equal(outcome.verdict, sees_twins ? XDP_TX : 1);
		xdp_code_put(code);
	}
}

int
test_running(void)
{
	static const struct CMUnitTest tests[] = {
		cmocka_unit_test(slow_copies_end_without_a_loop),
		cmocka_unit_test(slow_walks_end),
		cmocka_unit_test(slow_checks_end),
		cmocka_unit_test(slow_sums_end),
		cmocka_unit_test(slow_strings_take_one_search),
		cmocka_unit_test(a_tail_call_keeps_the_larger_budget),
		cmocka_unit_test(a_removed_inner_map_lasts_until_the_run_ends),
		cmocka_unit_test(a_function_may_return_a_callback),
		cmocka_unit_test(a_checked_read_of_the_ifindex_sees_twins_too),
	};

	return cmocka_run_group_tests_name("running", tests, set_up, tear_down);
}
