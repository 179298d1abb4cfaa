/* SPDX-License-Identifier: BSD-3-Clause */

/* Loads the BTF of an object file, and gives its symbols their types. */

#include <errno.h>
#include <string.h>

#include "xdp/base/error.h"
#include "xdp/loader/elf/parts.h"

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

		if (symbol == NULL)
			continue;
		symbol->is_ksym = section == 0 && strcmp(name, ".ksyms") == 0;
		if (!btf_is_var(variable))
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

int
xdp_read_btf(struct xdpmd_object *object)
{
	struct xdp_elf *elf = &object->elf;
	const struct xdp_section *section = &elf->sections[xdp_elf_find_section(elf, ".BTF")];

	if (section->size == 0)
		return 0;
	object->btf = xdp_registry_load_btf(section->bytes, section->size);
	if (object->btf != NULL)
		return describe_symbols(elf, object->btf->types);
	return xdp_failure() == -ENOEXEC ? xdp_fail_damaged("%s", xdpmd_last_error())
					 : xdp_failure();
}
