/* SPDX-License-Identifier: BSD-3-Clause */

/* Ring buffers, perf events and redirect maps. */

#include "probe.h"

struct {
	__uint(type, BPF_MAP_TYPE_RINGBUF);
	__uint(max_entries, 4096);
} ring SEC(".maps");

struct {
	__uint(type, BPF_MAP_TYPE_PERF_EVENT_ARRAY);
	__uint(key_size, sizeof(__u32));
	__uint(value_size, sizeof(__u32));
} samples SEC(".maps");

__u8 large[2048] = {1, 2, 3};

PROBE(ring_output)
{
	for (int i = 0; i < 4; i++) {
		__u64 size = in[i] % sizeof(large);

		large[size]++;
		results[255] = results[255] * 3 + bpf_ringbuf_output(&ring, large, size, in[4] % 5);
	}
	RECORD(bpf_ringbuf_query(&ring, BPF_RB_AVAIL_DATA));
	RECORD(bpf_ringbuf_query(&ring, BPF_RB_RING_SIZE));
	RECORD(bpf_ringbuf_query(&ring, BPF_RB_CONS_POS));
	RECORD(bpf_ringbuf_query(&ring, BPF_RB_PROD_POS));
}

PROBE(ring_reserve)
{
	__u64 *first = bpf_ringbuf_reserve(&ring, 16, in[0] % 8 == 0);

	if (first == NULL)
		return;

	__u8 *second = bpf_ringbuf_reserve(&ring, 3, 0);

	first[0] = in[1];
	first[1] = in[2];
	if (second != NULL) {
		__builtin_memcpy(second, &in[3], 3);
		bpf_ringbuf_submit(second, 0);
	}
	if (in[4] % 3 == 0)
		bpf_ringbuf_discard(first, 0);
	else
		bpf_ringbuf_submit(first, 0);
}

PROBE(ring_dynptr)
{
	struct bpf_dynptr record;
	__u64 size = in[0] % 8 == 0 ? in[1] % (1 << 25) | 1 << 12 : 1 + in[1] % 32;

	RECORD(bpf_ringbuf_reserve_dynptr(&ring, size, in[2] % 8 == 0, &record));
	RECORD(bpf_dynptr_write(&record, 0, in, 1 + in[1] % 32, 0));

	__u8 *byte = bpf_dynptr_data(&record, in[3] % 32, 1);

	if (byte != NULL)
		++*byte;
	if (in[4] % 3 == 0)
		bpf_ringbuf_discard_dynptr(&record, 0);
	else
		bpf_ringbuf_submit_dynptr(&record, 0);
}

PROBE_IN("xdp.frags", perf_output)
{
	__u64 slot = in[0] % 4 == 0 ? in[1] % 2 * 100000 : BPF_F_CURRENT_CPU;
	__u64 frame_bytes = in[2] % 2 ? in[3] % 200 : in[3] % 12000;
	__u64 stray = (__u64)(in[4] % 16 == 0) << 52;

	RECORD(bpf_perf_event_output(ctx, &samples, stray | frame_bytes << 32 | slot, in,
				     in[5] % 64));
}

MAP(ports, DEVMAP, __u32, __u32, 4, 0);
MAP(ports_by_hash, DEVMAP_HASH, __u32, struct bpf_devmap_val, 4, 0);
MAP(cpus, CPUMAP, __u32, __u32, 1, 0);
MAP(sockets, XSKMAP, __u32, __u32, 4, 0);

PROBE(redirects)
{
	__u64 key = in[0] % 5 | in[1] << 32, flags = in[2] % 2 ? in[3] % 4 : in[3] % 64;
	__u32 index = key;

	RECORD(bpf_redirect(in[4], in[5] % 3));
	RECORD(bpf_redirect_map(&ports, key, flags));
	RECORD(bpf_redirect_map(&ports_by_hash, key, flags));
	RECORD(bpf_redirect_map(&cpus, key, flags));
	RECORD(bpf_redirect_map(&sockets, key, flags));
	RECORD(bpf_map_lookup_elem(&sockets, &index) != NULL);

	__u32 *ifindex = bpf_map_lookup_elem(&ports, &index);
	struct bpf_devmap_val *entry = bpf_map_lookup_elem(&ports_by_hash, &index);

	RECORD(ifindex == NULL ? 0 : *ifindex);
	RECORD(entry == NULL ? 0 : entry->ifindex + entry->bpf_prog.id);
}
