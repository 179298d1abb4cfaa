/* SPDX-License-Identifier: BSD-3-Clause */

#include "xdp/registry/btf.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "xdp/base/error.h"

#define SEARCH_STEPS_MAX 65536

static int
check_name(const struct btf *btf, uint32_t offset)
{
	const char *name = btf__name_by_offset(btf, offset);

	if (name == NULL || strnlen(name, XDP_BTF_NAME_MAX) == XDP_BTF_NAME_MAX)
		return xdp_fail(ENOEXEC, "a name in its BTF is out of range");
	return 0;
}

static int
check_id(const struct btf *btf, uint32_t id)
{
	if (id >= btf__type_cnt(btf))
		return xdp_fail(ENOEXEC, "its BTF refers to type %u, which does not exist", id);
	return 0;
}

static int
check_item(const struct btf *btf, const struct btf_type *type, uint32_t i)
{
	switch (btf_kind(type)) {
	case BTF_KIND_STRUCT:
	case BTF_KIND_UNION:
		return check_name(btf, btf_members(type)[i].name_off);
	case BTF_KIND_ENUM:
		return check_name(btf, btf_enum(type)[i].name_off);
	case BTF_KIND_ENUM64:
		return check_name(btf, btf_enum64(type)[i].name_off);
	case BTF_KIND_FUNC_PROTO:
		return check_id(btf, btf_params(type)[i].type);
	default:
		return 0;
	}
}

static bool
is_alias(const struct btf_type *type)
{
	return btf_is_mod(type) || btf_is_typedef(type) || btf_is_var(type);
}

/* The types that one is made of. Pointers contain nothing, and so may form cycles. */
static bool
contained_type(const struct btf_type *type, uint32_t i, uint32_t *id)
{
	if (i == 0 && (is_alias(type) || btf_is_func(type)))
		*id = type->type;
	else if (i == 0 && btf_is_array(type))
		*id = btf_array(type)->type;
	else if (i < btf_vlen(type) && btf_is_composite(type))
		*id = btf_members(type)[i].type;
	else if (i < btf_vlen(type) && btf_is_datasec(type))
		*id = btf_var_secinfos(type)[i].type;
	else
		return false;
	return true;
}

/* Returns the height of a type, and keeps it in `heights`. A cycle exceeds any depth. */
static int
check_type(const struct btf *btf, uint32_t id, uint8_t *heights, int depth)
{
	if (check_id(btf, id) < 0)
		return xdp_failure();
	if (depth + heights[id] > XDP_TYPE_DEPTH_MAX)
		return xdp_fail(ENOEXEC, "a BTF type contains itself, or nests deeper than %u",
				XDP_TYPE_DEPTH_MAX);
	if (heights[id] > 0)
		return heights[id];

	const struct btf_type *type = btf__type_by_id(btf, id);
	int height = 0;
	uint32_t part;

	if (check_name(btf, type->name_off) < 0 ||
	    (btf_is_ptr(type) && check_id(btf, type->type) < 0))
		return xdp_failure();
	for (uint32_t i = 0; i < btf_vlen(type); i++)
		if (check_item(btf, type, i) < 0)
			return xdp_failure();
	for (uint32_t i = 0; contained_type(type, i, &part); i++) {
		int below = check_type(btf, part, heights, depth + 1);

		if (below < 0)
			return below;
		height = RTE_MAX(height, below);
	}
	heights[id] = height + 1;
	return heights[id];
}

/* libbpf only checks that the records and strings lie inside the section. */
static int
check_types(const struct btf *btf)
{
	uint32_t count = btf__type_cnt(btf);
	int result = 0;

	if (count > XDP_TYPES_MAX)
		return xdp_fail(E2BIG, "has %u BTF types, over the limit of %u", count,
				XDP_TYPES_MAX);

	uint8_t *heights = calloc(count, 1);

	if (heights == NULL)
		return xdp_fail_memory();
	for (uint32_t id = 0; id < count && result >= 0; id++)
		result = check_type(btf, id, heights, 0);
	free(heights);
	return result;
}

static size_t
record_size(const struct btf_type *type)
{
	static const uint8_t fixed[NR_BTF_KINDS] = {
		[BTF_KIND_INT] = sizeof(uint32_t),
		[BTF_KIND_ARRAY] = sizeof(struct btf_array),
		[BTF_KIND_VAR] = sizeof(struct btf_var),
		[BTF_KIND_DECL_TAG] = sizeof(struct btf_decl_tag),
	};
	static const uint8_t each[NR_BTF_KINDS] = {
		[BTF_KIND_STRUCT] = sizeof(struct btf_member),
		[BTF_KIND_UNION] = sizeof(struct btf_member),
		[BTF_KIND_ENUM] = sizeof(struct btf_enum),
		[BTF_KIND_ENUM64] = sizeof(struct btf_enum64),
		[BTF_KIND_FUNC_PROTO] = sizeof(struct btf_param),
		[BTF_KIND_DATASEC] = sizeof(struct btf_var_secinfo),
	};

	return sizeof(*type) + fixed[btf_kind(type)] + each[btf_kind(type)] * btf_vlen(type);
}

/* libbpf would complain of these faults on the application's standard error, or miss them. */
static bool
is_well_framed(const char *bytes, uint32_t size)
{
	struct btf_header header;
	struct btf_type type;

	if (bytes == NULL || size < sizeof(header))
		return false;
	memcpy(&header, bytes, sizeof(header));

	uint64_t next = (uint64_t)header.hdr_len + header.type_off, end = next + header.type_len;

	if (header.magic != BTF_MAGIC || header.hdr_len < sizeof(header) ||
	    header.hdr_len % sizeof(uint32_t) != 0 || end > size)
		return false;
	for (; next + sizeof(type) <= end; next += record_size(&type)) {
		memcpy(&type, bytes + next, sizeof(type));
		if (btf_kind(&type) >= NR_BTF_KINDS)
			return false;
	}
	return next == end;
}

static int
parse(struct xdp_btf *btf, const void *bytes, uint32_t size)
{
	if (!is_well_framed(bytes, size))
		return xdp_fail(ENOEXEC, "its BTF is unreadable");
	btf->types = btf__new(bytes, size);
	if (btf->types == NULL)
		return errno == ENOMEM ? xdp_fail_memory()
				       : xdp_fail(ENOEXEC, "its BTF is unreadable");
	btf__set_pointer_size(btf->types, sizeof(uint64_t));
	return check_types(btf->types);
}

static void
destroy(struct xdp_resource *resource)
{
	struct xdp_btf *btf = container_of(resource, struct xdp_btf, resource);

	btf__free(btf->types);
	free(btf);
}

struct xdp_btf *
xdp_btf_new(const void *bytes, uint32_t size)
{
	struct xdp_btf *btf = calloc(1, sizeof(*btf));

	if (btf == NULL) {
		xdp_fail_memory();
		return NULL;
	}
	xdp_resource_init(&btf->resource, XDP_RESOURCE_BTF, destroy);
	if (parse(btf, bytes, size) >= 0)
		return btf;
	destroy(&btf->resource);
	return NULL;
}

const struct btf_type *
xdp_type_resolve(const struct btf *btf, uint32_t id)
{
	const struct btf_type *type = btf__type_by_id(btf, id);

	while (is_alias(type))
		type = btf__type_by_id(btf, type->type);
	return type;
}

uint32_t
xdp_type_pointee(const struct btf *btf, uint32_t id)
{
	const struct btf_type *type = xdp_type_resolve(btf, id);

	return btf_is_ptr(type) ? type->type : 0;
}

uint32_t
xdp_type_size(const struct btf *btf, uint32_t id)
{
	int64_t size = btf__resolve_size(btf, id);

	return size > 0 && size <= INT32_MAX ? size : 0;
}

void
xdp_map_set_types(struct xdpmd_map *map, struct xdp_btf *btf, uint32_t key_id, uint32_t value_id)
{
	map->btf = xdp_resource_get(&btf->resource);
	map->key_type_id = key_id;
	map->value_type_id = value_id;
}

struct field_search {
	const struct btf *btf;
	const char *name;
	uint32_t size;
	uint32_t steps; /* types may share their members, so a search could grow exponentially */
};

/* The offset just past the first field of that type, at any depth, or 0. */
static uint32_t
find_field_end(struct field_search *search, uint32_t id)
{
	const struct btf_type *type = xdp_type_resolve(search->btf, id);
	bool is_section = btf_is_datasec(type);

	if (strcmp(xdp_type_name(search->btf, type), search->name) == 0)
		return search->size;
	if (btf_is_array(type) && btf_array(type)->nelems == 1)
		return find_field_end(search, btf_array(type)->type);
	if (!is_section && !btf_is_struct(type))
		return 0;
	for (uint32_t i = 0; i < btf_vlen(type) && search->steps++ < SEARCH_STEPS_MAX; i++) {
		uint32_t end = find_field_end(search, is_section ? btf_var_secinfos(type)[i].type
								 : btf_members(type)[i].type);

		if (end != 0)
			return end + (is_section ? btf_var_secinfos(type)[i].offset
						 : btf_member_bit_offset(type, i) / 8);
	}
	return 0;
}

void
xdp_find_special_fields(const struct btf *btf, uint32_t id, struct xdp_map_attr *attr)
{
	attr->lock_end = find_field_end(
		&(struct field_search){btf, "bpf_spin_lock", sizeof(struct bpf_spin_lock)}, id);
	attr->timer_end = find_field_end(
		&(struct field_search){btf, "bpf_timer", sizeof(struct bpf_timer)}, id);
}

struct xdpmd_map *
xdp_map_copy_description(const struct xdpmd_map *map, const char *name)
{
	struct xdpmd_map *copy = xdp_map_new(name, &map->attr);

	if (copy != NULL && map->btf != NULL)
		xdp_map_set_types(copy, xdp_map_btf(map), map->key_type_id, map->value_type_id);
	return copy;
}
