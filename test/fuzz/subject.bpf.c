/* SPDX-License-Identifier: BSD-3-Clause */

/* Maps and variables of every form that a maps file can set. */

#include "../bpf/common.h"

struct rule {
	enum {
		DENY,
		ALLOW,
		LOG = -1
	} action;
	union {
		__be32 v4;
		__u8 v6[16];
	};
	__u8 mac[6];
	__s8 low : 3, high : 5;
	_Bool enabled;
	char name[8];
	struct {
		__s16 grid[2][2];
		__u64 total;
	} inner;
};

struct prefix {
	__u32 length;
	__be32 address;
};

MAP(rules, HASH, __u32, struct rule, 4, 0);
MAP(counts, PERCPU_ARRAY, __u32, __u64, 2, 0);
MAP(prefixes, LPM_TRIE, struct prefix, __u8, 4, BPF_F_NO_PREALLOC);
MAP(ports, DEVMAP, __u32, struct bpf_devmap_val, 2, 0);
MAP(cpus, CPUMAP, __u32, struct bpf_cpumap_val, 2, 0);
MAP(programs, PROG_ARRAY, __u32, __u32, 2, 0);

struct inner {
	__uint(type, BPF_MAP_TYPE_LRU_HASH);
	__uint(key_size, 6);
	__uint(value_size, 3);
	__uint(max_entries, 4);
} untyped SEC(".maps");

struct {
	__uint(type, BPF_MAP_TYPE_ARRAY_OF_MAPS);
	__type(key, __u32);
	__uint(max_entries, 2);
	__array(values, struct inner);
} outer SEC(".maps");

struct {
	__uint(type, BPF_MAP_TYPE_QUEUE);
	__type(value, __u16);
	__uint(max_entries, 2);
} queue SEC(".maps");

struct {
	__uint(type, BPF_MAP_TYPE_RINGBUF);
	__uint(max_entries, 4096);
} events SEC(".maps");

const volatile __u32 verdict = XDP_PASS;
struct rule fallback;

SEC("xdp") int first(struct xdp_md *ctx)
{
	return verdict;
}

SEC("xdp/devmap") int egress(struct xdp_md *ctx)
{
	return XDP_PASS;
}

SEC("xdp/cpumap") int remote(struct xdp_md *ctx)
{
	return XDP_PASS;
}
