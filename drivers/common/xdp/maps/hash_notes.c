/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * Prefetching in hash maps: first the buckets, then the first element of each chain. It takes
 * no lock and checks no version, since indexes are always in range and a stale one only wastes
 * time.
 */

#include <rte_prefetch.h>

#include "xdp/maps/hash_table.h"
#include "xdp/maps/notes.h"

static __rte_always_inline bool
note(const struct xdpmd_map *map, const uint32_t *words, uint32_t count, struct map_notes *notes)
{
	struct hash_place place = hash_place(map->storage, words, count);

	if (unlikely(notes->chain_count == MAP_NOTED_CHAINS_MAX))
		return false;
	rte_prefetch0(place.bucket);
	notes->chains[notes->chain_count++] = (struct noted_chain){map, place.bucket, place.tag};
	notes->key_count++;
	return true;
}

static bool
note_any(const struct xdpmd_map *map, const void *key, struct map_notes *notes)
{
	uint32_t words[KEY_WORDS_MAX];

	key_read(words, key, map->attr.key_size);
	return note(map, words, KEY_WORDS(map->attr.key_size), notes);
}

#define DEFINE_NOTE(size)                                                                          \
	static bool note_##size(const struct xdpmd_map *map, const void *key,                      \
				struct map_notes *notes)                                           \
	{                                                                                          \
		uint32_t words[KEY_WORDS(size)];                                                   \
                                                                                                   \
		key_read(words, key, size);                                                        \
		return note(map, words, KEY_WORDS(size), notes);                                   \
	}

COMMON_KEY_SIZES(DEFINE_NOTE)

#define CHOOSE_NOTE(size)                                                                          \
	case size:                                                                                 \
		return note_##size;

map_note_fn *
hash_note_function(uint32_t key_size)
{
	switch (key_size) {
		COMMON_KEY_SIZES(CHOOSE_NOTE)
	default:
		return note_any;
	}
}

/*
 * For the chains from `chain` on that are of its map, and returns the one after them. Element 0
 * exists, so an empty chain needs no branch.
 */
static const struct noted_chain *
fetch_elements(const struct noted_chain *chain, const struct noted_chain *end, uint32_t cpu)
{
	const struct xdpmd_map *map = chain->map;
	const struct hash_table *table = map->storage;
	const char *elements = table->elements;
	const size_t size = table->element_size;
	const size_t last = RTE_MIN(size, (size_t)RTE_CACHE_LINE_SIZE + 1) - 1;
	const char *values = map_value(map, 0, cpu);
	const size_t stride = map->area.stride;
	/* Values have a prefetch of their own where they lie apart, or behind a long key. */
	const bool apart = map->area.cpu_stride != 0 || size > RTE_CACHE_LINE_SIZE;

	for (; chain < end && chain->map == map; chain++) {
		const struct hash_bucket *bucket = chain->bucket;
		size_t index = LOAD(&bucket->heads[hash_chain(bucket, chain->tag)], RELAXED);

		rte_prefetch0(elements + index * size);
		rte_prefetch0(elements + index * size + last);
		if (apart)
			rte_prefetch0(values + index * stride);
	}
	return chain;
}

/* Few keys lie deeper than the first element. */
void
hash_fetch(struct map_notes *notes)
{
	const struct noted_chain *chain = &notes->chains[notes->chains_fetched];
	const struct noted_chain *end = &notes->chains[notes->chain_count];

	while (chain < end)
		chain = fetch_elements(chain, end, notes->cpu);
	notes->chains_fetched = notes->chain_count;
}
