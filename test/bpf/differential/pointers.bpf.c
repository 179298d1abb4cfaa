/* SPDX-License-Identifier: BSD-3-Clause */

/* Pointers of each kind that pass through arrays on the stack, and the fields of maps. */

#include "probe.h"

#define SLOTS 4

struct table {
	__uint(type, BPF_MAP_TYPE_ARRAY);
	__uint(max_entries, 3);
	__type(key, __u32);
	__type(value, __u64);
} first SEC(".maps"), second SEC(".maps");

struct {
	__uint(type, BPF_MAP_TYPE_ARRAY_OF_MAPS);
	__uint(max_entries, SLOTS);
	__type(key, __u32);
	__array(values, struct table);
} tables SEC(".maps") = {.values = {&first, &second}};

MAP(flows, HASH, __u16, __u64, 77, BPF_F_NO_PREALLOC);

struct {
	__uint(type, BPF_MAP_TYPE_RINGBUF);
	__uint(max_entries, 4096);
} ring SEC(".maps");

/* A loop stores `pointer`, which may depend on the index `i`, and the second comes back. */
#define THROUGH_STACK(pointer)                                                                     \
	({                                                                                         \
		void *slots[SLOTS];                                                                \
                                                                                                   \
		_Pragma("nounroll") for (int turn = 0; turn < SLOTS; turn++)                       \
		{                                                                                  \
			__u32 i __attribute__((unused)) = turn;                                    \
                                                                                                   \
			slots[turn] = (void *)(pointer);                                           \
		}                                                                                  \
		asm volatile("" : : "r"(slots) : "memory");                                        \
		slots[1];                                                                          \
	})

static __always_inline void
add_to_entry(void *map, __u32 key, __u64 addend)
{
	__u64 *value = map != NULL ? bpf_map_lookup_elem(map, &key) : NULL;

	RECORD(value != NULL ? *value += addend : 0);
}

PROBE(spilled_map)
{
	add_to_entry(THROUGH_STACK(&first), in[0] % 4, in[1]);
}

PROBE(spilled_inner_map)
{
	add_to_entry(THROUGH_STACK(bpf_map_lookup_elem(&tables, &i)), in[0] % 4, in[1]);
}

PROBE(spilled_map_of_maps)
{
	__u32 key = in[2] % SLOTS;

	add_to_entry(THROUGH_STACK(bpf_map_lookup_elem(THROUGH_STACK(&tables), &key)), in[0] % 4,
		     in[1]);
}

PROBE(spilled_context)
{
	struct xdp_md *again = THROUGH_STACK(ctx);

	RECORD(again->ingress_ifindex);
	RECORD(bpf_xdp_get_buff_len(again));
}

PROBE(spilled_frame)
{
	__u8 *end = THROUGH_STACK(FRAME_END(ctx)), *byte = THROUGH_STACK(FRAME(ctx) + i);

	if (byte + 100 <= end)
		RECORD(byte[99]++);
}

PROBE(spilled_value)
{
	__u64 *value = THROUGH_STACK(bpf_map_lookup_elem(&first, &i));

	RECORD(value != NULL ? *value ^= in[0] : 0);
}

PROBE(spilled_stack)
{
	RECORD(*(__u64 *)THROUGH_STACK(&in[i]));
}

PROBE(spilled_record)
{
	__u64 *record = bpf_ringbuf_reserve(&ring, sizeof(*record), 0);

	if (record == NULL)
		return;
	record = THROUGH_STACK(record);
	*record = in[0];
	bpf_ringbuf_submit(record, 0);
}

static long
add_index(__u32 index, __u64 *sum)
{
	*sum += index;
	return 0;
}

PROBE(spilled_callback)
{
	RECORD(bpf_loop(in[0] % 9, THROUGH_STACK(add_index), &in[1], 0));
	RECORD(in[1]);
}

#pragma clang attribute push(__attribute__((preserve_access_index)), apply_to = record)
struct bpf_map {
	__u32 id, max_entries, map_flags, value_size, key_size;
	enum bpf_map_type map_type;
	char name[16];
};

struct bpf_array {
	struct bpf_map map;
};
#pragma clang attribute pop

static __always_inline void
record_fields(const struct bpf_map *map)
{
	if (map == NULL)
		return;
	RECORD(map->map_type);
	RECORD(map->key_size);
	RECORD(map->value_size);
	RECORD(map->max_entries);
	RECORD(map->map_flags);
	RECORD(map->name[1]);
	RECORD(map->id != 0);
}

PROBE(fields_of_map)
{
	record_fields((void *)&flows);
}

PROBE(fields_of_either_map)
{
	record_fields(in[0] % 2 ? (void *)&flows : (void *)&ring);
}

PROBE(fields_of_inner_map)
{
	__u32 key = in[0] % SLOTS;

	record_fields(bpf_map_lookup_elem(&tables, &key));
}

PROBE(fields_of_spilled_map)
{
	record_fields(THROUGH_STACK(bpf_map_lookup_elem(&tables, &i)));
}

PROBE(fields_of_array)
{
	RECORD(((struct bpf_array *)&second)->map.max_entries);
}

static long
visit(struct bpf_map *map, const __u32 *key, __u64 *value, void *context)
{
	record_fields(map);
	return 0;
}

PROBE(fields_in_callback)
{
	RECORD(bpf_for_each_map_elem(&first, visit, NULL, 0));
}
