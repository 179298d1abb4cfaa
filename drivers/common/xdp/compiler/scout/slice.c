/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * Finds, backwards, the instructions that compute the keys and those that choose the way to them.
 * It need not be exact: the scout is verified anew, so a mistake here only makes it guess wrong.
 */

#include <stdlib.h>
#include <string.h>

#include "xdp/base/error.h"
#include "xdp/compiler/scout/plan.h"

/* Each carries needs once more round the loops. Slices of arguments are many, so get fewer. */
#define SWEEPS_MAX 16
#define ARGUMENT_SWEEPS_MAX 3

/* The `next` of a loop's head, until a sweep has come to it. */
#define NOT_YET (SCOUT_END - 1)

#define SLOT_SIZE 4
#define SLOT_COUNT (RTE_SIZEOF_FIELD(struct vm_state, stack) / SLOT_SIZE)

/* What is read later on. Each member is a set. */
struct needs {
	uint64_t stack[(SLOT_COUNT + 63) / 64];
	uint32_t scratch; /* by a hash of map and key */
	registers_t registers;
	uint16_t frame;
};

struct slicer {
	struct plan *plan;
	struct needs *before;
	uint32_t sole_site; /* or SCOUT_END for all */
};

/* The memory that an instruction reads or writes. */
struct span {
	uint8_t regions;
	uint32_t scratch;
	uint32_t from; /* bytes of the stacks */
	uint32_t to;
};

static struct span
anywhere_in(uint8_t regions)
{
	return (struct span){regions, regions & REGION_VALUE ? UINT32_MAX : 0, 0,
			     regions & REGION_STACK ? SLOT_COUNT * SLOT_SIZE : 0};
}

static struct span
on_stack(int32_t vm_offset, uint32_t size)
{
	uint32_t from = vm_offset - VM_OFFSET(stack);

	return (struct span){REGION_STACK, 0, from, from + size};
}

static struct span
span_of_access(const struct plan *plan, uint32_t index)
{
	const struct insn *insn = &plan->at[index].insn;
	const struct access *access = &plan->unit->facts[index].access;

	if (insn->code == OP_SAVE || insn->code == OP_RESTORE)
		return on_stack(VM_OFFSET(stack) + insn->off, sizeof(uint64_t));
	if (access->in_vm && access->vm_offset < VM_OFFSET(stack))
		return anywhere_in(access->is_context_address ? REGION_PACKET : 0);
	if (access->in_vm)
		return on_stack(access->vm_offset, insn_access_size(insn->code));

	struct span span = anywhere_in(access->regions & ~REGION_VALUE);

	if (access->site != 0 && plan->at[access->site - 1].role == ROLE_SCRATCH) {
		const struct call *lookup = &plan->unit->facts[access->site - 1].call;

		span.scratch = RTE_BIT32((lookup->map->resource.id * 7 + lookup->key_min) % 32);
	}
	return span;
}

static struct span
span_read_by_call(const struct plan *plan, uint32_t index)
{
	const struct xdp_helper *helper = insn_object(&plan->at[index].insn);
	const struct call *call = &plan->unit->facts[index].call;
	uint8_t regions = 0;

	if (call->key_in_vm)
		return on_stack(call->key_offset, call->like->attr.key_size);
	/* The callee of a tail call may read all but the stack. */
	if (plan->unit->insns.at[index].code != OP_CALL)
		return anywhere_in(REGION_PACKET | REGION_VALUE);
	for (int i = 0; i < XDP_HELPER_ARGS; i++)
		if (xdp_arg_is_key(&helper->args[i]))
			regions |= call->key_regions;
		else if (xdp_arg_is_memory(&helper->args[i]))
			regions |= REGION_STACK | REGION_PACKET;
		else if (helper->args[i].kind == XDP_ARG_CONTEXT)
			regions |= REGION_PACKET;
	return anywhere_in(regions);
}

static struct span
span_written_by_call(const struct xdp_helper *helper, const struct call *call)
{
	return anywhere_in((call->output_regions & ~REGION_VALUE) |
			   (helper->flags & XDP_HELPER_WRITES_FRAME ? REGION_PACKET : 0));
}

/* The slots that a span touches, of those in one word of a set. */
static uint64_t
slots_in_word(struct span span, uint32_t word)
{
	uint32_t first = RTE_MAX(span.from / SLOT_SIZE, 64 * word);
	uint32_t end = RTE_MIN((span.to + SLOT_SIZE - 1) / SLOT_SIZE, 64 * (word + 1));

	return first < end ? UINT64_MAX >> (64 - (end - first)) << first % 64 : 0;
}

static bool
needs_any(const struct needs *needs, struct span span)
{
	for (uint32_t word = 0; word * 64 * SLOT_SIZE < span.to; word++)
		if (needs->stack[word] & slots_in_word(span, word))
			return true;
	return (needs->scratch & span.scratch) || (needs->frame && (span.regions & REGION_PACKET));
}

static void
need(struct needs *needs, struct span span)
{
	for (uint32_t word = 0; word * 64 * SLOT_SIZE < span.to; word++)
		needs->stack[word] |= slots_in_word(span, word);
	needs->scratch |= span.scratch;
	needs->frame |= (span.regions & REGION_PACKET) != 0;
}

/* Only a store to a known place hides what was there. */
static void
satisfy(struct needs *needs, struct span span)
{
	if (span.to - span.from > sizeof(uint64_t))
		return;
	for (uint32_t slot = (span.from + SLOT_SIZE - 1) / SLOT_SIZE; slot < span.to / SLOT_SIZE;
	     slot++)
		needs->stack[slot / 64] &= ~RTE_BIT64(slot % 64);
}

/* Adds the needs of a successor, and returns its `next`. */
static uint32_t
join(const struct slicer *slicer, struct needs *needs, uint32_t successor)
{
	const struct needs *more = &slicer->before[successor];

	for (size_t i = 0; i < RTE_DIM(needs->stack); i++)
		needs->stack[i] |= more->stack[i];
	needs->scratch |= more->scratch;
	needs->registers |= more->registers;
	needs->frame |= more->frame;
	return slicer->plan->at[successor].next;
}

/* Turns the needs after an instruction into those before it. */
static void
pass(const struct slicer *slicer, uint32_t index, struct needs *needs)
{
	struct planned *planned = &slicer->plan->at[index];
	const struct insn *insn = &planned->insn;
	struct span read = {0};
	struct span written = {0};

	if (insn->code == OP_CALL) {
		read = span_read_by_call(slicer->plan, index);
		written = span_written_by_call(insn_object(insn),
					       &slicer->plan->unit->facts[index].call);
	} else if (insn_has_class(insn, BPF_LDX) || insn->code == OP_RESTORE) {
		read = span_of_access(slicer->plan, index);
	} else if (insn_is_store(insn) || insn->code == OP_SAVE) {
		written = span_of_access(slicer->plan, index);
		if (insn_is_atomic(insn))
			read = written;
	}
	planned->result_needed = needs->registers & insn_defines(insn);
	planned->needed |= planned->result_needed || needs_any(needs, written) ||
			   (planned->role == ROLE_SITE &&
			    (slicer->sole_site == SCOUT_END || slicer->sole_site == index));
	if (!planned->needed)
		return;
	satisfy(needs, written);
	need(needs, read);
	needs->registers &= ~insn_defines(insn);
	/* The third argument that map_call() names is never read. */
	needs->registers |= insn->code == OP_CALL && slicer->plan->unit->facts[index].call.inlined
				    ? REGISTERS_ARGUMENTS(2)
				    : insn_uses(insn);
}

/* Returns whether anything changed. */
static bool
visit(const struct slicer *slicer, uint32_t index)
{
	struct planned *planned = &slicer->plan->at[index];
	const struct fact *fact = &slicer->plan->unit->facts[index];
	const uint32_t former_next = planned->next;
	/* The scout has a budget of its own in place of may_goto, and no tail call returns. */
	bool jumps = fact->jumps &&
		     (planned->insn.code == OP_JUMP || insn_is_comparison(&planned->insn));
	struct needs needs = {0};
	uint32_t below = fact->falls_through ? join(slicer, &needs, index + 1) : NOT_YET;
	uint32_t taken = jumps ? join(slicer, &needs, planned->insn.target) : NOT_YET;

	if (below != taken && below != NOT_YET && taken != NOT_YET &&
	    slicer->sole_site == SCOUT_END)
		planned->needed = true;
	pass(slicer, index, &needs);
	if (planned->needed)
		planned->next = index;
	else if (!fact->falls_through && !jumps)
		planned->next = SCOUT_END;
	else
		planned->next = below != NOT_YET ? below : taken;

	bool changed = planned->next != former_next ||
		       memcmp(&needs, &slicer->before[index], sizeof(needs)) != 0;

	slicer->before[index] = needs;
	return changed;
}

static int
slice(struct plan *plan, uint32_t sole_site, int sweeps)
{
	const struct unit *unit = plan->unit;
	struct slicer slicer = {plan, calloc(unit->insns.count, sizeof(struct needs)), sole_site};
	bool changed = true;

	if (slicer.before == NULL)
		return xdp_fail_memory();
	for (uint32_t i = 0; i < unit->insns.count; i++) {
		plan->at[i].needed = false;
		plan->at[i].next = fact_may_succeed(&unit->facts[i]) ? NOT_YET : SCOUT_END;
	}
	for (; sweeps > 0 && changed; sweeps--) {
		changed = false;
		for (uint32_t i = unit->insns.count; i-- > 0;)
			if (fact_may_succeed(&unit->facts[i]))
				changed |= visit(&slicer, i);
	}
	for (uint32_t i = 0; i < unit->insns.count; i++)
		if (plan->at[i].next == NOT_YET)
			plan->at[i].next = SCOUT_END;
	free(slicer.before);
	return 0;
}

int
plan_slice(struct plan *plan)
{
	return slice(plan, SCOUT_END, SWEEPS_MAX);
}

int
plan_slice_arguments(struct plan *plan, uint32_t site)
{
	return slice(plan, site, ARGUMENT_SWEEPS_MAX);
}
