/* SPDX-License-Identifier: BSD-3-Clause */

/* Flows and prefixes by number, which the benchmark and its programs must make alike. */

#ifndef BENCH_KEYS_H
#define BENCH_KEYS_H

#include <bpf/bpf_endian.h>

#include "tables.h"

#define SERVICE_ADDRESS 0xc0000201
#define SERVICE_PORT 443
#define PROTOCOL_UDP 17
#define FLOW_FRAME_LENGTH 64
#define FLOW_PAYLOAD_LENGTH 22

/* Draws the numbers of flows. */
struct flow_source {
	__u32 drawn;
	__u32 first;
	__u32 count;   /* 0 for a new flow each time */
	__u32 octaves; /* that share the draws equally, as Zipf's law has it; 0 for uniform draws */
};

struct flow_headers {
	__u8 version_and_length;
	__u8 service_type;
	__be16 total_length;
	__be32 fragment;
	__u8 time_to_live;
	__u8 protocol;
	__be16 checksum;
	__be32 source;
	__be32 destination;
	__be16 source_port;
	__be16 destination_port;
	__be16 udp_length;
	__be16 udp_checksum;
};

static inline __u32
mix(__u32 x)
{
	x = (x ^ x >> 16) * 0x7feb352d;
	x = (x ^ x >> 15) * 0x846ca68b;
	return x ^ x >> 16;
}

static inline __u32
draw_flow(struct flow_source *source)
{
	__u32 turn = source->drawn++;
	__u32 bits = mix(turn);
	__u32 uniform = (__u64)bits * source->count >> 32;
	__u32 octave = (__u64)mix(bits) * source->octaves >> 32;

	return source->first + (source->count == 0 ? turn : uniform >> octave);
}

/* The first 24 bits are a permutation of the number's lowest, so that no two prefixes are alike. */
static inline __be32
address_of(__u32 number)
{
	__u32 bits = number * 0x9e3779b1 << 8;

	bits = (bits ^ (bits >> 20 << 8)) * 0x85ebca6b;
	return bpf_htonl(bits | number >> 24);
}

static inline struct prefix
prefix_of(__u32 number)
{
	return (struct prefix){24 + number % 8, address_of(number)};
}

static inline struct clustered_prefix
clustered(struct prefix prefix)
{
	return (struct clustered_prefix){32 + prefix.length, bpf_htonl(7), prefix.address};
}

static inline struct flow
flow_of(__u32 number)
{
	return (struct flow){address_of(number), bpf_htonl(SERVICE_ADDRESS), mix(number),
			     bpf_htons(SERVICE_PORT), PROTOCOL_UDP};
}

static inline struct flow_headers
headers_of(struct flow flow)
{
	return (struct flow_headers){
		.version_and_length = 0x45,
		.total_length = bpf_htons(sizeof(struct flow_headers) + FLOW_PAYLOAD_LENGTH),
		.time_to_live = 64,
		.protocol = flow.protocol,
		.source = flow.source,
		.destination = flow.destination,
		.source_port = flow.source_port,
		.destination_port = flow.destination_port,
		.udp_length = bpf_htons(8 + FLOW_PAYLOAD_LENGTH),
		.udp_checksum = bpf_htons(0x1234),
	};
}

#endif
