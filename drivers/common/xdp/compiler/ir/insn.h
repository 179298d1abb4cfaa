/* SPDX-License-Identifier: BSD-3-Clause */

/* Instructions as the compiler's passes hold them: eBPF with wide fields and a few additions. */

#ifndef XDP_IR_INSN_H
#define XDP_IR_INSN_H

#include <linux/bpf.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "xdp/vm/rules.h"

/* Newer than some supported kernel headers. */
#ifndef BPF_MEMSX
#define BPF_MEMSX 0x80
#endif
#ifndef BPF_JCOND
#define BPF_JCOND 0xe0
#endif

enum {
	R0,
	R1,
	R2,
	R3,
	R4,
	R5,
	R6,
	R7,
	R8,
	R9,
	R10,
	REGISTER_COUNT = R10
};

/* Sets of r0 to r9. r10 is never written, so no set holds it. */
typedef uint16_t registers_t;
#define REGISTER(r) ((registers_t)((1U << (r)) & REGISTERS_ALL))
#define REGISTERS_ALL 0x3ff
#define REGISTERS_SCRATCH 0x03f
#define REGISTERS_ARGUMENTS(count) ((registers_t)(((1U << (count)) - 1) << R1))

enum opcode {
	OP_CONSTANT = BPF_LD | BPF_IMM | BPF_DW, /* in one instruction */
	OP_JUMP = BPF_JMP | BPF_JA,
	/* `imm` is a struct xdp_helper, or once legalised a function. `off` has the arguments. */
	OP_CALL = BPF_JMP | BPF_CALL,
	OP_EXIT = BPF_JMP | BPF_EXIT, /* at a stop, `imm` repeats the result */

	/* Before legalising */
	OP_MAP = 0x100,	    /* dst = the map `imm` */
	OP_MAP_VALUE,	    /* dst = the first value of the map `imm`, plus `off` */
	OP_CPU,		    /* dst = the CPU's number */
	OP_SAVE,	    /* hidden stack slot `off` = src; `imm` pairs it with its OP_RESTOREs */
	OP_RESTORE,	    /* dst = hidden stack slot `off` */
	OP_LEAVE,	    /* the function at `depth` has returned */
	OP_MAY_GOTO,	    /* branches once this call has passed such often enough */
	OP_START_TURNS,	    /* a call of a function that has an OP_MAY_GOTO begins */
	OP_FINAL_TAIL_CALL, /* if it succeeds, its verdict ends the run */
	OP_NESTED_TAIL_CALL, /* if it succeeds, it branches with its verdict in r0 */
	OP_REFUSE,	     /* `off` is an enum refusal */

	OP_FAULT, /* ends the run for the reason `imm` */

	/* After legalising */
	OP_TAIL_CALL, /* `imm` is the enum stop_kind; r0 is TAIL_CALL_FAILED or the verdict */
	/* Does nothing. A final tail call through the map `imm` follows, at the index `off` or -1.
	 */
	OP_LINK,
	OP_NOTHING, /* in place of one that the optimiser has taken out */
};

enum refusal {
	REFUSAL_REASON,		 /* `imm` is the text */
	REFUSAL_HELPER,		 /* `imm` is the name */
	REFUSAL_KERNEL_FUNCTION, /* the same */
	REFUSAL_UNKNOWN_HELPER,	 /* `imm` is the number */
};

struct insn {
	int64_t imm;
	int32_t off;
	uint32_t target; /* a label while a list is built, then an index */
	uint32_t origin; /* the instruction that it was made from */
	uint16_t code;
	uint8_t dst;
	uint8_t src;
	uint8_t depth;	 /* of the inlined function */
	uint8_t regions; /* that a legalised access or call may reach, or 0 for any */
	bool is_pointer; /* a hint: it loads the frame's address */
	bool is_small;	 /* a legalised comparison of an immediate with a number from 0 to INT32_MAX
			  */
	bool is_slow;	 /* a legalised call that may take long, so the clock is read after it */
};

/* A list being built. After a failure it takes further instructions, and insns_finish() fails. */
struct insns {
	struct insn *at;
	uint32_t count;
	uint32_t capacity;
	uint32_t *labels;
	uint32_t label_count;
	uint32_t label_capacity;
	bool failed;
};

void insns_add(struct insns *list, struct insn insn);

/* Returns the first of `count` new labels. */
uint32_t insns_new_labels(struct insns *list, uint32_t count);

/* The label stands for the next instruction added. */
void insns_place(struct insns *list, uint32_t label);

/* Turns labels into indexes. */
int insns_finish(struct insns *list);

/* Finishes `built` and, if that works, moves it into `list`. Frees it otherwise. */
int insns_replace(struct insns *list, struct insns *built);

void insns_free(struct insns *list);

registers_t insn_uses(const struct insn *insn);
registers_t insn_defines(const struct insn *insn);

/* Whether it does nothing but set its register. */
bool insn_is_pure(const struct insn *insn);

/* For a comparison of two registers, whose outcome stays the same. */
void insn_exchange_operands(struct insn *comparison);

/* The comparison that holds when `op` does not. BPF_JSET has none. */
uint8_t insn_opposite(uint8_t op);

static inline bool
insn_has_class(const struct insn *insn, uint8_t class)
{
	return insn->code < OP_MAP && BPF_CLASS(insn->code) == class;
}

static inline bool
insn_is_alu(const struct insn *insn)
{
	return insn_has_class(insn, BPF_ALU) || insn_has_class(insn, BPF_ALU64);
}

static inline bool
insn_is_store(const struct insn *insn)
{
	return insn_has_class(insn, BPF_ST) || insn_has_class(insn, BPF_STX);
}

static inline bool
insn_is_atomic(const struct insn *insn)
{
	return insn_has_class(insn, BPF_STX) && BPF_MODE(insn->code) == BPF_ATOMIC;
}

static inline bool
insn_is_access(const struct insn *insn)
{
	return insn_has_class(insn, BPF_LDX) || insn_is_store(insn);
}

/* The register that holds the address of an access. */
static inline uint8_t
insn_base(const struct insn *insn)
{
	return insn_is_store(insn) ? insn->dst : insn->src;
}

/* For a legalised call, or an access through another register than r10. */
static inline bool
insn_may_reach_stack(const struct insn *insn)
{
	return insn->regions == 0 || (insn->regions & REGION_STACK);
}

static inline bool
insn_is_comparison(const struct insn *insn)
{
	return (insn_has_class(insn, BPF_JMP) || insn_has_class(insn, BPF_JMP32)) &&
	       insn->code != OP_JUMP && insn->code != OP_CALL && insn->code != OP_EXIT;
}

static inline bool
insn_is_signed(uint8_t op)
{
	return op == BPF_JSGT || op == BPF_JSGE || op == BPF_JSLT || op == BPF_JSLE;
}

/* For arithmetic and comparisons: whether `src`, and not `imm`, is the second operand. */
static inline bool
insn_has_source(const struct insn *insn)
{
	return BPF_SRC(insn->code) == BPF_X &&
	       !(insn_is_alu(insn) && BPF_OP(insn->code) == BPF_END);
}

static inline bool
insn_has_target(const struct insn *insn)
{
	return insn->code == OP_JUMP || insn->code == OP_MAY_GOTO ||
	       insn->code == OP_NESTED_TAIL_CALL || insn_is_comparison(insn);
}

static inline bool
insn_falls_through(const struct insn *insn)
{
	return insn->code != OP_JUMP && insn->code != OP_EXIT && insn->code != OP_REFUSE &&
	       insn->code != OP_FAULT;
}

static inline void *
insn_object(const struct insn *insn)
{
	return (void *)(uintptr_t)insn->imm;
}

/* Constructors. `op` of arithmetic includes its class; `size` is BPF_B to BPF_DW. */

#define MOV32 (BPF_ALU | BPF_MOV)
#define MOV64 (BPF_ALU64 | BPF_MOV)

static inline struct insn
insn_from_bpf(const struct bpf_insn *raw)
{
	return (struct insn){.code = raw->code,
			     .dst = raw->dst_reg,
			     .src = raw->src_reg,
			     .off = raw->off,
			     .imm = raw->imm};
}

static inline struct insn
insn_alu(uint8_t op, uint8_t dst, uint8_t src)
{
	return (struct insn){.code = op | BPF_X, .dst = dst, .src = src};
}

static inline struct insn
insn_alu_imm(uint8_t op, uint8_t dst, int32_t imm)
{
	return (struct insn){.code = op, .dst = dst, .imm = imm};
}

static inline struct insn
insn_swap(uint8_t dst, int32_t bits)
{
	return insn_alu_imm(BPF_ALU | BPF_END | BPF_TO_BE, dst, bits);
}

static inline struct insn
insn_constant(uint8_t dst, int64_t value)
{
	return (struct insn){.code = OP_CONSTANT, .dst = dst, .imm = value};
}

static inline struct insn
insn_load(uint8_t size, uint8_t dst, uint8_t base, int32_t off)
{
	return (struct insn){.code = BPF_LDX | BPF_MEM | size, .dst = dst, .src = base, .off = off};
}

static inline struct insn
insn_store(uint8_t size, uint8_t base, int32_t off, uint8_t src)
{
	return (struct insn){.code = BPF_STX | BPF_MEM | size, .dst = base, .src = src, .off = off};
}

static inline struct insn
insn_store_imm(uint8_t size, uint8_t base, int32_t off, int32_t imm)
{
	return (struct insn){.code = BPF_ST | BPF_MEM | size, .dst = base, .off = off, .imm = imm};
}

static inline struct insn
insn_jump(uint32_t target)
{
	return (struct insn){.code = OP_JUMP, .target = target};
}

static inline struct insn
insn_branch(uint8_t op, uint8_t dst, uint8_t src, uint32_t target)
{
	return (struct insn){
		.code = BPF_JMP | op | BPF_X, .dst = dst, .src = src, .target = target};
}

static inline struct insn
insn_branch_imm(uint8_t op, uint8_t dst, int32_t imm, uint32_t target)
{
	return (struct insn){.code = BPF_JMP | op, .dst = dst, .imm = imm, .target = target};
}

static inline struct insn
insn_call(uintptr_t callee, unsigned int argument_count)
{
	return (struct insn){
		.code = OP_CALL, .imm = callee, .off = REGISTERS_ARGUMENTS(argument_count)};
}

#endif
