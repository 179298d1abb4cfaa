/* SPDX-License-Identifier: BSD-3-Clause */

/* Maps as iproute2 defined them, in a file without BTF, and a function without a type or a size. */

#include "../common.h"

struct bpf_elf_map {
	__u32 type, key_size, value_size, max_entries, flags, id, pinning, inner_id, inner_key;
};

struct bpf_elf_map jumps SEC("maps") = {BPF_MAP_TYPE_PROG_ARRAY, 4, 4, 4, .id = 5};
struct bpf_elf_map inner SEC("maps") = {BPF_MAP_TYPE_ARRAY, 4, 4, 1, .id = 6, .pinning = 2,
					.inner_key = 1};
struct bpf_elf_map outer SEC("maps") = {BPF_MAP_TYPE_ARRAY_OF_MAPS, 4, 4, 2, .inner_id = 6};

SEC("5/2") int read_inner(struct xdp_md *ctx)
{
	void *map = bpf_map_lookup_elem(&outer, &(__u32){1});
	__u32 *value = map != NULL ? bpf_map_lookup_elem(map, &(__u32){0}) : NULL;

	return value != NULL ? *value : 1;
}

SEC("prog") int entry(struct xdp_md *ctx)
{
	bpf_tail_call(ctx, &jumps, 2);
	return 2;
}

SEC("classifier_egress") int not_xdp(void *ctx)
{
	return 0;
}

asm(".section xdp/cpumap,\"ax\"\n"
    ".globl untyped\n"
    "untyped: r0 = 33\n"
    "exit\n");
