/* SPDX-License-Identifier: BSD-3-Clause */

#include "xdp/vm/map_fields.h"

#include <assert.h>
#include <stddef.h>
#include <string.h>

/* So the address of a field belongs to one map, and to nothing else that a program owns. */
static_assert(sizeof(struct map_fields) <= sizeof(struct xdpmd_map), "a map covers its fields");

bool
map_fields_hold(uint64_t offset, uint32_t size)
{
	if (offset >= offsetof(struct map_fields, name))
		return offset <= sizeof(struct map_fields) - size;
	return offset >= offsetof(struct map_fields, map_type) &&
	       offset + size <= offsetof(struct map_fields, internals);
}

uint64_t
map_fields_read(const struct xdpmd_map *map, uint32_t offset, uint32_t size)
{
	struct map_fields fields = {
		.map_type = map->attr.type,
		.key_size = map->attr.key_size,
		.value_size = map->attr.value_size,
		.max_entries = map->attr.max_entries,
		.map_extra = map->attr.extra,
		.map_flags = map->attr.flags,
		.id = map->resource.id,
	};
	uint64_t value = 0;

	memcpy(fields.name, map->name, sizeof(fields.name) - 1);
	memcpy(&value, (const char *)&fields + offset, size);
	return value;
}
