/* SPDX-License-Identifier: BSD-3-Clause */

#include "xdp/loader/stand_in.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "xdp/base/error.h"
#include "xdp/loader/elf/parts.h"
#include "xdp/registry/listing.h"

#define OBJECT_NAME "(xdpmd exec)"

static bool
is_taken(const struct xdpmd_object *object, const struct xdp_object_map *entry)
{
	for (uint32_t i = 0; object->maps[i] != entry; i++)
		if (strcmp(object->maps[i]->name, entry->name) == 0)
			return true;
	return false;
}

/* A client need not name a map, and may give one name to several. */
static int
add_map(struct xdpmd_object *object, struct xdpmd_map *map)
{
	struct xdp_object_map *entry = xdp_object_add_map(object, xdp_map_use(map));

	if (entry == NULL)
		return xdp_failure();
	entry->created = entry->borrowed = true;
	if (*entry->name == '\0' || is_taken(object, entry))
		snprintf(entry->name, sizeof(entry->name), "%.100s#%u", map->name,
			 map->resource.id);
	return 0;
}

static int
fill(struct xdpmd_object *object, struct xdp_code *code)
{
	const struct xdp_listing *listing = xdp_listing_of(code);

	object->loading_began = object->maps_filled = true;
	object->programs = malloc(sizeof(*object->programs));
	if (object->programs == NULL)
		return xdp_fail_memory();
	object->programs[object->program_count++] = (struct xdpmd_program){
		.object = object,
		.name = code->name,
		.section = code->frags ? "xdp.frags" : "xdp",
		.kind = code->kind,
		.frags = code->frags,
		.code = xdp_code_get(code),
	};
	if (listing == NULL)
		return 0;
	if (listing->source.btf != NULL) {
		object->btf = container_of(listing->source.btf, struct xdp_btf, resource);
		xdp_resource_get(&object->btf->resource);
	}
	for (uint32_t i = 0, count = xdp_listing_map_count(listing); i < count; i++)
		if (xdp_object_entry_of(object, listing->maps[i]) == NULL &&
		    add_map(object, listing->maps[i]) < 0)
			return xdp_failure();
	return 0;
}

struct xdpmd_object *
xdp_object_stand_in(struct xdp_code *code)
{
	struct xdpmd_object *object = xdp_object_new(NULL, 0, OBJECT_NAME);

	if (object == NULL || fill(object, code) == 0)
		return object;
	xdpmd_object_close(object);
	return NULL;
}
