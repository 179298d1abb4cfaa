/* SPDX-License-Identifier: BSD-3-Clause */

/* What the programs for the tests of the loader, the maps file and the tool share. */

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

#define RETURNS(section, name, result)                                                             \
	SEC(section) int name(struct xdp_md *ctx)                                                  \
	{                                                                                          \
		return (result);                                                                   \
	}

#endif
