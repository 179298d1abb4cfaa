/* SPDX-License-Identifier: BSD-3-Clause */

/* Hash maps, plain and LRU, each also per-CPU: creation, and the control side. */

#include <pthread.h>
#include <sys/random.h>
#include <time.h>

#include "xdp/base/cpu.h"
#include "xdp/maps/hash_table.h"

#define STRETCH_MAX 32U
#define RANK_BITS 16

uint32_t hash_secret[KEY_WORDS_MAX + 1];

static pthread_once_t secret_once = PTHREAD_ONCE_INIT;

/* Early in boot the kernel may have no randomness yet, and the clock has to do. */
static void
choose_secret(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);

	uint64_t state = (uint64_t)now.tv_sec << 32 | now.tv_nsec;

	for (size_t i = 0; i < RTE_DIM(hash_secret); i++) {
		state = state * UINT64_C(6364136223846793005) + 1;
		hash_secret[i] = state >> 32;
	}
	while (getrandom(hash_secret, sizeof(hash_secret), GRND_NONBLOCK) < 0 && errno == EINTR)
		continue;
}

/* Element 0 stands for none. Then come the spares, and then the free ones. */
static void
deal_elements(struct hash_table *table, uint32_t max_entries, unsigned int cpus)
{
	for (unsigned int cpu = 0; cpu < cpus; cpu++)
		table->cpus[cpu].spare = 1 + cpu;
	table->free_list = 1 + cpus;
	table->element_end = 1 + cpus + max_entries;
	table->stretch = RTE_MIN(max_entries / (cpus * STRETCH_MAX) + 1, STRETCH_MAX);
}

static int
hash_create(struct xdpmd_map *map)
{
	bool percpu = map_has(map, MAP_PERCPU);
	unsigned int cpus = xdpmd_cpu_count();
	uint64_t buckets = UINT64_C(2) * map->attr.max_entries;
	uint64_t elements = UINT64_C(1) + cpus + map->attr.max_entries;
	uint32_t value_at = sizeof(struct hash_element) + RTE_ALIGN_CEIL(map->attr.key_size, 8);
	uint32_t element_size = value_at + (percpu ? 0 : map_padded_value_size(map));
	uint64_t size = sizeof(struct hash_table);
	uint64_t cpus_at = map_plan(&size, cpus, sizeof(struct hash_cpu));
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
	deal_elements(table, map->attr.max_entries, cpus);
	map->area.base = map_at(map, values_at);
	hash_choose_functions(map);
	pthread_once(&secret_once, choose_secret);
	return 0;
}

/* What a search found, and what shows whether that still holds. */
struct sighting {
	const struct hash_bucket *bucket;
	uint32_t version;
	uint32_t index;
};

static bool
sight(const struct xdpmd_map *map, const void *key, struct sighting *seen)
{
	const struct hash_table *table = map->storage;
	uint32_t words[KEY_WORDS_MAX];

	key_read(words, key, map->attr.key_size);
	seen->bucket = hash_bucket(table, words, table->key_words);
	seen->index = hash_search(table, seen->bucket, words, table->key_words, &seen->version);
	return seen->index != HASH_NONE;
}

static bool
outdated(const struct sighting *seen)
{
	return map_mutex_changed(&seen->bucket->mutex, seen->version);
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
	struct xdp_run *run = xdp_cpu_enter();
	int result = hash_update_all_cpus(map, key, values, flags, run);

	xdp_cpu_leave(run);
	return result;
}

/* Reads the first entry of a bucket whose rank is at least `*rank`. `values` may be NULL. */
static bool
read_from_rank(const struct xdpmd_map *map, const struct hash_bucket *bucket, uint32_t *rank,
	       void *key, void *values)
{
	const struct hash_table *table = map->storage;
	struct sighting seen = {.bucket = bucket};
	uint32_t words[KEY_WORDS_MAX];
	uint32_t found = 0;

	do {
		seen.version = map_mutex_version(&bucket->mutex);
		seen.index = LOAD(&bucket->head, ACQUIRE);
		while (seen.index != HASH_NONE && !outdated(&seen)) {
			const struct hash_element *element = hash_element(table, seen.index);

			found = LOAD(&element->rank, RELAXED);
			if (found >= *rank) {
				hash_copy_key(table, element, words);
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

/* The cursor is a bucket and a rank in it. */
static int
hash_next_entry(struct xdpmd_map *map, uint64_t *cursor, void *key, void *values)
{
	const struct hash_table *table = map->storage;
	uint32_t rank = *cursor % (1 << RANK_BITS);

	for (uint64_t at = *cursor >> RANK_BITS; at < table->bucket_count; at++, rank = 0) {
		const struct hash_bucket *bucket = &table->buckets[at];

		if (LOAD(&bucket->head, RELAXED) != HASH_NONE &&
		    read_from_rank(map, bucket, &rank, key, values)) {
			*cursor = (at << RANK_BITS) + rank + 1;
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
	uint32_t rank;

	do {
		if (key == NULL || !sight(map, key, &seen))
			return 0;
		rank = LOAD(&hash_element(table, seen.index)->rank, RELAXED);
	} while (outdated(&seen));
	return ((uint64_t)(seen.bucket - table->buckets) << RANK_BITS) + rank + 1;
}

static int
hash_next_key(struct xdpmd_map *map, const void *key, void *next_key)
{
	uint64_t cursor = cursor_after(map, key);

	return hash_next_entry(map, &cursor, next_key, NULL);
}

const struct map_ops map_hash_ops = {
	.create = hash_create,
	.lookup = hash_lookup,
	.update = hash_update,
	.remove = hash_remove,
	.take = hash_take,
	.next_key = hash_next_key,
	.next_entry = hash_next_entry,
	.program_remove = hash_remove,
};
