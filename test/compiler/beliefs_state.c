/* SPDX-License-Identifier: BSD-3-Clause */

/* The verifier's registers and stack cells, against the real ones. */

#include <string.h>

#include "compiler/beliefs.h"
#include "xdp/vm/checks.h"

/* A pointer that may have more offsets than this, from a start that is not known, is let pass. */
#define OFFSETS_TRIED 256

struct sample {
	const struct value *value;
	uint64_t bits;
};

static bool
starts_object(const struct moment *moment, const struct value *value, uint64_t start)
{
	const struct xdp_run *run = &moment->vm->run;

	if (value->kind == KIND_VALUE)
		return xdp_run_owns(run, start, value->size, !(value->denied & RIGHT_WRITE));
	for (uint32_t i = 0; i < run->reservation_count; i++)
		if ((uintptr_t)run->reservations[i].data == start)
			return run->reservations[i].size >= value->size;
	return false;
}

static bool
points_into_object(const struct moment *moment, const struct value *value, uint64_t address)
{
	uint64_t spread = (uint64_t)value->number.max - value->number.min;

	if (value->site != 0 || (value->flags & VALUE_EXACT)) {
		uint64_t start = value->site != 0 ? moment->all[value->site - 1].last_result
						  : (uintptr_t)value->map->values;

		return is_among(address - start, value->number) &&
		       starts_object(moment, value, start);
	}
	for (uint64_t i = 0; i <= spread && spread <= OFFSETS_TRIED; i++)
		if (starts_object(moment, value, address - value->number.min - i))
			return true;
	return spread > OFFSETS_TRIED;
}

static bool
is_such_a_map(const struct moment *moment, const struct value *value, uint64_t address)
{
	const struct xdpmd_map *map = xdp_pointer(address);

	if (value->flags & VALUE_EXACT)
		return map == value->map;
	return xdp_code_owns_map(xdp_pointer(moment->vm->code), address) &&
	       map->attr.type == value->map->attr.type &&
	       map->attr.key_size == value->map->attr.key_size &&
	       map->attr.value_size == value->map->attr.value_size &&
	       xdp_map_rights(map) == xdp_map_rights(value->map);
}

static bool
is_as_believed(const struct moment *moment, const struct value *value, uint64_t bits)
{
	const struct xdp_run *run = &moment->vm->run;

	switch (value->kind) {
	case KIND_NUMBER:
		return is_among(bits, value->number);
	case KIND_CONTEXT:
		return is_among(bits - (uintptr_t)run, value->number);
	case KIND_STACK:
		return is_among(bits - stack_top(moment, value->depth), value->number);
	case KIND_PACKET:
		return is_among(bits - run->data, value->number) ||
		       ((value->flags & VALUE_FROM_META) &&
			is_among(bits - run->data_meta, value->number));
	case KIND_PACKET_END:
		return bits == run->data_end;
	case KIND_MAP:
		return is_such_a_map(moment, value, bits);
	case KIND_VALUE:
	case KIND_RECORD:
		return points_into_object(moment, value, bits);
	default:
		return true;
	}
}

static bool
has_its_room(const struct moment *moment, const struct value *value, uint64_t bits)
{
	const struct xdp_run *run = &moment->vm->run;
	int32_t room = value_room(value, moment->now->state->min_length);
	int64_t offset = value->kind == KIND_PACKET ? bits - run->data : bits;

	return (value->kind != KIND_PACKET && value->kind != KIND_NUMBER) || room == ROOM_UNKNOWN ||
	       offset <= (int64_t)(run->data_end - run->data) - room;
}

static bool
keeps_links(const struct moment *moment, struct sample a, struct sample b)
{
	struct link link = a.value->link;
	struct link offset_link = a.value->offset_link;
	uint64_t base = b.bits - b.value->link.delta;

	if (b.value->link.id == 0)
		return true;
	if (link.id == b.value->link.id && a.bits - link.delta != base)
		return false;
	return offset_link.id != b.value->link.id ||
	       a.bits - moment->vm->run.data - offset_link.delta == base;
}

static uint32_t
take_samples(const struct moment *moment, struct sample *samples)
{
	const struct state *state = moment->now->state;
	uint32_t count = 0;

	for (int r = 0; r < REGISTER_COUNT; r++)
		if (moment->now->live & REGISTER(r))
			samples[count++] = (struct sample){&state->regs[r], moment->vm->aside[r]};
	for (uint32_t i = 0; i < state->cell_count; i++, count++) {
		const struct cell *cell = &state->cells[i];

		samples[count] = (struct sample){&cell->value};
		memcpy(&samples[count].bits, (const char *)moment->vm->stack + cell->offset,
		       cell->size);
	}
	return count;
}

const char *
false_state(const struct moment *moment)
{
	static struct sample samples[REGISTER_COUNT + CELLS_MAX];
	const struct xdp_run *run = &moment->vm->run;
	uint32_t count = take_samples(moment, samples);

	if ((int64_t)(run->data_end - run->data) < moment->now->state->min_length)
		return "the frame's least length";
	for (uint32_t i = 0; i < count; i++) {
		const struct value *value = samples[i].value;

		if (samples[i].bits == 0 && (value->flags & VALUE_NULLABLE))
			continue;
		if (!is_as_believed(moment, value, samples[i].bits))
			return value->kind == KIND_NUMBER ? "a number" : "a pointer";
		if (!has_its_room(moment, value, samples[i].bits))
			return "the room in the frame";
		for (uint32_t j = 0; j < count && (value->link.id | value->offset_link.id); j++)
			if (!keeps_links(moment, samples[i], samples[j]))
				return "a copy";
	}
	return NULL;
}
