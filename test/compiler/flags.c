/* SPDX-License-Identifier: BSD-3-Clause */

/* Random programs that set pointers on some paths only, and later ask a flag which they took. */

#include "compiler/generator.h"

#define ARMS_MAX 5
#define POINTERS 2
#define FLAG R9

/* r6 is the context. One pointer is r7, and the other lies on the stack. */
#define POINTER_SLOT (-8)

struct writer {
	struct program *program;
	uint64_t seed;
	int32_t arms;
	int32_t rooms[ARMS_MAX][POINTERS]; /* 0 where the arm has set none */
};

static int32_t
below(struct writer *writer, uint32_t limit)
{
	return generate_below(&writer->seed, limit);
}

/* Leaves it in r2, and returns its room. */
static int32_t
make_pointer(struct writer *writer)
{
	int32_t kind = below(writer, 8);
	int32_t room = 1 + below(writer, VALUE_SIZE);

	if (kind < 3) {
		EMIT(writer->program, SET(R2, kind == 0 ? room : 0));
		return 0;
	}
	if (kind == 3)
		EMIT(writer->program, VARIABLE(R2, MAP_GLOBALS, VALUE_SIZE - room));
	else
		EMIT(writer->program, CONTEXT(R2, R6, data), CONTEXT(R3, R6, data_end),
		     ADD(R2, kind == 4 ? 0 : FRAME_LENGTH - room), MOVE(R4, R2), ADD(R4, room),
		     IF(BPF_JLE, R4, R3, 2), RETURN(XDP_DROP));
	return room;
}

static void
land(struct program *program, uint32_t jump)
{
	program->insns[jump].off = program->count - jump - 1;
}

static void
add_arms(struct writer *writer)
{
	struct program *program = writer->program;
	uint32_t ends[ARMS_MAX] = {0};

	writer->arms = 2 + below(writer, ARMS_MAX - 1);
	EMIT(program, VARIABLE(R2, MAP_GLOBALS, 0), LOAD(BPF_B, R0, R2, 8 * below(writer, 8)),
	     ALU_IMM(BPF_MOD, R0, writer->arms));
	for (int32_t arm = 0; arm < writer->arms; arm++) {
		uint32_t skip = program->count;

		EMIT(program, IF_IMM(BPF_JNE, R0, arm, 0), SET(FLAG, arm));
		writer->rooms[arm][0] = make_pointer(writer);
		EMIT(program, MOVE(R7, R2));
		writer->rooms[arm][1] = make_pointer(writer);
		if (writer->rooms[arm][1] > 0 || below(writer, 4) > 0)
			EMIT(program, STORE(BPF_DW, R10, POINTER_SLOT, R2));
		ends[arm] = program->count;
		EMIT(program, GOTO(0));
		if (arm + 1 < writer->arms)
			land(program, skip);
	}
	for (int32_t arm = 0; arm < writer->arms; arm++)
		land(program, ends[arm]);
}

/* It reaches the last byte that an arm allows, and now and then one more or on another arm. */
static void
add_use(struct writer *writer)
{
	int32_t arm = below(writer, writer->arms);
	int32_t pointer = below(writer, POINTERS);
	int32_t room = writer->rooms[arm][pointer];
	int32_t slip = below(writer, 24);

	if (room == 0 && slip != 0)
		return;
	EMIT(writer->program, IF_IMM(slip == 1 ? BPF_JGT : BPF_JNE, FLAG, arm, 4),
	     pointer == 0 ? (struct bpf_insn)MOVE(R2, R7)
			  : (struct bpf_insn)LOAD(BPF_DW, R2, R10, POINTER_SLOT),
	     LOAD(BPF_B, R3, R2, room - (slip != 2)), ALU(BPF_ADD, R8, R3),
	     STORE(BPF_B, R2, room - 1, R8));
}

static void
add_statement(struct writer *writer)
{
	switch (below(writer, 24)) {
	case 0:
		EMIT(writer->program, ALU_IMM(BPF_XOR, FLAG, 1));
		break;
	case 1:
		EMIT(writer->program, MOVE(R1, R6), SET(R2, -4), HELPER(xdp_adjust_tail));
		break;
	case 2:
		add_arms(writer);
		break;
	case 3:
		EMIT(writer->program, IF_IMM(BPF_JEQ, R7, 0, 1), ADD(R8, 1));
		break;
	default:
		add_use(writer);
	}
}

void
generate_vouching(struct program *program, uint64_t seed)
{
	struct writer writer = {program, seed * UINT64_C(0x9e3779b97f4a7c15) | 1};

	program->count = 0;
	EMIT(program, MOVE(R6, R1), SET(R8, 0));
	add_arms(&writer);
	for (int block = 0; block < 3; block++) {
		EMIT(program, PUT(BPF_DW, R10, -16, 3));

		int32_t head = program->count;

		for (int count = 1 + below(&writer, 3); count > 0; count--)
			add_statement(&writer);
		if (below(&writer, 3) > 0)
			continue;
		EMIT(program, LOAD(BPF_DW, R2, R10, -16), ADD(R2, -1), STORE(BPF_DW, R10, -16, R2));

		int16_t back = head - (int32_t)program->count - 1;

		EMIT(program, IF_IMM(BPF_JSGT, R2, 0, back));
	}
	EMIT(program, MOVE(R0, R8), EXIT);
}
