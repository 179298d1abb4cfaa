/* SPDX-License-Identifier: BSD-3-Clause */

/* Tests of what the comparison with the host kernel cannot reach. */

#ifndef TEST_HELPERS_TESTS_H
#define TEST_HELPERS_TESTS_H

#include <errno.h>

#include <rte_mbuf.h>

#include "support/check.h"

/* These return the number of failed tests. */
int test_routing(void);
int test_buffers(void);
int test_programs(void);
int test_table(void);

/* Full between tests. Buffers have 2048 bytes after the usual head room. */
extern struct rte_mempool *pool;
int pool_is_full(void **state);

/* A chain with segments of these lengths, up to a 0. Byte i of the frame is `frame_byte(i)`. */
struct rte_mbuf *make_chain(uint16_t headroom, const uint16_t *lengths);

#define CHAIN(headroom, ...) make_chain(headroom, (const uint16_t[]){__VA_ARGS__, 0})

static inline uint8_t
frame_byte(uint32_t offset)
{
	return 1 + offset % 251;
}

#endif
