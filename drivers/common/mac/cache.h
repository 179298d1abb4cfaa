/* SPDX-License-Identifier: BSD-3-Clause */

/* The CPU's cache instructions, where user space has them. */

#ifndef MAC_CACHE_H
#define MAC_CACHE_H

#include "mac/io.h"

static inline bool
mac_cache_invalidates(enum mac_cache_operation operation)
{
	return operation != MAC_CACHE_CLEAN_DESCRIPTOR && operation != MAC_CACHE_CLEAN_TX_DATA;
}

#ifdef RTE_ARCH_ARM64

#define MAC_CACHE_INSTRUCTIONS true

/* From the CPU, since RTE_CACHE_LINE_SIZE may be twice as much and would skip lines. */
static inline uintptr_t
mac_cache_line_size(void)
{
	static uintptr_t known;
	uintptr_t size = __atomic_load_n(&known, __ATOMIC_RELAXED);

	/* The kernel may trap the read, so it is done once. */
	if (unlikely(size == 0)) {
		__asm__("mrs %0, ctr_el0" : "=r"(size));
		size = (uintptr_t)4 << (size >> 16 & 0xf);
		__atomic_store_n(&known, size, __ATOMIC_RELAXED);
	}
	return size;
}

/* User space cannot invalidate without cleaning. */
static inline void
mac_cache_maintain(void *memory, size_t length, bool invalidate)
{
	uintptr_t size = mac_cache_line_size();
	uintptr_t end = (uintptr_t)memory + length;

	/* Only a full barrier keeps these instructions behind the read of a descriptor. */
	if (invalidate)
		__asm__ volatile("dmb sy" ::: "memory");
	for (uintptr_t line = (uintptr_t)memory & ~(size - 1); line < end; line += size) {
		if (invalidate)
			__asm__ volatile("dc civac, %0" ::"r"(line) : "memory");
		else
			__asm__ volatile("dc cvac, %0" ::"r"(line) : "memory");
	}
	__asm__ volatile("dsb sy" ::: "memory");
}

#else

/* A non-coherent device then gets uncached memory. */
#define MAC_CACHE_INSTRUCTIONS false

static inline void
mac_cache_maintain(void *memory __rte_unused, size_t length __rte_unused,
		   bool invalidate __rte_unused)
{
}

#endif

#endif
