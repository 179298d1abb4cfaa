/* SPDX-License-Identifier: BSD-3-Clause */

/* The frame helpers on real mbufs: little head room, chains, and buffers that others see. */

#include <linux/bpf.h>

#include "tests.h"
#include "xdp/base/helper.h"
#include "xdp/base/run.h"
#include "xdp/helpers/table.h"

static struct xdp_run run;

static int64_t
call(enum bpf_func_id id, int64_t r2, const void *r3, uint64_t r4)
{
	return xdp_helper_by_id(id)->call((uintptr_t)&run, r2, (uintptr_t)r3, r4, 0);
}

#define HEAD(delta) call(BPF_FUNC_xdp_adjust_head, delta, NULL, 0)
#define META(delta) call(BPF_FUNC_xdp_adjust_meta, delta, NULL, 0)
#define TAIL(delta) call(BPF_FUNC_xdp_adjust_tail, delta, NULL, 0)

/* Checks that the frame is `added` new bytes, then `kept` of the original, then `zeros`. */
static void
finish(uint32_t added, uint32_t kept, uint32_t zeros, uint16_t segments)
{
	struct rte_mbuf *mbuf = run.mbuf;
	const char *reason;
	uint8_t copy;

	assert_int_equal(call(BPF_FUNC_xdp_get_buff_len, 0, NULL, 0), added + kept + zeros);
	xdp_run_commit(&run, mbuf);
	assert_int_equal(rte_mbuf_check(mbuf, true, &reason), 0);
	assert_int_equal(mbuf->pkt_len, added + kept + zeros);
	assert_int_equal(mbuf->nb_segs, segments);
	for (uint32_t i = 0; i < kept + zeros; i++)
		assert_int_equal(*(const uint8_t *)rte_pktmbuf_read(mbuf, added + i, 1, &copy),
				 i < kept ? frame_byte(i) : 0);
	rte_pktmbuf_free(mbuf);
}

static void
head_room_is_the_kernels_whatever_the_driver_left(void **state __rte_unused)
{
	static const uint16_t headrooms[] = {0, 2, 39, 40, 128, 255, 256};

	for (size_t i = 0; i < RTE_DIM(headrooms); i++) {
		xdp_run_begin(&run, CHAIN(headrooms[i], 1514));
		assert_int_equal(HEAD(-217), -EINVAL);
		assert_int_equal(run.mbuf->data_off, headrooms[i]);
		assert_int_equal(HEAD(-16), 0);
		assert_int_equal(HEAD(-200), 0);
		assert_int_equal(HEAD(-1), -EINVAL);
		finish(216, 1514, 0, 1);
	}
}

static void
a_frame_moves_only_when_it_must_and_can(void **state __rte_unused)
{
	xdp_run_begin(&run, CHAIN(128, 2048 - 10));
	assert_int_equal(HEAD(-88), 0);
	assert_int_equal(run.mbuf->data_off, 128);
	assert_int_equal(HEAD(-51), -EINVAL);
	assert_int_equal(HEAD(-10), 0);
	assert_int_equal(TAIL(1), -EINVAL);
	/* A buffer that is full otherwise gives the 40 bytes that the kernel keeps for itself. */
	assert_int_equal(HEAD(-40), 0);
	assert_int_equal(HEAD(-1), -EINVAL);
	finish(138, 2048 - 10, 0, 1);
}

static void
metadata_has_the_kernels_limits_and_moves_along(void **state __rte_unused)
{
	xdp_run_begin(&run, CHAIN(64, 100));
	assert_int_equal(META(4), -EINVAL);
	assert_int_equal(META(-6), -EACCES);
	assert_int_equal(META(-218), -EINVAL);
	assert_int_equal(META(-8), 0);
	memcpy(xdp_pointer(run.data_meta), "metadata", 8);
	assert_int_equal(HEAD(-209), -EINVAL);
	assert_int_equal(HEAD(-208), 0);
	assert_int_equal(META(-4), -EINVAL);
	assert_int_equal(run.data - run.data_meta, 8);
	assert_memory_equal(xdp_pointer(run.data_meta), "metadata", 8);
	finish(208, 100, 0, 1);

	xdp_run_begin(&run, CHAIN(512, 100));
	assert_int_equal(META(-256), -EACCES);
	assert_int_equal(META(-252), 0);
	finish(0, 100, 0, 1);
}

static void
the_tail_ends_with_the_buffer(void **state __rte_unused)
{
	xdp_run_begin(&run, CHAIN(128, 100));
	assert_int_equal(TAIL(-50), 0);
	assert_int_equal(TAIL(2048 - 49), -EINVAL);
	assert_int_equal(TAIL(2048 - 50), 0);
	assert_int_equal(TAIL(-1000), 0);
	assert_int_equal(run.mbuf->data_len, 2048);
	finish(0, 50, 998, 1);
}

static void
a_chain_shrinks_to_every_length(void **state __rte_unused)
{
	for (int length = 14; length <= 90; length++) {
		xdp_run_begin(&run, CHAIN(128, 30, 30, 30));
		assert_int_equal(HEAD(-4), 0);
		assert_int_equal(TAIL(13 - 94), -EINVAL);
		assert_int_equal(TAIL(length - 90), 0);
		assert_int_equal(TAIL(7), 0);
		finish(4, length, 7, (length + 29) / 30);
	}
}

static void
shared_buffers_stay_as_they_are(void **state __rte_unused)
{
	struct rte_mbuf *original = CHAIN(128, 30, 30);
	uint8_t bytes[4] = {0};

	xdp_run_begin(&run, rte_pktmbuf_clone(original, pool));
	assert_int_equal(HEAD(-1), -EINVAL);
	assert_int_equal(META(-4), -EINVAL);
	assert_int_equal(TAIL(1), -EINVAL);
	assert_int_equal(call(BPF_FUNC_xdp_store_bytes, 40, bytes, 4), -EINVAL);
	assert_int_equal(TAIL(-35), 0);
	assert_int_equal(TAIL(1), -EINVAL);
	finish(0, 25, 0, 1);

	xdp_run_begin(&run, original);
	rte_mbuf_refcnt_update(original->next, 1);
	assert_int_equal(call(BPF_FUNC_xdp_store_bytes, 28, bytes, 4), -EINVAL);
	assert_int_equal(TAIL(-1), -EINVAL);
	rte_mbuf_refcnt_update(original->next, -1);
	finish(0, 60, 0, 2);
}

int
test_buffers(void)
{
	const struct CMUnitTest buffers[] = {
		cmocka_unit_test(head_room_is_the_kernels_whatever_the_driver_left),
		cmocka_unit_test(a_frame_moves_only_when_it_must_and_can),
		cmocka_unit_test(metadata_has_the_kernels_limits_and_moves_along),
		cmocka_unit_test(the_tail_ends_with_the_buffer),
		cmocka_unit_test_teardown(a_chain_shrinks_to_every_length, pool_is_full),
		cmocka_unit_test_teardown(shared_buffers_stay_as_they_are, pool_is_full),
	};

	return cmocka_run_group_tests(buffers, NULL, NULL);
}
