/* SPDX-License-Identifier: BSD-3-Clause */

/* Seeded random programs that are safe, end, and leave all their registers in the frame. */

#ifndef TEST_GENERATOR_H
#define TEST_GENERATOR_H

#include "compiler/program.h"

/* With `for_kernel` it uses no maps, and keeps to what the kernel's verifier can follow. */
void generate_program(struct program *program, uint64_t seed, int statements, bool for_kernel);

/* The same with tail calls, to the keys below CALLER_KEYS. The reference cannot run it. */
void generate_caller(struct program *program, uint64_t seed, int statements);
#define CALLER_KEYS 4

/* A short program of frame indexes, comparisons, loops and adjustments. It may be unsafe. */
void generate_indexing(struct program *program, uint64_t seed);

/* A short program whose flags vouch for its pointers, or seem to. It may be unsafe. */
void generate_vouching(struct program *program, uint64_t seed);

/* A short, safe program of loops, narrow stack cells, look-ups and spilled pointers. */
void generate_cells(struct program *program, uint64_t seed);

static inline int32_t
generate_below(uint64_t *seed, uint32_t limit)
{
	return (test_random(seed) >> 32) % limit;
}

/* Where generate_bytes() works: `span` bytes at each place, and three registers to overwrite. */
struct byte_places {
	struct {
		uint8_t base;
		int16_t offset;
	} from, to;
	int32_t span;
	uint8_t spare[3];
};

/* Puts a number together from bytes, takes one apart or copies some, as clang does or nearly. */
void generate_bytes(struct program *program, uint64_t *seed, const struct byte_places *places);

/* Any valid arithmetic instruction, or comparison, on these registers. */
struct bpf_insn generate_arithmetic(uint64_t *seed, uint8_t dst, uint8_t src);
struct bpf_insn generate_comparison(uint64_t *seed, uint8_t dst, uint8_t src);

#endif
