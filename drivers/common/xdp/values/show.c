/* SPDX-License-Identifier: BSD-3-Clause */

/* From the bytes of a key or a value to JSON. */

#include <arpa/inet.h>
#include <ctype.h>
#include <inttypes.h>
#include <string.h>

#include "xdp/values/address.h"
#include "xdp/values/layout.h"

/* Longer runs of plain bytes are shown as one string. */
#define BYTE_LIST_MAX 64
#define TEXT_MAX 1024

/* Sums are kept in two parts, as 32-bit machines have no integer of more than 64 bits. */
#define BILLION 1000000000

/* Several values are shown as their sum. */
struct values {
	const uint8_t *bytes;
	unsigned int count;
	size_t stride;
};

static void show_field(const struct xdp_field *field, const struct values *values, FILE *out);

void
xdp_show_hex(const uint8_t *bytes, size_t size, FILE *out)
{
	static const char digits[] = "0123456789abcdef";

	for (size_t i = 0; i < size; i++) {
		putc_unlocked(digits[bytes[i] >> 4], out);
		putc_unlocked(digits[bytes[i] & 0xf], out);
	}
}

static void
show_bytes(const uint8_t *bytes, size_t size, FILE *out)
{
	if (size > BYTE_LIST_MAX) {
		putc('"', out);
		xdp_show_hex(bytes, size, out);
		putc('"', out);
		return;
	}
	putc('[', out);
	for (size_t i = 0; i < size; i++)
		fprintf(out, "%s\"0x%02x\"", i > 0 ? ", " : "", bytes[i]);
	putc(']', out);
}

/* Leaves the string open, for a prefix length. */
static void
open_address(const uint8_t *bytes, uint32_t size, FILE *out)
{
	char text[INET6_ADDRSTRLEN];

	if (size == XDP_MAC_SIZE)
		fprintf(out, "\"%02x:%02x:%02x:%02x:%02x:%02x", bytes[0], bytes[1], bytes[2],
			bytes[3], bytes[4], bytes[5]);
	else
		fprintf(out, "\"%s",
			inet_ntop(size == XDP_IPV4_SIZE ? AF_INET : AF_INET6, bytes, text,
				  sizeof(text)));
}

/* Whether the type, or a typedef on the way to it, has that name. */
static bool
is_called(const struct xdp_field *field, const char *name)
{
	const struct btf_type *type = btf__type_by_id(field->btf, field->id);

	for (; type != field->type; type = btf__type_by_id(field->btf, type->type))
		if (btf_is_typedef(type) && strcmp(xdp_type_name(field->btf, type), name) == 0)
			return true;
	return strcmp(xdp_type_name(field->btf, type), name) == 0;
}

static bool
is_array_of(const struct xdp_field *field, const char *name)
{
	if (!xdp_field_is_array(field))
		return false;

	struct xdp_field element = xdp_field_part(field, 0);

	return is_called(&element, name);
}

static bool
is_address(const struct xdp_field *field)
{
	if (!xdp_field_is_whole_bytes(field))
		return false;
	switch (field->bits / 8) {
	case XDP_IPV4_SIZE:
		return is_called(field, "__be32") || is_called(field, "in_addr");
	case XDP_MAC_SIZE:
		return is_array_of(field, "unsigned char") && !xdp_field_is_text(field);
	case XDP_IPV6_SIZE:
		return is_called(field, "in6_addr") || is_array_of(field, "__be32");
	default:
		return false;
	}
}

/* Only text that is padded with zeros reads back the same. */
static bool
show_text(const uint8_t *bytes, size_t size, FILE *out)
{
	size_t length = strnlen((const char *)bytes, size);
	char text[TEXT_MAX];

	if (length >= sizeof(text))
		return false;
	for (size_t i = 0; i < size; i++)
		if (i < length ? bytes[i] < ' ' || bytes[i] > '~' : bytes[i] != 0)
			return false;
	memcpy(text, bytes, length);
	text[length] = '\0';
	xdp_json_print_text(out, text);
	return true;
}

static uint64_t
read_number(const struct xdp_field *field, const uint8_t *bytes)
{
	uint64_t value = 0;

	if (xdp_field_is_whole_bytes(field))
		memcpy(&value, bytes + field->first_bit / 8, field->bits / 8);
	else
		for (uint64_t i = 0, bit = field->first_bit; i < field->bits; i++, bit++)
			value |= (uint64_t)(bytes[bit / 8] >> bit % 8 & 1) << i;
	if (xdp_field_is_signed(field) && field->bits > 0 && value >> (field->bits - 1) != 0)
		value |= UINT64_MAX << (field->bits - 1);
	return value;
}

static const char *
enumerator_name(const struct xdp_field *field, uint64_t value)
{
	for (uint32_t i = 0; xdp_field_is_enum(field) && i < btf_vlen(field->type); i++) {
		uint64_t candidate;
		const char *name = xdp_field_enumerator(field, i, &candidate);

		if (candidate == value)
			return name;
	}
	return NULL;
}

static void
show_number(const struct xdp_field *field, const uint8_t *bytes, FILE *out)
{
	uint64_t value = read_number(field, bytes);
	const char *name = enumerator_name(field, value);

	if (name != NULL)
		xdp_json_print_text(out, name);
	else if (field->bits == 16 && is_called(field, "__be16") && value != 0)
		fprintf(out, "\"htons(%u)\"", ntohs(value));
	else if (btf_is_int(field->type) && (btf_int_encoding(field->type) & BTF_INT_BOOL) &&
		 value <= 1)
		fputs(value != 0 ? "true" : "false", out);
	else if (xdp_field_is_signed(field))
		fprintf(out, "%" PRId64, (int64_t)value);
	else
		fprintf(out, "%" PRIu64, value);
}

static void
show_members(const struct xdp_field *field, const struct values *values, bool *first, FILE *out)
{
	for (uint32_t i = 0; i < xdp_field_count(field); i++) {
		struct xdp_field member = xdp_field_part(field, i);

		if (*member.name == '\0' && xdp_field_has_members(&member))
			show_members(&member, values, first, out);
		if (*member.name == '\0' || member.bits == 0)
			continue;
		fputs(*first ? "" : ", ", out);
		*first = false;
		xdp_json_print_text(out, member.name);
		fputs(": ", out);
		show_field(&member, values, out);
	}
}

static void
show_elements(const struct xdp_field *field, const struct values *values, FILE *out)
{
	putc('[', out);
	for (uint32_t i = 0; i < xdp_field_count(field); i++) {
		struct xdp_field element = xdp_field_part(field, i);

		fputs(i > 0 ? ", " : "", out);
		show_field(&element, values, out);
	}
	putc(']', out);
}

static void
show_sum(const struct xdp_field *field, const struct values *values, FILE *out)
{
	bool is_signed = xdp_field_is_signed(field);
	int64_t high = 0, low = 0;

	for (unsigned int i = 0; i < values->count; i++) {
		uint64_t number = read_number(field, values->bytes + i * values->stride);

		high += is_signed ? (int64_t)number / BILLION : (int64_t)(number / BILLION);
		low += is_signed ? (int64_t)number % BILLION : (int64_t)(number % BILLION);
	}
	high += low / BILLION;
	low %= BILLION;
	/* The two parts must have one sign. */
	if (high != 0 && low != 0 && (high < 0) != (low < 0)) {
		low += high < 0 ? -BILLION : BILLION;
		high += high < 0 ? 1 : -1;
	}
	if (high != 0)
		fprintf(out, "%" PRId64 "%09" PRId64, high, low < 0 ? -low : low);
	else
		fprintf(out, "%" PRId64, low);
}

static bool
can_be_added(const struct xdp_field *field)
{
	return btf_is_int(field->type) && field->bits <= 64 &&
	       !(btf_int_encoding(field->type) & BTF_INT_BOOL) && !is_called(field, "__be16") &&
	       !is_called(field, "__be32") && !is_called(field, "__be64");
}

/* A NULL `other` stands for zeros. */
static bool
is_equal(const struct xdp_field *field, const uint8_t *bytes, const uint8_t *other)
{
	if (!xdp_field_is_whole_bytes(field))
		return read_number(field, bytes) == (other != NULL ? read_number(field, other) : 0);
	for (size_t i = field->first_bit / 8; i < (field->first_bit + field->bits) / 8; i++)
		if (bytes[i] != (other != NULL ? other[i] : 0))
			return false;
	return true;
}

/* What is no number has a sum only if all that are not zero agree. */
static void
show_agreed(const struct xdp_field *field, const struct values *values, FILE *out)
{
	const uint8_t *agreed = values->bytes;

	for (unsigned int i = 1; i < values->count; i++) {
		const uint8_t *bytes = values->bytes + i * values->stride;

		if (is_equal(field, agreed, NULL)) {
			agreed = bytes;
		} else if (!is_equal(field, bytes, NULL) && !is_equal(field, bytes, agreed)) {
			fputs("null", out);
			return;
		}
	}
	show_field(field, &(struct values){agreed, 1}, out);
}

static bool
is_shown_in_parts(const struct xdp_field *field)
{
	return (xdp_field_has_members(field) || xdp_field_is_array(field)) && !is_address(field) &&
	       !xdp_field_is_text(field);
}

static void
show_field(const struct xdp_field *field, const struct values *values, FILE *out)
{
	const uint8_t *start = values->bytes + field->first_bit / 8;
	size_t size = field->bits / 8;
	bool first = true;

	if (values->count > 1 && !is_shown_in_parts(field)) {
		(can_be_added(field) ? show_sum : show_agreed)(field, values, out);
	} else if (is_address(field)) {
		open_address(start, size, out);
		putc('"', out);
	} else if (xdp_field_has_members(field)) {
		putc('{', out);
		show_members(field, values, &first, out);
		putc('}', out);
	} else if (xdp_field_is_array(field)) {
		if (!xdp_field_is_text(field) || !show_text(start, size, out))
			show_elements(field, values, out);
	} else if (field->bits > 64 || btf_is_float(field->type)) {
		show_bytes(start, size, out);
	} else {
		show_number(field, values->bytes, out);
	}
}

/* A key with more parts than a length and an address is something else. */
static bool
show_prefix(const struct xdp_field *key, const uint8_t *bytes, FILE *out)
{
	uint32_t length, size = key->bits / 8 - sizeof(length);

	if ((size != XDP_IPV4_SIZE && size != XDP_IPV6_SIZE) ||
	    (xdp_field_has_members(key) && xdp_field_count(key) > 2))
		return false;
	memcpy(&length, bytes, sizeof(length));
	if (length > size * 8)
		return false;
	open_address(bytes + sizeof(length), size, out);
	fprintf(out, "/%u\"", length);
	return true;
}

static bool
padding_is_clear(const struct xdp_layout *layout, const uint8_t *bytes)
{
	for (size_t i = 0; i < layout->whole.bits / 8; i++)
		if (bytes[i] & ~layout->covered[i])
			return false;
	return true;
}

void
xdp_layout_show(const struct xdp_layout *layout, const uint8_t *bytes, FILE *out)
{
	if (layout->is_prefix && show_prefix(&layout->whole, bytes, out))
		return;
	if (layout->covered != NULL && padding_is_clear(layout, bytes))
		show_field(&layout->whole, &(struct values){bytes, 1}, out);
	else if (layout->is_index)
		fprintf(out, "%" PRIu64, read_number(&layout->whole, bytes));
	else
		show_bytes(bytes, layout->whole.bits / 8, out);
}

/* Without BTF, a value is taken for unsigned words of the largest size that divides it. */
void
xdp_layout_show_sum(const struct xdp_layout *layout, const uint8_t *values, unsigned int count,
		    size_t stride, FILE *out)
{
	const struct values all = {values, count, stride};
	struct xdp_field word = {.name = "", .bits = 64};

	if (layout->covered != NULL) {
		show_field(&layout->whole, &all, out);
		return;
	}
	while (layout->whole.bits % word.bits != 0)
		word.bits /= 2;

	bool is_list = word.bits < layout->whole.bits;

	fputs(is_list ? "[" : "", out);
	for (; word.first_bit < layout->whole.bits; word.first_bit += word.bits) {
		fputs(word.first_bit > 0 ? ", " : "", out);
		show_sum(&word, &all, out);
	}
	fputs(is_list ? "]" : "", out);
}
