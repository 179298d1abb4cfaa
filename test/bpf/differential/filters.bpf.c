/* SPDX-License-Identifier: BSD-3-Clause */

/* Bloom filters. Without a seed they have the kernel's false positives, and these are small. */

#include "probe.h"

#define FILTER(size, entries, hashes)                                                              \
	struct {                                                                                   \
		__uint(type, BPF_MAP_TYPE_BLOOM_FILTER);                                           \
		__uint(value_size, size);                                                          \
		__uint(max_entries, entries);                                                      \
		__uint(map_flags, BPF_F_ZERO_SEED);                                                \
		__uint(map_extra, hashes);                                                         \
	}

typedef FILTER(4, 40, 3) words_t;

FILTER(1, 1, 1) bytes SEC(".maps");
FILTER(13, 30, 0) flows SEC(".maps");
FILTER(24, 20, 15) pairs SEC(".maps");
FILTER(39, 60, 2) odd SEC(".maps");
words_t words SEC(".maps");

struct {
	__uint(type, BPF_MAP_TYPE_ARRAY_OF_MAPS);
	__uint(max_entries, 1);
	__type(key, __u32);
	__array(values, words_t);
} outer SEC(".maps") = {.values = {&words}};

const volatile __u32 constant = 1;

#define EXERCISE(filter)                                                                           \
	do {                                                                                       \
		RECORD(bpf_map_peek_elem(filter, in));                                             \
		RECORD(bpf_map_push_elem(filter, in, in[7] % 3));                                  \
		RECORD(bpf_map_peek_elem(filter, in));                                             \
		RECORD(bpf_map_peek_elem(filter, &in[2]));                                         \
	} while (0)

PROBE(pushes_and_peeks)
{
	void *inner = bpf_map_lookup_elem(&outer, &(__u32){0});

	EXERCISE(&bytes);
	EXERCISE(&flows);
	EXERCISE(&pairs);
	EXERCISE(&odd);
	if (inner != NULL)
		EXERCISE(inner);
	RECORD(bpf_map_peek_elem(&words, (void *)&constant));
	RECORD(in[0]);
}
