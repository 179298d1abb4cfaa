/* SPDX-License-Identifier: BSD-3-Clause */

/* A session's operations on maps. */

#include <errno.h>
#include <string.h>

#include <rte_string_fns.h>

#include "control/session.h"
#include "xdp/maps/batch.h"
#include "xdp/maps/contents.h"
#include "xdp/maps/events.h"
#include "xdp/maps/shared.h"

/* The dump and the maps file go by the types, and trust their sizes no further than this. */
static int
check_type(const struct btf *btf, uint32_t id, uint32_t size, const char *what)
{
	if (id >= btf__type_cnt(btf) || xdp_type_size(btf, id) != size)
		return xdp_fail(EINVAL, "BTF type %u is not of the %s's size, %u bytes", id, what,
				size);
	return 0;
}

static int
give_types(struct xdpmd_map *map, const struct session_map *wanted)
{
	struct xdp_btf *btf = session_find_btf(wanted->btf_id);
	int result = btf != NULL ? 0 : xdp_failure();

	if (result == 0 && wanted->key_type_id != 0)
		result = check_type(btf->types, wanted->key_type_id, map->attr.key_size, "key");
	if (result == 0)
		result = check_type(btf->types, wanted->value_type_id, map->attr.value_size,
				    "value");
	if (result == 0) {
		xdp_find_special_fields(btf->types, wanted->value_type_id, &map->attr);
		xdp_map_set_types(map, btf, wanted->key_type_id, wanted->value_type_id);
		map->holds_variables =
			map->attr.type == BPF_MAP_TYPE_ARRAY && map->attr.max_entries == 1 &&
			btf_is_datasec(btf__type_by_id(btf->types, wanted->value_type_id));
	}
	xdp_resource_put(btf != NULL ? &btf->resource : NULL);
	return result;
}

static int
give_template(struct xdpmd_map *map, uint32_t inner_id)
{
	struct xdpmd_map *inner = session_find_map(inner_id);

	if (inner == NULL)
		return xdp_failure();
	map->inner = xdp_map_copy_description(inner, map->name);
	xdp_map_put(inner);
	return map->inner != NULL ? 0 : xdp_failure();
}

int
session_map_create(struct session_request *request)
{
	struct session_map *wanted = (struct session_map *)request->body;
	char name[XDP_NAME_SIZE];

	if (session_check_size(request, sizeof(*wanted)) < 0)
		return xdp_failure();
	wanted->name[sizeof(wanted->name) - 1] = '\0';
	wanted->attr.lock_end = wanted->attr.timer_end = 0;
	xdp_printable(name, sizeof(name), wanted->name);

	struct xdpmd_map *map = xdp_map_new(name, &wanted->attr);

	if (map == NULL)
		return xdp_failure();
	if ((wanted->btf_id != 0 && give_types(map, wanted) < 0) ||
	    (wanted->inner_id != 0 && xdp_holds_maps(map) &&
	     give_template(map, wanted->inner_id) < 0) ||
	    xdp_registry_create_map(map) < 0) {
		xdp_map_unuse(map);
		return xdp_failure();
	}
	return session_hold(request, &map->resource);
}

int
session_map_describe(struct session_request *request)
{
	const struct xdpmd_map *map = request->map;
	struct session_map *answer = session_answer(request, sizeof(*answer));

	if (answer == NULL)
		return xdp_failure();
	*answer = (struct session_map){
		.attr = map->attr,
		.btf_id = map->btf != NULL && map->value_type_id != 0 ? map->btf->id : 0,
		.key_type_id = map->key_type_id,
		.value_type_id = map->value_type_id,
		.memory = xdpmd_map_memory(map),
		.frozen = xdp_map_is_sealed(map),
		.mappable = map->has_file,
	};
	rte_strlcpy(answer->name, map->name, sizeof(answer->name));
	return 0;
}

int
session_map_share(struct session_request *request)
{
	request->fd = xdp_map_share(request->map);
	return RTE_MIN(request->fd, 0);
}

int
session_map_freeze(struct session_request *request)
{
	/* The session's hold, and this request. */
	return xdp_map_seal(request->map, 2);
}

/* A map without keys takes NULL. */
static const void *
key_at(const struct session_request *request, uint64_t index)
{
	uint32_t size = request->map->attr.key_size;

	return size > 0 ? request->body + index * size : NULL;
}

static int
read_value(struct session_request *request, int (*read)(struct xdpmd_map *, const void *, void *))
{
	struct xdpmd_map *map = request->map;
	bool takes_value = map->attr.type == BPF_MAP_TYPE_BLOOM_FILTER;
	void *value = session_answer(request, xdpmd_map_buffer_size(map));

	if (value == NULL || session_check_size(request, takes_value ? map->attr.value_size
								     : map->attr.key_size) < 0)
		return xdp_failure();
	if (takes_value)
		memcpy(value, request->body, map->attr.value_size);
	return read(map, key_at(request, 0), value);
}

int
session_map_lookup(struct session_request *request)
{
	return read_value(request, xdpmd_map_lookup);
}

int
session_map_take(struct session_request *request)
{
	return read_value(request, xdpmd_map_lookup_and_delete);
}

int
session_map_next_key(struct session_request *request)
{
	uint32_t size = request->map->attr.key_size;
	void *next = session_answer(request, size);

	if (next == NULL || (request->in.size > 0 && session_check_size(request, size) < 0))
		return xdp_failure();
	return xdpmd_map_next_key(request->map, request->in.size > 0 ? request->body : NULL, next);
}

static int
check_entries(const struct session_request *request, size_t entry_size)
{
	if (request->in.count > SESSION_BODY_MAX)
		return xdp_fail(E2BIG, "the request has too many entries");
	return session_check_size(request, request->in.count * entry_size);
}

static int
store_other(const struct session_request *request, const void *value)
{
	struct xdpmd_map *map = request->map, *inner = NULL;
	struct xdp_code *code = NULL;
	int result;

	if (xdp_holds_maps(map) && (inner = session_find_map(request->in.other)) != NULL)
		result = xdpmd_map_update_inner(map, key_at(request, 0), inner);
	else if (!xdp_holds_maps(map) && (code = session_find_program(request->in.other)) != NULL)
		result = xdp_map_update_code(map, key_at(request, 0), value, code);
	else
		result = xdp_failure();
	xdp_map_put(inner);
	xdp_code_put(code);
	return result;
}

int
session_map_update(struct session_request *request)
{
	struct xdpmd_map *map = request->map;
	uint32_t count = request->in.count;

	if (check_entries(request, map->attr.key_size + xdpmd_map_buffer_size(map)) < 0)
		return xdp_failure();

	const char *values = request->body + (size_t)count * map->attr.key_size;
	int result;

	if (request->in.other != 0 && count == 1) {
		result = store_other(request, values);
		count = result == 0;
	} else {
		result = xdpmd_map_update_batch(map, key_at(request, 0), values, &count,
						request->in.flags);
	}
	request->out.count = count;
	return result;
}

int
session_map_delete(struct session_request *request)
{
	uint32_t count = request->in.count;

	if (check_entries(request, request->map->attr.key_size) < 0)
		return xdp_failure();

	int result = xdpmd_map_delete_batch(request->map, key_at(request, 0), &count);

	request->out.count = count;
	return result;
}

int
session_map_read(struct session_request *request)
{
	const size_t key_size = request->map->attr.key_size;
	const size_t value_size = xdpmd_map_buffer_size(request->map);
	uint32_t room = RTE_MIN(request->in.count, (uint64_t)SESSION_BODY_MAX);
	char *keys = session_answer(request, (uint64_t)room * (key_size + value_size));

	if (keys == NULL)
		return xdp_failure();

	struct xdp_batch batch = {request->in.other, keys, keys + room * key_size, room};
	int result = xdp_map_read_batch(request->map, &batch, request->in.flags & SESSION_TAKE);

	if (result < 0)
		return result;
	memmove(keys + batch.count * key_size, batch.values, batch.count * value_size);
	request->out.size = batch.count * (key_size + value_size);
	request->out.count = batch.count;
	request->out.other = batch.position;
	request->out.flags = batch.ended ? SESSION_END : 0;
	return 0;
}

static bool
take_record(void *context, const void *data, uint32_t size)
{
	struct session_request *request = context;
	const uint64_t length = size, used = request->out.size;
	const uint64_t footprint = sizeof(length) + RTE_ALIGN_CEIL(length, sizeof(length));
	bool is_first = request->out.count == 0;

	/* A perf record has a longer header in a client's ring. */
	uint64_t needed = used + footprint;

	if (request->map->attr.type == BPF_MAP_TYPE_PERF_EVENT_ARRAY)
		needed += (request->out.count + 1) * sizeof(length);
	if ((needed > request->in.count && !(is_first && (request->in.flags & SESSION_TAKE))) ||
	    (!is_first && used + footprint > SESSION_CHUNK) ||
	    session_buffer_reserve(&request->answer, used + footprint) == NULL)
		return false;

	char *record = request->answer.bytes + used;

	memset(record + footprint - sizeof(length), 0, sizeof(length));
	memcpy(record, &length, sizeof(length));
	memcpy(record + sizeof(length), data, size);
	request->out.size += footprint;
	request->out.count++;
	return true;
}

int
session_map_events(struct session_request *request)
{
	if (session_buffer_reserve(&request->answer, SESSION_CHUNK) == NULL)
		return xdp_failure();
	return xdp_events_read_ring(request->map, request->in.other, take_record, request,
				    &request->out.flags);
}

int
session_map_listen(struct session_request *request)
{
	return xdp_events_listen(request->map, request->in.other, request->in.count != 0,
				 &request->out.flags);
}
