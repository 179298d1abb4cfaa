/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * Stands in for libbpf's header, so that an XDP program compiles for the host. Arrays become plain
 * C arrays, other maps are xdpmd's, and nothing is checked that the program does not check.
 */

#ifndef BENCH_NATIVE_HELPERS_H
#define BENCH_NATIVE_HELPERS_H

#include <errno.h>

#include "../native.h"

#define SEC(name)
#define __uint(name, value) int(*name)[value]
#define __type(name, type) typeof(type) *name
#define __array(name, type) typeof(type) *name[]

#define NATIVE_NUMBER(member) (sizeof(*(member)) / sizeof(int))
#define NATIVE_MAP(definition) ((const struct native_map *)(definition)->type)
#define NATIVE_IS_ARRAY(definition)                                                                \
	(NATIVE_NUMBER((definition)->type) == BPF_MAP_TYPE_ARRAY ||                                \
	 NATIVE_NUMBER((definition)->type) == BPF_MAP_TYPE_PERCPU_ARRAY)

static inline void *
native_lookup(const struct native_map *map, const void *key, int is_array, uint32_t entries,
	      size_t value_size)
{
	if (!is_array)
		return (void *)(uintptr_t)map->lookup(map->map, (uintptr_t)key, map->run, 0, 0);

	uint32_t index = *(const uint32_t *)key;

	return index < entries ? map->values + index * ((value_size + 7) & ~7) : NULL;
}

static inline long
native_update(const struct native_map *map, const void *key, const void *value, uint64_t flags)
{
	return map->update(map->map, (uintptr_t)key, (uintptr_t)value, flags, map->run);
}

static inline long
bpf_xdp_adjust_head(struct xdp_md *ctx, int delta)
{
	uint32_t data = ctx->data + delta;

	if (data < (uintptr_t)((struct native_frame *)ctx)->buffer || data + 14 > ctx->data_end)
		return -EINVAL;
	ctx->data = data;
	return 0;
}

#define bpf_map_lookup_elem(definition, key)                                                       \
	native_lookup(NATIVE_MAP(definition), key, NATIVE_IS_ARRAY(definition),                    \
		      NATIVE_NUMBER((definition)->max_entries), sizeof(*(definition)->value))

#define bpf_map_update_elem(definition, key, value, flags)                                         \
	native_update(NATIVE_MAP(definition), key, value, flags)

#define bpf_tail_call(ctx, definition, index)                                                      \
	do {                                                                                       \
		if ((definition)->values[index] != NULL)                                           \
			return (definition)->values[index](ctx);                                   \
	} while (0)

#endif
