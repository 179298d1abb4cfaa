/* SPDX-License-Identifier: BSD-3-Clause */

/* Maps for longest-prefix match: creation, and the control side. */

#include "xdp/maps/lpm_trie.h"

#define QUARANTINE_MIN 64U
#define QUARANTINE_MAX 1024U
#define QUARANTINE_BYTES (64U << 10) /* what even a small trie spends on values that wait */
#define ROOT_BITS_MAX 18U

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

static const struct lpm_node *
first_leaf(const struct lpm_trie *trie, uint32_t link)
{
	const struct lpm_node *node = NULL;

	while (link != LPM_NONE) {
		node = lpm_node(trie, link);
		link = node->children[node->children[0] == LPM_NONE];
	}
	return node;
}

/* Children come before their parent. `last` has a value. */
static const struct lpm_node *
successor(const struct lpm_trie *trie, uint32_t root, const struct lpm_node *last)
{
	const struct lpm_node *next = NULL;
	uint32_t next_subtree = LPM_NONE;

	for (const struct lpm_node *node = lpm_node(trie, root); node != last;) {
		unsigned int side = lpm_bit(last->words, node->length);

		if (side == 0 && node->children[1] != LPM_NONE) {
			next_subtree = node->children[1];
		} else if (node->value != LPM_NONE) {
			next_subtree = LPM_NONE;
			next = node;
		}
		node = lpm_node(trie, node->children[side]);
	}
	return next_subtree != LPM_NONE ? first_leaf(trie, next_subtree) : next;
}

/* As in the kernel, a prefix comes after all the longer ones within it. */
static int
lpm_next_key(struct xdpmd_map *map, const void *key, void *next_key)
{
	struct lpm_trie *trie = map->storage;
	const uint32_t *root = trie->roots;
	const struct lpm_node *node = NULL;
	struct lpm_prefix prefix;

	map_mutex_lock(&trie->writers);
	if (key != NULL && lpm_read_prefix(trie, key, &prefix))
		node = lpm_find_exactly(trie, &prefix);
	if (node != NULL) {
		root = lpm_root(trie, &prefix);
		node = successor(trie, *root++, node);
	}
	while (node == NULL && root <= lpm_short_root(trie))
		node = first_leaf(trie, *root++);
	if (node != NULL)
		write_prefix(trie, node, next_key);
	map_mutex_unlock(&trie->writers);
	return node != NULL ? 0 : -ENOENT;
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
	uint64_t size = sizeof(trie);

	trie.node_words = sizeof(struct lpm_node) / 4 + trie.key_words;
	trie.root_bits = RTE_MIN(trie.key_bits, ROOT_BITS_MAX);
	while (trie.root_bits > 0 && entries >> trie.root_bits == 0)
		trie.root_bits--;

	uint64_t roots_at = map_plan(&size, (1U << trie.root_bits) + 1, sizeof(uint32_t));
	uint64_t nodes_at = map_plan(&size, nodes, trie.node_words * 4);
	uint64_t values_at = map_plan_values(map, &size, values);
	uint64_t node_queue_at = map_plan(&size, nodes, sizeof(uint32_t));
	uint64_t value_queue_at = map_plan(&size, values, sizeof(uint32_t));
	uint64_t reserve_at = map_plan(&size, reserved, sizeof(uint32_t));
	int result = map_allocate(map, size);

	if (result < 0)
		return result;
	trie.nodes = map_at(map, nodes_at);
	trie.roots = map_at(map, roots_at);
	trie.node_pool = (struct lpm_pool){map_at(map, node_queue_at), nodes, node_quarantine};
	trie.value_pool = (struct lpm_pool){map_at(map, value_queue_at), values, value_quarantine};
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
