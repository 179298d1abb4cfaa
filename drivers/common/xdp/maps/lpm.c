/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * Longest-prefix match: a binary trie with compressed paths. Writers take turns under one lock,
 * and readers take none.
 *
 * Programs cannot wait for a grace period, so what is freed waits in a queue instead. A reader
 * starts again only if something that was freed after it began has come round to be reused.
 */

#include <limits.h>
#include <pthread.h>

#include <rte_bitops.h>

#include "xdp/cpu.h"
#include "xdp/maps/mutex.h"
#include "xdp/maps/storage.h"

#define NONE 0
#define WORD_BITS 32
#define WORDS_MAX 64
#define QUARANTINE_MIN 64U
#define QUARANTINE_MAX 1024U

struct node {
	uint32_t children[2];
	uint32_t value; /* NONE in a node that only branches, or is free */
	uint32_t length;
	uint32_t words[]; /* in host order, and with the bits past `length` as they were given */
};

/* Hands out numbers from 1 up. The counters wrap. */
struct pool {
	uint32_t *queue;
	uint32_t queue_mask;
	uint32_t fresh;
	uint32_t freed;
	uint32_t reused;
};

struct trie {
	uint32_t *nodes; /* a link counts words from here */
	uint32_t node_words;
	uint32_t key_words;
	uint32_t key_bits;
	uint32_t quarantine;
	uint32_t root;

	struct pool node_pool __rte_cache_aligned;
	struct pool value_pool;

	struct map_mutex writers __rte_cache_aligned;
	uint32_t entries;
	pthread_mutex_t control;
	uint32_t control_frees;
};

struct prefix {
	uint32_t length;
	uint32_t words[WORDS_MAX];
};

static uint32_t
pool_take(struct pool *pool, uint32_t quarantine)
{
	if (pool->freed - pool->reused <= quarantine)
		return ++pool->fresh;

	uint32_t number = pool->queue[pool->reused & pool->queue_mask];

	STORE(&pool->reused, pool->reused + 1, RELAXED);
	/* Pairs with overtaken(): who sees the new contents sees the new count. */
	rte_atomic_thread_fence(__ATOMIC_RELEASE);
	return number;
}

static void
pool_give(struct pool *pool, uint32_t number)
{
	pool->queue[pool->freed & pool->queue_mask] = number;
	STORE(&pool->freed, pool->freed + 1, RELEASE);
}

/* Whether anything has been reused that was not yet free when `freed` was read. */
static inline bool
overtaken(const struct pool *pool, uint32_t freed)
{
	rte_atomic_thread_fence(__ATOMIC_ACQUIRE);
	return unlikely((int32_t)(LOAD(&pool->reused, RELAXED) - freed) > 0);
}

static inline struct node *
node_at(const struct trie *trie, uint32_t link)
{
	return (struct node *)(trie->nodes + link);
}

static __rte_always_inline void
read_words(uint32_t *words, const char *key, uint32_t size)
{
	for (uint32_t i = 0; i < size / 4; i++)
		words[i] = rte_be_to_cpu_32(map_read_u32(key + i * 4));
	if (size % 4 != 0)
		words[size / 4] = rte_be_to_cpu_32(map_read_tail(key + size / 4 * 4, size % 4));
}

static bool
read_prefix(const struct xdpmd_map *map, const char *key, struct prefix *prefix)
{
	const struct trie *trie = map->storage;

	prefix->length = map_read_u32(key);
	read_words(prefix->words, key + 4, trie->key_bits / CHAR_BIT);
	return prefix->length <= trie->key_bits;
}

static void
write_prefix(const struct trie *trie, const struct node *node, char *key)
{
	struct prefix prefix;

	prefix.length = node->length;
	for (uint32_t i = 0; i < trie->key_words; i++)
		prefix.words[i] = rte_cpu_to_be_32(node->words[i]);
	memcpy(key, &prefix, sizeof(prefix.length) + trie->key_bits / CHAR_BIT);
}

static inline unsigned int
bit_at(const uint32_t *words, uint32_t position)
{
	return words[position / WORD_BITS] >> (~position % WORD_BITS) & 1;
}

/* How many leading bits agree, up to `limit`. Those before `known` are known to. */
static inline uint32_t
common_bits(const struct node *node, const uint32_t *words, uint32_t known, uint32_t limit)
{
	for (uint32_t i = known / WORD_BITS; i * WORD_BITS < limit; i++) {
		uint32_t difference = LOAD(&node->words[i], RELAXED) ^ words[i];

		if (difference != 0)
			return RTE_MIN(i * WORD_BITS + __builtin_clz(difference), limit);
	}
	return limit;
}

/* Lengths rise along a path; insisting on that bounds a walk through reused nodes. */
static inline uint32_t
longest_match(const struct trie *trie, const uint32_t *words, uint32_t length)
{
	uint32_t best = NONE;
	uint32_t known = 0;

	for (uint32_t link = LOAD(&trie->root, ACQUIRE); link != NONE;) {
		const struct node *node = node_at(trie, link);
		uint32_t bits = LOAD(&node->length, RELAXED);

		if (bits > length || bits < known)
			break;

		uint32_t value = LOAD(&node->value, ACQUIRE);

		if (common_bits(node, words, known, bits) < bits)
			break;
		best = value != NONE ? value : best;
		if (bits == length)
			break;
		link = LOAD(&node->children[bit_at(words, bits)], ACQUIRE);
		known = bits + 1;
	}
	return best;
}

static uint32_t
find_value(const struct xdpmd_map *map, const void *key)
{
	const struct trie *trie = map->storage;
	struct prefix prefix;
	uint32_t freed;
	uint32_t value;

	if (!read_prefix(map, key, &prefix))
		return NONE;
	do {
		freed = LOAD(&trie->node_pool.freed, ACQUIRE);
		value = longest_match(trie, prefix.words, prefix.length);
	} while (overtaken(&trie->node_pool, freed));
	return value;
}

static XDP_HELPER(program_lookup)
{
	const struct xdpmd_map *map = xdp_pointer(r1);
	const struct trie *trie = map->storage;
	uint32_t freed;
	uint32_t value;

	do {
		freed = LOAD(&trie->value_pool.freed, ACQUIRE);
		value = find_value(map, xdp_pointer(r2));
	} while (overtaken(&trie->value_pool, freed));
	return value != NONE ? (uintptr_t)map_value(map, value, 0) : 0;
}

/* Where a prefix is or belongs. Only for the holder of the writers' lock. */
struct place {
	uint32_t *link;
	uint32_t *parent_link; /* NULL at the root */
	struct node *node;     /* at `link`, or NULL */
	uint32_t common;       /* bits that the node and the prefix share */
	bool exact;
};

static struct place
locate(struct trie *trie, const struct prefix *prefix)
{
	struct place place = {.link = &trie->root};

	for (; *place.link != NONE; place.node = NULL) {
		struct node *node = node_at(trie, *place.link);

		place.node = node;
		place.common = common_bits(node, prefix->words, place.common,
					   RTE_MIN(node->length, prefix->length));
		if (place.common < node->length)
			break;
		place.exact = node->length == prefix->length;
		if (place.exact)
			break;
		place.parent_link = place.link;
		place.link = &node->children[bit_at(prefix->words, node->length)];
	}
	return place;
}

static void
set_words(const struct trie *trie, struct node *node, const uint32_t *words)
{
	for (uint32_t i = 0; i < trie->key_words; i++)
		STORE(&node->words[i], words[i], RELAXED);
}

static uint32_t
new_node(struct trie *trie, const uint32_t *words, uint32_t length, uint32_t value)
{
	uint32_t link = pool_take(&trie->node_pool, trie->quarantine) * trie->node_words;
	struct node *node = node_at(trie, link);

	STORE(&node->children[0], NONE, RELAXED);
	STORE(&node->children[1], NONE, RELAXED);
	STORE(&node->value, value, RELAXED);
	STORE(&node->length, length, RELAXED);
	set_words(trie, node, words);
	return link;
}

static void
adopt(const struct trie *trie, uint32_t parent_link, uint32_t child_link)
{
	struct node *parent = node_at(trie, parent_link);
	unsigned int side = bit_at(node_at(trie, child_link)->words, parent->length);

	STORE(&parent->children[side], child_link, RELAXED);
}

static void
add_node(struct trie *trie, const struct place *place, const struct prefix *prefix, uint32_t value)
{
	uint32_t leaf = new_node(trie, prefix->words, prefix->length, value);
	uint32_t top = leaf;

	if (place->node != NULL) {
		if (place->common < prefix->length) {
			top = new_node(trie, prefix->words, place->common, NONE);
			adopt(trie, top, leaf);
		}
		adopt(trie, top, *place->link);
	}
	STORE(place->link, top, RELEASE);
}

static int
store_locked(struct xdpmd_map *map, const struct prefix *prefix, const void *data, uint64_t flags)
{
	struct trie *trie = map->storage;
	struct place place = locate(trie, prefix);
	uint32_t old = place.exact ? place.node->value : NONE;

	if (flags == (old != NONE ? BPF_NOEXIST : BPF_EXIST))
		return old != NONE ? -EEXIST : -ENOENT;
	if (old == NONE && trie->entries == map->shape.max_entries)
		return -ENOSPC;

	uint32_t value = pool_take(&trie->value_pool, trie->quarantine);

	map_store_value(map, map_value(map, value, 0), data);
	if (place.exact) {
		set_words(trie, place.node, prefix->words);
		STORE(&place.node->value, value, RELEASE);
	} else {
		add_node(trie, &place, prefix, value);
	}
	if (old != NONE)
		pool_give(&trie->value_pool, old);
	else
		trie->entries++;
	return 0;
}

static int
store(struct xdpmd_map *map, const void *key, const void *data, uint64_t flags)
{
	struct trie *trie = map->storage;
	struct prefix prefix;

	if (flags > BPF_EXIST || !read_prefix(map, key, &prefix))
		return -EINVAL;
	map_mutex_lock(&trie->writers);

	int result = store_locked(map, &prefix, data, flags);

	map_mutex_unlock(&trie->writers);
	return result;
}

static XDP_HELPER(program_update)
{
	return store(xdp_pointer(r1), xdp_pointer(r2), xdp_pointer(r3), r4);
}

/* A node without a value stays only while it has two children. */
static void
prune(struct trie *trie, uint32_t *link)
{
	uint32_t old = *link;
	const struct node *node = node_at(trie, old);

	if (node->value != NONE || (node->children[0] != NONE && node->children[1] != NONE))
		return;
	STORE(link, node->children[0] | node->children[1], RELEASE);
	pool_give(&trie->node_pool, old / trie->node_words);
}

static int
remove_prefix(struct xdpmd_map *map, const void *key)
{
	struct trie *trie = map->storage;
	struct prefix prefix;

	if (!read_prefix(map, key, &prefix))
		return -EINVAL;
	map_mutex_lock(&trie->writers);

	struct place place = locate(trie, &prefix);
	uint32_t value = place.exact ? place.node->value : NONE;

	if (value != NONE) {
		STORE(&place.node->value, NONE, RELAXED);
		pool_give(&trie->value_pool, value);
		trie->entries--;
		prune(trie, place.link);
		if (place.parent_link != NULL)
			prune(trie, place.parent_link);
	}
	map_mutex_unlock(&trie->writers);
	return value != NONE ? 0 : -ENOENT;
}

/*
 * The control side can wait. By doing so once in each quarantine's worth of freed values, it never
 * reuses one under a running program. `data` is NULL to delete.
 */
static int
control_change(struct xdpmd_map *map, const void *key, const void *data, uint64_t flags)
{
	struct trie *trie = map->storage;

	pthread_mutex_lock(&trie->control);

	uint32_t freed = LOAD(&trie->value_pool.freed, RELAXED);
	int result = data != NULL ? store(map, key, data, flags) : remove_prefix(map, key);

	if (LOAD(&trie->value_pool.freed, RELAXED) != freed &&
	    ++trie->control_frees % trie->quarantine == 0)
		xdp_synchronize();
	pthread_mutex_unlock(&trie->control);
	return result;
}

static int
lpm_remove(struct xdpmd_map *map, const void *key)
{
	return control_change(map, key, NULL, 0);
}

static int
lpm_lookup(struct xdpmd_map *map, const void *key, void *data)
{
	const struct trie *trie = map->storage;
	uint32_t freed;

	do {
		freed = LOAD(&trie->value_pool.freed, ACQUIRE);

		uint32_t value = find_value(map, key);

		if (value == NONE)
			return -ENOENT;
		map_load_all_cpus(map, map_value(map, value, 0), data);
	} while (overtaken(&trie->value_pool, freed));
	return 0;
}

static const struct node *
first_leaf(const struct trie *trie, uint32_t link)
{
	const struct node *node = NULL;

	while (link != NONE) {
		node = node_at(trie, link);
		link = node->children[node->children[0] == NONE];
	}
	return node;
}

/* The kernel's order: children before their parent. `last` has a value. */
static const struct node *
successor(const struct trie *trie, const struct node *last)
{
	const struct node *next = NULL;
	uint32_t next_subtree = NONE;

	for (const struct node *node = node_at(trie, trie->root); node != last;) {
		unsigned int side = bit_at(last->words, node->length);

		if (side == 0 && node->children[1] != NONE) {
			next_subtree = node->children[1];
		} else if (node->value != NONE) {
			next_subtree = NONE;
			next = node;
		}
		node = node_at(trie, node->children[side]);
	}
	return next_subtree != NONE ? first_leaf(trie, next_subtree) : next;
}

static int
lpm_next_key(struct xdpmd_map *map, const void *key, void *next_key)
{
	struct trie *trie = map->storage;
	struct place place = {0};
	struct prefix prefix;

	map_mutex_lock(&trie->writers);
	if (key != NULL && read_prefix(map, key, &prefix))
		place = locate(trie, &prefix);

	const struct node *next = place.exact && place.node->value != NONE
					  ? successor(trie, place.node)
					  : first_leaf(trie, trie->root);

	if (next != NULL)
		write_prefix(trie, next, next_key);
	map_mutex_unlock(&trie->writers);
	return next != NULL ? 0 : -ENOENT;
}

/* Goes through the nodes in memory order, where an entry never moves. */
static int
lpm_next_entry(struct xdpmd_map *map, uint64_t *cursor, void *key, void *data)
{
	struct trie *trie = map->storage;

	for (bool more = true; more;) {
		const struct node *node = NULL;
		uint32_t freed = LOAD(&trie->value_pool.freed, ACQUIRE);
		uint32_t value = NONE;

		map_mutex_lock(&trie->writers);
		more = *cursor < trie->node_pool.fresh;
		if (more) {
			node = node_at(trie, (*cursor + 1) * trie->node_words);
			value = node->value;
		}
		if (value != NONE)
			write_prefix(trie, node, key);
		map_mutex_unlock(&trie->writers);
		if (value != NONE)
			map_load_all_cpus(map, map_value(map, value, 0), data);
		if (overtaken(&trie->value_pool, freed))
			continue;
		*cursor += more;
		if (value != NONE)
			return 0;
	}
	return -ENOENT;
}

static uint64_t
plan_pool(uint64_t *size, uint64_t count, uint32_t *queue_mask)
{
	uint64_t capacity = rte_align64pow2(count);

	*queue_mask = capacity - 1;
	return map_plan(size, capacity, sizeof(uint32_t));
}

static int
lpm_create(struct xdpmd_map *map)
{
	uint32_t entries = map->shape.max_entries;
	struct trie trie = {
		.key_bits = (map->shape.key_size - 4) * CHAR_BIT,
		.key_words = (map->shape.key_size - 1) / 4,
		.quarantine = RTE_MIN(QUARANTINE_MIN + entries / 64, QUARANTINE_MAX),
		.control = PTHREAD_MUTEX_INITIALIZER,
	};
	/* Number 0 is never used, and a replacement holds one value more. */
	uint64_t values = UINT64_C(2) + entries + trie.quarantine;
	uint64_t nodes = UINT64_C(2) * entries + trie.quarantine;
	uint64_t size = sizeof(trie);

	trie.node_words = sizeof(struct node) / 4 + trie.key_words;

	uint64_t nodes_at = map_plan(&size, nodes, trie.node_words * 4);
	uint64_t values_at = map_plan_values(map, &size, values);
	uint64_t node_queue_at = plan_pool(&size, nodes, &trie.node_pool.queue_mask);
	uint64_t value_queue_at = plan_pool(&size, values, &trie.value_pool.queue_mask);
	int result = map_allocate(map, size);

	if (result < 0)
		return result;
	trie.nodes = map_at(map, nodes_at);
	trie.node_pool.queue = map_at(map, node_queue_at);
	trie.value_pool.queue = map_at(map, value_queue_at);
	*(struct trie *)map->storage = trie;
	map->area.base = map_at(map, values_at);
	map->program_lookup = program_lookup;
	map->program_update = program_update;
	return 0;
}

static void
lpm_destroy(struct xdpmd_map *map)
{
	struct trie *trie = map->storage;

	pthread_mutex_destroy(&trie->control);
}

const struct map_ops map_lpm_ops = {
	.create = lpm_create,
	.destroy = lpm_destroy,
	.lookup = lpm_lookup,
	.update = control_change,
	.remove = lpm_remove,
	.next_key = lpm_next_key,
	.next_entry = lpm_next_entry,
	.program_remove = remove_prefix,
};
