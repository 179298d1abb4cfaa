/* SPDX-License-Identifier: BSD-3-Clause */

/* Look-up, update and deletion in tries: all that programs reach. */

#include "xdp/maps/lpm_trie.h"

static inline bool
is_occupied(const struct lpm_trie *trie, uint32_t group)
{
	return LOAD(&trie->occupied[group / LPM_WORD_BITS], ACQUIRE) >> group % LPM_WORD_BITS & 1;
}

/*
 * Lengths rise along a path; insisting on that bounds a walk through reused nodes. A prefix of a
 * shorter tier that shares the bucket does not count, since a tier in between may have a match.
 */
static __rte_always_inline uint32_t
longest_match(const struct lpm_trie *trie, const struct lpm_prefix *prefix, uint32_t tier_start)
{
	const uint32_t bucket = lpm_bucket(trie, prefix->words, tier_start);

	if (LOAD(&trie->sparse, RELAXED) && !is_occupied(trie, bucket / LPM_GROUP_ROOTS))
		return LPM_NONE;

	/* The key's word that the walk has come to, and the next. */
	uint64_t window = (uint64_t)prefix->words[0] << LPM_WORD_BITS | prefix->words[1];
	uint32_t word = 0;
	uint32_t shortest = 0;
	uint32_t best = LPM_NONE;

	for (uint32_t link = LOAD(&trie->roots[bucket], ACQUIRE); link != LPM_NONE;) {
		const struct lpm_node *node = lpm_node(trie, link);
		uint32_t length = LOAD(&node->length, RELAXED);
		/* Both, so that the next node is only a selection away from this one's length. */
		uint32_t left = LOAD(&node->children[0], ACQUIRE);
		uint32_t right = LOAD(&node->children[1], ACQUIRE);
		uint32_t value = LOAD(&node->value, ACQUIRE);

		if (unlikely(length > prefix->length || length < shortest))
			break;
		for (; unlikely(length > (word + 1) * LPM_WORD_BITS); word++) {
			if (LOAD(&node->words[word], RELAXED) != prefix->words[word])
				return best;
			window = window << LPM_WORD_BITS | prefix->words[word + 2];
		}

		uint32_t bits = length - word * LPM_WORD_BITS;
		uint64_t difference = LOAD(&node->words[word], RELAXED) ^ window >> LPM_WORD_BITS;

		if (difference >> (LPM_WORD_BITS - bits) != 0)
			break;
		value &= -(uint32_t)(length >= tier_start);
		best = value != LPM_NONE ? value : best;
		/* No branch: it would be mispredicted half the time. */
		link = left ^ ((left ^ right) & -(uint32_t)(window << bits >> 63));
		shortest = length + 1;
	}
	return best;
}

static __rte_always_inline uint32_t
search(const struct lpm_trie *trie, const struct lpm_prefix *prefix)
{
	uint32_t nodes_freed;
	uint32_t values_freed;
	uint32_t value;

	do {
		nodes_freed = lpm_freed(&trie->node_pool);
		values_freed = lpm_freed(&trie->value_pool);
		value = LPM_NONE;
		for (uint32_t tiers = LOAD(&trie->tiers, ACQUIRE); tiers != 0 && value == LPM_NONE;)
			value = longest_match(trie, prefix, lpm_take_tier(trie, &tiers));
	} while (lpm_overtaken(&trie->node_pool, nodes_freed) ||
		 lpm_overtaken(&trie->value_pool, values_freed));
	return value;
}

XDP_HELPER(lpm_program_lookup)
{
	const struct xdpmd_map *map = xdp_pointer(r1);
	const struct xdp_run *run = xdp_pointer(r3);
	struct lpm_prefix prefix;
	uint32_t value;

	if (!lpm_read_prefix(map->storage, xdp_pointer(r2), &prefix))
		return 0;
	if (run == NULL || run->notes == NULL || !lpm_recall(map, &prefix, run->notes, &value))
		value = search(map->storage, &prefix);
	return value != LPM_NONE ? (uintptr_t)map_value(map, value, 0) : 0;
}

static bool
pool_gives_fresh(const struct lpm_pool *pool)
{
	return pool->freed - pool->reused <= pool->quarantine;
}

static uint32_t
pool_take(struct lpm_pool *pool)
{
	if (pool_gives_fresh(pool))
		return ++pool->fresh;

	uint32_t number = pool->oldest;

	pool->oldest = pool->next[number];
	STORE(&pool->reused, pool->reused + 1, RELAXED);
	/* Pairs with lpm_overtaken(): who sees the new contents sees the new count. */
	rte_atomic_thread_fence(__ATOMIC_RELEASE);
	return number;
}

static void
pool_give(struct lpm_pool *pool, uint32_t number)
{
	if (pool->freed == pool->reused)
		pool->oldest = number;
	else
		pool->next[pool->newest] = number;
	pool->newest = number;
	STORE(&pool->freed, pool->freed + 1, RELEASE);
}

static uint32_t
trade_value(struct lpm_trie *trie, uint32_t used)
{
	uint32_t value = map_reserve_trade(&trie->reserve, used);

	return value != MAP_RESERVE_FRESH ? value : ++trie->value_pool.fresh;
}

/* A value that no running program holds, for the control side to put in the place of `old`. */
static uint32_t
take_unheld_value(struct lpm_trie *trie, uint32_t old)
{
	if (old != LPM_NONE)
		return trade_value(trie, old);
	if (pool_gives_fresh(&trie->value_pool))
		return pool_take(&trie->value_pool);
	return trade_value(trie, pool_take(&trie->value_pool));
}

/* How many leading bits agree, up to `limit`. Those before `known` are known to. */
static inline uint32_t
common_bits(const struct lpm_node *node, const uint32_t *words, uint32_t known, uint32_t limit)
{
	for (uint32_t i = known / LPM_WORD_BITS; i * LPM_WORD_BITS < limit; i++) {
		uint32_t difference = LOAD(&node->words[i], RELAXED) ^ words[i];

		if (difference != 0)
			return RTE_MIN(i * LPM_WORD_BITS + __builtin_clz(difference), limit);
	}
	return limit;
}

static uint32_t
tier_of(const struct lpm_trie *trie, uint32_t length)
{
	uint32_t tier = 0;

	while (trie->tier_start[tier + 1] <= length)
		tier++;
	return tier;
}

/* Where a prefix is or belongs. Only for the holder of the writers' lock. */
struct place {
	uint32_t bucket;
	uint32_t *link;
	uint32_t *parent_link; /* NULL at the root */
	struct lpm_node *node; /* at `link`, or NULL */
	uint32_t common;       /* bits that the node and the prefix share */
	bool exact;
};

static struct place
locate(const struct lpm_trie *trie, const struct lpm_prefix *prefix)
{
	uint32_t tier_start = trie->tier_start[tier_of(trie, prefix->length)];
	uint32_t bucket = lpm_bucket(trie, prefix->words, tier_start);
	struct place place = {bucket, &trie->roots[bucket]};

	for (; *place.link != LPM_NONE; place.node = NULL) {
		struct lpm_node *node = lpm_node(trie, *place.link);

		place.node = node;
		place.common = common_bits(node, prefix->words, place.common,
					   RTE_MIN(node->length, prefix->length));
		if (place.common < node->length)
			break;
		place.exact = node->length == prefix->length;
		if (place.exact)
			break;
		place.parent_link = place.link;
		place.link = &node->children[lpm_bit(prefix->words, node->length)];
	}
	return place;
}

uint32_t
lpm_find_exactly(const struct lpm_trie *trie, const struct lpm_prefix *prefix)
{
	struct place place = locate(trie, prefix);

	if (!place.exact || place.node->value == LPM_NONE)
		return LPM_NONE;
	return *place.link / trie->node_words;
}

/* Every look-up reads these bits, so they are written only when they change. */
static void
set_bit(uint32_t *words, uint32_t position, bool value)
{
	uint32_t *word = &words[position / LPM_WORD_BITS];
	uint32_t mask = UINT32_C(1) << position % LPM_WORD_BITS;

	if (value != ((*word & mask) != 0))
		STORE(word, *word ^ mask, RELEASE);
}

static void
update_occupied(struct lpm_trie *trie, uint32_t bucket)
{
	const uint32_t *roots = &trie->roots[RTE_ALIGN_FLOOR(bucket, LPM_GROUP_ROOTS)];
	uint32_t groups = (UINT32_C(1) << trie->root_bits) / LPM_GROUP_ROOTS;
	bool sparse = trie->root_bits > LPM_CACHED_ROOT_BITS && trie->entries < groups / 4;
	uint32_t links = LPM_NONE;

	for (uint32_t i = 0; i < LPM_GROUP_ROOTS; i++)
		links |= roots[i];
	set_bit(trie->occupied, bucket / LPM_GROUP_ROOTS, links != LPM_NONE);
	if (sparse != trie->sparse)
		STORE(&trie->sparse, sparse, RELAXED);
}

static void
update_tiers(struct lpm_trie *trie, uint32_t tier)
{
	uint32_t length = trie->tier_start[tier];
	bool used = false;

	for (; !used && length < trie->tier_start[tier + 1]; length++)
		used = trie->first_of_length[length] != LPM_NONE;
	set_bit(&trie->tiers, tier, used);
}

/* LPM_NONE has a `previous` too, which is never read. */
static void
list_entry(struct lpm_trie *trie, uint32_t link, uint32_t length)
{
	uint32_t number = link / trie->node_words;
	uint32_t next = trie->first_of_length[length];

	trie->previous[number] = LPM_NONE;
	trie->next[number] = next;
	trie->previous[next] = number;
	trie->first_of_length[length] = number;
	STORE(&trie->entries, trie->entries + 1, RELAXED);
	if (next == LPM_NONE)
		update_tiers(trie, tier_of(trie, length));
}

static void
unlist_entry(struct lpm_trie *trie, uint32_t link, uint32_t length)
{
	uint32_t number = link / trie->node_words;
	uint32_t previous = trie->previous[number];
	uint32_t next = trie->next[number];

	trie->previous[next] = previous;
	if (previous != LPM_NONE)
		trie->next[previous] = next;
	else
		trie->first_of_length[length] = next;
	STORE(&trie->entries, trie->entries - 1, RELAXED);
	if (trie->first_of_length[length] == LPM_NONE)
		update_tiers(trie, tier_of(trie, length));
}

static void
set_words(const struct lpm_trie *trie, struct lpm_node *node, const uint32_t *words)
{
	for (uint32_t i = 0; i < trie->key_words; i++)
		STORE(&node->words[i], words[i], RELAXED);
}

static uint32_t
new_node(struct lpm_trie *trie, const uint32_t *words, uint32_t length, uint32_t value)
{
	uint32_t link = pool_take(&trie->node_pool) * trie->node_words;
	struct lpm_node *node = lpm_node(trie, link);

	STORE(&node->children[0], LPM_NONE, RELAXED);
	STORE(&node->children[1], LPM_NONE, RELAXED);
	STORE(&node->value, value, RELAXED);
	STORE(&node->length, length, RELAXED);
	set_words(trie, node, words);
	return link;
}

static void
adopt(const struct lpm_trie *trie, uint32_t parent_link, uint32_t child_link)
{
	struct lpm_node *parent = lpm_node(trie, parent_link);
	unsigned int side = lpm_bit(lpm_node(trie, child_link)->words, parent->length);

	STORE(&parent->children[side], child_link, RELAXED);
}

static uint32_t
add_node(struct lpm_trie *trie, const struct place *place, const struct lpm_prefix *prefix,
	 uint32_t value)
{
	uint32_t leaf = new_node(trie, prefix->words, prefix->length, value);
	uint32_t top = leaf;

	if (place->node != NULL) {
		if (place->common < prefix->length) {
			top = new_node(trie, prefix->words, place->common, LPM_NONE);
			adopt(trie, top, leaf);
		}
		adopt(trie, top, *place->link);
	}
	STORE(place->link, top, RELEASE);
	update_occupied(trie, place->bucket);
	return leaf;
}

static int
store_locked(struct xdpmd_map *map, const struct lpm_prefix *prefix, const void *data,
	     uint64_t flags, const struct xdp_run *run)
{
	struct lpm_trie *trie = map->storage;
	struct place place = locate(trie, prefix);
	uint32_t old = place.exact ? place.node->value : LPM_NONE;

	if (flags == (old != LPM_NONE ? BPF_NOEXIST : BPF_EXIST))
		return old != LPM_NONE ? -EEXIST : -ENOENT;
	if (old == LPM_NONE && trie->entries == map->attr.max_entries)
		return -ENOSPC;

	uint32_t value = run != NULL ? pool_take(&trie->value_pool) : take_unheld_value(trie, old);
	uint32_t link = *place.link;

	map_store_value(map, map_value(map, value, 0), data);
	if (place.exact) {
		set_words(trie, place.node, prefix->words);
		STORE(&place.node->value, value, RELEASE);
	} else {
		link = add_node(trie, &place, prefix, value);
	}
	if (old == LPM_NONE)
		list_entry(trie, link, prefix->length);
	else if (run != NULL)
		pool_give(&trie->value_pool, old);
	return 0;
}

int
lpm_store(struct xdpmd_map *map, const void *key, const void *data, uint64_t flags,
	  const struct xdp_run *run)
{
	struct lpm_trie *trie = map->storage;
	struct lpm_prefix prefix;

	if (flags > BPF_EXIST || !lpm_read_prefix(trie, key, &prefix))
		return -EINVAL;
	map_mutex_lock(&trie->writers);

	int result = store_locked(map, &prefix, data, flags, run);

	map_mutex_unlock(&trie->writers);
	return result;
}

XDP_HELPER(lpm_program_update)
{
	return lpm_store(xdp_pointer(r1), xdp_pointer(r2), xdp_pointer(r3), r4, xdp_pointer(r5));
}

/* A node without a value stays only while it has two children. */
static void
prune(struct lpm_trie *trie, uint32_t *link)
{
	uint32_t old = *link;
	const struct lpm_node *node = lpm_node(trie, old);

	if (node->value != LPM_NONE ||
	    (node->children[0] != LPM_NONE && node->children[1] != LPM_NONE))
		return;
	STORE(link, node->children[0] | node->children[1], RELEASE);
	pool_give(&trie->node_pool, old / trie->node_words);
}

int
lpm_remove(struct xdpmd_map *map, const void *key, const struct xdp_run *run)
{
	struct lpm_trie *trie = map->storage;
	struct lpm_prefix prefix;

	if (!lpm_read_prefix(trie, key, &prefix))
		return -EINVAL;
	map_mutex_lock(&trie->writers);

	struct place place = locate(trie, &prefix);
	uint32_t value = place.exact ? place.node->value : LPM_NONE;

	if (value != LPM_NONE) {
		STORE(&place.node->value, LPM_NONE, RELAXED);
		pool_give(&trie->value_pool, run != NULL ? value : trade_value(trie, value));
		unlist_entry(trie, *place.link, prefix.length);
		prune(trie, place.link);
		if (place.parent_link != NULL)
			prune(trie, place.parent_link);
		update_occupied(trie, place.bucket);
	}
	map_mutex_unlock(&trie->writers);
	return value != LPM_NONE ? 0 : -ENOENT;
}
