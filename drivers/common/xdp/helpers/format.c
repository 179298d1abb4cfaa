/* SPDX-License-Identifier: BSD-3-Clause */

#include "xdp/helpers/format.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "xdp/helpers/calls.h"
#include "xdp/vm/checks.h"

struct output {
	char *text;
	size_t size;
	size_t length; /* as if there were room */
};

struct field {
	bool left;
	char pad;
	char sign; /* before a number that is not negative, or 0 */
	uint32_t width;
};

int
xdp_copy_string(char *out, size_t size, uint64_t address)
{
	uint32_t readable = xdp_run_readable(xdp_current_run(), address, size - 1);
	size_t length = 0;

	for (; length < size - 1; length++) {
		if (length == readable)
			return -EFAULT;
		out[length] = *(const char *)xdp_pointer(address + length);
		if (out[length] == '\0')
			break;
	}
	out[length] = '\0';
	return length + 1;
}

static void
put_repeated(struct output *out, char c, size_t count)
{
	if (out->length < out->size)
		memset(out->text + out->length, c, RTE_MIN(count, out->size - out->length));
	out->length += count;
}

static void
put_field(struct output *out, const struct field *field, const char *text, size_t length)
{
	size_t padding = field->width - RTE_MIN(length, (size_t)field->width);

	if (!field->left)
		put_repeated(out, field->pad, padding);
	for (size_t i = 0; i < length; i++)
		put_repeated(out, text[i], 1);
	if (field->left)
		put_repeated(out, ' ', padding);
}

static void
put_text(struct output *out, struct field field, const char *text, size_t length)
{
	field.pad = ' ';
	put_field(out, &field, text, length);
}

static void
put_number(struct output *out, struct field field, char conversion, uint64_t value)
{
	bool is_signed = conversion == 'd' || conversion == 'i';
	char text[sizeof("-18446744073709551615")];
	const char *digits = conversion == 'x'	 ? "%" PRIx64
			     : conversion == 'X' ? "%" PRIX64
						 : "%" PRIu64;
	size_t length = 0;

	if (is_signed && (int64_t)value < 0) {
		field.sign = '-';
		value = -value;
	}
	if (is_signed && field.sign != 0)
		text[length++] = field.sign;
	/* Zeros go between the sign and the digits. */
	if (length > 0 && field.pad == '0' && field.width > 0) {
		put_repeated(out, text[--length], 1);
		field.width--;
	}
	length += snprintf(text + length, sizeof(text) - length, digits, value);
	put_field(out, &field, text, length);
}

/* %pI4 and %pI6, or with `packed` %pi4 and %pi6. They take no width. Foreign memory reads as zeros.
 */
static void
put_address(struct output *out, bool packed, bool ipv6, uint64_t address)
{
	char text[sizeof("0000:0000:0000:0000:0000:0000:0000:0000")] = "";
	uint8_t bytes[16] = {0};
	size_t size = ipv6 ? 16 : 4, length = 0;

	if (xdp_run_owns(xdp_current_run(), address, size, false))
		memcpy(bytes, xdp_pointer(address), size);
	for (size_t i = 0; i < size; i++) {
		if (i > 0 && (!ipv6 || (!packed && i % 2 == 0)))
			text[length++] = ipv6 ? ':' : '.';
		length += snprintf(text + length, sizeof(text) - length,
				   ipv6	    ? "%02x"
				   : packed ? "%03u"
					    : "%u",
				   bytes[i]);
	}
	put_text(out, (struct field){0}, text, length);
}

static void
put_string(struct output *out, struct field field, uint64_t address)
{
	char text[XDP_TEXT_SIZE / 2];
	int size = xdp_copy_string(text, sizeof(text), address);

	put_text(out, field, text, size < 0 ? 0 : size - 1);
}

static bool
is_one_of(char c, const char *set)
{
	return c != '\0' && strchr(set, c) != NULL;
}

/* The kernel's own printf would take a letter or digit here as part of the conversion. */
static bool
ends_conversion(char c)
{
	return !(c >= '0' && c <= '9') && !((c | 0x20) >= 'a' && (c | 0x20) <= 'z');
}

static const char *
parse_field(const char *at, struct field *field)
{
	*field = (struct field){.pad = ' '};
	for (; is_one_of(*at, "0+- "); at++) {
		if (*at == '0')
			field->pad = '0';
		else if (*at == '-')
			field->left = true;
		else if (field->sign != '+')
			field->sign = *at;
	}
	for (; *at >= '0' && *at <= '9'; at++)
		field->width = RTE_MIN(field->width * 10 + (*at - '0'), (uint32_t)UINT16_MAX);
	return at;
}

/* These return where the format goes on, or NULL for a conversion that the kernel refuses. */

static const char *
convert_pointer(struct output *out, struct field field, const char *at, uint64_t value)
{
	if (is_one_of(at[0], "iI") && is_one_of(at[1], "46")) {
		put_address(out, at[0] == 'i', at[1] == '6', value);
		for (at += 2; !ends_conversion(*at);)
			at++;
		return at;
	}
	if (is_one_of(at[0], "ku") && at[1] == 's' && ends_conversion(at[2])) {
		put_string(out, field, value);
		return at + 2;
	}
	if (!ends_conversion(*at) && !is_one_of(*at++, "KxsSB"))
		return NULL;
	if (field.width == 0)
		field = (struct field){.pad = '0', .width = 2 * sizeof(value)};
	put_number(out, field, 'x', value);
	return at;
}

static const char *
convert(struct output *out, const char *at, uint64_t value)
{
	struct field field;

	at = parse_field(at, &field);
	if (*at == 'p')
		return convert_pointer(out, field, at + 1, value);
	if (*at == 's' && ends_conversion(at[1])) {
		put_string(out, field, value);
		return at + 1;
	}
	if (*at == 'c') {
		put_text(out, field, &(char){value}, 1);
		return at + 1;
	}
	if (*at == 'l')
		at += at[1] == 'l' ? 2 : 1;
	else
		value = is_one_of(*at, "di") ? (uint64_t)(int32_t)value : (uint32_t)value;
	if (!is_one_of(*at, "diuxX"))
		return NULL;
	put_number(out, field, *at, value);
	return at + 1;
}

static bool
is_control(char c)
{
	return ((uint8_t)c < ' ' && !is_one_of(c, "\t\n\v\f\r")) || c == 0x7f;
}

int
xdp_format(char *text, size_t size, const struct xdp_format *format)
{
	struct output out = {.text = text, .size = size};
	uint64_t values[XDP_FORMAT_VALUES_MAX];
	uint32_t used = 0;
	char copy[XDP_TEXT_SIZE + 1];
	size_t limit = RTE_MIN((size_t)format->size, sizeof(copy) - 1);
	/* The arguments may lie in a map that another CPU changes, so work on copies. */
	int copied = xdp_copy_string(copy, limit + 1, format->address);

	if (copied < 0 || (size_t)copied > limit || format->values_size % sizeof(*values) != 0 ||
	    format->values_size > sizeof(values))
		return -EINVAL;
	if (format->values_size > 0)
		memcpy(values, format->values, format->values_size);
	for (const char *at = copy; *at != '\0';) {
		if (is_control(*at))
			return -EINVAL;
		if (*at != '%' || *++at == '%') {
			put_repeated(&out, *at++, 1);
			continue;
		}
		if (used == format->values_size / sizeof(*values))
			return -EINVAL;
		at = convert(&out, at, values[used++]);
		if (at == NULL)
			return -EINVAL;
	}
	if (size > 0)
		text[RTE_MIN(out.length, size - 1)] = '\0';
	return out.length;
}
