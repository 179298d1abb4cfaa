/* SPDX-License-Identifier: BSD-3-Clause */

/* EAL without root or hugepages, its log, the mempools and a second lcore. */

#ifndef TEST_PORT_PLATFORM_H
#define TEST_PORT_PLATFORM_H

#include <stdbool.h>

#define PLATFORM_POOL_SIZE 1500

struct rte_mempool;

/* They lie in an external heap, where no address of a buffer equals its IOVA. */
enum platform_pool {
	POOL_PORTS, /* and the next two: one for each port */
	POOL_SOCKETS = 3,
	POOL_APPLICATION,
	POOL_JUMBO,
	POOL_TINY_BUFFERS,
	POOL_OTHER_TINY_BUFFERS,
	POOL_COUNT
};

void platform_start(void);
void platform_stop(void);

struct rte_mempool *platform_pool(enum platform_pool which);

/* Takes all but `left` mbufs out of a pool, until platform_release_pools(). */
void platform_exhaust(struct rte_mempool *pool, unsigned int left);
void platform_release_pools(void);

/* Whether each pool holds each of its mbufs once. One that does not is named, and replaced. */
bool platform_pools_are_full(void);

/* What was logged since the last call. Valid until the next. */
const char *platform_take_log(void);

/* Calls `step` on another lcore over and over, until platform_join(). It must not assert. */
void platform_launch(void (*step)(void *argument), void *argument);
void platform_join(void);

/* A file that holds `text`, and vanishes with the process. Valid until the next call. */
const char *platform_file(const char *text);

#endif
