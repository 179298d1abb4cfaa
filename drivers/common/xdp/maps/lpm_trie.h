/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * The layout of a map for longest-prefix match: binary tries with compressed paths. The first bits
 * of a prefix choose one of many, and one more holds the prefixes that are shorter than that.
 *
 * Writers take turns under one lock, and readers take none. Programs cannot wait for a grace
 * period, so what is freed waits in a queue instead. A reader starts again only if something that
 * was freed after it began has come round to be reused. The control side can wait, and
 * trades each value that it takes or frees with its reserve.
 */

#ifndef XDP_MAPS_LPM_TRIE_H
#define XDP_MAPS_LPM_TRIE_H

#include <limits.h>

#include "xdp/maps/mutex.h"
#include "xdp/maps/reserve.h"
#include "xdp/maps/storage.h"

#define LPM_NONE 0
#define LPM_WORDS_MAX 64
#define LPM_WORD_BITS 32

struct lpm_node {
	uint32_t children[2];
	uint32_t value; /* LPM_NONE in a node that only branches, or is free */
	uint32_t length;
	uint32_t words[]; /* in host order, and with the bits past `length` as they were given */
};

/* Hands out numbers from 1 up. */
struct lpm_pool {
	uint32_t *queue;
	uint32_t capacity;
	uint32_t quarantine; /* how many freed numbers wait before the oldest is reused */
	uint32_t oldest;
	uint32_t fresh;
	/* These two wrap. */
	uint32_t freed;
	uint32_t reused;
};

struct lpm_trie {
	uint32_t *nodes; /* a link counts words from here */
	uint32_t *roots; /* 2^root_bits of them, then that of the short prefixes */
	uint32_t root_bits;
	uint32_t node_words;
	uint32_t key_words;
	uint32_t key_bits;

	struct lpm_pool node_pool __rte_cache_aligned;
	struct lpm_pool value_pool;

	struct map_mutex writers __rte_cache_aligned;
	uint32_t entries;
	struct map_reserve reserve;
};

struct lpm_prefix {
	uint32_t length;
	uint32_t words[LPM_WORDS_MAX + 1]; /* a zero follows the last */
};

static inline struct lpm_node *
lpm_node(const struct lpm_trie *trie, uint32_t link)
{
	return (struct lpm_node *)(trie->nodes + link);
}

static inline uint32_t *
lpm_short_root(const struct lpm_trie *trie)
{
	return &trie->roots[UINT32_C(1) << trie->root_bits];
}

static inline uint32_t *
lpm_root(const struct lpm_trie *trie, const struct lpm_prefix *prefix)
{
	if (prefix->length < trie->root_bits)
		return lpm_short_root(trie);
	return &trie->roots[(uint64_t)prefix->words[0] << trie->root_bits >> LPM_WORD_BITS];
}

static inline unsigned int
lpm_bit(const uint32_t *words, uint32_t position)
{
	return words[position / LPM_WORD_BITS] >> (~position % LPM_WORD_BITS) & 1;
}

/* Fails if the length is more than the key has. */
static inline bool
lpm_read_prefix(const struct lpm_trie *trie, const char *key, struct lpm_prefix *prefix)
{
	uint32_t size = trie->key_bits / CHAR_BIT;
	uint32_t i = 0;

	prefix->length = map_read_u32(key);
	for (key += sizeof(prefix->length); size >= 4; size -= 4, key += 4)
		prefix->words[i++] = rte_be_to_cpu_32(map_read_u32(key));
	if (size > 0)
		prefix->words[i++] = rte_be_to_cpu_32(map_read_tail(key, size));
	prefix->words[i] = 0;
	return prefix->length <= trie->key_bits;
}

static inline uint32_t
lpm_freed(const struct lpm_pool *pool)
{
	return LOAD(&pool->freed, ACQUIRE);
}

/* Whether anything has been reused that was not yet free at lpm_freed(). */
static inline bool
lpm_overtaken(const struct lpm_pool *pool, uint32_t freed)
{
	rte_atomic_thread_fence(__ATOMIC_ACQUIRE);
	return unlikely((int32_t)(LOAD(&pool->reused, RELAXED) - freed) > 0);
}

/* lpm_notes.c: whether a scout has found the value for this key in the trie as it still is. */
bool lpm_recall(const struct xdpmd_map *map, const struct lpm_prefix *prefix,
		const struct map_notes *notes, uint32_t *value);

/* lpm_access.c */

xdp_helper_fn lpm_program_lookup;
xdp_helper_fn lpm_program_update;

/* The control side calls these within map_reserve_enter(), and passes a NULL `run`. */
int lpm_store(struct xdpmd_map *map, const void *key, const void *data, uint64_t flags,
	      const struct xdp_run *run);
int lpm_remove(struct xdpmd_map *map, const void *key, const struct xdp_run *run);

/* The node that holds exactly this prefix, or NULL. Needs the writers' lock. */
const struct lpm_node *lpm_find_exactly(const struct lpm_trie *trie,
					const struct lpm_prefix *prefix);

#endif
