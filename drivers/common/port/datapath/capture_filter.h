/* SPDX-License-Identifier: BSD-3-Clause */

/* A compiled tcpdump expression, which libpcap runs. Its header clashes with the kernel's bpf.h. */

#ifndef PORT_DATAPATH_CAPTURE_FILTER_H
#define PORT_DATAPATH_CAPTURE_FILTER_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include <linux/filter.h>

#define CAPTURE_FILTER_MAX 2048

struct capture_filter {
	size_t count; /* 0 accepts every frame */
	struct sock_filter insns[CAPTURE_FILTER_MAX];
};

/* Refuses one that might not end, or that libpcap could not run. */
int capture_filter_check(const struct capture_filter *filter);

/* Of a frame of `length` bytes, `size` are there. */
bool capture_filter_accepts(const struct capture_filter *filter, const uint8_t *bytes,
			    uint32_t size, uint32_t length);

#endif
