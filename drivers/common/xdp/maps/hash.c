/* SPDX-License-Identifier: BSD-3-Clause */

/* Hash maps, plain and LRU, each also per-CPU: creation, and the control side. */

#include <pthread.h>

#include "xdp/base/random.h"
#include "xdp/maps/hash_table.h"

/* A stretch serves many bursts, so that a CPU can foresee its victims whatever the others do. */
#define STRETCH_MAX 1024U
#define STRETCHES_PER_CPU 32

#define ENTRIES_PER_BUCKET 4
/* An eviction passes over buckets that others have locked, so even a small map needs several. */
#define BUCKETS_MIN 16U

/* Linux hands the free elements of an LRU map to a CPU in batches of this many. */
#define LRU_SPARES_MAX 128U
#define LRU_SPARES_BYTES_MAX (16 << 20) /* for all CPUs together */

uint32_t hash_secret[KEY_WORDS_MAX + 1];

static pthread_once_t secret_once = PTHREAD_ONCE_INIT;

static void
choose_secret(void)
{
	xdp_make_secret(hash_secret, sizeof(hash_secret));
}

/* For each CPU: a power of two. */
static uint32_t
count_spares(const struct xdpmd_map *map, uint64_t element_bytes)
{
	uint32_t count = 1;

	while (map_has(map, MAP_LRU) && count < RTE_MIN(map->attr.max_entries, LRU_SPARES_MAX) &&
	       2 * element_bytes * count * xdpmd_cpu_count() <= LRU_SPARES_BYTES_MAX)
		count *= 2;
	return count;
}

/* The spares of two CPUs share no cache line. */
static size_t
spare_row(uint32_t spares)
{
	return RTE_MAX((size_t)spares, RTE_CACHE_LINE_SIZE / sizeof(uint32_t));
}

/* Element 0 stands for none. Then come the free ones, the end of their list, and all others. */
static void
deal_elements(struct hash_table *table, uint32_t max_entries, uint32_t *spares)
{
	table->list_end = 1 + max_entries;
	table->element_end = table->list_end + 1;
	table->stretch =
		RTE_MIN(max_entries / (table->cpu_count * STRETCHES_PER_CPU) + 1, STRETCH_MAX);
	for (uint32_t cpu = 0; cpu < table->cpu_count; cpu++) {
		table->cpus[cpu].free_list = table->list_end;
		table->cpus[cpu].spares = spares + cpu * spare_row(table->spare_mask + 1);
	}
	table->cpus[table->cpu_count].free_list = 1;
}

static int
hash_create(struct xdpmd_map *map)
{
	bool percpu = map_has(map, MAP_PERCPU);
	unsigned int cpus = xdpmd_cpu_count();
	uint64_t buckets = RTE_MAX(map->attr.max_entries / ENTRIES_PER_BUCKET, BUCKETS_MIN);
	uint32_t value_at = sizeof(struct hash_element) + RTE_ALIGN_CEIL(map->attr.key_size, 8);
	uint32_t element_size = value_at + (percpu ? 0 : map_padded_value_size(map));
	uint64_t element_bytes = value_at + xdpmd_map_buffer_size(map);
	uint32_t spares = count_spares(map, element_bytes);
	uint32_t reserved =
		map->is_index ? 0 : map_reserve_capacity(map->attr.max_entries, element_bytes);
	uint64_t elements =
		UINT64_C(2) + map->attr.max_entries + (uint64_t)cpus * spares + reserved;
	uint64_t size = sizeof(struct hash_table);
	uint64_t cpus_at = map_plan(&size, cpus + 1, sizeof(struct hash_cpu));
	uint64_t spares_at = map_plan(&size, cpus * spare_row(spares), sizeof(uint32_t));
	uint64_t reserve_at = map_plan(&size, reserved, sizeof(uint32_t));
	uint64_t buckets_at = map_plan(&size, buckets, sizeof(struct hash_bucket));
	uint64_t elements_at = map_plan(&size, elements, element_size);
	uint64_t values_at = elements_at + value_at;

	if (percpu)
		values_at = map_plan_values(map, &size, elements);
	else
		map->area = (struct xdp_value_area){.stride = element_size, .count = elements};

	int result = map_allocate(map, size);

	if (result < 0)
		return result;

	struct hash_table *table = map->storage;

	table->cpus = map_at(map, cpus_at);
	table->buckets = map_at(map, buckets_at);
	table->elements = map_at(map, elements_at);
	table->bucket_count = buckets;
	table->element_size = element_size;
	table->key_words = KEY_WORDS(map->attr.key_size);
	table->cpu_count = cpus;
	table->spare_mask = spares - 1;
	deal_elements(table, map->attr.max_entries, map_at(map, spares_at));
	map_reserve_init(&table->reserve, map_at(map, reserve_at), reserved);
	map->area.base = map_at(map, values_at);
	map->index_size = elements_at;
	hash_choose_functions(map);
	pthread_once(&secret_once, choose_secret);
	return 0;
}

static void
hash_destroy(struct xdpmd_map *map)
{
	struct hash_table *table = map->storage;

	map_reserve_destroy(&table->reserve);
}

/* What a search found, and what shows whether that still holds. */
struct sighting {
	struct hash_place place;
	uint32_t version;
	uint32_t index;
};

static bool
sight(const struct xdpmd_map *map, const void *key, struct sighting *seen)
{
	const struct hash_table *table = map->storage;
	uint32_t words[KEY_WORDS_MAX];

	key_read(words, key, map->attr.key_size);
	seen->place = hash_place(table, words, table->key_words);
	seen->index = hash_search(table, seen->place, words, table->key_words, &seen->version);
	return seen->index != HASH_NONE;
}

static bool
outdated(const struct sighting *seen)
{
	return map_mutex_changed(&seen->place.bucket->mutex, seen->version);
}

void *
map_hash_find(const struct xdpmd_map *map, const void *key)
{
	struct sighting seen;

	return sight(map, key, &seen) ? map_value(map, seen.index, 0) : NULL;
}

static int
hash_lookup(struct xdpmd_map *map, const void *key, void *values)
{
	uint32_t key_copy[KEY_WORDS_MAX];
	struct sighting seen;

	/* The caller may use one buffer for both. */
	memcpy(key_copy, key, map->attr.key_size);
	do {
		if (!sight(map, key_copy, &seen))
			return -ENOENT;
		map_load_all_cpus(map, map_value(map, seen.index, 0), values);
	} while (outdated(&seen));
	return 0;
}

static int
hash_update(struct xdpmd_map *map, const void *key, const void *values, uint64_t flags)
{
	struct hash_table *table = map->storage;

	map_reserve_enter(&table->reserve);

	int result = hash_store(map, key, values, flags, NULL);

	map_reserve_leave(&table->reserve);
	return result;
}

static int
control_take(struct xdpmd_map *map, const void *key, void *values)
{
	struct hash_table *table = map->storage;

	map_reserve_enter(&table->reserve);

	int result = hash_take(map, key, values, NULL);

	map_reserve_leave(&table->reserve);
	return result;
}

static int
control_remove(struct xdpmd_map *map, const void *key)
{
	return control_take(map, key, NULL);
}

static int
program_remove(struct xdpmd_map *map, const void *key, const struct xdp_run *run)
{
	return hash_take(map, key, NULL, run);
}

/* Reads the first entry of a chain whose rank is at least `*rank`. `values` may be NULL. */
static bool
read_from_rank(const struct xdpmd_map *map, struct hash_bucket *bucket, size_t chain,
	       uint32_t *rank, void *key, void *values)
{
	const struct hash_table *table = map->storage;
	struct sighting seen = {.place.bucket = bucket};
	uint32_t words[KEY_WORDS_MAX];
	uint32_t found = 0;

	do {
		seen.version = map_mutex_version(&bucket->mutex);
		seen.index = LOAD(&bucket->heads[chain], ACQUIRE);
		while (seen.index != HASH_NONE && !outdated(&seen)) {
			const struct hash_element *element = hash_element(table, seen.index);

			found = LOAD(&element->rank, RELAXED);
			if (found >= *rank) {
				hash_copy_key(element, words, table->key_words);
				if (values != NULL)
					map_load_all_cpus(map, map_value(map, seen.index, 0),
							  values);
				break;
			}
			seen.index = LOAD(&element->next, ACQUIRE);
		}
	} while (outdated(&seen));
	if (seen.index == HASH_NONE)
		return false;
	memcpy(key, words, map->attr.key_size);
	*rank = found;
	return true;
}

/* The cursor is a chain, counted through all buckets, and a rank in it. */
static int
hash_next_entry(struct xdpmd_map *map, uint64_t *cursor, void *key, void *values)
{
	const struct hash_table *table = map->storage;
	const uint64_t end = (uint64_t)table->bucket_count * HASH_CHAINS;
	uint32_t rank = *cursor % (1 << MAP_HASH_RANK_BITS);

	for (uint64_t at = *cursor >> MAP_HASH_RANK_BITS; at < end; at++, rank = 0) {
		struct hash_bucket *bucket = &table->buckets[at / HASH_CHAINS];

		if (LOAD(&bucket->heads[at % HASH_CHAINS], RELAXED) != HASH_NONE &&
		    read_from_rank(map, bucket, at % HASH_CHAINS, &rank, key, values)) {
			*cursor = (at << MAP_HASH_RANK_BITS) + rank + 1;
			return 0;
		}
	}
	return -ENOENT;
}

static uint64_t
cursor_after(const struct xdpmd_map *map, const void *key)
{
	const struct hash_table *table = map->storage;
	struct sighting seen;
	uint64_t chain;
	uint32_t rank;

	do {
		if (key == NULL || !sight(map, key, &seen))
			return 0;
		chain = hash_chain(seen.place.bucket, seen.place.tag);
		rank = LOAD(&hash_element(table, seen.index)->rank, RELAXED);
	} while (outdated(&seen));
	chain += (uint64_t)(seen.place.bucket - table->buckets) * HASH_CHAINS;
	return (chain << MAP_HASH_RANK_BITS) + rank + 1;
}

static int
hash_next_key(struct xdpmd_map *map, const void *key, void *next_key)
{
	uint64_t cursor = cursor_after(map, key);

	return hash_next_entry(map, &cursor, next_key, NULL);
}

static bool
hash_key_of(const struct xdpmd_map *map, uint32_t index, uint32_t *words)
{
	const struct hash_table *table = map->storage;
	const struct hash_element *element = hash_element(table, index);

	hash_copy_key(element, words, table->key_words);
	return LOAD(&element->tag, RELAXED) != HASH_NO_TAG;
}

const struct map_ops map_hash_ops = {
	.create = hash_create,
	.destroy = hash_destroy,
	.lookup = hash_lookup,
	.update = hash_update,
	.remove = control_remove,
	.take = control_take,
	.next_key = hash_next_key,
	.next_entry = hash_next_entry,
	.program_remove = program_remove,
	.key_of = hash_key_of,
};
