/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * Programs for the slots of root.bpf.c. They share its array and have one of their own, so they
 * hold themselves in two ways. Version 2 signs in upper case, and has larger maps.
 */

#include "chain.h"

#ifndef VERSION
#define VERSION 1
#endif

#define LETTER(lower) (VERSION == 1 ? (lower) : (lower) - 'a' + 'A')

int stage(struct xdp_md *ctx);

PINNED_MAP(root_array, PROG_ARRAY, __u32, 3);
PINNED_MAP(guest_book, HASH, __u64, 4 * VERSION);
MAP(rules, HASH, __u32, __u64, 4 * VERSION, 0);
MAP(guest_ports, DEVMAP, __u32, struct bpf_devmap_val, 1, 0);

struct {
	__uint(type, BPF_MAP_TYPE_PROG_ARRAY);
	__uint(max_entries, 2);
	__type(key, __u32);
	__array(values, int(struct xdp_md *));
} own_array SEC(".maps") = {.values = {stage}};

__u32 guest_setting;

static __always_inline int
run(struct xdp_md *ctx, __u8 letter)
{
	struct script_step step = sign(ctx, letter);

	if (step.action == CHAIN_TAIL_CALL)
		bpf_tail_call(ctx, &own_array, step.key);
	if (step.action == CHAIN_BACK)
		bpf_tail_call(ctx, &root_array, step.key);
	return take(ctx, step);
}

RETURNS("xdp", guest, run(ctx, LETTER('g')))
RETURNS("xdp", stage, run(ctx, LETTER('s')))
RETURNS("xdp/devmap", leaving, sign(ctx, LETTER('l')).action)
