/* SPDX-License-Identifier: BSD-3-Clause */

/* Registers and stack, over all paths to one instruction. */

#ifndef XDP_VERIFY_STATE_H
#define XDP_VERIFY_STATE_H

#include "xdp/compiler/verify/value.h"

/* Stack bytes that hold a known value. Offsets are those of struct vm_state's stack. */
struct cell {
	struct value value;
	uint16_t offset;
	uint16_t size;
};

/* Every aligned word can have a cell. Parts of words get one only while there are few. */
#define NARROW_CELLS_MAX 96
#define CELLS_MAX (HIDDEN_OFFSET(CALL_DEPTH_MAX, 0) / 8 + NARROW_CELLS_MAX)

struct state {
	struct value regs[REGISTER_COUNT];
	uint64_t written[STACKS_SIZE / 64]; /* a bit for each stack byte */
	int32_t min_length;		    /* of the frame */
	/* Regions of pointers that were stored on the stack without a cell to show it. */
	uint8_t stray_regions;
	/* Some path leads here on which no branch depended on a vague value. */
	bool sure;
	uint32_t cell_count;
	struct cell cells[CELLS_MAX]; /* sorted; a copy has only those in use */
};

static inline size_t
state_size(const struct state *state)
{
	return offsetof(struct state, cells) + state->cell_count * sizeof(struct cell);
}

/* For walking every value: the registers, then the cells. NULL follows the last. */
static inline struct value *
state_value(struct state *state, uint32_t index)
{
	if (index < REGISTER_COUNT)
		return &state->regs[index];
	index -= REGISTER_COUNT;
	return index < state->cell_count ? &state->cells[index].value : NULL;
}

#define STATE_FOREACH(value, state)                                                                \
	for (uint32_t value##_index = 0; ((value) = state_value(state, value##_index)) != NULL;    \
	     value##_index++)

/*
 * `joined` is a whole struct state, distinct from the others. With thresholds, `a` is widened.
 * The instruction `index` gets the blame for what is lost, unless that is 0.
 */
void state_join(struct state *joined, const struct state *a, const struct state *b,
		const struct thresholds *thresholds, uint32_t index);

/* A number that is the same for two states if their join loses nothing of the blamed value. */
uint32_t state_class(struct state *state, uint32_t blame);

bool state_equal(const struct state *a, const struct state *b);

/* Gives `value`, which is in the state, the link `link` unless it has one. */
void state_link(struct state *state, struct value *value, uint32_t link);

/* The value in the state that holds exactly these bytes, or NULL. */
struct value *stack_find(struct state *state, uint32_t offset, uint32_t size);

/* What a load of `size` bytes that lie somewhere in [from, to) gives. */
struct value stack_load(struct state *state, uint32_t from, uint32_t to, uint32_t size);

void stack_store(struct state *state, uint32_t offset, uint32_t size, struct value value);

/* Any of the bytes in [from, to) may have been overwritten. */
void stack_clobber(struct state *state, uint32_t from, uint32_t to);

/* Forgets the stack of a function that has returned, with its hidden slots. */
void stack_leave(struct state *state, uint32_t depth);

bool stack_is_written(const struct state *state, uint32_t offset);

#endif
