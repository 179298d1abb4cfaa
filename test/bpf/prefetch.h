/* SPDX-License-Identifier: BSD-3-Clause */

/* What prefetch.bpf.c and its tests share. */

#ifndef PREFETCH_H
#define PREFETCH_H

#include <linux/types.h>

/* The tests give each table all keys below this, which makes it large. */
#define KEYS 8192
#define MAGIC 0x5a
#define PREFIX_BITS 24

struct header {
	__u8 ethernet[15];
	__u8 magic;
	__u32 a;
	__u32 b;
	__u8 rest[40];
};

struct entry {
	__u32 hits;
	__u32 other_key;
};

struct moves {
	__s32 metadata;
	__s32 head;
	__s32 tail;
};

struct prefix {
	__u32 length;
	__be32 address;
};

#endif
