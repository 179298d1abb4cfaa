/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * Three versions of a filter. The second has larger maps, lacks one and adds one. The third has
 * other values in `blocked` and `flows`. Each stamps what it passes with its version.
 */

#include "../common.h"
#include "script.h"
#include "upgrade.h"

#ifndef VERSION
#define VERSION 1
#endif
#define SCALE (VERSION == 2 ? 2 : 1)
#define PINNED __uint(pinning, LIBBPF_PIN_BY_NAME)

#if VERSION == 3
typedef __u32 value;
#else
typedef __u64 value;
#endif

struct prefix {
	__u32 length;
	__be32 address;
};

MAP_OF(HASH, __u32, value, UPGRADE_RULES *SCALE, PINNED) blocked SEC(".maps");
MAP_OF(HASH, __u32, value, UPGRADE_RULES *SCALE) flows SEC(".maps");
MAP_OF(LRU_HASH, __u32, __u64, 4 * SCALE) recent SEC(".maps");
MAP_OF(PERCPU_ARRAY, __u32, __u64, 4 * SCALE) counts SEC(".maps");
MAP(prefixes, LPM_TRIE, struct prefix, __u64, 4 * SCALE, BPF_F_NO_PREALLOC);
MAP_OF(DEVMAP, __u32, struct bpf_devmap_val, 4 * SCALE) ports SEC(".maps");
MAP_OF(PROG_ARRAY, __u32, __u32, 4) stages SEC(".maps");

struct {
	__uint(type, BPF_MAP_TYPE_QUEUE);
	__type(value, __u32);
	__uint(max_entries, 4 * SCALE);
} backlog SEC(".maps");

struct {
	__uint(type, BPF_MAP_TYPE_BLOOM_FILTER);
	__type(value, __u32);
	__uint(max_entries, 64);
} seen SEC(".maps");

MAP_OF(HASH, __u32, __u64, 4 * SCALE) tenant SEC(".maps");

struct {
	__uint(type, BPF_MAP_TYPE_ARRAY_OF_MAPS);
	__type(key, __u32);
	__uint(max_entries, 4);
	__array(values, MAP_OF(HASH, __u32, __u64, 4));
} tenants SEC(".maps");

#if VERSION == 2
MAP_OF(HASH, __u32, __u64, 4) added SEC(".maps");
#else
MAP_OF(HASH, __u32, __u64, 4, PINNED) pinned_extra SEC(".maps");
MAP_OF(HASH, __u32, __u64, 4) extra SEC(".maps");
#endif

/* Version 3 has another map at the start. */
MAP_OF(HASH, __u32, __u64, 4) home SEC(".maps"), new_home SEC(".maps");

struct {
	__uint(type, BPF_MAP_TYPE_ARRAY_OF_MAPS);
	__type(key, __u32);
	__uint(max_entries, 2);
	__array(values, typeof(home));
} homes SEC(".maps") = {.values = {VERSION == 3 ? &new_home : &home}};

volatile const __u8 stamp = VERSION;
__u32 mode;

static struct script *
script_of(const struct xdp_md *ctx)
{
	struct script *script = (void *)(long)ctx->data + SCRIPT_OFFSET;

	return (void *)(script + 1) <= (void *)(long)ctx->data_end ? script : NULL;
}

RETURNS("xdp/devmap", on_egress, XDP_PASS)

SEC("xdp") int stage(struct xdp_md *ctx)
{
	struct script *script = script_of(ctx);

	if (script != NULL)
		script->stamp = 100 + stamp;
	return XDP_PASS;
}

SEC("xdp") int guard(struct xdp_md *ctx)
{
	struct script *script = script_of(ctx);
	__u32 number = script != NULL ? script->number : 0;

	return bpf_map_lookup_elem(&flows, &number) != NULL ? XDP_DROP : XDP_PASS;
}

#if VERSION == 1
SEC("xdp") int old_guard(struct xdp_md *ctx)
{
	return bpf_map_lookup_elem(&flows, &(__u32){0}) != NULL ? XDP_DROP : XDP_PASS;
}
#endif

SEC("xdp") int filter(struct xdp_md *ctx)
{
	struct script *script = script_of(ctx);

	if (script == NULL)
		return XDP_ABORTED;

	__u32 number = script->number;

	if (bpf_map_lookup_elem(&blocked, &number) != NULL)
		return XDP_DROP;
	script->stamp = stamp;
	if (script->step.action == UPGRADE_REMEMBER)
		bpf_map_update_elem(&flows, &number, &(value){mode}, BPF_ANY);
	if (script->step.action == UPGRADE_FORGET)
		bpf_map_delete_elem(&flows, &number);
	if (script->step.action == UPGRADE_TAIL_CALL)
		bpf_tail_call(ctx, &stages, script->step.key);
	if (script->step.action == UPGRADE_REDIRECT)
		return bpf_redirect_map(&ports, script->step.key, XDP_DROP);
	return XDP_PASS;
}
