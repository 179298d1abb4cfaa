/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * For capture and --explain: the ways in which programs come by a verdict. The UDP port chooses
 * one, and tests find each line by the word in its comment.
 */

#include <linux/if_ether.h>
#include <linux/in.h>
#include <linux/ip.h>
#include <linux/udp.h>

#include "../common.h"

#include <bpf/bpf_endian.h>

struct headers {
	struct ethhdr ether;
	struct iphdr ip;
	struct udphdr udp;
	__u8 payload[4];
} __attribute__((packed));

struct sighting {
	__u8 protocol;
	__u16 port;
	__u64 cookie;
	char word[4];
};

struct sighting *keeps_type;

MAP_OF(HASH, __u32, __u32, 4) rules SEC(".maps");
MAP_OF(HASH, __u32, __u64, 8) counts SEC(".maps");

struct {
	__uint(type, BPF_MAP_TYPE_RINGBUF);
	__uint(max_entries, 4096);
} sightings SEC(".maps");

static __always_inline struct headers *
parse(struct xdp_md *ctx)
{
	struct headers *headers = (void *)(long)ctx->data;

	if ((long)(headers + 1) > ctx->data_end) /* short */
		return NULL;
	if (headers->ip.protocol != IPPROTO_UDP) /* not_udp */
		return NULL;
	return headers;
}

SEC("xdp") int callee(struct xdp_md *ctx)
{
	struct headers *headers = parse(ctx);

	if (headers == NULL)
		return XDP_ABORTED;
	if (headers->payload[0] == 'd') /* callee */
		return XDP_DROP;
	return XDP_PASS;
}

struct {
	__uint(type, BPF_MAP_TYPE_PROG_ARRAY);
	__uint(max_entries, 2);
	__type(key, __u32);
	__array(values, int(struct xdp_md *));
} stages SEC(".maps") = {.values = {callee}};

static __noinline int
judge(struct headers *headers)
{
	if (headers->payload[0] == 'd') /* function */
		return XDP_DROP;
	return XDP_TX;
}

static __noinline int
delegate(struct xdp_md *ctx)
{
	volatile int fallback = XDP_PASS;

	bpf_tail_call(ctx, &stages, 0);
	return fallback;
}

static long
count_down(__u32 index, int *verdict)
{
	if (index == 999)
		*verdict = XDP_DROP;
	return 0;
}

static __always_inline void
report(const struct headers *headers)
{
	struct sighting *sighting = bpf_ringbuf_reserve(&sightings, sizeof(*sighting) + 2, 0);

	if (sighting == NULL)
		return;
	__builtin_memset(sighting, 0xff, sizeof(*sighting) + 2);
	sighting->protocol = headers->ip.protocol;
	sighting->port = bpf_ntohs(headers->udp.dest);
	__builtin_memcpy(sighting->word, "udp", sizeof(sighting->word));
	bpf_ringbuf_submit(sighting, 0);
	bpf_ringbuf_output(&sightings, "ab", 2, 0);
}

static __always_inline int
decide(struct xdp_md *ctx)
{
	struct headers *headers = parse(ctx);

	if (headers == NULL)
		return XDP_PASS;

	__u32 port = bpf_ntohs(headers->udp.dest), *rule;
	int verdict = XDP_PASS;

	switch (port) {
	case 1:
		return judge(headers);
	case 2:
		bpf_tail_call(ctx, &stages, headers->payload[1]); /* empty */
		return XDP_DROP;
	case 3:
		return delegate(ctx);
	case 4:
		return headers->payload[headers->payload[0] + 100]; /* beyond */
	case 5:
		bpf_loop(1000, count_down, &verdict, 0); /* loop */
		return verdict;
	case 6:
		return bpf_redirect(99, 0); /* redirect */
	case 7:
		if (bpf_xdp_adjust_head(ctx, ETH_HLEN * (headers->payload[0] - 'a'))) /* adjust */
			return XDP_DROP;
		return XDP_TX;
	case 8:
		report(headers);
		return XDP_DROP;
	}
	rule = bpf_map_lookup_elem(&rules, &port); /* lookup */
	if (rule == NULL)			   /* no_rule */
		return XDP_DROP;
	return *rule; /* rule */
}

/* Every verdict goes through a counter, as in xdp-tools, whose tests must not take the blame. */
SEC("xdp") int reasons(struct xdp_md *ctx)
{
	__u32 verdict = decide(ctx), key = 0;
	__u64 *count;

	bpf_map_update_elem(&counts, &key, &(__u64){0}, BPF_NOEXIST); /* update */
	count = bpf_map_lookup_elem(&counts, &key);
	if (count == NULL)
		return XDP_ABORTED;
	__sync_fetch_and_add(count, 1);
	return verdict;
}
