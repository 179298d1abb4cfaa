/* SPDX-License-Identifier: BSD-3-Clause */

/* Reads the maps that plain structures declare in the section "maps", from before BTF. */

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "xdp/base/error.h"
#include "xdp/loader/elf/parts.h"

#define IPROUTE2_PIN_GLOBAL 2
#define IPROUTE2_NO_SLOT UINT32_MAX

/* Loaders agree on the first five numbers. The size tells whose the rest are. */
struct record {
	uint32_t type;
	uint32_t key_size;
	uint32_t value_size;
	uint32_t max_entries;
	uint32_t flags;
	union {
		struct {
			uint32_t id;
			uint32_t pinning;
			uint32_t inner_id;
			uint32_t inner_key;
		} iproute2;
		struct {
			uint32_t inner_index;
			uint32_t numa_node;
		} samples;
	};
};

struct legacy_section {
	uint32_t index;
	uint32_t record_size;
	uint32_t count;
	struct record *records;
	struct xdp_object_map **maps;
};

static bool
is_iproute2(const struct legacy_section *section)
{
	return section->record_size == sizeof(struct record);
}

static bool
defines_map(const struct xdp_symbol *symbol, uint32_t section)
{
	return symbol->section == section && symbol->type != STT_SECTION && *symbol->name != '\0';
}

/* BPF_ANNOTATE_KV_PAIR() declares a structure of a key and a value, named after the map. */
static void
annotate(struct xdpmd_object *object, struct xdpmd_map *map)
{
	char name[XDP_NAME_SIZE + sizeof("____btf_map_")];

	if (object->btf == NULL)
		return;
	snprintf(name, sizeof(name), "____btf_map_%s", map->name);

	const struct btf *btf = object->btf->types;
	const struct xdp_symbol *symbol =
		xdp_elf_find_symbol(&object->elf, name, XDP_ELF_ANY_SECTION);
	const struct btf_type *pair = xdp_type_resolve(btf, symbol != NULL ? symbol->type_id : 0);

	if (!btf_is_struct(pair) || btf_vlen(pair) != 2)
		return;
	xdp_find_special_fields(btf, btf_members(pair)[1].type, &map->attr);
	xdp_map_set_types(map, object->btf, btf_members(pair)[0].type, btf_members(pair)[1].type);
}

static int
read_map(struct xdpmd_object *object, struct legacy_section *section, struct xdp_symbol *symbol)
{
	uint32_t index = symbol->offset / section->record_size;

	if (symbol->offset % section->record_size != 0 || index >= section->count ||
	    section->maps[index] != NULL)
		return xdp_fail(EINVAL, "the definitions in its section differ in size");

	struct record *record = &section->records[index];

	memcpy(record, object->elf.sections[section->index].bytes + symbol->offset,
	       RTE_MIN((size_t)section->record_size, sizeof(*record)));

	const struct xdp_map_attr attr = {record->type, record->key_size, record->value_size,
					  record->max_entries, record->flags};

	symbol->map = xdp_object_add_map(object, xdp_map_new(symbol->name, &attr));
	if (symbol->map == NULL)
		return xdp_failure();
	symbol->size = section->record_size;
	symbol->map->definition = symbol;
	symbol->map->wants_pin =
		is_iproute2(section) && record->iproute2.pinning == IPROUTE2_PIN_GLOBAL;
	section->maps[index] = symbol->map;
	annotate(object, symbol->map->map);
	return 0;
}

static int
link_inner_maps(struct xdpmd_object *object, const struct legacy_section *section, uint32_t index)
{
	const struct record *record = &section->records[index];
	struct xdp_object_map *outer = section->maps[index];

	for (uint32_t i = 0; i < section->count; i++) {
		const struct record *other = &section->records[i];
		struct xdp_object_map *inner = section->maps[i];
		bool named = is_iproute2(section) ? other->iproute2.id == record->iproute2.inner_id
						  : i == record->samples.inner_index;

		if (!named || xdp_holds_maps(inner->map))
			continue;
		if (outer->map->inner == NULL)
			outer->map->inner = xdp_map_copy_description(inner->map, outer->name);
		if (outer->map->inner == NULL)
			return xdp_failure();
		if (is_iproute2(section) && other->iproute2.inner_key != IPROUTE2_NO_SLOT &&
		    xdp_object_add_slot(object, outer, other->iproute2.inner_key, NULL, inner) < 0)
			return xdp_failure();
	}
	return 0;
}

/* iproute2 puts the program of section "ID/KEY" into the program array with that id. */
static int
link_programs(struct xdpmd_object *object, struct xdp_object_map *array, uint32_t id)
{
	for (uint32_t i = 0; i < object->program_count; i++) {
		struct xdpmd_program *program = &object->programs[i];
		char *slash, *end;

		if (strtoul(program->section, &slash, 0) != id || slash == program->section ||
		    *slash != '/')
			continue;

		unsigned long key = strtoul(slash + 1, &end, 0);

		if (*end == '\0' && xdp_object_add_slot(object, array, key, program, NULL) < 0)
			return xdp_failure();
	}
	return 0;
}

static int
read_records(struct xdpmd_object *object, struct legacy_section *section)
{
	for (uint32_t i = 0; i < object->elf.symbol_count; i++) {
		struct xdp_symbol *symbol = &object->elf.symbols[i];

		if (defines_map(symbol, section->index) && read_map(object, section, symbol) < 0)
			return xdp_fail_in(xdp_failure(), "map %s", symbol->name);
	}
	for (uint32_t i = 0; i < section->count; i++) {
		const struct record *record = &section->records[i];

		if (xdp_holds_maps(section->maps[i]->map) &&
		    link_inner_maps(object, section, i) < 0)
			return xdp_failure();
		if (record->type == BPF_MAP_TYPE_PROG_ARRAY && is_iproute2(section) &&
		    link_programs(object, section->maps[i], record->iproute2.id) < 0)
			return xdp_failure();
	}
	return 0;
}

static int
read_section(struct xdpmd_object *object, uint32_t index)
{
	const struct xdp_elf *elf = &object->elf;
	struct legacy_section section = {.index = index};

	for (uint32_t i = 0; i < elf->symbol_count; i++)
		section.count += defines_map(&elf->symbols[i], index);
	if (section.count == 0)
		return xdp_fail_damaged("section %s has no symbols", elf->sections[index].name);
	section.record_size = elf->sections[index].size / section.count;
	if (section.record_size < offsetof(struct record, flags))
		return xdp_fail(EINVAL, "section %s holds something other than map definitions",
				elf->sections[index].name);
	section.records = calloc(section.count, sizeof(*section.records));
	section.maps = calloc(section.count, sizeof(*section.maps));

	int result = section.records != NULL && section.maps != NULL
			     ? read_records(object, &section)
			     : xdp_fail_memory();

	free(section.records);
	free(section.maps);
	return result;
}

int
xdp_read_legacy_maps(struct xdpmd_object *object)
{
	for (uint32_t i = 1; i < object->elf.section_count; i++) {
		const struct xdp_section *section = &object->elf.sections[i];

		if (xdp_section_in_family(section->name, "maps", '/') && section->bytes != NULL &&
		    section->size > 0 && read_section(object, i) < 0)
			return xdp_failure();
	}
	return 0;
}
