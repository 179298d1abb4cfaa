/* SPDX-License-Identifier: BSD-3-Clause */

/* The results of the helpers for timers, in random orders. No timer comes due. */

#include "probe.h"

#define HOUR 3600000000000ULL
#define ABSOLUTE 1
#define CLOCK_BOOTTIME 7

struct timed {
	__u64 before;
	struct {
		__u64 clock;
		struct bpf_timer timer;
	} nested;
};

MAP(array, ARRAY, __u32, struct timed, 2, 0);
MAP(hash, HASH, __u32, struct timed, 2, 0);
MAP(lru, LRU_HASH, __u32, struct timed, 65536, 0);

volatile __u64 script, fired;

static int
fire(void *map, __u32 *key, struct timed *value)
{
	fired++;
	return 0;
}

static __always_inline long
start(struct timed *value, __u64 flags)
{
	/* Linux takes even the dates of CLOCK_REALTIME from the monotonic clock. */
	__u64 now = value->nested.clock == CLOCK_BOOTTIME ? bpf_ktime_get_boot_ns()
							  : bpf_ktime_get_ns();

	return bpf_timer_start(&value->nested.timer, HOUR + (flags & ABSOLUTE ? now : 0), flags);
}

static __always_inline long
step(void *map, __u64 random)
{
	static const __u8 clocks[] = {0, 1, CLOCK_BOOTTIME, 1, 0, 2, 11, 17};
	__u64 action = random >> 60, choice = (random >> 50) % 8;
	__u32 key = (random >> 40) % 2;
	struct timed *value = bpf_map_lookup_elem(map, &key);
	long result;

	if (value == NULL || action == 0)
		return bpf_map_update_elem(map, &key, &(struct timed){random}, BPF_ANY);
	if (action == 1)
		return bpf_map_delete_elem(map, &key);
	if (action < 5)
		return bpf_timer_cancel(&value->nested.timer);
	if (action < 9)
		return bpf_timer_set_callback(&value->nested.timer, fire);
	if (action < 13)
		return start(value, choice % 5);
	result = bpf_timer_init(&value->nested.timer, map, clocks[choice]);
	if (result == 0)
		value->nested.clock = clocks[choice];
	return result;
}

#define STEP(map) RECORD(step(&(map), script = script * 6364136223846793005ULL + in[0] + 1))

#define STEPS(map)                                                                                 \
	PROBE(times_in_##map)                                                                      \
	{                                                                                          \
		STEP(map);                                                                         \
		STEP(map);                                                                         \
		STEP(map);                                                                         \
	}

STEPS(array)
STEPS(hash)
STEPS(lru)
