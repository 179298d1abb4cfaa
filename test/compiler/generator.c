/* SPDX-License-Identifier: BSD-3-Clause */

#include "compiler/generator.h"

#include <rte_common.h>

#define FUNCTIONS 2
#define NESTING_MAX 4
#define CALLS_MAX 64

/* Each function's stack. */
#define KEY_SLOT (-4)
#define CONTEXT_SLOT (-16)
#define POINTER_SLOT (-24)
#define DATA_START (-32 - VALUE_SIZE)

/* A pointer reaches half a value from an offset of up to half a value. */
#define SPAN (VALUE_SIZE / 2)

struct generator {
	struct program *program;
	uint64_t seed;
	bool for_kernel;
	bool tail_calls;
	int statements;
	int function;
	uint32_t calls[CALLS_MAX];
	int call_count;
};

/* What the enclosing statements hold. All other registers are numbers, free to change. */
struct scope {
	int nesting;
	registers_t reserved;
	uint8_t pointer; /* R10 for the data on the stack */
	int16_t offset;	 /* from the pointer to its span */
	bool writable;
	bool atomic;
};

static void add_block(struct generator *generator, struct scope scope);

static uint32_t
below(uint64_t *seed, uint32_t limit)
{
	return (test_random(seed) >> 32) % limit;
}

#define PICK(seed, ...)                                                                            \
	((const int[]){__VA_ARGS__})[below(seed, sizeof((const int[]){__VA_ARGS__}) / sizeof(int))]

static struct bpf_insn
with_operand(uint64_t *seed, uint8_t code, uint8_t dst, uint8_t src)
{
	if (below(seed, 2))
		return (struct bpf_insn)RAW(code | BPF_X, dst, src, 0, 0);
	return (struct bpf_insn)RAW(code, dst, 0, 0, edgy_value(seed));
}

struct bpf_insn
generate_arithmetic(uint64_t *seed, uint8_t dst, uint8_t src)
{
	bool wide = below(seed, 2);
	uint8_t op = below(seed, 14) << 4;
	struct bpf_insn insn = with_operand(seed, op | (wide ? BPF_ALU64 : BPF_ALU), dst, src);
	bool has_source = BPF_SRC(insn.code) == BPF_X;

	if (op == BPF_NEG || (op == BPF_END && wide))
		insn.code &= ~BPF_X;
	if (op == BPF_NEG || op == BPF_END) {
		insn.src_reg = 0;
		insn.imm = op == BPF_END ? PICK(seed, 16, 32, 64) : 0;
	} else if (op == BPF_DIV || op == BPF_MOD) {
		insn.off = below(seed, 3) == 0;
		insn.imm += !has_source && insn.imm == 0;
	} else if (op == BPF_LSH || op == BPF_RSH || op == BPF_ARSH) {
		insn.imm &= wide ? 63 : 31;
	} else if (op == BPF_MOV && has_source) {
		insn.off = PICK(seed, 0, 0, 0, 8, 16, wide ? 32 : 0);
	}
	return insn;
}

struct bpf_insn
generate_comparison(uint64_t *seed, uint8_t dst, uint8_t src)
{
	uint8_t op = PICK(seed, BPF_JEQ, BPF_JNE, BPF_JSET, BPF_JGT, BPF_JGE, BPF_JLT, BPF_JLE,
			  BPF_JSGT, BPF_JSGE, BPF_JSLT, BPF_JSLE);

	return with_operand(seed, op | PICK(seed, BPF_JMP, BPF_JMP32), dst, src);
}

static uint8_t
free_register(struct generator *generator, registers_t reserved)
{
	uint8_t reg;

	do
		reg = below(&generator->seed, REGISTER_COUNT);
	while (reserved & REGISTER(reg));
	return reg;
}

/* Returns its index, for land(). */
static uint32_t
add_jump(struct generator *generator, struct bpf_insn jump)
{
	program_append(generator->program, &jump, 1);
	return generator->program->count - 1;
}

static void
land(struct generator *generator, uint32_t jump)
{
	generator->program->insns[jump].off = generator->program->count - jump - 1;
}

static uint32_t
add_random_jump(struct generator *generator, registers_t reserved)
{
	uint8_t dst = free_register(generator, reserved);

	return add_jump(generator, generate_comparison(&generator->seed, dst,
						       free_register(generator, reserved)));
}

static void
add_number(struct generator *generator, uint8_t reg)
{
	uint64_t value = edgy_value(&generator->seed);
	int16_t slot = DATA_START + 8 * below(&generator->seed, VALUE_SIZE / 8);

	if (below(&generator->seed, 4) == 0)
		EMIT(generator->program, SET64(reg, value));
	else
		EMIT(generator->program, LOAD(BPF_DW, reg, R10, slot));
}

static void
add_access(struct generator *generator, struct scope scope)
{
	uint64_t *seed = &generator->seed;
	uint8_t size = PICK(seed, BPF_B, BPF_H, BPF_W, BPF_DW);
	uint32_t bytes = insn_access_size(size);
	int16_t off = scope.offset + below(seed, SPAN / bytes) * bytes;
	uint8_t reg = free_register(generator, scope.reserved);
	int kind = below(seed, scope.writable ? 6 : 3);
	int32_t atomic = PICK(seed, BPF_ADD, BPF_AND, BPF_OR, BPF_XOR, BPF_XCHG, BPF_CMPXCHG);
	int32_t immediate = edgy_value(seed);

	atomic |= PICK(seed, 0, BPF_FETCH);
	if (kind == 0 && size != BPF_DW)
		EMIT(generator->program,
		     RAW(BPF_LDX | BPF_MEMSX | size, reg, scope.pointer, off, 0));
	else if (kind < 3)
		EMIT(generator->program, LOAD(size, reg, scope.pointer, off));
	else if (kind == 3)
		EMIT(generator->program, PUT(size, scope.pointer, off, immediate));
	else if (kind == 4 && scope.atomic && bytes >= 4 && !(scope.reserved & REGISTER(R0)))
		EMIT(generator->program, ATOMIC(size, atomic, scope.pointer, off, reg));
	else
		EMIT(generator->program, STORE(size, scope.pointer, off, reg));
}

/* Within the scope's span, or between that and the data on the stack. */
static void
add_bytes(struct generator *generator, struct scope scope)
{
	struct byte_places places = {{scope.pointer, scope.offset}, {R10, DATA_START}, SPAN};
	uint32_t direction = scope.writable ? below(&generator->seed, 4) : 0;

	for (size_t i = 0; i < RTE_DIM(places.spare); i++) {
		places.spare[i] = free_register(generator, scope.reserved);
		scope.reserved |= REGISTER(places.spare[i]);
	}
	if (direction == 1)
		RTE_SWAP(places.from, places.to);
	else if (direction > 1)
		places.to = places.from;
	generate_bytes(generator->program, &generator->seed, &places);
}

/* A flag that one comparison sets and the next one tests. */
static void
add_flag(struct generator *generator, struct scope scope)
{
	uint64_t *seed = &generator->seed;
	uint8_t flag = free_register(generator, scope.reserved);

	EMIT(generator->program, SET(flag, below(seed, 3)));

	uint32_t skip = add_random_jump(generator, scope.reserved);

	EMIT(generator->program, SET(flag, below(seed, 3)));
	land(generator, skip);
	if (below(seed, 2))
		EMIT(generator->program,
		     generate_arithmetic(seed, free_register(generator, scope.reserved), flag));
	skip = add_jump(generator,
			(struct bpf_insn)IF_IMM(PICK(seed, BPF_JEQ, BPF_JNE, BPF_JGT), flag, 1, 0));
	add_block(generator, scope);
	land(generator, skip);
	if (below(seed, 4) > 0)
		add_number(generator, flag);
}

static void
add_choice(struct generator *generator, struct scope scope)
{
	uint32_t skip = add_random_jump(generator, scope.reserved);

	add_block(generator, scope);
	if (below(&generator->seed, 2)) {
		uint32_t skip_other = add_jump(generator, (struct bpf_insn)GOTO(0));

		land(generator, skip);
		add_block(generator, scope);
		skip = skip_other;
	}
	land(generator, skip);
}

/* Sums with a loop's counter, a test of it, and an access that moves with it. */
static void
add_step(struct generator *generator, struct scope scope, uint8_t counter)
{
	uint64_t *seed = &generator->seed;
	uint8_t sum = free_register(generator, scope.reserved);
	uint8_t other = free_register(generator, scope.reserved | REGISTER(sum));
	struct bpf_insn test = generate_comparison(seed, sum, other);
	int32_t step = below(seed, 24) - 8;
	int32_t bias = PICK(seed, 0, 48, 48);

	if (BPF_SRC(test.code) == BPF_K)
		test.imm = step + bias + below(seed, 6) - 3;
	test.off = 1;
	/* From a negative number to a small one, which is dead once it is tested. */
	EMIT(generator->program, MOVE(sum, counter), ALU_IMM(BPF_MUL, sum, PICK(seed, 1, -1, -1)),
	     ADD(sum, step + bias), test, ALU(BPF_XOR, other, counter));
	if (scope.nesting > 0 || generator->for_kernel)
		EMIT(generator->program, STACK(sum, DATA_START + step), ALU(BPF_ADD, sum, counter),
		     LOAD(BPF_B, sum, sum, 8 - step), ALU(BPF_ADD, other, sum));
	else
		EMIT(generator->program, MOVE(sum, other), ALU(BPF_ADD, sum, counter),
		     ADD(sum, step));
}

static void
add_loop(struct generator *generator, struct scope scope)
{
	uint8_t counter = free_register(generator, scope.reserved);
	int32_t turns =
		1 + below(&generator->seed, generator->for_kernel || scope.nesting > 0 ? 4 : 40);
	uint8_t op = PICK(&generator->seed, BPF_JNE, BPF_JLT, BPF_JSLT);
	uint8_t class = PICK(&generator->seed, BPF_JMP, BPF_JMP32);

	scope.reserved |= REGISTER(counter);
	EMIT(generator->program, SET(counter, 0));

	int32_t head = generator->program->count;

	add_block(generator, scope);
	if (below(&generator->seed, 2))
		add_step(generator, scope, counter);
	EMIT(generator->program,
	     RAW(PICK(&generator->seed, BPF_ALU, BPF_ALU64) | BPF_ADD, counter, 0, 0, 1));

	int16_t back = head - generator->program->count - 1;

	EMIT(generator->program, RAW(class | op, counter, 0, back, turns));
}

/* Leaves a multiple of 8, up to SPAN, in `reg`. */
static void
add_index(struct generator *generator, uint8_t reg)
{
	switch (below(&generator->seed, 4)) {
	case 0:
		EMIT(generator->program, SET(reg, 8));
		break;
	case 1:
		EMIT(generator->program, ALU_IMM(BPF_AND, reg, SPAN - 8));
		break;
	case 2:
		EMIT(generator->program, IF_IMM(BPF_JLE, reg, SPAN / 8, 1), SET(reg, 1),
		     ALU_IMM(BPF_LSH, reg, 3));
		break;
	default:
		EMIT(generator->program, ALU32(BPF_MOV, reg, reg),
		     RAW(BPF_JMP32 | BPF_JSGT, reg, 0, 1, SPAN / 8),
		     RAW(BPF_JMP32 | BPF_JSGE, reg, 0, 1, 0), SET(reg, 2),
		     ALU_IMM(BPF_MUL, reg, 8));
	}
}

/* Points scope->pointer at a value's worth of bytes, or jumps. Returns that jump, or 0. */
static uint32_t
add_base(struct generator *generator, struct scope *scope, uint8_t spare, int kind)
{
	struct program *program = generator->program;
	uint8_t pointer = scope->pointer;
	int map = PICK(&generator->seed, MAP_ARRAY, MAP_HASH);

	if (kind == 0) {
		EMIT(program, STACK(pointer, DATA_START));
	} else if (kind == 1) {
		scope->atomic = false;
		EMIT(program, LOAD(BPF_DW, pointer, R10, CONTEXT_SLOT),
		     CONTEXT(pointer, pointer, data));
		EMIT(program, ALU_IMM(BPF_AND, spare, 0xf8), ALU(BPF_ADD, pointer, spare),
		     ADD(pointer, VALUE_SIZE));
		EMIT(program, LOAD(BPF_DW, spare, R10, CONTEXT_SLOT),
		     CONTEXT(spare, spare, data_end));

		uint32_t miss = add_jump(generator,
					 below(&generator->seed, 2)
						 ? (struct bpf_insn)IF(BPF_JGT, pointer, spare, 0)
						 : (struct bpf_insn)IF(BPF_JLT, spare, pointer, 0));

		EMIT(program, ADD(pointer, -VALUE_SIZE));
		return miss;
	} else if (kind == 2 || (scope->reserved & REGISTERS_SCRATCH)) {
		map = PICK(&generator->seed, MAP_GLOBALS, MAP_CONSTANTS);
		scope->writable &= map == MAP_GLOBALS;
		EMIT(program, VARIABLE(pointer, map, 0));
	} else {
		EMIT(program, ALU_IMM(BPF_MOD, spare, VALUE_KEYS + 1),
		     STORE(BPF_W, R10, KEY_SLOT, spare));
		EMIT(program, STACK(R2, KEY_SLOT), MAP(R1, map), HELPER(map_lookup_elem),
		     MOVE(pointer, R0));
		for (uint8_t reg = R0; reg <= R5; reg++)
			if (reg != pointer)
				add_number(generator, reg);
		return add_jump(generator, (struct bpf_insn)IF_IMM(BPF_JEQ, pointer, 0, 0));
	}
	return 0;
}

static void
add_pointer_scope(struct generator *generator, struct scope scope)
{
	struct program *program = generator->program;
	uint64_t *seed = &generator->seed;
	uint8_t pointer = free_register(generator, scope.reserved);
	uint8_t spare = free_register(generator, scope.reserved | REGISTER(pointer));
	uint32_t kinds = generator->for_kernel ? 2 : 4;
	uint32_t misses[2] = {0};

	scope.pointer = pointer;
	scope.writable = scope.atomic = true;
	scope.offset = PICK(seed, 0, 0, 0, -16);
	misses[0] = add_base(generator, &scope, spare, below(seed, kinds));
	add_number(generator, spare);
	/* A pointer of one kind on some paths, and of another on the rest. */
	if (below(seed, 4) == 0) {
		uint32_t keep = add_random_jump(generator, scope.reserved | REGISTER(pointer));

		misses[1] = add_base(generator, &scope, spare, below(seed, kinds));
		add_number(generator, spare);
		land(generator, keep);
	}
	add_index(generator, spare);
	EMIT(program, ALU(BPF_ADD, pointer, spare), ADD(pointer, -scope.offset));
	if (below(seed, 4) == 0)
		EMIT(program, STORE(BPF_DW, R10, POINTER_SLOT, pointer),
		     LOAD(BPF_DW, pointer, R10, POINTER_SLOT));
	scope.reserved |= REGISTER(pointer);
	if (below(seed, 3) == 0)
		add_bytes(generator, scope);
	add_access(generator, scope);
	add_block(generator, scope);
	for (int i = 0; i < 2; i++)
		if (misses[i] != 0)
			land(generator, misses[i]);
	add_number(generator, pointer);
	add_number(generator, spare);
}

/* Walks the frame by an index that the turn before has compared, as compilers arrange it. */
static void
add_scan(struct generator *generator, struct scope scope)
{
	uint8_t reg[5];

	for (size_t i = 0; i < RTE_DIM(reg); i++) {
		reg[i] = free_register(generator, scope.reserved);
		scope.reserved |= REGISTER(reg[i]);
	}

	uint8_t data = reg[0], end = reg[1], index = reg[2], at = reg[3], sum = reg[4];
	int32_t stride = 1 + below(&generator->seed, 8);

	EMIT(generator->program, LOAD(BPF_DW, end, R10, CONTEXT_SLOT), CONTEXT(data, end, data),
	     CONTEXT(end, end, data_end));
	EMIT(generator->program, SET(index, 0), MOVE(at, data), ADD(at, 4),
	     IF(BPF_JGT, at, end, 9));
	EMIT(generator->program, MOVE(at, data), ALU(BPF_ADD, at, index), LOAD(BPF_W, at, at, 0),
	     ALU(BPF_ADD, sum, at));
	EMIT(generator->program, MOVE(at, data), ALU(BPF_ADD, at, index), ADD(index, stride),
	     ADD(at, stride + 4), IF(BPF_JLE, at, end, -9));
	add_number(generator, data);
	add_number(generator, end);
	add_number(generator, at);
}

static void
add_call(struct generator *generator)
{
	struct program *program = generator->program;
	int kind = below(&generator->seed, 4);

	EMIT(program, LOAD(BPF_DW, R1, R10, CONTEXT_SLOT));
	if (kind == 0 && generator->function < FUNCTIONS && generator->call_count < CALLS_MAX) {
		generator->calls[generator->call_count++] = program->count;
		EMIT(program, CALL(generator->function + 1));
	} else if (kind == 1) {
		EMIT(program, ALU_IMM(BPF_AND, R2, 8), HELPER(xdp_adjust_head));
	} else {
		EMIT(program, ALU_IMM(BPF_AND, R2, 0xff), STACK(R3, DATA_START),
		     ALU_IMM(BPF_AND, R4, SPAN - 1), ADD(R4, 1));
		EMIT(program, RAW(OP_CALL, 0, 0, 0,
				  kind == 2 ? BPF_FUNC_xdp_load_bytes : BPF_FUNC_xdp_store_bytes));
	}
	for (uint8_t reg = R1; reg <= R5; reg++)
		add_number(generator, reg);
}

static void
add_tail_call(struct generator *generator)
{
	add_number(generator, R3);
	if (below(&generator->seed, 3) == 0)
		EMIT(generator->program, ALU_IMM(BPF_MOD, R3, CALLER_KEYS));
	else
		EMIT(generator->program, SET(R3, below(&generator->seed, CALLER_KEYS)));
	EMIT(generator->program, LOAD(BPF_DW, R1, R10, CONTEXT_SLOT), MAP(R2, MAP_PROGRAMS),
	     HELPER(tail_call));
	for (uint8_t reg = R0; reg <= R5; reg++)
		add_number(generator, reg);
}

static void
add_statement(struct generator *generator, struct scope scope)
{
	uint32_t kind = below(&generator->seed, scope.nesting < NESTING_MAX ? 25 : 16);
	uint8_t dst = free_register(generator, scope.reserved);

	generator->statements--;
	if (kind < 2 && generator->tail_calls && scope.reserved == 0)
		add_tail_call(generator);
	else if (kind < 9)
		EMIT(generator->program,
		     generate_arithmetic(&generator->seed, dst,
					 free_register(generator, scope.reserved)));
	else if (kind == 9)
		add_bytes(generator, scope);
	else if (kind < 13)
		add_access(generator, scope);
	else if (kind == 13 && scope.reserved == 0)
		add_call(generator);
	else if (kind == 14 && scope.nesting == 0 && !generator->for_kernel)
		add_scan(generator, scope);
	else if (kind < 16)
		add_number(generator, dst);
	else if (kind < 21)
		add_choice(generator, scope);
	else if (kind == 21)
		add_loop(generator, scope);
	else if (kind == 22)
		add_flag(generator, scope);
	else
		add_pointer_scope(generator, scope);
}

static void
add_block(struct generator *generator, struct scope scope)
{
	scope.nesting++;
	for (int count = 1 + below(&generator->seed, 4); count > 0; count--)
		add_statement(generator, scope);
}

static void
add_function(struct generator *generator, int statements)
{
	struct program *program = generator->program;
	struct scope scope = {
		.pointer = R10, .offset = DATA_START, .writable = true, .atomic = true};
	uint64_t observed =
		below(&generator->seed, 2) ? REGISTERS_ALL : test_random(&generator->seed) >> 32;

	EMIT(program, STORE(BPF_DW, R10, CONTEXT_SLOT, R1), CONTEXT(R6, R1, data),
	     CONTEXT(R7, R1, data_end));
	EMIT(program, MOVE(R8, R6), ADD(R8, VALUE_SIZE), IF(BPF_JLE, R8, R7, 2), RETURN(XDP_DROP));
	for (int16_t offset = 0; offset < VALUE_SIZE; offset += 8)
		EMIT(program, LOAD(BPF_DW, R0, R6, offset),
		     STORE(BPF_DW, R10, DATA_START + offset, R0));
	for (uint8_t reg = R0; reg < REGISTER_COUNT; reg++)
		if (generator->function == 0 || reg < R2 || reg > R5)
			add_number(generator, reg);
	for (generator->statements = statements; generator->statements > 0;)
		add_statement(generator, scope);

	/* The registers and the data go into the frame, and so into the comparison. */
	for (uint8_t reg = R1; reg < REGISTER_COUNT; reg++)
		if (observed & REGISTER(reg))
			EMIT(program, ALU_IMM(BPF_MUL, R0, 33), ALU(BPF_XOR, R0, reg));
	EMIT(program, MOVE(R6, R0), LOAD(BPF_DW, R1, R10, CONTEXT_SLOT),
	     STORE(BPF_DW, R10, DATA_START - 8, R0));
	EMIT(program, SET(R2, 16), STACK(R3, DATA_START - 8), SET(R4, VALUE_SIZE + 8),
	     HELPER(xdp_store_bytes));
	if (generator->tail_calls)
		add_tail_call(generator);
	EMIT(program, MOVE(R0, R6), EXIT);
}

static void
add_functions(struct generator generator, int statements)
{
	struct program *program = generator.program;
	uint32_t starts[FUNCTIONS + 1];

	program->count = 0;
	/* The kernel refuses a function that nobody calls. */
	for (int calls = -1; generator.function <= FUNCTIONS && generator.call_count > calls;
	     generator.function++) {
		calls = generator.call_count;
		starts[generator.function] = program->count;
		add_function(&generator, generator.function == 0 ? statements : 6);
		/* That of a function would park its callers where the world has canaries. */
		generator.tail_calls = false;
	}
	for (int i = 0; i < generator.call_count; i++) {
		struct bpf_insn *call = &program->insns[generator.calls[i]];

		call->imm = starts[call->imm] - generator.calls[i] - 1;
	}
}

void
generate_program(struct program *program, uint64_t seed, int statements, bool for_kernel)
{
	add_functions((struct generator){program, seed * 2 + 1, .for_kernel = for_kernel},
		      statements);
}

void
generate_caller(struct program *program, uint64_t seed, int statements)
{
	add_functions((struct generator){program, seed * 2 + 1, .tail_calls = true}, statements);
}
