/* SPDX-License-Identifier: BSD-3-Clause */

/* CO-RE: fits instructions that were compiled against other definitions to the kernel's. */

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "xdp/base/error.h"
#include "xdp/loader/elf/kernel_types.h"
#include "xdp/loader/elf/parts.h"

#define STEPS_MAX 64
#define PATH_SIZE 96

/* One relocation: "the nth member of the mth member of this type", and what it comes to. */
struct query {
	const struct btf *btf;
	uint32_t kind;
	uint32_t steps[STEPS_MAX];
	uint32_t step_count;
	char path[PATH_SIZE]; /* as the author wrote it */

	uint32_t local_id;
	struct xdp_kernel_field field; /* its name is NULL if the kernel has none */
	uint64_t offset;

	bool resolved;
	uint64_t value;
};

static bool
parse_steps(struct query *query, const char *text)
{
	while (text != NULL && query->step_count < STEPS_MAX) {
		size_t digits = 0;
		uint64_t step = 0;

		while (text[digits] >= '0' && text[digits] <= '9' && digits < 9)
			step = step * 10 + (text[digits++] - '0');
		query->steps[query->step_count++] = step;
		if (digits == 0 || text[digits] != ':')
			return digits > 0 && text[digits] == '\0';
		text += digits + 1;
	}
	return false;
}

static void
extend_path(struct query *query, const char *name)
{
	size_t used = strlen(query->path);

	snprintf(query->path + used, sizeof(query->path) - used, ".%s", name);
}

static bool
enter_member(struct query *query, const struct btf_type *type, uint32_t index)
{
	if (index >= btf_vlen(type))
		return false;

	const struct btf_member *member = &btf_members(type)[index];
	const char *name = btf__name_by_offset(query->btf, member->name_off);

	query->local_id = member->type;
	if (*name == '\0')
		return true;
	extend_path(query, name);

	const struct xdp_kernel_field *field = xdp_kernel_member(&query->field, name);
	const struct btf_type *local = xdp_type_resolve(query->btf, member->type);

	if (field == NULL || btf_is_array(local) != (field->count > 0) ||
	    (field->count == 0 && btf_is_composite(local) != (field->fields != NULL))) {
		query->field = (struct xdp_kernel_field){NULL};
		return true;
	}
	query->field = *field;
	query->offset += field->offset;
	return true;
}

static void
enter_element(struct query *query, const struct btf_type *type, uint32_t index)
{
	query->local_id = btf_array(type)->type;
	if (index >= query->field.count)
		query->field = (struct xdp_kernel_field){NULL};
	query->offset += (uint64_t)index * query->field.size;
	query->field.count = 0;
}

/* Follows the steps through the program's types, and their names through the kernel's. */
static bool
walk(struct query *query)
{
	query->offset = (uint64_t)query->steps[0] * query->field.size;
	for (uint32_t i = 1; i < query->step_count; i++) {
		const struct btf_type *type = xdp_type_resolve(query->btf, query->local_id);

		if (btf_is_array(type))
			enter_element(query, type, query->steps[i]);
		else if (!btf_is_composite(type) || !enter_member(query, type, query->steps[i]))
			return false;
	}
	return true;
}

static uint64_t
field_property(const struct query *query)
{
	const struct xdp_kernel_field *field = &query->field;
	uint32_t size = field->size * RTE_MAX(field->count, (uint16_t)1);
	uint32_t bits = field->bits > 0 ? field->bits : size * 8;

	switch (query->kind) {
	case BPF_CORE_FIELD_BYTE_OFFSET:
		return query->offset;
	case BPF_CORE_FIELD_BYTE_SIZE:
		return size;
	case BPF_CORE_FIELD_SIGNED:
		return field->is_signed;
	case BPF_CORE_FIELD_LSHIFT_U64:
		return 64 - (field->first_bit + bits);
	case BPF_CORE_FIELD_RSHIFT_U64:
		return 64 - bits;
	default:
		return field->name != NULL;
	}
}

static bool
answer_field(struct query *query, const char *name)
{
	const struct xdp_kernel_field *root = xdp_kernel_struct(name);

	if (root != NULL)
		query->field = *root;
	if (!walk(query))
		return false;
	query->resolved = query->kind == BPF_CORE_FIELD_EXISTS ||
			  (query->field.name != NULL && query->offset <= INT32_MAX);
	query->value = field_property(query);
	return true;
}

/* Every question about a type that does not exist has the answer 0. */
static void
answer_type(struct query *query, const char *name)
{
	const struct btf_type *local = xdp_type_resolve(query->btf, query->local_id);
	const struct xdp_kernel_field *type = xdp_kernel_struct(name);
	bool is_enum = btf_is_any_enum(local) && xdp_kernel_has_enum(name);
	bool is_number = btf_is_int(local); /* u32 and its like are the same everywhere */

	query->resolved = true;
	if (query->kind == BPF_CORE_TYPE_ID_LOCAL)
		query->value = query->local_id;
	else if (query->kind == BPF_CORE_TYPE_ID_TARGET)
		query->value = type != NULL ? xdp_kernel_struct_id(type) : 0;
	else if (query->kind != BPF_CORE_TYPE_SIZE)
		query->value = type != NULL || is_enum || is_number;
	else if (type != NULL)
		query->value = type->size;
	else
		query->value = is_enum || is_number ? local->size : 0;
}

static bool
answer_enumerator(struct query *query, const char *enum_name)
{
	const struct btf_type *type = xdp_type_resolve(query->btf, query->local_id);
	uint32_t index = query->steps[0], value = 0;

	if (!btf_is_any_enum(type) || index >= btf_vlen(type))
		return false;

	const char *name = btf__name_by_offset(
		query->btf, btf_is_enum(type) ? btf_enum(type)[index].name_off
					      : btf_enum64(type)[index].name_off);
	bool exists = xdp_kernel_has_enum(enum_name) && xdp_kernel_enumerator(name, &value);

	extend_path(query, name);
	query->resolved = exists || query->kind == BPF_CORE_ENUMVAL_EXISTS;
	query->value = query->kind == BPF_CORE_ENUMVAL_EXISTS ? exists : value;
	return true;
}

/* False if the relocation makes no sense for the program's own types. */
static bool
answer(struct query *query)
{
	const char *name = xdp_type_name(query->btf, btf__type_by_id(query->btf, query->local_id));

	snprintf(query->path, sizeof(query->path), "%s", name);
	if (query->kind <= BPF_CORE_FIELD_RSHIFT_U64)
		return answer_field(query, name);
	if (query->kind == BPF_CORE_ENUMVAL_EXISTS || query->kind == BPF_CORE_ENUMVAL_VALUE)
		return answer_enumerator(query, name);
	if (query->kind <= BPF_CORE_TYPE_MATCHES)
		answer_type(query, name);
	return true;
}

/* An unsigned number that is narrower or wider in the kernel is read at the kernel's size. */
static bool
resize_access(struct bpf_insn *insn, const struct query *query)
{
	static const uint8_t codes[] = {[1] = BPF_B, [2] = BPF_H, [4] = BPF_W, [8] = BPF_DW};
	const struct btf_type *local = xdp_type_resolve(query->btf, query->local_id);
	uint32_t size = xdp_type_size(query->btf, query->local_id);

	if (query->field.bits > 0 || btf_is_composite(local) || btf_is_array(local) ||
	    size == query->field.size)
		return true;
	if (!btf_is_int(local) || (btf_int_encoding(local) & BTF_INT_SIGNED) ||
	    query->field.is_signed || query->field.size >= RTE_DIM(codes) ||
	    size >= RTE_DIM(codes) || BPF_SIZE(insn->code) != codes[size])
		return false;
	insn->code = BPF_MODE(insn->code) | BPF_CLASS(insn->code) | codes[query->field.size];
	return true;
}

static bool
patch(struct bpf_insn *insn, const struct query *query)
{
	switch (BPF_CLASS(insn->code)) {
	case BPF_ALU:
	case BPF_ALU64:
		insn->imm = query->value;
		return BPF_SRC(insn->code) == BPF_K;
	case BPF_LDX:
	case BPF_ST:
	case BPF_STX:
		insn->off = query->value;
		return query->value <= INT16_MAX &&
		       (query->kind != BPF_CORE_FIELD_BYTE_OFFSET || resize_access(insn, query));
	default:
		if (!xdp_is_wide_load(insn))
			return false;
		insn[0].imm = query->value;
		insn[1].imm = query->value >> 32;
		return true;
	}
}

int
xdp_apply_core(struct xdpmd_object *object, uint32_t pc, const struct bpf_core_relo *record)
{
	const struct btf *btf = object->btf->types;
	struct query query = {.btf = btf, .kind = record->kind, .local_id = record->type_id};
	struct xdp_insn_note *note = &object->notes[pc];
	char reason[2 * PATH_SIZE];

	if (record->type_id >= btf__type_cnt(btf) ||
	    !parse_steps(&query, btf__name_by_offset(btf, record->access_str_off)) ||
	    !answer(&query))
		return xdp_fail_damaged("a CO-RE relocation does not fit its BTF");
	if (note->refusal != NULL || (query.resolved && patch(&object->insns[pc], &query)))
		return 0;
	snprintf(reason, sizeof(reason), "uses %s through CO-RE, which %s", query.path,
		 query.resolved ? "has another type in the kernel"
				: "is not among the kernel's types that xdpmd has");
	note->refusal = strdup(reason);
	return note->refusal != NULL ? 0 : xdp_fail_memory();
}
