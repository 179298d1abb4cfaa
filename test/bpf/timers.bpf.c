/* SPDX-License-Identifier: BSD-3-Clause */

/* Timers that come due. Each program takes a struct order from its frame. */

#include "common.h"
#include "timers.h"

#define CLOCK_MONOTONIC 1

char licence[] SEC("license") = "Dual BSD/GPL";

typedef MAP_OF(HASH, __u32, struct timed, 4) inner_t;

MAP(array, ARRAY, __u32, struct timed, TIMED_ENTRIES, 0);
MAP(hash, HASH, __u32, struct timed, 4, 0);
MAP(lru, LRU_HASH, __u32, struct timed, 4, 0);
MAP(plain, ARRAY, __u32, __u64[4], 1, 0);
MAP(percpu, PERCPU_ARRAY, __u32, struct timed, 1, 0);
MAP(tally, ARRAY, __u32, struct tally, 1, 0);
inner_t inner SEC(".maps");

struct {
	__uint(type, BPF_MAP_TYPE_ARRAY_OF_MAPS);
	__uint(max_entries, 1);
	__type(key, __u32);
	__array(values, inner_t);
} outer SEC(".maps") = {.values = {&inner}};

struct timed variable SEC(".data.timed");

static __always_inline struct tally *
the_tally(void)
{
	return bpf_map_lookup_elem(&tally, &(__u32){0});
}

static long
spin(__u32 index, void *context)
{
	bpf_get_prandom_u32();
	return 0;
}

static long
spin_more(__u32 index, void *context)
{
	bpf_loop(1 << 23, spin, NULL, 0);
	return 0;
}

static int
expire(void *map, __u32 *key, struct timed *value)
{
	struct tally *seen = the_tally();
	__u32 action = value->action;

	if (seen == NULL)
		return 0;
	seen->early += bpf_ktime_get_ns() < value->due;
	seen->disorder += value->due < seen->last_due;
	seen->last_due = value->due;
	seen->key_sum += *key;
	seen->strangers += bpf_map_lookup_elem(map, key) != value;
	if (action == REPEAT && --value->turns > 0) {
		bpf_timer_set_callback(&value->timer, expire);
		bpf_timer_start(&value->timer, 0, 0);
	} else if (action == DELETE) {
		bpf_map_delete_elem(map, key);
		seen->result = bpf_timer_start(&value->timer, 0, 0);
	} else if (action == CANCEL) {
		seen->result = bpf_timer_cancel(&value->timer);
	}
	__sync_fetch_and_add(&seen->calls, 1);
	if (action == RUN_AWAY) {
		bpf_timer_start(&value->timer, 0, 0);
		bpf_loop(1 << 23, spin_more, NULL, 0);
	} else if (action == STRAY) {
		((volatile __u8 *)value)[value->turns] = 1;
	}
	return 0;
}

static __always_inline int
arm(void *map, struct timed *value, const struct order *order)
{
	if (value == NULL)
		return XDP_DROP;
	value->action = order->action;
	value->turns = order->turns;
	value->due = order->due;
	bpf_timer_init(&value->timer, map, CLOCK_MONOTONIC);
	if (order->action == SCRIBBLE)
		__builtin_memset(&value->timer, 0xa5, sizeof(value->timer));
	if (bpf_timer_set_callback(&value->timer, expire) != 0 ||
	    bpf_timer_start(&value->timer, order->due, TIMER_ABSOLUTE) != 0)
		return XDP_DROP;
	return XDP_PASS;
}

static __always_inline int
arm_entry(void *map, const struct order *order)
{
	if (map == NULL)
		return XDP_DROP;
	if (order->action == FORGET)
		return bpf_map_delete_elem(map, &order->key) == 0 ? XDP_PASS : XDP_DROP;
	bpf_map_update_elem(map, &order->key, &(struct timed){0},
			    order->action == OVERWRITE ? BPF_ANY : BPF_NOEXIST);
	if (order->action == OVERWRITE)
		return XDP_PASS;
	return arm(map, bpf_map_lookup_elem(map, &order->key), order);
}

#define PROGRAM(name, result)                                                                      \
	SEC("xdp") int name(struct xdp_md *ctx)                                                    \
	{                                                                                          \
		struct order order;                                                                \
                                                                                                   \
		if (bpf_xdp_load_bytes(ctx, 0, &order, sizeof(order)) != 0)                        \
			return XDP_ABORTED;                                                        \
		return (result);                                                                   \
	}

/* The verifier cannot tell the map, so the callback's accesses are checked. */
static __always_inline void *
either_map(const struct order *order)
{
	void *map = order->key % 2 == 0 ? (void *)&hash : (void *)&lru;

	asm volatile("" : "+r"(map));
	return map;
}

PROGRAM(in_array, arm_entry(&array, &order))
PROGRAM(in_hash, arm_entry(&hash, &order))
PROGRAM(in_lru, arm_entry(&lru, &order))
PROGRAM(in_inner, arm_entry(bpf_map_lookup_elem(&outer, &(__u32){0}), &order))
PROGRAM(in_either, arm_entry(either_map(&order), &order))
PROGRAM(in_variable, arm(&array, &variable, &order))

PROGRAM(in_percpu, arm_entry(&percpu, &order))
PROGRAM(in_plain, arm(&plain, bpf_map_lookup_elem(&plain, &order.key), &order))
PROGRAM(on_stack, arm(&array, &(struct timed){0}, &order))
PROGRAM(with_other_map, arm(&hash, bpf_map_lookup_elem(&array, &order.key), &order))

static __always_inline int
set(void *callback, __u32 offset)
{
	struct timed *value = bpf_map_lookup_elem(&array, &(__u32){0});

	if (value == NULL)
		return XDP_DROP;
	bpf_timer_init((void *)&value->timer + offset % 16, &array, CLOCK_MONOTONIC);
	bpf_timer_set_callback(&value->timer, callback);
	return bpf_timer_start(&value->timer, 0, 0) == 0 ? XDP_PASS : XDP_DROP;
}

static int
overrun(void *map, __u32 *key, struct timed *value)
{
	value[1].action = 1;
	return 0;
}

static int
want_frame(void *map, __u32 *key, struct timed *value)
{
	void *context = *key != 0 ? map : value;

	return bpf_xdp_adjust_head(context, 1);
}

static int
forge_frame(void *map, __u32 *key, struct timed *value)
{
	struct tally *seen = the_tally();
	__u64 forged[] = {1, 64ULL << 32}, word;

	if (seen == NULL)
		return 0;
	seen->result = bpf_dynptr_read(&word, sizeof(word), (void *)forged, 0, 0);
	__sync_fetch_and_add(&seen->calls, 1);
	return 0;
}

PROGRAM(misplaced, set(expire, order.turns))
PROGRAM(no_function, set((void *)(long)order.turns, 0))
PROGRAM(overruns, set(overrun, 0))
PROGRAM(wants_frame, set(want_frame, 0))
PROGRAM(forges_frame, set(forge_frame, 0))
