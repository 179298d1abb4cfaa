/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * What a program reads through a `struct bpf_map *`: the members that hold no address, at their
 * places in Linux 6.12. They are made up for each load, so our own structure is never read.
 */

#ifndef XDP_VM_MAP_FIELDS_H
#define XDP_VM_MAP_FIELDS_H

#include "xdp/maps/map.h"

struct map_fields {
	uint64_t addresses[3];
	uint32_t map_type;
	uint32_t key_size;
	uint32_t value_size;
	uint32_t max_entries;
	uint64_t map_extra;
	uint32_t map_flags;
	uint32_t id;
	uint64_t internals[5];
	char name[BPF_OBJ_NAME_LEN];
};

/* Whether programs may read these bytes. */
bool map_fields_hold(uint64_t offset, uint32_t size);

/* Only for those. The result never changes once the map is created. */
uint64_t map_fields_read(const struct xdpmd_map *map, uint32_t offset, uint32_t size);

#endif
