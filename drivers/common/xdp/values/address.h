/* SPDX-License-Identifier: BSD-3-Clause */

/* IPv4, IPv6 and MAC addresses and prefixes, in the ways that people write them. */

#ifndef XDP_VALUES_ADDRESS_H
#define XDP_VALUES_ADDRESS_H

#include <stdbool.h>
#include <stdint.h>

#define XDP_IPV4_SIZE 4
#define XDP_MAC_SIZE 6
#define XDP_IPV6_SIZE 16

struct xdp_address {
	uint8_t bytes[XDP_IPV6_SIZE];
	uint32_t size;
	uint32_t prefix_length; /* every bit, unless it is a prefix */
	bool is_prefix;
};

int xdp_address_parse(const char *text, struct xdp_address *address);

/* "an IPv4 address" */
const char *xdp_address_kind(uint32_t size);

#endif
