/* SPDX-License-Identifier: BSD-3-Clause */

/* Small maps of every type that a maps file can replace, and per-CPU values to add up. */

#include <stdbool.h>

#include "../common.h"

struct prefix {
	__u32 length;
	__be32 address;
};

struct totals {
	__u8 narrow[2];
	__s8 level;
	__u8 low : 3, high : 5;
	bool seen;
	__be16 port;
	__be32 peer;
	char name[4];
	__u64 bytes;
	__s64 balance;
};

#define KEYLESS(name, kind)                                                                        \
	struct {                                                                                   \
		__uint(type, BPF_MAP_TYPE_##kind);                                                 \
		__type(value, __u32);                                                              \
		__uint(max_entries, 3);                                                            \
		__uint(map_flags,                                                                  \
		       BPF_MAP_TYPE_##kind == BPF_MAP_TYPE_BLOOM_FILTER ? BPF_F_ZERO_SEED : 0);    \
	} name SEC(".maps")

MAP(hash, HASH, __u32, __u64, 3, 0);
MAP(lru, LRU_HASH, __u32, __u64, 3, 0);
MAP(cpu_hash, PERCPU_HASH, __u32, __u64, 3, 0);
MAP(cpu_lru, LRU_PERCPU_HASH, __u32, __u64, 3, 0);
MAP(array, ARRAY, __u32, __u64, 1000, 0);
MAP(cpu_array, PERCPU_ARRAY, __u32, __u64, 1000, 0);
MAP(trie, LPM_TRIE, struct prefix, __u64, 3, BPF_F_NO_PREALLOC);
MAP(stages, PROG_ARRAY, __u32, __u32, 8, 0);
MAP(ports, DEVMAP, __u32, __u32, 8, 0);
MAP(port_hash, DEVMAP_HASH, __u32, __u32, 3, 0);
MAP(cpus, CPUMAP, __u32, __u32, 8, 0);
MAP(sockets, XSKMAP, __u32, __u32, 8, 0);
MAP(totals, PERCPU_HASH, __u32, struct totals, 3, 0);
KEYLESS(queue, QUEUE);
KEYLESS(stack, STACK);
KEYLESS(bloom, BLOOM_FILTER);

struct {
	__uint(type, BPF_MAP_TYPE_PERCPU_ARRAY);
	__uint(key_size, 4);
	__uint(value_size, 12);
	__uint(max_entries, 1);
} untyped SEC(".maps");

struct {
	__uint(type, BPF_MAP_TYPE_HASH_OF_MAPS);
	__type(key, __u32);
	__uint(max_entries, 3);
	__array(values, typeof(cpu_hash));
} tenants SEC(".maps");

__u32 limit = 3;

RETURNS("xdp", other_stage, XDP_TX)

static __always_inline bool
is_set(void *map, const void *key)
{
	const __u64 *value = map != NULL ? bpf_map_lookup_elem(map, key) : NULL;

	return value != NULL && *value != 0;
}

/* Gives XDP_TX only if every map has its rule for key 1, or for 10.0.0.1. */
SEC("xdp") int guard(struct xdp_md *ctx)
{
	const struct prefix address = {32, 0x0100000a};
	__u32 key = 1;

	if (is_set(&hash, &key) && is_set(&lru, &key) && is_set(&cpu_hash, &key) &&
	    is_set(&cpu_lru, &key) && is_set(&array, &key) && is_set(&cpu_array, &key) &&
	    is_set(&trie, &address) && is_set(bpf_map_lookup_elem(&tenants, &key), &key) &&
	    bpf_map_peek_elem(&bloom, &key) == 0 && bpf_map_lookup_elem(&port_hash, &key) != NULL)
		bpf_tail_call(ctx, &stages, key);
	return XDP_PASS;
}
