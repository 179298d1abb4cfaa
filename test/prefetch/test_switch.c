/* SPDX-License-Identifier: BSD-3-Clause */

/* The switch of a queue, with costs that the test makes up. */

#include "prefetch/tests.h"
#include "support/burst.h"
#include "xdp/loader/elf/object.h"

static struct xdpmd_object *object;
static struct test_burst burst;

static int
load(void **state __rte_unused)
{
	object = xdpmd_object_open(built("test/bpf/prefetch.bpf.o"));
	assert_non_null(object);
	assert_ok(xdpmd_object_load(object, NULL));
	return 0;
}

static int
unload(void **state __rte_unused)
{
	xdpmd_object_close(object);
	return 0;
}

static const struct xdp_code *
code_of(const char *name)
{
	return xdp_program_code(xdpmd_object_find_program(object, name));
}

/* Returns how many of the bursts were scouted. */
static uint32_t
run(struct xdp_prefetch *prefetch, const char *program, uint32_t bursts, uint16_t frames)
{
	static const char frame[64];
	uint32_t scouted = 0;

	for (burst.count = 0; burst.count < frames;)
		test_burst_add(&burst, frame, sizeof(frame));
	while (bursts-- > 0) {
		test_burst_run(&burst, code_of(program), prefetch, XDP_PREFETCH_AUTO);
		scouted += burst.notes != NULL;
	}
	return scouted;
}

/* One burst of each kind is disturbed. */
static void
make_trial(struct xdp_prefetch *prefetch, uint32_t without, uint32_t with)
{
	xdp_prefetch_record(prefetch, 1000 * without);
	xdp_prefetch_record(prefetch, 1000 * with);
	for (int i = 2; i < XDP_PREFETCH_TRIAL_BURSTS; i++)
		xdp_prefetch_record(prefetch, i % 2 ? with : without);
}

static void
a_trial_keeps_the_faster_way_until_the_next(void **state __rte_unused)
{
	const struct xdp_code *code = code_of("plain");
	struct xdp_prefetch prefetch = {.program_id = code->resource.id};

	if (!code->report.jit) {
		assert_int_equal(run(&prefetch, "plain", 100, 4), 0);
		return;
	}
	make_trial(&prefetch, 400, 100);
	assert_true(xdp_prefetch_is_on(&prefetch, XDP_PREFETCH_AUTO, code));
	assert_int_equal(run(&prefetch, "plain", 10, 1), 0);
	assert_int_equal(run(&prefetch, "plain", 64, 4), 64);
	make_trial(&prefetch, 400, 395);
	assert_false(xdp_prefetch_is_on(&prefetch, XDP_PREFETCH_AUTO, code));
	assert_int_equal(run(&prefetch, "plain", 64, 4), 0);
	assert_int_equal(run(&prefetch, "plain", XDP_PREFETCH_TRIAL_BURSTS, 4),
			 XDP_PREFETCH_TRIAL_BURSTS / 2);
	assert_true(prefetch.until_trial >= 64);

	/* Another program starts afresh. */
	make_trial(&prefetch, 400, 100);
	assert_false(xdp_prefetch_is_on(&prefetch, XDP_PREFETCH_AUTO, code_of("twice")));
	assert_int_equal(run(&prefetch, "twice", 6, 4), 3);
}

static void
trials_grow_rare_while_the_answer_stays(void **state __rte_unused)
{
	struct xdp_prefetch prefetch = {0};

	for (uint32_t trial = 0; trial < 10; trial++) {
		make_trial(&prefetch, 100, 150);
		assert_int_equal(prefetch.until_trial, RTE_MIN(64U << trial, 4096U));
	}
	make_trial(&prefetch, 300, 150);
	assert_int_equal(prefetch.until_trial, 64);
}

int
test_switch(void)
{
	static const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_trial_keeps_the_faster_way_until_the_next),
		cmocka_unit_test(trials_grow_rare_while_the_answer_stays),
	};

	return cmocka_run_group_tests_name("switch", tests, load, unload);
}
