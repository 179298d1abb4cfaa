/* SPDX-License-Identifier: BSD-3-Clause */

/* The programs of the port suite. */

#include "../common.h"
#include "script.h"

#include <bpf/bpf_endian.h>

#define META_MAX 32
#define SCRIBBLE_GROWTH 1000
#define CHUNK 8
#define FAMILY_IPV4 2

#define REDIRECT_MAP(name, kind, value_type)                                                       \
	struct {                                                                                   \
		__uint(type, kind);                                                                \
		__uint(max_entries, SCRIPT_MAP_SIZE);                                              \
		__uint(key_size, sizeof(__u32));                                                   \
		__uint(value_size, sizeof(value_type));                                            \
	} name SEC(".maps")

REDIRECT_MAP(ports, BPF_MAP_TYPE_DEVMAP, struct bpf_devmap_val);
REDIRECT_MAP(hashed_ports, BPF_MAP_TYPE_DEVMAP_HASH, struct bpf_devmap_val);
REDIRECT_MAP(cpus, BPF_MAP_TYPE_CPUMAP, struct bpf_cpumap_val);
REDIRECT_MAP(sockets, BPF_MAP_TYPE_XSKMAP, __u32);

MAP(tally, ARRAY, __u32, __u64, 1, 0);

extern int bpf_xdp_metadata_rx_timestamp(const struct xdp_md *ctx, __u64 *time) __ksym;
extern int bpf_xdp_metadata_rx_vlan_tag(const struct xdp_md *ctx, __be16 *type, __u16 *tag) __ksym;

static __always_inline struct script *
script_of(const struct xdp_md *ctx)
{
	struct script *script = (void *)(long)ctx->data + SCRIPT_OFFSET;

	return (void *)(script + 1) <= (void *)(long)ctx->data_end ? script : NULL;
}

static __always_inline int
take(struct script_step step)
{
	switch (step.action) {
	case SCRIPT_IFINDEX:
		return bpf_redirect(step.key, step.flags);
	case SCRIPT_DEVMAP:
		return bpf_redirect_map(&ports, step.key, step.flags);
	case SCRIPT_DEVMAP_HASH:
		return bpf_redirect_map(&hashed_ports, step.key, step.flags);
	case SCRIPT_CPUMAP:
		return bpf_redirect_map(&cpus, step.key, step.flags);
	case SCRIPT_XSKMAP:
		return bpf_redirect_map(&sockets, step.key, step.flags);
	default:
		return step.action;
	}
}

static __always_inline void
report(struct xdp_md *ctx, struct script *script)
{
	const __u8 *meta = (void *)(long)ctx->data_meta;
	const __u8 *data = (void *)(long)ctx->data;

	script->seen.length = bpf_xdp_get_buff_len(ctx);
	script->seen.ingress = ctx->ingress_ifindex;
	script->seen.queue = ctx->rx_queue_index;
	script->seen.meta = 0;
	for (int i = 0; i < META_MAX && meta + i + 1 <= data; i++)
		script->seen.meta += meta[i] == SCRIPT_META;
}

/* Whole chunks only. */
static __always_inline void
fill(struct xdp_md *ctx, __u32 length, __u8 byte)
{
	__u64 chunk = byte * 0x0101010101010101ULL;

	for (__u32 at = 0; at < 4096 && at + CHUNK <= length; at += CHUNK)
		bpf_xdp_store_bytes(ctx, at, &chunk, CHUNK);
}

static __always_inline int
add_meta(struct xdp_md *ctx, int length)
{
	if (bpf_xdp_adjust_meta(ctx, -length) != 0)
		return -1;

	__u8 *meta = (void *)(long)ctx->data_meta;
	const __u8 *data = (void *)(long)ctx->data;

	for (int i = 0; i < META_MAX && meta + i + 1 <= data; i++)
		meta[i] = SCRIPT_META;
	return 0;
}

static __always_inline int
scribble(struct xdp_md *ctx)
{
	if (bpf_xdp_adjust_tail(ctx, SCRIBBLE_GROWTH) != 0)
		return -1;
	fill(ctx, bpf_xdp_get_buff_len(ctx), 0xee);
	return bpf_xdp_adjust_tail(ctx, -SCRIBBLE_GROWTH);
}

static __always_inline int
follow_script(struct xdp_md *ctx)
{
	struct script *in_frame = script_of(ctx);

	if (in_frame == NULL)
		return XDP_ABORTED;

	struct script script = *in_frame;

	if (script.options & SCRIPT_REPORT)
		report(ctx, in_frame);
	if ((script.options & SCRIPT_SCRIBBLE) && scribble(ctx) != 0)
		return XDP_ABORTED;
	if (script.tail != 0 && bpf_xdp_adjust_tail(ctx, script.tail) != 0)
		return XDP_ABORTED;
	if (script.head != 0 && bpf_xdp_adjust_head(ctx, script.head) != 0)
		return XDP_ABORTED;
	if (script.head < 0)
		fill(ctx, -script.head, SCRIPT_NEW_HEAD);
	if (script.meta > 0 && add_meta(ctx, script.meta) != 0)
		return XDP_ABORTED;
	return take(script.step);
}

SEC("xdp")
int
obey(struct xdp_md *ctx)
{
	return follow_script(ctx);
}

SEC("xdp.frags")
int
obey_in_pieces(struct xdp_md *ctx)
{
	return follow_script(ctx);
}

/* A port has another verdict loop for programs that change no frame. */
SEC("xdp")
int
obey_read_only(struct xdp_md *ctx)
{
	const struct script *script = script_of(ctx);

	return script == NULL ? XDP_ABORTED : take(script->step);
}

SEC("xdp.frags")
int
obey_pieces_read_only(struct xdp_md *ctx)
{
	const struct script *script = script_of(ctx);

	return script == NULL ? XDP_ABORTED : take(script->step);
}

SEC("xdp/devmap")
int
at_port(struct xdp_md *ctx)
{
	struct script *script = script_of(ctx);

	if (script == NULL)
		return XDP_ABORTED;
	report(ctx, script);
	script->seen.egress = ctx->egress_ifindex;
	return script->second.action;
}

SEC("xdp.frags/devmap")
int
push_at_port(struct xdp_md *ctx)
{
	if (bpf_xdp_adjust_head(ctx, -SCRIPT_PUSH) != 0)
		return XDP_ABORTED;
	fill(ctx, SCRIPT_PUSH, SCRIPT_NEW_HEAD);
	return XDP_PASS;
}

SEC("xdp/cpumap")
int
at_cpu(struct xdp_md *ctx)
{
	struct script *script = script_of(ctx);

	if (script == NULL)
		return XDP_ABORTED;
	report(ctx, script);
	return take(script->second);
}

static __always_inline int
stamp(struct xdp_md *ctx, __u8 letter)
{
	struct script *script = script_of(ctx);
	__u32 key = 0;
	__u64 *count = bpf_map_lookup_elem(&tally, &key);

	if (script == NULL || count == NULL)
		return XDP_ABORTED;
	script->stamp = letter;
	++*count;
	return XDP_PASS;
}

SEC("xdp")
int
stamp_a(struct xdp_md *ctx)
{
	return stamp(ctx, 'a');
}

SEC("xdp")
int
stamp_b(struct xdp_md *ctx)
{
	return stamp(ctx, 'b');
}

SEC("xdp")
int
pass(struct xdp_md *ctx)
{
	return XDP_PASS;
}

SEC("xdp")
int
bounce(struct xdp_md *ctx)
{
	return XDP_TX;
}

/* Sends a frame back from the source address that the route to 10.0.0.1 has. */
SEC("xdp")
int
route_back(struct xdp_md *ctx)
{
	struct bpf_fib_lookup lookup = {
		.family = FAMILY_IPV4,
		.ifindex = ctx->ingress_ifindex,
		.ipv4_dst = bpf_htonl(0x0a000001),
	};

	if (bpf_fib_lookup(ctx, &lookup, sizeof(lookup), 0) != BPF_FIB_LKUP_RET_SUCCESS ||
	    bpf_xdp_store_bytes(ctx, sizeof(lookup.dmac), lookup.smac, sizeof(lookup.smac)) != 0)
		return XDP_ABORTED;
	return XDP_TX;
}

/* Reports the port to 10.0.0.1, which it asks for by the ifindex that is the key of the step. */
SEC("xdp")
int
find_way(struct xdp_md *ctx)
{
	struct script *script = script_of(ctx);
	struct bpf_fib_lookup lookup = {.family = FAMILY_IPV4, .ipv4_dst = bpf_htonl(0x0a000001)};
	__u32 mtu = 0;

	if (script == NULL)
		return XDP_ABORTED;
	lookup.ifindex = script->step.key;
	if (bpf_check_mtu(ctx, lookup.ifindex, &mtu, 0, 0) != 0 ||
	    bpf_fib_lookup(ctx, &lookup, sizeof(lookup), BPF_FIB_LOOKUP_OUTPUT) != 0)
		return XDP_ABORTED;
	report(ctx, script);
	script->seen.egress = lookup.ifindex;
	return XDP_PASS;
}

/* Checks its pointer once, and then trusts the frame for an offset. */
SEC("xdp")
int
overread(struct xdp_md *ctx)
{
	const struct script *script = script_of(ctx);

	if (script == NULL)
		return XDP_DROP;
	return ((volatile const __u8 *)script)[script->step.key] == 0 ? XDP_TX : XDP_PASS;
}

SEC("xdp")
int
keep_timestamp(struct xdp_md *ctx)
{
	__u32 key = 0;
	__u64 *kept = bpf_map_lookup_elem(&tally, &key);
	__u64 time = 0;

	if (kept == NULL || bpf_xdp_metadata_rx_timestamp(ctx, &time) != 0)
		return XDP_DROP;
	*kept = time;
	return XDP_PASS;
}

/* Keeps the frame's length, and the type and value of the tag that it has lost, 16 bits each. */
SEC("xdp")
int
keep_tag(struct xdp_md *ctx)
{
	__u32 key = 0;
	__u64 *kept = bpf_map_lookup_elem(&tally, &key);
	__be16 type = 0;
	__u16 tag = 0;

	if (kept == NULL)
		return XDP_DROP;
	*kept = bpf_xdp_get_buff_len(ctx) << 32;
	if (bpf_xdp_metadata_rx_vlan_tag(ctx, &type, &tag) == 0)
		*kept |= (__u64)__builtin_bswap16(type) << 16 | tag;
	return XDP_PASS;
}

static long
count_turn(__u32 index, __u64 *turns)
{
	++*turns;
	bpf_map_update_elem(&tally, &(__u32){0}, turns, BPF_ANY);
	return 0;
}

static long
count_turns(__u32 index, __u64 *turns)
{
	bpf_loop(1 << 23, count_turn, turns, 0);
	return 0;
}

SEC("xdp")
int
stall(struct xdp_md *ctx)
{
	const volatile struct script *script = script_of(ctx);
	__u64 turns = 0;

	if (script == NULL)
		return XDP_DROP;
	if (script->step.key == STALL_IN_HELPERS)
		bpf_loop(1 << 23, count_turns, &turns, 0);
	return XDP_PASS;
}

/* A program of its own, since bpf_loop() would raise its budget. */
SEC("xdp")
int
spin(struct xdp_md *ctx)
{
	const volatile struct script *script = script_of(ctx);

	while (script != NULL && script->step.key == STALL_IN_A_LOOP)
		;
	return XDP_PASS;
}

char _license[] SEC("license") = "Dual BSD/GPL";

MAP(learned, LRU_HASH, __u32, __u32, 1 << 19, 0);
MAP(successor, PROG_ARRAY, __u32, __u32, 1, 0);

SEC("xdp")
int
learn(struct xdp_md *ctx)
{
	__u32 key = bpf_get_prandom_u32();

	return bpf_map_update_elem(&learned, &key, &key, BPF_ANY) == 0 ? XDP_DROP : XDP_ABORTED;
}

SEC("xdp")
int
hand_over(struct xdp_md *ctx)
{
	bpf_tail_call(ctx, &successor, 0);
	return XDP_ABORTED;
}
