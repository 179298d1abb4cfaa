/* SPDX-License-Identifier: BSD-3-Clause */

#include "xdp/maps/walk.h"

#include <stdlib.h>

#include "xdp/base/error.h"
#include "xdp/maps/control.h"
#include "xdp/maps/storage.h"

#define WALK_BYTES (64 << 10)
/* An array is tested for zeros in stretches of about this size. */
#define STRETCH_BYTES 512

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

static bool
slots_are_zeros(const struct xdpmd_map *map, uint32_t first, uint32_t count)
{
	unsigned int cpus = xdp_map_is_percpu(map) ? xdpmd_cpu_count() : 1;
	size_t length = (size_t)count * map->area.stride / sizeof(unsigned long);
	unsigned long bits = 0;

	for (unsigned int cpu = 0; cpu < cpus && bits == 0; cpu++) {
		const unsigned long *words = (const void *)map_value(map, first, cpu);

		for (size_t i = 0; i < length; i++)
			bits |= LOAD(&words[i], RELAXED);
	}
	return bits == 0;
}

/* `value` has a zero byte behind its room. The copy decides, as it has no lock or timer. */
static int
visit_stretch(struct xdpmd_map *map, uint32_t first, uint32_t count, uint8_t *value,
	      xdp_visit_fn *visit, void *context)
{
	int result = 0;

	for (uint32_t index = first; index - first < count && result == 0; index++) {
		result = xdpmd_map_lookup(map, &index, value);
		if (result == 0 && memcmp(value, value + 1, xdpmd_map_buffer_size(map)) != 0)
			result = visit(context, (const uint8_t *)&index, value);
	}
	return result;
}

int
xdp_map_walk_sparse(struct xdpmd_map *map, xdp_visit_fn *visit, void *context)
{
	if (!xdp_map_is_array(map))
		return xdp_map_walk(map, visit, context);

	uint8_t *value = calloc(1, xdpmd_map_buffer_size(map) + 1);

	if (value == NULL)
		return xdp_fail_memory();

	int result = map_admit(map, MAP_NEEDS_READ, NULL, NULL);

	for (uint32_t first = 0, count; first < map->attr.max_entries && result == 0;
	     first += count) {
		count = RTE_MIN(STRETCH_BYTES / map->area.stride + 1,
				map->attr.max_entries - first);
		if (!slots_are_zeros(map, first, count))
			result = visit_stretch(map, first, count, value, visit, context);
	}
	free(value);
	return result;
}
