/* SPDX-License-Identifier: BSD-3-Clause */

#include "compiler/meaning.h"

int64_t
reference_sign_extend(uint64_t value, int bits)
{
	return (int64_t)(value << (64 - bits)) >> (64 - bits);
}

static uint64_t
divide(const struct bpf_insn *insn, uint64_t dst, uint64_t src, int bits)
{
	bool modulo = BPF_OP(insn->code) == BPF_MOD;
	bool dst_negative = insn->off != 0 && reference_sign_extend(dst, bits) < 0;
	bool src_negative = insn->off != 0 && reference_sign_extend(src, bits) < 0;
	uint64_t dividend = dst_negative ? -(uint64_t)reference_sign_extend(dst, bits) : dst;
	uint64_t divisor = src_negative ? -(uint64_t)reference_sign_extend(src, bits) : src;

	if (src == 0)
		return modulo ? dst : 0;
	if (modulo)
		return dst_negative ? -(dividend % divisor) : dividend % divisor;
	return dst_negative != src_negative ? -(dividend / divisor) : dividend / divisor;
}

static uint64_t
calculate(const struct bpf_insn *insn, uint64_t dst, uint64_t src, int bits)
{
	/* clang-format off */
	switch (BPF_OP(insn->code)) {
	case BPF_ADD:  return dst + src;
	case BPF_SUB:  return dst - src;
	case BPF_MUL:  return dst * src;
	case BPF_OR:   return dst | src;
	case BPF_AND:  return dst & src;
	case BPF_XOR:  return dst ^ src;
	case BPF_NEG:  return -dst;
	case BPF_LSH:  return dst << (src % bits);
	case BPF_RSH:  return dst >> (src % bits);
	case BPF_ARSH: return reference_sign_extend(dst, bits) >> (src % bits);
	case BPF_MOV:  return insn->off == 0 ? src : (uint64_t)reference_sign_extend(src, insn->off);
	default:       return divide(insn, dst, src, bits);
	}
	/* clang-format on */
}

uint64_t
reference_arithmetic(const struct bpf_insn *insn, uint64_t dst, uint64_t src)
{
	if (insn->code == (BPF_ALU | BPF_END | BPF_TO_LE))
		return dst << (64 - insn->imm) >> (64 - insn->imm);
	if (BPF_OP(insn->code) == BPF_END)
		return __builtin_bswap64(dst) >> (64 - insn->imm);
	if (BPF_CLASS(insn->code) == BPF_ALU64)
		return calculate(insn, dst, src, 64);
	return (uint32_t)calculate(insn, (uint32_t)dst, (uint32_t)src, 32);
}

bool
reference_comparison(uint8_t code, uint64_t dst, uint64_t src)
{
	if (BPF_CLASS(code) == BPF_JMP32) {
		dst <<= 32;
		src <<= 32;
	}
	/* clang-format off */
	switch (BPF_OP(code)) {
	case BPF_JEQ:  return dst == src;
	case BPF_JNE:  return dst != src;
	case BPF_JSET: return (dst & src) != 0;
	case BPF_JGT:  return dst > src;
	case BPF_JGE:  return dst >= src;
	case BPF_JLT:  return dst < src;
	case BPF_JLE:  return dst <= src;
	case BPF_JSGT: return (int64_t)dst > (int64_t)src;
	case BPF_JSGE: return (int64_t)dst >= (int64_t)src;
	case BPF_JSLT: return (int64_t)dst < (int64_t)src;
	default:       return (int64_t)dst <= (int64_t)src;
	}
	/* clang-format on */
}
