/* SPDX-License-Identifier: BSD-3-Clause */

/* Loops, functions, callbacks and tail calls. */

#include <linux/version.h>

#include "probe.h"

PROBE(loop_over_frame)
{
	__u8 *at = FRAME(ctx), *end = FRAME_END(ctx);
	__u32 sum = 0;

#pragma clang loop unroll(disable)
	for (int i = 0; i < 400 && at + 2 <= end; i++, at += 2) {
		sum += at[0] << 8 | at[1];
		at[1] = sum;
	}
	RECORD(sum);
}

PROBE(nested_loops)
{
	__u64 state = in[0];

#pragma clang loop unroll(disable)
	for (__u64 i = 0; i < 6; i++) {
#pragma clang loop unroll(disable)
		for (__u64 j = 0; j < 8; j++) {
			state = state * 31 + in[j];
			if (state % 16 == 0)
				break;
			in[i] ^= state;
		}
		if (state % 11 == 0)
			break;
	}
	RECORD(state);
	RECORD(in[3]);
}

static __noinline __u64
mix(__u64 a, __u64 b, __u64 c, __u64 d, __u64 e)
{
	return (a ^ b << 3) * (c | 1) + d - (e >> 5);
}

static __noinline void
fill(__u64 *out, __u64 seed)
{
	volatile __u64 local[4] = {seed, ~seed, seed << 1, seed >> 1};

	out[0] = mix(local[0], local[1], local[2], local[3], out[1]);
	out[1] = mix(local[3], local[2], local[1], local[0], out[0]);
}

static __noinline __u8 *
past_header(__u8 *at, __u8 *end)
{
	return at + 1 > end ? at : at + (*at & 15) * 4;
}

PROBE(static_functions)
{
	__u64 a = in[0], b = in[1], c = in[2], d = in[3];
	__u8 *at = past_header(FRAME(ctx), FRAME_END(ctx));

	fill(&in[4], a);
	fill(&in[6], b);
	fill((__u64 *)&results[250], c);
	RECORD(mix(a, b, c, d, in[4]) + a + b + c + d);
	RECORD(in[7]);
	if (at + 1 <= FRAME_END(ctx))
		RECORD(*at);
}

#define LEVEL(name, next)                                                                          \
	static __noinline __u64 name(__u64 *outer)                                                 \
	{                                                                                          \
		__u64 own = *outer * 7 + __LINE__;                                                 \
                                                                                                   \
		*outer ^= next(&own);                                                              \
		return own;                                                                        \
	}

#define INNERMOST(pointer) (*(pointer) >> 3)
LEVEL(level7, INNERMOST)
LEVEL(level6, level7)
LEVEL(level5, level6)
LEVEL(level4, level5)
LEVEL(level3, level4)
LEVEL(level2, level3)
LEVEL(level1, level2)

PROBE(eight_frames)
{
	RECORD(level1(&in[0]));
	RECORD(in[0]);
}

struct pair {
	__u64 low, high;
};

__noinline int
swap_pair(struct pair *pair, __u32 salt)
{
	if (pair == NULL)
		return -1;
	*pair = (struct pair){pair->high + salt, pair->low};
	return pair->low % 1000;
}

__noinline int
byte_of_frame(struct xdp_md *ctx, __u32 offset)
{
	__u8 *at = FRAME(ctx) + offset % 512;

	return at + 1 > FRAME_END(ctx) ? -1 : *at;
}

struct pair global_pair;

PROBE(global_functions)
{
	RECORD(swap_pair((struct pair *)&in[2], in[0]));
	RECORD(swap_pair(&global_pair, in[1]));
	RECORD(swap_pair(NULL, in[1]));
	RECORD(byte_of_frame(ctx, in[2]));
	RECORD(in[3]);
}

struct walk {
	struct xdp_md *ctx;
	__u64 state;
	__u32 stop;
};

static long
inner_step(__u32 index, struct walk *walk)
{
	walk->state = walk->state * 33 + index + byte_of_frame(walk->ctx, index);
	return index == walk->stop ? 1 : 0;
}

static long
outer_step(__u32 index, struct walk *walk)
{
	struct walk own = {walk->ctx, walk->state, index * 2};

	walk->state += bpf_loop(5, inner_step, &own, 0) + own.state;
	return 0;
}

PROBE(callbacks)
{
	struct walk walk = {ctx, in[0], in[1] % 128};

	RECORD(bpf_loop(in[2] % 100, inner_step, &walk, 0));
	RECORD(bpf_loop(in[3] % 4, outer_step, &walk, 0));
	RECORD(bpf_loop(in[4] % 4 + (1 << 23) - 1, inner_step, &walk, 0));
	RECORD(bpf_loop(3, inner_step, &walk, in[5] % 2));
	RECORD(walk.state);
}

static long
count_step(__u32 index, struct walk *walk)
{
	walk->state += index;
	return 0;
}

static __noinline void *
choose_step(__u64 choice)
{
	return choice % 2 ? inner_step : count_step;
}

PROBE(returned_callback)
{
	struct walk walk = {ctx, in[0], in[1] % 128};

	RECORD(bpf_loop(in[2] % 100, choose_step(in[3]), &walk, 0));
	RECORD(walk.state);
}

PROBE(may_goto)
{
	for (__u64 i = results[247]; i < in[0] % 100; i++) {
		asm volatile goto("may_goto %l[out]" :: ::out);
		results[248] = results[248] * 3 + i;
	}
out:
	RECORD(in[1]);
}

extern void bpf_rcu_read_lock(void) __ksym;
extern void bpf_rcu_read_unlock(void) __ksym;

PROBE(reader_section)
{
	bpf_rcu_read_lock();
	RECORD(in[0]);
	bpf_rcu_read_unlock();
}

/* Later headers of the kernel, and of libbpf, have these. */
#if LINUX_VERSION_CODE < KERNEL_VERSION(6, 4, 0)
struct bpf_iter_num {
	__u64 opaque;
};

extern int bpf_iter_num_new(struct bpf_iter_num *iterator, int start, int end) __ksym;
extern int *bpf_iter_num_next(struct bpf_iter_num *iterator) __ksym;
extern void bpf_iter_num_destroy(struct bpf_iter_num *iterator) __ksym;
#endif

PROBE(iterator)
{
	struct bpf_iter_num iterator;
	int start = in[0] % 2 ? (__s8)in[1] : -(1 << 24), *number;

	RECORD(bpf_iter_num_new(&iterator, start, (__s8)in[2]));
	while ((number = bpf_iter_num_next(&iterator)) != NULL)
		results[249] = results[249] * 3 + *number;
	bpf_iter_num_destroy(&iterator);
}
