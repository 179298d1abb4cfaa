/* SPDX-License-Identifier: BSD-3-Clause */

/* What the optimiser knows of the registers and of the vm_state, over all paths to one place. */

#ifndef XDP_LOWER_KNOWN_H
#define XDP_LOWER_KNOWN_H

#include "xdp/compiler/verify/number.h"

/*
 * The value `name` plus `offset`, in 64 bits that wrap. Name 0 is the number 0. Any other stands
 * for one value as long as no backward jump is taken, so nothing is known at a loop's head.
 */
struct term {
	uint32_t name;
	uint32_t since; /* the instruction that put it into its register */
	uint64_t offset;
	struct number range; /* of the sum */
};

/* Bytes of the vm_state that hold the lower part of a term. */
struct word {
	int32_t offset;
	uint32_t size; /* 0 for none */
	struct term term;
};

#define KNOWN_WORDS 12

struct known {
	struct term regs[R10 + 1];
	struct word words[KNOWN_WORDS]; /* the latest first */
};

#define EXPRESSIONS 509

/* Gives names. An operation on the same terms gets the same name, unless that has been evicted. */
struct namer {
	uint32_t last_name;
	struct expression {
		uint64_t key[4];
		uint32_t name;
	} expressions[EXPRESSIONS];
};

static inline bool
terms_equal(const struct term *a, const struct term *b)
{
	return a->name == b->name && a->offset == b->offset;
}

void known_clear(struct known *known, struct namer *namer);

/* Keeps what `other` agrees with. */
void known_meet(struct known *known, const struct known *other, struct namer *namer);

/* What a load or arithmetic gives, or a constant. */
struct term known_result(const struct known *known, const struct insn *insn, struct namer *namer);

/* The word that an access reaches, or NULL. */
const struct word *known_word(const struct known *known, const struct insn *access);

/* Anything but a jump. `result` is that of a pure instruction. */
void known_apply(struct known *known, const struct insn *insn, const struct term *result,
		 struct namer *namer);

/* Returns false if the comparison cannot give `outcome`. */
bool known_assume(struct known *known, const struct insn *comparison, bool outcome);

#endif
