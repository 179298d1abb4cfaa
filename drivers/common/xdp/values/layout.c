/* SPDX-License-Identifier: BSD-3-Clause */

#include "xdp/values/layout.h"

#include <stdlib.h>
#include <string.h>

#include "xdp/base/error.h"

static struct xdp_field
make_field(const struct btf *btf, const char *name, uint32_t id, uint64_t first_bit)
{
	struct xdp_field field = {btf,	     name,
				  id,	     xdp_type_resolve(btf, id),
				  first_bit, (uint64_t)xdp_type_size(btf, id) * 8};

	/* The older way to describe a bit-field. */
	if (btf_is_int(field.type) && btf_int_bits(field.type) < field.bits) {
		field.first_bit += btf_int_offset(field.type);
		field.bits = btf_int_bits(field.type);
	}
	return field;
}

uint32_t
xdp_field_count(const struct xdp_field *field)
{
	if (xdp_field_is_array(field))
		return btf_array(field->type)->nelems;
	return xdp_field_has_members(field) ? btf_vlen(field->type) : 0;
}

struct xdp_field
xdp_field_part(const struct xdp_field *field, uint32_t index)
{
	const struct btf *btf = field->btf;
	struct xdp_field part;

	if (btf_is_array(field->type)) {
		part = make_field(btf, "", btf_array(field->type)->type, field->first_bit);
		part.first_bit += index * part.bits;
	} else if (btf_is_datasec(field->type)) {
		const struct btf_var_secinfo *place = &btf_var_secinfos(field->type)[index];

		part = make_field(btf, xdp_type_name(btf, btf__type_by_id(btf, place->type)),
				  place->type, field->first_bit + (uint64_t)place->offset * 8);
	} else {
		const struct btf_member *member = &btf_members(field->type)[index];

		part = make_field(btf, btf__name_by_offset(btf, member->name_off), member->type,
				  field->first_bit + btf_member_bit_offset(field->type, index));
		if (btf_member_bitfield_size(field->type, index) > 0)
			part.bits = btf_member_bitfield_size(field->type, index);
	}
	return part;
}

bool
xdp_field_is_signed(const struct xdp_field *field)
{
	if (xdp_field_is_enum(field))
		return btf_kflag(field->type);
	return field->id != 0 && btf_is_int(field->type) &&
	       (btf_int_encoding(field->type) & BTF_INT_SIGNED);
}

bool
xdp_field_is_text(const struct xdp_field *field)
{
	if (!xdp_field_is_array(field))
		return false;

	struct xdp_field element = xdp_field_part(field, 0);

	return element.bits == 8 && strcmp(xdp_type_name(field->btf, element.type), "char") == 0;
}

const char *
xdp_field_enumerator(const struct xdp_field *field, uint32_t index, uint64_t *value)
{
	if (btf_is_enum64(field->type)) {
		*value = btf_enum64_value(&btf_enum64(field->type)[index]);
		return btf__name_by_offset(field->btf, btf_enum64(field->type)[index].name_off);
	}
	*value = (int64_t)btf_enum(field->type)[index].val;
	if (!btf_kflag(field->type))
		*value = (uint32_t)*value;
	return btf__name_by_offset(field->btf, btf_enum(field->type)[index].name_off);
}

static void
cover_bits(uint8_t *covered, const struct xdp_field *field)
{
	if (xdp_field_is_whole_bytes(field))
		memset(covered + field->first_bit / 8, UINT8_MAX, field->bits / 8);
	else
		for (uint64_t bit = field->first_bit; bit < field->first_bit + field->bits; bit++)
			covered[bit / 8] |= 1u << bit % 8;
}

static bool
is_padding(const struct xdp_field *field, const struct xdp_field *part)
{
	return xdp_field_has_members(field) && *part->name == '\0' && !xdp_field_has_members(part);
}

/* False if a part lies outside the field, or the budget runs out. */
static bool
cover(uint8_t *covered, const struct xdp_field *field, uint32_t *budget)
{
	if (!xdp_field_has_members(field) && !xdp_field_is_array(field)) {
		if (field->bits > 128 || (field->bits > 64 && !xdp_field_is_whole_bytes(field)))
			return false;
		cover_bits(covered, field);
		return true;
	}
	if (!xdp_field_is_whole_bytes(field))
		return false;
	for (uint32_t i = 0; i < xdp_field_count(field); i++) {
		struct xdp_field part = xdp_field_part(field, i);

		if (--*budget == 0 || part.first_bit + part.bits > field->first_bit + field->bits ||
		    (!is_padding(field, &part) && !cover(covered, &part, budget)))
			return false;
	}
	return true;
}

int
xdp_layout_init(struct xdp_layout *layout, const struct btf *btf, uint32_t id, uint32_t size)
{
	uint32_t budget = XDP_LAYOUT_FIELDS_MAX;

	*layout = (struct xdp_layout){.whole = {.name = "", .bits = (uint64_t)size * 8}};
	if (id == 0 || size == 0)
		return 0;

	struct xdp_field whole = make_field(btf, "", id, 0);

	if (whole.first_bit != 0 || whole.bits != layout->whole.bits)
		return 0;
	layout->covered = calloc(1, size);
	if (layout->covered == NULL)
		return xdp_fail_memory();
	if (cover(layout->covered, &whole, &budget))
		layout->whole = whole;
	else
		xdp_layout_free(layout);
	return 0;
}

void
xdp_layout_free(struct xdp_layout *layout)
{
	free(layout->covered);
	layout->covered = NULL;
}

static bool
has_index_keys(const struct xdpmd_map *map)
{
	switch (map->attr.type) {
	case BPF_MAP_TYPE_ARRAY:
	case BPF_MAP_TYPE_PERCPU_ARRAY:
	case BPF_MAP_TYPE_PROG_ARRAY:
	case BPF_MAP_TYPE_ARRAY_OF_MAPS:
	case BPF_MAP_TYPE_DEVMAP:
	case BPF_MAP_TYPE_DEVMAP_HASH:
	case BPF_MAP_TYPE_CPUMAP:
	case BPF_MAP_TYPE_XSKMAP:
		return map->attr.key_size == sizeof(uint32_t);
	default:
		return false;
	}
}

int
xdp_entry_layout_init(struct xdp_entry_layout *layout, const struct xdpmd_map *map)
{
	const struct btf *btf = map->btf != NULL ? xdp_map_btf(map)->types : NULL;

	if (xdp_layout_init(&layout->key, btf, map->key_type_id, map->attr.key_size) < 0)
		return xdp_failure();
	layout->key.is_prefix = map->attr.type == BPF_MAP_TYPE_LPM_TRIE;
	layout->key.is_index = has_index_keys(map);
	return xdp_layout_init(&layout->value, btf, map->value_type_id, map->attr.value_size);
}

void
xdp_entry_layout_free(struct xdp_entry_layout *layout)
{
	xdp_layout_free(&layout->key);
	xdp_layout_free(&layout->value);
}
