/* SPDX-License-Identifier: BSD-3-Clause */

/* What instructions and helper arguments mean, for the compiler and the run-time checks alike. */

#ifndef XDP_VM_RULES_H
#define XDP_VM_RULES_H

#include "xdp/base/helper.h"
#include "xdp/maps/map.h"
#include "xdp/vm/state.h"

/* In bytes, for loads and stores. */
static inline uint32_t
insn_access_size(uint16_t code)
{
	return BPF_SIZE(code) == BPF_DW ? 8 : 4 >> (BPF_SIZE(code) >> 3);
}

/* What an access needs of its memory. */
enum right {
	RIGHT_READ = 1 << 0,
	RIGHT_WRITE = 1 << 1,
};

static inline uint8_t
insn_rights(uint16_t code)
{
	if (BPF_CLASS(code) == BPF_LDX)
		return RIGHT_READ;
	return BPF_MODE(code) == BPF_ATOMIC ? RIGHT_READ | RIGHT_WRITE : RIGHT_WRITE;
}

/* What programs may do with its values. */
static inline uint8_t
xdp_map_rights(const struct xdpmd_map *map)
{
	return (map->attr.flags & BPF_F_WRONLY_PROG ? 0 : RIGHT_READ) |
	       (xdp_map_values_writable(map) ? RIGHT_WRITE : 0);
}

/* BPF defines a result for a divisor of 0, and for the one quotient that overflows. */
static inline uint64_t
insn_divide_signed(uint8_t code, uint64_t dividend, uint64_t divisor)
{
	bool wide = BPF_CLASS(code) == BPF_ALU64;
	int64_t a = wide ? (int64_t)dividend : (int32_t)dividend;
	int64_t b = wide ? (int64_t)divisor : (int32_t)divisor;
	uint64_t result;

	if (BPF_OP(code) == BPF_DIV)
		result = b == 0 ? 0 : b == -1 ? -(uint64_t)a : (uint64_t)(a / b);
	else
		result = b == 0 ? a : b == -1 ? 0 : a % b;
	return wide ? result : (uint32_t)result;
}

static inline bool
xdp_arg_is_written(const struct xdp_arg *arg)
{
	return arg->kind == XDP_ARG_OUT || arg->kind == XDP_ARG_OUT_OR_NULL ||
	       arg->kind == XDP_ARG_KEY_OUT || arg->kind == XDP_ARG_VALUE_OUT;
}

/* A peek into a Bloom filter only reads its value. `map` is NULL where it is not known. */
static inline uint8_t
xdp_arg_rights(const struct xdp_arg *arg, const struct xdpmd_map *map)
{
	if (arg->kind == XDP_ARG_VALUE_OUT && map != NULL &&
	    map->attr.type == BPF_MAP_TYPE_BLOOM_FILTER)
		return RIGHT_READ;
	return xdp_arg_is_written(arg) ? RIGHT_WRITE : RIGHT_READ;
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
	if (helper->args[1].kind == XDP_ARG_KEY_OUT && map->attr.key_size > STACK_SIZE)
		return "walks a map whose keys are larger than a stack";
	return NULL;
}

#endif
