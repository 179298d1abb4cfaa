/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * The layout of a hash map, and the search that takes no lock.
 *
 * Buckets chain elements by index. An element that leaves its chain may be reused as soon as its
 * bucket is unlocked, so a reader checks the bucket's version at each step and starts again if a
 * writer came by. Indexes are always in range, so what it has read until then does no harm.
 */

#ifndef XDP_MAPS_HASH_TABLE_H
#define XDP_MAPS_HASH_TABLE_H

#include "xdp/maps/hash_key.h"
#include "xdp/maps/mutex.h"
#include "xdp/maps/reserve.h"

#define HASH_NONE 0

struct hash_bucket {
	uint32_t head;
	struct map_mutex mutex;
};

/* What the hand of an LRU map finds. In a plain hash it is always the first. */
enum hash_use {
	HASH_USED, /* looked up since the hand passed */
	HASH_IDLE,
	HASH_NEW, /* idle, but put so close before the hand that it is passed once */
};

/* The value follows the key, unless it is per-CPU. */
struct hash_element {
	uint32_t next;
	/* Rises along a chain and survives replacement, so a walk can resume at one. */
	uint16_t rank;
	uint8_t use; /* an enum hash_use */
	bool linked;
	uint32_t key[];
};

struct hash_cpu {
	/* The first free element, below a count of changes that defeats ABA. Any CPU may take it.
	 */
	uint64_t free_list;
	/* A queue of elements outside the map's count, so replacing works even when it is full. */
	uint32_t *spares;
	uint32_t next_spare;
	/* The stretch of elements that this CPU searches for one to evict. */
	uint32_t hand;
	uint32_t hand_end;
	uint32_t evictions; /* since a scout last looked ahead of the hand */
} __rte_cache_aligned;

struct hash_table {
	struct hash_bucket *buckets;
	char *elements;
	struct hash_cpu *cpus; /* one more is the control side's, and has the list that all share */
	uint32_t cpu_count;
	uint32_t bucket_count;
	uint32_t element_size;
	uint32_t key_words;
	uint32_t spare_mask;
	uint32_t list_end; /* the element that ends each free list, and is never used */
	uint32_t stretch;

	uint32_t next_stretch __rte_cache_aligned;
	uint32_t element_end; /* of those in use. It rises as spares and the reserve take theirs */

	struct map_reserve reserve __rte_cache_aligned;
};

/* Random, and the same for all tables. */
extern uint32_t hash_secret[KEY_WORDS_MAX + 1] __attribute__((visibility("hidden")));

static inline struct hash_element *
hash_element(const struct hash_table *table, uint32_t index)
{
	return (struct hash_element *)(table->elements + (size_t)index * table->element_size);
}

static __rte_always_inline struct hash_bucket *
hash_bucket(const struct hash_table *table, const uint32_t *words, uint32_t count)
{
	uint64_t hash = key_hash(words, count, hash_secret);

	return &table->buckets[hash * table->bucket_count >> 32];
}

/* The result was right while the bucket had `*version`. */
static __rte_always_inline uint32_t
hash_search(const struct hash_table *table, const struct hash_bucket *bucket, const uint32_t *words,
	    uint32_t count, uint32_t *version)
{
	for (;;) {
		*version = map_mutex_version(&bucket->mutex);

		uint32_t index = LOAD(&bucket->head, ACQUIRE);

		do {
			if (index == HASH_NONE)
				return HASH_NONE;

			const struct hash_element *element = hash_element(table, index);

			if (likely(key_equal(element->key, words, count))) {
				if (map_mutex_changed(&bucket->mutex, *version))
					break;
				return index;
			}
			index = LOAD(&element->next, ACQUIRE);
		} while (!map_mutex_changed(&bucket->mutex, *version));
	}
}

static inline void
hash_copy_key(const struct hash_table *table, const struct hash_element *element, uint32_t *words)
{
	for (uint32_t i = 0; i < table->key_words; i++)
		words[i] = LOAD(&element->key[i], RELAXED);
}

/* Sets the map's program_lookup and program_update. */
void hash_choose_functions(struct xdpmd_map *map);

/* The control side calls these within map_reserve_enter(), and passes a NULL `run`. */
int hash_store(const struct xdpmd_map *map, const void *key, const void *values, uint64_t flags,
	       const struct xdp_run *run);
/* `values` may be NULL. */
int hash_take(const struct xdpmd_map *map, const void *key, void *values,
	      const struct xdp_run *run);

#endif
