/* SPDX-License-Identifier: BSD-3-Clause */

/* Look-up, update, deletion and eviction in hash maps: all that programs reach. */

#include "xdp/maps/hash_stock.h"
#include "xdp/maps/lock.h"
#include "xdp/maps/timer_parts.h"

/* How many elements one eviction may spare for having been used, before it takes any. */
#define SECOND_CHANCES 16384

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
find_link(const struct hash_table *table, struct hash_bucket *bucket, const uint32_t *words,
	  uint32_t count)
{
	uint32_t *link = &bucket->head;

	while (*link != HASH_NONE && !key_equal(hash_element(table, *link)->key, words, count))
		link = &hash_element(table, *link)->next;
	return link;
}

static inline void
mark_unlinked(const struct xdpmd_map *map, uint32_t index)
{
	STORE(&hash_element(map->storage, index)->linked, false, RELAXED);
	map_reset_timer(map, index);
}

static inline void
unlink_element(const struct xdpmd_map *map, uint32_t *link)
{
	uint32_t index = *link;

	STORE(link, hash_element(map->storage, index)->next, RELEASE);
	mark_unlinked(map, index);
}

static uint32_t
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

/* Never waits, since the caller has the bucket `held` locked. */
static bool
try_to_evict(const struct xdpmd_map *map, uint32_t index, struct hash_bucket *held)
{
	const struct hash_table *table = map->storage;
	uint32_t words[KEY_WORDS_MAX];

	hash_copy_key(table, hash_element(table, index), words);

	struct hash_bucket *bucket = hash_bucket(table, words, table->key_words);
	uint32_t *link = &bucket->head;

	if (bucket != held && !map_mutex_trylock(&bucket->mutex))
		return false;
	while (*link != HASH_NONE && *link != index)
		link = &hash_element(table, *link)->next;

	bool found = *link == index;

	if (found)
		unlink_element(map, link);
	if (bucket != held)
		unlock_bucket(bucket);
	return found;
}

/* The CLOCK approximation of LRU. */
static uint32_t
evict(const struct xdpmd_map *map, struct hash_cpu *cpu, struct hash_bucket *held)
{
	struct hash_table *table = map->storage;
	uint32_t end = LOAD(&table->element_end, RELAXED);
	/* The hand also passes the spares and the reserve. */
	uint32_t patience = SECOND_CHANCES + end - table->list_end;
	uint32_t first_new = HASH_NONE;

	cpu->evictions++;
	for (uint32_t step = 0; step < 2 * patience; step++) {
		/* After a whole lap without an idle element, a new one goes before a used one. */
		if (step == end && first_new != HASH_NONE && try_to_evict(map, first_new, held))
			return first_new;

		uint32_t index = advance_hand(table, cpu);
		struct hash_element *element = hash_element(table, index);
		uint8_t use = LOAD(&element->use, RELAXED);

		if (!LOAD(&element->linked, RELAXED))
			continue;
		if (use == HASH_NEW && first_new == HASH_NONE)
			first_new = index;
		if (use != HASH_IDLE && step < patience)
			STORE(&element->use, HASH_IDLE, RELAXED);
		else if (try_to_evict(map, index, held))
			return index;
	}
	return HASH_NONE;
}

static bool
is_close_before_hand(const struct hash_table *table, const struct hash_cpu *cpu, uint32_t index)
{
	uint32_t end = LOAD(&table->element_end, RELAXED);

	return (index >= cpu->hand ? index - cpu->hand : index + end - cpu->hand) < end / 2;
}

static inline void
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
	STORE(&element->linked, true, RELAXED);
	UNROLLED
	for (uint32_t i = 0; i < count; i++)
		STORE(&element->key[i], words[i], RELAXED);
	store_value(map, index, update);
	/* Only now, since the new value may have come from this very element. */
	if (map->area.cpu_stride != 0 && update->run != NULL)
		map_clear_other_cpus(map, map_value(map, index, 0), update->run->cpu);
	STORE(link, index, RELEASE);
}

static __rte_noinline int
insert(const struct xdpmd_map *map, struct hash_bucket *bucket, const uint32_t *words,
       const struct update *update)
{
	struct hash_table *table = map->storage;
	struct hash_element header = {.use = map_has(map, MAP_LRU) ? HASH_IDLE : HASH_USED};
	uint32_t index = hash_stock_take(map, update->run);
	uint32_t *link = &bucket->head;

	if (index == HASH_NONE) {
		if (!map_has(map, MAP_LRU))
			return -E2BIG;
		index = evict(map, hash_cpu_of(table, update->run), bucket);
		if (index == HASH_NONE)
			return -ENOMEM;
		index = hash_stock_trade(table, update->run, index);
		if (is_close_before_hand(table, hash_cpu_of(table, update->run), index))
			header.use = HASH_NEW;
	}
	for (; *link != HASH_NONE && hash_element(table, *link)->rank == header.rank; header.rank++)
		link = &hash_element(table, *link)->next;
	header.next = *link;
	link_element(map, link, &header, words, table->key_words, update, index);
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
	link_element(map, link, &(struct hash_element){.next = old->next, .rank = old->rank}, words,
		     count, update, hash_stock_trade(map->storage, update->run, index));
	mark_unlinked(map, index);
}

static __rte_always_inline int
store(const struct xdpmd_map *map, const uint32_t *words, uint32_t count,
      const struct update *update)
{
	struct hash_bucket *bucket = hash_bucket(map->storage, words, count);
	int result = 0;

	map_mutex_lock(&bucket->mutex);

	uint32_t *link = find_link(map->storage, bucket, words, count);

	if (*link == HASH_NONE)
		result = update->flags == BPF_EXIST ? -ENOENT : insert(map, bucket, words, update);
	else if (update->flags == BPF_NOEXIST)
		result = -EEXIST;
	else
		replace(map, link, words, count, update);
	unlock_bucket(bucket);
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

	struct hash_bucket *bucket = hash_bucket(table, words, table->key_words);

	map_mutex_lock(&bucket->mutex);

	uint32_t *link = find_link(table, bucket, words, table->key_words);
	uint32_t index = *link;

	if (index != HASH_NONE)
		unlink_element(map, link);
	unlock_bucket(bucket);
	if (index == HASH_NONE)
		return -ENOENT;
	if (values != NULL)
		map_load_all_cpus(map, map_value(map, index, 0), values);
	hash_stock_give(map, run, index);
	return 0;
}

static __rte_always_inline uint64_t
lookup(const struct xdpmd_map *map, const uint32_t *words, uint32_t count,
       const struct xdp_run *run)
{
	const struct hash_table *table = map->storage;
	uint32_t version;
	uint32_t index =
		hash_search(table, hash_bucket(table, words, count), words, count, &version);

	if (index == HASH_NONE)
		return 0;

	struct hash_element *element = hash_element(table, index);

	if (LOAD(&element->use, RELAXED) != HASH_USED)
		STORE(&element->use, HASH_USED, RELAXED);
	if (map->area.cpu_stride != 0)
		return (uintptr_t)map_value(map, index, run->cpu);
	return (uintptr_t)&element->key[RTE_ALIGN_CEIL(count, 2)];
}

static XDP_HELPER(lookup_any)
{
	const struct xdpmd_map *map = xdp_pointer(r1);
	uint32_t words[KEY_WORDS_MAX];

	key_read(words, xdp_pointer(r2), map->attr.key_size);
	return lookup(map, words, KEY_WORDS(map->attr.key_size), xdp_pointer(r3));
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
		return lookup(xdp_pointer(r1), words, KEY_WORDS(size), xdp_pointer(r3));           \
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
