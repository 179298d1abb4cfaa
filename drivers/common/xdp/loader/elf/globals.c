/* SPDX-License-Identifier: BSD-3-Clause */

/* Global variables: each section of them is an array map with one value. */

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "xdp/base/error.h"
#include "xdp/base/names.h"
#include "xdp/loader/elf/parts.h"
#include "xdp/maps/change.h"

/* libbpf fits the object's name and ".rodata" into the kernel's 15 characters. */
#define NAME_PREFIX_MAX 8
#define NAME_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_"

/* The release whose behaviour programs get: 6.12.0. */
#define KERNEL_VERSION_CODE (6 << 16 | 12 << 8)

static const struct {
	const char *name;
	uint64_t value;
} kconfig_values[] = {
	{"LINUX_KERNEL_VERSION", KERNEL_VERSION_CODE},
	{"LINUX_HAS_BPF_COOKIE", 0},
	{"LINUX_HAS_SYSCALL_WRAPPER", 0},
	{"CONFIG_HZ", XDP_JIFFIES_HZ},
	{"CONFIG_BPF_SYSCALL", 1},
	{"CONFIG_IPV6", 1},
};

static void
name_map(char *name, const char *path, const char *section)
{
	const char *base = strrchr(path, '/') != NULL ? strrchr(path, '/') + 1 : path;
	bool dotted = strchr(section + 1, '.') != NULL;
	size_t length =
		RTE_MIN(strcspn(base, "."), (size_t)NAME_PREFIX_MAX - (strlen(section) > 7));

	if (dotted)
		length = 0;
	for (size_t i = 0; i < length; i++)
		name[i] = strchr(NAME_CHARACTERS, base[i]) != NULL ? base[i] : '_';
	snprintf(name + length, XDP_NAME_SIZE - length, "%s", section);
}

static struct xdp_object_map *
add_map(struct xdpmd_object *object, const char *section, uint32_t size, bool constant)
{
	const struct xdp_map_attr attr = {BPF_MAP_TYPE_ARRAY, sizeof(uint32_t), size, 1,
					  constant ? BPF_F_RDONLY_PROG : 0};
	char name[XDP_NAME_SIZE];

	if (size > XDP_OBJECT_DATA_MAX - object->data_size) {
		xdp_fail(E2BIG, "its global variables take more than the limit of %u MiB",
			 XDP_OBJECT_DATA_MAX >> 20);
		return NULL;
	}
	object->data_size += size;
	name_map(name, object->name, section);

	struct xdp_object_map *entry = xdp_object_add_map(object, xdp_map_new(name, &attr));

	if (entry == NULL)
		return NULL;
	entry->section = section;
	entry->map->holds_variables = true;
	entry->image = calloc(1, size);
	if (entry->image == NULL) {
		xdp_fail_memory();
		return NULL;
	}
	return entry;
}

static int
read_section(struct xdpmd_object *object, struct xdp_section *section, bool constant)
{
	section->map = add_map(object, section->name, section->size, constant);
	if (section->map == NULL)
		return xdp_failure();
	if (section->bytes != NULL)
		memcpy(section->map->image, section->bytes, section->size);
	if (object->btf == NULL)
		return 0;

	const struct btf *btf = object->btf->types;
	int id = btf__find_by_name_kind(btf, section->name, BTF_KIND_DATASEC);

	if (id < 0)
		return 0;
	if (!constant)
		xdp_find_special_fields(btf, id, &section->map->map->attr);
	xdp_map_set_types(section->map->map, object->btf, 0, id);
	return 0;
}

/* As under libbpf, a weak one that is unknown reads as 0; a strong one has no value. */
static void
set_kconfig_value(struct xdp_symbol *symbol)
{
	symbol->has_value = symbol->binding == STB_WEAK;
	for (size_t i = 0; i < RTE_DIM(kconfig_values); i++) {
		if (strcmp(symbol->name, kconfig_values[i].name) != 0)
			continue;
		memcpy(symbol->map->image + symbol->offset, &kconfig_values[i].value,
		       RTE_MIN((size_t)symbol->size, sizeof(uint64_t)));
		symbol->has_value = true;
	}
}

/* Externs in .kconfig have no storage in the file. */
static int
read_kconfig(struct xdpmd_object *object)
{
	struct xdp_elf *elf = &object->elf;
	uint64_t size = 0;

	for (uint32_t i = 0; i < elf->symbol_count; i++) {
		struct xdp_symbol *symbol = &elf->symbols[i];

		if (!symbol->is_kconfig)
			continue;
		symbol->offset = size;
		symbol->size = xdp_type_size(object->btf->types, symbol->type_id);
		size += RTE_ALIGN_CEIL((uint64_t)symbol->size, sizeof(uint64_t));
	}
	if (size == 0)
		return 0;

	struct xdp_object_map *entry =
		add_map(object, ".kconfig", RTE_MIN(size, (uint64_t)UINT32_MAX), true);

	if (entry == NULL)
		return xdp_failure();
	for (uint32_t i = 0; i < elf->symbol_count; i++) {
		if (elf->symbols[i].is_kconfig) {
			elf->symbols[i].map = entry;
			set_kconfig_value(&elf->symbols[i]);
		}
	}
	return 0;
}

int
xdp_read_globals(struct xdpmd_object *object)
{
	struct xdp_elf *elf = &object->elf;

	for (uint32_t i = 1; i < elf->section_count; i++) {
		struct xdp_section *section = &elf->sections[i];
		bool constant = xdp_section_in_family(section->name, ".rodata", '.');

		if (section->size == 0 || section->is_code ||
		    !(constant || xdp_section_in_family(section->name, ".data", '.') ||
		      xdp_section_in_family(section->name, ".bss", '.')))
			continue;
		if (read_section(object, section, constant) < 0)
			return xdp_failure();
	}
	for (uint32_t i = 0; i < elf->symbol_count; i++) {
		struct xdp_symbol *symbol = &elf->symbols[i];

		if (elf->sections[symbol->section].map != NULL) {
			symbol->map = elf->sections[symbol->section].map;
			symbol->has_value = true;
		}
	}
	return read_kconfig(object);
}

static bool
is_variable(const struct xdp_symbol *symbol)
{
	return symbol->map != NULL && symbol->map->image != NULL && symbol->size > 0 &&
	       symbol->offset + symbol->size <= symbol->map->map->attr.value_size;
}

struct xdp_symbol *
xdp_object_find_global(const struct xdpmd_object *object, const char *name)
{
	const struct xdp_elf *elf = &object->elf;
	struct xdp_symbol *symbol = xdp_elf_find_symbol(elf, name, XDP_ELF_ANY_SECTION);
	struct xdp_names names = {.wanted = name};

	if (symbol != NULL && is_variable(symbol))
		return symbol;
	for (uint32_t i = 0; i < elf->symbol_count; i++)
		if (is_variable(&elf->symbols[i]) && strchr(elf->symbols[i].name, '.') == NULL)
			xdp_names_add(&names, elf->symbols[i].name);
	xdp_fail_unknown(&names, "global variable");
	return NULL;
}

int
xdp_global_set(struct xdp_object_map *entry, struct xdp_symbol *symbol, const void *value)
{
	const struct xdp_change change = {XDP_CHANGE_PATCH, entry->map, .value = value,
					  .offset = symbol != NULL ? symbol->offset : 0,
					  .size = symbol != NULL ? symbol->size
								 : entry->map->attr.value_size};

	entry->image_changed = true;
	if (symbol != NULL)
		symbol->has_value = symbol->was_set = true;
	else
		entry->set_whole = true;
	if (entry->created)
		return xdp_map_change(&change);
	memcpy(entry->image + change.offset, value, change.size);
	return 0;
}

int
xdpmd_object_set_global(struct xdpmd_object *object, const char *name, const void *value,
			size_t size)
{
	if (xdp_object_check_unloaded(object) < 0)
		return xdp_failure();

	struct xdp_symbol *symbol = xdp_object_find_global(object, name);

	if (symbol == NULL)
		return xdp_fail_in(xdp_failure(), "%s", object->name);
	if (size != symbol->size)
		return xdp_fail(EINVAL, "%s: variable %s has %u bytes, not %zu", object->name, name,
				symbol->size, size);
	if (symbol->map->borrowed)
		return xdp_fail(EBUSY, "%s: variable %s lies in map %s, which is shared",
				object->name, name, symbol->map->name);
	return xdp_global_set(symbol->map, symbol, value);
}

bool
xdp_globals_alike(const struct xdpmd_object *object, const struct xdp_object_map *entry,
		  const struct xdpmd_object *old, const struct xdp_object_map *old_entry)
{
	for (uint32_t i = 0; i < object->elf.symbol_count; i++) {
		const struct xdp_symbol *symbol = &object->elf.symbols[i];

		if (symbol->map != entry || !is_variable(symbol))
			continue;

		const struct xdp_symbol *former =
			xdp_elf_find_symbol(&old->elf, symbol->name, XDP_ELF_ANY_SECTION);

		if (former == NULL || former->map != old_entry ||
		    former->offset != symbol->offset || former->size != symbol->size)
			return false;
	}
	return old_entry->image_changed ||
	       memcmp(entry->image, old_entry->image, entry->map->attr.value_size) == 0;
}

/* A kernel option has no initial value in the file. */
static bool
is_as_compiled(const struct xdpmd_object *object, const struct xdp_symbol *symbol,
	       const char *value)
{
	const char *initial = object->elf.sections[symbol->section].bytes;

	for (uint32_t i = 0; i < symbol->size; i++)
		if (value[i] != (initial != NULL ? initial[symbol->offset + i] : 0))
			return false;
	return !symbol->is_kconfig;
}

static bool
lives_on(const struct xdpmd_object *object, const struct xdp_symbol *former, const char *value)
{
	const struct xdp_symbol *symbol =
		xdp_elf_find_symbol(&object->elf, former->name, XDP_ELF_ANY_SECTION);

	if (symbol == NULL || !is_variable(symbol))
		return former->is_kconfig;
	return symbol->was_set || symbol->map->set_whole ||
	       (symbol->size == former->size &&
		memcmp(symbol->map->image + symbol->offset, value, symbol->size) == 0);
}

uint64_t
xdp_globals_lost(const struct xdpmd_object *object, const struct xdpmd_object *old,
		 const struct xdp_object_map *old_entry)
{
	uint64_t lost = 0;

	for (uint32_t i = 0; i < old->elf.symbol_count; i++) {
		const struct xdp_symbol *former = &old->elf.symbols[i];

		if (former->map != old_entry || !is_variable(former))
			continue;

		const char *value = old_entry->map->values + former->offset;

		lost += !is_as_compiled(old, former, value) && !lives_on(object, former, value);
	}
	return lost;
}
