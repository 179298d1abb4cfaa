/* SPDX-License-Identifier: BSD-3-Clause */

/* The programs of helpers.bpf.c, and xdpmd_program_test_run() itself. */

#include <stdio.h>
#include <stdlib.h>

#include <rte_mbuf_dyn.h>

#include "tests.h"
#include "xdp/base/cpu.h"
#include "xdp/helpers/hints.h"
#include "xdp/loader/loader.h"
#include "xdp/vm/execute.h"
#include "xdp/vm/test_run.h"

static bool interpret;
static struct xdpmd_object *object;
static int64_t words[8];

static int
open_object(void **state __rte_unused)
{
	object = xdpmd_object_open(built("test/bpf/helpers.bpf.o"));
	if (object != NULL && interpret)
		xdp_object_interpret(object);
	memset(words, 0, sizeof(words));
	return object == NULL ? -1 : 0;
}

static int
close_object(void **state)
{
	xdpmd_object_close(object);
	return pool_is_full(state);
}

/* Loads a program, and gives it `words`. */
static struct xdpmd_program *
prepare(const char *name)
{
	struct xdpmd_program *program = xdpmd_object_find_program(object, name);

	assert_non_null(program);
	assert_ok(xdpmd_object_load(object, program));
	assert_ok(
		xdpmd_map_update(xdpmd_object_find_map(object, ".bss"), &(uint32_t){0}, words, 0));
	return program;
}

static void
fetch_words(void)
{
	assert_ok(xdpmd_map_lookup(xdpmd_object_find_map(object, ".bss"), &(uint32_t){0}, words));
}

static uint32_t
run_on(const char *name, struct rte_mbuf *mbuf)
{
	const struct xdp_code *code = xdp_program_code(prepare(name));
	struct xdp_run *run = xdp_cpu_enter();

	xdp_run_begin(run, mbuf);

	uint32_t verdict = xdp_code_run(code, run);

	xdp_run_commit(run, mbuf);
	xdp_cpu_leave(run);
	fetch_words();
	return verdict;
}

static struct xdpmd_test_run
test_run(const char *name, uint32_t repeat)
{
	static const uint8_t frame[64] = {192, 0, 2, 1};
	struct xdpmd_test_run run = {sizeof(run), frame, sizeof(frame), repeat};

	assert_ok(xdpmd_program_test_run(prepare(name), &run));
	fetch_words();
	return run;
}

static void
metadata_lasts_from_run_to_run(void **state __rte_unused)
{
	struct xdpmd_test_run run = test_run("grow_metadata", 3000);

	assert_int_equal(run.verdict, XDP_DROP);
	assert_int_equal(run.out_length, 64);
	assert_int_equal(words[1], 216 / 4);
	assert_int_equal(words[2], 53 * 54 / 2);
}

static void
a_slice_can_be_written_across_segments(void **state __rte_unused)
{
	for (words[0] = 0; words[0] < 60; words[0]++) {
		struct rte_mbuf *mbuf = CHAIN(128, 20, 20, 20);
		bool fits = words[0] + 4 <= 60;
		uint8_t copy[60];

		assert_int_equal(run_on("invert_slice", mbuf), fits ? XDP_PASS : XDP_DROP);
		rte_pktmbuf_read(mbuf, 0, sizeof(copy), copy);
		for (int i = 0; i < 60; i++)
			assert_int_equal(copy[i] ^ frame_byte(i), i == words[0] + 3 ? 0xff : 0);
		rte_pktmbuf_free(mbuf);
	}
}

static void
hints_come_from_the_mbuf(void **state __rte_unused)
{
	struct rte_mbuf *mbuf = CHAIN(128, 60);
	uint64_t has_timestamp;
	int offset;

	assert_int_equal(rte_mbuf_dyn_rx_timestamp_register(&offset, &has_timestamp), 0);
	xdp_hints_find_timestamp();
	*RTE_MBUF_DYNFIELD(mbuf, offset, rte_mbuf_timestamp_t *) = INT64_C(0x123456789a);
	mbuf->hash.rss = 0x7654321;
	mbuf->vlan_tci = 0x2064;
	mbuf->packet_type = RTE_PTYPE_L3_IPV6 | RTE_PTYPE_L4_UDP;
	run_on("read_hints", mbuf);
	assert_memory_equal(words, ((int64_t[8]){0, -ENODATA, -ENODATA, 0, -ENODATA}),
			    sizeof(words));

	mbuf->ol_flags = has_timestamp | RTE_MBUF_F_RX_RSS_HASH | RTE_MBUF_F_RX_VLAN_STRIPPED;
	run_on("read_hints", mbuf);
	assert_memory_equal(
		words, ((int64_t[8]){0x123456789a, 0, 0x7654321, 42, 0x2064, RTE_BE16(0x8100)}),
		sizeof(words));
	rte_pktmbuf_free(mbuf);
}

struct last_message {
	char text[128];
	uint64_t lost;
};

static void
keep_message(void *context, const struct xdpmd_trace *trace)
{
	struct last_message *last = context;

	snprintf(last->text, sizeof(last->text), "%s", trace->text);
	last->lost += trace->lost;
}

static void
expect_message(const char *text)
{
	struct last_message last = {0};

	assert_int_equal(xdpmd_trace_read(keep_message, &last, 1), 1);
	assert_string_equal(last.text, text);
	assert_int_equal(last.lost, 0);
}

static void
the_trace_keeps_the_newest_messages(void **state __rte_unused)
{
	struct last_message last = {0};

	test_run("print", 1);
	expect_message("constant stack 192.0.2.1");
	expect_message("-1 4294967295 ff 1");
	assert_int_equal(words[1], strlen("constant stack 192.0.2.1"));

	test_run("print", 2000);
	assert_int_equal(xdpmd_trace_read(keep_message, &last, UINT_MAX), 1024);
	assert_int_equal(last.lost, 4000 - 1024);
	assert_string_equal(last.text, "-1 4294967295 ff 2001");
}

static void
helpers_do_not_follow_pointers_out_of_the_program(void **state __rte_unused)
{
	static const char *const aborted[] = {"store_through_forged_dynptr",
					      "compare_with_foreign_string"};
	char secret[8] = "secret";

	words[0] = (uintptr_t)secret;
	assert_int_equal(test_run("reach_out", 1).verdict, XDP_PASS);
	expect_message("<> 0.0.0.0");
	assert_memory_equal(&words[1],
			    ((int64_t[]){-EFAULT, 0, -EFAULT, -EFAULT, -EFAULT, -EINVAL}),
			    6 * sizeof(*words));
	for (size_t i = 0; i < RTE_DIM(aborted); i++) {
		struct xdpmd_test_run run = test_run(aborted[i], 3);

		assert_int_equal(run.verdict, XDP_ABORTED);
		assert_int_equal(run.faults, 3);
		assert_contains(xdpmd_last_error(), "helpers.bpf.c:");
	}
	assert_string_equal(secret, "secret");
}

static void
helpers_that_need_the_kernel_are_refused_by_name(void **state __rte_unused)
{
	assert_true(xdpmd_object_load(object, xdpmd_object_find_program(object, "find_socket")) <
		    0);
	assert_contains(xdpmd_last_error(), "bpf_sk_lookup_udp");
	assert_true(xdpmd_object_load(object,
				      xdpmd_object_find_program(object, "find_connection")) < 0);
	assert_contains(xdpmd_last_error(), "bpf_xdp_ct_lookup");
}

static int
try_length(const struct xdpmd_program *program, uint32_t length, uint32_t room)
{
	static uint8_t frame[XDP_TEST_FRAME_MAX + 1];
	struct xdpmd_test_run run = {sizeof(run), frame, length, 1, frame, room};

	return xdpmd_program_test_run(program, &run);
}

static void
a_test_run_has_the_kernels_limits(void **state __rte_unused)
{
	const struct xdpmd_program *plain = prepare("read_hints"), *frags = prepare("invert_slice");

	assert_int_equal(try_length(xdpmd_object_find_program(object, "print"), 64, 64), -EINVAL);
	assert_int_equal(xdpmd_program_test_run(plain, &(struct xdpmd_test_run){0}), -EINVAL);
	assert_int_equal(try_length(plain, 13, 64), -EINVAL);
	assert_int_equal(try_length(plain, 14, 13), -ENOSPC);
	assert_int_equal(try_length(plain, 3520, 3520), 0);
	assert_int_equal(try_length(plain, 3521, 3521), -EMSGSIZE);
	assert_int_equal(try_length(frags, XDP_TEST_FRAME_MAX, XDP_TEST_FRAME_MAX), 0);
	assert_int_equal(try_length(frags, XDP_TEST_FRAME_MAX + 1, 0), -EMSGSIZE);
}

#define WITH_OBJECT(test) cmocka_unit_test_setup_teardown(test, open_object, close_object)

int
test_programs(void)
{
	const struct CMUnitTest programs[] = {
		WITH_OBJECT(metadata_lasts_from_run_to_run),
		WITH_OBJECT(a_slice_can_be_written_across_segments),
		WITH_OBJECT(hints_come_from_the_mbuf),
		WITH_OBJECT(the_trace_keeps_the_newest_messages),
		WITH_OBJECT(helpers_do_not_follow_pointers_out_of_the_program),
		WITH_OBJECT(helpers_that_need_the_kernel_are_refused_by_name),
		WITH_OBJECT(a_test_run_has_the_kernels_limits),
	};
	int failed = cmocka_run_group_tests_name("JIT", programs, NULL, NULL);

	interpret = true;
	return failed + cmocka_run_group_tests_name("interpreter", programs, NULL, NULL);
}
