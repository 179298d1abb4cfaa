/* SPDX-License-Identifier: BSD-3-Clause */

/* The keys and values that the benchmark and its programs share. */

#ifndef BENCH_TABLES_H
#define BENCH_TABLES_H

#include <linux/types.h>

#define BALANCER_RING_SIZE 4099
#define BALANCER_SERVERS 64
#define FILTERS 30
#define OPERATIONS_PER_RUN 64

struct flow {
	__be32 source;
	__be32 destination;
	__be16 source_port;
	__be16 destination_port;
	__u32 protocol;
};

struct prefix {
	__u32 length;
	__be32 address;
};

/* Every prefix has the same first 32 bits, as those of one routing table or IPv6 site have. */
struct clustered_prefix {
	__u32 length;
	__be32 table;
	__be32 address;
};

struct traffic {
	__u64 frames;
	__u64 bytes;
};

struct endpoint {
	__be32 address;
	__be16 port;
	__u16 protocol;
};

struct server {
	__be32 address;
	__u8 ethernet[6];
};

/* A destination or port of 0 matches any. A verdict of 0 ends the list. */
struct filter {
	__u32 verdict;
	__be32 source[2];
	__be32 source_mask;
	__be32 destination;
	__be16 port;
	__u16 least_length;
	__u8 least_hops;
};

/* What drives the programs that time maps. */
struct key_source {
	__u32 counter;
	__u32 entries;
	__u32 in_order;
	__u32 failures;
};

#endif
