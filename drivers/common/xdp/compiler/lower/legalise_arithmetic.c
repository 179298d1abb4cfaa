/* SPDX-License-Identifier: BSD-3-Clause */

/* Arithmetic and comparisons. doc/librte-bpf.md lists the defects that are avoided here. */

#include "xdp/compiler/lower/legalise.h"
#include "xdp/vm/checks.h"

static bool
is_power_of_two(uint64_t value)
{
	return value != 0 && (value & (value - 1)) == 0;
}

bool
legalise_immediate(const struct legaliser *legaliser, bool wide, int32_t *immediate)
{
	struct number operand = legaliser->fact->src;

	*immediate = operand.min;
	return number_is_constant(operand) && (!wide || operand.min == *immediate);
}

void
legalise_sign_extend(struct legaliser *legaliser, uint8_t reg, int bits)
{
	legalise_add(legaliser, insn_alu_imm(BPF_ALU64 | BPF_LSH, reg, 64 - bits));
	legalise_add(legaliser, insn_alu_imm(BPF_ALU64 | BPF_ARSH, reg, 64 - bits));
}

/* The x86 JIT spends seven instructions on a product. */
void
legalise_multiply(struct legaliser *legaliser, uint8_t reg, uint64_t factor)
{
	if (!is_power_of_two(factor))
		legalise_add(legaliser, insn_alu_imm(BPF_ALU64 | BPF_MUL, reg, factor));
	else if (factor > 1)
		legalise_add(legaliser,
			     insn_alu_imm(BPF_ALU64 | BPF_LSH, reg, __builtin_ctzll(factor)));
}

static void
zero_extend(struct legaliser *legaliser, uint8_t reg, struct number values)
{
	if (!number_within(values, 0, UINT32_MAX))
		legalise_add(legaliser, insn_alu(MOV32, reg, reg));
}

static uint8_t
copy_operand(struct legaliser *legaliser, bool wide)
{
	const struct insn *insn = legaliser->insn;
	uint8_t copy = legalise_borrow(legaliser);
	struct number operand = number_truncate(legaliser->fact->src, wide ? 8 : 4);

	if (number_is_constant(operand))
		legalise_add(legaliser, insn_constant(copy, operand.min));
	else
		legalise_add(legaliser, insn_alu(wide ? MOV64 : MOV32, copy,
						 legalise_readable(legaliser, insn->src)));
	return copy;
}

static void
legalise_move(struct legaliser *legaliser, bool wide)
{
	const struct insn *insn = legaliser->insn;
	uint8_t src = legalise_readable(legaliser, insn->src);
	int64_t limit = insn->off != 0 ? (INT64_C(1) << (insn->off - 1)) - 1 : UINT32_MAX;
	bool unchanged = (wide && insn->off == 0) || number_within(legaliser->fact->src, 0, limit);

	if (!unchanged && insn->off == 0) {
		legalise_add(legaliser, insn_alu(MOV32, insn->dst, src));
		return;
	}
	if (src != insn->dst)
		legalise_add(legaliser, insn_alu(MOV64, insn->dst, src));
	if (unchanged)
		return;
	legalise_sign_extend(legaliser, insn->dst, insn->off);
	if (!wide)
		legalise_add(legaliser, insn_alu(MOV32, insn->dst, insn->dst));
}

static void
legalise_byte_order(struct legaliser *legaliser)
{
	const struct insn *insn = legaliser->insn;
	bool swaps = insn->code != (BPF_ALU | BPF_END | BPF_TO_LE);

	if (insn->imm == 32)
		zero_extend(legaliser, insn->dst, legaliser->fact->dst);
	if (swaps)
		legalise_add(legaliser, insn_swap(insn->dst, insn->imm));
	else if (insn->imm == 16)
		legalise_add(legaliser, insn_alu_imm(BPF_ALU64 | BPF_AND, insn->dst, UINT16_MAX));
}

static void
legalise_shift(struct legaliser *legaliser, bool wide)
{
	const struct insn *insn = legaliser->insn;
	int32_t mask = wide ? 63 : 31;
	bool widened = !wide && BPF_OP(insn->code) == BPF_ARSH;
	uint8_t op = BPF_OP(insn->code) | (wide || widened ? BPF_ALU64 : BPF_ALU);
	struct insn shift = insn_alu(op, insn->dst, insn->src);
	int32_t count;

	if (legalise_immediate(legaliser, false, &count)) {
		shift = insn_alu_imm(op, insn->dst, count & mask);
	} else if (insn->src == insn->dst || !number_within(legaliser->fact->src, 0, mask)) {
		shift.src = copy_operand(legaliser, true);
		legalise_add(legaliser, insn_alu_imm(BPF_ALU64 | BPF_AND, shift.src, mask));
	}
	if (widened)
		legalise_sign_extend(legaliser, insn->dst, 32);
	legalise_add(legaliser, shift);
	if (widened)
		legalise_add(legaliser, insn_alu(MOV32, insn->dst, insn->dst));
}

static void
legalise_signed_division(struct legaliser *legaliser)
{
	const struct insn *insn = legaliser->insn;

	legalise_add(legaliser, insn_store(BPF_DW, R10, VM_WORD(operands, 0), insn->dst));
	legalise_add(legaliser,
		     insn_store(BPF_DW, R10, VM_WORD(operands, 1), copy_operand(legaliser, true)));
	legalise_call_aside(legaliser, xdp_signed_division, insn->code, NULL, false);
}

/* Always in 64 bits, and never by zero. */
static void
legalise_division(struct legaliser *legaliser, bool wide)
{
	const struct insn *insn = legaliser->insn;
	uint8_t op = BPF_OP(insn->code);
	struct number divisors = number_truncate(legaliser->fact->src, wide ? 8 : 4);
	bool is_small = number_is_constant(divisors) && number_within(divisors, 1, INT32_MAX);
	uint8_t divisor = is_small ? 0 : copy_operand(legaliser, wide);

	if (!wide)
		zero_extend(legaliser, insn->dst, legaliser->fact->dst);
	if (is_small) {
		if (!is_power_of_two(divisors.min))
			legalise_add(legaliser,
				     insn_alu_imm(BPF_ALU64 | op, insn->dst, divisors.min));
		else if (op == BPF_DIV)
			legalise_add(legaliser, insn_alu_imm(BPF_ALU64 | BPF_RSH, insn->dst,
							     __builtin_ctzll(divisors.min)));
		else
			legalise_add(legaliser, insn_alu_imm(BPF_ALU64 | BPF_AND, insn->dst,
							     divisors.min - 1));
		return;
	}

	uint32_t done = legalise_label(legaliser);

	if (divisors.min <= 0 && divisors.max >= 0) {
		uint32_t divide = legalise_label(legaliser);

		legalise_add(legaliser, insn_branch_imm(BPF_JNE, divisor, 0, divide));
		if (op == BPF_DIV)
			legalise_add(legaliser, insn_constant(insn->dst, 0));
		legalise_add(legaliser, insn_jump(done));
		insns_place(legaliser->out, divide);
	}
	/* The validator itself divides by what it takes for a constant. Two swaps hide it. */
	legalise_add(legaliser, insn_swap(divisor, 64));
	legalise_add(legaliser, insn_swap(divisor, 64));
	legalise_add(legaliser, insn_alu(BPF_ALU64 | op, insn->dst, divisor));
	insns_place(legaliser->out, done);
}

/* Whether a 32-bit instruction adds a constant as it would in 64 bits. */
static bool
cannot_wrap(const struct legaliser *legaliser)
{
	const struct fact *fact = legaliser->fact;

	return BPF_OP(legaliser->insn->code) == BPF_ADD && number_is_constant(fact->src) &&
	       number_within(fact->src, INT32_MIN, INT32_MAX) &&
	       number_within(number_add(fact->dst, fact->src), 0, UINT32_MAX);
}

static bool
masks_nothing(const struct legaliser *legaliser, bool wide)
{
	const struct fact *fact = legaliser->fact;

	return BPF_OP(legaliser->insn->code) == BPF_AND && number_is_constant(fact->src) &&
	       (fact->dst.bits & ~number_truncate(fact->src, wide ? 8 : 4).bits) == 0;
}

void
legalise_arithmetic(struct legaliser *legaliser)
{
	const struct insn *insn = legaliser->insn;
	bool wide = insn_has_class(insn, BPF_ALU64) || cannot_wrap(legaliser);
	uint8_t op = BPF_OP(insn->code);
	uint8_t plain = op | (wide ? BPF_ALU64 : BPF_ALU);
	int32_t immediate;

	if (masks_nothing(legaliser, wide))
		return;
	if (op == BPF_MOV)
		legalise_move(legaliser, wide);
	else if (op == BPF_END)
		legalise_byte_order(legaliser);
	else if (op == BPF_LSH || op == BPF_RSH || op == BPF_ARSH)
		legalise_shift(legaliser, wide);
	else if ((op == BPF_DIV || op == BPF_MOD) && insn->off != 0)
		legalise_signed_division(legaliser);
	else if (op == BPF_DIV || op == BPF_MOD)
		legalise_division(legaliser, wide);
	else if (!legalise_immediate(legaliser, wide, &immediate))
		legalise_add(legaliser,
			     insn_alu(plain, insn->dst, legalise_readable(legaliser, insn->src)));
	else if (op == BPF_MUL && wide)
		legalise_multiply(legaliser, insn->dst, immediate);
	else
		legalise_add(legaliser, insn_alu_imm(plain, insn->dst, immediate));
}

/* A register that, compared in 64 bits, acts as the lower half of `reg` does in 32. */
static uint8_t
extended(struct legaliser *legaliser, uint8_t reg, struct number values, bool is_signed)
{
	const struct insn *insn = legaliser->insn;

	if (is_signed ? number_within(values, INT32_MIN, INT32_MAX)
		      : number_within(values, 0, UINT32_MAX))
		return reg;

	bool in_place =
		reg == R10 || (!(legaliser->live_after & REGISTER(reg)) && insn->dst != insn->src);
	uint8_t copy = in_place ? legalise_readable(legaliser, reg) : legalise_borrow(legaliser);

	if (!is_signed || !in_place)
		legalise_add(legaliser, insn_alu(MOV32, copy, in_place ? copy : reg));
	if (is_signed)
		legalise_sign_extend(legaliser, copy, 32);
	return copy;
}

static void
compare(struct legaliser *legaliser)
{
	const struct insn *insn = legaliser->insn;
	const struct fact *fact = legaliser->fact;
	bool wide = insn_has_class(insn, BPF_JMP);
	uint8_t op = BPF_OP(insn->code);
	bool is_signed = insn_is_signed(op);
	uint8_t dst = wide ? legalise_readable(legaliser, insn->dst)
			   : extended(legaliser, insn->dst, fact->dst, is_signed);
	struct number operand = wide	    ? fact->src
				: is_signed ? number_sign_extend(fact->src, 4)
					    : number_truncate(fact->src, 4);
	uint8_t src;

	if (!number_is_constant(operand)) {
		src = wide ? legalise_readable(legaliser, insn->src)
			   : extended(legaliser, insn->src, fact->src, is_signed);
	} else if (op != BPF_JSET && number_within(operand, INT32_MIN, INT32_MAX)) {
		struct insn branch = insn_branch_imm(op, dst, operand.min, 0);

		branch.is_small = number_within(fact->dst, 0, INT32_MAX);
		legalise_branch(legaliser, branch);
		return;
	} else {
		src = legalise_borrow(legaliser);
		legalise_add(legaliser, insn_constant(src, operand.min));
	}
	legalise_branch(legaliser, insn_branch(op, dst, src, 0));
}

void
legalise_comparison(struct legaliser *legaliser)
{
	const struct fact *fact = legaliser->fact;

	if (fact->jumps && fact->falls_through)
		compare(legaliser);
	else if (fact->jumps)
		legalise_add(legaliser, insn_jump(legaliser->insn->target));
	else if (!fact->falls_through)
		legalise_add(legaliser,
			     insn_jump(legalise_fault(legaliser, "is where no path leads")));
}
