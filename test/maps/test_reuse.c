/* SPDX-License-Identifier: BSD-3-Clause */

/* How long a value lasts for a program that holds it, once its entry has gone. */

#include <pthread.h>
#include <sched.h>

#include "fixture.h"

#define ENTRIES 16
#define CHANGES 20000
#define KEY(number) (&(struct ipv4_prefix){32, {(number) % 256, (number) / 256}})

static const struct xdp_map_attr attrs[] = {
	{BPF_MAP_TYPE_HASH, 8, 8, ENTRIES},
	{BPF_MAP_TYPE_HASH, 8, 8, ENTRIES, BPF_F_NO_PREALLOC},
	{BPF_MAP_TYPE_PERCPU_HASH, 8, 8, ENTRIES},
	{BPF_MAP_TYPE_PERCPU_HASH, 8, 8, ENTRIES, BPF_F_NO_PREALLOC},
	{BPF_MAP_TYPE_LRU_HASH, 8, 8, ENTRIES},
	{BPF_MAP_TYPE_LRU_PERCPU_HASH, 8, 8, ENTRIES},
	{BPF_MAP_TYPE_LPM_TRIE, 8, 8, ENTRIES, BPF_F_NO_PREALLOC},
};

/* A program in the middle of a run on CPU 0, with a pointer to every value of a full map. */
struct scene {
	struct xdpmd_map *map;
	struct xdp_run *run;
	const uint64_t *held[ENTRIES];
	pthread_t thread;
	uint32_t changes;
	uint32_t errors;
	bool waiting;
};

static struct scene scene;

/* The value of each key is its number. */
static int
control_store(uint32_t number)
{
	uint64_t values[RTE_MAX_LCORE + 1];

	for (size_t i = 0; i < RTE_DIM(values); i++)
		values[i] = number;
	return xdpmd_map_update(scene.map, KEY(number), values, BPF_ANY);
}

static void
begin(const struct xdp_map_attr *attr)
{
	scene = (struct scene){.map = make_map(attr)};
	for (uint32_t i = 0; i < ENTRIES; i++)
		assert_ok(control_store(i));
	scene.run = xdp_cpu_enter();
	for (uint32_t i = 0; i < ENTRIES; i++)
		scene.held[i] = program_lookup(scene.map, KEY(i));
}

static uint32_t
count_spoilt(void)
{
	uint32_t count = 0;

	for (uint32_t i = 0; i < ENTRIES; i++)
		count += __atomic_load_n(scene.held[i], __ATOMIC_RELAXED) != i;
	return count;
}

static void
end(void)
{
	uint32_t spoilt = count_spoilt();
	const struct xdp_map_attr attr = scene.map->attr;

	xdp_cpu_leave(scene.run);
	if (scene.thread != 0)
		pthread_join(scene.thread, NULL);
	xdp_map_unuse(scene.map);
	if (spoilt + scene.errors > 0)
		fail_msg("%s, flags %#x: %u values were reused, and %u calls failed",
			 xdp_map_type_name(attr.type), attr.flags, spoilt, scene.errors);
}

static bool
is_lru(void)
{
	return scene.map->attr.type == BPF_MAP_TYPE_LRU_HASH ||
	       scene.map->attr.type == BPF_MAP_TYPE_LRU_PERCPU_HASH;
}

/* Stores unchanged entries again, and moves the others on to new keys. An LRU map evicts. */
static void *
churn(void *argument __rte_unused)
{
	for (uint32_t i = 0; i < CHANGES; i++) {
		if (!is_lru())
			scene.errors += xdpmd_map_delete(scene.map, KEY(i)) != 0;
		scene.errors += control_store(i + ENTRIES) != 0;
		scene.errors += control_store(i + ENTRIES - i % 4) != 0;
		__atomic_store_n(&scene.changes, i + 1, __ATOMIC_RELEASE);
	}
	return NULL;
}

static void
note_wait(bool waiting)
{
	__atomic_store_n(&scene.waiting, waiting, __ATOMIC_RELEASE);
}

static void
the_control_side_waits_seldom_and_reuses_nothing(void **state __rte_unused)
{
	xdp_grace_watch(note_wait);
	for (size_t i = 0; i < RTE_DIM(attrs); i++) {
		uint64_t values[RTE_MAX_LCORE + 1];

		begin(&attrs[i]);
		assert_int_equal(pthread_create(&scene.thread, NULL, churn, NULL), 0);
		while (!__atomic_load_n(&scene.waiting, __ATOMIC_ACQUIRE) &&
		       __atomic_load_n(&scene.changes, __ATOMIC_ACQUIRE) < CHANGES)
			sched_yield();

		uint32_t changes = __atomic_load_n(&scene.changes, __ATOMIC_ACQUIRE);

		/* This would hang if the thread waited with a lock. */
		xdpmd_map_lookup(scene.map, KEY(0), values);
		end();
		assert_in_range(changes, ENTRIES, CHANGES);
	}
	xdp_grace_watch(NULL);
}

/* The changes below are too few to wait, so the thread that holds the values can make them. */
static void
programs_get_nothing_that_the_control_side_has_freed(void **state __rte_unused)
{
	for (size_t i = 0; i < RTE_DIM(attrs); i++) {
		begin(&attrs[i]);
		for (uint32_t key = 0; key < ENTRIES; key++)
			scene.errors += (key % 2 == 0 && control_store(key) != 0) +
					(xdpmd_map_delete(scene.map, KEY(key)) != 0);
		for (uint32_t key = ENTRIES; key < CHANGES; key++) {
			program_delete(scene.map, KEY(key - ENTRIES));
			scene.errors += program_update(scene.map, KEY(key), U64(key), 0) != 0;
		}
		end();
	}
}

static void
the_control_side_takes_nothing_that_programs_have_freed(void **state __rte_unused)
{
	for (size_t i = 0; i < RTE_DIM(attrs); i++) {
		begin(&attrs[i]);
		for (uint32_t key = 0; key < ENTRIES; key++)
			scene.errors += program_delete(scene.map, KEY(key)) != 0;
		for (uint32_t key = ENTRIES; key < 2 * ENTRIES; key++)
			scene.errors += control_store(key) != 0;
		end();
	}
}

static void
lru_maps_and_tries_put_off_reuse(void **state __rte_unused)
{
	for (size_t i = 4; i < RTE_DIM(attrs); i++) {
		begin(&attrs[i]);
		for (uint32_t key = 0; key < ENTRIES; key++) {
			if (key % 2 == 0 || !is_lru())
				program_delete(scene.map, KEY(key));
			scene.errors +=
				program_update(scene.map, KEY(key + ENTRIES), U64(99), 0) != 0;
		}
		end();
	}
}

/* Spare elements lie anywhere before the hand, which must not change who is evicted. */
static void
eviction_spares_the_used_and_the_newest(void **state __rte_unused)
{
	for (uint32_t entries = 4; entries < 1000; entries += entries / 2) {
		for (int by_program = 0; by_program < 2; by_program++) {
			scene.map = make_map(ATTR(LRU_HASH, 8, 8, entries));
			for (uint32_t key = 0; key < 3000; key++) {
				assert_ok(by_program
						  ? program_update(scene.map, KEY(key), U64(key), 0)
						  : control_store(key));
				assert_non_null(program_lookup(scene.map, KEY(0)));
				if (key > 0)
					assert_int_equal(value_of(scene.map, KEY(key - 1)),
							 key - 1);
				if (key > 5 * entries)
					assert_null(
						program_lookup(scene.map, KEY(key - 5 * entries)));
			}
			xdp_map_unuse(scene.map);
		}
	}
}

static void *
insert_on_cpu_1(void *argument __rte_unused)
{
	xdp_cpu_bind(1);
	for (uint32_t key = ENTRIES; key < 2 * ENTRIES; key++)
		scene.errors += program_update(scene.map, KEY(key), U64(key), 0) != 0;
	return NULL;
}

static void
other_cpus_leave_a_deleted_value_while_there_are_more(void **state __rte_unused)
{
	for (size_t i = 0; i < RTE_DIM(attrs); i++) {
		struct xdp_map_attr attr = attrs[i];
		pthread_t thread;

		attr.max_entries = 2 * ENTRIES;
		begin(&attr);
		for (uint32_t key = 0; key < ENTRIES; key++)
			scene.errors += program_delete(scene.map, KEY(key)) != 0;
		assert_int_equal(pthread_create(&thread, NULL, insert_on_cpu_1, NULL), 0);
		pthread_join(thread, NULL);
		end();
	}
}

int
run_reuse_tests(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(the_control_side_waits_seldom_and_reuses_nothing),
		cmocka_unit_test(programs_get_nothing_that_the_control_side_has_freed),
		cmocka_unit_test(the_control_side_takes_nothing_that_programs_have_freed),
		cmocka_unit_test(lru_maps_and_tries_put_off_reuse),
		cmocka_unit_test(eviction_spares_the_used_and_the_newest),
		cmocka_unit_test(other_cpus_leave_a_deleted_value_while_there_are_more),
	};

	return cmocka_run_group_tests_name("reuse", tests, NULL, NULL);
}
