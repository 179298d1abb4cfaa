/* SPDX-License-Identifier: BSD-3-Clause */

/* Programs for chains. Each signs a frame with its initial. Version 2 has larger maps. */

#include "chain.h"

#ifndef VERSION
#define VERSION 1
#endif

#define RUN_CONFIG(name, ...)                                                                      \
	struct {                                                                                   \
		__VA_ARGS__;                                                                       \
	} _##name SEC(".xdp_run_config")

#define MEMBER(section, name, letter)                                                              \
	SEC(section) int name(struct xdp_md *ctx)                                                  \
	{                                                                                          \
		return run(ctx, letter);                                                           \
	}

PINNED_MAP(common, HASH, __u64, 4 * VERSION);
MAP(rules, HASH, __u32, __u64, 4 * VERSION, 0);
MAP(stages, PROG_ARRAY, __u32, __u32, 1, 0);
MAP(large, HASH, __u32, __u64, 1 << 14, 0);

struct {
	__uint(type, BPF_MAP_TYPE_RINGBUF);
	__uint(max_entries, 4096);
} reports SEC(".maps");

__u32 setting;

static __always_inline int
run(struct xdp_md *ctx, __u8 letter)
{
	return take(ctx, sign(ctx, letter));
}

MEMBER("xdp", apple, 'a')
MEMBER("xdp", berry, 'b')
MEMBER("xdp.frags", frags, 'f')
MEMBER("xdp.frags", jumbo, 'j')

RUN_CONFIG(urgent, __uint(priority, 10));
MEMBER("xdp", urgent, 'u')

RUN_CONFIG(watcher, __uint(priority, 20); __uint(XDP_DROP, 1); __uint(XDP_ABORTED, 1);
	   __uint(XDP_REDIRECT, 1));
MEMBER("xdp", watcher, 'w')

RUN_CONFIG(halt, __uint(priority, 30); __uint(XDP_PASS, 0));
MEMBER("xdp", halt, 'h')

RUN_CONFIG(misspelt, __uint(prio, 1));
MEMBER("xdp", misspelt, 'm')

SEC("xdp")
int
caller(struct xdp_md *ctx)
{
	struct script_step step = sign(ctx, 'c');

	if (step.action == CHAIN_TAIL_CALL)
		bpf_tail_call(ctx, &stages, step.key);
	return XDP_PASS;
}

/* It changes no frame, drops those whose number it finds, and reports that. */
static __always_inline int
look_up(struct xdp_md *ctx)
{
	const struct script *script = (void *)(long)ctx->data + SCRIPT_OFFSET;

	if ((void *)(script + 1) > (void *)(long)ctx->data_end)
		return XDP_ABORTED;

	__u32 number = script->number;

	if (bpf_map_lookup_elem(&large, &number) == NULL)
		return XDP_PASS;
	bpf_ringbuf_output(&reports, &number, sizeof(number), 0);
	return XDP_DROP;
}

RETURNS("xdp", looker, look_up(ctx))
RETURNS("xdp", seeker, look_up(ctx))
