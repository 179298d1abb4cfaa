/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * clang takes a field apart into bytes unless it knows that it is aligned. This pass joins such
 * loads, stores and copies again, in pairs, where no branch and so no check lies between them.
 * Each byte is still read or written exactly once.
 */

#include <stdlib.h>

#include "xdp/base/error.h"
#include "xdp/compiler/ir/flow.h"
#include "xdp/compiler/lower/optimise.h"

#define PIECES_MAX 64

/* On 32-bit Arm, the interpreter traps when it moves 8 bytes that are misaligned. */
#define JOINED_SIZE_MAX sizeof(void *)

/* The lowest `bits` bits of the value `name`, shifted right. */
struct part {
	uint32_t name;
	uint8_t bits;
	uint8_t right;
};

/* An access. It is taken out by making its instruction OP_NOTHING. */
struct piece {
	struct insn *insn;
	struct part base;
	bool is_bytes; /* it was one byte at first */
	/* For a store: its register, and the load that nothing else uses, or NULL. */
	struct part value;
	struct piece *copied;
};

struct content {
	struct part part;
	/* A load that nothing has used but one instruction that shifts it left. Each may be NULL.
	 */
	struct piece *load;
	struct insn *left;
};

struct joiner {
	struct content regs[R10 + 1];
	uint32_t names;
	uint32_t count;
	struct piece pieces[PIECES_MAX]; /* all since the last branch, in their order */
};

static int32_t
size_of(const struct piece *piece)
{
	return insn_access_size(piece->insn->code);
}

static uint8_t
regions_of(const struct piece *piece)
{
	if (insn_base(piece->insn) == R10)
		return REGION_STACK;
	return piece->insn->regions != 0 ? piece->insn->regions : UINT8_MAX;
}

static bool
have_one_base(const struct piece *a, const struct piece *b)
{
	return a->base.name == b->base.name && a->base.bits == b->base.bits &&
	       a->base.right == b->base.right;
}

/* Other CPUs may depend on the order of accesses to values and records. */
static bool
is_shared(const struct piece *piece)
{
	return regions_of(piece) & ~(REGION_STACK | REGION_PACKET);
}

static bool
may_pass(const struct piece *a, const struct piece *b)
{
	int32_t distance = b->insn->off - a->insn->off;

	if (b->insn->code == OP_NOTHING)
		return true;
	if (is_shared(a) && is_shared(b))
		return false;
	return (!insn_is_store(a->insn) && !insn_is_store(b->insn)) ||
	       !(regions_of(a) & regions_of(b)) ||
	       (have_one_base(a, b) && (distance >= size_of(a) || -distance >= size_of(b)));
}

/* Whether `other` lies `distance` bytes above `kept`, next to it, and can be made in its place. */
static bool
may_join(const struct piece *kept, const struct piece *other, int32_t distance)
{
	if (kept == NULL || other == NULL || !kept->is_bytes || !other->is_bytes ||
	    !have_one_base(kept, other) || other->insn->off - kept->insn->off != distance ||
	    abs(distance) != size_of(kept) || abs(distance) != size_of(other) ||
	    2U * size_of(kept) > JOINED_SIZE_MAX)
		return false;
	for (const struct piece *between = RTE_MIN(kept, other) + 1; between < RTE_MAX(kept, other);
	     between++)
		if (!may_pass(other, between))
			return false;
	return true;
}

static void
take_out(struct insn *insn)
{
	if (insn != NULL)
		*insn = (struct insn){.code = OP_NOTHING};
}

static void
join(struct piece *kept, struct piece *other)
{
	uint8_t size = size_of(kept) == 1 ? BPF_H : size_of(kept) == 2 ? BPF_W : BPF_DW;

	kept->insn->code ^= BPF_SIZE(kept->insn->code) ^ size;
	kept->insn->off = RTE_MIN(kept->insn->off, other->insn->off);
	take_out(other->insn);
	other->is_bytes = false;
}

static int32_t
left_shift(const struct content *content)
{
	return content->left != NULL ? content->left->imm : 0;
}

static bool
fits(const struct insn *insn, const struct content *content, int32_t shift)
{
	return shift + 8 * size_of(content->load) <= (insn_has_class(insn, BPF_ALU64) ? 64 : 32);
}

/* Each of these two returns whether the register is still a load with at most one shift. */

static bool
shift_load(struct content *content, struct insn *shift)
{
	if (content->load == NULL || !fits(shift, content, left_shift(content) + shift->imm))
		return false;
	shift->imm += left_shift(content);
	take_out(content->left);
	content->left = shift;
	return true;
}

static bool
join_loads(struct content *dst, const struct content *src, struct insn *merge)
{
	int32_t distance = left_shift(src) - left_shift(dst);
	int32_t lower = RTE_MIN(left_shift(dst), left_shift(src));

	if (distance % 8 != 0 || !may_join(dst->load, src->load, distance / 8) ||
	    !fits(merge, dst, lower + abs(distance)))
		return false;
	/* Bytes on the stack were mostly just stored as such, which a wider load would wait for. */
	if (regions_of(dst->load) == REGION_STACK)
		return false;
	join(dst->load, src->load);
	take_out(dst->left);
	take_out(src->left);
	*merge = (struct insn){.code = lower > 0 ? BPF_ALU64 | BPF_LSH : OP_NOTHING,
			       .dst = merge->dst,
			       .imm = lower,
			       .origin = merge->origin};
	dst->left = lower > 0 ? merge : NULL;
	return true;
}

/* The lower one stays: its register holds both halves of a number, or takes both of a copy. */
static bool
join_stores(struct piece *low, struct piece *high)
{
	int32_t size = size_of(low);

	if (low->insn->code != high->insn->code || !may_join(low, high, size))
		return false;
	if (insn_has_class(low->insn, BPF_ST)) {
		if (size > 2)
			return false;
		low->insn->imm = (int32_t)((uint32_t)high->insn->imm << 8 * size |
					   (low->insn->imm & ((1 << 8 * size) - 1)));
	} else if (may_join(low->copied, high->copied, size)) {
		join(low->copied, high->copied);
	} else if (low->value.name == high->value.name &&
		   high->value.right - low->value.right == 8 * size &&
		   high->value.right + 8 * size <= RTE_MIN(low->value.bits, high->value.bits)) {
		low->copied = NULL;
	} else {
		return false;
	}
	join(low, high);
	return true;
}

/* Returns the joined store, or NULL. */
static struct piece *
join_any_store(struct joiner *joiner, struct piece *store)
{
	for (struct piece *other = joiner->pieces; other < joiner->pieces + joiner->count;
	     other++) {
		if (join_stores(other, store))
			return other;
		if (join_stores(store, other))
			return store;
	}
	return NULL;
}

static struct piece *
add_piece(struct joiner *joiner, struct insn *access)
{
	joiner->pieces[joiner->count] = (struct piece){access, joiner->regs[insn_base(access)].part,
						       insn_access_size(access->code) == 1};
	return &joiner->pieces[joiner->count++];
}

static void
note_store(struct joiner *joiner, struct insn *insn, registers_t live_after)
{
	const struct content *value = &joiner->regs[insn->src];
	struct piece *store = add_piece(joiner, insn);

	store->value = value->part;
	if (insn_has_class(insn, BPF_STX) && value->left == NULL && insn->src != insn->dst &&
	    !(live_after & REGISTER(insn->src)) && value->load != NULL &&
	    size_of(value->load) == size_of(store))
		store->copied = value->load;
	while (store != NULL && store->is_bytes)
		store = join_any_store(joiner, store);
}

static struct content
new_content(struct joiner *joiner)
{
	return (struct content){.part = {++joiner->names, 64}};
}

static struct content
note_arithmetic(struct joiner *joiner, struct insn *insn, registers_t live_after)
{
	struct content dst = joiner->regs[insn->dst];
	const struct content *src = insn_has_source(insn) ? &joiner->regs[insn->src] : NULL;
	uint8_t op = BPF_OP(insn->code);

	if (insn->code == (MOV64 | BPF_X))
		return (struct content){joiner->regs[insn->src].part};
	if (op == BPF_RSH && src == NULL && dst.part.right + insn->imm < 64) {
		if (insn_has_class(insn, BPF_ALU))
			dst.part.bits = RTE_MIN((int)dst.part.bits, dst.part.right + 32);
		dst.part.right += insn->imm;
		return (struct content){dst.part};
	}
	if ((op == BPF_LSH && src == NULL && shift_load(&dst, insn)) ||
	    (op == BPF_OR && src != NULL && !(live_after & REGISTER(insn->src)) &&
	     join_loads(&dst, src, insn)))
		return (struct content){new_content(joiner).part, dst.load, dst.left};
	return new_content(joiner);
}

static void
start_block(struct joiner *joiner)
{
	for (int reg = 0; reg <= R10; reg++)
		joiner->regs[reg] = new_content(joiner);
	joiner->count = 0;
}

static void
note(struct joiner *joiner, struct insn *insn, registers_t live_after)
{
	const struct insn original = *insn;
	struct content result = new_content(joiner);

	if (insn_has_class(insn, BPF_LDX))
		result.load = add_piece(joiner, insn);
	else if (insn_is_store(insn) && !insn_is_atomic(insn))
		note_store(joiner, insn, live_after);
	else if (insn_is_alu(insn))
		result = note_arithmetic(joiner, insn, live_after);
	else if (insn->code != OP_CONSTANT)
		start_block(joiner);
	for (int reg = 0; reg < REGISTER_COUNT; reg++)
		if (insn_uses(&original) & REGISTER(reg))
			joiner->regs[reg].load = NULL;
	if (insn_is_pure(&original))
		joiner->regs[original.dst] = result;
}

int
optimise_bytes(struct insns *list)
{
	registers_t *live = flow_liveness(list, false);
	bool *is_target = flow_targets(list);
	int result = live != NULL && is_target != NULL ? 0 : xdp_fail_memory();
	struct joiner joiner = {0};

	for (uint32_t i = 0; i < list->count && live != NULL && is_target != NULL; i++) {
		if (i == 0 || is_target[i] || joiner.count == PIECES_MAX)
			start_block(&joiner);
		note(&joiner, &list->at[i], flow_live_after(list, live, i));
	}
	free(live);
	free(is_target);
	return result;
}
