/* SPDX-License-Identifier: BSD-3-Clause */

/* What the programs of chain.bpf.c, root.bpf.c and guest.bpf.c take from a frame, and leave in it.
 */

#ifndef TEST_CHAIN_H
#define TEST_CHAIN_H

#include "script.h"

/* Each program that meets a frame adds its letter here. The frame starts with zeros there. */
#define TRAIL_OFFSET 52
#define TRAIL_SIZE 8

/*
 * The program whose letter is the script's `stamp` takes its `step`, and the one whose letter is
 * `meta` takes `second`. All others pass the frame. Lower actions are returned as they are.
 */
enum chain_action {
	CHAIN_AIM = 100,  /* chooses the port `key` as the target, but passes */
	CHAIN_FAULT,	  /* reads `key` bytes on, which may be past the end */
	CHAIN_TAIL_CALL,  /* of slot `key` in the program's own array */
	CHAIN_BACK,	  /* a guest's tail call of slot `key` in the root's array */
	CHAIN_EGRESS,	  /* the root's redirect to slot `key` of its DEVMAP */
	CHAIN_SHORTEN,	  /* cuts `key` bytes off the end, and passes */
	CHAIN_TELL_LENGTH /* leaves the length in `seen`, and passes */
};

#ifdef __bpf__

#include "../common.h"

#define PINNED_MAP(name, kind, value_type, entries)                                                \
	MAP_OF(kind, __u32, value_type, entries, __uint(pinning, LIBBPF_PIN_BY_NAME))              \
	name SEC(".maps")

MAP(seen, ARRAY, __u32, __u64, 1, 0);

/* Signs and counts the frame, and returns this program's step. */
static __always_inline struct script_step
sign(struct xdp_md *ctx, __u8 letter)
{
	__u8 *data = (void *)(long)ctx->data, *trail = data + TRAIL_OFFSET;
	const struct script *script = (void *)(data + SCRIPT_OFFSET);
	__u64 *count = bpf_map_lookup_elem(&seen, &(__u32){0});

	if (trail + TRAIL_SIZE > (__u8 *)(long)ctx->data_end || count == NULL)
		return (struct script_step){XDP_ABORTED};
	++*count;
	for (int i = 0; i < TRAIL_SIZE; i++) {
		if (trail[i] == 0) {
			trail[i] = letter;
			break;
		}
	}
	if (script->stamp == letter)
		return script->step;
	return script->meta == letter ? script->second : (struct script_step){XDP_PASS};
}

static __always_inline int
take(struct xdp_md *ctx, struct script_step step)
{
	struct script *script = (void *)(long)ctx->data + SCRIPT_OFFSET;

	if ((void *)(script + 1) > (void *)(long)ctx->data_end)
		return XDP_ABORTED;
	switch (step.action) {
	case CHAIN_AIM:
		bpf_redirect(step.key, 0);
		return XDP_PASS;
	case CHAIN_FAULT:
		return ((volatile const __u8 *)script)[step.key] == 0 ? XDP_TX : XDP_PASS;
	case CHAIN_SHORTEN:
		return bpf_xdp_adjust_tail(ctx, -step.key) == 0 ? XDP_PASS : XDP_ABORTED;
	case CHAIN_TELL_LENGTH:
		script->seen.length = bpf_xdp_get_buff_len(ctx);
		return XDP_PASS;
	default:
		return step.action;
	}
}

#endif

#endif
