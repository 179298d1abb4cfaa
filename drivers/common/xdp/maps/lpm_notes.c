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
	walk->link = lpm_root(trie, &prefix) - trie->roots;
	rte_prefetch0(&trie->roots[walk->link]);
	notes->walk_index[hash_of(map, &prefix)] = notes->walk_count++;
	notes->key_count++;
	return true;
}

/* Returns 0 at the end of a walk. Node 0 exists, so that needs no branch. */
static __rte_always_inline uint32_t
go_to(struct noted_walk *walk, uint32_t link)
{
	const struct lpm_node *node = (const struct lpm_node *)(walk->nodes + link);

	rte_prefetch0(node);
	rte_prefetch0(node->words);
	walk->link = link;
	return link != LPM_NONE;
}

static __rte_always_inline uint32_t
start(struct noted_walk *walk, const uint32_t *root)
{
	walk->shortest = 0;
	return go_to(walk, LOAD(root, ACQUIRE));
}

/* One turn of longest_match(). A branch here would be mispredicted at the end of each walk. */
static __rte_always_inline uint32_t
step(struct noted_walk *walk)
{
	const struct lpm_node *node = (const struct lpm_node *)(walk->nodes + walk->link);
	const uint32_t length = LOAD(&node->length, RELAXED);
	uint64_t wrong = (length > walk->length) | (length < walk->shortest);
	uint32_t bits = length;
	size_t word = 0;

	for (; unlikely(bits > LPM_WORD_BITS); bits -= LPM_WORD_BITS, word++)
		wrong |= LOAD(&node->words[word], RELAXED) ^ walk->words[word];
	wrong |= (uint64_t)(LOAD(&node->words[word], RELAXED) ^ walk->words[word]) >>
		 (LPM_WORD_BITS - bits);

	uint32_t matches = -(uint32_t)(wrong == 0);
	uint32_t value = LOAD(&node->value, ACQUIRE) & matches;

	walk->best = value | (walk->best & -(uint32_t)(value == LPM_NONE));
	walk->shortest = length + 1;
	return go_to(walk, LOAD(&node->children[lpm_bit(walk->words, length)], ACQUIRE) & matches);
}

static void
walk_in_step(struct noted_walk **walks, size_t count)
{
	while (count > 0) {
		const size_t unfinished = count;

		count = 0;
		for (size_t i = 0; i < unfinished; i++) {
			struct noted_walk *walk = walks[i];

			walks[count] = walk;
			count += step(walk);
		}
	}
}

void
lpm_fetch(struct map_notes *notes)
{
	struct noted_walk *walks[MAP_NOTED_WALKS_MAX];
	struct noted_walk *const first = &notes->walks[notes->walks_fetched];
	const struct noted_walk *const end = &notes->walks[notes->walk_count];
	size_t count = 0;

	for (struct noted_walk *walk = first; walk < end; walk++) {
		const struct lpm_trie *trie = walk->map->storage;

		walks[count] = walk;
		count += start(walk, &trie->roots[walk->link]);
	}
	walk_in_step(walks, count);
	count = 0;
	for (struct noted_walk *walk = first; walk < end; walk++) {
		walks[count] = walk;
		count += start(walk, lpm_short_root(walk->map->storage)) & (walk->best == LPM_NONE);
		rte_prefetch0(map_value(walk->map, walk->best, 0));
	}
	walk_in_step(walks, count);
	notes->walks_fetched = notes->walk_count;
}

bool
lpm_recall(const struct xdpmd_map *map, const struct lpm_prefix *prefix,
	   const struct map_notes *notes, uint32_t *value)
{
	const struct lpm_trie *trie = map->storage;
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
