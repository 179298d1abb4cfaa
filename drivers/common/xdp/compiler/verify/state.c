/* SPDX-License-Identifier: BSD-3-Clause */

#include "xdp/compiler/verify/state.h"

#include <string.h>

#define CELL_PLACE(offset) (REGISTER_COUNT + (offset) / 8)

static struct value
with_full_room(const struct state *state, struct value value, bool is_index)
{
	int32_t room = value_room(&value, state->min_length);

	if (value.kind == KIND_PACKET || (is_index && room >= 0))
		value.room = room;
	if (is_index && room >= 0)
		value.flags |= VALUE_HAS_ROOM;
	return value;
}

static uint32_t
blame_for(const struct value *joined, const struct value *a, const struct value *b, uint32_t here)
{
	uint32_t latest = RTE_MAX(a->blame, b->blame);

	if (BLAME_INDEX(here) == 0)
		return latest;
	/* The two sides of a test for null only come together again. */
	if ((value_is_pointer(a) || value_is_pointer(b)) && !value_is_pointer(joined))
		return a->blame == b->blame && (latest & BLAME_KIND) ? latest : here | BLAME_KIND;
	return joined->kind == KIND_PACKET && a->room != b->room && value_is_pointer(joined)
		       ? here
		       : latest;
}

static struct value
join_values(const struct state *a, const struct value *in_a, const struct state *b,
	    const struct value *in_b, const struct thresholds *thresholds, uint32_t here)
{
	bool is_index = in_a->kind == KIND_NUMBER && in_b->kind == KIND_NUMBER &&
			(!number_equal(in_a->number, in_b->number) ||
			 ((in_a->flags | in_b->flags) & VALUE_HAS_ROOM));
	struct value old = with_full_room(a, *in_a, is_index);
	struct value other = with_full_room(b, *in_b, is_index);
	struct value joined = value_join(old, other);

	joined.blame = blame_for(&joined, &old, &other, here);
	if (thresholds != NULL)
		value_widen(&joined, &old, thresholds);
	return joined;
}

/* A cell that only one side has: a number is forgotten, and a pointer may be anything. */
static void
join_lone_cell(struct state *joined, struct cell cell, uint32_t index)
{
	if (cell.value.kind == KIND_NUMBER)
		return;
	cell.value = value_unknown(cell.value.regions | joined->stray_regions);
	cell.value.blame = index != 0 ? BLAME(index, CELL_PLACE(cell.offset)) | BLAME_KIND : 0;
	joined->cells[joined->cell_count++] = cell;
}

static void
join_cells(struct state *joined, const struct state *a, const struct state *b,
	   const struct thresholds *thresholds, uint32_t index)
{
	const struct cell *in_a = a->cells;
	const struct cell *in_b = b->cells;
	const struct cell *a_end = in_a + a->cell_count;
	const struct cell *b_end = in_b + b->cell_count;

	joined->cell_count = 0;
	while (in_a < a_end || in_b < b_end) {
		if (in_b == b_end || (in_a < a_end && in_a->offset < in_b->offset)) {
			join_lone_cell(joined, *in_a++, index);
		} else if (in_a == a_end || in_b->offset < in_a->offset) {
			join_lone_cell(joined, *in_b++, index);
		} else if (in_a->size != in_b->size) {
			join_lone_cell(joined, *in_a++, index);
			join_lone_cell(joined, *in_b++, index);
		} else {
			struct cell *cell = &joined->cells[joined->cell_count++];

			*cell = *in_a;
			cell->value = join_values(a, &in_a++->value, b, &in_b++->value, thresholds,
						  BLAME(index, CELL_PLACE(cell->offset)));
			/* Widening knows no sizes, and a load takes the cell's range as it is. */
			if (cell->size < 8)
				number_intersect(&cell->value.number,
						 number_truncate(NUMBER_ANY, cell->size));
		}
	}
}

void
state_join(struct state *joined, const struct state *a, const struct state *b,
	   const struct thresholds *thresholds, uint32_t index)
{
	for (int r = 0; r < REGISTER_COUNT; r++)
		joined->regs[r] =
			join_values(a, &a->regs[r], b, &b->regs[r], thresholds, BLAME(index, r));
	for (size_t i = 0; i < RTE_DIM(joined->written); i++)
		joined->written[i] = a->written[i] & b->written[i];
	joined->min_length = RTE_MIN(a->min_length, b->min_length);
	if (thresholds != NULL && joined->min_length < a->min_length)
		joined->min_length = 0;
	joined->stray_regions = a->stray_regions | b->stray_regions;
	joined->sure = a->sure || b->sure;
	join_cells(joined, a, b, thresholds, index);
}

uint32_t
state_class(struct state *state, uint32_t blame)
{
	uint32_t place = BLAME_PLACE(blame);
	const struct value *value = place < REGISTER_COUNT
					    ? &state->regs[place]
					    : stack_find(state, (place - REGISTER_COUNT) * 8, 8);

	if (value == NULL || !value_is_pointer(value))
		return KIND_NUMBER;
	return blame & BLAME_KIND ? value->kind : (uint32_t)value_room(value, state->min_length);
}

bool
state_equal(const struct state *a, const struct state *b)
{
	if (a->cell_count != b->cell_count || a->min_length != b->min_length ||
	    a->stray_regions != b->stray_regions || a->sure != b->sure ||
	    memcmp(a->written, b->written, sizeof(a->written)) != 0)
		return false;
	for (int r = 0; r < REGISTER_COUNT; r++)
		if (!value_equal(&a->regs[r], &b->regs[r]))
			return false;
	for (uint32_t i = 0; i < a->cell_count; i++)
		if (a->cells[i].offset != b->cells[i].offset ||
		    a->cells[i].size != b->cells[i].size ||
		    !value_equal(&a->cells[i].value, &b->cells[i].value))
			return false;
	return true;
}

void
state_link(struct state *state, struct value *value, uint32_t link)
{
	struct value *other;

	if (value->link.id != 0)
		return;
	/* In a loop, the link may still tie together the values of an earlier turn. */
	STATE_FOREACH(other, state) {
		if (other->link.id == link)
			other->link = (struct link){0};
		if (other->offset_link.id == link)
			other->offset_link = (struct link){0};
	}
	value->link = (struct link){link, 0};
}
