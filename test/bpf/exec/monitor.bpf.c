/* SPDX-License-Identifier: BSD-3-Clause */

/* Reports the frames of one UDP port through both kinds of event buffer. */

#include "datagram.h"
#include "monitor.h"

const volatile __u16 watched_port = 1;
__u32 verdict = XDP_DROP;
__u32 seen;

struct {
	__uint(type, BPF_MAP_TYPE_RINGBUF);
	__uint(max_entries, 4096);
} records SEC(".maps");

struct {
	__uint(type, BPF_MAP_TYPE_PERF_EVENT_ARRAY);
	__uint(key_size, sizeof(__u32));
	__uint(value_size, sizeof(__u32));
} samples SEC(".maps");

SEC("xdp")
int
monitor(struct xdp_md *ctx)
{
	const struct datagram *datagram = datagram_of(ctx);

	if (datagram == NULL || datagram->udp.dest != bpf_htons(watched_port))
		return XDP_PASS;

	struct sighting sighting = {++seen, bpf_xdp_get_buff_len(ctx), ctx->ingress_ifindex,
				    ctx->rx_queue_index};

	bpf_ringbuf_output(&records, &sighting, sizeof(sighting), 0);
	bpf_perf_event_output(ctx, &samples, BPF_F_CURRENT_CPU | (__u64)SAMPLED_BYTES << 32,
			      &sighting, sizeof(sighting));
	return verdict;
}

char program_license[] SEC("license") = "Dual BSD/GPL";
