/* SPDX-License-Identifier: BSD-3-Clause */

#include "xdp/registry/btf.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "xdp/base/error.h"

static int
check_name(const struct btf *btf, uint32_t offset)
{
	const char *name = btf__name_by_offset(btf, offset);

	if (name == NULL || strnlen(name, XDP_ELF_NAME_MAX) == XDP_ELF_NAME_MAX)
		return xdp_fail_damaged("a name in its BTF is out of range");
	return 0;
}

static int
check_id(const struct btf *btf, uint32_t id)
{
	if (id >= btf__type_cnt(btf))
		return xdp_fail_damaged("its BTF refers to type %u, which does not exist", id);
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
		return -errno;
	if (depth + heights[id] > XDP_TYPE_DEPTH_MAX)
		return xdp_fail_damaged("a BTF type contains itself, or nests deeper than %u",
					XDP_TYPE_DEPTH_MAX);
	if (heights[id] > 0)
		return heights[id];

	const struct btf_type *type = btf__type_by_id(btf, id);
	int height = 0;
	uint32_t part;

	if (check_name(btf, type->name_off) < 0 ||
	    (btf_is_ptr(type) && check_id(btf, type->type) < 0))
		return -errno;
	for (uint32_t i = 0; i < btf_vlen(type); i++)
		if (check_item(btf, type, i) < 0)
			return -errno;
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

/* The compiler leaves the size of a section and the offsets of its variables to the loader. */
static void
describe_variables(struct xdp_elf *elf, const struct btf *btf, struct btf_type *group)
{
	const char *name = xdp_type_name(btf, group);
	uint32_t section = xdp_elf_find_section(elf, name);

	group->size = elf->sections[section].size;
	for (uint32_t i = 0; i < btf_vlen(group); i++) {
		struct btf_var_secinfo *place = &btf_var_secinfos(group)[i];
		const struct btf_type *variable = btf__type_by_id(btf, place->type);
		struct xdp_symbol *symbol =
			xdp_elf_find_symbol(elf, xdp_type_name(btf, variable), section);

		if (symbol == NULL || !btf_is_var(variable))
			continue;
		place->offset = symbol->offset;
		symbol->type_id = variable->type;
		symbol->is_kconfig = section == 0 && strcmp(name, ".kconfig") == 0;
	}
}

static int
describe_symbols(struct xdp_elf *elf, const struct btf *btf)
{
	uint32_t groups = 0;

	for (uint32_t id = 1; id < btf__type_cnt(btf); id++) {
		struct btf_type *type = (struct btf_type *)btf__type_by_id(btf, id);

		if (btf_is_datasec(type)) {
			if (++groups > XDP_ELF_SECTIONS_MAX)
				return xdp_fail_damaged("its BTF describes too many sections");
			describe_variables(elf, btf, type);
		} else if (btf_is_func(type)) {
			struct xdp_symbol *symbol = xdp_elf_find_symbol(
				elf, xdp_type_name(btf, type), XDP_ELF_ANY_SECTION);

			if (symbol != NULL && elf->sections[symbol->section].is_code)
				symbol->type_id = type->type;
		}
	}
	return 0;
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
is_well_framed(const struct xdp_section *section)
{
	struct btf_header header;
	struct btf_type type;

	if (section->bytes == NULL || section->size < sizeof(header))
		return false;
	memcpy(&header, section->bytes, sizeof(header));

	uint64_t next = (uint64_t)header.hdr_len + header.type_off, end = next + header.type_len;

	if (header.magic != BTF_MAGIC || header.hdr_len < sizeof(header) ||
	    header.hdr_len % sizeof(uint32_t) != 0 || end > section->size)
		return false;
	for (; next + sizeof(type) <= end; next += record_size(&type)) {
		memcpy(&type, section->bytes + next, sizeof(type));
		if (btf_kind(&type) >= NR_BTF_KINDS)
			return false;
	}
	return next == end;
}

int
xdp_types_read(struct xdp_elf *elf, struct xdp_types **types)
{
	const struct xdp_section *section = &elf->sections[xdp_elf_find_section(elf, ".BTF")];

	if (section->size == 0)
		return 0;
	if (!is_well_framed(section))
		return xdp_fail_damaged("its BTF is unreadable");
	*types = calloc(1, sizeof(**types));
	if (*types == NULL)
		return xdp_fail_memory();
	(*types)->references = 1;

	struct btf *btf = btf__new(section->bytes, section->size);

	if (btf == NULL)
		return errno == ENOMEM ? xdp_fail_memory()
				       : xdp_fail_damaged("its BTF is unreadable");
	(*types)->btf = btf;
	btf__set_pointer_size(btf, sizeof(uint64_t));
	if (check_types(btf) < 0)
		return -errno;
	return describe_symbols(elf, btf);
}

void
xdp_types_put(struct xdp_types *types)
{
	if (types == NULL || __atomic_sub_fetch(&types->references, 1, __ATOMIC_ACQ_REL) > 0)
		return;
	btf__free(types->btf);
	free(types);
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

static void
release_entry_types(struct xdp_map_types *base)
{
	struct xdp_entry_types *entry = (struct xdp_entry_types *)base;

	xdp_types_put(entry->types);
	free(entry);
}

int
xdp_types_attach(struct xdpmd_map *map, struct xdp_types *types, uint32_t key_id, uint32_t value_id)
{
	struct xdp_entry_types *entry = malloc(sizeof(*entry));

	if (entry == NULL)
		return xdp_fail_memory();
	__atomic_add_fetch(&types->references, 1, __ATOMIC_RELAXED);
	*entry = (struct xdp_entry_types){{release_entry_types}, types, key_id, value_id};
	map->types = &entry->base;
	return 0;
}
