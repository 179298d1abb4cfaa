/* SPDX-License-Identifier: BSD-3-Clause */

/* The helpers on the frame, with one buffer and with several. */

#include "probe.h"

static __always_inline int
delta_from(__u64 choice, __u64 word, int length)
{
	switch (choice % 8) {
	case 0:
		return word;
	case 1:
		return -216 + word % 3 - 1;
	case 2:
		return length - 14 + word % 3 - 1;
	case 3:
		return 14 - length + word % 3 - 1;
	case 4:
		return 3520 - length + word % 3 - 1;
	case 5:
		return word % 16384 - 8192;
	default:
		return (__s8)word;
	}
}

static __noinline void
adjust(struct xdp_md *ctx, __u64 *in)
{
	int length = bpf_xdp_get_buff_len(ctx);

	RECORD(bpf_xdp_adjust_head(ctx, delta_from(in[0], in[1], FRAME_END(ctx) - FRAME(ctx))));
	RECORD(bpf_xdp_adjust_tail(ctx, delta_from(in[2], in[3], length)));
	RECORD(bpf_xdp_get_buff_len(ctx));
	RECORD(bpf_xdp_adjust_tail(ctx, (__s8)in[4]));
	RECORD(bpf_xdp_adjust_head(ctx, (__s8)in[5]));
	RECORD(bpf_xdp_get_buff_len(ctx));
	RECORD(FRAME_END(ctx) - FRAME(ctx));
}

__u8 buffer[8192];

static __noinline void
copy_bytes(struct xdp_md *ctx, __u64 *in)
{
	__u32 length = bpf_xdp_get_buff_len(ctx);
	__u32 from = in[0] % 8 == 0 ? in[1] : in[1] % (length + 2);
	__u32 to = in[2] % 8 == 0 ? in[3] : in[3] % (length + 2);
	__u64 size = (in[4] % 2 ? in[5] % 64 : in[5] % 4096 + in[6] % 2048) + 1;

	OPAQUE(size);
	if (size == 0 || size > sizeof(buffer))
		return;
	RECORD(bpf_xdp_load_bytes(ctx, from, buffer, size));
	RECORD(bpf_xdp_store_bytes(ctx, to, buffer, size));
	RECORD(bpf_xdp_load_bytes(ctx, length - 8 + in[7] % 2, in, 8));
	RECORD(in[0]);
}

PROBE(adjust_one_buffer)
{
	adjust(ctx, in);
}

PROBE_IN("xdp.frags", adjust_chain)
{
	adjust(ctx, in);
}

PROBE(copy_in_one_buffer)
{
	copy_bytes(ctx, in);
}

PROBE_IN("xdp.frags", copy_in_chain)
{
	copy_bytes(ctx, in);
}

/* Linux folds the result only since 6.13. */
static __always_inline __u16
folded(__u32 sum)
{
	sum = (sum & 0xffff) + (sum >> 16);
	return sum + (sum >> 16);
}

PROBE(checksums)
{
	__be32 *words = (__be32 *)in, *frame = (__be32 *)FRAME(ctx);

	RECORD(folded(bpf_csum_diff(NULL, 0, NULL, 0, in[0])));
	RECORD(folded(bpf_csum_diff(NULL, 0, words, in[1] & 28, in[2])));
	RECORD(folded(bpf_csum_diff(words, in[1] & 28, NULL, 0, in[2])));
	RECORD(folded(bpf_csum_diff(words, in[3] & 28, words + 8, in[4] & 28, in[5])));
	RECORD(folded(bpf_csum_diff(words, 8, words, 8, 0)));
	if ((__u8 *)(frame + 128) <= FRAME_END(ctx))
		RECORD(folded(bpf_csum_diff(NULL, 0, frame, 512, 0)));
}

PROBE(mtu)
{
	__u32 length = in[0] % 2 ? 0 : 65530 + in[1] % 12;
	__s32 growth =
		in[2] % 2 ? in[3] % 7 - 3 : 65550 - (FRAME_END(ctx) - FRAME(ctx)) + in[3] % 2;

	RECORD(bpf_check_mtu(ctx, in[4] % 3 == 2 ? 1000 : in[4] % 3, &length, growth,
			     in[5] % 8 == 0));
	RECORD(length);
}

extern int bpf_dynptr_from_xdp(struct xdp_md *ctx, __u64 flags, struct bpf_dynptr *out) __ksym;
extern void *bpf_dynptr_slice(const struct bpf_dynptr *p, __u64 offset, void *to,
			      __u64 size) __ksym;
extern int bpf_dynptr_adjust(const struct bpf_dynptr *p, __u64 start, __u64 end) __ksym;
extern __u64 bpf_dynptr_size(const struct bpf_dynptr *p) __ksym;
extern _Bool bpf_dynptr_is_null(const struct bpf_dynptr *p) __ksym;
extern _Bool bpf_dynptr_is_rdonly(const struct bpf_dynptr *p) __ksym;
extern int bpf_dynptr_clone(const struct bpf_dynptr *p, struct bpf_dynptr *clone) __ksym;

static __always_inline void
use_dynptr(struct bpf_dynptr *dynptr, __u64 *in, __u32 span)
{
	struct bpf_dynptr clone;
	__u64 copy[2] = {0}, sum = 0;

	sum += bpf_dynptr_read(copy, sizeof(copy), dynptr, in[1] % span, in[2] % 16 == 0);
	sum = sum * 3 + bpf_dynptr_write(dynptr, in[3] % span, in, 24, in[4] % 16 == 0) + copy[1];
	sum = sum * 3 + bpf_dynptr_clone(dynptr, &clone);
	sum = sum * 3 + bpf_dynptr_adjust(&clone, in[5] % 64, in[6] % span);
	sum = sum * 3 + (__u32)bpf_dynptr_size(&clone) + bpf_dynptr_is_null(&clone);
	sum = sum * 3 + bpf_dynptr_is_rdonly(&clone);

	__u64 *slice = bpf_dynptr_slice(&clone, in[7] % span, copy, sizeof(copy));

	results[255] = sum;
	results[254] = slice == NULL ? 0 : slice[1];
}

PROBE_IN("xdp.frags", dynptr_to_frame)
{
	struct bpf_dynptr dynptr;

	RECORD(bpf_dynptr_from_xdp(ctx, in[0] % 16 == 0, &dynptr));
	use_dynptr(&dynptr, in, bpf_xdp_get_buff_len(ctx) + 8);
}

PROBE(dynptr_to_value)
{
	struct bpf_dynptr dynptr;

	RECORD(bpf_dynptr_from_mem(buffer, 200, in[0] % 16 == 0, &dynptr));
	use_dynptr(&dynptr, in, 208);

	__u8 *byte = bpf_dynptr_data(&dynptr, in[1] % 208, 1);

	RECORD(byte == NULL ? -1 : ++*byte);
}
