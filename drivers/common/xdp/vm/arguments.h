/* SPDX-License-Identifier: BSD-3-Clause */

/* The rules for a helper's arguments, which the verifier and the run-time check share. */

#ifndef XDP_VM_ARGUMENTS_H
#define XDP_VM_ARGUMENTS_H

#include "xdp/base/helper.h"
#include "xdp/maps/map.h"

static inline bool
xdp_arg_is_written(const struct xdp_arg *arg)
{
	return arg->kind == XDP_ARG_OUT || arg->kind == XDP_ARG_OUT_OR_NULL ||
	       arg->kind == XDP_ARG_KEY_OUT || arg->kind == XDP_ARG_VALUE_OUT;
}

static inline bool
xdp_arg_is_key(const struct xdp_arg *arg)
{
	return arg->kind == XDP_ARG_KEY || arg->kind == XDP_ARG_KEY_OUT;
}

static inline bool
xdp_arg_is_sized_by_map(const struct xdp_arg *arg)
{
	return xdp_arg_is_key(arg) || arg->kind == XDP_ARG_VALUE_IN ||
	       arg->kind == XDP_ARG_VALUE_OUT;
}

static inline bool
xdp_arg_is_memory(const struct xdp_arg *arg)
{
	return xdp_arg_is_sized_by_map(arg) || arg->kind == XDP_ARG_IN || xdp_arg_is_written(arg);
}

static inline bool
xdp_arg_is_sized_by_next(const struct xdp_arg *arg)
{
	return !xdp_arg_is_sized_by_map(arg) && arg->size == 0;
}

/* For memory that the next argument does not size. Without a map it may have any size. */
static inline uint32_t
xdp_arg_size(const struct xdp_arg *arg, const struct xdpmd_map *map)
{
	if (!xdp_arg_is_sized_by_map(arg))
		return arg->size;
	if (map == NULL)
		return UINT32_MAX;
	return xdp_arg_is_key(arg) ? map->attr.key_size : map->attr.value_size;
}

/* Why the helper cannot take the map, or NULL. */
static inline const char *
xdp_helper_rejects_map(const struct xdp_helper *helper, const struct xdpmd_map *map)
{
	if (map->attr.type >= XDP_MAP_TYPE_LIMIT ||
	    !(helper->map_types & XDP_MAP_TYPE_BIT(map->attr.type)))
		return "passes a map of the wrong type";
	if ((helper->flags & XDP_HELPER_WRITES_MAP) &&
	    (map->frozen || (map->attr.flags & BPF_F_RDONLY_PROG)))
		return "changes a read-only map";
	return NULL;
}

#endif
