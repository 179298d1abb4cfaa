/* SPDX-License-Identifier: BSD-3-Clause */

/* From JSON to the bytes of a key or a value. */

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include <rte_byteorder.h>

#include "xdp/base/error.h"
#include "xdp/base/names.h"
#include "xdp/values/address.h"
#include "xdp/values/layout.h"

#define DIGITS "0123456789"
#define HEX_DIGITS DIGITS "abcdefABCDEF"
#define U64_DIGITS_MAX 20
/* Beyond this, a number with a fraction or an exponent has lost digits. */
#define EXACT_REAL_MAX 9007199254740992.0

struct number {
	uint64_t magnitude;
	bool negative;
	bool is_pattern; /* written in hex, and so may set a sign bit */
};

static int parse_field(const struct xdp_field *field, const json_t *value, uint8_t *bytes);

static uint32_t
size_of(const struct xdp_field *field)
{
	return field->bits / 8;
}

static bool
is_compound(const struct xdp_field *field)
{
	return xdp_field_has_members(field) || xdp_field_is_array(field);
}

static bool
consists_of(const char *text, const char *characters)
{
	return *text != '\0' && text[strspn(text, characters)] == '\0';
}

static bool
fits(const struct xdp_field *field, const struct number *number)
{
	bool is_signed = xdp_field_is_signed(field);
	bool either_sign = field->id == 0 || xdp_field_is_enum(field) || is_compound(field);
	bool needs_sign_bit = is_signed && !number->is_pattern && field->bits != 8;

	if (number->magnitude == 0)
		return true;
	if (field->bits == 0 || (number->negative && !is_signed && !either_sign))
		return false;
	if (field->bits > 64)
		return true;
	if (number->negative)
		return number->magnitude <= UINT64_C(1) << (field->bits - 1);
	return number->magnitude >> (field->bits - 1) <= (needs_sign_bit ? 0 : 1);
}

static int
store_number(const struct xdp_field *field, const struct number *number, uint8_t *bytes)
{
	uint64_t value = number->negative ? -number->magnitude : number->magnitude;

	if (number->magnitude != 0 && is_compound(field) && field->bits > 64)
		return xdp_fail(EINVAL,
				"has %u bytes in several parts, so one number cannot set it",
				size_of(field));
	if (!fits(field, number))
		return xdp_fail(ERANGE, "%s%" PRIu64 " does not fit in %" PRIu64 " %s bits",
				number->negative ? "-" : "", number->magnitude, field->bits,
				xdp_field_is_signed(field) ? "signed" : "unsigned");
	if (xdp_field_is_whole_bytes(field)) {
		uint8_t *start = bytes + field->first_bit / 8;

		memset(start, number->negative && value != 0 ? UINT8_MAX : 0, size_of(field));
		memcpy(start, &value, RTE_MIN((size_t)size_of(field), sizeof(value)));
		return 0;
	}
	for (uint64_t i = 0; i < field->bits; i++) {
		uint64_t bit = field->first_bit + i;

		bytes[bit / 8] = (bytes[bit / 8] & ~(1u << bit % 8)) | (value >> i & 1) << bit % 8;
	}
	return 0;
}

static int
read_json_number(const json_t *value, struct number *number)
{
	json_int_t integer =
		json_is_integer(value) ? json_integer_value(value) : json_is_true(value);

	if (json_is_real(value)) {
		double real = json_real_value(value);

		if (real >= EXACT_REAL_MAX || real <= -EXACT_REAL_MAX || real != (json_int_t)real)
			return xdp_fail(EINVAL, "%g is not an exact whole number", real);
		integer = real;
	}
	*number =
		(struct number){integer < 0 ? -(uint64_t)integer : (uint64_t)integer, integer < 0};
	return 0;
}

/* Returns 1 for a number, 0 for other text, or an error. */
static int
read_text_number(const char *text, struct number *number)
{
	const char *digits = text + (*text == '-');

	*number = (struct number){.negative = *text == '-',
				  .is_pattern = strncasecmp(digits, "0x", 2) == 0};
	if (number->is_pattern ? !consists_of(digits + 2, HEX_DIGITS)
			       : !consists_of(digits, DIGITS))
		return 0;
	if (!number->is_pattern && digits[0] == '0' && digits[1] != '\0')
		return xdp_fail(EINVAL,
				"\"%.40s\" could be decimal, octal or hex: "
				"drop the leading zeros, or start with 0x",
				text);
	errno = 0;
	number->magnitude = strtoull(digits, NULL, number->is_pattern ? 16 : 10);
	return errno == 0 ? 1 : xdp_fail(ERANGE, "%.40s does not fit in 64 bits", text);
}

/* "htons(80)" and "htonl(1)", with the results of read_text_number(). */
static int
read_network_number(const char *text, struct number *number)
{
	char width, digits[U64_DIGITS_MAX + 1];
	int length = 0;

	if (sscanf(text, "hton%c(%20[0-9a-fA-FxX])%n", &width, digits, &length) != 2 ||
	    length == 0 || text[length] != '\0' || (width != 's' && width != 'l'))
		return 0;

	int found = read_text_number(digits, number);

	if (found <= 0)
		return found;
	if (number->magnitude > (width == 's' ? UINT16_MAX : UINT32_MAX))
		return xdp_fail(ERANGE, "the number in %s is too large", text);
	number->magnitude = width == 's' ? rte_cpu_to_be_16(number->magnitude)
					 : rte_cpu_to_be_32(number->magnitude);
	number->is_pattern = true;
	return 1;
}

static int
parse_enumerator(const struct xdp_field *field, const char *text, uint8_t *bytes)
{
	struct xdp_names names = {.wanted = text};
	uint64_t value;

	for (uint32_t i = 0; i < btf_vlen(field->type); i++) {
		if (strcmp(xdp_field_enumerator(field, i, &value), text) != 0)
			continue;

		bool negative = xdp_field_is_signed(field) && (int64_t)value < 0;

		return store_number(
			field, &(struct number){negative ? -value : value, negative, true}, bytes);
	}
	for (uint32_t i = 0; i < btf_vlen(field->type); i++)
		xdp_names_add(&names, xdp_field_enumerator(field, i, &value));
	return xdp_fail_unknown(&names, "enumerator");
}

static int
parse_address(const struct xdp_field *field, const char *text, bool want_prefix, uint8_t *bytes)
{
	uint8_t *start = bytes + field->first_bit / 8;
	struct xdp_address address;

	if (xdp_address_parse(text, &address) < 0)
		return xdp_failure();

	uint32_t head = address.is_prefix || want_prefix ? sizeof(address.prefix_length) : 0;
	bool mac_in_u64 = address.size == XDP_MAC_SIZE && head == 0 && field->bits == 64;

	if (!xdp_field_is_whole_bytes(field) ||
	    (head + address.size != size_of(field) && !mac_in_u64))
		return xdp_fail(EINVAL, "has %u bytes, but \"%s\" is %s%s, which takes %u",
				size_of(field), text, xdp_address_kind(address.size),
				head > 0 ? " with a prefix length" : "", head + address.size);
	memcpy(start, &address.prefix_length, head);
	memcpy(start + head, address.bytes, address.size);
	return 0;
}

/* Dumps show no member that is a number in this way, so there "8080" is a number. */
static bool
is_hex_dump(const struct xdp_field *field, const char *text)
{
	if (*field->name != '\0' && !is_compound(field) && field->bits <= 64)
		return false;
	return xdp_field_is_whole_bytes(field) && strlen(text) == (size_t)size_of(field) * 2 &&
	       consists_of(text, HEX_DIGITS);
}

static int
parse_hex_dump(const struct xdp_field *field, const char *text, uint8_t *bytes)
{
	if (!is_compound(field) && field->bits <= 64 && *text != '0' && consists_of(text, DIGITS))
		return xdp_fail(EINVAL,
				"\"%s\" could be a number or bytes in hex: "
				"drop the quotes, or write a list of bytes",
				text);
	for (uint32_t i = 0; i < size_of(field); i++)
		bytes[field->first_bit / 8 + i] =
			strtoul((char[]){text[2 * i], text[2 * i + 1], '\0'}, NULL, 16);
	return 0;
}

static bool
looks_like_address(const char *text)
{
	return strpbrk(text, ".:-") != NULL || strlen(text) == strlen("00 00 00 00 00 00");
}

static int
parse_string(const struct xdp_field *field, const char *text, uint8_t *bytes)
{
	struct number number;

	if (xdp_field_is_text(field) && strlen(text) <= size_of(field)) {
		memset(bytes + field->first_bit / 8, 0, size_of(field));
		memcpy(bytes + field->first_bit / 8, text, strnlen(text, size_of(field)));
		return 0;
	}
	if (xdp_field_is_enum(field) && !isdigit((unsigned char)*text) && *text != '-')
		return parse_enumerator(field, text, bytes);
	if (is_hex_dump(field, text))
		return parse_hex_dump(field, text, bytes);

	int found = read_text_number(text, &number);

	if (found == 0)
		found = read_network_number(text, &number);
	if (found != 0)
		return found < 0 ? found : store_number(field, &number, bytes);
	if (xdp_field_is_text(field) && xdp_address_parse(text, &(struct xdp_address){0}) < 0)
		return xdp_fail(EINVAL, "the text is longer than its %u bytes", size_of(field));
	if (looks_like_address(text))
		return parse_address(field, text, false, bytes);
	return xdp_fail(EINVAL, "\"%.100s\" is not a number, an address or %u bytes in hex", text,
			size_of(field));
}

static int
parse_byte(const json_t *value, uint8_t *byte)
{
	const char *text = json_string_value(value);
	const struct xdp_field field = {.name = "", .bits = 8};

	if (json_is_array(value) || json_is_object(value))
		return xdp_fail(EINVAL, "is %s, not a byte", xdp_json_kind(value));
	if (text != NULL && strncasecmp(text, "0x", 2) != 0 && strlen(text) > 2)
		return xdp_fail(EINVAL, "\"%.40s\" is not a byte such as \"0x0a\" or 10", text);
	return parse_field(&field, value, byte);
}

/* A list gives each element of an array, or each byte of anything. */
static int
parse_list(const struct xdp_field *field, const json_t *list, uint8_t *bytes)
{
	size_t count = json_array_size(list);
	bool elements = xdp_field_is_array(field) && count == xdp_field_count(field);

	if (!elements && (!xdp_field_is_whole_bytes(field) || count != size_of(field))) {
		if (xdp_field_is_array(field))
			return xdp_fail(EINVAL, "has %u elements in %u bytes, but the list has %zu",
					xdp_field_count(field), size_of(field), count);
		return xdp_fail(EINVAL, "has %u bytes, but the list has %zu", size_of(field),
				count);
	}
	for (size_t i = 0; i < count; i++) {
		const json_t *item = json_array_get(list, i);
		struct xdp_field element = elements ? xdp_field_part(field, i) : *field;

		if (elements ? parse_field(&element, item, bytes) < 0
			     : parse_byte(item, &bytes[field->first_bit / 8 + i]) < 0)
			return xdp_fail_in(xdp_failure(), "[%zu]", i);
	}
	return 0;
}

/* As in C, the members of an anonymous member count as members too. */
static bool
find_member(const struct xdp_field *field, const char *name, struct xdp_field *member,
	    struct xdp_names *names)
{
	for (uint32_t i = 0; i < xdp_field_count(field); i++) {
		struct xdp_field part = xdp_field_part(field, i);

		if (*part.name == '\0') {
			if (xdp_field_has_members(&part) && find_member(&part, name, member, names))
				return true;
		} else if (strcmp(part.name, name) == 0) {
			*member = part;
			return true;
		} else if (names != NULL) {
			xdp_names_add(names, part.name);
		}
	}
	return false;
}

/* bpftool shows a section as its name, and a list with an object for each variable. */
static bool
is_section_list(const struct xdp_field *field, const char *name, const json_t *value)
{
	return btf_is_datasec(field->type) && json_is_array(value) &&
	       strcmp(name, xdp_type_name(field->btf, field->type)) == 0;
}

static int
parse_member(const struct xdp_field *field, const char *name, const json_t *value, uint8_t *bytes)
{
	struct xdp_names names = {.wanted = name};
	struct xdp_field member;

	if (*name == XDP_JSON_UNNAMED && json_is_object(value))
		return parse_field(field, value, bytes);
	if (is_section_list(field, name, value)) {
		for (size_t i = 0; i < json_array_size(value); i++)
			if (parse_field(field, json_array_get(value, i), bytes) < 0)
				return xdp_failure();
		return 0;
	}
	if (!find_member(field, name, &member, NULL)) {
		find_member(field, name, &member, &names);
		return xdp_fail_unknown(&names, "member");
	}
	return parse_field(&member, value, bytes) < 0 ? xdp_fail_in(xdp_failure(), "%s", name) : 0;
}

static int
parse_object(const struct xdp_field *field, const json_t *object, uint8_t *bytes)
{
	const char *name;
	json_t *value;

	if (field->id == 0)
		return xdp_fail(EINVAL,
				"has no BTF type, so an object cannot be laid out: "
				"give its %u bytes",
				size_of(field));
	if (!xdp_field_has_members(field))
		return xdp_fail(EINVAL, "is not a structure, so it takes no object");
	json_object_foreach((json_t *)object, name, value)
		if (parse_member(field, name, value, bytes) < 0)
			return xdp_failure();
	return 0;
}

static int
parse_field(const struct xdp_field *field, const json_t *value, uint8_t *bytes)
{
	struct number number;

	if (json_is_string(value))
		return parse_string(field, json_string_value(value), bytes);
	if (json_is_array(value))
		return parse_list(field, value, bytes);
	if (json_is_object(value))
		return parse_object(field, value, bytes);
	if (json_is_null(value))
		return xdp_fail(EINVAL, "null is not a value");
	if (field->id != 0 && btf_is_float(field->type))
		return xdp_fail(EINVAL, "is a floating-point number: give its bytes");
	if (read_json_number(value, &number) < 0)
		return xdp_failure();
	return store_number(field, &number, bytes);
}

int
xdp_layout_parse(const struct xdp_layout *layout, const json_t *value, uint8_t *bytes)
{
	const char *text = json_string_value(value);

	if (layout->is_prefix && text != NULL && looks_like_address(text))
		return parse_address(&layout->whole, text, true, bytes);
	return parse_field(&layout->whole, value, bytes);
}

int
xdp_parse_u32(const json_t *value, uint32_t *number)
{
	const char *text = json_string_value(value);
	struct number read = {0};

	if (text != NULL ? read_text_number(text, &read) <= 0
			 : !json_is_number(value) || read_json_number(value, &read) < 0)
		return xdp_fail(EINVAL, "is %s, not a whole number", xdp_json_kind(value));
	if (read.negative || read.magnitude > UINT32_MAX)
		return xdp_fail(ERANGE, "is not from 0 to %" PRIu32, UINT32_MAX);
	*number = read.magnitude;
	return 0;
}
