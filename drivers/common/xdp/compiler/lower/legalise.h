/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * Legalising rewrites a verified program in the instructions that every engine of librte_bpf runs
 * correctly, and adds the checks that the verifier left. From here on r10 points to the vm_state.
 */

#ifndef XDP_LOWER_LEGALISE_H
#define XDP_LOWER_LEGALISE_H

#include "xdp/compiler/lower/lower.h"
#include "xdp/compiler/verify/verify.h"

struct legaliser {
	struct unit *unit;
	struct insns *out;   /* label i is instruction i of the verified program */
	struct insns faults; /* they go last, each under the label in its `target` */
	uint8_t *base_slots; /* for each call: 1 + its slot in vm_state.bases, or 0 */
	bool *restored;	     /* for each OP_SAVE */
	bool searches_long;  /* a check may go through many inner maps */

	/* Only for a witness, and for each instruction */
	uint8_t *choices;
	bool *is_target;

	/* The instruction at hand */
	uint32_t index;
	const struct insn *insn;
	const struct fact *fact;
	registers_t live_after;
	registers_t borrowed;
	registers_t put_aside;
};

void legalise_add(struct legaliser *legaliser, struct insn insn);
uint32_t legalise_label(struct legaliser *legaliser);

/* A label that ends the run: "the program REASON". */
uint32_t legalise_fault(struct legaliser *legaliser, const char *reason);

/* A register that the instruction does not use. Borrow before adding any branch that rejoins. */
uint8_t legalise_borrow(struct legaliser *legaliser);
void legalise_give_back(struct legaliser *legaliser);

/* Keeps registers in the vm_state over a call. */
void legalise_set_aside(struct legaliser *legaliser, registers_t registers);
void legalise_take_back(struct legaliser *legaliser, registers_t registers);

/* A register that holds the value of the program's `reg`, which may be r10. */
uint8_t legalise_readable(struct legaliser *legaliser, uint8_t reg);

/* Adds the instruction's result if the verifier knows it, and returns whether it did. */
bool legalise_known_result(struct legaliser *legaliser);

/* Adds a branch to the instruction's target, giving back the registers on both edges. */
void legalise_branch(struct legaliser *legaliser, struct insn branch);

/* Whether the second operand is a constant that fits an immediate of a `wide` instruction. */
bool legalise_immediate(const struct legaliser *legaliser, bool wide, int32_t *immediate);

void legalise_sum(struct legaliser *legaliser, uint8_t reg, uint8_t base, int32_t offset);
void legalise_sign_extend(struct legaliser *legaliser, uint8_t reg, int bits);
void legalise_multiply(struct legaliser *legaliser, uint8_t reg, uint64_t factor);

void legalise_native_call(struct legaliser *legaliser, xdp_helper_fn *function,
			  unsigned int argument_count, bool slow);

/* Tells the functions of checks.h which code is running. Overwrites `scratch`. */
void legalise_name_code(struct legaliser *legaliser, uint8_t scratch);

/*
 * These go around a call in the middle of an instruction. Only the register that the instruction
 * defines changes, and gets the result.
 */
void legalise_before_call(struct legaliser *legaliser);
void legalise_after_call(struct legaliser *legaliser);

/* Such a call of a function of checks.h, with (vm, argument). `fault` is NULL if it cannot fail. */
void legalise_call_aside(struct legaliser *legaliser, xdp_helper_fn *function, uint32_t argument,
			 const char *fault, bool slow);

/* Prepares the key of a call for being read. Overwrites r0 and r5, which no such call takes. */
void legalise_key(struct legaliser *legaliser);

void legalise_arithmetic(struct legaliser *legaliser);
void legalise_comparison(struct legaliser *legaliser);
void legalise_access(struct legaliser *legaliser);
void legalise_call(struct legaliser *legaliser);
void legalise_tail_call(struct legaliser *legaliser);

/* All of the instruction at hand: as a program has it, and as a witness does after its beginning.
 */
void legalise_plainly(struct legaliser *legaliser);
void legalise_witness_begin(struct legaliser *legaliser);
void legalise_as_witness(struct legaliser *legaliser);

#endif
