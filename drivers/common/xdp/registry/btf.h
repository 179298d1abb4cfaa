/* SPDX-License-Identifier: BSD-3-Clause */

/* BTF, checked so that walking it is safe. */

#ifndef XDP_REGISTRY_BTF_H
#define XDP_REGISTRY_BTF_H

#include <bpf/btf.h>

#include "xdp/maps/map.h"

#define XDP_BTF_NAME_MAX 1024
#define XDP_TYPES_MAX 262144
#define XDP_TYPE_DEPTH_MAX 128

/* Every type id and name in it exists, and no type contains itself. Sizes and offsets are
 * unchecked. */
struct xdp_btf {
	struct btf *types;
	struct xdp_resource resource;
};

/* For the registry. Fails with ENOEXEC if the bytes are unsound. */
struct xdp_btf *xdp_btf_new(const void *bytes, uint32_t size);

/* The type behind typedefs, qualifiers and variables. */
const struct btf_type *xdp_type_resolve(const struct btf *btf, uint32_t id);

/* What a pointer points to, not resolved; 0 for void and for other types than pointers. */
uint32_t xdp_type_pointee(const struct btf *btf, uint32_t id);

/* The size in bytes, or 0 for a type that has none. */
uint32_t xdp_type_size(const struct btf *btf, uint32_t id);

static inline const char *
xdp_type_name(const struct btf *btf, const struct btf_type *type)
{
	return btf__name_by_offset(btf, type->name_off);
}

/* Says what the keys and values of a map are. The map holds the BTF from then on. */
void xdp_map_set_types(struct xdpmd_map *map, struct xdp_btf *btf, uint32_t key_id,
		       uint32_t value_id);

/* A map without storage, of the same attributes and types. */
struct xdpmd_map *xdp_map_copy_description(const struct xdpmd_map *map, const char *name);

/* Notes where a value of this type has its bpf_spin_lock and its bpf_timer. */
void xdp_find_special_fields(const struct btf *btf, uint32_t id, struct xdp_map_attr *attr);

/* NULL for a map without BTF. */
static inline struct xdp_btf *
xdp_map_btf(const struct xdpmd_map *map)
{
	return map->btf != NULL ? container_of(map->btf, struct xdp_btf, resource) : NULL;
}

#endif
