/* SPDX-License-Identifier: BSD-3-Clause */

#include "control/record_type.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "xdp/base/error.h"

#define TYPE_SIZE_MAX 65536

/* Returns 0 if there is none. */
static uint32_t
find_id(const struct btf *btf, const char *name)
{
	static const struct {
		const char *keyword;
		uint32_t kind;
	} kinds[] = {
		{"", BTF_KIND_TYPEDEF},	  {"struct ", BTF_KIND_STRUCT}, {"union ", BTF_KIND_UNION},
		{"enum ", BTF_KIND_ENUM}, {"enum ", BTF_KIND_ENUM64},	{"", BTF_KIND_INT},
	};

	for (size_t i = 0; *name != '\0' && i < RTE_DIM(kinds); i++) {
		size_t length = strlen(kinds[i].keyword);
		bool has_keyword = strncmp(name, kinds[i].keyword, length) == 0;
		int id = btf__find_by_name_kind(btf, name + (has_keyword ? length : 0),
						kinds[i].kind);

		if (id > 0)
			return id;
	}
	return 0;
}

int
record_type_find(struct record_type *type, const struct xdp_btf *btf)
{
	if (btf == NULL)
		return xdp_fail(ENOENT,
				"the object has no BTF, and so no types: compile it with -g");
	if (btf->resource.id == type->btf_id)
		return 0;
	record_type_free(type);

	uint32_t id = find_id(btf->types, type->name);
	uint32_t size = id != 0 ? xdp_type_size(btf->types, id) : 0;

	if (id == 0)
		return xdp_fail(
			ENOENT,
			"the object's BTF has no type \"%.200s\": clang keeps only those that "
			"a map, a global variable or a function's parameter names",
			type->name);
	if (size == 0 || size > TYPE_SIZE_MAX)
		return xdp_fail(EINVAL, "type %.200s has %u bytes, but a record's may have 1 to %d",
				type->name, size, TYPE_SIZE_MAX);
	type->copy = malloc(size);
	if (type->copy == NULL || xdp_layout_init(&type->layout, btf->types, id, size) < 0)
		return xdp_fail_memory();
	if (type->layout.covered == NULL)
		return xdp_fail(EINVAL, "the BTF of type %.200s is unsound", type->name);
	type->btf_id = btf->resource.id;
	return 0;
}

void
record_type_free(struct record_type *type)
{
	xdp_layout_free(&type->layout);
	free(type->copy);
	*type = (struct record_type){type->name};
}

/* As text, since the tool's parser takes no number of 2^63 or more. */
void
record_type_print_members(struct record_type *type, const void *record, size_t size, FILE *out)
{
	size_t type_size = type->layout.whole.bits / 8, length;
	char *text = NULL;
	FILE *shown = size >= type_size ? open_memstream(&text, &length) : NULL;

	fprintf(out, ", \"type_size\": %zu", type_size);
	if (shown == NULL)
		return;
	/* Programs leave padding as they found it, which would have the value shown as bytes. */
	for (size_t i = 0; i < type_size; i++)
		type->copy[i] = ((const uint8_t *)record)[i] & type->layout.covered[i];
	xdp_layout_show(&type->layout, type->copy, shown);
	if (fclose(shown) == 0) {
		fputs(", \"shown\": ", out);
		xdp_json_print_text(out, text);
	}
	free(text);
}
