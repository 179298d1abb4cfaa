/* SPDX-License-Identifier: BSD-3-Clause */

/* Finds what a map must lose in order to have just the entries of a list. */

#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "xdp/base/error.h"
#include "xdp/base/progress.h"
#include "xdp/loader/maps_file/entry_list.h"
#include "xdp/maps/bloom.h"
#include "xdp/maps/contents.h"
#include "xdp/maps/walk.h"

struct place {
	struct xdp_entry *entry;
	size_t position; /* in the list */
};

struct wanted_key {
	const struct xdpmd_map *map;
	const uint8_t *bytes;
};

struct comparison {
	struct xdpmd_map *map;
	struct place *places; /* sorted by key */
	size_t count;
	uint64_t visited;
	struct xdp_entry_list *stale;
};

/* A trie ignores the bits of a key that lie past its prefix. */
static int
compare_keys(const struct xdpmd_map *map, const uint8_t *a, const uint8_t *b)
{
	uint32_t length;

	if (map->attr.type != BPF_MAP_TYPE_LPM_TRIE)
		return memcmp(a, b, map->attr.key_size);
	memcpy(&length, a, sizeof(length));

	size_t whole = RTE_MIN(sizeof(length) + length / CHAR_BIT, (size_t)map->attr.key_size);
	unsigned int ignored = CHAR_BIT - length % CHAR_BIT;
	int order = memcmp(a, b, whole);

	if (order != 0 || whole == map->attr.key_size)
		return order;
	return (a[whole] >> ignored) - (b[whole] >> ignored);
}

static int
compare_places(const void *first, const void *second, void *map)
{
	const struct place *a = first, *b = second;
	int order = compare_keys(map, a->entry->key, b->entry->key);

	return order != 0 ? order : (a->position > b->position) - (a->position < b->position);
}

/* Keeps only the last entry of each key, so that no frame sees an earlier value. */
static int
sort_list(struct comparison *comparison, struct xdp_entry_list *list, unsigned int *line)
{
	struct place *places = comparison->places;
	struct xdp_entry *entry;
	size_t count = 0;

	TAILQ_FOREACH(entry, &list->entries, link) {
		if (xdp_entry_resolve(entry) < 0) {
			*line = entry->line;
			return xdp_fail_in(xdp_failure(), "map %s", comparison->map->name);
		}
		places[count] = (struct place){entry, count};
		count++;
	}
	qsort_r(places, count, sizeof(*places), compare_places, comparison->map);
	for (size_t i = 0; i < count; i++)
		if (i + 1 < count && compare_keys(comparison->map, places[i].entry->key,
						  places[i + 1].entry->key) == 0)
			xdp_entry_list_remove(list, places[i].entry);
		else
			places[comparison->count++] = places[i];
	return 0;
}

static int
compare_with_place(const void *wanted, const void *place)
{
	const struct wanted_key *key = wanted;

	return compare_keys(key->map, key->bytes, ((const struct place *)place)->entry->key);
}

static int
note_if_stale(void *context, const uint8_t *key, const uint8_t *value __rte_unused)
{
	struct comparison *comparison = context;

	if (xdp_progress("comparing", comparison->visited++, 0) < 0)
		return xdp_failure();
	if (bsearch(&(struct wanted_key){comparison->map, key}, comparison->places,
		    comparison->count, sizeof(struct place), compare_with_place) != NULL)
		return 0;

	struct xdp_entry *entry = xdp_entry_new(comparison->map);

	if (entry == NULL)
		return xdp_failure();
	entry->line = comparison->stale->line;
	memcpy(entry->key, key, comparison->map->attr.key_size);
	TAILQ_INSERT_TAIL(&comparison->stale->entries, entry, link);
	comparison->stale->count++;
	return 0;
}

static int
note_waiting(void *comparison, const struct xdp_change *entry)
{
	return note_if_stale(comparison, entry->key, NULL);
}

static int
compare(struct xdp_entry_list *list, struct xdpmd_map *map, struct xdp_entry_list *stale,
	unsigned int *line)
{
	struct comparison comparison = {map, calloc(list->count + 1, sizeof(struct place)),
					.stale = stale};
	int result =
		comparison.places != NULL ? sort_list(&comparison, list, line) : xdp_fail_memory();

	if (result == 0)
		result = xdp_map_walk_sparse(map, note_if_stale, &comparison);
	if (result == 0)
		result = xdp_map_each_waiting(map, note_waiting, &comparison);
	free(comparison.places);
	return result;
}

static int
mark_values(const struct xdp_entry_list *list, struct xdpmd_map *map, struct xdp_entry_list *stale)
{
	const struct xdp_entry *entry;

	stale->old_image = xdp_bloom_image(map, false);
	stale->new_image = xdp_bloom_image(map, true);
	if (stale->old_image == NULL || stale->new_image == NULL)
		return xdp_failure();
	TAILQ_FOREACH(entry, &list->entries, link)
		xdp_bloom_mark(map, stale->new_image, entry->value);
	return 0;
}

int
xdp_entry_list_find_stale(struct xdp_entry_list *list, struct xdpmd_map *map,
			  struct xdp_entry_list *stale, unsigned int *line)
{
	*line = stale->line = list->line;
	list->replaces = stale->replaces = stale->is_stale = true;
	if (map->attr.type == BPF_MAP_TYPE_BLOOM_FILTER)
		return mark_values(list, map, stale);
	if (map->attr.key_size > 0 && compare(list, map, stale, line) < 0)
		return xdp_failure();
	/* An LRU map would take them all, and evict some. */
	if (list->count > map->attr.max_entries)
		return xdp_fail(E2BIG, "map %s has room for %u entries, and the file has %zu",
				map->name, map->attr.max_entries, list->count);
	return 0;
}

/* A program's own insertions could make an LRU map evict, so that gets all the room it can. */
bool
xdp_entry_list_needs_room(const struct xdp_entry_list *list, const struct xdpmd_map *map,
			  const struct xdp_entry_list *stale)
{
	return map->attr.key_size == 0 || xdp_map_evicts(map) ||
	       list->count + stale->count > map->attr.max_entries;
}
