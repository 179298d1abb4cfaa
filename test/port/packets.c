/* SPDX-License-Identifier: BSD-3-Clause */

#include "port/packets.h"

#include <arpa/inet.h>
#include <string.h>

#include "support/check.h"

static void
put16(uint8_t *at, uint32_t value)
{
	at[0] = value >> 8;
	at[1] = value;
}

/* Byte by byte, so that it shares nothing with the code under test. */
static uint32_t
add_bytes(uint32_t sum, const uint8_t *bytes, uint32_t length)
{
	for (uint32_t i = 0; i < length; i++)
		sum += i % 2 == 0 ? bytes[i] << 8 : bytes[i];
	return sum;
}

static uint32_t
checksum_of(uint32_t sum)
{
	return UINT16_MAX - sum % UINT16_MAX;
}

struct packet_layout
packet_make(struct frame *frame, struct packet packet)
{
	const bool is_ipv6 = strchr(packet.source, ':') != NULL;
	const int family = is_ipv6 ? AF_INET6 : AF_INET;
	const uint32_t address = is_ipv6 ? 16 : 4;
	const bool is_tcp = packet.protocol == IPPROTO_TCP;
	struct packet_layout at = {.l3 = packet.tagged ? 18 : 14};

	at.l4 = at.l3 + (is_ipv6 ? 40 : 20) + (packet.options ? 8 : 0);
	at.checksum = at.l4 + (is_tcp ? 16 : 6);
	at.end = at.l4 + (is_tcp ? 20 : 8) + packet.payload;
	frame_make(frame, (struct script){packet.source_port},
		   at.end > FRAME_MIN ? at.end : FRAME_MIN);

	uint8_t *ip = &frame->bytes[at.l3], *l4 = &frame->bytes[at.l4];
	uint8_t *addresses = ip + (is_ipv6 ? 8 : 12);

	memset(ip, 0, at.end - packet.payload - at.l3);
	put16(&frame->bytes[12], 0x8100);
	put16(ip - 2, is_ipv6 ? 0x86dd : 0x0800);
	assert_int_equal(inet_pton(family, packet.source, addresses), 1);
	assert_int_equal(inet_pton(family, packet.destination, addresses + address), 1);
	if (is_ipv6) {
		ip[0] = 0x60;
		put16(ip + 4, at.end - at.l3 - 40);
		ip[6] = packet.options ? IPPROTO_DSTOPTS : packet.protocol;
		ip[40] = packet.protocol;
	} else {
		ip[0] = 0x40 | (at.l4 - at.l3) / 4;
		put16(ip + 2, at.end - at.l3);
		put16(ip + 6, packet.fragment ? 0x2000 : 0);
		ip[9] = packet.protocol;
		put16(ip + 10, checksum_of(add_bytes(0, ip, at.l4 - at.l3)));
	}
	put16(l4, packet.source_port);
	put16(l4 + 2, packet.destination_port);
	put16(l4 + (is_tcp ? 12 : 4), is_tcp ? 0x5002 : at.end - at.l4);

	uint32_t sum = add_bytes(packet.protocol + at.end - at.l4, addresses, 2 * address);

	put16(&frame->bytes[at.checksum], checksum_of(add_bytes(sum, l4, at.end - at.l4)));
	return at;
}
