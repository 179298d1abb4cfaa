/* SPDX-License-Identifier: BSD-3-Clause */

/* Random sequences of map calls that hold pointers across them, and calls with every flag. */

#include "probe.h"

#define STEPS 20
#define KEYS 8

/* It suits a trie too. */
struct key {
	__u32 length;
	__u32 number;
};

struct locked {
	struct bpf_spin_lock lock;
	__u32 count;
};

MAP(hash, HASH, struct key, __u64, 5, 0);
MAP(percpu_hash, PERCPU_HASH, struct key, __u64, 5, 0);
MAP(lazy_hash, HASH, struct key, __u64, 5, BPF_F_NO_PREALLOC);
MAP(lazy_percpu_hash, PERCPU_HASH, struct key, __u64, 5, BPF_F_NO_PREALLOC);
MAP(lru, LRU_HASH, struct key, __u64, 65536, 0);
MAP(percpu_lru, LRU_PERCPU_HASH, struct key, __u64, 65536, 0);
MAP(trie, LPM_TRIE, struct key, __u64, KEYS, BPF_F_NO_PREALLOC);
MAP(array, ARRAY, __u32, __u64, 2, 0);
MAP(percpu_array, PERCPU_ARRAY, __u32, __u64, 2, 0);
MAP(locked_array, ARRAY, __u32, struct locked, 2, 0);
MAP(locked_hash, HASH, struct key, struct locked, 2, 0);

/* These are global so that the kernel's verifier does not follow their values. */
volatile __u64 script, sum, held_number, held_has_left;
__u64 nowhere;

/*
 * Linux reuses the values of a preallocated hash in a fixed order. In any other map it is `loose`
 * about that, so a pointer is dropped after the first update that could have reused its value.
 */
static __always_inline __u64 *
step(void *map, __u64 *held, int loose)
{
	__u64 random = script = script * 6364136223846793005ULL + 1442695040888963407ULL;
	struct key key = {32, (random >> 40) % KEYS};
	__u64 action = random >> 61, value = random >> 20, had_left = held_has_left;
	long result = 0;

	if (action < 2) {
		held = bpf_map_lookup_elem(map, &key);
		held_number = key.number;
		held_has_left = 0;
		return held != NULL ? held : &nowhere;
	}
	if (action == 2)
		*held += 1;
	else if (action < 5)
		result = bpf_map_delete_elem(map, &key);
	else
		result = bpf_map_update_elem(map, &key, action == 5 ? held : &value,
					     (random >> 50) % 4 % 3);
	if (action > 2 && key.number == held_number)
		held_has_left = 1;
	if (loose && action >= 5 && had_left)
		held = &nowhere;
	sum = sum * 31 + *held + result;
	return held;
}

#define SEQUENCE(map, loose)                                                                       \
	PROBE(holds_in_##map)                                                                      \
	{                                                                                          \
		__u64 *held = &nowhere;                                                            \
                                                                                                   \
		script ^= in[0] + in[1];                                                           \
		for (int i = 0; i < STEPS; i++)                                                    \
			held = step(&(map), held, loose);                                          \
	}

SEQUENCE(hash, 0)
SEQUENCE(percpu_hash, 0)
SEQUENCE(lazy_hash, 1)
SEQUENCE(lazy_percpu_hash, 1)
SEQUENCE(lru, 1)
SEQUENCE(percpu_lru, 1)
SEQUENCE(trie, 1)

#define MOVE_TWICE(map)                                                                            \
	do {                                                                                       \
		struct key keys[] = {{32, 0}, {32, 1}, {32, 2}};                                   \
		__u64 *held;                                                                       \
                                                                                                   \
		for (int i = 0; i < KEYS; i++)                                                     \
			bpf_map_delete_elem(&(map), &(struct key){32, i});                         \
		bpf_map_update_elem(&(map), &keys[0], &in[0], BPF_ANY);                            \
		held = bpf_map_lookup_elem(&(map), &keys[0]);                                      \
		if (held == NULL)                                                                  \
			return;                                                                    \
		bpf_map_delete_elem(&(map), &keys[0]);                                             \
		bpf_map_update_elem(&(map), &keys[1], held, BPF_ANY);                              \
		bpf_map_update_elem(&(map), &keys[2], held, BPF_ANY);                              \
	} while (0)

PROBE(copies_a_deleted_value_twice)
{
	MOVE_TWICE(hash);
	MOVE_TWICE(percpu_hash);
	MOVE_TWICE(lazy_percpu_hash);
	MOVE_TWICE(percpu_lru);
}

PROBE(orders_errors)
{
	__u64 random = script = script * 6364136223846793005ULL + in[0] + 1;
	__u64 flags = (random >> 40) % 9, value = in[1] << 32;
	__u32 index = (random >> 50) % 3;
	struct key key = {32 + (random >> 60 == 0), index};

	RECORD(bpf_map_update_elem(&array, &index, &value, flags));
	RECORD(bpf_map_update_elem(&percpu_array, &index, &value, flags));
	RECORD(bpf_map_update_elem(&locked_array, &index, &value, flags));
	RECORD(bpf_map_update_elem(&locked_hash, &key, &value, flags));
	RECORD(bpf_map_update_elem(&hash, &key, &value, flags));
	RECORD(bpf_map_update_elem(&percpu_hash, &key, &value, flags));
	RECORD(bpf_map_update_elem(&lazy_hash, &key, &value, flags));
	RECORD(bpf_map_update_elem(&lru, &key, &value, flags));
	RECORD(bpf_map_update_elem(&percpu_lru, &key, &value, flags));
	RECORD(bpf_map_update_elem(&trie, &key, &value, flags));
	key.number = (random >> 30) % 3;
	RECORD(bpf_map_delete_elem(&array, &index));
	RECORD(bpf_map_delete_elem(&percpu_array, &index));
	RECORD(bpf_map_delete_elem(&locked_hash, &key));
	RECORD(bpf_map_delete_elem(&percpu_hash, &key));
	RECORD(bpf_map_delete_elem(&percpu_lru, &key));
	RECORD(bpf_map_delete_elem(&trie, &key));
}
