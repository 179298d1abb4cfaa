/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * Keys as rows of 32-bit words, and their hash. Programs write a key in small pieces just before
 * they use it, and a wider load would have to wait for those stores to reach the cache.
 */

#ifndef XDP_MAPS_HASH_KEY_H
#define XDP_MAPS_HASH_KEY_H

#if defined(__x86_64__) && defined(__SSE4_2__)
#include <nmmintrin.h>
#elif defined(__ARM_FEATURE_CRC32)
#include <arm_acle.h>
#endif

#include "xdp/maps/storage.h"

#define KEY_WORDS(size) (((size) + 3) / 4)
#define KEY_WORDS_MAX KEY_WORDS(XDP_MAP_KEY_MAX)

/* Ports, addresses, and the usual spellings of an IPv4 or IPv6 flow. */
#define COMMON_KEY_SIZES(X) X(1) X(2) X(4) X(6) X(8) X(12) X(13) X(16) X(20) X(24) X(32) X(36) X(40)

/* Where the key size is a constant, this keeps the words in registers. */
#define UNROLLED _Pragma("GCC unroll 12")

static __rte_always_inline void
key_read(uint32_t *words, const char *key, uint32_t size)
{
	UNROLLED
	for (uint32_t i = 0; i < size / 4; i++)
		words[i] = map_read_u32(key + i * 4);
	if (size % 4 != 0)
		words[size / 4] = map_read_tail(key + size / 4 * 4, size % 4);
}

/* `stored` may be rewritten meanwhile. */
static __rte_always_inline bool
key_equal(const uint32_t *stored, const uint32_t *words, uint32_t count)
{
	uint32_t difference = 0;

	UNROLLED
	for (uint32_t i = 0; i < count; i++)
		difference |= LOAD(&stored[i], RELAXED) ^ words[i];
	return difference == 0;
}

static inline uint32_t
key_fold(uint64_t sum)
{
#if defined(__x86_64__) && defined(__SSE4_2__)
	return _mm_crc32_u64(0, sum);
#elif defined(__ARM_FEATURE_CRC32)
	return __crc32cd(0, sum);
#else
	return (sum ^ sum >> 32) * UINT64_C(0x9e3779b97f4a7c15) >> 32;
#endif
}

/*
 * NH, the keyed sum of products from UMAC, then a fold to 32 bits. A CRC alone would not do:
 * it is linear, so keys that collide under one seed collide under all, and senders choose keys.
 */
static __rte_always_inline uint32_t
key_hash(const uint32_t *words, uint32_t count, const uint32_t *secret)
{
	uint64_t sum = 0;

	UNROLLED
	for (uint32_t i = 0; i + 1 < count; i += 2)
		sum += (uint64_t)(words[i] + secret[i]) * (words[i + 1] + secret[i + 1]);
	if (count % 2 != 0)
		sum += (uint64_t)(words[count - 1] + secret[count - 1]) * secret[count];
	return key_fold(sum);
}

#endif
