/* SPDX-License-Identifier: BSD-3-Clause */

/* Random programs that move indexes and pointers about near the frame's ends, often too far. */

#include "compiler/generator.h"

#define STATEMENTS 14

/* r6 is the context, r7 and r8 are indexes, and r9 is a packet pointer. */
struct writer {
	struct program *program;
	uint64_t seed;
	uint32_t starts[STATEMENTS + 1];
	uint32_t jumps[STATEMENTS];
	int jump_count;
};

static int32_t
below(struct writer *writer, uint32_t limit)
{
	return generate_below(&writer->seed, limit);
}

static int32_t
small(struct writer *writer)
{
	return below(writer, 8) - 2;
}

static int32_t
near_an_end(struct writer *writer)
{
	return below(writer, 4) == 0 ? small(writer) : FRAME_LENGTH - below(writer, 12);
}

static void
set_index(struct writer *writer, uint8_t index)
{
	int32_t start = near_an_end(writer);

	if (below(writer, 4) == 0)
		EMIT(writer->program, SET(index, start));
	else
		EMIT(writer->program, VARIABLE(R2, MAP_GLOBALS, 0),
		     LOAD(BPF_B, index, R2, 8 * below(writer, 8)), ALU_IMM(BPF_AND, index, 15),
		     ADD(index, start - 8));
}

static void
change_index(struct writer *writer, uint8_t index)
{
	uint8_t width = below(writer, 2) ? BPF_ALU : BPF_ALU64;
	uint8_t size = below(writer, 2) ? BPF_W : BPF_DW;
	uint8_t other = R7 + R8 - index;

	switch (below(writer, 8)) {
	case 0:
		set_index(writer, index);
		break;
	case 1:
		EMIT(writer->program, RAW(width | BPF_MOV | BPF_X, index, other, 0, 0));
		break;
	case 2:
		EMIT(writer->program, STORE(size, R10, -8, index));
		break;
	case 3:
		EMIT(writer->program, LOAD(size, index, R10, -8));
		break;
	case 4:
		EMIT(writer->program, RAW(width | BPF_SUB, index, 0, 0, small(writer)));
		break;
	default:
		EMIT(writer->program, RAW(width | BPF_ADD, index, 0, 0, small(writer)));
	}
}

/* Leaves a packet pointer in r2. */
static void
make_pointer(struct writer *writer, uint8_t index)
{
	struct program *program = writer->program;
	int32_t form = below(writer, 8);

	if (form < 2)
		EMIT(program, MOVE(R2, R9));
	else if (form == 2)
		EMIT(program, CONTEXT(R2, R6, data), ADD(R2, near_an_end(writer)));
	else if (form == 3)
		EMIT(program, CONTEXT(R2, R6, data_meta), ALU(BPF_ADD, R2, index));
	else if (form == 4)
		EMIT(program, CONTEXT(R3, R6, data), MOVE(R2, index), ALU(BPF_ADD, R2, R3));
	else
		EMIT(program, CONTEXT(R2, R6, data), ADD(R2, below(writer, 3)),
		     ALU(BPF_ADD, R2, index));
	EMIT(program, ADD(R2, small(writer)));
}

/* Its target is set once all statements are there. */
static void
add_jump(struct writer *writer, struct bpf_insn jump)
{
	writer->jumps[writer->jump_count++] = writer->program->count;
	program_append(writer->program, &jump, 1);
}

static void
compare_pointer(struct writer *writer, uint8_t index)
{
	static const uint8_t orders[] = {BPF_JGT, BPF_JGE, BPF_JLT, BPF_JLE};
	int32_t order = below(writer, 4);
	bool swapped = (order >= 2) != (below(writer, 4) == 0);

	make_pointer(writer, index);
	if (below(writer, 6) == 0)
		EMIT(writer->program, MOVE(R3, R9));
	else
		EMIT(writer->program, CONTEXT(R3, R6, data_end));
	add_jump(writer,
		 (struct bpf_insn)IF(orders[order], swapped ? R3 : R2, swapped ? R2 : R3, 0));
}

/* The tail only shrinks, since the bytes behind the frame are canaries. */
static void
move_frame(struct writer *writer)
{
	static const int32_t helpers[] = {BPF_FUNC_xdp_adjust_tail, BPF_FUNC_xdp_adjust_head,
					  BPF_FUNC_xdp_adjust_meta};
	int32_t which = below(writer, 3);

	EMIT(writer->program, MOVE(R1, R6), SET(R2, which == 1 ? small(writer) : -4),
	     RAW(OP_CALL, 0, 0, 0, helpers[which]), CONTEXT(R9, R6, data),
	     STORE(BPF_DW, R10, -16, R9));
}

static void
add_statement(struct writer *writer)
{
	struct program *program = writer->program;
	uint8_t index = below(writer, 3) == 0 ? R8 : R7;
	int32_t kind = below(writer, 20);

	if (kind < 5) {
		change_index(writer, index);
	} else if (kind < 11) {
		compare_pointer(writer, index);
	} else if (kind < 14) {
		make_pointer(writer, index);
		EMIT(program, LOAD(BPF_B, R0, R2, small(writer) - 2));
	} else if (kind < 16) {
		make_pointer(writer, index);
		EMIT(program, MOVE(R9, R2));
	} else if (kind == 16) {
		EMIT(program, LOAD(BPF_DW, R2, R10, -16), STORE(BPF_DW, R10, -16, R9),
		     MOVE(R9, R2));
	} else if (kind == 17) {
		move_frame(writer);
	} else {
		struct bpf_insn jump = generate_comparison(&writer->seed, index, R7 + R8 - index);

		if (BPF_SRC(jump.code) == BPF_K)
			jump.imm = near_an_end(writer);
		add_jump(writer, jump);
	}
}

void
generate_indexing(struct program *program, uint64_t seed)
{
	struct writer writer = {program, seed * UINT64_C(0x9e3779b97f4a7c15) | 1};

	program->count = 0;
	EMIT(program, MOVE(R6, R1), CONTEXT(R9, R6, data), STORE(BPF_DW, R10, -16, R9));
	set_index(&writer, R7);
	set_index(&writer, R8);
	for (int i = 0; i < STATEMENTS; i++) {
		writer.starts[i] = program->count;
		add_statement(&writer);
	}
	writer.starts[STATEMENTS] = program->count;
	EMIT(program, RETURN(XDP_PASS));
	for (int i = 0; i < writer.jump_count; i++) {
		int32_t target = below(&writer, 2) ? STATEMENTS : below(&writer, STATEMENTS);

		program->insns[writer.jumps[i]].off = writer.starts[target] - writer.jumps[i] - 1;
	}
}
