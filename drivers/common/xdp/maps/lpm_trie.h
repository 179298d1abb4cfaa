/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * The layout of a map for longest-prefix match: a hash table whose buckets are binary tries with
 * compressed paths. Lengths fall into tiers, and as many bits of a prefix as the shortest in its
 * tier has choose its bucket. So bits that many prefixes share cost no steps, and no entry ever has
 * to move. A look-up tries the tiers that are in use, from the longest down. Keys that collide only
 * make a trie deeper, and no deeper than a key has bits, so the hash needs no secret.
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
#define LPM_TIERS_MAX 32
#define LPM_GROUP_ROOTS 16
#define LPM_CACHED_ROOT_BITS 14 /* a table of up to this many stays in the cache */

struct lpm_node {
	uint32_t children[2];
	uint32_t value; /* LPM_NONE in a node that only branches, or is free */
	uint32_t length;
	uint32_t words[]; /* in host order, and with the bits past `length` as they were given */
};

/* Hands out numbers from 1 up. */
struct lpm_pool {
	uint32_t *next;	     /* by number: the one that was freed after it */
	uint32_t quarantine; /* how many freed numbers wait before the oldest is reused */
	uint32_t oldest;
	uint32_t newest;
	uint32_t fresh;
	/* These two wrap. */
	uint32_t freed;
	uint32_t reused;
};

struct lpm_trie {
	uint32_t *nodes; /* a link counts words from here */
	uint32_t *roots; /* 2^root_bits of them */
	/* A bit for each group of roots with a node, so that a sparse trie stays in the cache. */
	uint32_t *occupied;
	uint32_t tiers; /* a bit for each that is in use */
	bool sparse;	/* whether `occupied` is worth asking; it is right either way */
	uint32_t root_bits;
	uint32_t node_words;
	uint32_t key_words;
	uint32_t key_bits;
	uint16_t tier_start[LPM_TIERS_MAX + 1]; /* rising; the last is past every length */

	struct lpm_pool node_pool __rte_cache_aligned;
	struct lpm_pool value_pool;

	struct map_mutex writers __rte_cache_aligned;
	uint32_t entries;
	/* The entries of each length form a list of node numbers, which gives the order of keys. */
	uint32_t *first_of_length;
	uint32_t *previous;
	uint32_t *next; /* also the node pool's, since a free node is in no list */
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

/* Removes the longest from a set of tiers that is not empty, and returns where it starts. */
static inline uint32_t
lpm_take_tier(const struct lpm_trie *trie, uint32_t *tiers)
{
	uint32_t tier = LPM_TIERS_MAX - 1 - __builtin_clz(*tiers);

	*tiers ^= UINT32_C(1) << tier;
	return trie->tier_start[tier];
}

/* The number of the root for the first `bits` of a key. */
static inline uint32_t
lpm_bucket(const struct lpm_trie *trie, const uint32_t *words, uint32_t bits)
{
	const uint64_t golden_ratio = UINT64_C(0x9e3779b97f4a7c15);
	uint64_t hash = (uint64_t)bits << LPM_WORD_BITS;

	if (bits <= trie->root_bits)
		return (uint64_t)*words << bits >> LPM_WORD_BITS;
	for (; bits > LPM_WORD_BITS; bits -= LPM_WORD_BITS)
		hash = (hash + *words++) * golden_ratio;
	hash = (hash + (*words >> (LPM_WORD_BITS - bits))) * golden_ratio;
	return hash >> (64 - trie->root_bits);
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

/* The number of the node that holds exactly this prefix, or LPM_NONE. Needs the writers' lock. */
uint32_t lpm_find_exactly(const struct lpm_trie *trie, const struct lpm_prefix *prefix);

#endif
