/* SPDX-License-Identifier: BSD-3-Clause */

#include "failing_alloc.h"

#include <errno.h>
#include <stddef.h>
#include <sys/mman.h>
#include <sys/types.h>

static __thread long countdown = -1;
static __thread bool struck;

void
failing_alloc_arm(unsigned int successes)
{
	countdown = successes;
	struck = false;
}

bool
failing_alloc_disarm(void)
{
	countdown = -1;
	return struck;
}

bool
failing_alloc_strikes(void)
{
	if (countdown < 0 || countdown-- > 0)
		return false;
	struck = true;
	errno = ENOMEM;
	return true;
}

#define WRAP(name, failure, parameters, arguments)                                                 \
	void *__real_##name parameters;                                                            \
	void *__wrap_##name parameters;                                                            \
	void *__wrap_##name parameters                                                             \
	{                                                                                          \
		return failing_alloc_strikes() ? (failure) : __real_##name arguments;              \
	}

/* clang-format off */
WRAP(malloc, NULL, (size_t size), (size))
WRAP(calloc, NULL, (size_t count, size_t size), (count, size))
WRAP(realloc, NULL, (void *old, size_t size), (old, size))
WRAP(strdup, NULL, (const char *text), (text))
WRAP(aligned_alloc, NULL, (size_t align, size_t size), (align, size))
WRAP(mmap, MAP_FAILED, (void *at, size_t size, int prot, int flags, int fd, long offset),
     (at, size, prot, flags, fd, offset))
WRAP(mmap64, MAP_FAILED, (void *at, size_t size, int prot, int flags, int fd, off64_t offset),
     (at, size, prot, flags, fd, offset))
WRAP(rte_malloc, NULL, (const char *type, size_t size, unsigned int align), (type, size, align))
WRAP(rte_zmalloc, NULL, (const char *type, size_t size, unsigned int align), (type, size, align))
WRAP(rte_malloc_socket, NULL, (const char *type, size_t size, unsigned int align, int socket),
     (type, size, align, socket))
WRAP(rte_zmalloc_socket, NULL, (const char *type, size_t size, unsigned int align, int socket),
     (type, size, align, socket))
WRAP(rte_memzone_reserve_aligned, NULL,
     (const char *name, size_t size, int socket, unsigned int flags, unsigned int align),
     (name, size, socket, flags, align))
/* clang-format on */
