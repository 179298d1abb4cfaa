/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * The loaded programs, maps and BTF of the process, by id.
 *
 * A client brings relocated instructions, map attributes and raw BTF, as one of bpf(2) does; where
 * they came from is its own affair. Whatever is loaded here has its id until its last reference
 * goes. Any thread may call these functions, outside xdp_cpu_enter().
 */

#ifndef XDP_REGISTRY_H
#define XDP_REGISTRY_H

#include "xdp/compiler/ir/source.h"
#include "xdp/registry/btf.h"

struct rte_bpf;

/* These return a new resource with one reference, or NULL. */
struct xdp_code *xdp_registry_load_program(const struct xdp_source *source);
struct xdp_code *xdp_registry_wrap_program(const struct rte_bpf *bpf);
struct xdp_btf *xdp_registry_load_btf(const void *bytes, uint32_t size);

/*
 * From now on the id of `from` finds `to`, and both show it. The caller holds both, and `to` is
 * new, or has passed that id on before.
 */
void xdp_registry_pass_id(struct xdp_code *from, struct xdp_code *to);

/* Gives a map from xdp_map_new() its storage. See xdp_map_create() for the errors. */
int xdp_registry_create_map(struct xdpmd_map *map);

/* Returns a new reference to the member `resource` of a program, a map or BTF, or NULL. */
struct xdp_resource *xdp_registry_find(enum xdp_resource_kind kind, uint32_t id);

/* The lowest id above `id`, or 0 after the last. */
uint32_t xdp_registry_next_id(enum xdp_resource_kind kind, uint32_t id);

#endif
