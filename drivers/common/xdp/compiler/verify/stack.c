/* SPDX-License-Identifier: BSD-3-Clause */

/* The stack's part of a state. Only an aligned word can hold a pointer, as in the kernel. */

#include <string.h>

#include "xdp/compiler/verify/state.h"

static bool
overlaps(const struct cell *cell, uint32_t from, uint32_t to)
{
	return cell->offset < to && cell->offset + cell->size > from;
}

struct value *
stack_find(struct state *state, uint32_t offset, uint32_t size)
{
	for (uint32_t i = 0; i < state->cell_count && state->cells[i].offset <= offset; i++)
		if (state->cells[i].offset == offset && state->cells[i].size == size)
			return &state->cells[i].value;
	return NULL;
}

static struct value
part_of(const struct cell *cell, uint32_t offset, uint32_t size)
{
	struct insn shift = {.code = BPF_ALU64 | BPF_RSH};
	struct number moved = number_compute(&shift, value_bits(&cell->value),
					     number_constant(8 * (offset - cell->offset)));
	struct value part = value_number(number_truncate(moved, size));

	part.flags = VALUE_VAGUE;
	return part;
}

struct value
stack_load(struct state *state, uint32_t from, uint32_t to, uint32_t size)
{
	bool exact = to - from == size;
	bool may_be_pointer = state->stray_regions != 0;
	uint8_t regions = state->stray_regions;

	for (uint32_t i = 0; i < state->cell_count; i++) {
		const struct cell *cell = &state->cells[i];

		if (exact && cell->offset <= from && to <= cell->offset + cell->size)
			return size == cell->size ? cell->value : part_of(cell, from, size);
		if (!exact && overlaps(cell, from, to) && cell->value.kind != KIND_NUMBER) {
			may_be_pointer = true;
			regions |= cell->value.regions;
		}
	}
	if (may_be_pointer && size == 8)
		return value_unknown(regions);

	struct value value = value_number(number_truncate(NUMBER_ANY, size));

	value.flags = VALUE_VAGUE;
	return value;
}

/* Removes the cells in a range. With `keep_pointers`, those stay as what may be anything. */
static void
forget(struct state *state, uint32_t from, uint32_t to, bool keep_pointers)
{
	uint32_t kept = 0;

	for (uint32_t i = 0; i < state->cell_count; i++) {
		struct cell *cell = &state->cells[i];

		if (overlaps(cell, from, to)) {
			if (!keep_pointers || cell->value.kind == KIND_NUMBER)
				continue;
			cell->value = value_unknown(cell->value.regions | state->stray_regions);
		}
		if (kept != i)
			state->cells[kept] = *cell;
		kept++;
	}
	state->cell_count = kept;
}

void
stack_store(struct state *state, uint32_t offset, uint32_t size, struct value value)
{
	bool is_word = size == 8 && offset % 8 == 0;

	forget(state, offset, offset + size, false);
	for (uint32_t byte = offset; byte < offset + size && byte < STACKS_SIZE; byte++)
		state->written[byte / 64] |= UINT64_C(1) << (byte % 64);
	if (!is_word) {
		struct number stored = number_truncate(value_bits(&value), size);

		if (state->cell_count >= NARROW_CELLS_MAX)
			return;
		if (value.kind != KIND_NUMBER ||
		    !number_within(value.number, stored.min, stored.max))
			value = (struct value){.number = stored,
					       .flags = value.flags & VALUE_VAGUE};
	}

	uint32_t place = state->cell_count;

	while (place > 0 && state->cells[place - 1].offset > offset)
		place--;
	memmove(&state->cells[place + 1], &state->cells[place],
		(state->cell_count++ - place) * sizeof(struct cell));
	state->cells[place] = (struct cell){value, offset, size};
}

void
stack_clobber(struct state *state, uint32_t from, uint32_t to)
{
	if (from < to)
		forget(state, from, to, true);
}

void
stack_leave(struct state *state, uint32_t depth)
{
	forget(state, STACK_TOP(depth) - STACK_SIZE, STACK_TOP(depth), false);
	forget(state, HIDDEN_OFFSET(depth, 0), HIDDEN_OFFSET(depth + 1, 0), false);
}

bool
stack_is_written(const struct state *state, uint32_t offset)
{
	return state->written[offset / 64] >> (offset % 64) & 1;
}
