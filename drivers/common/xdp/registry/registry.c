/* SPDX-License-Identifier: BSD-3-Clause */

#include "xdp/registry/registry.h"

#include <errno.h>
#include <pthread.h>

#include "xdp/base/error.h"
#include "xdp/compiler/compile.h"
#include "xdp/registry/listing.h"
#include "xdp/vm/execute.h"

/* Each is sorted by id. */
static TAILQ_HEAD(resource_list, xdp_resource) lists[XDP_RESOURCE_KINDS] = {
	TAILQ_HEAD_INITIALIZER(lists[XDP_RESOURCE_PROGRAM]),
	TAILQ_HEAD_INITIALIZER(lists[XDP_RESOURCE_MAP]),
	TAILQ_HEAD_INITIALIZER(lists[XDP_RESOURCE_BTF]),
};
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

static void
unregister(struct xdp_resource *resource)
{
	pthread_mutex_lock(&lock);
	TAILQ_REMOVE(&lists[resource->kind], resource, link);
	pthread_mutex_unlock(&lock);
}

/* An id is given when loading begins, so a resource belongs at or near the end of its list. */
static void
enter(struct xdp_resource *resource)
{
	struct resource_list *list = &lists[resource->kind];
	struct xdp_resource *before;

	resource->unregister = unregister;
	pthread_mutex_lock(&lock);
	TAILQ_FOREACH_REVERSE(before, list, resource_list, link)
		if (before->id < resource->id)
			break;
	if (before != NULL)
		TAILQ_INSERT_AFTER(list, before, resource, link);
	else
		TAILQ_INSERT_HEAD(list, resource, link);
	pthread_mutex_unlock(&lock);
}

static struct xdp_code *
enter_program(struct xdp_code *code)
{
	if (code != NULL)
		enter(&code->resource);
	return code;
}

struct xdp_code *
xdp_registry_load_program(const struct xdp_source *source)
{
	struct xdp_code *code = xdp_compile(source);
	struct xdp_listing *listing = code != NULL ? xdp_listing_new(source) : NULL;

	if (listing == NULL) {
		xdp_code_put(code);
		return NULL;
	}
	code->listing = &listing->resource;
	return enter_program(code);
}

void
xdp_registry_pass_id(struct xdp_code *from, struct xdp_code *to)
{
	struct resource_list *list = &lists[XDP_RESOURCE_PROGRAM];

	pthread_mutex_lock(&lock);
	if (to->resource.unregister != NULL) {
		TAILQ_REMOVE(list, &to->resource, link);
		to->resource.id = from->resource.id;
	}
	TAILQ_INSERT_AFTER(list, &from->resource, &to->resource, link);
	TAILQ_REMOVE(list, &from->resource, link);
	to->resource.unregister = unregister;
	from->resource.unregister = NULL;
	pthread_mutex_unlock(&lock);
}

struct xdp_code *
xdp_registry_wrap_program(const struct rte_bpf *bpf)
{
	return enter_program(xdp_code_wrap(bpf));
}

struct xdp_btf *
xdp_registry_load_btf(const void *bytes, uint32_t size)
{
	struct xdp_btf *btf = xdp_btf_new(bytes, size);

	if (btf != NULL)
		enter(&btf->resource);
	return btf;
}

int
xdp_registry_create_map(struct xdpmd_map *map)
{
	int result = xdp_map_create(map);

	if (result == 0 && map->resource.unregister == NULL)
		enter(&map->resource);
	return result;
}

/* A resource stays on its list for a moment after its last reference, and must not come back. */
static bool
get_unless_ending(struct xdp_resource *resource)
{
	uint32_t count = __atomic_load_n(&resource->references, __ATOMIC_RELAXED);

	while (count > 0 && !__atomic_compare_exchange_n(&resource->references, &count, count + 1,
							 true, __ATOMIC_ACQUIRE, __ATOMIC_RELAXED))
		;
	return count > 0;
}

/* Under the lock: the first living resource with an id above `id`, or NULL. */
static struct xdp_resource *
first_above(enum xdp_resource_kind kind, uint32_t id)
{
	struct xdp_resource *resource;

	TAILQ_FOREACH(resource, &lists[kind], link)
		if (resource->id > id &&
		    __atomic_load_n(&resource->references, __ATOMIC_RELAXED) > 0)
			break;
	return resource;
}

struct xdp_resource *
xdp_registry_find(enum xdp_resource_kind kind, uint32_t id)
{
	static const char *const kinds[] = {"program", "map", "BTF"};

	pthread_mutex_lock(&lock);
	struct xdp_resource *resource = first_above(kind, id - 1);
	bool found = resource != NULL && resource->id == id && get_unless_ending(resource);
	pthread_mutex_unlock(&lock);

	if (found)
		return resource;
	xdp_fail(ENOENT, "no %s has id %u", kinds[kind], id);
	return NULL;
}

uint32_t
xdp_registry_next_id(enum xdp_resource_kind kind, uint32_t id)
{
	pthread_mutex_lock(&lock);
	const struct xdp_resource *next = first_above(kind, id);

	id = next != NULL ? next->id : 0;
	pthread_mutex_unlock(&lock);
	return id;
}
