/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * The raw SYN-cookie helpers. A cookie hides the minute of its making and an index for the MSS
 * under keyed hashes of the connection. The keys belong to this process.
 */

#include <errno.h>
#include <string.h>

#include <rte_ip.h>
#include <rte_tcp.h>

#include "xdp/base/clock.h"
#include "xdp/base/random.h"
#include "xdp/helpers/calls.h"

#define MINUTE_SHIFT 24
#define HASH_MASK ((1u << MINUTE_SHIFT) - 1)
#define LIFE_MINUTES 2
#define MSS_CHOICES 4

enum {
	OPTION_END,
	OPTION_NOP,
	OPTION_MSS,
};

struct family {
	size_t addresses_offset;
	size_t addresses_size;
	uint16_t mss[MSS_CHOICES]; /* the first is also the default */
};

static const struct family ipv4 = {
	offsetof(struct rte_ipv4_hdr, src_addr), 8, {536, 1300, 1440, 1460}};
static const struct family ipv6 = {
	offsetof(struct rte_ipv6_hdr, src_addr), 32, {1220, 1420, 1440, 8940}};

/* What is hashed. */
struct connection {
	uint64_t addresses[4];
	uint64_t ports;
	uint64_t minute;
};

static uint64_t keys[2][2];

RTE_INIT(make_keys)
{
	for (size_t i = 0; i < RTE_DIM(keys); i++)
		xdp_make_secret(keys[i], sizeof(keys[i]));
}

static uint64_t
rotate(uint64_t value, unsigned int count)
{
	return value << count | value >> (64 - count);
}

static inline void
sip_rounds(uint64_t v[4], unsigned int count)
{
	while (count-- > 0) {
		v[0] += v[1];
		v[2] += v[3];
		v[1] = rotate(v[1], 13) ^ v[0];
		v[3] = rotate(v[3], 16) ^ v[2];
		v[0] = rotate(v[0], 32) + v[3];
		v[2] += v[1];
		v[1] = rotate(v[1], 17) ^ v[2];
		v[3] = rotate(v[3], 21) ^ v[0];
		v[2] = rotate(v[2], 32);
	}
}

/* SipHash-2-4 */
static uint32_t
keyed_hash(const uint64_t key[2], const struct connection *connection)
{
	uint64_t v[4] = {
		key[0] ^ UINT64_C(0x736f6d6570736575), key[1] ^ UINT64_C(0x646f72616e646f6d),
		key[0] ^ UINT64_C(0x6c7967656e657261), key[1] ^ UINT64_C(0x7465646279746573)};
	uint64_t words[sizeof(*connection) / sizeof(uint64_t) + 1];

	memcpy(words, connection, sizeof(*connection));
	words[RTE_DIM(words) - 1] = (uint64_t)sizeof(*connection) << 56;
	for (size_t i = 0; i < RTE_DIM(words); i++) {
		v[3] ^= words[i];
		sip_rounds(v, 2);
		v[0] ^= words[i];
	}
	v[2] ^= 0xff;
	sip_rounds(v, 4);
	return v[0] ^ v[1] ^ v[2] ^ v[3];
}

static struct connection
connection_of(const struct family *family, const char *ip, const struct rte_tcp_hdr *tcp)
{
	struct connection connection = {.ports = (uint64_t)tcp->src_port << 16 | tcp->dst_port};

	memcpy(connection.addresses, ip + family->addresses_offset, family->addresses_size);
	return connection;
}

static uint32_t
current_minute(void)
{
	return xdp_clock_ns(CLOCK_MONOTONIC_COARSE) / (60 * XDP_NS_PER_SECOND);
}

/* The last MSS that the options offer, or 0. */
static uint16_t
offered_mss(const uint8_t *options, uint32_t size)
{
	uint16_t mss = 0;

	for (uint32_t at = 0, length; at < size && options[at] != OPTION_END; at += length) {
		length = 1;
		if (options[at] == OPTION_NOP)
			continue;
		length = at + 1 < size ? options[at + 1] : 0;
		if (length < 2 || length > size - at)
			break;
		if (options[at] == OPTION_MSS && length == 4 && (options[at + 2] | options[at + 3]))
			mss = options[at + 2] << 8 | options[at + 3];
	}
	return mss;
}

static int64_t
generate(const struct family *family, const char *ip, const struct rte_tcp_hdr *tcp, uint32_t size)
{
	if (size < sizeof(*tcp) || size != (tcp->data_off >> 4) * 4u)
		return -EINVAL;

	uint16_t mss = offered_mss((const uint8_t *)(tcp + 1), size - sizeof(*tcp));
	struct connection connection = connection_of(family, ip, tcp);
	uint32_t cookie = keyed_hash(keys[0], &connection) + rte_be_to_cpu_32(tcp->sent_seq);
	uint32_t choice = MSS_CHOICES - 1;

	while (choice > 0 && mss < family->mss[choice])
		choice--;
	connection.minute = current_minute();
	cookie += connection.minute << MINUTE_SHIFT;
	cookie += (keyed_hash(keys[1], &connection) + choice) & HASH_MASK;
	return (int64_t)family->mss[choice] << 32 | cookie;
}

static int
check(const struct family *family, const char *ip, const struct rte_tcp_hdr *tcp)
{
	struct connection connection = connection_of(family, ip, tcp);
	/* Both numbers are one past those of the SYN and the SYN-ACK. */
	uint32_t rest = rte_be_to_cpu_32(tcp->recv_ack) - rte_be_to_cpu_32(tcp->sent_seq) -
			keyed_hash(keys[0], &connection);
	uint32_t minute = current_minute();
	uint8_t age = minute - (rest >> MINUTE_SHIFT);

	if (age >= LIFE_MINUTES)
		return -EACCES;
	connection.minute = minute - age;
	return ((rest - keyed_hash(keys[1], &connection)) & HASH_MASK) < MSS_CHOICES ? 0 : -EACCES;
}

XDP_HELPER(xdp_gen_syncookie_ipv4)
{
	return generate(&ipv4, xdp_pointer(r1), xdp_pointer(r2), r3);
}

XDP_HELPER(xdp_gen_syncookie_ipv6)
{
	return generate(&ipv6, xdp_pointer(r1), xdp_pointer(r2), r3);
}

XDP_HELPER(xdp_check_syncookie_ipv4)
{
	return check(&ipv4, xdp_pointer(r1), xdp_pointer(r2));
}

XDP_HELPER(xdp_check_syncookie_ipv6)
{
	return check(&ipv6, xdp_pointer(r1), xdp_pointer(r2));
}
