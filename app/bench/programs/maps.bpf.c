/* SPDX-License-Identifier: BSD-3-Clause */

/* Each program makes OPERATIONS_PER_RUN operations on one map, and counts those that fail. */

#include "flow.h"

MAP(key_source, ARRAY, __u32, struct key_source, 1, 0);
MAP(hash, HASH, struct flow, __u64, 1, 0);
MAP(lru, LRU_HASH, struct flow, __u64, 1, 0);
MAP(lpm, LPM_TRIE, struct prefix, __u64, 1, BPF_F_NO_PREALLOC);

static __always_inline struct flow
flow_of(__u32 number)
{
	__u32 bits = mix(number);

	return (struct flow){bits, bits * 0x9e3779b1, bits >> 7, 443, IPPROTO_TCP};
}

/* The first 24 bits are a permutation of the number's, so that no two prefixes are the same. */
static __always_inline struct prefix
prefix_of(__u32 number, int whole_address)
{
	__u32 bits = number * 0x9e3779b1 << 8;

	bits = (bits ^ (bits >> 20 << 8)) * 0x85ebca6b;
	return (struct prefix){whole_address ? 32 : 24 + number % 8, bpf_htonl(bits)};
}

static __always_inline int
lookup_fails(void *map, const void *key, __u64 expected)
{
	const __u64 *value = bpf_map_lookup_elem(map, key);

	return value == NULL || *value != expected;
}

static __always_inline int
update_fails(void *map, const void *key, __u64 value)
{
	return bpf_map_update_elem(map, key, &value, BPF_ANY) != 0;
}

static __always_inline __u32
next_number(struct key_source *source)
{
	__u32 counter = source->counter++;

	if (source->in_order)
		return counter < source->entries ? counter : 0;
	return (__u64)mix(counter) * source->entries >> 32;
}

#define PROGRAM(name, choice, key_type, make_key, fails, map)                                      \
	SEC("xdp")                                                                                 \
	int name(struct xdp_md *ctx)                                                               \
	{                                                                                          \
		__u32 first = 0;                                                                   \
		struct key_source *source = bpf_map_lookup_elem(&key_source, &first);              \
                                                                                                   \
		if (source == NULL)                                                                \
			return XDP_ABORTED;                                                        \
		_Pragma("unroll") for (int i = 0; i < OPERATIONS_PER_RUN; i++)                     \
		{                                                                                  \
			__u32 number = choice;                                                     \
			key_type key = make_key;                                                   \
                                                                                                   \
			source->failures += fails(&map, &key, number);                             \
		}                                                                                  \
		return XDP_DROP;                                                                   \
	}

PROGRAM(hash_lookup, next_number(source), struct flow, flow_of(number), lookup_fails, hash)
PROGRAM(hash_update, next_number(source), struct flow, flow_of(number), update_fails, hash)
PROGRAM(lru_lookup, next_number(source), struct flow, flow_of(number), lookup_fails, lru)
PROGRAM(lru_update, next_number(source), struct flow, flow_of(number), update_fails, lru)
PROGRAM(lru_evict, ~source->counter++, struct flow, flow_of(number), update_fails, lru)
PROGRAM(lpm_lookup, next_number(source), struct prefix, prefix_of(number, 1), lookup_fails, lpm)
PROGRAM(lpm_update, next_number(source), struct prefix, prefix_of(number, 0), update_fails, lpm)
