/* SPDX-License-Identifier: BSD-3-Clause */

/* Reads the maps that BTF declares in the section .maps. */

#include <errno.h>
#include <string.h>

#include "xdp/base/error.h"
#include "xdp/loader/elf/parts.h"

#define PIN_BY_NAME 1
#define MEMBERS_MAX 32

struct definition {
	struct xdp_map_attr attr;
	uint32_t key_id;
	uint32_t value_id;
	uint32_t pinning;
	uint32_t ignored;
	const struct btf_member *values;
};

/* __uint(name, N) is a pointer to an array of N elements, and __ulong() an enum. */
int
xdp_read_number(const struct btf *btf, uint32_t id, uint32_t *number)
{
	const struct btf_type *array = xdp_type_resolve(btf, xdp_type_pointee(btf, id));
	const struct btf_type *type = xdp_type_resolve(btf, id);
	uint32_t value;

	if (btf_is_array(array))
		value = btf_array(array)->nelems;
	else if (btf_is_enum64(type) && btf_vlen(type) == 1 && btf_enum64(type)->val_hi32 != 0)
		value = UINT32_MAX; /* which no attribute of a map that xdpmd offers can have */
	else if (btf_is_any_enum(type) && btf_vlen(type) == 1)
		value = btf_is_enum(type) ? (uint32_t)btf_enum(type)->val
					  : btf_enum64(type)->val_lo32;
	else
		return xdp_fail(EINVAL, "is not declared with __uint()");
	if (*number != 0 && *number != value)
		return xdp_fail(EINVAL, "is %u, but was also given as %u", value, *number);
	*number = value;
	return 0;
}

/* __type(name, T) is a pointer to T. */
static int
read_type(const struct btf *btf, uint32_t id, uint32_t *type_id, uint32_t *size)
{
	*type_id = xdp_type_pointee(btf, id);

	uint32_t type_size = xdp_type_size(btf, *type_id);

	if (*type_id == 0)
		return xdp_fail(EINVAL, "is not declared with __type()");
	if (*size != 0 && *size != type_size)
		return xdp_fail(EINVAL, "has %u bytes, but its size was given as %u", type_size,
				*size);
	*size = type_size;
	return 0;
}

static int
read_attribute(const struct btf *btf, const struct btf_member *member, struct definition *map)
{
	const struct {
		const char *name;
		uint32_t *number;
	} numbers[] = {
		{"type", &map->attr.type},	   {"max_entries", &map->attr.max_entries},
		{"key_size", &map->attr.key_size}, {"value_size", &map->attr.value_size},
		{"map_flags", &map->attr.flags},   {"pinning", &map->pinning},
		{"numa_node", &map->ignored},	   {"map_extra", &map->attr.extra},
	};
	const char *name = btf__name_by_offset(btf, member->name_off);

	map->ignored = 0;
	for (size_t i = 0; i < RTE_DIM(numbers); i++)
		if (strcmp(name, numbers[i].name) == 0)
			return xdp_read_number(btf, member->type, numbers[i].number);
	if (strcmp(name, "key") == 0)
		return read_type(btf, member->type, &map->key_id, &map->attr.key_size);
	if (strcmp(name, "value") == 0)
		return read_type(btf, member->type, &map->value_id, &map->attr.value_size);
	if (strcmp(name, "values") != 0)
		return xdp_fail(EINVAL, "is not an attribute of maps");
	if (!btf_is_array(xdp_type_resolve(btf, member->type)))
		return xdp_fail(EINVAL, "is not declared with __array()");
	map->values = member;
	return 0;
}

static int
read_definition(const struct btf *btf, uint32_t id, struct definition *map)
{
	const struct btf_type *type = xdp_type_resolve(btf, id);

	*map = (struct definition){0};
	if (!btf_is_struct(type) || btf_vlen(type) > MEMBERS_MAX)
		return xdp_fail(EINVAL, "its definition is not a structure of attributes");
	for (uint32_t i = 0; i < btf_vlen(type); i++) {
		const struct btf_member *member = &btf_members(type)[i];

		if (read_attribute(btf, member, map) < 0)
			return xdp_fail_in(xdp_failure(), "\"%s\"",
					   btf__name_by_offset(btf, member->name_off));
	}
	if (map->values != NULL)
		map->attr.value_size = sizeof(uint32_t);
	xdp_find_special_fields(btf, map->value_id, &map->attr);
	return 0;
}

static struct xdpmd_map *
describe_map(struct xdpmd_object *object, const char *name, const struct definition *definition)
{
	struct xdpmd_map *map = xdp_map_new(name, &definition->attr);

	if (map != NULL)
		xdp_map_set_types(map, object->btf, definition->key_id, definition->value_id);
	return map;
}

/* __array(values, T) is an array of pointers to T. */
static int
read_template(struct xdpmd_object *object, struct xdpmd_map *outer, const struct btf_member *values)
{
	const struct btf *btf = object->btf->types;
	uint32_t element_id = btf_array(xdp_type_resolve(btf, values->type))->type;
	struct definition definition;

	if (read_definition(btf, xdp_type_pointee(btf, element_id), &definition) < 0)
		return xdp_fail_in(xdp_failure(), "its inner map");
	outer->inner = describe_map(object, outer->name, &definition);
	return outer->inner != NULL ? 0 : xdp_failure();
}

static int
read_map(struct xdpmd_object *object, struct xdp_symbol *symbol)
{
	struct definition definition;

	if (symbol->type_id == 0)
		return xdp_fail(EINVAL, "the file has no BTF for it: compile with -g");
	if (read_definition(object->btf->types, symbol->type_id, &definition) < 0)
		return xdp_failure();
	symbol->map = xdp_object_add_map(object, describe_map(object, symbol->name, &definition));
	if (symbol->map == NULL)
		return xdp_failure();
	symbol->map->wants_pin = definition.pinning == PIN_BY_NAME;
	symbol->map->definition = symbol;
	if (definition.values == NULL)
		return 0;
	symbol->map->slots_offset = symbol->offset + definition.values->offset / 8;
	return xdp_holds_maps(symbol->map->map)
		       ? read_template(object, symbol->map->map, definition.values)
		       : 0;
}

static struct xdpmd_program *
program_at(const struct xdpmd_object *object, const struct xdp_section *section, uint32_t offset)
{
	for (uint32_t i = 0; section->is_code && i < object->program_count; i++)
		if (object->programs[i].first_insn ==
		    section->first_insn + offset / sizeof(struct bpf_insn))
			return &object->programs[i];
	return NULL;
}

/* Each pointer in an initialised __array() is a relocation. */
static int
read_slot(void *context, const struct xdp_section *section, uint32_t offset,
	  const struct xdp_symbol *target)
{
	struct xdpmd_object *object = context;
	struct xdp_object_map *owner =
		xdp_object_map_at(object, section - object->elf.sections, offset);
	uint32_t addend;

	if (owner == NULL || owner->slots_offset == 0 || offset < owner->slots_offset)
		return xdp_fail_damaged("a pointer in .maps belongs to no array of values");
	memcpy(&addend, section->bytes + offset, sizeof(addend));

	uint32_t key = (offset - owner->slots_offset) / sizeof(uint64_t);
	uint32_t place = target->offset + addend;

	if (!xdp_holds_maps(owner->map)) {
		struct xdpmd_program *program =
			program_at(object, &object->elf.sections[target->section], place);

		/* Programs of other types have program arrays too. */
		return program != NULL ? xdp_object_add_slot(object, owner, key, program, NULL) : 0;
	}

	struct xdp_object_map *inner = xdp_object_map_at(object, target->section, place);

	if (inner == NULL)
		return xdp_fail(EINVAL, "map %s: entry %u is not a map", owner->name, key);
	return xdp_object_add_slot(object, owner, key, NULL, inner);
}

int
xdp_read_btf_maps(struct xdpmd_object *object)
{
	struct xdp_elf *elf = &object->elf;
	uint32_t section = xdp_elf_find_section(elf, ".maps");

	if (section == 0 || elf->sections[section].bytes == NULL)
		return 0;
	for (uint32_t i = 0; i < elf->symbol_count; i++) {
		struct xdp_symbol *symbol = &elf->symbols[i];

		if (symbol->section == section && symbol->type != STT_SECTION &&
		    read_map(object, symbol) < 0)
			return xdp_fail_in(xdp_failure(), "map %s", symbol->name);
	}
	return xdp_elf_relocate(elf, &elf->sections[section], read_slot, object);
}
