/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * rte_fib and rte_fib6 behind one interface, with a pointer as next hop. A FIB may not change
 * while it is being read.
 */

#ifndef XDP_ROUTE_FIB_H
#define XDP_ROUTE_FIB_H

#include <stdint.h>

struct xdp_fib;

/* Starts a minimal EAL if there is none. Calls must not overlap. */
struct xdp_fib *xdp_fib_new(uint32_t family, uint32_t capacity);

/* Accepts NULL. */
void xdp_fib_free(struct xdp_fib *fib);

/* NULL deletes. Within the FIB's capacity this cannot fail. */
void xdp_fib_set(struct xdp_fib *fib, const void *prefix, uint8_t length, const void *hop);

void *xdp_fib_get(const struct xdp_fib *fib, const void *prefix, uint8_t length);
void *xdp_fib_match(const struct xdp_fib *fib, const void *address);

#endif
