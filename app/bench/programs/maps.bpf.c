/* SPDX-License-Identifier: BSD-3-Clause */

/* Each program makes OPERATIONS_PER_RUN operations on one map, and counts those that fail. */

#include "flow.h"

/* Every prefix has the same first 32 bits, as those of one routing table or IPv6 site have. */
struct clustered_prefix {
	__u32 length;
	__be32 table;
	__be32 address;
};

MAP(key_source, ARRAY, __u32, struct key_source, 1, 0);
MAP(hash, HASH, struct flow, __u64, 1, 0);
MAP(lru, LRU_HASH, struct flow, __u64, 1, 0);
MAP(lpm, LPM_TRIE, struct prefix, __u64, 1, BPF_F_NO_PREALLOC);
MAP(clustered, LPM_TRIE, struct clustered_prefix, __u64, 1, BPF_F_NO_PREALLOC);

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

static __always_inline struct clustered_prefix
clustered_of(__u32 number, int whole_address)
{
	struct prefix prefix = prefix_of(number, whole_address);

	return (struct clustered_prefix){32 + prefix.length, bpf_htonl(7), prefix.address};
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

#define PROGRAM(map, operation, fails, choice, make_key)                                           \
	SEC("xdp")                                                                                 \
	int map##_##operation(struct xdp_md *ctx)                                                  \
	{                                                                                          \
		__u32 first = 0;                                                                   \
		struct key_source *source = bpf_map_lookup_elem(&key_source, &first);              \
                                                                                                   \
		if (source == NULL)                                                                \
			return XDP_ABORTED;                                                        \
		_Pragma("unroll") for (int i = 0; i < OPERATIONS_PER_RUN; i++)                     \
		{                                                                                  \
			__u32 number = choice;                                                     \
			typeof(make_key) key = make_key;                                           \
                                                                                                   \
			source->failures += fails(&(map), &key, number);                           \
		}                                                                                  \
		return XDP_DROP;                                                                   \
	}

PROGRAM(hash, lookup, lookup_fails, next_number(source), flow_of(number))
PROGRAM(hash, update, update_fails, next_number(source), flow_of(number))
PROGRAM(lru, lookup, lookup_fails, next_number(source), flow_of(number))
PROGRAM(lru, update, update_fails, next_number(source), flow_of(number))
PROGRAM(lru, evict, update_fails, ~source->counter++, flow_of(number))
PROGRAM(lpm, lookup, lookup_fails, next_number(source), prefix_of(number, 1))
PROGRAM(lpm, update, update_fails, next_number(source), prefix_of(number, 0))
PROGRAM(clustered, lookup, lookup_fails, next_number(source), clustered_of(number, 1))
PROGRAM(clustered, update, update_fails, next_number(source), clustered_of(number, 0))
