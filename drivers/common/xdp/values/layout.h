/* SPDX-License-Identifier: BSD-3-Clause */

/* How BTF lays out a key or a value, and the conversions between its bytes and JSON. */

#ifndef XDP_VALUES_LAYOUT_H
#define XDP_VALUES_LAYOUT_H

#include "xdp/registry/btf.h"
#include "xdp/values/json.h"

/* A type with more members and elements than this is treated as plain bytes. */
#define XDP_LAYOUT_FIELDS_MAX (1u << 20)

/* A whole key or value, or a part of one. */
struct xdp_field {
	const struct btf *btf;
	const char *name;
	uint32_t id; /* 0 for plain bytes */
	const struct btf_type *type;
	uint64_t first_bit;
	uint64_t bits;
};

/* Every part of `whole` lies inside it. */
struct xdp_layout {
	struct xdp_field whole;
	bool is_prefix;	  /* the key of an LPM trie */
	bool is_index;	  /* a key that is a number even without BTF */
	uint8_t *covered; /* the bits that are no padding; NULL for plain bytes */
};

/* A type that is unsound or not of that size counts as none. */
int xdp_layout_init(struct xdp_layout *layout, const struct btf *btf, uint32_t id, uint32_t size);
void xdp_layout_free(struct xdp_layout *layout);

struct xdp_entry_layout {
	struct xdp_layout key;
	struct xdp_layout value;
};

/* Takes zeroed memory. Free it after a failure too. */
int xdp_entry_layout_init(struct xdp_entry_layout *layout, const struct xdpmd_map *map);
void xdp_entry_layout_free(struct xdp_entry_layout *layout);

/* The members of a structure, union or section, or the elements of an array. */
uint32_t xdp_field_count(const struct xdp_field *field);
struct xdp_field xdp_field_part(const struct xdp_field *field, uint32_t index);

static inline bool
xdp_field_has_members(const struct xdp_field *field)
{
	return field->id != 0 && (btf_is_composite(field->type) || btf_is_datasec(field->type));
}

static inline bool
xdp_field_is_array(const struct xdp_field *field)
{
	return field->id != 0 && btf_is_array(field->type);
}

static inline bool
xdp_field_is_enum(const struct xdp_field *field)
{
	return field->id != 0 && btf_is_any_enum(field->type);
}

static inline bool
xdp_field_is_whole_bytes(const struct xdp_field *field)
{
	return field->first_bit % 8 == 0 && field->bits % 8 == 0;
}

bool xdp_field_is_signed(const struct xdp_field *field);

/* An array of plain char. */
bool xdp_field_is_text(const struct xdp_field *field);

/* Returns the name of an enumerator. */
const char *xdp_field_enumerator(const struct xdp_field *field, uint32_t index, uint64_t *value);

/* `bytes` start as zeros. */
int xdp_layout_parse(const struct xdp_layout *layout, const json_t *value, uint8_t *bytes);
int xdp_parse_u32(const json_t *value, uint32_t *number);

/* Prints JSON that xdp_layout_parse() turns into the same bytes. */
void xdp_layout_show(const struct xdp_layout *layout, const uint8_t *bytes, FILE *out);

/* Prints the sum of `count` values that lie `stride` bytes apart. It need not fit the type. */
void xdp_layout_show_sum(const struct xdp_layout *layout, const uint8_t *values, unsigned int count,
			 size_t stride, FILE *out);
void xdp_show_hex(const uint8_t *bytes, size_t size, FILE *out);

#endif
