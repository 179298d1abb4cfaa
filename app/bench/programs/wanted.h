/* SPDX-License-Identifier: BSD-3-Clause */

/* The test that an XDP program and a program for DPDK's own hook both make. */

#ifndef BENCH_WANTED_H
#define BENCH_WANTED_H

#include <linux/if_ether.h>

#include <bpf/bpf_endian.h>

static inline int
is_wanted(const struct ethhdr *eth)
{
	return eth->h_proto == bpf_htons(ETH_P_802_EX1);
}

#endif
