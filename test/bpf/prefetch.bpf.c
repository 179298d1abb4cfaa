/* SPDX-License-Identifier: BSD-3-Clause */

/* The ways in which programs come to a key. Each counts a hit in the entries that it finds. */

#include "common.h"

#include <bpf/bpf_endian.h>

#include "prefetch.h"

#define AF_INET 2

struct state {
	__u32 key;
	__u32 more[7];
};

struct long_prefix {
	__u32 length;
	__u8 bytes[36];
};

MAP(table, HASH, __u32, struct entry, KEYS, 0);
MAP(second, LRU_HASH, __u32, struct entry, KEYS, 0);
MAP(per_cpu, LRU_PERCPU_HASH, __u32, struct entry, KEYS, 0);
MAP(small, LRU_HASH, __u32, __u32, 16, 0);
MAP(prefixes, LPM_TRIE, struct prefix, struct entry, KEYS, BPF_F_NO_PREALLOC);
MAP(long_prefixes, LPM_TRIE, struct long_prefix, __u32, KEYS, BPF_F_NO_PREALLOC);
MAP(wide_array, ARRAY, __u32, __u64, 8 * KEYS, 0);
MAP(settings, ARRAY, __u32, __u32, 1, 0);
MAP(moves, ARRAY, __u32, struct moves, 1, 0);
MAP(counters, PERCPU_ARRAY, __u32, __u64, 2, 0);
MAP(scratch, PERCPU_ARRAY, __u32, struct state, 1, 0);
MAP(programs, PROG_ARRAY, __u32, __u32, 4, 0);

struct {
	__uint(type, BPF_MAP_TYPE_RINGBUF);
	__uint(max_entries, 1 << 16);
} events SEC(".maps");

/* As Katran's, the template is small and the real ones are not. */
#define OUTER_MAP(name, entries)                                                                   \
	struct {                                                                                   \
		__uint(type, BPF_MAP_TYPE_ARRAY_OF_MAPS);                                          \
		__uint(max_entries, entries);                                                      \
		__type(key, __u32);                                                                \
		__array(values, MAP_OF(LRU_HASH, __u32, __u64, 8));                                \
	} name SEC(".maps")

OUTER_MAP(outer, 2);
OUTER_MAP(wide_outer, 4096);

__u32 salt = 77;
__u64 frames;
__be32 much[1 << 15] SEC(".data.much");

static __always_inline struct header *
header_of(const struct xdp_md *ctx)
{
	struct header *header = (void *)(long)ctx->data;

	return (void *)(header + 1) <= (void *)(long)ctx->data_end && header->magic == MAGIC
		       ? header
		       : NULL;
}

static __always_inline struct entry *
hit(void *map, __u32 number)
{
	__u32 key = number % KEYS;
	struct entry *entry = bpf_map_lookup_elem(map, &key);

	if (entry != NULL)
		entry->hits++;
	return entry;
}

static __always_inline int
judge(const struct entry *entry)
{
	return entry != NULL && entry->hits % 2 ? XDP_PASS : XDP_DROP;
}

#define SHAPE(name)                                                                                \
	static __always_inline int name##_body(struct xdp_md *ctx, struct header *header);         \
                                                                                                   \
	SEC("xdp") int name(struct xdp_md *ctx)                                                    \
	{                                                                                          \
		struct header *header = header_of(ctx);                                            \
                                                                                                   \
		return header != NULL ? name##_body(ctx, header) : XDP_ABORTED;                    \
	}                                                                                          \
                                                                                                   \
	static __always_inline int name##_body(struct xdp_md *ctx, struct header *header)

SHAPE(plain)
{
	return judge(hit(&table, header->a));
}

SHAPE(in_frame)
{
	header->a %= KEYS;

	struct entry *entry = bpf_map_lookup_elem(&table, &header->a);

	if (entry != NULL)
		entry->hits++;
	return XDP_TX;
}

SHAPE(each_cpu)
{
	return judge(hit(&per_cpu, header->a));
}

SHAPE(setting)
{
	const __u32 *mask = bpf_map_lookup_elem(&settings, &(__u32){0});

	if (mask == NULL || *mask == 0)
		return XDP_PASS;
	return judge(hit(&table, (header->a ^ *mask) + salt));
}

SHAPE(small_first)
{
	const __u32 *offset = bpf_map_lookup_elem(&small, &(__u32){header->b % 4});

	return offset != NULL ? judge(hit(&table, header->a + *offset)) : XDP_DROP;
}

SHAPE(clock_first)
{
	__u64 now = bpf_ktime_get_ns();

	return now != 0 ? judge(hit(&table, header->a + (now >> 62))) : XDP_DROP;
}

SHAPE(counter_first)
{
	__u64 *count = bpf_map_lookup_elem(&counters, &(__u32){1});

	if (count == NULL || ++*count > 1000000 || __sync_fetch_and_add(&frames, 1) > 1000000)
		return XDP_DROP;
	return judge(hit(&table, header->a));
}

SHAPE(effects_first)
{
	if (bpf_get_prandom_u32() == 0)
		return XDP_DROP;
	bpf_ringbuf_output(&events, &header->b, sizeof(header->b), 0);
	if (bpf_map_update_elem(&small, &(__u32){5}, &header->b, BPF_ANY) != 0)
		return XDP_DROP;
	return judge(hit(&table, header->a));
}

SHAPE(sorted)
{
	__u32 low = header->a < header->b ? header->a : header->b;
	__u32 high = header->a < header->b ? header->b : header->a;

	return judge(hit(&table, low * 31 + high));
}

static __noinline __u32
digest(const __u8 *bytes, __u32 count)
{
	__u32 sum = 0;

#pragma nounroll
	for (__u32 i = 0; i < count; i++)
		sum = sum * 33 + bytes[i];
	return sum;
}

SHAPE(computed)
{
	return judge(hit(&table, digest(header->rest, 8 + header->b % 32)));
}

SHAPE(loaded)
{
	__u32 key = 0;

	if (bpf_xdp_load_bytes(ctx, 24 + header->b % 32, &key, sizeof(key)) != 0)
		return XDP_DROP;
	return judge(hit(&table, key));
}

SHAPE(unwrapped)
{
	header->ethernet[0] += header->rest[0];
	if (bpf_xdp_adjust_head(ctx, -4) != 0)
		return XDP_DROP;

	const __u8 *bytes = (void *)(long)ctx->data;

	if (bytes + 24 > (__u8 *)(long)ctx->data_end)
		return XDP_DROP;
	return judge(hit(&table, bytes[4] + *(const __u32 *)(bytes + 20)));
}

SHAPE(twice)
{
	if (hit(&table, header->a) == NULL)
		return XDP_DROP;
	return judge(hit(&table, header->b));
}

SHAPE(chained)
{
	const struct entry *first = hit(&table, header->a);

	return first != NULL ? judge(hit(&second, first->other_key)) : XDP_DROP;
}

SHAPE(on_some_hits)
{
	const struct entry *first = hit(&table, header->a);

	if (first == NULL || first->other_key % 2)
		return XDP_DROP;
	return judge(hit(&second, header->b));
}

SHAPE(again_if_set)
{
	const __u32 *again = bpf_map_lookup_elem(&settings, &(__u32){0});

	if (hit(&table, header->a) == NULL || again == NULL || *again == 0)
		return XDP_DROP;
	return judge(hit(&second, header->b));
}

SHAPE(again_on_miss)
{
	const __u32 *offset = bpf_map_lookup_elem(&settings, &(__u32){0});

	if (offset == NULL || bpf_map_lookup_elem(&table, &(__u32){header->a % KEYS + *offset}))
		return XDP_DROP;
	return judge(hit(&second, header->b));
}

static long
try_key(__u64 turn, void *first)
{
	return hit(&table, *(__u32 *)first + turn * 1000) == NULL;
}

SHAPE(in_loop)
{
	return bpf_loop(3, try_key, &(__u32){header->a}, 0) == 3 ? XDP_PASS : XDP_DROP;
}

SHAPE(inner)
{
	void *map = bpf_map_lookup_elem(&outer, &(__u32){header->b % 2});

	return judge(hit(map != NULL ? map : &per_cpu, header->a));
}

SHAPE(tail_call)
{
	bpf_tail_call(ctx, &programs, header->b % 2 * 3);
	return judge(hit(&second, header->a));
}

SHAPE(from_scratch)
{
	const struct state *state = bpf_map_lookup_elem(&scratch, &(__u32){0});

	return state != NULL ? judge(hit(&table, state->key)) : XDP_DROP;
}

SHAPE(through_scratch)
{
	struct state *state = bpf_map_lookup_elem(&scratch, &(__u32){0});

	if (state == NULL)
		return XDP_DROP;
	state->key = header->a + header->b;
	bpf_tail_call(ctx, &programs, 1);
	return XDP_DROP;
}

SHAPE(from_metadata)
{
	const __u32 *key = (void *)(long)ctx->data_meta;

	return (void *)(key + 1) <= (void *)(long)ctx->data ? judge(hit(&table, *key)) : XDP_DROP;
}

SHAPE(through_metadata)
{
	__u32 key = header->a - header->b;

	if (bpf_xdp_adjust_meta(ctx, -4) != 0)
		return XDP_DROP;

	__u32 *metadata = (void *)(long)ctx->data_meta;

	if ((void *)(metadata + 1) > (void *)(long)ctx->data)
		return XDP_DROP;
	*metadata = key;
	bpf_tail_call(ctx, &programs, 2);
	return XDP_DROP;
}

/* It takes any frame, and its key is the length that the first segment ends up with. */
SEC("xdp.frags")
int
moves_bounds(struct xdp_md *ctx)
{
	const struct moves *by = bpf_map_lookup_elem(&moves, &(__u32){0});

	if (by == NULL)
		return XDP_ABORTED;
	bpf_xdp_adjust_meta(ctx, by->metadata);
	bpf_xdp_adjust_head(ctx, by->head);
	bpf_xdp_adjust_tail(ctx, by->tail);
	bpf_xdp_store_bytes(ctx, bpf_xdp_get_buff_len(ctx) - sizeof(*by), (void *)by, sizeof(*by));

	__u32 key = ctx->data_end - ctx->data;

	return bpf_map_lookup_elem(&table, &key) != NULL ? XDP_TX : XDP_PASS;
}

SHAPE(by_prefix)
{
	struct prefix key = {32, bpf_htonl(header->a % KEYS << (32 - PREFIX_BITS) | 1)};
	struct entry *entry = bpf_map_lookup_elem(&prefixes, &key);

	if (entry == NULL)
		return XDP_DROP;
	entry->hits++;
	return judge(hit(&table, entry->other_key));
}

/* Frames of one burst meet what those before them have done to the trie. */
SHAPE(changes_prefixes)
{
	struct prefix key = {32, bpf_htonl(header->a % 8 << (32 - PREFIX_BITS))};
	struct entry *entry = bpf_map_lookup_elem(&prefixes, &key);

	key.length = PREFIX_BITS;
	if (entry != NULL) {
		header->b = entry->other_key;
		bpf_map_delete_elem(&prefixes, &key);
	} else {
		bpf_map_update_elem(&prefixes, &key, &(struct entry){0, header->b}, BPF_ANY);
	}
	return XDP_TX;
}

SHAPE(new_flows)
{
	__u32 key = header->a;
	struct entry *entry = bpf_map_lookup_elem(&second, &key);

	if (entry != NULL)
		return XDP_PASS;
	bpf_map_update_elem(&second, &key, &(struct entry){0}, BPF_ANY);
	return XDP_TX;
}

SHAPE(only_updates)
{
	bpf_map_update_elem(&table, &(__u32){header->a % KEYS}, &(struct entry){1}, BPF_EXIST);
	return XDP_PASS;
}

/* The scout takes the update to succeed, and so looks up where the program does not. */
SHAPE(misled)
{
	if (bpf_map_update_elem(&small, &(__u32){0}, &header->b, BPF_NOEXIST) != 0)
		return XDP_DROP;

	const struct entry *entry = hit(&second, header->a);
	const __u32 *offset = bpf_map_lookup_elem(&small, &(__u32){1});

	return entry != NULL && offset != NULL ? judge(hit(&table, entry->other_key + *offset))
					       : XDP_DROP;
}

SHAPE(strays)
{
	return judge(hit(&table, header->rest[header->b % 64]));
}

SHAPE(in_array)
{
	const __u64 *value = bpf_map_lookup_elem(&wide_array, &(__u32){header->a % (8 * KEYS)});

	return value != NULL && *value == 0 ? XDP_PASS : XDP_DROP;
}

SHAPE(routed)
{
	struct bpf_fib_lookup lookup = {.family = AF_INET, .ifindex = 1};

	lookup.ipv4_dst = bpf_htonl(header->a % KEYS << (32 - PREFIX_BITS) | 1);
	if (bpf_fib_lookup(ctx, &lookup, sizeof(lookup), 0) != BPF_FIB_LKUP_RET_SUCCESS)
		return XDP_DROP;
	__builtin_memcpy(header->ethernet, lookup.dmac, sizeof(lookup.dmac));
	hit(&table, lookup.rt_metric);
	return XDP_TX;
}

SHAPE(random_key)
{
	return judge(hit(&table, bpf_get_prandom_u32()));
}

SHAPE(long_key)
{
	return bpf_map_lookup_elem(&long_prefixes, header) != NULL ? XDP_PASS : XDP_DROP;
}

SHAPE(behind_record)
{
	void *record = bpf_ringbuf_reserve(&events, 8, 0);

	if (record == NULL)
		return XDP_DROP;
	bpf_ringbuf_discard(record, 0);
	return judge(hit(&table, header->a));
}

/* A store, or a helper's output, that may go to a map or to the stack. */
SHAPE(writes_either)
{
	__u32 on_stack = 0;
	__u32 *volatile places[] = {&salt, &on_stack};
	__u32 *place = places[header->a % 2];

	if (header->b % 2)
		*place = header->a;
	else
		bpf_xdp_load_bytes(ctx, 20, place, sizeof(*place));
	return judge(hit(&table, on_stack));
}

SHAPE(sums_much)
{
	return judge(hit(&table, bpf_csum_diff(NULL, 0, much, sizeof(much), 0)));
}

SHAPE(searches_long)
{
	void *map = bpf_map_lookup_elem(&wide_outer, &(__u32){0});
	__u32 *volatile places[] = {map, &salt};

	return judge(hit(&table, *places[header->a % 2]));
}

SEC("xdp/devmap")
int
on_egress(struct xdp_md *ctx)
{
	return judge(hit(&table, ctx->egress_ifindex));
}
