/* SPDX-License-Identifier: BSD-3-Clause */

/* More keys in one bucket of a hash map than it has chains, and several with each tag. */

#include <pthread.h>

#include "fixture.h"
#include "xdp/maps/hash_table.h"

#define TAGS (HASH_CHAINS + 3)
#define KEYS (3 * TAGS)
#define STEPS 2000
#define RACING_STEPS 100000

static uint32_t keys[KEYS];

/* Neighbours have different tags. Those are the lowest, which a faulty search mixes up first. */
static void
choose_keys(const struct xdpmd_map *map)
{
	const struct hash_table *table = map->storage;
	uint32_t key = 0;

	for (uint32_t i = 0; i < KEYS; i++) {
		struct hash_place place;

		do {
			keys[i] = key++;
			place = hash_place(table, &keys[i], 1);
		} while (place.bucket != table->buckets || place.tag != 1 + i % TAGS);
	}
}

static uint64_t
walk_by_key(struct xdpmd_map *map)
{
	uint64_t seen = 0;
	uint32_t key;

	for (const void *last = NULL; xdpmd_map_next_key(map, last, &key) == 0; last = &key) {
		uint64_t bit = value_of(map, &key);

		assert_int_equal(seen & bit, 0);
		seen |= bit;
	}
	return seen;
}

static uint64_t
look_up_all(struct xdpmd_map *map)
{
	uint64_t found = 0;

	for (uint32_t i = 0; i < KEYS; i++) {
		const uint64_t *value = program_lookup(map, &keys[i]);

		if (value != NULL) {
			assert_int_equal(*value, RTE_BIT64(i));
			found |= *value;
		}
	}
	return found;
}

/* Each key's value is its bit in the set of those that are present. */
static void
check_crowd(const struct xdp_map_attr *attr)
{
	struct xdpmd_map *map = make_map(attr);
	const struct hash_table *table = map->storage;
	uint64_t present = 0;
	uint64_t seed = 1;

	choose_keys(map);
	for (uint32_t step = 0; step < STEPS; step++) {
		uint32_t i = test_random(&seed) % KEYS;
		uint64_t bit = RTE_BIT64(i);
		uint32_t count = __builtin_popcountll(present);

		/* The bucket fills and drains in turns. */
		if (test_random(&seed) % 4 < (step / 100 % 2 ? 3 : 1)) {
			assert_int_equal(program_delete(map, &keys[i]),
					 present & bit ? 0 : -ENOENT);
			present &= ~bit;
		} else {
			assert_int_equal(program_update(map, &keys[i], &bit, 0), 0);
			if (!(present & bit) && count == attr->max_entries) {
				present &= walk_by_key(map);
				assert_int_equal(__builtin_popcountll(present), count - 1);
			}
			present |= bit;
		}
		assert_int_equal(look_up_all(map), present);
		assert_int_equal(walk_by_key(map), present);
	}
	for (uint32_t i = 0; i < KEYS; i++)
		program_delete(map, &keys[i]);
	assert_int_equal(table->buckets->tags, 0);
	xdp_map_unuse(map);
}

static void
a_crowded_bucket_loses_no_key(void **state __rte_unused)
{
	check_crowd(ATTR(HASH, 4, 8, KEYS));
	check_crowd(ATTR(LRU_HASH, 4, 8, KEYS / 2));
}

static bool churning;

static void *
churn(void *map)
{
	uint64_t seed = 1;

	xdp_cpu_bind(1);
	for (uint32_t step = 0; step < RACING_STEPS; step++) {
		struct xdp_run *run = xdp_cpu_enter();
		uint32_t i = test_random(&seed) % KEYS;

		if (i >= TAGS && i < 2 * TAGS && i % 2 == 0)
			program_update(map, &keys[i], U64(RTE_BIT64(i)), BPF_EXIST);
		else if (program_delete(map, &keys[i]) != 0)
			program_update(map, &keys[i], U64(RTE_BIT64(i)), 0);
		xdp_cpu_leave(run);
	}
	STORE(&churning, false, RELEASE);
	return NULL;
}

/* Some that stay are in the last chain, while the others change their tags. */
static void
a_key_that_stays_in_a_crowd_is_never_missed(void **state __rte_unused)
{
	struct xdpmd_map *map = make_map(ATTR(HASH, 4, 8, KEYS));
	uint32_t misses = 0;
	pthread_t thread;

	choose_keys(map);
	for (uint32_t i = 0; i < KEYS; i++)
		assert_int_equal(program_update(map, &keys[i], U64(RTE_BIT64(i)), 0), 0);
	churning = true;
	assert_int_equal(pthread_create(&thread, NULL, churn, map), 0);
	do {
		for (uint32_t i = TAGS; i < 2 * TAGS; i += 2)
			misses += program_lookup(map, &keys[i]) == NULL;
	} while (LOAD(&churning, ACQUIRE));
	pthread_join(thread, NULL);
	assert_int_equal(misses, 0);
	xdp_map_unuse(map);
}

int
run_bucket_tests(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_crowded_bucket_loses_no_key),
		cmocka_unit_test(a_key_that_stays_in_a_crowd_is_never_missed),
	};

	return cmocka_run_group_tests_name("buckets", tests, NULL, NULL);
}
