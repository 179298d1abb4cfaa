/* SPDX-License-Identifier: BSD-3-Clause */

/* Which encodings are instructions: RFC 9669, and the kernel's may_goto. */

#include "xdp/compiler/inline.h"
#include "xdp/maps/map.h"

static const char invalid[] = "has an invalid instruction";

static bool
is_valid_alu(const struct bpf_insn *insn)
{
	bool wide = BPF_CLASS(insn->code) == BPF_ALU64;
	bool has_source = BPF_SRC(insn->code) == BPF_X;
	uint8_t op = BPF_OP(insn->code);

	if (op == BPF_END)
		return !(wide && has_source) && insn->src_reg == 0 && insn->off == 0 &&
		       (insn->imm == 16 || insn->imm == 32 || insn->imm == 64);
	if (op > BPF_END || (has_source ? insn->imm : insn->src_reg) != 0)
		return false;
	switch (op) {
	case BPF_NEG:
		return !has_source && insn->imm == 0 && insn->off == 0;
	case BPF_MOV:
		return insn->off == 0 || (has_source && (insn->off == 8 || insn->off == 16 ||
							 (wide && insn->off == 32)));
	case BPF_DIV:
	case BPF_MOD:
		return insn->off == 0 || insn->off == 1;
	default:
		return insn->off == 0;
	}
}

static bool
is_valid_store(const struct bpf_insn *insn)
{
	if (BPF_MODE(insn->code) == BPF_MEM)
		return (BPF_CLASS(insn->code) == BPF_ST ? insn->src_reg : insn->imm) == 0;
	if (BPF_MODE(insn->code) != BPF_ATOMIC || BPF_CLASS(insn->code) == BPF_ST ||
	    insn_access_size(insn->code) < 4)
		return false;

	int32_t op = insn->imm & ~BPF_FETCH;

	return op == BPF_ADD || op == BPF_AND || op == BPF_OR || op == BPF_XOR ||
	       insn->imm == BPF_XCHG || insn->imm == BPF_CMPXCHG;
}

static bool
is_valid_call(const struct xdp_source *source, const struct bpf_insn *insn)
{
	if (insn->src_reg == BPF_PSEUDO_KFUNC_CALL || insn->src_reg == XDP_PSEUDO_REFUSAL)
		return (uint32_t)insn->imm < source->symbol_count;
	return insn->src_reg == 0 || insn->src_reg == BPF_PSEUDO_CALL;
}

static bool
is_valid_jump(const struct bpf_insn *insn)
{
	switch (BPF_OP(insn->code)) {
	case BPF_JA:
		return BPF_SRC(insn->code) == BPF_K;
	case BPF_EXIT:
		return insn->code == OP_EXIT;
	case BPF_JCOND:
		return insn->code == (BPF_JMP | BPF_JCOND) && insn->src_reg == 0;
	case BPF_CALL:
	case BPF_JCOND + 0x10:
		return false;
	default:
		return (BPF_SRC(insn->code) == BPF_X ? insn->imm : insn->src_reg) == 0;
	}
}

static const char *
wide_load_error(const struct xdp_source *source, uint32_t pc)
{
	const struct bpf_insn *insn = &source->insns[pc];

	if (BPF_MODE(insn->code) == BPF_ABS || BPF_MODE(insn->code) == BPF_IND)
		return "has a legacy packet load, which XDP does not allow";
	if (insn->code != OP_CONSTANT || pc + 1 == source->insn_count || insn[1].code != 0)
		return invalid;
	if (insn->src_reg == 0 || insn->src_reg == BPF_PSEUDO_FUNC)
		return NULL;
	if ((insn->src_reg != BPF_PSEUDO_MAP_IDX && insn->src_reg != BPF_PSEUDO_MAP_IDX_VALUE) ||
	    (uint32_t)insn->imm >= source->map_count || source->maps[insn->imm] == NULL)
		return "refers to something that the object does not define";

	const struct xdp_map_attr *attr = &source->maps[insn->imm]->attr;

	if (insn->src_reg == BPF_PSEUDO_MAP_IDX_VALUE &&
	    (attr->type != BPF_MAP_TYPE_ARRAY || (uint32_t)insn[1].imm > attr->value_size))
		return "refers to a variable outside its data";
	return NULL;
}

const char *
source_syntax_error(const struct xdp_source *source, uint32_t pc)
{
	const struct bpf_insn *insn = &source->insns[pc];
	uint8_t class = BPF_CLASS(insn->code);
	bool valid;

	if (insn->code == OP_CALL)
		return is_valid_call(source, insn) ? NULL : invalid;
	if (insn->dst_reg > R10 || insn->src_reg > R10)
		return invalid;
	if (class == BPF_JMP || class == BPF_JMP32)
		valid = is_valid_jump(insn);
	else if (class == BPF_ST || class == BPF_STX)
		valid = is_valid_store(insn);
	else if (class == BPF_LD)
		return wide_load_error(source, pc);
	else if (class == BPF_LDX)
		valid = insn->imm == 0 &&
			(BPF_MODE(insn->code) == BPF_MEM ||
			 (BPF_MODE(insn->code) == BPF_MEMSX && BPF_SIZE(insn->code) != BPF_DW));
	else
		valid = is_valid_alu(insn);
	return valid ? NULL : invalid;
}
