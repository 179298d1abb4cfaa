/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * bpf_csum_diff(), as in Linux 6.13 and later: any sizes, and a result folded to 16 bits.
 * The sums have 32 bits until the end, which decides between the two forms of zero.
 */

#include <string.h>

#include "xdp/helpers/calls.h"

static uint32_t
fold_to_32(uint64_t sum)
{
	sum = (sum & UINT32_MAX) + (sum >> 32);
	return sum + (sum >> 32);
}

static uint32_t
fold_to_16(uint32_t sum)
{
	sum = (sum & UINT16_MAX) + (sum >> 16);
	return (uint16_t)(sum + (sum >> 16));
}

static inline uint32_t
add_bytes(uint32_t seed, const uint8_t *bytes, uint32_t size)
{
	uint64_t sum = seed;
	uint32_t word;

	for (; size >= sizeof(word); size -= sizeof(word), bytes += sizeof(word)) {
		memcpy(&word, bytes, sizeof(word));
		sum += word;
	}
	if (unlikely(size > 0)) {
		uint8_t last[sizeof(word)] = {bytes[0], size > 1 ? bytes[1] : 0,
					      size > 2 ? bytes[2] : 0};

		memcpy(&word, last, sizeof(word));
		sum += word;
	}
	return fold_to_32(sum);
}

XDP_HELPER(xdp_csum_diff)
{
	const uint8_t *from = xdp_pointer(r1), *to = xdp_pointer(r3);
	uint32_t from_size = r2, to_size = r4, seed = r5;

	if (from_size == 0)
		return fold_to_16(add_bytes(seed, to, to_size));
	if (to_size == 0)
		return fold_to_16(~add_bytes(~seed, from, from_size));

	uint64_t added = add_bytes(seed, to, to_size);

	return fold_to_16(fold_to_32(added + (uint32_t)~add_bytes(0, from, from_size)));
}
