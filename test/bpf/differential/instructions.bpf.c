/* SPDX-License-Identifier: BSD-3-Clause */

/* Arithmetic, comparisons, memory accesses and atomics, as each -mcpu encodes them. */

#include "probe.h"

#define ARITHMETIC(type, signed_type, bits)                                                        \
	type a = in[0], b = in[1];                                                                 \
                                                                                                   \
	RECORD(a + b);                                                                             \
	RECORD(a - b);                                                                             \
	RECORD(a *b);                                                                              \
	RECORD(a / b);                                                                             \
	RECORD(a % b);                                                                             \
	RECORD(a &b);                                                                              \
	RECORD(a | b);                                                                             \
	RECORD(a ^ b);                                                                             \
	RECORD(-a);                                                                                \
	RECORD(a << b % (bits));                                                                   \
	RECORD(a >> b % (bits));                                                                   \
	RECORD((signed_type)a >> b % (bits));                                                      \
	RECORD(a + (type) - 77);                                                                   \
	RECORD(a *(type) - 3);                                                                     \
	RECORD(a / 1000);                                                                          \
	RECORD(a % 129);                                                                           \
	RECORD(a << ((bits) - 1));                                                                 \
	RECORD((signed_type)a >> 7)

PROBE(arithmetic64)
{
	ARITHMETIC(__u64, __s64, 64);
	RECORD(a ^ 0x123456789abcdef0);
}

PROBE(arithmetic32)
{
	ARITHMETIC(__u32, __s32, 32);
}

PROBE(conversions)
{
	RECORD((__s8)(in[0] + 1));
	RECORD((__s16)(in[1] + 1));
	RECORD((__s32)(in[2] + 1));
	RECORD((__u32)(__s8)(in[3] + 1));
	RECORD((__u32)(__s16)(in[4] + 1));
	RECORD(__builtin_bswap16(in[0]));
	RECORD(__builtin_bswap32(in[1]));
	RECORD(__builtin_bswap64(in[2]));
#if __BPF_CPU_VERSION__ >= 4
	RECORD((__s64)in[0] / (__s64)in[1]);
	RECORD((__s64)in[2] % (__s64)in[3]);
	RECORD((__s32)in[4] / (__s32)in[5]);
	RECORD((__s32)in[6] % (__s32)in[7]);
	RECORD((__s64)in[0] / -7);
	RECORD((__s32)in[1] % -7);
#endif
}

#define BRANCH(condition)                                                                          \
	do {                                                                                       \
		if (condition)                                                                     \
			results[255] = results[255] * 3 + __LINE__;                                \
		results[254] = results[254] * 5 + results[255];                                    \
	} while (0)

#define COMPARISONS(type, left, right)                                                             \
	do {                                                                                       \
		volatile type a = (left), b = (right);                                             \
                                                                                                   \
		BRANCH(a == b);                                                                    \
		BRANCH(a != b);                                                                    \
		BRANCH(a < b);                                                                     \
		BRANCH(a <= b);                                                                    \
		BRANCH(a > b);                                                                     \
		BRANCH(a >= b);                                                                    \
		BRANCH(a &b);                                                                      \
		BRANCH(a == (type) - 1);                                                           \
		BRANCH(a < 128);                                                                   \
		BRANCH(a > (type) - 128);                                                          \
		BRANCH(b & 0x40);                                                                  \
	} while (0)

PROBE(compare_unsigned64)
{
	COMPARISONS(__u64, in[0], in[1]);
}

PROBE(compare_signed64)
{
	COMPARISONS(__s64, in[0], in[1]);
}

PROBE(compare_unsigned32)
{
	COMPARISONS(__u32, in[0], in[1]);
}

PROBE(compare_signed32)
{
	COMPARISONS(__s32, in[0], in[1]);
}

#define ACCESSES(base)                                                                             \
	RECORD(*(volatile __u8 *)((base) + 1));                                                    \
	RECORD(*(volatile __u16 *)((base) + 2));                                                   \
	RECORD(*(volatile __u32 *)((base) + 4));                                                   \
	RECORD(*(volatile __s8 *)((base) + 7));                                                    \
	RECORD(*(volatile __s16 *)((base) + 14));                                                  \
	RECORD(*(volatile __s32 *)((base) + 20));                                                  \
	*(volatile __u8 *)((base) + 3) = in[4];                                                    \
	*(volatile __u16 *)((base) + 6) = in[5];                                                   \
	*(volatile __u32 *)((base) + 12) = in[6];                                                  \
	*(volatile __s8 *)((base) + 16) = -2;                                                      \
	*(volatile __s16 *)((base) + 18) = -3;                                                     \
	*(volatile __s64 *)((base) + 24) = -4;                                                     \
	RECORD(*(volatile __u64 *)(base));                                                         \
	RECORD(*(volatile __u64 *)((base) + 8));                                                   \
	RECORD(*(volatile __u64 *)((base) + 16));                                                  \
	RECORD(*(volatile __u64 *)((base) + 24))

PROBE(access_stack)
{
	__u8 *bytes = (__u8 *)in;
	__u64 index = in[7] % 64;

	ACCESSES(bytes);
	bytes[index] ^= 0x55;
	RECORD(bytes[in[6] % 64]);
	RECORD(in[index / 8]);
}

PROBE(access_frame)
{
	__u8 *bytes = FRAME(ctx) + in[7] % 128;

	if (bytes + 32 > FRAME_END(ctx))
		return;
	ACCESSES(bytes);
}

__u64 scratch[16] = {1, -2, 0x8000000080008080, 4};

PROBE(access_value)
{
	__u8 *bytes = (__u8 *)&scratch[in[7] % 8];

	ACCESSES(bytes);
}

PROBE(spill_pointers)
{
	__u8 *volatile start = FRAME(ctx), *volatile end = FRAME_END(ctx);
	__u64 *volatile either = in[0] & 1 ? &scratch[2] : &scratch[5];
	struct xdp_md *volatile context = ctx;

	if (start + 100 <= end)
		RECORD(start[99]++);
	RECORD((*either)++);
	RECORD(context->ingress_ifindex);
	RECORD(context->rx_queue_index);
	RECORD(FRAME_END(context) - FRAME(context));
	RECORD(FRAME(context) - (__u8 *)(long)context->data_meta);
}

__u64 wide;
__u32 narrow;

#define FETCHING_ATOMICS(place)                                                                    \
	RECORD(__sync_fetch_and_add(place, in[0]));                                                \
	RECORD(__sync_fetch_and_sub(place, in[1]));                                                \
	RECORD(__sync_fetch_and_or(place, in[2]));                                                 \
	RECORD(__sync_fetch_and_xor(place, in[3]));                                                \
	RECORD(__sync_fetch_and_and(place, in[4]));                                                \
	RECORD(__sync_lock_test_and_set(place, in[5]));                                            \
	RECORD(__sync_val_compare_and_swap(place, in[5 + (in[0] & 1)], in[7]));                    \
	__sync_fetch_and_or(place, in[1]);                                                         \
	__sync_fetch_and_and(place, in[2]);                                                        \
	__sync_fetch_and_xor(place, in[3]);                                                        \
	RECORD(*(place))

PROBE(atomics)
{
	__sync_fetch_and_add(&wide, in[0]);
	__sync_fetch_and_add(&narrow, in[1]);
#if __BPF_CPU_VERSION__ >= 3
	__u64 local_wide = in[7];
	__u32 local_narrow = in[6];

	FETCHING_ATOMICS(&wide);
	FETCHING_ATOMICS(&narrow);
	FETCHING_ATOMICS(&local_wide);
	FETCHING_ATOMICS(&local_narrow);
#endif
}
