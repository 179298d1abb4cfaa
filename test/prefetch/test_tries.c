/* SPDX-License-Identifier: BSD-3-Clause */

/* The walk in lock-step against the plain one, and the reuse of its result. */

#include <limits.h>

#include "prefetch/tests.h"
#include "xdp/base/cpu.h"
#include "xdp/maps/lpm_trie.h"
#include "xdp/maps/notes.h"

#define ENTRIES 8192

struct key {
	uint32_t length;
	uint8_t bytes[MAP_NOTED_PREFIX_BYTES];
};

static struct map_notes notes;

/* Few bits are set, so that keys share long prefixes. */
static struct key
random_key(uint32_t size, uint64_t *seed)
{
	struct key key = {(test_random(seed) >> 32) % (size * CHAR_BIT + 1)};

	for (int i = 0; i < 9; i++) {
		uint32_t bit = (test_random(seed) >> 32) % (size * CHAR_BIT);

		key.bytes[bit / CHAR_BIT] |= 1 << bit % CHAR_BIT;
	}
	return key;
}

static struct xdpmd_map *
random_trie(uint32_t size, uint64_t *seed)
{
	const struct xdp_map_attr attr = {BPF_MAP_TYPE_LPM_TRIE, sizeof(uint32_t) + size,
					  sizeof(uint32_t), ENTRIES, BPF_F_NO_PREALLOC};
	struct xdpmd_map *map = xdp_map_new("trie", &attr);

	assert_non_null(map);
	assert_ok(xdp_map_create(map));
	for (uint32_t i = 0; i < ENTRIES; i++) {
		struct key key = random_key(size, seed);

		/* Some keys are to match nothing. */
		if (key.length > 8)
			assert_ok(xdpmd_map_update(map, &key, &i, BPF_ANY));
	}
	return map;
}

static uint64_t
look_up(const struct xdpmd_map *map, const struct key *key, struct map_notes *known)
{
	return map_peek(map, key, &(struct xdp_run){.notes = known});
}

static void
walks_in_step_find_the_longest_match(void **state __rte_unused)
{
	static const uint32_t sizes[] = {3, 4, 5, 8, 16, 21, MAP_NOTED_PREFIX_BYTES};
	static struct key keys[MAP_NOTED_WALKS_MAX];
	uint64_t seed = 1;

	for (size_t size = 0; size < RTE_DIM(sizes); size++) {
		struct xdpmd_map *map = random_trie(sizes[size], &seed);
		uint32_t found = 0;

		map_notes_begin(&notes, 0);
		for (size_t i = 0; i < RTE_DIM(keys); i++) {
			keys[i] = random_key(sizes[size], &seed);
			assert_true(map_note(map, &keys[i], &notes));
		}
		assert_false(map_note(map, &keys[0], &notes));
		map_notes_fetch(&notes);
		for (size_t i = 0; i < RTE_DIM(keys); i++) {
			uint64_t value = look_up(map, &keys[i], NULL);
			uint32_t best = notes.walks[i].best;

			assert_int_equal(best != LPM_NONE ? (uintptr_t)map_value(map, best, 0) : 0,
					 value);
			assert_int_equal(look_up(map, &keys[i], &notes), value);
			found += value != 0;
		}
		assert_in_range(found, RTE_DIM(keys) / 4, RTE_DIM(keys) - 1);
		xdp_map_unuse(map);
	}
}

/* The key's /40 lies between its /64, which is absent, and a /0 in the bucket of the /64. */
static void
a_shorter_tier_in_the_same_bucket_does_not_end_the_search(void **state __rte_unused)
{
	uint64_t seed = 1;
	struct xdpmd_map *map = random_trie(16, &seed);
	struct key key = {128, {0xff}};
	uint32_t words[2] = {0xff000000};

	while (lpm_bucket(map->storage, words, 64) != 0)
		words[1]++;
	memcpy(&key.bytes[4], &(rte_be32_t){rte_cpu_to_be_32(words[1])}, sizeof(words[1]));
	assert_ok(xdpmd_map_update(map, &(struct key){0}, &(uint32_t){0}, BPF_ANY));
	key.length = 40;
	assert_ok(xdpmd_map_update(map, &key, &key.length, BPF_NOEXIST));
	key.length = 128;
	map_notes_begin(&notes, 0);
	assert_true(map_note(map, &key, &notes));
	map_notes_fetch(&notes);
	assert_int_equal(map_read_u32(map_value(map, notes.walks[0].best, 0)), 40);
	assert_int_equal(look_up(map, &key, NULL), look_up(map, &key, &notes));
	xdp_map_unuse(map);
}

/* The result is forged, to tell it from that of a new walk. */
static bool
is_reused(const struct xdpmd_map *map, const struct key *key)
{
	notes.walks[0].best = ENTRIES;
	return look_up(map, key, &notes) == (uintptr_t)map_value(map, ENTRIES, 0);
}

static void
scout(const struct xdpmd_map *map, const struct key *key)
{
	map_notes_begin(&notes, 0);
	assert_true(map_note(map, key, &notes));
	assert_false(is_reused(map, key));
	map_notes_fetch(&notes);
}

static void
a_result_serves_only_its_key_in_an_unchanged_trie(void **state __rte_unused)
{
	uint64_t seed = 1;
	struct xdpmd_map *map = random_trie(8, &seed), *other = random_trie(8, &seed);
	struct lpm_trie *trie = map->storage;
	const struct key key = {64, {1, 2, 3}};

	scout(map, &key);
	/* As if all keys had one hash. */
	memset(notes.walk_index, 0, sizeof(notes.walk_index));
	assert_true(is_reused(map, &key));
	assert_false(is_reused(other, &key));
	assert_false(is_reused(map, &(struct key){63, {1, 2, 3}}));
	assert_false(is_reused(map, &(struct key){64, {1, 2, 3, [7] = 1}}));
	assert_ok(xdpmd_map_update(map, &key, &seed, BPF_ANY));
	assert_false(is_reused(map, &key));

	map_mutex_lock(&trie->writers);
	scout(map, &key);
	assert_false(is_reused(map, &key));
	map_mutex_unlock(&trie->writers);
	assert_false(is_reused(map, &key));

	scout(map, &key);
	map_notes_begin(&notes, 0);
	assert_false(is_reused(map, &key));
	xdp_map_unuse(map);
	xdp_map_unuse(other);
}

int
test_tries(void)
{
	static const struct CMUnitTest tests[] = {
		cmocka_unit_test(walks_in_step_find_the_longest_match),
		cmocka_unit_test(a_shorter_tier_in_the_same_bucket_does_not_end_the_search),
		cmocka_unit_test(a_result_serves_only_its_key_in_an_unchanged_trie),
	};

	return cmocka_run_group_tests_name("tries", tests, NULL, NULL);
}
