/* SPDX-License-Identifier: BSD-3-Clause */

/* What programs, maps and BTF have in common: an id, and a life that ends with the last reference.
 */

#ifndef XDP_BASE_RESOURCE_H
#define XDP_BASE_RESOURCE_H

#include <stdbool.h>
#include <stdint.h>
#include <sys/queue.h>

/* Each kind counts its ids from 1. */
enum xdp_resource_kind {
	XDP_RESOURCE_PROGRAM,
	XDP_RESOURCE_MAP,
	XDP_RESOURCE_BTF,
	XDP_RESOURCE_ORIGIN, /* where a program came from, which is not listed */
	XDP_RESOURCE_KINDS,
};

struct xdp_resource {
	enum xdp_resource_kind kind;
	uint32_t id; /* unique in the process for its kind, and never 0 */
	uint32_t references;
	void (*destroy)(struct xdp_resource *resource);
	struct xdp_resource *next_unused; /* see xdp_resource_put_later() */

	/* The registry sets these. It holds no reference, so it has to hear of the end. */
	void (*unregister)(struct xdp_resource *resource);
	TAILQ_ENTRY(xdp_resource) link;
};

/* Gives it an id and one reference. */
void xdp_resource_init(struct xdp_resource *resource, enum xdp_resource_kind kind,
		       void (*destroy)(struct xdp_resource *resource));

static inline struct xdp_resource *
xdp_resource_get(struct xdp_resource *resource)
{
	__atomic_add_fetch(&resource->references, 1, __ATOMIC_RELAXED);
	return resource;
}

/* Accepts NULL. The last reference frees at once, so let a grace period pass first. */
void xdp_resource_put(struct xdp_resource *resource);

/* For the fast path: leaves the freeing to xdp_resource_collect(). */
void xdp_resource_put_later(struct xdp_resource *resource);
void xdp_resource_collect(void);

#endif
