/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * A probe takes its inputs from the first words of the frame, records what it sees in `results`,
 * and returns XDP_TX when it has run to its end.
 */

#ifndef PROBE_H
#define PROBE_H

#include "../common.h"

#define INPUTS 8
#define COUNT(array) (sizeof(array) / sizeof((array)[0]))

char licence[] SEC("license") = "Dual BSD/GPL";

volatile __u64 results[256];

#define RECORD(value) (results[__COUNTER__] = (__u64)(value))

#define FRAME(ctx) ((__u8 *)(long)(ctx)->data)
#define FRAME_END(ctx) ((__u8 *)(long)(ctx)->data_end)

/* Hides a value's origin from the compiler, so that the checks on it stay. */
#define OPAQUE(variable) asm volatile("" : "+r"(variable))

#define PROBE_IN(section, name)                                                                    \
	static __always_inline void name##_body(struct xdp_md *ctx, __u64 *in);                    \
	SEC(section) int name(struct xdp_md *ctx)                                                  \
	{                                                                                          \
		__u64 *words = (__u64 *)FRAME(ctx), in[INPUTS];                                    \
                                                                                                   \
		if ((__u8 *)(words + INPUTS) > FRAME_END(ctx))                                     \
			return XDP_DROP;                                                           \
		__builtin_memcpy(in, words, sizeof(in));                                           \
		name##_body(ctx, in);                                                              \
		return XDP_TX;                                                                     \
	}                                                                                          \
	static __always_inline void name##_body(struct xdp_md *ctx, __u64 *in)

#define PROBE(name) PROBE_IN("xdp", name)

#endif
