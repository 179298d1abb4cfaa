/* SPDX-License-Identifier: BSD-3-Clause */

/* Hashes and tries of many key sizes against a plain list, under seeded random operations. */

#include <stdlib.h>

#include "fixture.h"
#include "xdp/maps/lpm_trie.h"

#define KEYS 96
#define ENTRIES 48
#define STEPS 4000

/* One byte in, so that keys are unaligned; on the heap, so that a sanitizer sees their end. */
struct entry {
	uint8_t *block;
	uint8_t *key;
	uint64_t value;
	bool present;
	bool seen;
};

struct model {
	struct xdpmd_map *map;
	bool is_trie;
	uint32_t key_size;
	uint32_t count;
	uint32_t present;
	struct entry entries[KEYS];
	uint64_t seed;
};

static uint32_t
length_of(const uint8_t *key)
{
	uint32_t length;

	memcpy(&length, key, sizeof(length));
	return length;
}

static bool
covers(const uint8_t *prefix, const uint8_t *key)
{
	uint32_t length = length_of(prefix);

	return length <= length_of(key) && memcmp(prefix + 4, key + 4, length / 8) == 0 &&
	       (length % 8 == 0 ||
		(prefix[4 + length / 8] ^ key[4 + length / 8]) >> (8 - length % 8) == 0);
}

static struct entry *
find_equal(struct model *model, const uint8_t *key)
{
	for (struct entry *entry = model->entries; entry < model->entries + model->count; entry++)
		if (model->is_trie ? covers(entry->key, key) && covers(key, entry->key)
				   : memcmp(entry->key, key, model->key_size) == 0)
			return entry;
	return NULL;
}

/* Each key is an earlier one with a bit flipped, so that prefixes nest and hashes nearly match. */
static void
invent_keys(struct model *model)
{
	uint32_t skip = model->is_trie ? 4 : 0;
	uint32_t bits = (model->key_size - skip) * 8;

	while (model->count < KEYS) {
		uint8_t *block = calloc(1, model->key_size + 1);
		uint8_t *key = block + 1;
		uint32_t bit = test_random(&model->seed) % bits;
		uint32_t length = test_random(&model->seed) % (bits + 1);

		if (model->count > 0)
			memcpy(key, model->entries[test_random(&model->seed) % model->count].key,
			       model->key_size);
		key[skip + bit / 8] ^= 1 << bit % 8;
		memcpy(key, &length, skip);
		if (find_equal(model, key) == NULL)
			model->entries[model->count++] = (struct entry){block, key};
		else
			free(block);
	}
}

static const struct entry *
expected_match(const struct model *model, const struct entry *wanted)
{
	const struct entry *best = NULL;

	if (!model->is_trie)
		return wanted->present ? wanted : NULL;
	for (const struct entry *entry = model->entries; entry < model->entries + KEYS; entry++)
		if (entry->present && covers(entry->key, wanted->key) &&
		    (best == NULL || length_of(entry->key) > length_of(best->key)))
			best = entry;
	return best;
}

static void
check_lookup(struct model *model, const struct entry *entry)
{
	const struct entry *match = expected_match(model, entry);
	const uint64_t *found = program_lookup(model->map, entry->key);
	uint64_t value;

	assert_int_equal(found != NULL, match != NULL);
	assert_int_equal(xdpmd_map_lookup(model->map, entry->key, &value), match ? 0 : -ENOENT);
	if (match == NULL || found == NULL)
		return;
	assert_int_equal(*found, match->value);
	assert_int_equal(value, match->value);
	assert_true(xdp_map_owns(model->map, ADDRESS(found), sizeof(*found)));
}

static int
expected_update(const struct model *model, const struct entry *entry, uint64_t flags)
{
	if (flags > BPF_EXIST)
		return -EINVAL;
	if (entry->present)
		return flags == BPF_NOEXIST ? -EEXIST : 0;
	if (flags == BPF_EXIST)
		return -ENOENT;
	if (model->present == model->map->attr.max_entries)
		return model->is_trie ? -ENOSPC : -E2BIG;
	return 0;
}

static void
check_change(struct model *model, struct entry *entry)
{
	uint64_t value = test_random(&model->seed);
	uint64_t flags = (value >> 8) % 6 % 5;
	bool by_program = value & 1;

	if (value % 7 < 2) {
		assert_int_equal(
			(by_program ? program_delete : xdpmd_map_delete)(model->map, entry->key),
			entry->present ? 0 : -ENOENT);
		model->present -= entry->present;
		entry->present = false;
		return;
	}

	int result = (by_program ? program_update : xdpmd_map_update)(model->map, entry->key,
								      &value, flags);

	assert_int_equal(result, expected_update(model, entry, flags));
	if (result == 0) {
		model->present += !entry->present;
		entry->present = true;
		entry->value = value;
	}
}

static void
check_walks(struct model *model)
{
	uint8_t key[XDP_MAP_KEY_MAX];
	uint32_t count = 0;
	uint64_t cursor = 0;
	uint64_t value;

	for (; xdpmd_map_lookup_batch(model->map, &cursor, key, &value, 1) == 1; count++) {
		struct entry *entry = find_equal(model, key);

		assert_true(entry != NULL && entry->present && !entry->seen);
		assert_memory_equal(key, entry->key, model->key_size);
		assert_int_equal(value, entry->value);
		entry->seen = true;
	}
	assert_int_equal(count, model->present);
	for (const void *last = NULL; xdpmd_map_next_key(model->map, last, key) == 0; last = key) {
		struct entry *entry = find_equal(model, key);

		assert_true(entry != NULL && entry->seen);
		entry->seen = false;
		count--;
		/* Longer prefixes come first. */
		for (int i = 0; model->is_trie && i < KEYS; i++)
			assert_false(model->entries[i].seen && covers(key, model->entries[i].key));
	}
	assert_int_equal(count, 0);
}

/* A bit that stayed would cost every look-up a search. */
static void
check_emptied_trie(struct model *model)
{
	const struct lpm_trie *trie = model->map->storage;
	uint8_t key[XDP_MAP_KEY_MAX];

	for (; xdpmd_map_next_key(model->map, NULL, key) == 0; model->present--)
		assert_ok(xdpmd_map_delete(model->map, key));
	assert_int_equal(model->present, 0);
	assert_int_equal(trie->tiers, 0);
	for (uint32_t group = 0; group < (1U << trie->root_bits) / LPM_GROUP_ROOTS; group += 32)
		assert_int_equal(trie->occupied[group / 32], 0);
}

static void
compare(const struct xdp_map_attr *attr)
{
	struct model model = {
		.map = make_map(attr),
		.is_trie = attr->type == BPF_MAP_TYPE_LPM_TRIE,
		.key_size = attr->key_size,
		.seed = attr->key_size,
	};

	invent_keys(&model);
	for (int step = 0; step < STEPS; step++) {
		check_change(&model, &model.entries[test_random(&model.seed) % KEYS]);
		check_lookup(&model, &model.entries[test_random(&model.seed) % KEYS]);
		if (step % 500 == 0)
			check_walks(&model);
	}
	if (model.is_trie)
		check_emptied_trie(&model);
	for (int i = 0; i < KEYS; i++)
		free(model.entries[i].block);
	xdp_map_unuse(model.map);
}

static void
hashes_agree_with_a_list(void **state __rte_unused)
{
	for (uint32_t key_size = 1; key_size <= 41; key_size++)
		compare(ATTR(HASH, key_size, 8, ENTRIES));
	compare(ATTR(HASH, XDP_MAP_KEY_MAX, 8, ENTRIES));
}

static void
tries_agree_with_a_list(void **state __rte_unused)
{
	const uint32_t data_sizes[] = {1, 2, 3, 4, 5, 6, 8, 12, 16, 20, 255, 256};
	/* In the smallest table all tiers collide. The largest has a tier more, and is sparse. */
	const uint32_t entries[] = {12, ENTRIES, 1 << 20};

	for (size_t i = 0; i < RTE_DIM(data_sizes); i++)
		for (size_t j = 0; j < RTE_DIM(entries); j++)
			compare(ATTR(LPM_TRIE, 4 + data_sizes[i], 8, entries[j],
				     BPF_F_NO_PREALLOC));
}

static uint32_t
depth_of(const struct lpm_trie *trie, uint32_t link)
{
	if (link == LPM_NONE)
		return 0;

	uint32_t left = depth_of(trie, lpm_node(trie, link)->children[0]);
	uint32_t right = depth_of(trie, lpm_node(trie, link)->children[1]);

	return 1 + RTE_MAX(left, right);
}

/* Consecutive /48 networks of IPv6, in each of four VRFs. One trie would be 16 nodes deep. */
static void
shared_bits_make_no_trie_deep(void **state __rte_unused)
{
	const uint32_t entries = 1 << 15;
	struct xdpmd_map *map = make_map(ATTR(LPM_TRIE, 24, 8, entries, BPF_F_NO_PREALLOC));
	const struct lpm_trie *trie = map->storage;

	for (uint32_t i = 0; i < entries; i++) {
		const uint32_t key[6] = {32 + 48, i % 4, RTE_BE32(0x20010db8),
					 rte_cpu_to_be_32(i / 4 << 16)};

		assert_ok(xdpmd_map_update(map, key, U64(i), BPF_NOEXIST));
		assert_int_equal(value_of(map, key), i);
		assert_true(trie->sparse || i > 1000);
	}
	assert_false(trie->sparse);
	for (uint32_t bucket = 0; bucket < 1U << trie->root_bits; bucket++)
		assert_in_range(depth_of(trie, trie->roots[bucket]), 0, 5);
	xdp_map_unuse(map);
}

int
run_model_tests(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(hashes_agree_with_a_list),
		cmocka_unit_test(tries_agree_with_a_list),
		cmocka_unit_test(shared_bits_make_no_trie_deep),
	};

	return cmocka_run_group_tests_name("model", tests, NULL, NULL);
}
