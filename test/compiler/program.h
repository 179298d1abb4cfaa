/* SPDX-License-Identifier: BSD-3-Clause */

/* Programs written as instructions, and a guarded world for them to run in. */

#ifndef TEST_PROGRAM_H
#define TEST_PROGRAM_H

#include "support/check.h"
#include "xdp/base/code.h"
#include "xdp/base/error.h"
#include "xdp/compiler/ir/insn.h"
#include "xdp/compiler/ir/source.h"

/* clang-format off */
#define RAW(code, dst, src, off, imm) {(code), (dst), (src), (off), (imm)}
#define ALU(op, dst, src)             RAW(BPF_ALU64 | (op) | BPF_X, dst, src, 0, 0)
#define ALU_IMM(op, dst, imm)         RAW(BPF_ALU64 | (op), dst, 0, 0, imm)
#define ALU32(op, dst, src)           RAW(BPF_ALU | (op) | BPF_X, dst, src, 0, 0)
#define MOVE(dst, src)                ALU(BPF_MOV, dst, src)
#define SET(dst, imm)                 ALU_IMM(BPF_MOV, dst, imm)
#define ADD(dst, imm)                 ALU_IMM(BPF_ADD, dst, imm)
#define LOAD(size, dst, base, off)    RAW(BPF_LDX | BPF_MEM | (size), dst, base, off, 0)
#define STORE(size, base, off, src)   RAW(BPF_STX | BPF_MEM | (size), base, src, off, 0)
#define PUT(size, base, off, imm)     RAW(BPF_ST | BPF_MEM | (size), base, 0, off, imm)
#define ATOMIC(size, op, base, off, src) RAW(BPF_STX | BPF_ATOMIC | (size), base, src, off, op)
#define IF(op, dst, src, skip)        RAW(BPF_JMP | (op) | BPF_X, dst, src, skip, 0)
#define IF_IMM(op, dst, imm, skip)    RAW(BPF_JMP | (op), dst, 0, skip, imm)
#define GOTO(skip)                    RAW(OP_JUMP, 0, 0, skip, 0)
#define MAY_GOTO(skip)                RAW(BPF_JMP | BPF_JCOND, 0, 0, skip, 0)
#define HELPER(name)                  RAW(OP_CALL, 0, 0, 0, BPF_FUNC_##name)
#define CALL(skip)                    RAW(OP_CALL, 0, BPF_PSEUDO_CALL, 0, skip)
#define EXIT                          RAW(OP_EXIT, 0, 0, 0, 0)
#define RETURN(verdict)               SET(R0, verdict), EXIT
#define WIDE(dst, kind, low, high)    RAW(OP_CONSTANT, dst, kind, 0, low), RAW(0, 0, 0, 0, high)
#define SET64(dst, value)             WIDE(dst, 0, (int32_t)(value), (int32_t)((uint64_t)(value) >> 32))
#define MAP(dst, map)                 WIDE(dst, BPF_PSEUDO_MAP_IDX, map, 0)
#define VARIABLE(dst, map, offset)    WIDE(dst, BPF_PSEUDO_MAP_IDX_VALUE, map, offset)
#define CONTEXT(dst, base, field)     LOAD(BPF_W, dst, base, offsetof(struct xdp_md, field))
#define STACK(dst, offset)            MOVE(dst, R10), ADD(dst, offset)
/* Six slots. */
#define LOOK_UP(map, key)             PUT(BPF_W, R10, -4, key), STACK(R2, -4), MAP(R1, map), HELPER(map_lookup_elem)

/* Expands to an array of instructions and their number. */
#define INSNS(...) (const struct bpf_insn[]){__VA_ARGS__}, sizeof((const struct bpf_insn[]){__VA_ARGS__}) / sizeof(struct bpf_insn)
/* clang-format on */

/* Keeps its context in r6, and passes the frame at its end. */
#define PROGRAM(...) INSNS(MOVE(R6, R1), __VA_ARGS__, RETURN(XDP_PASS))
/* A value that the verifier cannot know: the ifindex is 1. */
#define OPAQUE(reg, value) CONTEXT(reg, R6, ingress_ifindex), ALU_IMM(BPF_MUL, reg, value)
#define OR_RETURN(op, reg, imm) IF_IMM(op, reg, imm, 2), RETURN(XDP_DROP)
#define FOUND(map) LOOK_UP(map, 0), OR_RETURN(BPF_JNE, R0, 0)
/* Sets r9 to 4 and r7 to 20 bytes of the frame, or to 6 and r8 to `bytes`. The other is null. */
#define TWO_HEADERS(second, bytes)                                                                 \
	CONTEXT(R2, R6, data), CONTEXT(R3, R6, data_end), OPAQUE(R4, second), MOVE(R5, R2),        \
		IF_IMM(BPF_JNE, R4, 0, 8), ADD(R5, 20), IF(BPF_JLE, R5, R3, 2), RETURN(XDP_DROP),  \
		SET(R9, 4), MOVE(R7, R2), SET(R8, 0), GOTO(7), ADD(R5, bytes),                     \
		IF(BPF_JLE, R5, R3, 2), RETURN(XDP_DROP), SET(R9, 6), SET(R7, 0), MOVE(R8, R2)

#define PROGRAM_INSNS_MAX 40000

struct program {
	uint32_t count;
	struct bpf_insn insns[PROGRAM_INSNS_MAX];
};

void program_append(struct program *program, const struct bpf_insn *insns, size_t count);
#define EMIT(program, ...) program_append(program, INSNS(__VA_ARGS__))

void program_print(const struct program *program);

/* The array and the hash have the keys 0 to 3. The constants are the bytes 0, 1, 2, ... */
enum {
	MAP_ARRAY,
	MAP_HASH,
	MAP_GLOBALS,
	MAP_CONSTANTS,
	MAP_RING,
	MAP_PROGRAMS,
	MAP_COUNT
};
#define VALUE_SIZE 64
#define VALUE_KEYS 4
#define PROGRAM_KEYS 64
#define WRITABLE_VALUES (2 * VALUE_KEYS + 1)
#define FRAME_LENGTH 200

struct world {
	struct xdpmd_map *maps[MAP_COUNT];
	uint8_t *values[WRITABLE_VALUES];
	struct xdp_run *run;
	struct rte_mbuf mbuf;
	uint8_t buffer[XDP_HEADROOM + FRAME_LENGTH + 128];
};

extern struct world world;

void world_create_maps(struct xdpmd_map **maps, const struct xdp_map_attr *attrs, int count);

/* For cmocka's groups. */
int world_set_up(void **state);
int world_tear_down(void **state);

/* All that a run can change. */
struct outcome {
	uint32_t verdict;
	uint32_t faulted; /* a whole word, so that outcomes have no padding and compare as bytes */
	uint32_t start;
	uint32_t end;
	uint8_t buffer[sizeof(world.buffer)];
	uint8_t values[WRITABLE_VALUES][VALUE_SIZE];
};

/* Fills the frame and the maps with the seed's bytes, and all around them with canaries. */
void world_reset(uint64_t seed);

/* Fails the test if a canary has changed. */
void world_observe(struct outcome *outcome);

enum engine {
	ENGINE_JIT,
	ENGINE_INTERPRETER,
	ENGINE_CUT_PATHS,
	ENGINE_FAR_JUMPS,
	ENGINE_MERGED_PATHS,
	ENGINE_COUNT
};

struct xdp_source source_of(const struct bpf_insn *insns, size_t count, enum engine engine);
struct xdp_code *compile_insns(const struct bpf_insn *insns, size_t count, enum engine engine);

void run_code(const struct xdp_code *code, uint64_t seed, struct outcome *outcome);

/* A number from the environment. */
uint64_t setting(const char *name, uint64_t fallback);

/* How many random tests to run: XDPMD_ROUNDS times the usual count. */
uint64_t scaled(uint64_t count);

/* A value that is likely to be at some edge. */
uint64_t edgy_value(uint64_t *seed);

#endif
