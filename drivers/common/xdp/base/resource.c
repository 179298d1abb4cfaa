/* SPDX-License-Identifier: BSD-3-Clause */

#include "xdp/base/resource.h"

#include <stddef.h>

static struct xdp_resource *unused;

void
xdp_resource_init(struct xdp_resource *resource, enum xdp_resource_kind kind,
		  void (*destroy)(struct xdp_resource *resource))
{
	static uint32_t last_ids[XDP_RESOURCE_KINDS];

	*resource = (struct xdp_resource){.kind = kind, .references = 1, .destroy = destroy};
	while (resource->id == 0)
		resource->id = __atomic_add_fetch(&last_ids[kind], 1, __ATOMIC_RELAXED);
}

static bool
drop_reference(struct xdp_resource *resource)
{
	return __atomic_sub_fetch(&resource->references, 1, __ATOMIC_ACQ_REL) == 0;
}

static void
end(struct xdp_resource *resource)
{
	if (resource->unregister != NULL)
		resource->unregister(resource);
	resource->destroy(resource);
}

void
xdp_resource_put(struct xdp_resource *resource)
{
	if (resource != NULL && drop_reference(resource))
		end(resource);
}

void
xdp_resource_put_later(struct xdp_resource *resource)
{
	if (!drop_reference(resource))
		return;
	resource->next_unused = __atomic_load_n(&unused, __ATOMIC_RELAXED);
	while (!__atomic_compare_exchange_n(&unused, &resource->next_unused, resource, true,
					    __ATOMIC_RELEASE, __ATOMIC_RELAXED))
		;
}

void
xdp_resource_collect(void)
{
	struct xdp_resource *resource = __atomic_exchange_n(&unused, NULL, __ATOMIC_ACQUIRE);

	while (resource != NULL) {
		struct xdp_resource *next = resource->next_unused;

		end(resource);
		resource = next;
	}
}
