/* SPDX-License-Identifier: BSD-3-Clause */

/* Returns the type of its map, which the kernel's structure has as an enum. */

#include "../common.h"

struct bpf_map {
	enum bpf_map_type map_type;
} __attribute__((preserve_access_index));

MAP(counts, ARRAY, __u32, __u64, 1, 0);

SEC("xdp")
int
map_type(struct xdp_md *ctx)
{
	return ((struct bpf_map *)&counts)->map_type;
}
