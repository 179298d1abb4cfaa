/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * Uses what a register holds already, in place of a copy, a load from the vm_state or a sum. In an
 * unrolled loop that turns `base + index` into a step from the turn before. Each change replaces
 * instructions by others with the same result, and no load is ever added or repeated.
 */

#include <stdlib.h>

#include "xdp/base/error.h"
#include "xdp/compiler/ir/flow.h"
#include "xdp/compiler/lower/known.h"
#include "xdp/compiler/lower/optimise.h"

#define NO_REGISTER R10

/* How far a jump is followed to find where it really leads. */
#define LOOK_AHEAD 8

struct place {
	struct known *known; /* for the target of a jump */
	bool is_reached;
	bool is_loop_head;
};

struct rewriter {
	const struct insns *list;
	const registers_t *live;
	struct place *places;
	struct insns out;
	struct namer namer;
	struct known now;
	bool alive;
	uint32_t index;

	/* The last instructions of `out`, from `start` on, only set `reg`, which held `before`. */
	struct {
		uint8_t reg;
		uint32_t start;
		struct term before;
	} run;
};

static bool
is_small(int64_t value)
{
	return value == (int32_t)value;
}

/* The register that has held the term the longest, or else one up to `reach` below it. */
static uint8_t
find_holder(const struct known *known, const struct term *term, uint64_t reach)
{
	uint8_t best = NO_REGISTER;

	for (uint8_t reg = 0; reg < REGISTER_COUNT; reg++) {
		const struct term *held = &known->regs[reg];

		if (held->name == term->name && term->offset - held->offset <= reach &&
		    (best == NO_REGISTER || held->since < known->regs[best].since))
			best = reg;
	}
	return best;
}

static uint8_t
original_of(const struct known *known, uint8_t reg)
{
	return reg == R10 ? reg : find_holder(known, &known->regs[reg], 0);
}

static bool
is_immediate(const struct known *known, uint8_t reg)
{
	return number_is_constant(known->regs[reg].range) && is_small(known->regs[reg].range.min);
}

static void
choose_base(const struct known *known, struct insn *access, uint8_t *base)
{
	struct term address = known->regs[*base];

	address.offset += access->off;

	uint8_t holder = find_holder(known, &address, INT16_MAX);

	if (*base == R10 || holder == NO_REGISTER)
		return;
	*base = holder;
	access->off = address.offset - known->regs[holder].offset;
}

static void
choose_stored(const struct known *known, struct insn *store)
{
	if (!insn_has_class(store, BPF_STX))
		return;
	if (is_immediate(known, store->src) && !insn_is_atomic(store)) {
		store->code ^= BPF_STX ^ BPF_ST;
		store->imm = known->regs[store->src].range.min;
		store->src = 0;
	} else {
		store->src = original_of(known, store->src);
	}
}

/* Divisions, shifts and bit tests keep the forms that avoid librte_bpf's defects. */
static void
choose_source(const struct known *known, struct insn *insn)
{
	uint8_t op = BPF_OP(insn->code);
	bool is_alu = insn_is_alu(insn);

	if (!insn_has_source(insn) || (is_alu && (op == BPF_DIV || op == BPF_MOD || op == BPF_LSH ||
						  op == BPF_RSH || op == BPF_ARSH)))
		return;
	if (is_immediate(known, insn->src) && op != (is_alu ? BPF_MOV : BPF_JSET)) {
		insn->code &= ~BPF_X;
		insn->imm = known->regs[insn->src].range.min;
		insn->src = 0;
	} else {
		insn->src = original_of(known, insn->src);
	}
}

static void
choose_operands(const struct known *known, struct insn *insn)
{
	if (insn_is_comparison(insn)) {
		if (insn_has_source(insn) && is_immediate(known, insn->dst))
			insn_exchange_operands(insn);
		insn->dst = original_of(known, insn->dst);
		choose_source(known, insn);
	} else if (insn_is_alu(insn)) {
		choose_source(known, insn);
	} else if (insn_is_store(insn)) {
		choose_base(known, insn, &insn->dst);
		choose_stored(known, insn);
	} else if (insn_has_class(insn, BPF_LDX)) {
		choose_base(known, insn, &insn->src);
	}
}

static void
add(struct rewriter *rewriter, struct insn insn)
{
	insn.origin = rewriter->list->at[rewriter->index].origin;
	insns_add(&rewriter->out, insn);
}

/* The instruction itself, or one that gives its result for less. */
static struct insn
cheapest(const struct known *known, struct insn insn, const struct term *result)
{
	const struct word *word = insn_has_class(&insn, BPF_LDX) ? known_word(known, &insn) : NULL;
	uint8_t holder = find_holder(known, result, 0);

	if (result->name == 0)
		return insn_constant(insn.dst, result->offset);
	if (holder != NO_REGISTER)
		return insn_alu(MOV64, insn.dst, holder);
	holder = word != NULL && word->size == 4 ? find_holder(known, &word->term, 0) : NO_REGISTER;
	return holder != NO_REGISTER ? insn_alu(MOV32, insn.dst, holder) : insn;
}

static void
rewrite_pure(struct rewriter *rewriter, const struct insn *insn)
{
	struct known *known = &rewriter->now;
	struct term result = known_result(known, insn, &rewriter->namer);
	const struct term *before = &rewriter->run.before;

	if (rewriter->run.reg != insn->dst) {
		rewriter->run.reg = insn->dst;
		rewriter->run.start = rewriter->out.count;
		rewriter->run.before = known->regs[insn->dst];
	}

	int64_t step = result.offset - before->offset;
	bool is_copy = insn->code == (MOV64 | BPF_X) && step != 0;

	result.since = rewriter->index + 1;
	if (result.name == before->name && result.name != 0 && is_small(step) && !is_copy) {
		rewriter->out.count = rewriter->run.start;
		if (step != 0)
			add(rewriter, insn_alu_imm(BPF_ALU64 | BPF_ADD, insn->dst, step));
		else
			result.since = before->since;
	} else {
		if (result.name == 0)
			rewriter->out.count = rewriter->run.start;
		add(rewriter, cheapest(known, *insn, &result));
	}
	known_apply(known, insn, &result, &rewriter->namer);
}

/* Returns the next instruction if the registers leave only one, and else `index`. */
static uint32_t
foresee(struct rewriter *rewriter, struct known *known, uint32_t index)
{
	const struct insn *insn = &rewriter->list->at[index];

	if (insn_is_alu(insn) || insn->code == OP_CONSTANT) {
		known->regs[insn->dst] = known_result(known, insn, &rewriter->namer);
		return index + 1;
	}
	if (!insn_is_comparison(insn))
		return index;

	struct term dst = known->regs[insn->dst];
	bool may_jump = known_assume(known, insn, true);

	known->regs[insn->dst] = dst;
	if (!may_jump)
		return index + 1;
	may_jump = !known_assume(known, insn, false);
	known->regs[insn->dst] = dst;
	return may_jump ? insn->target : index;
}

/* Skips comparisons whose outcome is known on this path, and arithmetic that only they need. */
static uint32_t
destination(struct rewriter *rewriter, struct known known, uint32_t index)
{
	uint32_t found = index;
	registers_t changed = 0;

	for (int steps = 0; steps < LOOK_AHEAD && !rewriter->places[index].is_loop_head; steps++) {
		const struct insn *insn = &rewriter->list->at[index];
		uint32_t next = foresee(rewriter, &known, index);

		if (next <= index)
			break;
		index = next;
		changed |= insn_defines(insn);
		if (insn_is_comparison(insn) && !(changed & rewriter->live[index]))
			found = index;
	}
	return found;
}

static void
add_jump(struct rewriter *rewriter, struct insn jump, const struct known *known)
{
	if (jump.target > rewriter->index)
		jump.target = destination(rewriter, *known, jump.target);

	struct place *place = &rewriter->places[jump.target];

	add(rewriter, jump);
	if (place->is_reached)
		known_meet(place->known, known, &rewriter->namer);
	else
		*place->known = *known;
	place->is_reached = true;
}

static void
rewrite_comparison(struct rewriter *rewriter, const struct insn *insn)
{
	struct known taken = rewriter->now;

	rewriter->alive = known_assume(&rewriter->now, insn, false);
	if (!rewriter->alive)
		add_jump(rewriter, insn_jump(insn->target), &taken);
	else if (known_assume(&taken, insn, true))
		add_jump(rewriter, *insn, &taken);
}

static bool
stores_nothing_new(const struct known *known, const struct insn *insn)
{
	const struct word *word = insn_has_class(insn, BPF_STX) ? known_word(known, insn) : NULL;

	return word != NULL && !insn_is_atomic(insn) &&
	       terms_equal(&word->term, &known->regs[insn->src]);
}

static void
rewrite(struct rewriter *rewriter, struct insn insn)
{
	choose_operands(&rewriter->now, &insn);
	if (insn_is_pure(&insn)) {
		rewrite_pure(rewriter, &insn);
		return;
	}
	rewriter->run.reg = NO_REGISTER;
	if (insn_is_comparison(&insn)) {
		rewrite_comparison(rewriter, &insn);
		return;
	}
	if (insn.code == OP_JUMP)
		add_jump(rewriter, insn, &rewriter->now);
	else if (!stores_nothing_new(&rewriter->now, &insn))
		add(rewriter, insn);
	known_apply(&rewriter->now, &insn, NULL, &rewriter->namer);
	rewriter->alive = insn_falls_through(&insn);
}

static void
gather(struct rewriter *rewriter)
{
	const struct place *place = &rewriter->places[rewriter->index];

	if (!place->is_reached && !place->is_loop_head)
		return;
	if (place->is_loop_head)
		known_clear(&rewriter->now, &rewriter->namer);
	else if (rewriter->alive)
		known_meet(&rewriter->now, place->known, &rewriter->namer);
	else
		rewriter->now = *place->known;
	rewriter->alive = true;
	rewriter->run.reg = NO_REGISTER;
}

static void
rewrite_all(struct rewriter *rewriter)
{
	const struct insns *list = rewriter->list;

	insns_new_labels(&rewriter->out, list->count);
	known_clear(&rewriter->now, &rewriter->namer);
	rewriter->run.reg = NO_REGISTER;
	rewriter->alive = true;
	for (rewriter->index = 0; rewriter->index < list->count; rewriter->index++) {
		gather(rewriter);
		insns_place(&rewriter->out, rewriter->index);
		if (rewriter->alive)
			rewrite(rewriter, list->at[rewriter->index]);
	}
}

/* Returns the memory for what is known at the places that jumps may lead to. */
static struct known *
prepare_places(const struct insns *list, struct place *places)
{
	uint32_t count = 0;

	for (uint32_t i = 0; i < list->count; i++)
		count += insn_has_target(&list->at[i]);

	struct known *all = calloc(2 * count + 1, sizeof(*all));

	for (uint32_t i = 0, used = 0; i < list->count && all != NULL; i++) {
		const struct insn *insn = &list->at[i];

		if (!insn_has_target(insn))
			continue;
		places[i + 1].known = &all[used++];
		places[insn->target].known = &all[used++];
		places[insn->target].is_loop_head |= insn->target <= i;
	}
	return all;
}

int
optimise_values(struct insns *list)
{
	struct rewriter *rewriter = calloc(1, sizeof(*rewriter));
	struct place *places = calloc(list->count + 1, sizeof(*places));
	struct known *all = places != NULL ? prepare_places(list, places) : NULL;
	registers_t *live = flow_liveness(list, false);
	int result;

	if (rewriter != NULL && all != NULL && live != NULL) {
		rewriter->list = list;
		rewriter->live = live;
		rewriter->places = places;
		rewrite_all(rewriter);
		result = insns_replace(list, &rewriter->out);
	} else {
		result = xdp_fail_memory();
	}
	free(live);
	free(all);
	free(places);
	free(rewriter);
	return result;
}
