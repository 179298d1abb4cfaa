/* SPDX-License-Identifier: BSD-3-Clause */

/* Creating maps: limits, failed allocations, and what memory they take. */

#include <stdlib.h>

#include "fixture.h"
#include "support/failing_alloc.h"
#include "support/pages.h"

static int
try_to_create(const struct xdp_map_attr *attr, const struct xdp_map_attr *inner)
{
	struct xdpmd_map *map = xdp_map_new("wanted", attr);

	map->inner = inner != NULL ? xdp_map_new("template", inner) : NULL;

	int result = xdp_map_create(map);

	xdp_map_unuse(map);
	return result;
}

static void
refusals_name_the_map_and_the_cause(void **state __rte_unused)
{
	const struct {
		const struct xdp_map_attr *attr;
		int code;
		const char *words;
	} cases[] = {
		{ATTR(SOCKMAP, 4, 4, 1), EOPNOTSUPP, "map wanted: map type 15 (sockmap)"},
		{&(struct xdp_map_attr){1000, 4, 4, 1}, EOPNOTSUPP, "map type 1000"},
		{ATTR(HASH, 4, 4, 0), EINVAL, "max_entries is 0"},
		{ATTR(ARRAY, 8, 4, 1), EINVAL, "key of 8 bytes"},
		{ATTR(HASH, XDP_MAP_KEY_MAX + 1, 4, 1), E2BIG, "limit of 2048"},
		{ATTR(ARRAY, 4, UINT32_MAX, 1), E2BIG, "value of 4294967295 bytes"},
		{ATTR(PERCPU_ARRAY, 4, 32769, 1), E2BIG, "limit of 32768"},
		{ATTR(LPM_TRIE, 8, 4, 1), EINVAL, "BPF_F_NO_PREALLOC"},
		{ATTR(LRU_HASH, 4, 4, 1, BPF_F_NO_PREALLOC), KERNEL_ENOTSUPP, "BPF_F_NO_PREALLOC"},
		{ATTR(RINGBUF, 0, 0, 12288), EINVAL, "power of two"},
		{ATTR(ARRAY, 4, 8, 1, 0, 12), EINVAL, "bpf_spin_lock"},
		{ATTR(ARRAY, 4, 8, 1, 0, 6), EINVAL, "bpf_spin_lock"},
		{ATTR(ARRAY_OF_MAPS, 4, 4, 1), EINVAL, "inner maps"},
	};

	for (size_t i = 0; i < RTE_DIM(cases); i++)
		assert_error(try_to_create(cases[i].attr, NULL), cases[i].code, cases[i].words);
	assert_error(try_to_create(ATTR(ARRAY_OF_MAPS, 4, 4, 1), ATTR(HASH_OF_MAPS, 4, 4, 1)),
		     EINVAL, "cannot be an inner map");
	assert_error(try_to_create(ATTR(ARRAY_OF_MAPS, 4, 4, 1), ATTR(HASH, 0, 4, 1)), EINVAL,
		     "its inner maps: type hash");
}

static void
the_largest_sizes_overflow_nothing(void **state __rte_unused)
{
	const struct xdp_map_attr *attrs[] = {
		ATTR(ARRAY, 4, XDP_MAP_VALUE_MAX, UINT32_MAX),
		ATTR(PERCPU_ARRAY, 4, XDP_MAP_PERCPU_VALUE_MAX, UINT32_MAX),
		ATTR(HASH, 1, 1, UINT32_MAX),
		ATTR(LRU_PERCPU_HASH, XDP_MAP_KEY_MAX, XDP_MAP_PERCPU_VALUE_MAX, UINT32_MAX),
		ATTR(LPM_TRIE, 260, XDP_MAP_VALUE_MAX, UINT32_MAX, BPF_F_NO_PREALLOC),
		ATTR(QUEUE, 0, XDP_MAP_VALUE_MAX, UINT32_MAX),
		ATTR(RINGBUF, 0, 0, 1U << 31),
		ATTR(DEVMAP_HASH, 4, 4, UINT32_MAX),
		ATTR(PROG_ARRAY, 4, 4, UINT32_MAX),
	};

	for (size_t i = 0; i < RTE_DIM(attrs); i++)
		assert_error(try_to_create(attrs[i], NULL), E2BIG, "the limit for a map");
}

static void
all_maps_together_have_a_limit(void **state __rte_unused)
{
	const struct xdp_map_attr *attr = ATTR(ARRAY, 4, 1 << 20, XDP_MAPS_MEMORY_MAX >> 25);
	struct xdpmd_map *maps[32];

	for (size_t i = 0; i < RTE_DIM(maps); i++)
		maps[i] = make_map(attr);
	assert_error(try_to_create(attr, NULL), ENOMEM, "all maps together");
	for (size_t i = 0; i < RTE_DIM(maps); i++)
		xdp_map_unuse(maps[i]);
	assert_ok(try_to_create(attr, NULL));
}

static void
unused_room_takes_no_memory(void **state __rte_unused)
{
	const struct xdp_map_attr *attrs[] = {
		ATTR(ARRAY, 4, 64, 1 << 22),
		ATTR(LRU_HASH, 8, 64, 1 << 22),
		ATTR(LPM_TRIE, 8, 64, 1 << 22, BPF_F_NO_PREALLOC),
	};
	char value[64] = {1};

	for (size_t i = 0; i < RTE_DIM(attrs); i++) {
		struct xdpmd_map *map = make_map(attrs[i]);

		assert_ok(xdpmd_map_update(map, U64(8), value, BPF_ANY));
		assert_true(resident_bytes(map->storage, map->storage_size) <
			    map->storage_size / 16);
		xdp_map_unuse(map);
	}
}

static void
fail_each_allocation(const struct xdp_map_attr *attr)
{
	unsigned int successes = 0;

	for (bool struck = true; struck; successes++) {
		struct xdpmd_map *map = xdp_map_new("wanted", attr);

		failing_alloc_arm(successes);

		int result = xdp_map_create(map);

		struck = failing_alloc_disarm();
		assert_int_equal(result, struck ? -ENOMEM : 0);
		if (struck) {
			assert_error(xdpmd_map_next_key(map, NULL, U64(0)), EINVAL, "not loaded");
			assert_false(xdp_map_owns(map, 0, 1));
			assert_ok(xdp_map_create(map));
		}
		xdp_map_unuse(map);
	}
	assert_true(successes > 1);
}

static void
a_failed_allocation_leaves_the_description(void **state __rte_unused)
{
	fail_each_allocation(ATTR(PERCPU_ARRAY, 4, 8, 1));
	fail_each_allocation(ATTR(LRU_HASH, 4, 8, 100000));
	fail_each_allocation(ATTR(LPM_TRIE, 8, 8, 10, BPF_F_NO_PREALLOC));
	fail_each_allocation(ATTR(STACK, 0, 8, 10));
	fail_each_allocation(ATTR(RINGBUF, 0, 0, 4096));
	fail_each_allocation(ATTR(PERF_EVENT_ARRAY, 4, 4, 0));
	fail_each_allocation(ATTR(DEVMAP_HASH, 4, 4, 10));
	failing_alloc_arm(0);
	assert_null(xdp_map_new("wanted", ATTR(ARRAY, 4, 4, 1)));
	assert_true(failing_alloc_disarm());
}

static void
updates_allocate_nothing(void **state __rte_unused)
{
	struct xdpmd_map *maps[] = {
		make_map(ATTR(HASH, 8, 8, 1000, BPF_F_NO_PREALLOC)),
		make_map(ATTR(LRU_HASH, 8, 8, 10)),
		make_map(ATTR(LPM_TRIE, 8, 8, 1000, BPF_F_NO_PREALLOC)),
	};

	for (size_t i = 0; i < RTE_DIM(maps); i++) {
		failing_alloc_arm(0);
		for (uint32_t n = 0; n < 3000; n++)
			assert_int_equal(program_update(maps[i],
							PREFIX(32, n % 1000, n % 1000 >> 8), U64(n),
							BPF_ANY),
					 0);
		assert_false(failing_alloc_disarm());
		xdp_map_unuse(maps[i]);
	}
}

static void
calls_with_missing_arguments_fail(void **state __rte_unused)
{
	struct xdpmd_map *map = make_map(ATTR(HASH, 4, 4, 1));

	assert_error(xdpmd_map_lookup(NULL, U32(0), U32(0)), EINVAL, "no map");
	assert_error(xdpmd_map_lookup(map, NULL, U32(0)), EINVAL, "no key");
	assert_error(xdpmd_map_update(map, U32(0), NULL, 0), EINVAL, "no buffer");
	assert_error(xdpmd_map_delete(map, NULL), EINVAL, "no key");
	assert_error(xdpmd_map_lookup_batch(map, NULL, U32(0), U32(0), 1), EINVAL, "no cursor");
	assert_error(xdpmd_map_delete_batch(map, U32(0), NULL), EINVAL, "no count");
	assert_error(xdpmd_map_update_batch(map, U32(0), NULL, U32(1), 0), EINVAL, "no buffer");
	assert_error(xdpmd_map_update_inner(map, U32(0), map), EINVAL, "holds no maps");
	assert_error(xdpmd_map_read_events(map, NULL, NULL, 1), EINVAL, "has no events");
	xdp_map_unuse(map);
}

int
run_creation_tests(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(refusals_name_the_map_and_the_cause),
		cmocka_unit_test(the_largest_sizes_overflow_nothing),
		cmocka_unit_test(all_maps_together_have_a_limit),
		cmocka_unit_test(unused_room_takes_no_memory),
		cmocka_unit_test(a_failed_allocation_leaves_the_description),
		cmocka_unit_test(updates_allocate_nothing),
		cmocka_unit_test(calls_with_missing_arguments_fail),
	};

	return cmocka_run_group_tests_name("creation", tests, NULL, NULL);
}
