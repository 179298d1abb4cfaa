/* SPDX-License-Identifier: BSD-3-Clause */

#include "xdp/maps/walk.h"

#include <stdlib.h>

#include "xdp/base/error.h"
#include "xdp/maps/contents.h"
#include "xdp/maps/control.h"

#define WALK_BYTES (64 << 10)

int
xdp_map_walk(struct xdpmd_map *map, xdp_visit_fn *visit, void *context)
{
	size_t key_size = map->attr.key_size, value_size = xdpmd_map_buffer_size(map);
	uint32_t room = WALK_BYTES / (key_size + value_size + 1) + 1;
	uint8_t *keys = malloc(room * key_size + 1), *values = malloc(room * value_size + 1);
	int result = keys != NULL && values != NULL ? 0 : xdp_fail_memory();
	uint64_t cursor = 0;

	while (result == 0) {
		int count = xdpmd_map_lookup_batch(map, &cursor, keys, values, room);

		if (count <= 0) {
			result = count;
			break;
		}
		for (int i = 0; i < count && result == 0; i++)
			result = visit(context, keys + i * key_size, values + i * value_size);
	}
	free(keys);
	free(values);
	return result;
}

struct walk {
	xdp_visit_fn *visit;
	void *context;
};

static int
visit_entry(void *context, const struct xdp_change *entry)
{
	const struct walk *walk = context;

	return walk->visit(walk->context, entry->key, entry->value);
}

int
xdp_map_walk_sparse(struct xdpmd_map *map, xdp_visit_fn *visit, void *context)
{
	if (!xdp_map_is_array(map))
		return xdp_map_walk(map, visit, context);
	if (map_admit(map, MAP_NEEDS_READ, NULL, NULL) < 0)
		return xdp_failure();
	return xdp_map_each_entry(map, visit_entry, &(struct walk){visit, context});
}
