/* SPDX-License-Identifier: BSD-3-Clause */

/* The commands on many entries of a map, which cross to the application in chunks. */

#include "exec/bpf/maps.h"

#define QUICK_BATCH_MAX 4096

/* No chain of a hash is ever as long as this, whatever the size of its entries. */
#define CHUNK_ENTRIES_MIN 64

bool
batch_is_slow(const struct request *request)
{
	return request->attr.batch.count > QUICK_BATCH_MAX;
}

static bool
is_hashed(const struct map *map)
{
	return map_type_of(map->attr.type)->ops == &map_hash_ops || map_is(map, MAP_HASHED);
}

static bool
is_array(const struct map *map)
{
	return map_type_of(map->attr.type)->ops == &map_array_ops ||
	       map->attr.type == BPF_MAP_TYPE_ARRAY_OF_MAPS;
}

static bool
offers(const struct map *map, uint32_t command)
{
	if (map_is(map, MAP_OF_TARGETS))
		return false;
	if (is_hashed(map))
		return true;
	if (map->attr.type == BPF_MAP_TYPE_LPM_TRIE)
		return command != BPF_MAP_LOOKUP_AND_DELETE_BATCH;
	return is_array(map) &&
	       (command == BPF_MAP_LOOKUP_BATCH || command == BPF_MAP_UPDATE_BATCH);
}

static uint32_t
chunk_entries(const struct map *map, uint32_t left)
{
	size_t entry_size = map->attr.key_size + map->buffer_size;
	size_t entries = RTE_MAX(SESSION_CHUNK / 4 / entry_size, (size_t)CHUNK_ENTRIES_MIN);

	return RTE_MIN((size_t)left, RTE_MIN(entries, SESSION_BODY_MAX / entry_size));
}

/* The addresses of the client's key and value with that index. */
static void
locate(const struct request *request, const struct map *map, uint32_t index, uint64_t addresses[2])
{
	addresses[0] = request->attr.batch.keys + (uint64_t)index * map->attr.key_size;
	addresses[1] = request->attr.batch.values + (uint64_t)index * map->buffer_size;
}

/* Where the client's arrays break off, `most` shrinks, so that all entries before that are done. */
static int
change_chunk(const struct request *request, struct map *map, uint32_t *most, uint32_t *done)
{
	const uint64_t flags = request->attr.batch.elem_flags;
	bool updates = request->command == BPF_MAP_UPDATE_BATCH;
	uint32_t count = chunk_entries(map, RTE_MIN(*most, request->attr.batch.count - *done));
	const size_t sizes[] = {(size_t)count * map->attr.key_size,
				updates ? count * map->buffer_size : 0};
	uint64_t addresses[2];

	locate(request, map, *done, addresses);
	if (updates && map_is(map, MAP_OF_MAPS)) {
		int result = map_update(request, map, addresses[0], addresses[1], flags);

		*done += result == 0;
		return result;
	}

	struct exchange exchange = {{updates ? SESSION_MAP_UPDATE : SESSION_MAP_DELETE,
				     sizes[0] + sizes[1], map->object.id, .count = count,
				     .flags = flags},
				    application_room(sizes[0] + sizes[1])};

	if (exchange.body == NULL)
		return xdp_failure();
	if (call_read_two(request->call, addresses, exchange.body, sizes) < 0) {
		*most = count / 2;
		return *most > 0 ? 0 : -EFAULT;
	}

	int result = application_ask(&exchange);

	*done += exchange.header.count;
	return result;
}

/* Gives -ENOENT once the map has ended, and 1 if the client's room has. */
static int
read_chunk(const struct request *request, const struct map *map, uint32_t *position, uint32_t *done)
{
	bool takes = request->command == BPF_MAP_LOOKUP_AND_DELETE_BATCH;
	struct exchange exchange = {{SESSION_MAP_READ, 0, map->object.id, *position,
				     chunk_entries(map, request->attr.batch.count - *done),
				     takes ? SESSION_TAKE : 0}};
	int result = application_ask(&exchange);
	uint64_t addresses[2];

	if (result < 0)
		return result == -ENOSPC && *done > 0 ? 1 : result;

	const size_t count = exchange.header.count, keys_size = count * map->attr.key_size;

	locate(request, map, *done, addresses);
	if (call_write(request->call, addresses[0], exchange.body, keys_size) < 0 ||
	    call_write(request->call, addresses[1], (char *)exchange.body + keys_size,
		       count * map->buffer_size) < 0)
		return -EFAULT;
	*done += count;
	*position = exchange.header.other;
	return exchange.header.flags & SESSION_END ? -ENOENT : 0;
}

/* The position that a client keeps is, as in the kernel, the last key of an array. */
static int
read_entries(const struct request *request, const struct map *map, uint32_t *done)
{
	const union bpf_attr *attr = &request->attr;
	uint32_t position = 0;
	int result = 0;

	if (attr->batch.in_batch != 0) {
		if (call_read(request->call, attr->batch.in_batch, &position, sizeof(position)) < 0)
			return -EFAULT;
		if (is_array(map))
			position = position < map->attr.max_entries ? position + 1 : 0;
	}
	while (result == 0 && *done < attr->batch.count)
		result = read_chunk(request, map, &position, done);
	if (result < 0 && result != -ENOENT)
		return result;
	position -= is_array(map);
	if ((*done > 0 || is_hashed(map)) &&
	    call_write(request->call, attr->batch.out_batch, &position, sizeof(position)) < 0)
		return -EFAULT;
	return RTE_MIN(result, 0);
}

static int
carry_out(const struct request *request, struct map *map)
{
	const union bpf_attr *attr = &request->attr;
	bool changes = request->command == BPF_MAP_UPDATE_BATCH ||
		       request->command == BPF_MAP_DELETE_BATCH;
	int mode = changes				      ? O_WRONLY
		   : request->command == BPF_MAP_LOOKUP_BATCH ? O_RDONLY
							      : O_RDWR;
	uint32_t done = 0, most = UINT32_MAX;
	int result = 0;

	if (!object_allows(&map->object, request->call, attr->batch.map_fd, mode))
		return -EPERM;
	if (!offers(map, request->command))
		return -MAP_ENOTSUPP;
	if (!map_takes_read_flags(map, attr->batch.elem_flags) ||
	    (attr->batch.flags != 0 && !changes && is_hashed(map)))
		return -EINVAL;
	if (attr->batch.count == 0)
		return 0;
	if (!changes)
		result = read_entries(request, map, &done);
	while (changes && result == 0 && done < attr->batch.count)
		result = change_chunk(request, map, &most, &done);
	return request_set(request, batch.count, done) < 0 ? -EFAULT : result;
}

long
bpf_batch_command(const struct request *request)
{
	struct map *map = map_of_descriptor(request->call, request->attr.batch.map_fd);

	if (map == NULL)
		return -errno;

	int result = carry_out(request, map);

	map_put(map);
	return request_outcome(request, result);
}
