/* SPDX-License-Identifier: BSD-3-Clause */

/* A map for every form of entry that a maps file has. */

#include <stdbool.h>

#include <linux/in6.h>

#include "../common.h"

enum action {
	ALLOW = 1,
	DENY = 2,
	BROKEN = -3
};

struct rule {
	__be32 address;
	__be16 port;
	__u8 mac[6];
	__u8 low : 3, high : 5;
	bool active;
	__s16 offset;
	enum action action;
	int depth : 4;
	__u64 bytes;
	char name[8];
	union {
		__u32 word;
		__u16 halves[2];
	};
	struct in6_addr peer;
	struct {
		__u16 a, b;
	} pairs[2];
};

struct prefix4 {
	__u32 length;
	__be32 address;
};

struct prefix6 {
	__u32 length;
	__u8 address[16];
};

typedef __u8 mac_address[6];

MAP_OF(HASH, __u32, struct rule, 64) rules SEC(".maps");
MAP_OF(HASH, __u32, __u64, 4) numbers SEC(".maps");
MAP_OF(HASH, __u32, __u64, 0) unsized SEC(".maps");
MAP_OF(HASH, struct in6_addr, mac_address, 8) neighbours SEC(".maps");
MAP_OF(PERCPU_HASH, __u32, __u32, 8) counters SEC(".maps");
MAP_OF(ARRAY, __u32, __s32, 2) a_rather_long_array_name SEC(".maps");
MAP_OF(LPM_TRIE, struct prefix4, __u8, 8, __uint(map_flags, BPF_F_NO_PREALLOC))
prefixes4 SEC(".maps");
MAP_OF(LPM_TRIE, struct prefix6, __u8, 8, __uint(map_flags, BPF_F_NO_PREALLOC))
prefixes6 SEC(".maps");
MAP_OF(PROG_ARRAY, __u32, __u32, 4) stages SEC(".maps");
MAP_OF(DEVMAP, __u32, struct bpf_devmap_val, 4) ports SEC(".maps");
MAP_OF(CPUMAP, __u32, struct bpf_cpumap_val, 4) cpus SEC(".maps");
MAP_OF(XSKMAP, __u32, __u32, 4) sockets SEC(".maps");

struct {
	__uint(type, BPF_MAP_TYPE_HASH);
	__uint(key_size, 3);
	__uint(value_size, 80);
	__uint(max_entries, 4);
} untyped SEC(".maps");

struct {
	__uint(type, BPF_MAP_TYPE_QUEUE);
	__type(value, __u16);
	__uint(max_entries, 4);
} backlog SEC(".maps");

struct {
	__uint(type, BPF_MAP_TYPE_RINGBUF);
	__uint(max_entries, 100);
} ring SEC(".maps");

struct {
	__uint(type, BPF_MAP_TYPE_HASH_OF_MAPS);
	__type(key, __u32);
	__uint(max_entries, 4);
	__array(values, typeof(numbers));
} tenants SEC(".maps");

volatile const __u32 fallback = 7;
__u32 stage = 3;
__u64 frames;
struct prefix4 home SEC(".data.home");

RETURNS("xdp", second_stage, 22)
RETURNS("xdp/devmap", on_egress, XDP_PASS)
RETURNS("xdp/cpumap", on_cpu, XDP_PASS)

SEC("xdp") int first_stage(struct xdp_md *ctx)
{
	frames++;
	bpf_tail_call(ctx, &stages, stage);
	return fallback;
}
