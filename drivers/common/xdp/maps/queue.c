/* SPDX-License-Identifier: BSD-3-Clause */

#include "xdp/maps/queue.h"

#include "xdp/maps/mutex.h"
#include "xdp/maps/storage.h"

/* Values are copied in and out, so no program ever points into a queue. */
struct queue {
	struct map_mutex mutex;
	uint32_t length;
	uint32_t oldest;   /* its slot */
	uint64_t departed; /* from the old end, ever: a walk's cursor counts from there */
	char values[];
};

static int
queue_create(struct xdpmd_map *map)
{
	return map_allocate(map, sizeof(struct queue) +
					 (uint64_t)map->attr.max_entries * map->attr.value_size);
}

/* Position 0 is the oldest. */
static char *
value_at(const struct xdpmd_map *map, uint32_t position)
{
	struct queue *queue = map->storage;
	uint32_t to_end = map->attr.max_entries - queue->oldest;
	size_t slot = position < to_end ? queue->oldest + position : position - to_end;

	return queue->values + slot * map->attr.value_size;
}

static void
drop_oldest(const struct xdpmd_map *map)
{
	struct queue *queue = map->storage;

	if (++queue->oldest == map->attr.max_entries)
		queue->oldest = 0;
	queue->length--;
	queue->departed++;
}

int
map_queue_push(struct xdpmd_map *map, const void *value, uint64_t flags)
{
	struct queue *queue = map->storage;
	int result = 0;

	if (flags != BPF_ANY && flags != BPF_EXIST)
		return -EINVAL;
	map_mutex_lock(&queue->mutex);
	if (queue->length == map->attr.max_entries && flags == BPF_EXIST)
		drop_oldest(map);
	if (queue->length < map->attr.max_entries)
		memcpy(value_at(map, queue->length++), value, map->attr.value_size);
	else
		result = -E2BIG;
	map_mutex_unlock(&queue->mutex);
	return result;
}

static int
read_next(struct xdpmd_map *map, void *value, bool consume)
{
	struct queue *queue = map->storage;
	bool is_stack = map->attr.type == BPF_MAP_TYPE_STACK;

	map_mutex_lock(&queue->mutex);
	if (queue->length == 0) {
		map_mutex_unlock(&queue->mutex);
		memset(value, 0, map->attr.value_size);
		return -ENOENT;
	}
	memcpy(value, value_at(map, is_stack ? queue->length - 1 : 0), map->attr.value_size);
	if (consume && is_stack)
		queue->length--;
	else if (consume)
		drop_oldest(map);
	map_mutex_unlock(&queue->mutex);
	return 0;
}

int
map_queue_pop(struct xdpmd_map *map, void *value)
{
	return read_next(map, value, true);
}

int
map_queue_peek(struct xdpmd_map *map, void *value)
{
	return read_next(map, value, false);
}

static int
queue_lookup(struct xdpmd_map *map, const void *key __rte_unused, void *value)
{
	return map_queue_peek(map, value);
}

static int
queue_take(struct xdpmd_map *map, const void *key __rte_unused, void *value)
{
	return map_queue_pop(map, value);
}

static int
queue_update(struct xdpmd_map *map, const void *key __rte_unused, const void *value, uint64_t flags)
{
	return map_queue_push(map, value, flags);
}

static int
queue_remove(struct xdpmd_map *map __rte_unused, const void *key __rte_unused)
{
	return -EINVAL;
}

static int
queue_next_key(struct xdpmd_map *map __rte_unused, const void *key __rte_unused,
	       void *next_key __rte_unused)
{
	return -EINVAL;
}

/* Oldest first, so that pushing the entries in this order rebuilds the map. */
static int
queue_next_entry(struct xdpmd_map *map, uint64_t *cursor, void *key __rte_unused, void *value)
{
	struct queue *queue = map->storage;
	int result = -ENOENT;

	map_mutex_lock(&queue->mutex);

	uint64_t position = *cursor > queue->departed ? *cursor - queue->departed : 0;

	if (position < queue->length) {
		memcpy(value, value_at(map, position), map->attr.value_size);
		*cursor = queue->departed + position + 1;
		result = 0;
	}
	map_mutex_unlock(&queue->mutex);
	return result;
}

const struct map_ops map_queue_ops = {
	.create = queue_create,
	.lookup = queue_lookup,
	.update = queue_update,
	.remove = queue_remove,
	.take = queue_take,
	.next_key = queue_next_key,
	.next_entry = queue_next_entry,
};
