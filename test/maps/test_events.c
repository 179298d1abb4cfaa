/* SPDX-License-Identifier: BSD-3-Clause */

/* Ring buffers and perf event arrays. */

#include "fixture.h"

#define RING_SIZE 4096

struct received {
	unsigned int cpu;
	size_t size;
	char bytes[RING_SIZE];
};

static void
append(void *context, unsigned int cpu, const void *data, size_t size)
{
	struct received *received = context;

	assert_in_range(received->size + size, 0, sizeof(received->bytes));
	memcpy(received->bytes + received->size, data, size);
	received->size += size;
	received->cpu = cpu;
}

static void
expect_records(struct xdpmd_map *map, int count, const char *bytes, size_t size)
{
	struct received received = {0};

	assert_int_equal(xdpmd_map_read_events(map, append, &received, 100), count);
	assert_int_equal(received.size, size);
	assert_memory_equal(received.bytes, bytes, size);
}

static char *
reserve(struct xdpmd_map *map, uint64_t size, uint64_t flags)
{
	return xdp_pointer(call_helper(&xdp_helper_ringbuf_reserve, ADDRESS(map), size, flags, 0));
}

static void
submit(const void *record)
{
	call_helper(&xdp_helper_ringbuf_submit, ADDRESS(record), 0, 0, 0);
}

static int
output(struct xdpmd_map *map, const void *data, uint32_t size, uint64_t flags)
{
	return call_helper(&xdp_helper_ringbuf_output, ADDRESS(map), ADDRESS(data), size, flags);
}

static uint64_t
query(struct xdpmd_map *map, uint64_t what)
{
	return call_helper(&xdp_helper_ringbuf_query, ADDRESS(map), what, 0, 0);
}

static int
make_ring(void **state)
{
	*state = make_map(ATTR(RINGBUF, 0, 0, RING_SIZE));
	return 0;
}

static int
free_ring(void **state)
{
	xdp_map_unuse(*state);
	return 0;
}

static void
records_come_in_the_order_reserved(void **state)
{
	char *first = reserve(*state, 1, 0);
	char *dropped = reserve(*state, 9, 0);

	assert_int_equal(output(*state, "bc", 2, BPF_RB_NO_WAKEUP), 0);
	assert_int_equal(output(*state, NULL, 0, 0), 0);
	expect_records(*state, 0, "", 0);
	assert_int_equal(query(*state, BPF_RB_AVAIL_DATA), 16 + 24 + 16 + 8);
	*first = 'a';
	submit(first);
	call_helper(&xdp_helper_ringbuf_discard, ADDRESS(dropped), 0, 0, 0);
	expect_records(*state, 3, "abc", 3);
	assert_int_equal(query(*state, BPF_RB_CONS_POS), 64);
	assert_int_equal(query(*state, BPF_RB_PROD_POS), 64);
	assert_int_equal(query(*state, BPF_RB_RING_SIZE), RING_SIZE);
	assert_int_equal(query(*state, 99), 0);
}

static void
a_ring_never_fills_to_the_last_byte(void **state)
{
	static const char zeros[RING_SIZE];

	assert_null(reserve(*state, RING_SIZE - 15, 0));
	assert_null(reserve(*state, UINT64_C(1) << 32, 0));
	assert_null(reserve(*state, UINT32_MAX - 3, 0));
	assert_null(reserve(*state, 8, 1));
	assert_int_equal(output(*state, zeros, 8, 4), -EINVAL);
	assert_int_equal(output(*state, zeros, RING_SIZE - 16, 0), 0);
	assert_int_equal(output(*state, zeros, 0, 0), -EAGAIN);
	assert_int_equal(xdpmd_map_lost_events(*state), 4);
	expect_records(*state, 1, zeros, RING_SIZE - 16);
}

static void
stale_pointers_reach_no_header(void **state)
{
	char *stale = reserve(*state, RING_SIZE - 16, 0);
	struct received received = {0};
	char bytes[RING_SIZE];
	uint64_t seed = 1;

	submit(stale);
	assert_int_equal(xdpmd_map_read_events(*state, append, &received, 1), 1);
	for (int round = 0; round < 200; round++) {
		uint32_t size = test_random(&seed) % (RING_SIZE - 32);
		char *record = reserve(*state, size, 0);

		assert_int_equal(ADDRESS(record) % 8, 0);
		submit(record);
		memset(stale, 0xff, RING_SIZE - 16);
		memset(record, round, size);
		memset(bytes, round, size);
		expect_records(*state, 1, bytes, size);
	}
}

static void
only_reserved_records_can_be_submitted(void **state)
{
	struct xdp_run *run = this_run();
	char *record = reserve(*state, 16, 0);

	submit(record + 8);
	assert_int_equal(run->fault, XDP_FAULT_RECORD);
	run->fault = XDP_FAULT_NONE;
	memset(record, 'x', 16);
	submit(record);
	assert_int_equal(run->fault, XDP_FAULT_NONE);
	submit(record);
	assert_int_equal(run->fault, XDP_FAULT_RECORD);
	run->fault = XDP_FAULT_NONE;
	expect_records(*state, 1, "xxxxxxxxxxxxxxxx", 16);
}

static void
the_end_of_a_run_discards_what_is_reserved(void **state)
{
	for (int i = 0; i < XDP_RESERVATIONS_MAX; i++)
		assert_non_null(reserve(*state, 8, 0));
	assert_null(reserve(*state, 8, 0));
	assert_int_equal(output(*state, "z", 1, 0), 0);
	xdp_run_release(this_run());
	assert_int_equal(this_run()->reservation_count, 0);
	expect_records(*state, 1, "z", 1);
}

static void
read_again(void *context, unsigned int cpu __rte_unused, const void *data __rte_unused,
	   size_t size __rte_unused)
{
	assert_error(xdpmd_map_read_events(context, read_again, context, 1), EDEADLK, "callback");
}

static void
a_callback_cannot_read_its_own_map(void **state)
{
	assert_int_equal(output(*state, "z", 1, 0), 0);
	assert_int_equal(xdpmd_map_read_events(*state, read_again, *state, 1), 1);
}

static int
perf_output(struct xdpmd_map *map, uint32_t cpu, uint32_t slot, char byte)
{
	struct xdp_run run = {.cpu = cpu};
	void *record;
	int result = xdp_perf_reserve(map, &run, slot, 1, &record);

	if (result == 0) {
		*(char *)record = byte;
		xdp_perf_submit(map, &run, record);
	}
	return result;
}

static void
perf_events_need_a_reader_and_their_own_cpu(void **state __rte_unused)
{
	struct xdpmd_map *map = make_map(ATTR(PERF_EVENT_ARRAY, 4, 4, 0));
	struct received received = {0};

	assert_int_equal(xdpmd_map_max_entries(map), xdpmd_cpu_count());
	assert_int_equal(perf_output(map, 0, 0, 'a'), -ENOENT);
	expect_records(map, 0, "", 0);
	assert_int_equal(perf_output(map, 0, xdpmd_cpu_count(), 'a'), -E2BIG);
	assert_int_equal(perf_output(map, 0, 1, 'a'), -EOPNOTSUPP);
	while (perf_output(map, 0, 0, 'a') == 0)
		continue;
	assert_int_equal(perf_output(map, 0, 0, 'a'), -ENOSPC);
	assert_int_equal(xdpmd_map_lost_events(map), 2);
	assert_int_equal(perf_output(map, 1, UINT32_MAX, 'b'), 0);
	assert_int_equal(xdpmd_map_read_events(map, append, &received, 2), 2);
	assert_int_equal(xdpmd_map_read_events(map, append, &received, 1), 1);
	assert_memory_equal(received.bytes, "aab", 3);
	assert_int_equal(received.cpu, 1);
	xdp_map_unuse(map);
}

#define ring_test(name) cmocka_unit_test_setup_teardown(name, make_ring, free_ring)

int
run_event_tests(void)
{
	const struct CMUnitTest tests[] = {
		ring_test(records_come_in_the_order_reserved),
		ring_test(a_ring_never_fills_to_the_last_byte),
		ring_test(stale_pointers_reach_no_header),
		ring_test(only_reserved_records_can_be_submitted),
		ring_test(the_end_of_a_run_discards_what_is_reserved),
		ring_test(a_callback_cannot_read_its_own_map),
		cmocka_unit_test(perf_events_need_a_reader_and_their_own_cpu),
	};

	return cmocka_run_group_tests_name("events", tests, NULL, NULL);
}
