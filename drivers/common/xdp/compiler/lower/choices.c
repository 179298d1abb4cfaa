/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * clang gives a program one exit, and sets the verdict long before it, often ahead of the test that
 * decides. A `return XDP_DROP` may have no instruction of its own. So this works backwards from the
 * exit, through copies and spills, and finds for each instruction what the verdict is bound to be.
 * The choice is made by the branch after which that is settled, or by what computes the value.
 *
 * A test whose other way can only abort, such as that of a counter's null pointer, chooses nothing
 * for the runs that pass it. No safety rests on any of this.
 */

#include "xdp/compiler/lower/choices.h"

#include <stdlib.h>

#include "xdp/base/error.h"
#include "xdp/compiler/ir/flow.h"
#include "xdp/compiler/verify/verify.h"

/* Each sweep carries what it has found through one more level of loops. */
#define SWEEPS_MAX 16

/* How far before a branch a constant is sought. */
#define LOOK_BACK_MAX 32

enum outlook_kind {
	OUTLOOK_NONE, /* no way leads to an exit */
	OUTLOOK_IN_REGISTER,
	OUTLOOK_IN_SLOT, /* at that offset in the vm_state */
	OUTLOOK_CONSTANT,
	OUTLOOK_COMPUTED, /* by that instruction */
	OUTLOOK_OPEN,
};

/* What the verdict is going to be, seen from before an instruction. */
struct outlook {
	uint8_t kind;
	bool is_variable; /* a slot too small for a spilled register, which a helper may fill */
	int32_t value;
	uint32_t source; /* an instruction that gives the constant, or computes */
};

struct seeker {
	const struct unit *unit;
	const bool *is_target;
	struct outlook *outlooks;
	uint8_t *choices;
	bool has_one_verdict; /* but for aborts, so that the tests for those are all there is */
};

static bool
is_same(struct outlook a, struct outlook b)
{
	return a.kind == b.kind && a.value == b.value;
}

static bool
is_held(struct outlook outlook)
{
	return outlook.kind == OUTLOOK_IN_REGISTER || outlook.kind == OUTLOOK_IN_SLOT;
}

static bool
aborts(struct outlook outlook)
{
	return outlook.kind == OUTLOOK_CONSTANT && outlook.value == XDP_ABORTED;
}

static struct outlook
in_register(uint8_t reg)
{
	return (struct outlook){OUTLOOK_IN_REGISTER, .value = reg};
}

static struct outlook
constant(int64_t value, uint32_t index)
{
	return (struct outlook){OUTLOOK_CONSTANT, .value = (int32_t)value, .source = index};
}

static struct outlook
computed(uint32_t index)
{
	return (struct outlook){OUTLOOK_COMPUTED, .value = index, .source = index};
}

/* The slot that an instruction reads or writes, if it is always the same. */
static struct outlook
slot_of(const struct insn *insn, const struct fact *fact)
{
	if (insn->code == OP_SAVE || insn->code == OP_RESTORE)
		return (struct outlook){OUTLOOK_IN_SLOT, .value = VM_OFFSET(stack) + insn->off};
	if (insn_is_access(insn) && fact->access.in_vm &&
	    fact->access.vm_offset >= VM_OFFSET(stack))
		return (struct outlook){OUTLOOK_IN_SLOT, BPF_SIZE(insn->code) != BPF_DW,
					fact->access.vm_offset};
	return (struct outlook){OUTLOOK_NONE};
}

static struct outlook
before_definition(const struct insn *insn, const struct fact *fact, uint32_t index)
{
	if (insn_is_alu(insn) && BPF_OP(insn->code) == BPF_MOV && insn_has_source(insn))
		return in_register(insn->src);
	if (insn_is_pure(insn) && slot_of(insn, fact).kind == OUTLOOK_IN_SLOT)
		return slot_of(insn, fact);
	if (insn->code == OP_CONSTANT || (insn_is_alu(insn) && BPF_OP(insn->code) == BPF_MOV))
		return constant(insn->imm, index);
	return computed(index);
}

/* For an instruction that does not branch. */
static struct outlook
step_back(const struct unit *unit, uint32_t index, struct outlook after)
{
	const struct insn *insn = &unit->insns.at[index];
	const struct fact *fact = &unit->facts[index];

	if (after.kind == OUTLOOK_IN_REGISTER && (insn_defines(insn) & REGISTER(after.value)))
		return before_definition(insn, fact, index);
	if (after.kind != OUTLOOK_IN_SLOT)
		return after;
	if (insn->code == OP_CALL && after.is_variable &&
	    (fact->call.output_regions & REGION_STACK))
		return computed(index);
	if (insn_is_pure(insn) || !is_same(slot_of(insn, fact), after))
		return after;
	if (insn_is_atomic(insn))
		return computed(index);
	return insn_has_class(insn, BPF_ST) ? constant(insn->imm, index) : in_register(insn->src);
}

/* Turns a register or a slot into the constant that it holds on the only way to a branch. */
static struct outlook
resolve(const struct seeker *seeker, uint32_t branch, struct outlook outlook)
{
	struct outlook earlier = outlook;

	for (uint32_t i = branch;
	     is_held(earlier) && i > 0 && !seeker->is_target[i] && branch - i < LOOK_BACK_MAX; i--)
		earlier = step_back(seeker->unit, i - 1, earlier);
	return earlier.kind == OUTLOOK_CONSTANT ? earlier : outlook;
}

static uint8_t
if_settled(struct outlook outlook, enum choice choice)
{
	return outlook.kind != OUTLOOK_OPEN ? choice : 0;
}

static struct outlook
join(struct seeker *seeker, uint32_t index, struct outlook next, struct outlook taken)
{
	if (next.kind == OUTLOOK_NONE || taken.kind == OUTLOOK_NONE || is_same(next, taken))
		return next.kind == OUTLOOK_NONE ? taken : next;

	struct outlook known_next = resolve(seeker, index, next);
	struct outlook known_taken = resolve(seeker, index, taken);

	if (is_same(known_next, known_taken))
		return known_next;
	if (!aborts(known_next) && !aborts(known_taken)) {
		seeker->choices[index] =
			if_settled(next, CHOICE_NEXT) | if_settled(taken, CHOICE_TARGET);
		return (struct outlook){OUTLOOK_OPEN};
	}
	seeker->choices[index] = seeker->has_one_verdict ? CHOICE_NEXT | CHOICE_TARGET
				 : aborts(known_next)	 ? CHOICE_NEXT
							 : CHOICE_TARGET;
	return aborts(known_next) ? taken : next;
}

/* Where it succeeds, the callee chooses, unless a function ignores what that returns. */
static struct outlook
before_tail_call(struct seeker *seeker, uint32_t index)
{
	const struct insn *insn = &seeker->unit->insns.at[index];

	seeker->choices[index] = CHOICE_NEXT;
	if (insn_has_target(insn) && !is_same(seeker->outlooks[insn->target], in_register(R0)))
		seeker->choices[index] |= CHOICE_TARGET;
	return (struct outlook){OUTLOOK_OPEN};
}

static struct outlook
look_from(struct seeker *seeker, uint32_t index)
{
	const struct insn *insn = &seeker->unit->insns.at[index];
	const struct fact *fact = &seeker->unit->facts[index];
	const struct outlook *outlooks = seeker->outlooks;
	const struct outlook none = {OUTLOOK_NONE};

	seeker->choices[index] = 0;
	if (!fact->reached || fact->fault != NULL)
		return none;
	if (insn->code == OP_FINAL_TAIL_CALL || insn->code == OP_NESTED_TAIL_CALL)
		return before_tail_call(seeker, index);
	if (insn->code == OP_JUMP)
		return outlooks[insn->target];
	if (insn_is_comparison(insn) && !(fact->jumps && fact->falls_through))
		return fact->jumps ? outlooks[insn->target] : outlooks[index + 1];
	if (insn_has_target(insn))
		return join(seeker, index, outlooks[index + 1], outlooks[insn->target]);
	if (!insn_falls_through(insn))
		return insn->code == OP_EXIT ? in_register(R0) : none;

	struct outlook outlook = step_back(seeker->unit, index, outlooks[index + 1]);

	if (is_same(outlook, computed(index)))
		seeker->choices[index] = CHOICE_NEXT;
	return outlook;
}

static bool
sweep(struct seeker *seeker)
{
	bool changed = false;

	for (uint32_t i = seeker->unit->insns.count; i-- > 0;) {
		struct outlook outlook = look_from(seeker, i);

		changed |= !is_same(outlook, seeker->outlooks[i]);
		seeker->outlooks[i] = outlook;
	}
	return changed;
}

uint8_t *
unit_find_choices(const struct unit *unit, uint32_t *first)
{
	bool *is_target = flow_targets(&unit->insns);
	struct seeker seeker = {
		.unit = unit,
		.is_target = is_target,
		.outlooks = calloc(unit->insns.count + 1, sizeof(*seeker.outlooks)),
		.choices = calloc(unit->insns.count, sizeof(*seeker.choices)),
	};

	if (is_target != NULL && seeker.outlooks != NULL && seeker.choices != NULL) {
		for (int i = 0; i < SWEEPS_MAX && sweep(&seeker); i++)
			continue;
		seeker.has_one_verdict = seeker.outlooks[0].kind == OUTLOOK_CONSTANT;
		sweep(&seeker);
		*first = seeker.outlooks[0].source;
	} else {
		xdp_fail_memory();
		free(seeker.choices);
		seeker.choices = NULL;
	}
	free(seeker.outlooks);
	free(is_target);
	return seeker.choices;
}
