/* SPDX-License-Identifier: BSD-3-Clause */

/* The commands on one entry of a map. */

#include <string.h>

#include "exec/bpf/maps.h"
#include "exec/bpf/programs.h"
#include "exec/bpf/rings.h"

/* Begins a request with the client's key, and with its value if that has a size. */
static int
read_entry(const struct request *request, const struct map *map, struct exchange *exchange,
	   const uint64_t addresses[2], size_t value_size)
{
	const size_t sizes[] = {map->attr.key_size, value_size};

	if (sizes[0] == 0 && addresses[0] != 0)
		return -EINVAL;
	exchange->header.id = map->object.id;
	exchange->header.size = sizes[0] + sizes[1];
	exchange->header.count = 1;
	exchange->body = application_room(exchange->header.size);
	if (exchange->body == NULL)
		return xdp_failure();
	return call_read_two(request->call, addresses, exchange->body, sizes);
}

static uint32_t
word_at(const struct exchange *exchange, size_t offset)
{
	uint32_t word;

	memcpy(&word, (const char *)exchange->body + offset, sizeof(word));
	return word;
}

/* The application stores a program or a map whatever is there, so the flags are applied here. */
static int
check_presence(const struct map *map, const struct exchange *update)
{
	uint64_t flags = update->header.flags;
	struct exchange look = {{SESSION_MAP_LOOKUP, map->attr.key_size, map->object.id},
				update->body};
	bool is_array = !map_is(map, MAP_HASHED);

	if (flags == BPF_ANY)
		return 0;
	if (flags > BPF_EXIST || (is_array && !map_is(map, MAP_OF_TARGETS)))
		return -EINVAL;
	if (map_is(map, MAP_OF_TARGETS) && flags == BPF_EXIST)
		return 0;

	int result = is_array ? 0 : application_ask(&look);

	if (flags == BPF_EXIST || (result < 0 && result != -ENOENT))
		return result;
	return result == 0 ? -EEXIST : 0;
}

static int
store_object(const struct request *request, const struct map *map, struct exchange *exchange,
	     int fd)
{
	enum object_kind kind = map_is(map, MAP_OF_MAPS) ? OBJECT_MAP : OBJECT_PROGRAM;
	uint64_t entry[XDP_MAP_KEY_MAX / sizeof(uint64_t) + 1];
	struct object *object = object_of_descriptor(request->call, fd, kind);

	if (object == NULL)
		return map->attr.type == BPF_MAP_TYPE_DEVMAP ||
				       map->attr.type == BPF_MAP_TYPE_DEVMAP_HASH
			       ? -EINVAL
			       : -errno;

	/* Any other request would spoil the thread's room. */
	exchange->body = memcpy(entry, exchange->body, exchange->header.size);
	exchange->header.other = object->id;

	int result = check_presence(map, exchange);

	if (result == 0 && kind == OBJECT_PROGRAM)
		result = program_enters_map(request, object);
	if (result == 0)
		result = application_ask(exchange);
	if (result == -ENOTSUP)
		call_say(request->call, "a state folder keeps this map, and %s",
			 xdpmd_last_error());
	object_put(object);
	return result;
}

long
map_update(const struct request *request, struct map *map, uint64_t key, uint64_t value,
	   uint64_t flags)
{
	struct exchange exchange = {{SESSION_MAP_UPDATE, .flags = flags}};
	const uint32_t key_size = map->attr.key_size;
	int result =
		read_entry(request, map, &exchange, (uint64_t[]){key, value}, map->buffer_size);

	if (result < 0)
		return result;
	switch (map->attr.type) {
	case BPF_MAP_TYPE_PROG_ARRAY:
	case BPF_MAP_TYPE_ARRAY_OF_MAPS:
	case BPF_MAP_TYPE_HASH_OF_MAPS:
		return store_object(request, map, &exchange, word_at(&exchange, key_size));
	case BPF_MAP_TYPE_PERF_EVENT_ARRAY:
		return flags != BPF_ANY ? -EINVAL
					: perf_slot_set(request->call, map, word_at(&exchange, 0),
							word_at(&exchange, key_size));
	case BPF_MAP_TYPE_XSKMAP:
		return request_refuse(request, EOPNOTSUPP,
				      "there are no AF_XDP sockets to store: use a net_xsk port");
	default:
		break;
	}

	/* A redirect target may have a program behind its first word. */
	int fd = map_is(map, MAP_OF_TARGETS) && map->attr.value_size > sizeof(uint32_t)
			 ? (int)word_at(&exchange, key_size + sizeof(uint32_t))
			 : 0;

	return fd > 0 ? store_object(request, map, &exchange, fd) : application_ask(&exchange);
}

static int
look_up(const struct request *request, const struct map *map, enum session_operation operation)
{
	const union bpf_attr *attr = &request->attr;
	struct exchange exchange = {{operation}};
	bool is_filter = map->attr.type == BPF_MAP_TYPE_BLOOM_FILTER;

	if (!map_takes_read_flags(map, attr->flags))
		return -EINVAL;

	int result = read_entry(request, map, &exchange, (uint64_t[]){attr->key, attr->value},
				is_filter ? map->buffer_size : 0);

	if (result < 0 || (result = application_ask(&exchange)) < 0 || is_filter)
		return result;
	return call_write(request->call, attr->value, exchange.body, map->buffer_size);
}

static int
delete_entry(const struct request *request, struct map *map)
{
	struct exchange exchange = {{SESSION_MAP_DELETE}};
	int result = read_entry(request, map, &exchange, (uint64_t[]){request->attr.key, 0}, 0);

	if (result == 0 && map->attr.type == BPF_MAP_TYPE_PERF_EVENT_ARRAY)
		return perf_slot_clear(map, word_at(&exchange, 0));
	return result < 0 ? result : application_ask(&exchange);
}

static int
next_key(const struct request *request, const struct map *map)
{
	const union bpf_attr *attr = &request->attr;
	struct exchange exchange = {{SESSION_MAP_NEXT_KEY, .id = map->object.id}};
	int result = 0;

	if (attr->key != 0)
		result = read_entry(request, map, &exchange, (uint64_t[]){attr->key, 0}, 0);
	if (result < 0 || (result = application_ask(&exchange)) < 0)
		return result;
	return call_write(request->call, attr->next_key, exchange.body, map->attr.key_size);
}

static int
carry_out(const struct request *request, struct map *map)
{
	const union bpf_attr *attr = &request->attr;
	bool writes =
		request->command == BPF_MAP_UPDATE_ELEM || request->command == BPF_MAP_DELETE_ELEM;
	int mode = request->command == BPF_MAP_LOOKUP_AND_DELETE_ELEM ? O_RDWR
		   : writes					      ? O_WRONLY
								      : O_RDONLY;

	if (!object_allows(&map->object, request->call, attr->map_fd, mode))
		return -EPERM;
	switch (request->command) {
	case BPF_MAP_LOOKUP_ELEM:
		return look_up(request, map, SESSION_MAP_LOOKUP);
	case BPF_MAP_LOOKUP_AND_DELETE_ELEM:
		return look_up(request, map, SESSION_MAP_TAKE);
	case BPF_MAP_UPDATE_ELEM:
		return map_update(request, map, attr->key, attr->value, attr->flags);
	case BPF_MAP_DELETE_ELEM:
		return delete_entry(request, map);
	default:
		return next_key(request, map);
	}
}

long
bpf_element_command(const struct request *request)
{
	struct map *map = map_of_descriptor(request->call, request->attr.map_fd);

	if (map == NULL)
		return -errno;

	int result = carry_out(request, map);

	map_put(map);
	return request_outcome(request, result);
}
