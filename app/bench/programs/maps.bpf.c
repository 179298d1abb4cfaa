/* SPDX-License-Identifier: BSD-3-Clause */

/* Each program makes OPERATIONS_PER_RUN operations on one map, and counts those that fail. */

#include "flow.h"

MAP(key_source, ARRAY, __u32, struct key_source, 1, 0);
MAP(hash, HASH, struct flow, __u64, 1, 0);
MAP(lru, LRU_HASH, struct flow, __u64, 1, 0);
MAP(lpm, LPM_TRIE, struct prefix, __u64, 1, BPF_F_NO_PREALLOC);
MAP(cluster, LPM_TRIE, struct clustered_prefix, __u64, 1, BPF_F_NO_PREALLOC);

static __always_inline struct prefix
host_of(__u32 number)
{
	return (struct prefix){32, address_of(number)};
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
PROGRAM(lpm, lookup, lookup_fails, next_number(source), host_of(number))
PROGRAM(lpm, update, update_fails, next_number(source), prefix_of(number))
PROGRAM(cluster, lookup, lookup_fails, next_number(source), clustered(host_of(number)))
PROGRAM(cluster, update, update_fails, next_number(source), clustered(prefix_of(number)))
