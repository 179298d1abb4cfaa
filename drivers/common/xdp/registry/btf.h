/* SPDX-License-Identifier: BSD-3-Clause */

/* The BTF of an object file, checked so that walking it is safe. */

#ifndef XDP_REGISTRY_BTF_H
#define XDP_REGISTRY_BTF_H

#include <bpf/btf.h>

#include "xdp/loader/elf/elf_file.h"
#include "xdp/maps/map.h"

#define XDP_TYPES_MAX 262144
#define XDP_TYPE_DEPTH_MAX 128

/*
 * Every type id and name in it exists, and no type contains itself. Sizes and offsets are as the
 * file gave them. Maps share it, and may outlive their object.
 */
struct xdp_types {
	struct btf *btf;
	unsigned int references;
};

/* `*types` is NULL for a file without BTF. Also gives the symbols their types. */
int xdp_types_read(struct xdp_elf *elf, struct xdp_types **types);
void xdp_types_put(struct xdp_types *types);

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

/* What xdpmd_map.types points to. An id of 0 stands for plain bytes. */
struct xdp_entry_types {
	struct xdp_map_types base;
	struct xdp_types *types;
	uint32_t key_id;
	uint32_t value_id;
};

int xdp_types_attach(struct xdpmd_map *map, struct xdp_types *types, uint32_t key_id,
		     uint32_t value_id);

/* NULL without BTF. */
static inline const struct xdp_entry_types *
xdp_types_of(const struct xdpmd_map *map)
{
	return (const struct xdp_entry_types *)map->types;
}

#endif
