/* SPDX-License-Identifier: BSD-3-Clause */

#ifndef MONITOR_H
#define MONITOR_H

#include <linux/types.h>

/* With its header a record has 24 bytes, so some lie across the end of the ring. */
struct sighting {
	__u32 number;
	__u32 length;
	__u32 ifindex;
	__u32 queue;
};

/* A perf sample is a sighting, and then the start of the frame. */
#define SAMPLED_BYTES 48

#endif
