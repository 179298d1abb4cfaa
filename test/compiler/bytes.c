/* SPDX-License-Identifier: BSD-3-Clause */

/* Random code that handles a field piece by piece, with slips that the optimiser must not join. */

#include "compiler/generator.h"

struct field {
	struct program *program;
	uint64_t *seed;
	const struct byte_places *places;
	uint8_t size; /* of a piece */
	int32_t bytes;
	int32_t count;
	int32_t order; /* the pieces go by their number, exclusive-or this */
	int16_t from;
	int16_t to;
	uint8_t class;
};

static bool
slips(const struct field *field)
{
	return generate_below(field->seed, 24) == 0;
}

/* Of the piece that comes at this turn. */
static int32_t
distance(const struct field *field, int32_t turn)
{
	return (turn ^ field->order ^ slips(field)) * field->bytes;
}

static uint8_t
class_of(const struct field *field)
{
	return slips(field) ? BPF_ALU : field->class;
}

static void
shift(const struct field *field, uint8_t op, uint8_t reg, int32_t bytes)
{
	uint8_t class = class_of(field);
	int32_t count = (8 * bytes + 4 * slips(field)) & (class == BPF_ALU ? 31 : 63);

	if (count > 0)
		EMIT(field->program, RAW(class | op, reg, 0, 0, count));
}

/* Now and then, something between two pieces that sees or changes them. */
static void
disturb(const struct field *field, uint8_t reg)
{
	const struct byte_places *places = field->places;
	int32_t within = generate_below(field->seed, field->count * field->bytes);

	if (slips(field))
		EMIT(field->program, STORE(BPF_B, places->to.base, field->to + within, reg));
	if (slips(field))
		EMIT(field->program,
		     LOAD(BPF_B, places->spare[2], places->to.base, field->to + within));
	if (slips(field))
		EMIT(field->program, ALU(BPF_ADD, places->spare[2], reg));
	if (slips(field))
		EMIT(field->program, IF_IMM(BPF_JGT, places->spare[2], 9, 1), ADD(reg, 1));
}

static void
gather(const struct field *field)
{
	const uint8_t *spare = field->places->spare;

	for (int32_t turn = 0; turn < field->count; turn++) {
		uint8_t reg = spare[turn == 0 ? 0 : turn % 2 == 0 ? 1 : 2];
		int32_t at = distance(field, turn);

		EMIT(field->program,
		     LOAD(field->size, reg, field->places->from.base, field->from + at));
		shift(field, BPF_LSH, reg, at);
		disturb(field, reg);
		if (turn % 2 == 1)
			EMIT(field->program,
			     RAW(class_of(field) | BPF_OR | BPF_X, spare[turn > 1], reg, 0, 0));
		if (turn % 2 == 1 && turn > 1)
			EMIT(field->program,
			     RAW(class_of(field) | BPF_OR | BPF_X, spare[0], spare[1], 0, 0));
	}
}

static void
scatter(const struct field *field)
{
	const uint8_t *spare = field->places->spare;

	for (int32_t turn = 0; turn < field->count; turn++) {
		int32_t at = distance(field, turn);

		EMIT(field->program, MOVE(spare[1], spare[0]));
		shift(field, BPF_RSH, spare[1], at);
		EMIT(field->program,
		     STORE(field->size, field->places->to.base, field->to + at, spare[1]));
		disturb(field, spare[0]);
	}
}

/* One register is shifted on from piece to piece. */
static void
scatter_in_place(const struct field *field)
{
	uint8_t reg = field->places->spare[0];

	for (int32_t turn = 0; turn < field->count; turn++) {
		EMIT(field->program, STORE(field->size, field->places->to.base,
					   field->to + turn * field->bytes, reg));
		shift(field, BPF_RSH, reg, field->bytes);
		disturb(field, reg);
	}
}

static void
copy(const struct field *field)
{
	const struct byte_places *places = field->places;

	for (int32_t turn = 0; turn < field->count; turn++) {
		EMIT(field->program, LOAD(field->size, places->spare[1], places->from.base,
					  field->from + distance(field, turn)));
		EMIT(field->program, STORE(field->size, places->to.base,
					   field->to + distance(field, turn), places->spare[1]));
		disturb(field, places->spare[1]);
	}
}

/* Its loads come first. */
static void
copy_in_pairs(const struct field *field)
{
	const struct byte_places *places = field->places;

	for (int32_t turn = 0; turn < field->count; turn += 2) {
		int32_t first = generate_below(field->seed, 2);

		for (int32_t i = 0; i < 2; i++)
			EMIT(field->program,
			     LOAD(field->size, places->spare[1 + i], places->from.base,
				  field->from + distance(field, turn + i)));
		disturb(field, places->spare[0]);
		for (int32_t i = 0; i < 2; i++)
			EMIT(field->program, STORE(field->size, places->to.base,
						   field->to + distance(field, turn + (i ^ first)),
						   places->spare[1 + (i ^ first)]));
	}
}

static void
fill(const struct field *field)
{
	for (int32_t turn = 0; turn < field->count; turn++) {
		int16_t at = field->to + distance(field, turn);

		EMIT(field->program,
		     PUT(field->size, field->places->to.base, at, edgy_value(field->seed)));
		disturb(field, field->places->spare[0]);
	}
}

void
generate_bytes(struct program *program, uint64_t *seed, const struct byte_places *places)
{
	static void (*const kinds[])(const struct field *) = {
		gather, gather, scatter, scatter_in_place, copy, copy_in_pairs, fill};
	struct field field = {program, seed, places};

	field.size = generate_below(seed, 8) == 0 ? BPF_H : BPF_B;
	field.bytes = insn_access_size(field.size);
	field.count = 2 << generate_below(seed, field.bytes == 1 ? 3 : 2);
	field.order = generate_below(seed, field.count);
	field.class = generate_below(seed, 4) == 0 ? BPF_ALU : BPF_ALU64;

	/* So few that a copy often overlaps itself. */
	int32_t starts = RTE_MIN(places->span / field.bytes - field.count + 1, 6);

	field.from = places->from.offset + generate_below(seed, starts) * field.bytes;
	field.to = places->to.offset + generate_below(seed, starts) * field.bytes;
	kinds[generate_below(seed, RTE_DIM(kinds))](&field);
	/* The pieces are mostly dead afterwards. */
	for (int i = 1; i <= 2; i++)
		if (!slips(&field))
			EMIT(program, MOVE(places->spare[i], places->spare[0]));
}
