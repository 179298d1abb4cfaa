/* SPDX-License-Identifier: BSD-3-Clause */

/* What arithmetic and comparisons mean, written apart from the compiler. */

#ifndef TEST_MEANING_H
#define TEST_MEANING_H

#include <linux/bpf.h>
#include <stdbool.h>
#include <stdint.h>

int64_t reference_sign_extend(uint64_t value, int bits);
uint64_t reference_arithmetic(const struct bpf_insn *insn, uint64_t dst, uint64_t src);
bool reference_comparison(uint8_t code, uint64_t dst, uint64_t src);

#endif
