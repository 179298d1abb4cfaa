/* SPDX-License-Identifier: BSD-3-Clause */

/* What the benchmark gives a program that was compiled for the host. */

#ifndef BENCH_NATIVE_H
#define BENCH_NATIVE_H

#include <stdint.h>

#include <linux/bpf.h>

#define NATIVE_HEADROOM 256

typedef uint64_t native_map_fn(uint64_t, uint64_t, uint64_t, uint64_t, uint64_t);

/* The first member of a map's definition is a pointer, which is set to one of these. */
struct native_map {
	char *values; /* of an array, for this CPU */
	uint64_t map;
	uint64_t run;
	native_map_fn *lookup;
	native_map_fn *update;
};

/* The context has 32-bit addresses, so this must lie in the lowest 4 GiB. */
struct native_frame {
	struct xdp_md context;
	char buffer[2048] __attribute__((aligned(64)));
};

#endif
