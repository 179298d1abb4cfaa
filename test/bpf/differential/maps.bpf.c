/* SPDX-License-Identifier: BSD-3-Clause */

/* Every map type that holds data, under random operations with few keys. */

#include "probe.h"

struct odd_key {
	__u8 bytes[13];
};

struct odd_value {
	__u32 words[3];
};

MAP(array, ARRAY, __u32, struct odd_value, 12, 0);
MAP(percpu_array, PERCPU_ARRAY, __u32, struct odd_value, 12, 0);
MAP(hash, HASH, __u32, struct odd_value, 6, 0);
MAP(hash_on_demand, HASH, __u64, struct odd_value, 6, BPF_F_NO_PREALLOC);
MAP(hash_odd_key, HASH, struct odd_key, struct odd_value, 16, 0);
MAP(percpu_hash, PERCPU_HASH, __u16, struct odd_value, 6, 0);
/* These never fill up, since the order of eviction is the kernel's secret. */
MAP(lru, LRU_HASH, __u32, struct odd_value, 1024, 0);
MAP(percpu_lru, LRU_PERCPU_HASH, __u32, struct odd_value, 1024, 0);

#define EXERCISE(map)                                                                              \
	do {                                                                                       \
		__u64 keys[3][2] = {{in[0] % 16}, {in[1] % 16}, {in[2] % 16}};                     \
                                                                                                   \
		RECORD(bpf_map_update_elem(map, keys[0], &in[4], in[3] % 4));                      \
		if (in[6] % 2)                                                                     \
			RECORD(bpf_map_delete_elem(map, keys[1]));                                 \
                                                                                                   \
		struct odd_value *value = bpf_map_lookup_elem(map, keys[2]);                       \
                                                                                                   \
		RECORD(value == NULL ? -1 : (value->words[2] += in[7]));                           \
	} while (0)

PROBE(arrays)
{
	EXERCISE(&array);
	EXERCISE(&percpu_array);
}

PROBE(hashes)
{
	EXERCISE(&hash);
	EXERCISE(&hash_on_demand);
	EXERCISE(&hash_odd_key);
	EXERCISE(&percpu_hash);
}

PROBE(lru_hashes)
{
	EXERCISE(&lru);
	EXERCISE(&percpu_lru);
}

PROBE(either_map)
{
	EXERCISE(in[7] % 2 ? (void *)&hash : (void *)&lru);
}

PROBE(other_cpu)
{
	__u32 key = in[0] % 16, cpu = in[1] % 2 ? bpf_get_smp_processor_id() : 100000;
	struct odd_value *value = bpf_map_lookup_percpu_elem(&percpu_array, &key, cpu);

	RECORD(cpu);
	RECORD(value == NULL ? -1 : value->words[0]++);
}

struct prefix {
	__u32 length;
	__u8 bytes[4];
};

MAP(trie, LPM_TRIE, struct prefix, __u64, 24, BPF_F_NO_PREALLOC);

/* Clears the bits past the length, so that equal prefixes are equal keys. */
static __always_inline struct prefix
prefix_of(__u64 word)
{
	__u32 length = word % 12 * 3;
	__u32 address = (word >> 8 & 0xc0402001) & ~(0xffffffffull >> length);

	return (struct prefix){length, {address >> 24, address >> 16, address >> 8, address}};
}

PROBE(prefixes)
{
	struct prefix added = prefix_of(in[0]), deleted = prefix_of(in[1]),
		      sought = prefix_of(in[2]);

	RECORD(bpf_map_update_elem(&trie, &added, &in[3], in[4] % 4));
	RECORD(bpf_map_delete_elem(&trie, &deleted));

	__u64 *value = bpf_map_lookup_elem(&trie, &sought);

	RECORD(value == NULL ? -1 : ++*value);
}

struct {
	__uint(type, BPF_MAP_TYPE_QUEUE);
	__type(value, struct odd_value);
	__uint(max_entries, 3);
} queue SEC(".maps");

struct {
	__uint(type, BPF_MAP_TYPE_STACK);
	__type(value, struct odd_value);
	__uint(max_entries, 3);
} stack SEC(".maps");

static __noinline void
push_and_pop(void *map, __u64 *in)
{
	__u64 value[2] = {1, 1};

	for (int i = 0; i < 5; i++)
		results[255] = results[255] * 3 + bpf_map_push_elem(map, &in[i], in[i] % 4);
	results[254] += bpf_map_peek_elem(map, value) + value[0];
	for (int i = 0; i < 4 && i < in[7] % 5; i++)
		results[253] =
			results[253] * 3 + bpf_map_pop_elem(map, value) + value[0] + value[1];
}

PROBE(queues)
{
	push_and_pop(&queue, in);
	push_and_pop(&stack, in);
}

MAP_OF(HASH, __u32, struct odd_value, 8) first_hash SEC(".maps"), second_hash SEC(".maps");
MAP_OF(ARRAY, __u32, struct odd_value, 8) first_array SEC(".maps"), second_array SEC(".maps");

struct {
	__uint(type, BPF_MAP_TYPE_ARRAY_OF_MAPS);
	__type(key, __u32);
	__uint(max_entries, 3);
	__array(values, typeof(first_hash));
} array_of_hashes SEC(".maps") = {.values = {[0] = &first_hash, [2] = &second_hash}};

struct {
	__uint(type, BPF_MAP_TYPE_HASH_OF_MAPS);
	__type(key, __u32);
	__uint(max_entries, 4);
	__array(values, typeof(first_array));
} hash_of_arrays SEC(".maps") = {.values = {[1] = &first_array, [3] = &second_array}};

PROBE(maps_of_maps)
{
	__u32 slot = in[5] % 4;
	void *inner = bpf_map_lookup_elem(&array_of_hashes, &slot);

	if (inner != NULL)
		EXERCISE(inner);
	inner = bpf_map_lookup_elem(&hash_of_arrays, &slot);
	if (inner != NULL)
		EXERCISE(inner);
}

struct guarded {
	__u32 count;
	struct bpf_spin_lock lock;
	__u64 sum;
};

MAP(guarded_array, ARRAY, __u32, struct guarded, 4, 0);
MAP(guarded_hash, HASH, __u32, struct guarded, 4, 0);

static __always_inline void
add_under_lock(void *map, __u64 *in)
{
	struct guarded fresh = {.count = in[1], .sum = in[2]};
	__u32 key = in[0] % 5;

	results[252] = results[252] * 3 + bpf_map_update_elem(map, &key, &fresh, in[3] % 8);

	struct guarded *value = bpf_map_lookup_elem(map, &key);

	if (value == NULL)
		return;
	bpf_spin_lock(&value->lock);
	value->count++;
	value->sum += in[4];
	bpf_spin_unlock(&value->lock);
}

PROBE(spin_locks)
{
	add_under_lock(&guarded_array, in);
	add_under_lock(&guarded_hash, in);
}

struct survey {
	__u64 sum;
	__u32 stop;
};

/* Hashes have an order of their own, so nothing here depends on it. */
static long
age_entry(void *map, const __u8 *key, struct odd_value *value, struct survey *survey)
{
	survey->sum += (*key + 1) * (__u64)++value->words[0];
	if (value->words[0] % 4 == 0)
		survey->sum += bpf_map_delete_elem(map, key);
	return 0;
}

static long
walk_until(void *map, const __u32 *key, struct odd_value *value, struct survey *survey)
{
	value->words[1] += bpf_for_each_map_elem(&hash, age_entry, survey, 0);
	return *key == survey->stop ? 1 : 0;
}

#define WALK(map)                                                                                  \
	do {                                                                                       \
		EXERCISE(map);                                                                     \
		RECORD(bpf_for_each_map_elem(map, age_entry, &survey, 0));                         \
	} while (0)

PROBE(walks)
{
	struct survey survey = {.stop = in[5] % 16};

	WALK(&percpu_array);
	WALK(&hash_odd_key);
	WALK(&percpu_hash);
	WALK(&lru);
	EXERCISE(&hash);
	RECORD(bpf_for_each_map_elem(&array, walk_until, &survey, in[4] % 4 == 0));
	RECORD(survey.sum);
}
