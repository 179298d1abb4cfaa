/* SPDX-License-Identifier: BSD-3-Clause */

/* What timers.bpf.c and its test share. */

#ifndef TIMERS_H
#define TIMERS_H

#include <linux/bpf.h>

#define TIMED_ENTRIES 20000
#define TIMER_ABSOLUTE 1

enum action {
	/* What the callback does. */
	COUNT,
	REPEAT,
	DELETE,
	CANCEL,
	RUN_AWAY,
	STRAY, /* writes `turns` bytes past the start of its value */
	/* What the program does. */
	SCRIBBLE, /* over its struct bpf_timer */
	FORGET,
	OVERWRITE,
};

struct order {
	__u64 due;
	__u32 key;
	__u32 action;
	__u32 turns;
};

struct timed {
	__u32 action;
	__u32 turns;
	struct bpf_timer timer;
	__u64 due;
};

struct tally {
	__u64 calls;
	__u64 key_sum;
	__u64 last_due;
	__u64 early;
	__u64 disorder;
	__u64 strangers; /* calls whose value was not that of their map and key */
	__s64 result;
};

#endif
