/* SPDX-License-Identifier: BSD-3-Clause */

/* Maps for longest-prefix match: creation, and the control side. */

#include <rte_bitops.h>

#include "xdp/maps/lpm_trie.h"

#define QUARANTINE_MIN 64U
#define QUARANTINE_MAX 1024U
#define QUARANTINE_BYTES (64U << 10) /* what even a small trie spends on values that wait */
#define ROOT_BITS_MAX 21U
#define SHORT_TIER_BITS_MAX 16U

/* `data` is NULL to delete. */
static int
control_change(struct xdpmd_map *map, const void *key, const void *data, uint64_t flags)
{
	struct lpm_trie *trie = map->storage;

	map_reserve_enter(&trie->reserve);

	int result =
		data != NULL ? lpm_store(map, key, data, flags, NULL) : lpm_remove(map, key, NULL);

	map_reserve_leave(&trie->reserve);
	return result;
}

static int
control_remove(struct xdpmd_map *map, const void *key)
{
	return control_change(map, key, NULL, 0);
}

static int
read_value(struct xdpmd_map *map, const void *key, void *data)
{
	const struct lpm_trie *trie = map->storage;
	char key_copy[sizeof(struct lpm_prefix)];
	uint32_t freed;

	/* The caller may use one buffer for both. */
	memcpy(key_copy, key, map->attr.key_size);
	do {
		freed = lpm_freed(&trie->value_pool);

		uint64_t value = lpm_program_lookup((uintptr_t)map, (uintptr_t)key_copy, 0, 0, 0);

		if (value == 0)
			return -ENOENT;
		map_load_all_cpus(map, xdp_pointer(value), data);
	} while (lpm_overtaken(&trie->value_pool, freed));
	return 0;
}

/* lpm_overtaken() tells what programs reuse. The lock keeps other control threads from reusing. */
static int
lpm_lookup(struct xdpmd_map *map, const void *key, void *data)
{
	struct lpm_trie *trie = map->storage;

	pthread_mutex_lock(&trie->reserve.lock);

	int result = read_value(map, key, data);

	pthread_mutex_unlock(&trie->reserve.lock);
	return result;
}

static void
write_prefix(const struct lpm_trie *trie, const struct lpm_node *node, char *key)
{
	struct lpm_prefix prefix;

	prefix.length = node->length;
	for (uint32_t i = 0; i < trie->key_words; i++)
		prefix.words[i] = rte_cpu_to_be_32(node->words[i]);
	memcpy(key, &prefix, sizeof(prefix.length) + trie->key_bits / CHAR_BIT);
}

/* Longest first, so that as in the kernel a prefix comes after all the longer ones within it. */
static int
lpm_next_key(struct xdpmd_map *map, const void *key, void *next_key)
{
	struct lpm_trie *trie = map->storage;
	uint32_t length = trie->key_bits + 1;
	uint32_t number = LPM_NONE;
	struct lpm_prefix prefix;

	map_mutex_lock(&trie->writers);
	if (key != NULL && lpm_read_prefix(trie, key, &prefix))
		number = lpm_find_exactly(trie, &prefix);
	if (number != LPM_NONE) {
		length = prefix.length;
		number = trie->next[number];
	}
	while (number == LPM_NONE && length > 0)
		number = trie->first_of_length[--length];
	if (number != LPM_NONE)
		write_prefix(trie, lpm_node(trie, number * trie->node_words), next_key);
	map_mutex_unlock(&trie->writers);
	return number != LPM_NONE ? 0 : -ENOENT;
}

/* Returns the value of the node with this number, and its key if it has one. */
static uint32_t
read_node(struct lpm_trie *trie, uint64_t number, void *key, bool *exists)
{
	uint32_t value = LPM_NONE;

	map_mutex_lock(&trie->writers);
	*exists = number <= trie->node_pool.fresh;
	if (*exists) {
		const struct lpm_node *node = lpm_node(trie, number * trie->node_words);

		value = node->value;
		if (value != LPM_NONE)
			write_prefix(trie, node, key);
	}
	map_mutex_unlock(&trie->writers);
	return value;
}

/* Goes through the nodes in memory order, where an entry never moves. */
static int
read_next_entry(struct xdpmd_map *map, uint64_t *cursor, void *key, void *data)
{
	struct lpm_trie *trie = map->storage;

	for (;;) {
		uint32_t freed = lpm_freed(&trie->value_pool);
		bool exists;
		uint32_t value = read_node(trie, *cursor + 1, key, &exists);

		if (!exists)
			return -ENOENT;
		if (value != LPM_NONE)
			map_load_all_cpus(map, map_value(map, value, 0), data);
		if (lpm_overtaken(&trie->value_pool, freed))
			continue;
		++*cursor;
		if (value != LPM_NONE)
			return 0;
	}
}

static int
lpm_next_entry(struct xdpmd_map *map, uint64_t *cursor, void *key, void *data)
{
	struct lpm_trie *trie = map->storage;

	pthread_mutex_lock(&trie->reserve.lock);

	int result = read_next_entry(map, cursor, key, data);

	pthread_mutex_unlock(&trie->reserve.lock);
	return result;
}

static uint32_t
quarantine_of(uint32_t count)
{
	return RTE_MIN(QUARANTINE_MIN + count, QUARANTINE_MAX);
}

/*
 * Each tier in use may cost a look-up one more search, so the first word, which is all that IPv4
 * has, gets few. Longer keys tend to begin alike, and get one for each further byte.
 */
static void
plan_tiers(struct lpm_trie *trie)
{
	uint32_t count = 1;

	if (trie->root_bits > SHORT_TIER_BITS_MAX)
		trie->tier_start[count++] = trie->root_bits - CHAR_BIT;
	trie->tier_start[count++] = trie->root_bits;
	for (uint32_t bits = LPM_WORD_BITS; bits < trie->key_bits && count < LPM_TIERS_MAX;
	     bits += CHAR_BIT)
		trie->tier_start[count++] = bits;
	trie->tier_start[count] = trie->key_bits + 1;
}

static int
lpm_create(struct xdpmd_map *map)
{
	uint32_t entries = map->attr.max_entries;
	struct lpm_trie trie = {
		.key_bits = (map->attr.key_size - 4) * CHAR_BIT,
		.key_words = (map->attr.key_size - 1) / 4,
	};
	uint32_t stride = map_padded_value_size(map);
	uint32_t node_quarantine = quarantine_of(entries / 64);
	uint32_t value_quarantine = quarantine_of(entries / 64 + QUARANTINE_BYTES / stride);
	uint32_t reserved = map_reserve_capacity(entries, stride);
	/* Number 0 is never used, and a replacement holds one value more. */
	uint64_t values = UINT64_C(2) + entries + value_quarantine + reserved;
	uint64_t nodes = UINT64_C(2) * entries + node_quarantine;
	/* Beyond the cache, a node that a walk is spared is worth more roots. */
	uint64_t roots = entries > 1U << LPM_CACHED_ROOT_BITS ? UINT64_C(2) * entries : entries;
	uint64_t size = sizeof(trie);

	trie.node_words = sizeof(struct lpm_node) / 4 + trie.key_words;
	trie.root_bits = RTE_MIN(trie.key_bits, ROOT_BITS_MAX);
	trie.root_bits =
		RTE_MIN(trie.root_bits, rte_log2_u64(RTE_MAX(roots, (uint64_t)LPM_GROUP_ROOTS)));
	roots = UINT64_C(1) << trie.root_bits;
	plan_tiers(&trie);

	uint64_t roots_at = map_plan(&size, roots, sizeof(uint32_t));
	uint64_t occupied_at =
		map_plan(&size, roots / LPM_GROUP_ROOTS / LPM_WORD_BITS + 1, sizeof(uint32_t));
	uint64_t firsts_at = map_plan(&size, trie.key_bits + 1, sizeof(uint32_t));
	uint64_t nodes_at = map_plan(&size, nodes, trie.node_words * 4);
	uint64_t values_at = map_plan_values(map, &size, values);
	uint64_t previous_at = map_plan(&size, nodes, sizeof(uint32_t));
	uint64_t next_at = map_plan(&size, nodes, sizeof(uint32_t));
	uint64_t value_queue_at = map_plan(&size, values, sizeof(uint32_t));
	uint64_t reserve_at = map_plan(&size, reserved, sizeof(uint32_t));
	int result = map_allocate(map, size);

	if (result < 0)
		return result;
	trie.nodes = map_at(map, nodes_at);
	trie.roots = map_at(map, roots_at);
	trie.occupied = map_at(map, occupied_at);
	trie.first_of_length = map_at(map, firsts_at);
	trie.previous = map_at(map, previous_at);
	trie.next = map_at(map, next_at);
	trie.node_pool = (struct lpm_pool){trie.next, node_quarantine};
	trie.value_pool = (struct lpm_pool){map_at(map, value_queue_at), value_quarantine};
	*(struct lpm_trie *)map->storage = trie;
	map_reserve_init(&((struct lpm_trie *)map->storage)->reserve, map_at(map, reserve_at),
			 reserved);
	map->area.base = map_at(map, values_at);
	map->index_size = nodes_at;
	map->program_lookup = lpm_program_lookup;
	map->program_update = lpm_program_update;
	return 0;
}

static void
lpm_destroy(struct xdpmd_map *map)
{
	struct lpm_trie *trie = map->storage;

	map_reserve_destroy(&trie->reserve);
}

const struct map_ops map_lpm_ops = {
	.create = lpm_create,
	.destroy = lpm_destroy,
	.lookup = lpm_lookup,
	.update = control_change,
	.remove = control_remove,
	.next_key = lpm_next_key,
	.next_entry = lpm_next_entry,
	.program_remove = lpm_remove,
};
