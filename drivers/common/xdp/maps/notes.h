/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * The look-ups that a burst is about to make. Keys are first noted, and then fetched together, so
 * that their cache misses overlap. None of this changes a map or counts as a use of an entry.
 */

#ifndef XDP_MAPS_NOTES_H
#define XDP_MAPS_NOTES_H

#include "xdp/maps/map.h"

/* Further keys of a burst are left out. */
#define MAP_NOTED_CHAINS_MAX 512
#define MAP_NOTED_WALKS_MAX 256

/* The longest key of a trie that can be noted, without its prefix length. */
#define MAP_NOTED_PREFIX_BYTES 32

#define MAP_WALK_INDEX_BITS 11

struct hash_bucket;

/* A key of a hash map. */
struct noted_chain {
	const struct xdpmd_map *map;
	const struct hash_bucket *bucket;
	uint8_t tag;
};

/* A key of a trie, and its way down. */
struct noted_walk {
	const struct xdpmd_map *map;
	const uint32_t *nodes;
	const uint32_t *root;
	uint32_t tiers; /* that are still to be searched */
	uint32_t tier_start;
	uint64_t window; /* the word of the key that the walk has come to, and the next */
	uint32_t word;
	uint32_t last_word;
	uint32_t link;
	uint32_t best;
	uint32_t version; /* of the trie, for which `best` is right */
	uint32_t length;
	uint32_t words[MAP_NOTED_PREFIX_BYTES / 4 + 1];
};

struct map_notes {
	uint32_t cpu;
	uint32_t key_count; /* of all kinds */
	uint32_t chain_count;
	uint32_t chains_fetched;
	uint32_t walk_count;
	uint32_t walks_fetched;
	struct noted_chain chains[MAP_NOTED_CHAINS_MAX];
	struct noted_walk walks[MAP_NOTED_WALKS_MAX];
	/* By a hash of the key. It is never cleared, so an entry is only a hint. */
	uint8_t walk_index[1 << MAP_WALK_INDEX_BITS];
};

/* In bytes. A smaller map stays in the cache. Tests lower it before they create their maps. */
extern uint64_t map_large_size;

/* Why the keys of such a map are not noted, or NULL. It need not have been created. */
const char *map_why_not_noted(const struct xdpmd_map *map);

/* Sets the `note` of a map that has just been created. */
void map_choose_note(struct xdpmd_map *map);

static inline void
map_notes_begin(struct map_notes *notes, uint32_t cpu)
{
	notes->cpu = cpu;
	notes->key_count = 0;
	notes->chain_count = notes->chains_fetched = 0;
	notes->walk_count = notes->walks_fetched = 0;
}

/* Returns whether the key was noted. */
static inline bool
map_note(const struct xdpmd_map *map, const void *key, struct map_notes *notes)
{
	return map->note != NULL && map->note(map, key, notes);
}

/* Fetches what has been noted since the last call. */
void map_notes_fetch(struct map_notes *notes);

/* A program's look-up, which leaves no mark on an entry of an LRU map. */
uint64_t map_peek(const struct xdpmd_map *map, const void *key, const struct xdp_run *run);

/* Private to this folder: hash_notes.c and lpm_notes.c. */
map_note_fn *hash_note_function(uint32_t key_size);
void hash_fetch(struct map_notes *notes);
map_note_fn lpm_note;
void lpm_fetch(struct map_notes *notes);

#endif
