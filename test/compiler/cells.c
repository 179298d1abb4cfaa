/* SPDX-License-Identifier: BSD-3-Clause */

/* Random programs that keep numbers of all sizes, and pointers of all kinds, on the stack. */

#include "compiler/generator.h"

#define WORDS 5
#define NESTING_MAX 2

/* The numbers lie on top. Below them are the loops' counters, then two slots for each kind. */
#define COUNTER(nesting) (-8 * (WORDS + 1 + (nesting)))
#define SLOTS(kind) (COUNTER(NESTING_MAX) - 16 * ((kind) + 1))

enum pointer {
	POINTER_MAP,
	POINTER_CONTEXT,
	POINTER_PACKET,
	POINTER_VALUE,
	POINTER_STACK,
	POINTER_KINDS,
};

struct place {
	uint8_t size;
	int16_t offset;
};

/*
 * r6 is the context, r7 sums up all that is read, r8 is a number that lives long, and r9 is null or
 * what an earlier look-up found.
 */
struct writer {
	struct program *program;
	uint64_t seed;
	int nesting;
	int word;
	struct place cells[WORDS];
};

static void add_statements(struct writer *writer, int count);

static int32_t
pick(struct writer *writer, uint32_t count)
{
	return generate_below(&writer->seed, count);
}

static struct place
any_place(struct writer *writer, int word)
{
	static const uint8_t sizes[] = {BPF_B, BPF_H, BPF_W, BPF_W, BPF_W, BPF_DW};
	uint8_t size = sizes[pick(writer, RTE_DIM(sizes))];
	int32_t bytes = insn_access_size(size);

	return (struct place){size, -8 * (word + 1) + bytes * pick(writer, 8 / bytes)};
}

/*
 * Statements tend to work on the word of the one before, as those of real programs do. Most keep
 * to the shape that it was given, so that its cell lasts.
 */
static struct place
some_cell(struct writer *writer)
{
	if (pick(writer, 4) == 0)
		writer->word = pick(writer, WORDS);
	return pick(writer, 12) == 0 ? any_place(writer, writer->word)
				     : writer->cells[writer->word];
}

static int32_t
some_constant(struct writer *writer)
{
	return pick(writer, 2) ? pick(writer, 2 * VALUE_KEYS) : (int32_t)edgy_value(&writer->seed);
}

static void
change_cell(struct writer *writer)
{
	struct program *program = writer->program;
	struct place cell = some_cell(writer);
	struct bpf_insn arithmetic = generate_arithmetic(&writer->seed, R1, R8);

	EMIT(program, LOAD(cell.size, R1, R10, cell.offset));
	switch (pick(writer, 5)) {
	case 0:
		EMIT(program, SET(R1, some_constant(writer)));
		break;
	case 1:
		EMIT(program, ADD(R1, pick(writer, 5) - 1));
		break;
	case 2:
		EMIT(program, MOVE(R2, R8), MOVE(R8, R1), MOVE(R1, R2));
		break;
	case 3:
		EMIT(program, VARIABLE(R1, MAP_GLOBALS, 0),
		     LOAD(BPF_B, R1, R1, 8 * pick(writer, 8)),
		     ALU_IMM(BPF_AND, R1, pick(writer, 16)));
		break;
	default:
		program_append(program, &arithmetic, 1);
	}
	EMIT(program, STORE(cell.size, R10, cell.offset, R1));
}

/* In a loop, a value moves on by one cell each turn, and so keeps the loop's head growing. */
static void
add_delay_line(struct writer *writer)
{
	for (int word = 1 + pick(writer, WORDS - 1); word > 0; word--) {
		struct place from = writer->cells[word - 1];
		struct place to = writer->cells[word];

		EMIT(writer->program, LOAD(from.size, R1, R10, from.offset),
		     STORE(to.size, R10, to.offset, R1));
	}
	EMIT(writer->program,
	     PUT(writer->cells[0].size, R10, writer->cells[0].offset, some_constant(writer)));
}

/* Leaves in r3 a number below `limit`, whose range is all that the verifier knows. */
static void
make_index(struct writer *writer, int32_t limit)
{
	struct place cell = some_cell(writer);

	EMIT(writer->program, LOAD(cell.size, R3, R10, cell.offset), ALU(BPF_ADD, R3, R7),
	     ALU_IMM(BPF_MOD, R3, limit));
}

static void
use_held_value(struct writer *writer)
{
	make_index(writer, VALUE_SIZE);
	EMIT(writer->program, IF_IMM(BPF_JEQ, R9, 0, 3), ALU(BPF_ADD, R3, R9),
	     LOAD(BPF_B, R1, R3, 0), ALU(BPF_ADD, R7, R1));
}

/* r1 is the map. */
static void
look_up(struct writer *writer)
{
	EMIT(writer->program, STACK(R2, some_cell(writer).offset & ~3), HELPER(map_lookup_elem));
	if (pick(writer, 3) == 0)
		use_held_value(writer);
	EMIT(writer->program, IF_IMM(BPF_JEQ, R0, 0, 3),
	     LOAD(BPF_DW, R1, R0, 8 * pick(writer, VALUE_SIZE / 8)), ALU(BPF_ADD, R7, R1),
	     MOVE(pick(writer, 2) ? R9 : R1, R0));
}

/* A store or a helper changes some cells, and the verifier cannot tell which. */
static void
overwrite_cells(struct writer *writer)
{
	int32_t span = 1 + pick(writer, 12);

	make_index(writer, span);
	EMIT(writer->program, ALU(BPF_ADD, R3, R10),
	     ADD(R3, -span - 3 - pick(writer, 8 * WORDS - span - 2)));
	if (pick(writer, 2))
		EMIT(writer->program, STORE(pick(writer, 2) ? BPF_B : BPF_W, R3, 0, R8));
	else
		EMIT(writer->program, MOVE(R1, R6), SET(R2, 16), SET(R4, 1 + pick(writer, 4)),
		     HELPER(xdp_load_bytes));
}

/* Leaves in r2 the address of either slot, which the verifier may or may not know. */
static void
find_slot(struct writer *writer, enum pointer kind)
{
	struct place cell = some_cell(writer);

	EMIT(writer->program, STACK(R2, SLOTS(kind)));
	if (pick(writer, 2))
		EMIT(writer->program, ADD(R2, 8 * pick(writer, 2)));
	else
		EMIT(writer->program, LOAD(cell.size, R3, R10, cell.offset),
		     ALU_IMM(BPF_AND, R3, 1), ALU_IMM(BPF_LSH, R3, 3), ALU(BPF_ADD, R2, R3));
}

static void
make_pointer(struct writer *writer, enum pointer kind)
{
	struct program *program = writer->program;

	if (kind == POINTER_MAP)
		EMIT(program, MAP(R1, pick(writer, MAP_CONSTANTS + 1)));
	else if (kind == POINTER_CONTEXT)
		EMIT(program, MOVE(R1, R6));
	else if (kind == POINTER_PACKET)
		EMIT(program, CONTEXT(R1, R6, data), ADD(R1, pick(writer, FRAME_LENGTH)));
	else if (kind == POINTER_VALUE)
		EMIT(program, VARIABLE(R1, MAP_GLOBALS, pick(writer, VALUE_SIZE)));
	else
		EMIT(program, STACK(R1, some_cell(writer).offset));
}

static void
spill_pointer(struct writer *writer)
{
	enum pointer kind = pick(writer, POINTER_KINDS);

	make_pointer(writer, kind);
	find_slot(writer, kind);
	EMIT(writer->program, STORE(BPF_DW, R2, 0, R1));
}

static void
use_pointer(struct writer *writer)
{
	enum pointer kind = pick(writer, POINTER_KINDS);

	find_slot(writer, kind);
	EMIT(writer->program, LOAD(BPF_DW, R1, R2, 0));
	if (kind == POINTER_MAP)
		look_up(writer);
	else if (kind == POINTER_CONTEXT)
		EMIT(writer->program, CONTEXT(R1, R1, data), PUT(BPF_B, R1, 9, 1));
	else
		EMIT(writer->program, LOAD(BPF_B, R2, R1, 0), STORE(BPF_B, R1, 0, R8),
		     ALU(BPF_ADD, R7, R2));
}

/* Half of them look small once they are cut to a narrower type. */
static uint64_t
some_bound(struct writer *writer)
{
	int64_t small = pick(writer, 2 * VALUE_KEYS) - 2;
	int64_t multiple = pick(writer, 4) - 1;

	if (pick(writer, 2))
		return edgy_value(&writer->seed);
	return small + multiple * (INT64_C(1) << (8 << pick(writer, 3)));
}

static void
look_up_any(struct writer *writer)
{
	EMIT(writer->program, MAP(R1, pick(writer, 4) ? MAP_ARRAY : MAP_HASH));
	look_up(writer);
}

static void
add_block(struct writer *writer)
{
	add_statements(writer, 1 + pick(writer, 3));
}

static void
add_condition(struct writer *writer, void (*add_body)(struct writer *))
{
	static const uint8_t orders[] = {BPF_JGT, BPF_JGE, BPF_JSGT, BPF_JLT};
	struct program *program = writer->program;
	struct place cell = some_cell(writer);
	uint64_t bound = some_bound(writer);
	struct bpf_insn comparison = generate_comparison(&writer->seed, R1, R2);

	if (pick(writer, 2))
		comparison = (struct bpf_insn)IF(orders[pick(writer, RTE_DIM(orders))], R1, R2, 0);
	EMIT(program, LOAD(cell.size, R1, R10, cell.offset), SET64(R2, bound));

	uint32_t jump = program->count;

	program_append(program, &comparison, 1);
	add_body(writer);
	program->insns[jump].off = program->count - jump - 1;
}

/* Its test comes first or last, which decides whether what follows sees the head's widening. */
static void
add_loop(struct writer *writer)
{
	struct program *program = writer->program;
	int16_t counter = COUNTER(writer->nesting);
	uint8_t size = writer->cells[pick(writer, WORDS)].size;

	EMIT(program, PUT(size, R10, counter, 0));

	int32_t head = program->count;
	int32_t turns = 2 + pick(writer, 6);
	bool tests_first = pick(writer, 2);

	if (tests_first)
		EMIT(program, LOAD(size, R1, R10, counter), IF_IMM(BPF_JGE, R1, turns, 0));
	writer->nesting++;
	add_block(writer);
	writer->nesting--;
	EMIT(program, LOAD(size, R1, R10, counter), ADD(R1, 1), STORE(size, R10, counter, R1));

	int32_t back = head - (int32_t)program->count - 1;

	if (tests_first) {
		EMIT(program, GOTO(back));
		program->insns[head + 1].off = program->count - head - 2;
	} else {
		EMIT(program, IF_IMM(BPF_JLT, R1, turns, back));
	}
}

static void
add_statements(struct writer *writer, int count)
{
	for (; count > 0; count--) {
		int32_t kind = pick(writer, 18);

		if (kind < 2 && writer->nesting < NESTING_MAX)
			add_loop(writer);
		else if (kind < 5)
			add_delay_line(writer);
		else if (kind < 8)
			change_cell(writer);
		else if (kind < 10)
			add_condition(writer, add_block);
		else if (kind < 13)
			add_condition(writer, look_up_any);
		else if (kind == 13)
			look_up_any(writer);
		else if (kind == 14)
			spill_pointer(writer);
		else if (kind == 15)
			overwrite_cells(writer);
		else if (kind == 16)
			use_held_value(writer);
		else
			use_pointer(writer);
	}
}

/* A loop leaves no cell to show what the slots hold. */
static void
fill_slots(struct writer *writer, enum pointer kind)
{
	make_pointer(writer, kind);
	if (pick(writer, 6) == 0)
		EMIT(writer->program, SET(R3, 0), STACK(R2, SLOTS(kind)), ALU(BPF_ADD, R2, R3),
		     STORE(BPF_DW, R2, 0, R1), ADD(R3, 8), IF_IMM(BPF_JLT, R3, 16, -6));
	else
		EMIT(writer->program, STORE(BPF_DW, R10, SLOTS(kind), R1),
		     STORE(BPF_DW, R10, SLOTS(kind) + 8, R1));
}

void
generate_cells(struct program *program, uint64_t seed)
{
	struct writer writer = {program, seed * UINT64_C(0x9e3779b97f4a7c15) | 1};

	program->count = 0;
	EMIT(program, MOVE(R6, R1), SET(R7, 0), SET(R9, 0), SET(R8, some_constant(&writer)));
	for (int word = 0; word < WORDS; word++) {
		struct place cell = any_place(&writer, word);

		writer.cells[word] = cell;
		EMIT(program, PUT(cell.size, R10, cell.offset, pick(&writer, VALUE_KEYS)));
	}
	for (int kind = 0; kind < POINTER_KINDS; kind++)
		fill_slots(&writer, kind);
	add_statements(&writer, pick(&writer, 2));
	add_loop(&writer);
	add_statements(&writer, 3);
	EMIT(program, CONTEXT(R1, R6, data), STORE(BPF_DW, R1, 0, R7), RETURN(XDP_PASS));
}
