/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * Prefetching in tries. All walks take one step before any takes the next. A walk costs time even
 * in the cache, so its result is kept for the look-up that it was made for.
 */

#include <rte_prefetch.h>

#include "xdp/maps/lpm_trie.h"
#include "xdp/maps/notes.h"

/* About what a prefix takes, with its two nodes. */
#define ENTRY_SIZE 64

static_assert(MAP_NOTED_WALKS_MAX <= UINT8_MAX + 1, "walk_index holds bytes");

static inline uint32_t
hash_of(const struct xdpmd_map *map, const struct lpm_prefix *prefix)
{
	const struct lpm_trie *trie = map->storage;
	const uint32_t golden_ratio = 0x9e3779b1;
	uint32_t hash = (uintptr_t)map + prefix->length;

	for (uint32_t i = 0; i < trie->key_words; i++)
		hash = (hash + prefix->words[i]) * golden_ratio;
	return hash >> (32 - MAP_WALK_INDEX_BITS);
}

/* Returns 0 if no tier is left. */
static __rte_always_inline size_t
go_to_next_tier(struct noted_walk *walk, const struct lpm_trie *trie)
{
	if (walk->tiers == 0)
		return 0;
	walk->tier_start = lpm_take_tier(trie, &walk->tiers);
	walk->root = &trie->roots[lpm_bucket(trie, walk->words, walk->tier_start)];
	rte_prefetch0(walk->root);
	return 1;
}

bool
lpm_note(const struct xdpmd_map *map, const void *key, struct map_notes *notes)
{
	const struct lpm_trie *trie = map->storage;
	struct noted_walk *walk = &notes->walks[notes->walk_count];
	struct lpm_prefix prefix;

	/* Tries cost nothing while they are empty, so many are declared far larger than they get.
	 */
	if ((uint64_t)LOAD(&trie->entries, RELAXED) * ENTRY_SIZE < map_large_size ||
	    notes->walk_count == MAP_NOTED_WALKS_MAX || !lpm_read_prefix(trie, key, &prefix))
		return false;
	walk->map = map;
	walk->nodes = trie->nodes;
	walk->best = LPM_NONE;
	/* While a writer is at work, this gives a version that has passed. */
	walk->version = map_mutex_version(&trie->writers) & ~UINT32_C(1);
	walk->length = prefix.length;
	for (uint32_t i = 0; i <= trie->key_words; i++)
		STORE(&walk->words[i], prefix.words[i], RELAXED);
	walk->last_word = trie->key_words - 1;
	walk->tiers = LOAD(&trie->tiers, ACQUIRE);
	if (go_to_next_tier(walk, trie) == 0)
		return false;
	notes->walk_index[hash_of(map, &prefix)] = notes->walk_count++;
	notes->key_count++;
	return true;
}

/* Returns 0 at the end of a walk. Node 0 exists, so that needs no branch. */
static __rte_always_inline size_t
go_to(struct noted_walk *walk, uint32_t link)
{
	const struct lpm_node *node = (const struct lpm_node *)(walk->nodes + link);

	rte_prefetch0(node);
	rte_prefetch0(&node->words[walk->last_word]);
	walk->link = link;
	return link != LPM_NONE;
}

static inline void
move_window(struct noted_walk *walk, uint32_t word)
{
	walk->word = word;
	walk->window = (uint64_t)walk->words[word] << LPM_WORD_BITS | walk->words[word + 1];
}

static __rte_always_inline size_t
start(struct noted_walk *walk)
{
	move_window(walk, 0);
	return go_to(walk, LOAD(walk->root, ACQUIRE));
}

/* Goes on to the word in which a node's prefix ends. Returns whether those before it match. */
static inline bool
pass_words(struct noted_walk *walk, const struct lpm_node *node, uint32_t length)
{
	if (length < walk->word * LPM_WORD_BITS)
		return false;
	for (; length > (walk->word + 1) * LPM_WORD_BITS; move_window(walk, walk->word + 1))
		if (LOAD(&node->words[walk->word], RELAXED) != walk->words[walk->word])
			return false;
	return true;
}

/* One turn of longest_match(). A branch on the match would be mispredicted once in each walk. */
static __rte_always_inline size_t
step(struct noted_walk *walk)
{
	const struct lpm_node *node = (const struct lpm_node *)(walk->nodes + walk->link);
	const uint32_t length = LOAD(&node->length, RELAXED);

	if (unlikely(length - walk->word * LPM_WORD_BITS > LPM_WORD_BITS) &&
	    !pass_words(walk, node, length))
		return 0;

	const uint32_t bits = length - walk->word * LPM_WORD_BITS;
	const uint64_t window = walk->window;
	uint64_t difference = LOAD(&node->words[walk->word], RELAXED) ^ window >> LPM_WORD_BITS;
	uint32_t matches =
		-(uint32_t)(((difference << bits >> LPM_WORD_BITS) | (length > walk->length)) == 0);
	uint32_t value = LOAD(&node->value, ACQUIRE) & matches;
	uint32_t link = LOAD(&node->children[window << bits >> 63], ACQUIRE) & matches;

	value &= -(uint32_t)(length >= walk->tier_start);
	walk->best = value != LPM_NONE ? value : walk->best;
	return go_to(walk, link);
}

/* Only nodes that are reused meanwhile can make a walk longer, and then its result is not used. */
static void
walk_in_step(struct noted_walk **walks, size_t count)
{
	for (int steps = 0; count > 0 && steps <= MAP_NOTED_PREFIX_BYTES * CHAR_BIT; steps++) {
		const size_t unfinished = count;

		count = 0;
		for (size_t i = 0; i < unfinished; i++) {
			struct noted_walk *walk = walks[i];

			walks[count] = walk;
			count += step(walk);
		}
	}
}

/* Searches one tier for each key. Keeps the walks that need another, and returns their count. */
static size_t
search_tier(struct noted_walk **searches, size_t count)
{
	struct noted_walk *walks[MAP_NOTED_WALKS_MAX];
	size_t started = 0;
	size_t kept = 0;

	for (size_t i = 0; i < count; i++) {
		walks[started] = searches[i];
		started += start(searches[i]);
	}
	walk_in_step(walks, started);
	for (size_t i = 0; i < count; i++) {
		struct noted_walk *walk = searches[i];
		const struct xdpmd_map *map = walk->map;
		const char *value = map_value(map, walk->best, 0);

		rte_prefetch0(value);
		rte_prefetch0(value +
			      RTE_MIN(map->attr.value_size - 1, (uint32_t)RTE_CACHE_LINE_SIZE));
		searches[kept] = walk;
		if (walk->best == LPM_NONE)
			kept += go_to_next_tier(walk, map->storage);
	}
	return kept;
}

void
lpm_fetch(struct map_notes *notes)
{
	struct noted_walk *searches[MAP_NOTED_WALKS_MAX];
	size_t count = 0;

	for (uint32_t i = notes->walks_fetched; i < notes->walk_count; i++)
		searches[count++] = &notes->walks[i];
	while (count > 0)
		count = search_tier(searches, count);
	notes->walks_fetched = notes->walk_count;
}

bool
lpm_recall(const struct xdpmd_map *map, const struct lpm_prefix *prefix,
	   const struct map_notes *notes, uint32_t *value)
{
	const struct lpm_trie *trie = map->storage;

	if (notes->walks_fetched == 0)
		return false;

	const uint32_t index = notes->walk_index[hash_of(map, prefix)];
	const struct noted_walk *walk = &notes->walks[index];

	if (index >= notes->walks_fetched || walk->map != map || walk->length != prefix->length)
		return false;
	for (uint32_t i = 0; i < trie->key_words; i++)
		if (walk->words[i] != prefix->words[i])
			return false;
	*value = walk->best;
	return !map_mutex_changed(&trie->writers, walk->version);
}
