/* SPDX-License-Identifier: BSD-3-Clause */

/* Look-up, update, deletion and eviction in hash maps: all that programs reach. */

#include <rte_prefetch.h>

#include "xdp/maps/hash_stock.h"
#include "xdp/maps/lock.h"
#include "xdp/maps/timer_parts.h"

/* How many elements one eviction may spare for having been used, before it takes any. */
#define SECOND_CHANCES 16384

/* More chains than this in one bucket show that a table is not nearly empty. */
#define CROWDED_CHAINS 3

/* How many elements ahead of the hand a bucket is prefetched, and an element itself. */
#define BUCKET_LEAD 8
#define ELEMENT_LEAD 32

struct update {
	const void *value;
	uint64_t flags;
	const struct xdp_run
		*run; /* NULL on the control side, which gives the values of all CPUs */
};

static inline void
unlock_bucket(struct hash_bucket *bucket)
{
	map_mutex_unlock(&bucket->mutex);
	/* A reader who sees an unlinked element reused must see the new version too. */
	rte_atomic_thread_fence(__ATOMIC_RELEASE);
}

/* In a locked bucket: the link that leads to the key, or the one at the end. */
static __rte_always_inline uint32_t *
find_link(const struct hash_table *table, struct hash_place place, const uint32_t *words,
	  uint32_t count)
{
	uint32_t *link = hash_head(place);

	while (*link != HASH_NONE && !key_equal(hash_element(table, *link)->key, words, count))
		link = &hash_element(table, *link)->next;
	return link;
}

static inline void
mark_unlinked(const struct xdpmd_map *map, uint32_t index)
{
	STORE(&hash_element(map->storage, index)->tag, HASH_NO_TAG, RELAXED);
	map_reset_timer(map, index);
}

/* Changes the tag of a chain from or to HASH_NO_TAG. The last chain has none. */
static inline void
toggle_tag(struct hash_place place, size_t chain)
{
	if (likely(chain < HASH_TAGGED_CHAINS))
		STORE(&place.bucket->tags, place.bucket->tags ^ (uint64_t)place.tag << 8 * chain,
		      RELAXED);
}

static __rte_always_inline void
unlink_element(const struct xdpmd_map *map, struct hash_place place, uint32_t *link)
{
	size_t chain = hash_chain(place.bucket, place.tag);
	uint32_t index = *link;

	STORE(link, hash_element(map->storage, index)->next, RELEASE);
	if (likely(place.bucket->heads[chain] == HASH_NONE))
		toggle_tag(place, chain);
	mark_unlinked(map, index);
}

/* The head of the chain for a new key. Its tag takes an empty chain, unless it is in use. */
static __rte_always_inline uint32_t *
claim_chain(struct hash_table *table, struct hash_place place)
{
	uint32_t *heads = place.bucket->heads;
	size_t chain = hash_chain(place.bucket, place.tag);

	if (unlikely(chain < HASH_TAGGED_CHAINS))
		return &heads[chain];
	for (uint32_t at = heads[chain]; at != HASH_NONE; at = hash_element(table, at)->next)
		if (hash_element(table, at)->tag == place.tag)
			return &heads[chain];
	chain = hash_chain(place.bucket, HASH_NO_TAG);
	if (unlikely(!LOAD(&table->crowded, RELAXED)) && chain >= CROWDED_CHAINS)
		STORE(&table->crowded, true, RELAXED);
	toggle_tag(place, chain);
	return &heads[chain];
}

static inline uint32_t
advance_hand(struct hash_table *table, struct hash_cpu *cpu)
{
	if (cpu->hand == cpu->hand_end) {
		uint32_t end = LOAD(&table->element_end, RELAXED);

		/* A race gives two CPUs one stretch, which is harmless. */
		cpu->hand = LOAD(&table->next_stretch, RELAXED);
		if (cpu->hand >= end)
			cpu->hand = 0;
		cpu->hand_end = RTE_MIN(cpu->hand + table->stretch, end);
		STORE(&table->next_stretch, cpu->hand_end, RELAXED);
	}
	return cpu->hand++;
}

static __rte_always_inline struct hash_place
place_of(const struct hash_table *table, const struct hash_element *element, uint32_t count)
{
	uint32_t words[KEY_WORDS_MAX];

	hash_copy_key(element, words, count);
	return hash_place(table, words, count);
}

/* The hand moves in address order, so the next victims are known, and so are their buckets. */
static __rte_always_inline void
prefetch_victim(const struct hash_table *table, uint32_t hand, uint32_t count)
{
	const struct hash_element *element = hash_element(table, hand + BUCKET_LEAD);

	rte_prefetch0(hash_element(table, hand + ELEMENT_LEAD));
	if (LOAD(&element->use, RELAXED) == HASH_IDLE)
		rte_prefetch0(place_of(table, element, count).bucket);
}

/* Never waits, since the caller has the bucket `held` locked. */
static __rte_always_inline bool
try_to_evict(const struct xdpmd_map *map, uint32_t index, struct hash_bucket *held, uint32_t count)
{
	const struct hash_table *table = map->storage;
	struct hash_place place = place_of(table, hash_element(table, index), count);
	struct hash_bucket *bucket = place.bucket;

	if (bucket != held && !map_mutex_trylock(&bucket->mutex))
		return false;

	uint32_t *link = hash_head(place);

	while (*link != HASH_NONE && *link != index)
		link = &hash_element(table, *link)->next;

	bool found = *link == index;

	if (found)
		unlink_element(map, place, link);
	if (bucket != held)
		unlock_bucket(bucket);
	return found;
}

static __rte_noinline bool
try_to_evict_any(const struct xdpmd_map *map, uint32_t index, struct hash_bucket *held)
{
	return try_to_evict(map, index, held, KEY_WORDS(map->attr.key_size));
}

/* The CLOCK approximation of LRU. */
static __rte_always_inline uint32_t
evict(const struct xdpmd_map *map, const struct xdp_run *run, struct hash_bucket *held,
      uint32_t count)
{
	struct hash_table *table = map->storage;
	struct hash_cpu *cpu = hash_cpu_of(table, run);
	bool prefetches = run != NULL && run->notes != NULL && map->note != NULL;
	uint32_t end = LOAD(&table->element_end, RELAXED);
	/* The hand also passes the spares and the reserve. */
	uint32_t patience = SECOND_CHANCES + end - table->list_end;
	uint32_t first_new = HASH_NONE;

	for (uint32_t step = 0; step < 2 * patience; step++) {
		/* After a whole lap without an idle element, a new one goes before a used one. */
		if (step == end && first_new != HASH_NONE && try_to_evict_any(map, first_new, held))
			return first_new;

		uint32_t index = advance_hand(table, cpu);
		struct hash_element *element = hash_element(table, index);
		uint8_t use = LOAD(&element->use, RELAXED);

		if (prefetches && index + ELEMENT_LEAD < end)
			prefetch_victim(table, index, count);
		if (LOAD(&element->tag, RELAXED) == HASH_NO_TAG)
			continue;
		if (use == HASH_NEW && first_new == HASH_NONE)
			first_new = index;
		if (use != HASH_IDLE && step < patience)
			STORE(&element->use, HASH_IDLE, RELAXED);
		else if (try_to_evict(map, index, held, count))
			return index;
	}
	return HASH_NONE;
}

static inline bool
is_close_before_hand(const struct hash_table *table, const struct hash_cpu *cpu, uint32_t index)
{
	uint32_t end = LOAD(&table->element_end, RELAXED);

	return (index >= cpu->hand ? index - cpu->hand : index + end - cpu->hand) < end / 2;
}

static __rte_always_inline void
store_value(const struct xdpmd_map *map, uint32_t index, const struct update *update)
{
	if (unlikely(update->run == NULL))
		map_store_all_cpus(map, map_value(map, index, 0), update->value);
	else
		map_store_value(map, map_value(map, index, update->run->cpu), update->value);
}

/* Fills an element and puts it at `link`. */
static __rte_always_inline void
link_element(const struct xdpmd_map *map, uint32_t *link, const struct hash_element *header,
	     const uint32_t *words, uint32_t count, const struct update *update, uint32_t index)
{
	struct hash_element *element = hash_element(map->storage, index);

	/* A program may have armed it through a pointer that it kept. */
	map_reset_timer(map, index);
	STORE(&element->next, header->next, RELAXED);
	STORE(&element->rank, header->rank, RELAXED);
	STORE(&element->use, header->use, RELAXED);
	STORE(&element->tag, header->tag, RELAXED);
	UNROLLED
	for (uint32_t i = 0; i < count; i++)
		STORE(&element->key[i], words[i], RELAXED);
	store_value(map, index, update);
	/* Only now, since the new value may have come from this very element. */
	if (map->area.cpu_stride != 0 && update->run != NULL)
		map_clear_other_cpus(map, map_value(map, index, 0), update->run->cpu);
	STORE(link, index, RELEASE);
}

static __rte_always_inline int
insert(const struct xdpmd_map *map, struct hash_place place, const uint32_t *words, uint32_t count,
       const struct update *update)
{
	struct hash_table *table = map->storage;
	struct hash_element header = {.use = map_has(map, MAP_LRU) ? HASH_IDLE : HASH_USED,
				      .tag = place.tag};
	uint32_t index = hash_stock_is_out(map) ? HASH_NONE : hash_stock_take(map, update->run);

	if (index == HASH_NONE) {
		if (!map_has(map, MAP_LRU))
			return -E2BIG;
		index = evict(map, update->run, place.bucket, count);
		if (index == HASH_NONE)
			return -ENOMEM;
		index = hash_stock_trade(table, update->run, index);
		if (is_close_before_hand(table, hash_cpu_of(table, update->run), index))
			header.use = HASH_NEW;
	}

	uint32_t *link = claim_chain(table, place);

	for (; *link != HASH_NONE && hash_element(table, *link)->rank == header.rank; header.rank++)
		link = &hash_element(table, *link)->next;
	header.next = *link;
	link_element(map, link, &header, words, count, update, index);
	return 0;
}

static __rte_always_inline void
replace(const struct xdpmd_map *map, uint32_t *link, const uint32_t *words, uint32_t count,
	const struct update *update)
{
	uint32_t index = *link;
	struct hash_element *old = hash_element(map->storage, index);

	if (map->area.cpu_stride != 0) {
		store_value(map, index, update);
		if (update->run != NULL)
			STORE(&old->use, HASH_USED, RELAXED);
		return;
	}
	link_element(map, link,
		     &(struct hash_element){.next = old->next, .rank = old->rank, .tag = old->tag},
		     words, count, update, hash_stock_trade(map->storage, update->run, index));
	mark_unlinked(map, index);
}

static __rte_always_inline int
store(const struct xdpmd_map *map, const uint32_t *words, uint32_t count,
      const struct update *update)
{
	struct hash_place place = hash_place(map->storage, words, count);
	int result = 0;

	map_mutex_lock(&place.bucket->mutex);

	uint32_t *link = find_link(map->storage, place, words, count);

	if (*link == HASH_NONE)
		result = update->flags == BPF_EXIST ? -ENOENT
						    : insert(map, place, words, count, update);
	else if (update->flags == BPF_NOEXIST)
		result = -EEXIST;
	else
		replace(map, link, words, count, update);
	unlock_bucket(place.bucket);
	return result;
}

/* Any key size and any flags. BPF_F_LOCK changes a present value in place, under its lock. */
static __rte_noinline int
store_any(const struct xdpmd_map *map, const void *key, struct update update)
{
	const struct hash_table *table = map->storage;
	uint64_t mode = update.flags & ~(uint64_t)BPF_F_LOCK;
	bool in_place = update.flags != mode && mode != BPF_NOEXIST;
	uint32_t words[KEY_WORDS_MAX];
	int result;

	if (!map_update_flags_valid(map, update.flags))
		return -EINVAL;
	key_read(words, key, map->attr.key_size);
	update.flags = in_place ? BPF_NOEXIST : mode;
	do {
		char *value = in_place ? map_hash_find(map, words) : NULL;

		if (value != NULL)
			return map_store_locked(map, value, update.value, update.run);
		if (in_place && mode == BPF_EXIST)
			return -ENOENT;
		result = store(map, words, table->key_words, &update);
	} while (in_place && result == -EEXIST);
	return result;
}

int
hash_store(const struct xdpmd_map *map, const void *key, const void *values, uint64_t flags,
	   const struct xdp_run *run)
{
	return store_any(map, key, (struct update){values, flags, run});
}

int
hash_take(const struct xdpmd_map *map, const void *key, void *values, const struct xdp_run *run)
{
	const struct hash_table *table = map->storage;
	uint32_t words[KEY_WORDS_MAX];

	key_read(words, key, map->attr.key_size);

	struct hash_place place = hash_place(table, words, table->key_words);

	map_mutex_lock(&place.bucket->mutex);

	uint32_t *link = find_link(table, place, words, table->key_words);
	uint32_t index = *link;

	if (index != HASH_NONE)
		unlink_element(map, place, link);
	unlock_bucket(place.bucket);
	if (index == HASH_NONE)
		return -ENOENT;
	if (values != NULL)
		map_load_all_cpus(map, map_value(map, index, 0), values);
	hash_stock_give(map, run, index);
	return 0;
}

static __rte_always_inline uint64_t
use_element(const struct xdpmd_map *map, uint32_t index, struct hash_element *element,
	    uint32_t count, const struct xdp_run *run)
{
	if (LOAD(&element->use, RELAXED) != HASH_USED)
		STORE(&element->use, HASH_USED, RELAXED);
	if (map->area.cpu_stride != 0)
		return (uintptr_t)map_value(map, index, run->cpu);
	return (uintptr_t)&element->key[RTE_ALIGN_CEIL(count, 2)];
}

static XDP_HELPER(lookup_any)
{
	const struct xdpmd_map *map = xdp_pointer(r1);
	const struct hash_table *table = map->storage;
	const uint32_t count = KEY_WORDS(map->attr.key_size);
	uint32_t words[KEY_WORDS_MAX];
	uint32_t version;

	key_read(words, xdp_pointer(r2), map->attr.key_size);

	uint32_t index =
		hash_search(table, hash_place(table, words, count), words, count, &version);

	if (index == HASH_NONE)
		return 0;
	return use_element(map, index, hash_element(table, index), count, xdp_pointer(r3));
}

/* The first element nearly always settles it. Without a loop, this needs few registers. */
static __rte_always_inline uint64_t
lookup(const struct xdpmd_map *map, const void *key, const uint32_t *words, uint32_t count,
       const struct xdp_run *run)
{
	const struct hash_table *table = map->storage;
	struct hash_place place = hash_place(table, words, count);
	uint32_t version = map_mutex_version(&place.bucket->mutex);
	uint32_t index;

	/* In a nearly empty table, a branch can foresee the chain sooner than the tags tell it. */
	if (LOAD(&table->crowded, RELAXED) || LOAD(&place.bucket->tags, RELAXED) > UINT8_MAX)
		index = LOAD(hash_head(place), ACQUIRE);
	else
		index = LOAD(&place.bucket->heads[0], ACQUIRE);
	if (index == HASH_NONE)
		return 0;

	struct hash_element *element = hash_element(table, index);
	bool found = key_equal(element->key, words, count);

	if (unlikely(!found && LOAD(&element->next, ACQUIRE) != HASH_NONE) ||
	    map_mutex_changed(&place.bucket->mutex, version))
		return lookup_any((uintptr_t)map, (uintptr_t)key, (uintptr_t)run, 0, 0);
	return likely(found) ? use_element(map, index, element, count, run) : 0;
}

static XDP_HELPER(update_any)
{
	return store_any(xdp_pointer(r1), xdp_pointer(r2),
			 (struct update){xdp_pointer(r3), r4, xdp_pointer(r5)});
}

/* Testing the run here lets the compiler drop all that is only for the control side. */
#define DEFINE_FUNCTIONS(size)                                                                     \
	static XDP_HELPER(lookup_##size)                                                           \
	{                                                                                          \
		uint32_t words[KEY_WORDS(size)];                                                   \
                                                                                                   \
		key_read(words, xdp_pointer(r2), size);                                            \
		return lookup(xdp_pointer(r1), xdp_pointer(r2), words, KEY_WORDS(size),            \
			      xdp_pointer(r3));                                                    \
	}                                                                                          \
                                                                                                   \
	static XDP_HELPER(update_##size)                                                           \
	{                                                                                          \
		struct update update = {xdp_pointer(r3), r4, xdp_pointer(r5)};                     \
		uint32_t words[KEY_WORDS(size)];                                                   \
                                                                                                   \
		if (unlikely(r4 > BPF_EXIST || r5 == 0))                                           \
			return update_any(r1, r2, r3, r4, r5);                                     \
		key_read(words, xdp_pointer(r2), size);                                            \
		return store(xdp_pointer(r1), words, KEY_WORDS(size), &update);                    \
	}

COMMON_KEY_SIZES(DEFINE_FUNCTIONS)

#define CHOOSE_FUNCTIONS(size)                                                                     \
	case size:                                                                                 \
		map->program_lookup = lookup_##size;                                               \
		map->program_update = update_##size;                                               \
		break;

void
hash_choose_functions(struct xdpmd_map *map)
{
	switch (map->attr.key_size) {
		COMMON_KEY_SIZES(CHOOSE_FUNCTIONS)
	default:
		map->program_lookup = lookup_any;
		map->program_update = update_any;
	}
}
