/* SPDX-License-Identifier: BSD-3-Clause */

/* Turns any bytes into a program that stands a fair chance with the verifier. */

#ifndef TEST_FUZZ_INSTRUCTIONS_H
#define TEST_FUZZ_INSTRUCTIONS_H

#include <linux/bpf.h>
#include <stddef.h>
#include <stdint.h>

#define FUZZ_INSNS_MAX 1024
#define FUZZ_VALUE_SIZE 48
#define FUZZ_ENTRIES 4
#define FUZZ_KFUNCS 6

enum fuzz_map {
	FUZZ_VARIABLES,
	FUZZ_CONSTANTS,
	FUZZ_ARRAY,
	FUZZ_HASH,
	FUZZ_OUTER,
	FUZZ_RING,
	FUZZ_PROGRAMS,
	FUZZ_MAPS,
};

extern const char *const fuzz_kfuncs[FUZZ_KFUNCS];

/* Returns the number of instructions. */
uint32_t fuzz_instructions(const uint8_t *data, size_t size, struct bpf_insn insns[FUZZ_INSNS_MAX]);

#endif
