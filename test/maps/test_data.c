/* SPDX-License-Identifier: BSD-3-Clause */

/* Arrays, hashes, tries and queues, one rule at a time. */

#include <stdlib.h>

#include "fixture.h"
#include "xdp/maps/percpu.h"

struct guarded {
	uint32_t count;
	struct bpf_spin_lock lock;
};

static void
arrays_have_every_entry(void **state __rte_unused)
{
	struct xdpmd_map *map = make_map(ATTR(ARRAY, 4, 3, 2));

	assert_int_equal(value_of(map, U32(1)), 0);
	assert_int_equal(program_update(map, U32(1), U32(0xff030201), BPF_EXIST), 0);
	assert_int_equal(value_of(map, U32(1)), 0x030201);
	assert_ptr_equal(program_lookup(map, U32(1)), map->values + 8);
	assert_null(program_lookup(map, U32(2)));
	assert_int_equal(program_update(map, U32(2), U32(0), BPF_ANY), -E2BIG);
	assert_int_equal(program_update(map, U32(1), U32(0), BPF_NOEXIST), -EEXIST);
	assert_int_equal(program_update(map, U32(1), U32(0), BPF_F_LOCK), -EINVAL);
	assert_int_equal(program_update(map, U32(1), U32(0), UINT64_C(1) << 32), -EINVAL);
	assert_int_equal(program_delete(map, U32(1)), -EINVAL);
	assert_error(xdpmd_map_update(map, U32(2), U32(0), 0), E2BIG, "key 2 is past its 2");
	assert_error(xdpmd_map_delete(map, U32(0)), EINVAL, "type array has no delete");
	xdp_map_freeze(map);
	assert_false(xdp_map_values_writable(map));
	assert_error(xdpmd_map_update(map, U32(0), U32(0), 0), EPERM, "read-only");
	xdp_map_unuse(map);
}

static void
check_percpu(const struct xdp_map_attr *attr)
{
	struct xdpmd_map *map = make_map(attr);
	unsigned int cpus = xdpmd_cpu_count();
	uint64_t *values = calloc(cpus, sizeof(*values));

	assert_int_equal(xdpmd_map_buffer_size(map), cpus * sizeof(*values));
	for (unsigned int cpu = 0; cpu < cpus; cpu++)
		values[cpu] = 100 + cpu;
	assert_ok(xdpmd_map_update(map, U32(0), values, BPF_ANY));
	assert_int_equal(program_update(map, U32(0), U32(7), BPF_EXIST), 0);
	for (unsigned int cpu = 0; cpu <= cpus; cpu++) {
		const uint32_t *value = xdp_pointer(call_helper(
			&xdp_helper_map_lookup_percpu_elem, ADDRESS(map), ADDRESS(U32(0)), cpu, 0));

		if (cpu == cpus) {
			assert_null(value);
			break;
		}
		assert_int_equal(*value, cpu == 0 ? 7 : 100 + cpu);
		assert_true(xdp_map_owns(map, ADDRESS(value), 4));
	}
	/* Often enough that a hash comes back to the element that held the other CPUs' values. */
	for (int round = 0; round < 4 && program_delete(map, U32(0)) == 0; round++) {
		assert_int_equal(program_update(map, U32(0), U32(9), BPF_NOEXIST), 0);
		assert_ok(xdpmd_map_lookup(map, U32(0), values));
		for (unsigned int cpu = 0; cpu < cpus; cpu++)
			assert_int_equal(values[cpu], cpu == 0 ? 9 : 0);
	}
	free(values);
	xdp_map_unuse(map);
}

static void
a_program_sees_its_own_cpu(void **state __rte_unused)
{
	check_percpu(ATTR(PERCPU_ARRAY, 4, 4, 1));
	check_percpu(ATTR(PERCPU_HASH, 4, 4, 1));
	check_percpu(ATTR(LRU_PERCPU_HASH, 4, 4, 1));
}

static void
a_full_hash_still_replaces(void **state __rte_unused)
{
	struct xdpmd_map *map = make_map(ATTR(HASH, 4, 8, 1));

	assert_int_equal(program_update(map, U32(5), U64(1), BPF_ANY), 0);
	assert_error(xdpmd_map_update(map, U32(6), U64(1), BPF_ANY), E2BIG, "is full");

	uint64_t *old = program_lookup(map, U32(5));

	assert_int_equal(program_update(map, U32(5), U64(2), BPF_ANY), 0);
	assert_int_equal((*old)++, 1);
	assert_int_equal(value_of(map, U32(5)), 2);
	xdp_map_unuse(map);
}

static void
an_lru_keeps_what_programs_use(void **state __rte_unused)
{
	struct xdpmd_map *map = make_map(ATTR(LRU_HASH, 4, 8, 1000));
	uint32_t present = 0;

	for (uint32_t key = 0; key < 5000; key++) {
		assert_int_equal(program_update(map, &key, U64(key), BPF_NOEXIST), 0);
		for (uint32_t hot = 0; key % 200 == 199 && hot < 200; hot++)
			assert_non_null(program_lookup(map, &hot));
		/* The control side's look-ups do not count as use. */
		xdpmd_map_lookup(map, U32(200), U64(0));
	}
	assert_null(program_lookup(map, U32(200)));
	for (uint32_t key = 0; key < 5000; key++)
		present += program_lookup(map, &key) != NULL;
	assert_int_equal(present, 1000);
	for (uint32_t key = 4800; key < 5000; key++)
		assert_int_equal(value_of(map, &key), key);
	xdp_map_unuse(map);
}

static void
an_lru_evicts_when_all_is_in_use(void **state __rte_unused)
{
	const uint32_t sizes[] = {1, 2, 40000};

	for (size_t i = 0; i < RTE_DIM(sizes); i++) {
		struct xdpmd_map *map = make_map(ATTR(LRU_HASH, 4, 8, sizes[i]));

		for (uint32_t key = 0; key < sizes[i] + 10; key++) {
			assert_int_equal(program_update(map, &key, U64(key), BPF_ANY), 0);
			assert_non_null(program_lookup(map, &key));
		}
		xdp_map_unuse(map);
	}
}

static void
a_trie_finds_the_longest_prefix(void **state __rte_unused)
{
	struct xdpmd_map *map = make_map(ATTR(LPM_TRIE, 8, 8, 3, BPF_F_NO_PREALLOC));

	assert_ok(xdpmd_map_update(map, PREFIX(0, 0), U64(1), BPF_ANY));
	assert_ok(xdpmd_map_update(map, PREFIX(8, 10), U64(2), BPF_ANY));
	assert_ok(xdpmd_map_update(map, PREFIX(17, 10, 1, 128), U64(3), BPF_ANY));
	assert_int_equal(value_of(map, PREFIX(32, 10, 1, 200, 1)), 3);
	assert_int_equal(value_of(map, PREFIX(16, 10, 1, 200, 1)), 2);
	assert_int_equal(value_of(map, PREFIX(32, 10, 1, 100, 1)), 2);
	assert_int_equal(value_of(map, PREFIX(32, 11)), 1);
	assert_null(program_lookup(map, PREFIX(33, 10)));
	assert_error(xdpmd_map_update(map, PREFIX(33, 10), U64(0), 0), EINVAL, "prefix length 33");
	assert_error(xdpmd_map_update(map, PREFIX(9, 10), U64(0), 0), ENOSPC, "is full");
	assert_int_equal(program_delete(map, PREFIX(9, 10)), -ENOENT);
	assert_int_equal(program_delete(map, PREFIX(8, 10, 99)), 0);
	assert_int_equal(value_of(map, PREFIX(32, 10, 1, 100, 1)), 1);
	xdp_map_unuse(map);
}

static int
pop(struct xdpmd_map *map, uint32_t *value)
{
	return call_helper(&xdp_helper_map_pop_elem, ADDRESS(map), ADDRESS(value), 0, 0);
}

static void
check_order(const struct xdp_map_attr *attr, uint32_t first, uint32_t second)
{
	const struct xdp_helper *push = &xdp_helper_map_push_elem;
	struct xdpmd_map *map = make_map(attr);
	uint32_t values[3];
	uint32_t value;

	assert_ok(xdpmd_map_update_batch(map, NULL, (uint32_t[]){1, 2}, U32(2), BPF_ANY));
	assert_int_equal(call_helper(push, ADDRESS(map), ADDRESS(U32(3)), BPF_ANY, 0), -E2BIG);
	assert_int_equal(call_helper(push, ADDRESS(map), ADDRESS(U32(3)), BPF_NOEXIST, 0), -EINVAL);
	assert_int_equal(call_helper(push, ADDRESS(map), ADDRESS(U32(3)), BPF_EXIST, 0), 0);
	assert_int_equal(xdpmd_map_lookup_batch(map, U64(0), NULL, values, 3), 2);
	assert_memory_equal(values, ((uint32_t[]){2, 3}), 8);
	assert_int_equal(
		call_helper(&xdp_helper_map_peek_elem, ADDRESS(map), ADDRESS(&value), 0, 0), 0);
	assert_int_equal(value, first);
	assert_ok(xdpmd_map_lookup_and_delete(map, NULL, &value));
	assert_int_equal(value, first);
	assert_int_equal(pop(map, &value), 0);
	assert_int_equal(value, second);
	assert_int_equal(pop(map, &value), -ENOENT);
	assert_int_equal(value, 0);
	xdp_map_unuse(map);
}

static void
queues_and_stacks_overwrite_the_oldest(void **state __rte_unused)
{
	check_order(ATTR(QUEUE, 0, 4, 2), 2, 3);
	check_order(ATTR(STACK, 0, 4, 2), 3, 2);
}

static void
batches_stop_at_the_first_failure(void **state __rte_unused)
{
	struct xdpmd_map *map = make_map(ATTR(HASH, 4, 4, 2));
	const uint32_t keys[] = {7, 8, 9};
	uint32_t count = 3;

	assert_error(xdpmd_map_update_batch(map, keys, keys, &count, BPF_ANY), E2BIG, "full");
	assert_int_equal(count, 2);
	assert_error(xdpmd_map_delete_batch(map, keys + 1, &count), ENOENT, "no such entry");
	assert_int_equal(count, 1);
	assert_int_equal(value_of(map, U32(7)), 7);
	xdp_map_unuse(map);
}

/* Overwrites every byte that the map calls a value's, around one that a look-up gave. */
static size_t
scribble(struct xdpmd_map *map, char *value)
{
	char *start = map->storage;
	size_t count = 0;

	assert_true(xdp_map_owns(map, ADDRESS(value), map->attr.value_size));
	assert_false(xdp_map_owns(map, ADDRESS(value), map->attr.value_size + 1));
	assert_false(xdp_map_owns(map, ADDRESS(value) + 1, UINT32_MAX));
	assert_false(xdp_map_owns(map, ADDRESS(start) - 1, 1));
	assert_false(xdp_map_owns(map, ADDRESS(start) + map->storage_size, 1));
	for (char *byte = start; byte < start + map->storage_size; byte++)
		if (xdp_map_owns(map, ADDRESS(byte), 1)) {
			*byte = (char)0xff;
			count++;
		}
	return count;
}

static void
scribbling_on_values_harms_no_structure(void **state __rte_unused)
{
	const struct xdp_map_attr *attrs[] = {
		ATTR(HASH, 8, 5, 50),
		ATTR(HASH, 8, 8, 50, 0, 4),
		ATTR(PERCPU_HASH, 8, 8, 50),
		ATTR(LRU_HASH, 8, 8, 50),
		ATTR(LPM_TRIE, 8, 3, 50, BPF_F_NO_PREALLOC),
	};

	for (size_t i = 0; i < RTE_DIM(attrs); i++) {
		struct xdpmd_map *map = make_map(attrs[i]);

		for (uint32_t n = 0; n < 250; n++) {
			if (n >= 50)
				assert_int_equal(program_delete(map, PREFIX(32, n - 50)), 0);
			assert_int_equal(program_update(map, PREFIX(32, n), U64(0), BPF_NOEXIST),
					 0);
			if (n % 25 == 0)
				assert_true(scribble(map, program_lookup(map, PREFIX(32, n))) >=
					    50 * map->attr.value_size);
		}
		for (uint32_t n = 0; n < 250; n++)
			assert_int_equal(program_lookup(map, PREFIX(32, n)) != NULL, n >= 200);
		xdp_map_unuse(map);
	}
}

static void
check_locked_update(const struct xdp_map_attr *attr)
{
	struct xdpmd_map *map = make_map(attr);
	struct xdp_run *run = this_run();

	assert_ok(xdpmd_map_update(map, U32(0), &(struct guarded){1, {9}}, BPF_F_LOCK));

	struct guarded *value = program_lookup(map, U32(0));

	assert_int_equal(value->lock.val, 0);
	assert_int_equal(program_update(map, U32(0), U64(2), BPF_F_LOCK | BPF_EXIST), 0);
	assert_int_equal(value->count, 2);
	assert_int_equal(program_update(map, U32(0), U64(3), BPF_F_LOCK | BPF_NOEXIST), -EEXIST);
	value->lock.val = 1;
	assert_int_equal(value_of(map, U32(0)), 2);
	call_helper(&xdp_helper_spin_lock, ADDRESS(&value->lock), 0, 0, 0);
	assert_int_equal(program_update(map, U32(0), U64(3), BPF_F_LOCK), -EDEADLK);
	call_helper(&xdp_helper_spin_unlock, ADDRESS(&value->lock), 0, 0, 0);
	assert_int_equal(run->fault, XDP_FAULT_NONE);
	xdp_map_unuse(map);
}

static void
the_lock_flag_updates_in_place(void **state __rte_unused)
{
	check_locked_update(ATTR(ARRAY, 4, 8, 1, 0, 8));
	check_locked_update(ATTR(HASH, 4, 8, 1, 0, 8));
}

static uint32_t
fault_of(const struct xdp_helper *helper, const uint32_t *word)
{
	call_helper(helper, ADDRESS(word), 0, 0, 0);

	uint32_t fault = this_run()->fault;

	this_run()->fault = XDP_FAULT_NONE;
	return fault;
}

static void
misused_spin_locks_fault_and_are_released(void **state __rte_unused)
{
	uint32_t words[2] = {UINT32_MAX, 0};

	assert_int_equal(fault_of(&xdp_helper_spin_unlock, &words[0]), XDP_FAULT_LOCK);
	assert_int_equal(fault_of(&xdp_helper_spin_lock, &words[0]), XDP_FAULT_NONE);
	assert_int_equal(fault_of(&xdp_helper_spin_lock, &words[0]), XDP_FAULT_LOCK);
	assert_int_equal(fault_of(&xdp_helper_spin_lock, &words[1]), XDP_FAULT_LOCK);
	assert_int_equal(fault_of(&xdp_helper_spin_unlock, &words[1]), XDP_FAULT_LOCK);
	xdp_run_release(this_run());
	assert_int_equal(fault_of(&xdp_helper_spin_lock, &words[0]), XDP_FAULT_NONE);
	assert_int_equal(fault_of(&xdp_helper_spin_unlock, &words[0]), XDP_FAULT_NONE);
}

/* xdp-filter keeps a rule's flags in the low 6 bits, and counts its hits above them. */
#define HITS(count) (10 + (count) * 64)

static void
other_cpus_get_rules_and_no_counts(void **state __rte_unused)
{
	static const struct {
		unsigned int from_count, to_count;
		uint64_t from[5], to[5];
	} cases[] = {
		{3, 5, {HITS(3), HITS(7), 10}, {HITS(3), HITS(7), 10, 10, 10}},
		{3, 4, {10, 10, HITS(1)}, {10, 10, HITS(1), 10}},
		{3, 5, {5, 5, 0}, {5, 5, 0, 0, 0}},
		{3, 3, {1, 2, 3}, {1, 2, 3}},
		{5, 3, {5, 5, 5, 5, 0}, {5, 5, 0}},
		{5, 3, {10, HITS(1), HITS(2), HITS(3), 10}, {10, HITS(1), 10}},
	};

	for (size_t i = 0; i < RTE_DIM(cases); i++) {
		uint64_t to[5] = {0};

		xdp_percpu_fit((uint8_t *)to, cases[i].to_count, (const uint8_t *)cases[i].from,
			       cases[i].from_count, sizeof(*to));
		assert_memory_equal(to, cases[i].to, sizeof(to));
	}
}

int
run_data_tests(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(arrays_have_every_entry),
		cmocka_unit_test(a_program_sees_its_own_cpu),
		cmocka_unit_test(other_cpus_get_rules_and_no_counts),
		cmocka_unit_test(a_full_hash_still_replaces),
		cmocka_unit_test(an_lru_keeps_what_programs_use),
		cmocka_unit_test(an_lru_evicts_when_all_is_in_use),
		cmocka_unit_test(a_trie_finds_the_longest_prefix),
		cmocka_unit_test(queues_and_stacks_overwrite_the_oldest),
		cmocka_unit_test(batches_stop_at_the_first_failure),
		cmocka_unit_test(scribbling_on_values_harms_no_structure),
		cmocka_unit_test(the_lock_flag_updates_in_place),
		cmocka_unit_test(misused_spin_locks_fault_and_are_released),
	};

	return cmocka_run_group_tests_name("data", tests, NULL, NULL);
}
