/* SPDX-License-Identifier: BSD-3-Clause */

#include "exec/bpf/maps.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <rte_string_fns.h>

#include "exec/bpf/rings.h"

#define ACCESS_FLAGS (BPF_F_RDONLY | BPF_F_WRONLY)

int
map_describe(uint32_t id, struct session_map *description)
{
	struct exchange exchange = {{SESSION_MAP_DESCRIBE, .id = id}};

	if (application_ask(&exchange) < 0)
		return xdp_failure();
	memcpy(description, exchange.body, sizeof(*description));
	return 0;
}

static void
end_map(struct object *object)
{
	ring_free(map_of(object)->ring);
}

static int
open_file(struct map *map)
{
	if (map->mappable)
		return application_ask_for_file(
			&(struct exchange){{SESSION_MAP_SHARE, .id = map->object.id}});
	if (map->attr.type == BPF_MAP_TYPE_RINGBUF)
		return ring_buffer_open(map);
	return object_new_file(OBJECT_MAP, 0);
}

/* Takes over the session's hold. */
static struct object *
open_map(uint32_t id)
{
	struct session_map description;
	struct map *map = map_describe(id, &description) == 0 ? calloc(1, sizeof(*map)) : NULL;

	if (map == NULL)
		return object_fail_to_open(OBJECT_MAP, id, errno);
	map->object = (struct object){OBJECT_MAP, id, .end = end_map};
	map->attr = description.attr;
	map->mappable = description.mappable;
	map->buffer_size = map->attr.value_size;
	if (map_is(map, MAP_PERCPU))
		map->buffer_size = RTE_ALIGN_CEIL(map->buffer_size, 8) * application_cpu_count();
	map->object.file = open_file(map);
	return object_add(&map->object);
}

static struct object *
find_map(uint32_t id)
{
	return object_find_or_open(OBJECT_MAP, id, open_map);
}

/* Notes the id of what a descriptor stands for, and returns a reference that keeps it valid. */
static struct object *
hold_for(const struct request *request, int fd, enum object_kind kind, uint32_t *id)
{
	struct object *object = object_of_descriptor(request->call, fd, kind);

	*id = object != NULL ? object->id : 0;
	return object;
}

static int
create(const struct request *request, struct session_map *wanted)
{
	const union bpf_attr *attr = &request->attr;
	bool has_types = attr->btf_key_type_id != 0 || attr->btf_value_type_id != 0;
	bool has_inner = map_type_of(attr->map_type)->traits & MAP_OF_MAPS;
	struct object *btf = NULL, *inner = NULL;
	struct exchange exchange = {{SESSION_MAP_CREATE, sizeof(*wanted)}, wanted};
	int result;

	if ((has_inner && (inner = hold_for(request, attr->inner_map_fd, OBJECT_MAP,
					    &wanted->inner_id)) == NULL) ||
	    (has_types &&
	     (btf = hold_for(request, attr->btf_fd, OBJECT_BTF, &wanted->btf_id)) == NULL))
		result = -errno;
	else if ((result = application_ask(&exchange)) == 0)
		result = exchange.header.id;
	else if (result != -EINVAL && result != -MAP_ENOTSUPP)
		call_say(request->call, "%s", xdpmd_last_error());
	object_put(inner);
	object_put(btf);
	return result == -EOPNOTSUPP ? -EINVAL : result;
}

long
bpf_map_create_command(const struct request *request)
{
	const union bpf_attr *attr = &request->attr;
	/* The two flags of access belong to the descriptor, and not to the map. */
	int mode = request_access_mode(attr->map_flags);
	struct session_map wanted = {
		.attr = {attr->map_type, attr->key_size, attr->value_size, attr->max_entries,
			 attr->map_flags & ~ACCESS_FLAGS, .extra = attr->map_extra},
		.key_type_id = attr->btf_key_type_id,
		.value_type_id = attr->btf_value_type_id,
	};

	if (mode < 0 || !request_name_is_valid(attr->map_name) || attr->map_extra > UINT32_MAX ||
	    (attr->map_type == BPF_MAP_TYPE_PERF_EVENT_ARRAY && attr->max_entries == 0) ||
	    (mode != O_RDWR && !(map_type_of(attr->map_type)->flags & ACCESS_FLAGS)) ||
	    (attr->btf_key_type_id != 0 && attr->btf_value_type_id == 0))
		return -EINVAL;
	if (attr->map_ifindex != 0)
		return request_refuse(request, EINVAL, "maps cannot be offloaded to a device");
	memcpy(wanted.name, attr->map_name, sizeof(attr->map_name));

	int id = create(request, &wanted);

	return id < 0 ? id : object_give(request->call, open_map(id), mode);
}

long
bpf_map_freeze_command(const struct request *request)
{
	struct map *map = map_of_descriptor(request->call, request->attr.map_fd);
	int result = -EPERM;

	if (map == NULL)
		return -errno;
	if (object_allows(&map->object, request->call, request->attr.map_fd, O_WRONLY))
		result = application_tell(
			(struct session_header){SESSION_MAP_FREEZE, .id = map->object.id});
	map_put(map);
	return request_outcome(request, result);
}

static long
write_info(const struct request *request, struct object *object)
{
	struct session_map map;
	struct bpf_map_info info;
	int result = info_read(request, &info, sizeof(info));

	if (result < 0 || (result = map_describe(object->id, &map)) < 0)
		return result;
	memset(&info, 0, sizeof(info));
	info.type = map.attr.type;
	info.id = object->id;
	info.key_size = map.attr.key_size;
	info.value_size = map.attr.value_size;
	info.max_entries = map.attr.max_entries;
	info.map_flags = map.attr.flags;
	info.map_extra = map.attr.extra;
	info.btf_id = map.btf_id;
	info.btf_key_type_id = map.key_type_id;
	info.btf_value_type_id = map.value_type_id;
	rte_strscpy(info.name, map.name, sizeof(info.name));
	return info_write(request, &info, sizeof(info));
}

static void
print_fdinfo(struct object *object, int fd)
{
	struct session_map map;

	if (map_describe(object->id, &map) == 0)
		dprintf(fd,
			"map_type:\t%u\nkey_size:\t%u\nvalue_size:\t%u\nmax_entries:\t%u\n"
			"map_flags:\t%#x\nmap_extra:\t%#x\nmemlock:\t%" PRIu64 "\nmap_id:\t%u\n"
			"frozen:\t%u\n",
			map.attr.type, map.attr.key_size, map.attr.value_size, map.attr.max_entries,
			map.attr.flags, map.attr.extra, map.memory, object->id, map.frozen);
}

const struct object_type map_type = {find_map, write_info, print_fdinfo};
