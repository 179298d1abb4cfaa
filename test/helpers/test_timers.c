/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * Timers that come due, with the programs of timers.bpf.c. Callbacks run in the order of their
 * times, so a timer is known not to fire once a later one has.
 */

#include <dirent.h>
#include <errno.h>
#include <stdio.h>
#include <unistd.h>

#include "../bpf/timers.h"
#include "support/check.h"
#include "xdp/base/clock.h"
#include "xdp/base/cpu.h"
#include "xdp/base/error.h"
#include "xdp/loader/loader.h"
#include "xdp/registry/registry.h"
#include "xdp/registry/witnesses.h"
#include "xdp/vm/execute.h"
#include "xdp/vm/test_run.h"

#define MILLISECOND UINT64_C(1000000)
#define HOUR (3600 * XDP_NS_PER_SECOND)
#define PATIENCE (60 * XDP_NS_PER_SECOND)
#define LAST_KEY (TIMED_ENTRIES - 1)

#define AWAIT(condition)                                                                           \
	for (uint64_t deadline = now() + PATIENCE; !(condition); usleep(200))                      \
	assert_true(now() < deadline)

static bool interpret;
static struct xdpmd_object *object;
static struct xdpmd_map *tally_map;

static uint64_t
now(void)
{
	return xdp_clock_ns(CLOCK_MONOTONIC);
}

static struct xdpmd_map *
map_named(const char *name)
{
	struct xdpmd_map *map = xdpmd_object_find_map(object, name);

	assert_non_null(map);
	return map;
}

static int
open_object(void **state __rte_unused)
{
	object = xdpmd_object_open(built("test/bpf/timers.bpf.o"));
	if (object == NULL)
		return -1;
	if (interpret)
		xdp_object_interpret(object);
	tally_map = xdp_map_use(map_named("tally"));
	return 0;
}

static int
close_object(void **state __rte_unused)
{
	xdpmd_object_close(object);
	xdp_map_unuse(tally_map);
	return 0;
}

static struct tally
tally(void)
{
	struct tally seen;

	/* Callbacks write it on the CPU that this thread shares with them. */
	struct xdp_run *run = xdp_cpu_enter();
	int result = xdpmd_map_lookup(tally_map, &(uint32_t){0}, &seen);

	xdp_cpu_leave(run);
	assert_ok(result);
	return seen;
}

static struct xdpmd_program *
loaded(const char *name)
{
	struct xdpmd_program *program = xdpmd_object_find_program(object, name);

	assert_non_null(program);
	assert_ok(xdpmd_object_load(object, program));
	return program;
}

static uint32_t
verdict_of(const char *name, struct order order)
{
	struct xdpmd_test_run run = {sizeof(run), &order, sizeof(order)};

	assert_ok(xdpmd_program_test_run(loaded(name), &run));
	return run.verdict;
}

#define ORDER(name, ...) assert_int_equal(verdict_of(name, (struct order){__VA_ARGS__}), XDP_PASS)

/* Waits for a timer of its own at `due`, and returns what the others have done until then. */
static struct tally
tally_at(uint64_t due)
{
	due = RTE_MAX(due, now());
	ORDER("in_array", due, LAST_KEY);
	AWAIT(tally().last_due == due);

	struct tally seen = tally();

	assert_int_equal(seen.early, 0);
	assert_int_equal(seen.strangers, 0);
	seen.calls--;
	seen.key_sum -= LAST_KEY;
	return seen;
}

static unsigned int
timer_threads(void)
{
	DIR *tasks = opendir("/proc/self/task");
	unsigned int count = 0;

	assert_non_null(tasks);
	for (const struct dirent *task; (task = readdir(tasks)) != NULL;) {
		char text[300];

		snprintf(text, sizeof(text), "/proc/self/task/%s/comm", task->d_name);

		FILE *file = fopen(text, "r");

		if (file == NULL)
			continue;
		count += fgets(text, sizeof(text), file) && strcmp(text, "xdpmd-timers\n") == 0;
		fclose(file);
	}
	closedir(tasks);
	return count;
}

static void
callbacks_get_their_element_in_every_kind_of_map(void **state __rte_unused)
{
	ORDER("in_array", now(), 1);
	ORDER("in_hash", now(), 10);
	ORDER("in_lru", now(), 100);
	ORDER("in_inner", now(), 1000);
	ORDER("in_either", now(), 10000);
	ORDER("in_either", now(), 100001);
	ORDER("in_variable", now() + MILLISECOND);

	struct tally seen = tally_at(now() + MILLISECOND);

	assert_int_equal(seen.calls, 7);
	assert_int_equal(seen.key_sum, 111112);
}

static uint64_t
enter_witness(struct xdp_run *run, const struct xdp_code *stand_in __rte_unused)
{
	struct xdp_reason reason;
	uint32_t verdict = xdp_witness_run(
		xdp_program_code(xdpmd_object_find_program(object, "in_hash")), run, &reason);

	return reason.place != NULL ? verdict : XDP_ABORTED;
}

static void
a_witness_arms_the_callbacks_of_its_program(void **state __rte_unused)
{
	static struct xdp_code stand_in = {enter_witness};
	struct order order = {now(), 10};
	struct xdpmd_test_run run = {sizeof(run), &order, sizeof(order)};

	assert_ok(xdp_registry_add_witnesses(xdp_program_code(loaded("in_hash")), NULL));
	assert_ok(xdp_code_test_run(&stand_in, &run));
	assert_int_equal(run.verdict, XDP_PASS);
	assert_int_equal(tally_at(now()).key_sum, 10);
}

/* The test holds the CPU of the callbacks meanwhile, so that none runs before all are armed. */
static void
many_timers_fire_once_and_in_order(void **state __rte_unused)
{
	uint64_t seed = 1, start;

	loaded("in_array");

	struct xdp_run *run = xdp_cpu_enter();

	start = now();
	for (uint32_t key = 0; key < LAST_KEY; key++)
		ORDER("in_array", start + HOUR + test_random(&seed) % HOUR, key);
	/* Each is brought forward, and most are then put off. Past times would all be the same. */
	start += (now() - start) * 6 + 100 * MILLISECOND;
	for (uint32_t i = 0; i < 2 * LAST_KEY; i++)
		ORDER("in_array", start + test_random(&seed) % (20 * MILLISECOND), i % LAST_KEY);

	bool in_time = now() < start;

	xdp_cpu_leave(run);

	struct tally seen = tally_at(start + 20 * MILLISECOND);

	assert_int_equal(seen.calls, LAST_KEY);
	assert_int_equal(seen.key_sum, (uint64_t)LAST_KEY * (LAST_KEY - 1) / 2);
	assert_true(seen.disorder == 0 || !in_time);
}

static void
callbacks_rearm_delete_and_cannot_cancel_themselves(void **state __rte_unused)
{
	struct timed value;

	ORDER("in_hash", now(), 1, REPEAT, 50);
	AWAIT(tally().calls == 50);
	ORDER("in_inner", now(), 2, CANCEL);
	assert_int_equal(tally_at(0).result, -EDEADLK);
	ORDER("in_lru", now(), 3, DELETE);

	struct tally seen = tally_at(0);

	assert_int_equal(seen.result, -EINVAL);
	assert_int_equal(seen.key_sum, 50 + 2 + 3 + LAST_KEY);
	assert_int_equal(xdpmd_map_lookup(map_named("lru"), &(uint32_t){3}, &value), -ENOENT);
}

static void
timers_end_with_their_element(void **state __rte_unused)
{
	static const char *const programs[] = {"in_array", "in_hash", "in_lru", "in_inner"};
	struct timed value = {0};

	for (size_t i = 0; i < RTE_DIM(programs); i++)
		loaded(programs[i]);

	struct xdp_run *run = xdp_cpu_enter();

	for (size_t i = 0; i < RTE_DIM(programs); i++) {
		struct xdpmd_map *map = map_named(programs[i] + strlen("in_"));

		for (uint32_t key = 0; key < (i == 0 ? 2 : 4); key++)
			ORDER(programs[i], now(), key);
		ORDER(programs[i], 0, 0, OVERWRITE);
		assert_ok(xdpmd_map_update(map, &(uint32_t){1}, &value, BPF_ANY));
		if (i == 0)
			continue;
		ORDER(programs[i], 0, 2, FORGET);
		assert_ok(xdpmd_map_delete(map, &(uint32_t){3}));
	}
	/* Both sides evict. */
	for (uint32_t key = 10; key < 14; key++)
		ORDER("in_lru", now(), key);
	for (uint32_t key = 20; key < 32; key++)
		ORDER("in_lru", 0, key, OVERWRITE);
	ORDER("in_lru", now(), 40);
	for (uint32_t key = 50; key < 62; key++)
		assert_ok(xdpmd_map_update(map_named("lru"), &key, &value, BPF_ANY));
	xdp_cpu_leave(run);
	assert_int_equal(tally_at(0).calls, 0);
}

static void
the_bytes_of_a_timer_mean_nothing(void **state __rte_unused)
{
	static const struct bpf_timer zeros;
	struct timed value;

	ORDER("in_array", now(), 0, SCRIBBLE);
	assert_int_equal(tally_at(0).calls, 1);
	assert_ok(xdpmd_map_lookup(map_named("array"), &(uint32_t){0}, &value));
	assert_int_equal(value.action, SCRIBBLE);
	assert_memory_equal(&value.timer, &zeros, sizeof(zeros));

	memset(&value, 0xff, sizeof(value));
	assert_ok(xdpmd_map_update(map_named("array"), &(uint32_t){0}, &value, BPF_ANY));
	assert_memory_equal(map_named("array")->values + offsetof(struct timed, timer), &zeros,
			    sizeof(zeros));
}

static bool
program_exists(uint32_t id)
{
	struct xdp_resource *program = xdp_registry_find(XDP_RESOURCE_PROGRAM, id);

	xdp_resource_put(program);
	return program != NULL;
}

static void
timers_keep_their_program_and_end_with_their_map(void **state __rte_unused)
{
	uint32_t id = xdp_program_code(loaded("in_inner"))->resource.id;
	struct xdpmd_map *map = xdp_map_use(map_named("inner"));

	ORDER("in_inner", now(), 1, REPEAT, UINT32_MAX);
	xdpmd_object_close(object);
	object = NULL;

	uint64_t calls = tally().calls;

	AWAIT(tally().calls > calls + 2);
	assert_true(program_exists(id));
	assert_int_equal(timer_threads(), 1);
	xdp_map_unuse(map);
	assert_false(program_exists(id));
	AWAIT(timer_threads() == 0);
}

static void
a_map_without_users_takes_no_timers(void **state __rte_unused)
{
	struct xdp_code *code = xdp_code_get(xdp_program_code(loaded("in_array")));
	struct order order = {0};
	struct xdpmd_test_run run = {sizeof(run), &order, sizeof(order)};

	xdpmd_object_close(object);
	object = NULL;
	assert_ok(xdp_code_test_run(code, &run));
	assert_int_equal(run.verdict, XDP_DROP);
	xdp_code_put(code);
}

static uint64_t
faults_of(const char *name, char *message)
{
	return xdp_code_take_faults(xdp_program_code(loaded(name)), message, XDP_ERROR_SIZE);
}

static void
a_runaway_callback_gives_way(void **state __rte_unused)
{
	char message[XDP_ERROR_SIZE];

	ORDER("in_hash", now(), 1, RUN_AWAY);
	AWAIT(tally().calls >= 2);
	assert_true(faults_of("in_hash", message) > 0);
	assert_contains(message, "timers.bpf.c");
}

static void
callbacks_stay_in_their_memory(void **state __rte_unused)
{
	char message[XDP_ERROR_SIZE];

	ORDER("in_hash", now(), 1, STRAY, sizeof(struct timed));
	ORDER("in_either", now(), 1, STRAY, UINT32_MAX);
	ORDER("forges_frame", 0);

	struct tally seen = tally_at(0);

	assert_int_equal(seen.calls, 3);
	assert_int_equal(seen.result, -EINVAL);
	assert_int_equal(faults_of("in_hash", message), 1);
	assert_contains(message, "value->turns");
	assert_int_equal(faults_of("in_either", message), 1);
}

static void
misuse_is_refused_or_aborted(void **state __rte_unused)
{
	static const char *const refusals[][2] = {
		{"in_percpu", "a map of the wrong type"},
		{"in_plain", "a map that has no timers"},
		{"on_stack", "a timer that lies in no map"},
		{"overruns", "reaches outside a map value"},
		{"wants_frame", "needs a frame"},
	};

	for (size_t i = 0; i < RTE_DIM(refusals); i++) {
		struct xdpmd_program *program = xdpmd_object_find_program(object, refusals[i][0]);

		/* Behind a branch in doubt, the verifier only warns. */
		if (xdpmd_object_load(object, program) < 0) {
			assert_contains(xdpmd_last_error(), refusals[i][1]);
		} else {
			assert_contains(xdp_program_code(program)->report.warning, refusals[i][1]);
			assert_int_equal(verdict_of(refusals[i][0], (struct order){0}),
					 XDP_ABORTED);
		}
	}
	assert_int_equal(verdict_of("with_other_map", (struct order){0}), XDP_ABORTED);
	assert_int_equal(verdict_of("misplaced", (struct order){.turns = 8}), XDP_ABORTED);
	assert_int_equal(verdict_of("no_function", (struct order){.turns = 3}), XDP_ABORTED);
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, open_object, close_object)

int
main(int argc, char **argv)
{
	const struct CMUnitTest tests[] = {
		TEST(callbacks_get_their_element_in_every_kind_of_map),
		TEST(a_witness_arms_the_callbacks_of_its_program),
		TEST(many_timers_fire_once_and_in_order),
		TEST(callbacks_rearm_delete_and_cannot_cancel_themselves),
		TEST(timers_end_with_their_element),
		TEST(the_bytes_of_a_timer_mean_nothing),
		TEST(timers_keep_their_program_and_end_with_their_map),
		TEST(a_map_without_users_takes_no_timers),
		TEST(a_runaway_callback_gives_way),
		TEST(callbacks_stay_in_their_memory),
		TEST(misuse_is_refused_or_aborted),
	};

	if (argc > 1)
		cmocka_set_test_filter(argv[1]);

	int failed = cmocka_run_group_tests_name("timers", tests, NULL, NULL);

	interpret = true;
	return failed + cmocka_run_group_tests_name("interpreted timers", tests, NULL, NULL) > 0;
}
