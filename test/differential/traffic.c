/* SPDX-License-Identifier: BSD-3-Clause */

#include "traffic.h"

#include <netinet/in.h>

#include <rte_ether.h>

#include "support/check.h"

struct builder {
	uint64_t *seed;
	uint8_t *frame;
	uint32_t length;
};

static void put_ip(struct builder *b, bool ipv6, bool quoted);

static uint32_t
below(struct builder *b, uint32_t limit)
{
	return (test_random(b->seed) >> 32) % limit;
}

static bool
one_in(struct builder *b, uint32_t odds)
{
	return below(b, odds) == 0;
}

static void
set(struct builder *b, uint32_t at, uint64_t value, unsigned int size)
{
	while (size-- > 0)
		b->frame[at++] = value >> 8 * size;
}

static void
put(struct builder *b, uint64_t value, unsigned int size)
{
	set(b, b->length, value, size);
	b->length += size;
}

static void
put_random(struct builder *b, uint32_t size)
{
	while (size-- > 0)
		put(b, below(b, 256), 1);
}

static void
put_mac(struct builder *b)
{
	put(b, UINT64_C(0x020000000001) + below(b, 4), 6);
}

static void
put_address(struct builder *b, bool ipv6)
{
	if (ipv6)
		put(b, UINT64_C(0x20010db8) << 32, 8);
	put(b, (ipv6 ? 1 : 0x0a000001) + below(b, 4), ipv6 ? 8 : 4);
}

static void
put_ports(struct builder *b)
{
	static const uint16_t ports[] = {53, 80, 443, 1234};

	put(b, one_in(b, 2) ? ports[below(b, RTE_DIM(ports))] : 40000 + below(b, 16), 2);
	put(b, ports[below(b, RTE_DIM(ports))], 2);
}

static void
put_payload(struct builder *b)
{
	put_random(b, one_in(b, 8) ? below(b, 1250) : below(b, 64));
}

static void
put_tcp(struct builder *b)
{
	static const uint8_t flags[] = {0x02, 0x02, 0x10, 0x10, 0x12, 0x18, 0x11, 0x04};
	bool options = one_in(b, 2);

	put_ports(b);
	put_random(b, 8);
	put(b, options ? 0xa0 : 0x50, 1);
	put(b, flags[below(b, RTE_DIM(flags))], 1);
	put(b, UINT64_C(0xffff) << 32, 6);
	if (options) {
		put(b, 0x02040000 + 500 + below(b, 1000), 4); /* MSS */
		put(b, 0x0402080a, 4);			      /* SACK permitted, timestamps */
		put_random(b, 8);
		put(b, 0x01030307, 4); /* window scale */
	}
	put_payload(b);
}

static void
put_udp(struct builder *b)
{
	uint32_t start = b->length;

	put_ports(b);
	put(b, 0, 4);
	put_payload(b);
	set(b, start + 4, b->length - start, 2);
}

static void
put_icmp(struct builder *b, bool ipv6, bool quoted)
{
	switch (below(b, quoted ? 3 : 4)) {
	case 0: /* echo request */
	case 1: /* echo reply */
		put(b, (one_in(b, 2) ? ipv6 ? 128 : 8 : ipv6 ? 129 : 0) << 8, 2);
		put(b, 0, 2);
		put_random(b, 4 + 56);
		break;
	case 2: /* neighbour solicitation or advertisement */
		put(b, (uint64_t)(135 + below(b, 2)) << 56, 8);
		put_address(b, true);
		break;
	default: /* too big */
		put(b, (uint64_t)(ipv6 ? 0x0200 : 0x0304) << 48 | 1400, 8);
		put_ip(b, ipv6, true);
	}
}

/* Returns where the checksum goes, or 0. */
static uint32_t
put_transport(struct builder *b, uint8_t protocol, bool quoted)
{
	uint32_t start = b->length;

	switch (protocol) {
	case IPPROTO_TCP:
		put_tcp(b);
		return start + 16;
	case IPPROTO_UDP:
		put_udp(b);
		return start + 6;
	case IPPROTO_ICMP:
	case IPPROTO_ICMPV6:
		put_icmp(b, protocol == IPPROTO_ICMPV6, quoted);
		return start + 2;
	case IPPROTO_IPIP:
	case IPPROTO_IPV6:
		put_ip(b, protocol == IPPROTO_IPV6, true);
		return 0;
	default:
		put_payload(b);
		return 0;
	}
}

static void
set_checksum(struct builder *b, uint32_t at, uint32_t start, uint32_t size, uint32_t sum)
{
	for (uint32_t i = 0; i < size; i++)
		sum += b->frame[start + i] << (i % 2 == 0 ? 8 : 0);
	while (sum > UINT16_MAX)
		sum = (sum & UINT16_MAX) + (sum >> 16);
	set(b, at, ~sum, 2);
}

static void
put_ipv4_header(struct builder *b, uint8_t protocol)
{
	uint32_t options = one_in(b, 10) ? 1 + below(b, 10) : 0;

	put(b, (0x45 + options) << 24, 4);
	put_random(b, 2);
	put(b, one_in(b, 12) ? below(b, 0x4000) : 0x4000, 2);
	put(b, (one_in(b, 12) ? 1 : 64) << 24 | protocol << 16, 4);
	put_address(b, false);
	put_address(b, false);
	while (options-- > 0)
		put(b, 0x01010101, 4);
}

static void
put_ipv6_header(struct builder *b, uint8_t protocol)
{
	static const uint8_t extensions[] = {IPPROTO_HOPOPTS, IPPROTO_ROUTING, IPPROTO_FRAGMENT,
					     IPPROTO_DSTOPTS};
	uint32_t next_at = b->length + 6;

	put(b, UINT64_C(6) << 60 | (one_in(b, 12) ? 1 : 64), 8);
	put_address(b, true);
	put_address(b, true);
	for (uint32_t count = one_in(b, 6) ? 1 + below(b, 3) : 0; count > 0; count--) {
		set(b, next_at, extensions[below(b, RTE_DIM(extensions))], 1);
		next_at = b->length;
		put(b, 0, 8);
	}
	set(b, next_at, protocol, 1);
}

static void
put_ip(struct builder *b, bool ipv6, bool quoted)
{
	const uint8_t protocols[] = {
		IPPROTO_TCP, IPPROTO_TCP,  IPPROTO_TCP,
		IPPROTO_UDP, IPPROTO_UDP,  ipv6 ? IPPROTO_ICMPV6 : IPPROTO_ICMP,
		IPPROTO_GRE, IPPROTO_IPIP, IPPROTO_IPV6};
	uint8_t protocol = protocols[below(b, RTE_DIM(protocols) - (quoted ? 2 : 0))];
	uint32_t start = b->length, sum = 0;

	(ipv6 ? put_ipv6_header : put_ipv4_header)(b, protocol);

	uint32_t transport = b->length;
	uint32_t checksum_at = put_transport(b, protocol, quoted);
	uint32_t size = b->length - transport;

	if (protocol != IPPROTO_ICMP) {
		sum = protocol + size;
		for (uint32_t at = start + (ipv6 ? 8 : 12); at < start + (ipv6 ? 40 : 20); at += 2)
			sum += b->frame[at] << 8 | b->frame[at + 1];
	}
	if (checksum_at != 0)
		set_checksum(b, checksum_at, transport, size, sum);
	set(b, start + (ipv6 ? 4 : 2), b->length - start - (ipv6 ? 40 : 0), 2);
	if (!ipv6)
		set_checksum(b, start + 10, start, transport - start, 0);
}

static void
put_arp(struct builder *b)
{
	put(b, UINT64_C(0x0001080006040001) + below(b, 2), 8);
	for (int side = 0; side < 2; side++) {
		put_mac(b);
		put_address(b, false);
	}
}

uint32_t
traffic_next(uint64_t *seed, uint8_t frame[TRAFFIC_FRAME_MAX])
{
	struct builder b = {seed, frame, 0};
	uint32_t kind = below(&b, 16);

	put_mac(&b);
	put_mac(&b);
	for (uint32_t tags = one_in(&b, 6) ? 1 + below(&b, 3) : 0; tags > 0; tags--) {
		put(&b, tags > 1 ? RTE_ETHER_TYPE_QINQ : RTE_ETHER_TYPE_VLAN, 2);
		put(&b, one_in(&b, 2) ? 4011 : below(&b, 0x10000), 2);
	}
	if (kind == 0) {
		put(&b, RTE_ETHER_TYPE_ARP, 2);
		put_arp(&b);
	} else if (kind == 1) {
		put_random(&b, 2);
		put_payload(&b);
	} else {
		put(&b, kind < 8 ? RTE_ETHER_TYPE_IPV6 : RTE_ETHER_TYPE_IPV4, 2);
		put_ip(&b, kind < 8, false);
	}
	if (one_in(&b, 10))
		frame[below(&b, RTE_MIN(b.length, 80u))] ^= 1 << below(&b, 8);
	if (one_in(&b, 10))
		return RTE_ETHER_HDR_LEN +
		       below(&b, RTE_MIN(b.length, 100u) - RTE_ETHER_HDR_LEN + 1);
	return b.length;
}
