/* SPDX-License-Identifier: BSD-3-Clause */

/* What MACs compute over frames: CRC, address hash and Internet checksums. */

#ifndef MODEL_ETHER_H
#define MODEL_ETHER_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define MODEL_ETHER_HEADER 14
#define MODEL_ETHER_MIN 60
#define MODEL_ETHER_FCS 4

/* In network order, at any alignment. */
static inline uint16_t
model_load16(const uint8_t *bytes)
{
	return bytes[0] << 8 | bytes[1];
}

static inline void
model_store16(uint8_t *bytes, uint16_t value)
{
	bytes[0] = value >> 8;
	bytes[1] = value;
}

/* The finished CRC-32. The FCS is this value, low byte first. */
uint32_t model_crc32(const void *data, size_t length);

/* The top `bits` bits of the bit-reversed CRC-32 of an address. */
unsigned int model_address_hash(const uint8_t *address, unsigned int bits);

bool model_is_multicast(const uint8_t *frame); /* broadcast too */
bool model_is_broadcast(const uint8_t *frame);

/* Pads with zeros to MODEL_ETHER_MIN bytes, and returns the new length. */
uint32_t model_pad(uint8_t *frame, uint32_t length);

/* Looks through one VLAN tag. */
struct model_checksums {
	uint8_t ip_version; /* 4, 6, or 0 for anything else */
	uint8_t protocol;   /* 6 or 17 for whole TCP or UDP datagrams, else 0 */
	bool ip_bad;	    /* wrong IPv4 header sum, or lengths that do not fit the frame */
	bool l4_bad;
	uint16_t ip_offset; /* these two are valid with `protocol` */
	uint16_t l4_offset;
};

struct model_checksums model_checksums_verify(const uint8_t *frame, uint32_t length);

/* Computes the sums afresh, whatever the fields hold. Leaves other frames alone. */
void model_checksums_insert(uint8_t *frame, uint32_t length, bool ip, bool l4);

#endif
