/* SPDX-License-Identifier: BSD-3-Clause */

#include <netinet/in.h>
#include <pthread.h>
#include <string.h>

#include <linux/if_ether.h>

#include "model/ether.h"

#define CRC_POLYNOMIAL 0xedb88320
#define IPV4_HEADER 20
#define IPV4_CHECKSUM 10
#define IPV6_HEADER 40

/* Table n is for a byte that n more follow, so that eight are taken at once. */
static uint32_t crc_tables[8][256];

static void
fill_crc_table(void)
{
	for (uint32_t byte = 0; byte < 256; byte++) {
		uint32_t crc = byte;

		for (int table = 0; table < 8; table++) {
			for (int bit = 0; bit < 8; bit++)
				crc = (crc >> 1) ^ (crc & 1 ? CRC_POLYNOMIAL : 0);
			crc_tables[table][byte] = crc;
		}
	}
}

uint32_t
model_crc32(const void *data, size_t length)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;
	const uint8_t *bytes = data;
	uint32_t crc = UINT32_MAX;

	pthread_once(&once, fill_crc_table);
	for (; length >= sizeof(uint64_t); length -= sizeof(uint64_t), bytes += sizeof(uint64_t)) {
		uint64_t word;

		memcpy(&word, bytes, sizeof(word));
		word ^= crc;
		crc = 0;
#pragma GCC unroll 8
		for (int i = 0; i < 8; i++)
			crc ^= crc_tables[7 - i][(uint8_t)(word >> 8 * i)];
	}
	for (size_t i = 0; i < length; i++)
		crc = (crc >> 8) ^ crc_tables[0][(crc ^ bytes[i]) & 0xff];
	return ~crc;
}

unsigned int
model_address_hash(const uint8_t *address, unsigned int bits)
{
	uint32_t crc = model_crc32(address, ETH_ALEN);
	unsigned int hash = 0;

	for (unsigned int bit = 0; bit < bits; bit++)
		hash = hash << 1 | (crc >> bit & 1);
	return hash;
}

bool
model_is_multicast(const uint8_t *frame)
{
	return frame[0] & 1;
}

bool
model_is_broadcast(const uint8_t *frame)
{
	return memcmp(frame, "\xff\xff\xff\xff\xff\xff", ETH_ALEN) == 0;
}

uint32_t
model_pad(uint8_t *frame, uint32_t length)
{
	if (length >= MODEL_ETHER_MIN)
		return length;
	memset(frame + length, 0, MODEL_ETHER_MIN - length);
	return MODEL_ETHER_MIN;
}

static uint16_t
add_up(const uint8_t *bytes, uint32_t length, uint32_t sum)
{
	for (uint32_t i = 0; i + 1 < length; i += 2)
		sum += model_load16(bytes + i);
	if (length % 2 != 0)
		sum += bytes[length - 1] << 8;
	while (sum > UINT16_MAX)
		sum = (sum & UINT16_MAX) + (sum >> 16);
	return sum;
}

/* Offsets count from the start of the frame. */
struct layout {
	struct model_checksums kind;
	uint32_t ip;
	uint32_t l4;
	uint32_t end;
	uint32_t l4_checksum;
};

static void
find_l4(struct layout *layout, uint8_t protocol)
{
	uint32_t length = layout->end - layout->l4;

	if ((protocol == IPPROTO_TCP && length >= 20) || (protocol == IPPROTO_UDP && length >= 8)) {
		layout->kind.protocol = protocol;
		layout->kind.ip_offset = layout->ip;
		layout->kind.l4_offset = layout->l4;
		layout->l4_checksum = layout->l4 + (protocol == IPPROTO_TCP ? 16 : 6);
	}
}

static struct layout
parse(const uint8_t *frame, uint32_t length)
{
	struct layout layout = {.ip = MODEL_ETHER_HEADER};

	if (length < MODEL_ETHER_HEADER + IPV4_HEADER)
		return layout;
	if (model_load16(frame + layout.ip - 2) == ETH_P_8021Q)
		layout.ip += 4;

	uint16_t type = model_load16(frame + layout.ip - 2);
	const uint8_t *ip = frame + layout.ip;

	if (type == ETH_P_IP) {
		layout.kind.ip_version = 4;
		layout.l4 = layout.ip + (ip[0] & 0xf) * 4;
		layout.end = layout.ip + model_load16(ip + 2);
	} else if (type == ETH_P_IPV6) {
		layout.kind.ip_version = 6;
		layout.l4 = layout.ip + IPV6_HEADER;
		layout.end = layout.l4 + model_load16(ip + 4);
	} else {
		return layout;
	}
	layout.kind.ip_bad = ip[0] >> 4 != layout.kind.ip_version ||
			     layout.l4 < layout.ip + IPV4_HEADER || layout.l4 > layout.end ||
			     layout.end > length;
	if (layout.kind.ip_bad)
		return layout;
	if (type == ETH_P_IPV6)
		find_l4(&layout, ip[6]);
	else if ((model_load16(ip + 6) & 0x3fff) == 0) /* not a fragment */
		find_l4(&layout, ip[9]);
	return layout;
}

static uint16_t
ip_sum(const uint8_t *frame, const struct layout *layout)
{
	return add_up(frame + layout->ip, layout->l4 - layout->ip, 0);
}

static uint16_t
l4_sum(const uint8_t *frame, const struct layout *layout)
{
	uint32_t length = layout->end - layout->l4;
	uint32_t pseudo = layout->kind.ip_version == 4 ? add_up(frame + layout->ip + 12, 8, 0)
						       : add_up(frame + layout->ip + 8, 32, 0);

	return add_up(frame + layout->l4, length, pseudo + layout->kind.protocol + length);
}

struct model_checksums
model_checksums_verify(const uint8_t *frame, uint32_t length)
{
	struct layout layout = parse(frame, length);
	struct model_checksums result = layout.kind;
	bool ipv4 = result.ip_version == 4;

	if (ipv4 && !result.ip_bad)
		result.ip_bad = ip_sum(frame, &layout) != UINT16_MAX;
	if (result.protocol == 0 || (ipv4 && result.protocol == IPPROTO_UDP &&
				     model_load16(frame + layout.l4_checksum) == 0))
		return result;
	result.l4_bad = l4_sum(frame, &layout) != UINT16_MAX;
	return result;
}

void
model_checksums_insert(uint8_t *frame, uint32_t length, bool ip, bool l4)
{
	struct layout layout = parse(frame, length);

	if (ip && layout.kind.ip_version == 4 && !layout.kind.ip_bad) {
		model_store16(frame + layout.ip + IPV4_CHECKSUM, 0);
		model_store16(frame + layout.ip + IPV4_CHECKSUM, ~ip_sum(frame, &layout));
	}
	if (l4 && layout.kind.protocol != 0) {
		model_store16(frame + layout.l4_checksum, 0);

		uint16_t sum = ~l4_sum(frame, &layout);

		if (sum == 0 && layout.kind.protocol == IPPROTO_UDP)
			sum = UINT16_MAX;
		model_store16(frame + layout.l4_checksum, sum);
	}
}
