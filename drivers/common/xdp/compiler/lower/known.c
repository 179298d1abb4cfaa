/* SPDX-License-Identifier: BSD-3-Clause */

#include "xdp/compiler/lower/known.h"

#include <string.h>

static struct term
constant(uint64_t value)
{
	return (struct term){.offset = value, .range = number_constant(value)};
}

static struct term
fresh(struct namer *namer, struct number range)
{
	return (struct term){.name = ++namer->last_name, .range = range};
}

static uint32_t
name_of(struct namer *namer, uint64_t operation, const struct term *a, const struct term *b)
{
	const uint64_t key[] = {operation, (uint64_t)a->name << 32 | b->name, a->offset, b->offset};
	struct expression *expression =
		&namer->expressions[(key[0] + 3 * key[1] + 5 * key[2] + 7 * key[3]) % EXPRESSIONS];

	if (expression->name == 0 || memcmp(expression->key, key, sizeof(key)) != 0) {
		memcpy(expression->key, key, sizeof(key));
		expression->name = ++namer->last_name;
	}
	return expression->name;
}

static void
forget_words(struct known *known, int32_t from, int32_t to)
{
	for (struct word *word = known->words; word < known->words + KNOWN_WORDS; word++)
		if (word->offset < to && from < word->offset + (int32_t)word->size)
			word->size = 0;
}

void
known_clear(struct known *known, struct namer *namer)
{
	for (int reg = 0; reg <= R10; reg++)
		known->regs[reg] = fresh(namer, NUMBER_ANY);
	memset(known->words, 0, sizeof(known->words));
}

static const struct word *
find_word(const struct known *known, int32_t offset, uint32_t size)
{
	for (const struct word *word = known->words; word < known->words + KNOWN_WORDS; word++)
		if (word->offset == offset && word->size == size)
			return word;
	return NULL;
}

const struct word *
known_word(const struct known *known, const struct insn *access)
{
	if (insn_base(access) != R10)
		return NULL;
	return find_word(known, access->off, insn_access_size(access->code));
}

void
known_meet(struct known *known, const struct known *other, struct namer *namer)
{
	for (int reg = 0; reg <= R10; reg++) {
		struct term *term = &known->regs[reg];

		if (!terms_equal(term, &other->regs[reg]))
			*term = fresh(namer, term->range);
		term->range = number_join(term->range, other->regs[reg].range);
	}
	for (struct word *word = known->words; word < known->words + KNOWN_WORDS; word++) {
		const struct word *same = find_word(other, word->offset, word->size);

		if (same != NULL && terms_equal(&word->term, &same->term))
			word->term.range = number_join(word->term.range, same->term.range);
		else
			word->size = 0;
	}
}

/* Offsets stay outside the name, so that the sums of one turn of a loop serve the next. */
static struct term
sum(struct namer *namer, const struct term *a, const struct term *b)
{
	struct term low = {.name = RTE_MIN(a->name, b->name)};
	struct term high = {.name = RTE_MAX(a->name, b->name)};

	return (struct term){.name = low.name == 0
					     ? high.name
					     : name_of(namer, BPF_ALU64 | BPF_ADD, &low, &high),
			     .offset = a->offset + b->offset};
}

static struct term
masked(struct namer *namer, struct term term, uint64_t mask)
{
	struct term operand = constant(mask);

	if ((term.range.bits & ~mask) == 0)
		return term;
	return (struct term){.name = name_of(namer, BPF_ALU64 | BPF_AND, &term, &operand)};
}

static struct term
compute(const struct known *known, const struct insn *insn, struct namer *namer)
{
	const struct term *dst = &known->regs[insn->dst];
	struct term src = insn_has_source(insn) ? known->regs[insn->src] : constant(insn->imm);
	uint16_t operation = insn->code & ~(BPF_OP(insn->code) == BPF_END ? 0 : BPF_X);
	struct term result = {0};

	/* Such swaps hide a divisor from the validator, and must stay. */
	if (BPF_OP(insn->code) == BPF_END && insn->imm == 64)
		return fresh(namer, NUMBER_ANY);
	if (operation == MOV64)
		result = src;
	else if (operation == MOV32)
		result = masked(namer, src, UINT32_MAX);
	else if (operation == (BPF_ALU64 | BPF_AND) && src.name == 0)
		result = masked(namer, *dst, src.offset);
	else if (operation == (BPF_ALU64 | BPF_ADD))
		result = sum(namer, dst, &src);
	else if (operation == (BPF_ALU64 | BPF_SUB) && src.name == 0)
		result = sum(namer, dst, &(struct term){.offset = -src.offset});
	else
		result.name = name_of(namer, operation, dst, &src);
	result.range = number_compute(insn, dst->range, src.range);
	return result;
}

static struct term
load(const struct known *known, const struct insn *insn, struct namer *namer)
{
	const struct word *word = known_word(known, insn);
	uint32_t size = insn_access_size(insn->code);

	if (word == NULL)
		return fresh(namer, number_truncate(NUMBER_ANY, size));

	struct term result = masked(namer, word->term, UINT64_MAX >> (64 - 8 * size));

	result.range = number_truncate(word->term.range, size);
	return result;
}

struct term
known_result(const struct known *known, const struct insn *insn, struct namer *namer)
{
	struct term result = insn->code == OP_CONSTANT ? constant(insn->imm)
			     : insn_is_alu(insn)       ? compute(known, insn, namer)
						       : load(known, insn, namer);

	return number_is_constant(result.range) ? constant(result.range.min) : result;
}

static void
note_word(struct known *known, const struct insn *access, struct term term)
{
	uint32_t size = insn_access_size(access->code);
	uint32_t last = 0;

	while (last < KNOWN_WORDS - 1 && known->words[last].size != 0)
		last++;
	memmove(&known->words[1], &known->words[0], last * sizeof(known->words[0]));
	known->words[0] = (struct word){access->off, size, term};
}

static void
store(struct known *known, const struct insn *insn)
{
	if (insn->dst != R10) {
		if (insn_may_reach_stack(insn))
			forget_words(known, VM_OFFSET(stack), INT32_MAX);
		return;
	}
	forget_words(known, insn->off, insn->off + insn_access_size(insn->code));
	if (!insn_is_atomic(insn))
		note_word(known, insn,
			  insn_has_class(insn, BPF_ST) ? constant(insn->imm)
						       : known->regs[insn->src]);
}

void
known_apply(struct known *known, const struct insn *insn, const struct term *result,
	    struct namer *namer)
{
	if (insn_has_class(insn, BPF_LDX) && insn->src == R10 && known_word(known, insn) == NULL)
		note_word(known, insn, *result);
	if (insn_is_pure(insn)) {
		known->regs[insn->dst] = *result;
	} else if (insn_is_store(insn)) {
		store(known, insn);
	} else if (insn->code == OP_CALL || insn->code == OP_TAIL_CALL) {
		for (int reg = R0; reg <= R5; reg++)
			known->regs[reg] = fresh(namer, NUMBER_ANY);
		if (insn_may_reach_stack(insn))
			memset(known->words, 0, sizeof(known->words));
	}
}

bool
known_assume(struct known *known, const struct insn *comparison, bool outcome)
{
	struct number src = insn_has_source(comparison) ? known->regs[comparison->src].range
							: number_constant(comparison->imm);

	return number_assume(comparison, outcome, &known->regs[comparison->dst].range, &src);
}
