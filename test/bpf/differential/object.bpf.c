/* SPDX-License-Identifier: BSD-3-Clause */

/* What the loader handles: variables, constants, odd sections and maps, CO-RE. */

#include "probe.h"

#include <bpf/bpf_core_read.h>

__u32 initialised = 0x11223344;
static __u16 hidden[3] = {5, 6, 7};
static __u64 zeroed;
__u32 elsewhere SEC(".data.extra") = 9;
const volatile __u32 uses_sockets = 0;
const volatile __u8 limit = 5;
static const __u32 squares[8] = {0, 1, 4, 9, 16, 25, 36, 49};

PROBE(variables)
{
	RECORD(initialised += in[0]);
	RECORD(hidden[in[1] % 2 + 1] ^= in[2]);
	RECORD(zeroed -= in[3]);
	RECORD(elsewhere *= in[4] | 1);
	RECORD(squares[in[5] % 8]);
	RECORD("a string constant"[in[6] % 16]);
}

PROBE(dead_code)
{
	/* Neither would load if it were reachable. */
	if (uses_sockets)
		RECORD((long)bpf_sk_lookup_tcp(ctx, (void *)in, 12, 0, 0));
	if (limit > 5)
		RECORD(*(volatile __u64 *)in[0]);
	for (int i = 0; i < limit; i++)
		results[255] += i * i;
}

PROBE_IN("any/section name", in_odd_section)
{
	RECORD(in[0]);
}

SEC("tc") int not_xdp(struct __sk_buff *skb)
{
	return skb->mark + bpf_skb_pull_data(skb, 0);
}

struct {
	__uint(type, BPF_MAP_TYPE_HASH);
	__uint(key_size, 1);
	__uint(value_size, 8);
	__uint(max_entries, 16);
	__uint(pinning, LIBBPF_PIN_BY_NAME);
} pinned SEC(".maps");

struct {
	__uint(type, BPF_MAP_TYPE_HASH);
	__type(key, __u8);
	__type(value, __u64);
} unsized SEC(".maps");

PROBE(odd_maps)
{
	RECORD(bpf_map_update_elem(&pinned, &in[0], &in[1], BPF_ANY));
	RECORD(bpf_map_update_elem(&unsized, &in[2], &in[3], BPF_ANY));
}

/* Each has its fields in the wrong place, so only relocated accesses are right. */
#pragma clang attribute push(__attribute__((preserve_access_index)), apply_to = record)
struct xdp_md___local {
	__u32 ingress_ifindex, data_end, data, no_such_field;
};

struct ethhdr___local {
	__be16 h_proto;
	unsigned char h_source[6];
};

struct iphdr___local {
	__u8 protocol;
	__u8 version : 4, ihl : 4;
	__be32 daddr;
};

struct tcphdr___local {
	__u16 syn : 1, doff : 4;
	__be16 dest;
};
#pragma clang attribute pop

PROBE(relocations)
{
	struct xdp_md___local *context = (void *)ctx;
	__u8 *frame = FRAME(context);
	struct ethhdr___local *ethernet = (void *)frame;
	struct iphdr___local *ip = (void *)(frame + 16);
	struct tcphdr___local *tcp = (void *)(frame + 40);

	RECORD(context->ingress_ifindex);
	if (bpf_core_field_exists(context->no_such_field))
		RECORD(context->no_such_field);
	RECORD(bpf_core_type_size(struct iphdr___local));
	RECORD(bpf_core_field_size(tcp->dest));
	if (frame + 64 > FRAME_END(context))
		return;
	RECORD(ethernet->h_proto);
	RECORD(ethernet->h_source[3]);
	RECORD(ip->protocol);
	RECORD(ip->daddr);
	RECORD(tcp->dest);
	RECORD(BPF_CORE_READ_BITFIELD(ip, ihl));
	RECORD(BPF_CORE_READ_BITFIELD(tcp, doff));
	RECORD(BPF_CORE_READ_BITFIELD(tcp, syn));
}

enum bpf_map_type___local {
	BPF_MAP_TYPE_LRU_PERCPU_HASH___local,
	BPF_MAP_TYPE_NO_SUCH_TYPE___local,
};

enum bpf_func_id___local {
	BPF_FUNC_for_each_map_elem___local
};

struct bpf_ringbuf___local {
	int unused;
};

PROBE(feature_tests)
{
	RECORD(bpf_core_enum_value(enum bpf_map_type___local,
				   BPF_MAP_TYPE_LRU_PERCPU_HASH___local));
	RECORD(bpf_core_enum_value_exists(enum bpf_map_type___local,
					  BPF_MAP_TYPE_NO_SUCH_TYPE___local));
	RECORD(bpf_core_enum_value_exists(enum bpf_func_id___local,
					  BPF_FUNC_for_each_map_elem___local));
	RECORD(bpf_core_type_exists(struct bpf_ringbuf___local));
}
