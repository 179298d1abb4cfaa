/* SPDX-License-Identifier: BSD-3-Clause */

/* Helpers on strings and on pointers of unknown origin. Foreign memory is never read. */

#include <errno.h>
#include <string.h>

#include "xdp/helpers/calls.h"
#include "xdp/helpers/format.h"
#include "xdp/vm/checks.h"

XDP_HELPER(xdp_probe_read)
{
	uint32_t size = r2;

	if (size == 0)
		return 0;
	if (!xdp_run_owns(xdp_pointer(r4), r3, size, false)) {
		memset(xdp_pointer(r1), 0, size);
		return -EFAULT;
	}
	memmove(xdp_pointer(r1), xdp_pointer(r3), size);
	return 0;
}

XDP_HELPER(xdp_probe_read_str)
{
	uint32_t size = r2;
	int result = size == 0 ? 0 : xdp_copy_string(xdp_pointer(r1), size, r3);

	if (result < 0)
		memset(xdp_pointer(r1), 0, size);
	return result;
}

XDP_HELPER(xdp_strncmp)
{
	const uint8_t *left = xdp_pointer(r1), *right = xdp_pointer(r3);
	struct xdp_run *run = xdp_pointer(r4);
	uint32_t readable = xdp_run_readable(run, r3, r2);

	for (uint32_t i = 0; i < (uint32_t)r2; i++) {
		if (i == readable) {
			run->fault = XDP_FAULT_CHECK;
			break;
		}
		if (left[i] != right[i])
			return left[i] < right[i] ? -1 : 1;
		if (left[i] == '\0')
			break;
	}
	return 0;
}

XDP_HELPER(xdp_snprintf)
{
	struct xdp_format format = {r3, XDP_TEXT_SIZE, xdp_pointer(r4), r5};
	int length = xdp_format(xdp_pointer(r1), (uint32_t)r2, &format);

	return length < 0 ? length : length + 1;
}

static unsigned int
digit_value(char c)
{
	if (c >= '0' && c <= '9')
		return c - '0';
	return (c | 0x20) >= 'a' && (c | 0x20) <= 'f' ? (c | 0x20) - 'a' + 10 : UINT8_MAX;
}

/* Returns how many bytes the number takes, with the blanks before it. */
static int
parse_number(const char *text, uint32_t size, uint64_t base, uint64_t *magnitude, bool *negative)
{
	uint32_t at = 0;

	if (base != 0 && base != 8 && base != 10 && base != 16)
		return -EINVAL;
	while (at < size && (text[at] == ' ' || (text[at] >= '\t' && text[at] <= '\r')))
		at++;
	*negative = at < size && text[at] == '-';
	at += *negative;

	bool zero = at < size && text[at] == '0';
	bool prefix = zero && at + 1 < size && (text[at + 1] | 0x20) == 'x';

	if (base == 0)
		base = prefix && at + 2 < size && digit_value(text[at + 2]) < 16 ? 16
		       : zero							 ? 8
										 : 10;
	if (base == 16 && prefix)
		at += 2;

	uint32_t first = at;

	for (*magnitude = 0; at < size && digit_value(text[at]) < base; at++)
		if (__builtin_mul_overflow(*magnitude, base, magnitude) ||
		    __builtin_add_overflow(*magnitude, digit_value(text[at]), magnitude))
			return -ERANGE;
	return at == first ? -EINVAL : (int)at;
}

static int
convert_number(const char *text, uint32_t size, uint64_t base, void *out, bool is_signed)
{
	uint64_t value = 0;
	bool negative = false;
	int result = parse_number(text, size, base, &value, &negative);

	if (result > 0 && negative && !is_signed)
		result = -EINVAL;
	if (result > 0 && is_signed && value > (uint64_t)INT64_MAX + negative)
		result = -ERANGE;
	value = result < 0 ? 0 : negative ? -value : value;
	memcpy(out, &value, sizeof(value));
	return result;
}

XDP_HELPER(xdp_strtol)
{
	return convert_number(xdp_pointer(r1), r2, r3, xdp_pointer(r4), true);
}

XDP_HELPER(xdp_strtoul)
{
	return convert_number(xdp_pointer(r1), r2, r3, xdp_pointer(r4), false);
}
