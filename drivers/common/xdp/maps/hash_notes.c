/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * Prefetching in hash maps: first the buckets, then one element of each chain at a time. It takes
 * no lock and checks no version, since indexes are always in range and a stale one only wastes
 * time.
 */

#include <rte_prefetch.h>

#include "xdp/maps/hash_table.h"
#include "xdp/maps/notes.h"

#define VICTIMS_MAX 64U
#define VICTIMS_EXTRA 2
/* The hand may have many used elements to pass, and those cost it no cache miss. */
#define HAND_STEPS_PER_VICTIM 4

static __rte_always_inline bool
add_chain(const struct xdpmd_map *map, const uint32_t *words, uint32_t count,
	  struct map_notes *notes)
{
	const struct hash_bucket *bucket = hash_bucket(map->storage, words, count);

	if (unlikely(notes->chain_count == MAP_NOTED_CHAINS_MAX))
		return false;
	rte_prefetch0(bucket);
	notes->chains[notes->chain_count++] = (struct noted_chain){map, bucket};
	return true;
}

/*
 * To evict an element takes its bucket and its chain. The hand moves in address order, so the next
 * victims are known, and a burst is likely to need as many as the one before.
 */
static __rte_noinline void
note_victims(const struct xdpmd_map *map, struct hash_cpu *cpu, struct map_notes *notes)
{
	const struct hash_table *table = map->storage;
	const uint32_t end = LOAD(&table->element_end, RELAXED);
	uint32_t wanted = RTE_MIN(cpu->evictions, VICTIMS_MAX) + VICTIMS_EXTRA;
	uint32_t index = cpu->hand;
	uint32_t stretch_left = cpu->hand_end - cpu->hand;
	uint32_t words[KEY_WORDS_MAX];

	cpu->evictions = 0;
	for (uint32_t steps = wanted * HAND_STEPS_PER_VICTIM; steps > 0 && wanted > 0; steps--) {
		if (stretch_left-- == 0)
			index = LOAD(&table->next_stretch, RELAXED);
		if (index >= end)
			index = 0;

		const struct hash_element *element = hash_element(table, index++);

		/* That one is for the next burst. */
		rte_prefetch0(hash_element(table, RTE_MIN(index + VICTIMS_MAX, end - 1)));
		if (!LOAD(&element->linked, RELAXED) || LOAD(&element->use, RELAXED) != HASH_IDLE)
			continue;
		hash_copy_key(table, element, words);
		add_chain(map, words, table->key_words, notes);
		wanted--;
	}
}

static __rte_always_inline bool
note(const struct xdpmd_map *map, const uint32_t *words, uint32_t count, struct map_notes *notes)
{
	const struct hash_table *table = map->storage;
	struct hash_cpu *cpu = &table->cpus[notes->cpu];

	if (!add_chain(map, words, count, notes))
		return false;
	notes->key_count++;
	if (unlikely(cpu->evictions != 0))
		note_victims(map, cpu, notes);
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
 * exists and leads to itself, so the end of a chain needs no branch.
 */
static __rte_always_inline const struct noted_chain *
fetch_elements(const struct noted_chain *chain, const struct noted_chain *end, bool second,
	       uint32_t cpu)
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
		size_t index = LOAD(&chain->bucket->head, RELAXED);

		if (second)
			index = LOAD(
				&((const struct hash_element *)(elements + index * size))->next,
				RELAXED);
		rte_prefetch0(elements + index * size);
		rte_prefetch0(elements + index * size + last);
		if (apart)
			rte_prefetch0(values + index * stride);
	}
	return chain;
}

/* Comparing keys would cost more than it saves. Few keys lie deeper than the second element. */
void
hash_fetch(struct map_notes *notes)
{
	const struct noted_chain *first = &notes->chains[notes->chains_fetched];
	const struct noted_chain *end = &notes->chains[notes->chain_count];

	for (const struct noted_chain *chain = first; chain < end;)
		chain = fetch_elements(chain, end, false, notes->cpu);
	for (const struct noted_chain *chain = first; chain < end;)
		chain = fetch_elements(chain, end, true, notes->cpu);
	notes->chains_fetched = notes->chain_count;
}
