/* SPDX-License-Identifier: BSD-3-Clause */

#include "xdp/values/address.h"

#include <arpa/inet.h>
#include <ctype.h>
#include <errno.h>
#include <stdlib.h>
#include <stdio.h>
#include <string.h>

#include "xdp/base/error.h"

#define TEXT_MAX 96
#define DIGITS "0123456789"
#define HEX_DIGITS DIGITS "abcdefABCDEF"
#define PADDED_IPV4_LENGTH 15

/* Reads `count` numbers of 1 to `width` digits, with `separator` between them. */
static bool
split(const char *text, char separator, unsigned int count, unsigned int width, int base,
      unsigned long *numbers)
{
	for (unsigned int i = 0; i < count; i++) {
		size_t length = strspn(text, base == 10 ? DIGITS : HEX_DIGITS);

		if (length == 0 || length > width ||
		    text[length] != (i + 1 < count ? separator : '\0'))
			return false;
		numbers[i] = strtoul(text, NULL, base);
		text += length + 1;
	}
	return true;
}

static bool
parse_ipv4(const char *text, uint8_t *bytes)
{
	unsigned long numbers[XDP_IPV4_SIZE];

	if (!split(text, '.', XDP_IPV4_SIZE, 3, 10, numbers))
		return false;
	for (unsigned int i = 0; i < XDP_IPV4_SIZE; i++) {
		if (numbers[i] > UINT8_MAX)
			return false;
		bytes[i] = numbers[i];
	}
	return true;
}

/* To some programs 010.0.0.1 is 8.0.0.1. Where every part is padded, that is plainly not meant. */
static bool
could_be_octal(const char *text)
{
	if (strlen(text) == PADDED_IPV4_LENGTH)
		return false;
	for (const char *part = text; part != NULL; part = strchr(part, '.')) {
		part += *part == '.';
		if (*part == '0' && strtoul(part, NULL, 10) > 7)
			return true;
	}
	return false;
}

static bool
parse_mac(const char *text, uint8_t *bytes)
{
	unsigned long numbers[XDP_MAC_SIZE];

	for (const char *separator = ":-. "; *separator != '\0'; separator++) {
		bool pairs = split(text, *separator, XDP_MAC_SIZE / 2, 4, 16, numbers) &&
			     strlen(text) == strlen("0000.0000.0000");

		if (!pairs && !split(text, *separator, XDP_MAC_SIZE, 2, 16, numbers))
			continue;
		for (unsigned int i = 0; i < XDP_MAC_SIZE; i++)
			bytes[i] = pairs ? numbers[i / 2] >> (i % 2 == 0 ? 8 : 0) : numbers[i];
		return true;
	}
	return false;
}

static bool
parse_ipv6(char *text, uint8_t *bytes)
{
	size_t length = strlen(text);

	if (text[0] == '[' && text[length - 1] == ']') {
		text[length - 1] = '\0';
		text++;
	}
	/* A zone is no part of the address. */
	text[strcspn(text, "%")] = '\0';
	return inet_pton(AF_INET6, text, bytes) == 1;
}

static bool
parse_prefix_length(const char *text, struct xdp_address *address)
{
	unsigned long length;
	uint32_t mask;

	if (address->size == XDP_IPV4_SIZE && parse_ipv4(text, (uint8_t *)&mask)) {
		uint32_t host_bits = ~ntohl(mask);

		address->prefix_length = __builtin_popcount(mask);
		return (host_bits & (host_bits + 1)) == 0;
	}
	if (!split(text, '\0', 1, 3, 10, &length) || length > address->prefix_length)
		return false;
	address->prefix_length = length;
	return true;
}

int
xdp_address_parse(const char *text, struct xdp_address *address)
{
	char copy[TEXT_MAX] = "";
	const char *start = text + strspn(text, " \t");
	size_t length = strlen(start);

	while (length > 0 && isspace((unsigned char)start[length - 1]))
		length--;
	if (length < sizeof(copy))
		snprintf(copy, sizeof(copy), "%.*s", (int)length, start);

	char *slash = strchr(copy, '/');

	*address = (struct xdp_address){.is_prefix = slash != NULL};
	if (slash != NULL)
		*slash = '\0';
	if (parse_ipv4(copy, address->bytes))
		address->size = XDP_IPV4_SIZE;
	else if (parse_mac(copy, address->bytes))
		address->size = XDP_MAC_SIZE;
	else if (parse_ipv6(copy, address->bytes))
		address->size = XDP_IPV6_SIZE;
	else
		return xdp_fail(EINVAL, "\"%.100s\" is not an IPv4, IPv6 or MAC address", text);
	if (address->size == XDP_IPV4_SIZE && could_be_octal(copy))
		return xdp_fail(EINVAL, "\"%s\" could be decimal or octal: drop the leading zeros",
				copy);
	address->prefix_length = address->size * 8;
	if (slash != NULL && !parse_prefix_length(slash + 1, address))
		return xdp_fail(EINVAL, "the prefix length in \"%.100s\" is not from 0 to %u", text,
				address->size * 8);
	return 0;
}

const char *
xdp_address_kind(uint32_t size)
{
	if (size == XDP_MAC_SIZE)
		return "a MAC address";
	return size == XDP_IPV4_SIZE ? "an IPv4 address" : "an IPv6 address";
}
