/* SPDX-License-Identifier: BSD-3-Clause */

/* The public calls on maps: they check the request, and put a failure into words. */

#include <inttypes.h>
#include <limits.h>

#include "xdp/maps/control.h"

#include "xdp/base/error.h"
#include "xdp/maps/bloom.h"
#include "xdp/maps/shared.h"
#include "xdp/maps/storage.h"

const char *
xdpmd_map_name(const struct xdpmd_map *map)
{
	return map->name;
}

uint32_t
xdpmd_map_type(const struct xdpmd_map *map)
{
	return map->attr.type;
}

uint32_t
xdpmd_map_key_size(const struct xdpmd_map *map)
{
	return map->attr.key_size;
}

uint32_t
xdpmd_map_value_size(const struct xdpmd_map *map)
{
	return map->attr.value_size;
}

uint32_t
xdpmd_map_max_entries(const struct xdpmd_map *map)
{
	return map->attr.max_entries;
}

size_t
xdpmd_map_memory(const struct xdpmd_map *map)
{
	return map->storage_size;
}

size_t
xdpmd_map_buffer_size(const struct xdpmd_map *map)
{
	if (map_has(map, MAP_PERCPU))
		return (size_t)map_padded_value_size(map) * xdpmd_cpu_count();
	return map->attr.value_size;
}

int
map_admit(const struct xdpmd_map *map, unsigned int needs, const void *key, const void *value)
{
	if (map == NULL)
		return xdp_fail(EINVAL, "no map was given");
	if (map->storage == NULL)
		return xdp_fail(EINVAL, "map %s: its object is not loaded", map->name);
	if ((needs & MAP_NEEDS_KEY) && key == NULL && map->attr.key_size != 0)
		return xdp_fail(EINVAL, "map %s: no key was given", map->name);
	if ((needs & MAP_NEEDS_BUFFER) && value == NULL)
		return xdp_fail(EINVAL, "map %s: no buffer was given", map->name);
	if ((needs & MAP_NEEDS_READ) && (map->attr.flags & BPF_F_WRONLY))
		return xdp_fail(EPERM, "map %s is write-only", map->name);
	if ((needs & MAP_NEEDS_WRITE) &&
	    (xdp_map_is_sealed(map) || (map->attr.flags & BPF_F_RDONLY)))
		return xdp_fail(EPERM, "map %s is read-only", map->name);
	return 0;
}

static bool
is_indexed(const struct xdpmd_map *map)
{
	return map->type->ops == &map_array_ops ||
	       (map->type->ops == &map_slot_ops && !map_has(map, MAP_HASHED));
}

int
map_explain(const struct xdpmd_map *map, const char *action, const void *key, int result)
{
	const char *name = map->name;
	uint32_t entries = map->attr.max_entries;
	int code = -result;

	if (result >= 0)
		return result;
	if (is_indexed(map) && key != NULL && map_read_u32(key) >= entries)
		return xdp_fail(code, "map %s: key %u is past its %u entries", name,
				map_read_u32(key), entries);
	if (code == EINVAL && map->type->ops == &map_lpm_ops)
		return xdp_fail(code, "map %s: the prefix length %u is more than the key's %u bits",
				name, map_read_u32(key), (map->attr.key_size - 4) * CHAR_BIT);
	switch (code) {
	case ENOENT:
		return xdp_fail(code, "map %s: no such entry", name);
	case EEXIST:
		return xdp_fail(code, "map %s: the entry exists", name);
	case E2BIG:
	case ENOSPC:
		return xdp_fail(code, "map %s is full, with %u entries", name, entries);
	case ENOMEM:
		return xdp_fail(code, "map %s: other CPUs are using every entry", name);
	default:
		return xdp_fail(code, "map %s: type %s has no %s", name, map->type->name, action);
	}
}

#define CALL(map, op, ...)                                                                         \
	((map)->type->ops->op != NULL ? (map)->type->ops->op(map, __VA_ARGS__) : -MAP_ENOTSUPP)

static int
take(const struct xdp_change *change)
{
	struct xdpmd_map *map = change->map;

	return map_explain(map, "look-up-and-delete", change->key,
			   CALL(map, take, change->key, change->taken));
}

int
xdp_map_apply(const struct xdp_change *change)
{
	struct xdpmd_map *map = change->map;
	const void *key = change->key;

	if (change->kind == XDP_CHANGE_PATCH && map->type->ops == &map_bloom_ops)
		return map_bloom_patch(map, change->value, change->size);
	if (change->kind == XDP_CHANGE_PATCH) {
		memcpy(map->values + change->offset, change->value, change->size);
		return 0;
	}
	if (change->kind == XDP_CHANGE_REMOVE)
		return change->taken != NULL
			       ? take(change)
			       : map_explain(map, "delete", key, CALL(map, remove, key));
	if (map->type->ops == &map_slot_ops)
		return map_slot_store(change);
	return map_explain(map, "update", key,
			   CALL(map, update, key, change->value, change->flags));
}

int
xdpmd_map_lookup(struct xdpmd_map *map, const void *key, void *value)
{
	int result = map_admit(map, MAP_NEEDS_KEY | MAP_NEEDS_BUFFER | MAP_NEEDS_READ, key, value);

	if (result < 0)
		return result;
	return map_explain(map, "look-up", key, CALL(map, lookup, key, value));
}

int
xdpmd_map_lookup_and_delete(struct xdpmd_map *map, const void *key, void *value)
{
	int result =
		map_admit(map, MAP_NEEDS_KEY | MAP_NEEDS_BUFFER | MAP_NEEDS_READ | MAP_NEEDS_WRITE,
			  key, value);

	if (result < 0)
		return result;
	return xdp_map_change(&(struct xdp_change){XDP_CHANGE_REMOVE, map, key, .taken = value});
}

/* A type without updates says that first, unless the flags ask for a lock. */
static bool
takes_flags(const struct xdpmd_map *map, uint64_t flags)
{
	const struct map_ops *ops = map->type->ops;

	if (ops == &map_ringbuf_ops)
		return !(flags & BPF_F_LOCK);
	if (ops == &map_bloom_ops)
		return flags == BPF_ANY;
	return map_update_flags_valid(map, flags) &&
	       (ops != &map_queue_ops || flags != BPF_NOEXIST);
}

int
xdpmd_map_update(struct xdpmd_map *map, const void *key, const void *value, uint64_t flags)
{
	int result = map_admit(map, MAP_NEEDS_KEY | MAP_NEEDS_BUFFER | MAP_NEEDS_WRITE, key, value);

	if (result < 0)
		return result;
	if (!takes_flags(map, flags))
		return xdp_fail(EINVAL, "map %s does not take the update flags %#" PRIx64,
				map->name, flags);
	return xdp_map_change(&(struct xdp_change){XDP_CHANGE_STORE, map, key, value, flags});
}

int
xdpmd_map_delete(struct xdpmd_map *map, const void *key)
{
	int result = map_admit(map, MAP_NEEDS_KEY | MAP_NEEDS_WRITE, key, NULL);

	if (result < 0)
		return result;
	return xdp_map_change(&(struct xdp_change){XDP_CHANGE_REMOVE, map, key});
}

int
xdpmd_map_next_key(struct xdpmd_map *map, const void *key, void *next_key)
{
	int result = map_admit(map, MAP_NEEDS_BUFFER | MAP_NEEDS_READ, key, next_key);

	if (result < 0)
		return result;
	return map_explain(map, "keys", NULL, CALL(map, next_key, key, next_key));
}

/* A queue's keys may be NULL, to which nothing may be added. */
static void *
item(const void *items, uint32_t index, size_t size)
{
	return items != NULL ? (char *)(uintptr_t)items + index * size : NULL;
}

int
xdpmd_map_lookup_batch(struct xdpmd_map *map, uint64_t *cursor, void *keys, void *values,
		       uint32_t count)
{
	int result =
		map_admit(map, MAP_NEEDS_KEY | MAP_NEEDS_BUFFER | MAP_NEEDS_READ, keys, values);
	uint32_t done = 0;

	if (result < 0)
		return result;
	if (cursor == NULL)
		return xdp_fail(EINVAL, "map %s: no cursor was given", map->name);
	for (; done < count && done < INT_MAX; done++) {
		result = CALL(map, next_entry, cursor, item(keys, done, map->attr.key_size),
			      item(values, done, xdpmd_map_buffer_size(map)));
		if (result < 0)
			break;
	}
	return result == 0 || result == -ENOENT ? (int)done
						: map_explain(map, "entries", NULL, result);
}

/* Deletes where `values` is NULL. */
static int
change_batch(struct xdpmd_map *map, unsigned int needs, const void *keys, const void *values,
	     uint32_t *count, uint64_t flags)
{
	int result = map_admit(map, needs | MAP_NEEDS_KEY | MAP_NEEDS_WRITE, keys, values);
	uint32_t done = 0;

	if (count == NULL)
		return xdp_fail(EINVAL, "no count of entries was given");
	while (result == 0 && done < *count) {
		const void *key = item(keys, done, map->attr.key_size);
		const void *value = item(values, done, xdpmd_map_buffer_size(map));

		result = value != NULL ? xdpmd_map_update(map, key, value, flags)
				       : xdpmd_map_delete(map, key);
		done += result == 0;
	}
	*count = done;
	return result;
}

int
xdpmd_map_update_batch(struct xdpmd_map *map, const void *keys, const void *values, uint32_t *count,
		       uint64_t flags)
{
	return change_batch(map, MAP_NEEDS_BUFFER, keys, values, count, flags);
}

int
xdpmd_map_delete_batch(struct xdpmd_map *map, const void *keys, uint32_t *count)
{
	return change_batch(map, 0, keys, NULL, count, 0);
}
