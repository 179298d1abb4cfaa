/* SPDX-License-Identifier: BSD-3-Clause */

#include "xdp/maps/batch.h"

#include <string.h>

#include "xdp/base/error.h"
#include "xdp/maps/control.h"
#include "xdp/maps/type.h"

static bool
has_next(struct xdpmd_map *map, uint64_t *cursor)
{
	uint64_t key[XDP_MAP_KEY_MAX / sizeof(uint64_t)];
	uint32_t slot;

	/* Hashes and arrays may be asked for no value, and a hash of maps has a short one. */
	return map->type->ops->next_entry(map, cursor, key,
					  map_has(map, MAP_HASHED) ? &slot : NULL) == 0;
}

/* The rank within a chain does not fit in the position, so a chain that is cut is read again. */
static int
read_chains(struct xdpmd_map *map, struct xdp_batch *batch)
{
	const size_t value_size = xdpmd_map_buffer_size(map);
	uint64_t cursor = (uint64_t)batch->position << MAP_HASH_RANK_BITS;
	uint32_t room = batch->count, count = 0, whole = 0;

	for (;; count++) {
		batch->ended = count == room
				       ? !has_next(map, &cursor)
				       : map->type->ops->next_entry(
						 map, &cursor,
						 batch->keys + (size_t)count * map->attr.key_size,
						 batch->values + count * value_size) < 0;
		if (batch->ended)
			break;

		/* The cursor lies just past the entry. */
		uint32_t chain = (cursor - 1) >> MAP_HASH_RANK_BITS;

		if (chain != batch->position)
			whole = count;
		batch->position = chain;
		if (count == room)
			break;
	}
	batch->position += batch->ended;
	batch->count = batch->ended ? count : whole;
	if (batch->count == 0 && !batch->ended)
		return xdp_fail(ENOSPC,
				"map %s: a batch of %u is too small for a chain of its keys",
				map->name, room);
	return 0;
}

static int
read_in_order(struct xdpmd_map *map, struct xdp_batch *batch)
{
	uint64_t cursor = batch->position;
	int count = xdpmd_map_lookup_batch(map, &cursor, batch->keys, batch->values, batch->count);

	if (count < 0)
		return count;
	batch->ended = (uint32_t)count < batch->count;
	batch->count = count;
	batch->position = cursor;
	return 0;
}

/* Each value is read again as it leaves, so that nothing that a program added to it is lost. */
static int
take_entries(struct xdpmd_map *map, struct xdp_batch *batch)
{
	const size_t key_size = map->attr.key_size, value_size = xdpmd_map_buffer_size(map);
	uint32_t taken = 0;

	for (uint32_t i = 0; i < batch->count; i++) {
		char *key = memmove(batch->keys + taken * key_size, batch->keys + i * key_size,
				    key_size);
		char *value = memmove(batch->values + taken * value_size,
				      batch->values + i * value_size, value_size);
		int result = map->type->ops->take != NULL
				     ? xdpmd_map_lookup_and_delete(map, key, value)
				     : xdpmd_map_delete(map, key);

		if (result < 0 && result != -ENOENT)
			return result;
		taken += result == 0;
	}
	batch->count = taken;
	return 0;
}

int
xdp_map_read_batch(struct xdpmd_map *map, struct xdp_batch *batch, bool take)
{
	bool hashed = map->type->ops == &map_hash_ops || map_has(map, MAP_HASHED);
	int result = map_admit(map, MAP_NEEDS_READ | (take ? MAP_NEEDS_WRITE : 0), NULL, NULL);

	if (result == 0 && hashed && map_has(map, MAP_OF_TARGETS))
		result = map_explain(map, "batches", NULL, -MAP_ENOTSUPP);
	if (result == 0)
		result = hashed ? read_chains(map, batch) : read_in_order(map, batch);
	return result == 0 && take ? take_entries(map, batch) : result;
}
