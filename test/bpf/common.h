/* SPDX-License-Identifier: BSD-3-Clause */

/* What the tests' BPF programs share. */

#ifndef COMMON_H
#define COMMON_H

#include <linux/bpf.h>

#include <bpf/bpf_helpers.h>

#define MAP_OF(kind, key_type, value_type, entries, ...)                                           \
	struct {                                                                                   \
		__uint(type, BPF_MAP_TYPE_##kind);                                                 \
		__type(key, key_type);                                                             \
		__type(value, value_type);                                                         \
		__uint(max_entries, entries);                                                      \
		__VA_ARGS__;                                                                       \
	}

#define MAP(name, kind, key_type, value_type, entries, flags)                                      \
	MAP_OF(kind, key_type, value_type, entries, __uint(map_flags, flags)) name SEC(".maps")

#define RETURNS(section, name, result)                                                             \
	SEC(section) int name(struct xdp_md *ctx)                                                  \
	{                                                                                          \
		return (result);                                                                   \
	}

#endif
