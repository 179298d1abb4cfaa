/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * Prefetching in hash maps: first the buckets, then one element of each chain at a time. It takes
 * no lock and checks no version, since indexes are always in range and a stale one only wastes
 * time.
 */

#include <rte_prefetch.h>

#include "xdp/maps/hash_table.h"
#include "xdp/maps/notes.h"

/* Three in a hundred keys lie deeper in their chain than this. */
#define CHAIN_DEPTH 2

#define VICTIMS_MAX 64U
#define VICTIMS_EXTRA 2
/* The hand may have many used elements to pass, and those cost it no cache miss. */
#define HAND_STEPS_PER_VICTIM 4

/* Tells most keys of a chain apart. */
static __rte_always_inline uint32_t
digest_of(const uint32_t *words, uint32_t count)
{
	uint32_t sum = 0;

	for (uint32_t i = 0; i < count; i++)
		sum += LOAD(&words[i], RELAXED);
	return sum;
}

static __rte_always_inline bool
add_chain(const struct xdpmd_map *map, const uint32_t *words, uint32_t count,
	  struct map_notes *notes)
{
	const struct hash_bucket *bucket = hash_bucket(map->storage, words, count);
	uint32_t digest = 0;

	if (unlikely(notes->chain_count == MAP_NOTED_CHAINS_MAX))
		return false;
	rte_prefetch0(bucket);
	UNROLLED
	for (uint32_t i = 0; i < count; i++)
		digest += words[i];
	notes->chains[notes->chain_count++] = (struct noted_chain){map, bucket, digest};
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

struct visit {
	const struct noted_chain *chain;
	const struct hash_element *element;
};

/* Returns 0 at the end of a chain. Element 0 exists, so that needs no branch. */
static __rte_always_inline uint32_t
visit_element(struct visit *visit, const struct noted_chain *chain, uint32_t index, uint32_t cpu)
{
	const struct xdpmd_map *map = chain->map;
	const struct hash_element *element = hash_element(map->storage, index);
	const char *value = map_value(map, index, cpu);

	rte_prefetch0(element);
	rte_prefetch0(value);
	rte_prefetch0(value + RTE_MIN(map->attr.value_size, (uint32_t)RTE_CACHE_LINE_SIZE) - 1);
	*visit = (struct visit){chain, element};
	return index != HASH_NONE;
}

void
hash_fetch(struct map_notes *notes)
{
	struct visit visits[MAP_NOTED_CHAINS_MAX];
	const uint32_t cpu = notes->cpu;
	uint32_t count = 0;

	for (uint32_t i = notes->chains_fetched; i < notes->chain_count; i++)
		count += visit_element(&visits[count], &notes->chains[i],
				       LOAD(&notes->chains[i].bucket->head, RELAXED), cpu);
	notes->chains_fetched = notes->chain_count;
	for (int depth = 1; depth < CHAIN_DEPTH; depth++) {
		const uint32_t visited = count;

		count = 0;
		for (uint32_t i = 0; i < visited; i++) {
			const struct visit visit = visits[i];
			const struct hash_table *table = visit.chain->map->storage;
			uint32_t next = LOAD(&visit.element->next, RELAXED);
			bool differs = digest_of(visit.element->key, table->key_words) !=
				       visit.chain->digest;

			count += visit_element(&visits[count], visit.chain,
					       next & -(uint32_t)differs, cpu);
		}
	}
}
