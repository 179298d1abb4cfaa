/* SPDX-License-Identifier: BSD-3-Clause */

/* What a register or a stack cell may hold, over all paths to one instruction. */

#ifndef XDP_VERIFY_VALUE_H
#define XDP_VERIFY_VALUE_H

#include "xdp/compiler/verify/number.h"
#include "xdp/vm/state.h"

enum kind {
	KIND_NUMBER,
	KIND_CONTEXT,
	KIND_STACK,
	KIND_PACKET,
	KIND_PACKET_END,
	KIND_MAP,
	KIND_VALUE,
	KIND_RECORD,
	KIND_UNKNOWN, /* the paths disagree, so each use is checked at run time */
};

enum value_flag {
	VALUE_NULLABLE = 1 << 0,
	VALUE_FROM_META = 1 << 1, /* a packet pointer that may count from data_meta, not data */
	/* The kernel may know it better, since its verifier follows each path and each bit. */
	VALUE_VAGUE = 1 << 2,
	/* These hold on all paths, where those above hold on some. */
	VALUE_EXACT = 1 << 3,	 /* `map` is the very map, not only one with its attributes */
	VALUE_UNSET = 1 << 4,	 /* never written; the lowering makes it 0 */
	VALUE_STALE = 1 << 5,	 /* it was a packet pointer before the frame moved */
	VALUE_HAS_ROOM = 1 << 6, /* a number that has a `room`, as an offset from data */
};

#define VALUE_FLAGS_ON_ALL_PATHS (VALUE_EXACT | VALUE_UNSET | VALUE_STALE | VALUE_HAS_ROOM)

/* No buffer is larger, and offsets up to the second limit cannot wrap an address. */
#define PACKET_SIZE_MAX UINT16_MAX
#define OFFSET_MAX (INT64_C(1) << 62)

#define ROOM_UNKNOWN INT32_MIN

/* Values with the same non-zero `id` differ by exactly the difference of their `delta`. */
struct link {
	uint32_t id;
	int32_t delta;
};

/*
 * Where paths met that knew more of a pointer: an instruction, and a place in its state. It is no
 * belief, only a hint at which paths are worth keeping apart. 0 stands for none.
 */
#define BLAME(index, place) ((uint32_t)(index) << 10 | (place))
#define BLAME_INDEX(blame) (((blame) & ~BLAME_KIND) >> 10)
#define BLAME_PLACE(blame) ((blame) & 1023)
/* They disagreed on its kind or on null, and not only on its room. */
#define BLAME_KIND (UINT32_C(1) << 31)

struct value {
	/* A number's values, or a pointer's offsets: from the top for a stack, else the start. */
	struct number number;
	/* KIND_MAP; and KIND_VALUE of a global variable, which lies in its first value. */
	const struct xdpmd_map *map;
	uint32_t size; /* of a value or record */
	uint32_t site; /* 1 + the call whose latest result it derives from, or 0 */
	struct link link;
	struct link offset_link; /* ties a packet pointer's offset to the number that was added */
	int32_t room;		 /* data_end is at least this far beyond a packet pointer */
	uint32_t blame;
	uint8_t kind;
	uint8_t flags;
	uint8_t denied;	 /* the rights that its map withholds */
	uint8_t depth;	 /* of a stack */
	uint8_t regions; /* that it may point into */
};

static inline struct value
value_number(struct number number)
{
	return (struct value){.number = number};
}

static inline struct value
value_unset(void)
{
	return (struct value){.flags = VALUE_UNSET};
}

/* Anything at all; but as an address it is good only in `regions`. */
static inline struct value
value_unknown(uint8_t regions)
{
	return (struct value){.kind = KIND_UNKNOWN,
			      .number = NUMBER_ANY,
			      .regions = regions,
			      .flags = VALUE_VAGUE};
}

/* At offset 0. */
struct value value_pointer(enum kind kind);

/* The start of a value of this map. */
struct value value_in_map(const struct xdpmd_map *map);

static inline bool
value_is_null(const struct value *value)
{
	return value->kind == KIND_NUMBER && number_is(value->number, 0);
}

static inline bool
value_is_sure(const struct value *value, enum kind kind)
{
	return value->kind == kind && !(value->flags & VALUE_NULLABLE);
}

/* Of a known kind, and not null. */
static inline bool
value_is_pointer(const struct value *value)
{
	return value->kind != KIND_NUMBER && value->kind != KIND_UNKNOWN &&
	       !(value->flags & VALUE_NULLABLE);
}

/* The bit patterns that it may have. */
static inline struct number
value_bits(const struct value *value)
{
	return value->kind == KIND_NUMBER ? value->number : NUMBER_ANY;
}

/* The room of a packet pointer or a number, in a frame of at least `min_length` bytes. */
int32_t value_room(const struct value *value, int32_t min_length);

bool value_equal(const struct value *a, const struct value *b);

/* Both must have their full room: see value_room(). */
struct value value_join(struct value a, struct value b);

/* Bounds at which a growing range may come to rest. */
struct thresholds {
	unsigned int count;
	int64_t at[96];
};

/* Moves each bound of `grown` that has left `old` on to the next threshold, so that loops end. */
void value_widen(struct value *grown, const struct value *old, const struct thresholds *thresholds);

#endif
