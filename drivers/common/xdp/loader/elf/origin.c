/* SPDX-License-Identifier: BSD-3-Clause */

#include "xdp/loader/elf/origin.h"

#include <stdlib.h>
#include <string.h>

#include "xdp/base/error.h"
#include "xdp/loader/elf/parts.h"

static void
destroy_file(struct xdp_resource *resource)
{
	struct xdp_object_file *file = container_of(resource, struct xdp_object_file, resource);

	free(file->image);
	free(file);
}

struct xdp_object_file *
xdp_object_file_new(char *image, size_t size, const char *name)
{
	size_t name_size = strlen(name) + 1;
	struct xdp_object_file *file = malloc(sizeof(*file) + name_size);

	if (file == NULL) {
		free(image);
		xdp_fail_memory();
		return NULL;
	}
	xdp_resource_init(&file->resource, XDP_RESOURCE_ORIGIN, destroy_file);
	file->image = image;
	file->size = size;
	memcpy(file->name, name, name_size);
	return file;
}

static void
destroy_origin(struct xdp_resource *resource)
{
	struct xdp_origin *origin = container_of(resource, struct xdp_origin, resource);

	for (uint32_t i = 0; i < origin->map_count; i++)
		xdp_map_put(origin->maps[i].map);
	xdp_resource_put(&origin->file->resource);
	free(origin);
}

static bool
is_among(const struct xdpmd_map *map, struct xdpmd_map *const *maps, uint32_t count)
{
	while (count > 0 && maps[count - 1] != map)
		count--;
	return count > 0;
}

int
xdp_origin_attach(const struct xdpmd_program *program, struct xdp_code *code,
		  struct xdpmd_map *const *maps, uint32_t map_count)
{
	const struct xdpmd_object *object = program->object;
	uint32_t count = 0;

	/* By the object's entries, since one shared map may stand under several names. */
	for (uint32_t i = 0; i < object->map_count; i++)
		count += is_among(object->maps[i]->map, maps, map_count);

	struct xdp_origin *origin = calloc(1, sizeof(*origin) + count * sizeof(origin->maps[0]));

	if (origin == NULL)
		return xdp_fail_memory();
	xdp_resource_init(&origin->resource, XDP_RESOURCE_ORIGIN, destroy_origin);
	xdp_resource_get(&object->file->resource);
	origin->file = object->file;
	origin->first_insn = program->first_insn;
	for (uint32_t i = 0; i < object->map_count; i++) {
		const struct xdp_object_map *entry = object->maps[i];
		struct xdp_origin_map *named = &origin->maps[origin->map_count];

		if (!is_among(entry->map, maps, map_count))
			continue;
		named->map = xdp_map_get(entry->map);
		memcpy(named->name, entry->name, sizeof(named->name));
		origin->map_count++;
	}
	code->origin = &origin->resource;
	return 0;
}
