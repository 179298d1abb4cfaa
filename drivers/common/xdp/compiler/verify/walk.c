/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * Carries states through the program until they cover every run.
 *
 * Paths are merged where they meet, so the work does not depend on their number. A sweep goes
 * through the instructions in order; only loop heads keep a state between sweeps. The facts that
 * count are those of a sweep in which no backward jump brought anything new.
 */

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "xdp/base/error.h"
#include "xdp/compiler/ir/flow.h"
#include "xdp/compiler/verify/step.h"
#include "xdp/compiler/verify/walk.h"
#include "xdp/maps/map.h"

#define STATE_MEMORY_MAX (512u << 20)

#define GROWTH_BEFORE_WIDENING 1

static const struct patience usual_patience = {
	.before_common_sizes = 40, .before_anything = 60, .work = 20000000};

struct place {
	struct state *state; /* of the jumps that have arrived; a loop head keeps it */
	uint32_t growth;
	bool is_loop_head;
};

struct walk {
	struct unit *unit;
	struct walk_plan *plan;
	const struct patience *patience;
	struct place *places;
	size_t memory;
	uint64_t work;
	bool alive; /* `current` is the state of the next instruction */
	bool loop_grew;
	struct state current;
	struct state taken;
	struct state joined;
};

static void
copy_state(struct walk *walk, struct state *to, const struct state *from)
{
	memcpy(to, from, state_size(from));
	walk->work += REGISTER_COUNT + from->cell_count;
}

static void
drop_state(struct walk *walk, struct place *place)
{
	if (place->state != NULL)
		walk->memory -= state_size(place->state);
	free(place->state);
	place->state = NULL;
}

static int
keep_state(struct walk *walk, struct place *place, const struct state *state)
{
	drop_state(walk, place);
	if (walk->memory > STATE_MEMORY_MAX)
		return xdp_fail(E2BIG, "the program is too complex to verify in %u MiB",
				STATE_MEMORY_MAX >> 20);
	place->state = malloc(state_size(state));
	if (place->state == NULL)
		return xdp_fail_memory();
	walk->memory += state_size(state);
	copy_state(walk, place->state, state);
	return 0;
}

static void
add_thresholds(struct thresholds *thresholds, struct number operand)
{
	/* A counter rests at a bound, or one step short of it. */
	for (int step = -1; step <= 1 && operand.max < OFFSET_MAX && operand.max > -OFFSET_MAX;
	     step++)
		if (thresholds->count < RTE_DIM(thresholds->at))
			thresholds->at[thresholds->count++] = operand.max + step;
}

static void
find_thresholds(struct walk *walk, uint32_t head, uint32_t latch, struct thresholds *thresholds)
{
	static const int64_t common[] = {
		-OFFSET_MAX / 2, INT32_MIN, -STACK_SIZE, 0,
		PACKET_SIZE_MAX, INT32_MAX, UINT32_MAX,	 OFFSET_MAX / 2,
	};
	const struct patience *patience = walk->patience;
	uint32_t growth = walk->work > patience->work ? UINT32_MAX : walk->places[head].growth;

	thresholds->count = growth < patience->before_anything ? RTE_DIM(common) : 0;
	memcpy(thresholds->at, common, sizeof(common));
	for (uint32_t i = latch + 1; growth < patience->before_common_sizes && i-- > head;) {
		const struct fact *fact = &walk->unit->facts[i];

		if (!fact->reached || !insn_is_comparison(&walk->unit->insns.at[i]))
			continue;
		if (number_is_constant(fact->dst))
			add_thresholds(thresholds, fact->dst);
		if (!number_is(fact->src, 0))
			add_thresholds(thresholds, fact->src);
	}
}

/* Adds paths to those of a place. For a loop's head, returns whether that told anything new. */
static int
arrive(struct walk *walk, uint32_t from, uint32_t index, struct state *state,
       const struct thresholds *thresholds)
{
	struct place *place = &walk->places[index];

	if (walk->plan->classes != NULL && index == BLAME_INDEX(walk->plan->blame))
		walk->plan->classes[from] = state_class(state, walk->plan->blame);
	for (int r = 0; r < REGISTER_COUNT; r++)
		if (!(walk->unit->live[index] & REGISTER(r)))
			state->regs[r] = value_unset();
	if (place->state != NULL) {
		state_join(&walk->joined, place->state, state, thresholds,
			   place->is_loop_head ? 0 : index);
		walk->work += 2 * (REGISTER_COUNT + state->cell_count + place->state->cell_count);
		if (place->is_loop_head && state_equal(&walk->joined, place->state))
			return 0;
		state = &walk->joined;
	}

	int result = keep_state(walk, place, state);

	return result < 0 ? result : 1;
}

/* Sets `*next` to the loop's head if the loop needs another look. */
static int
jump(struct walk *walk, uint32_t from, struct state *state, uint32_t *next)
{
	uint32_t target = walk->unit->insns.at[from].target;
	struct thresholds thresholds;

	walk->unit->facts[from].jumps = true;
	if (target > from)
		return arrive(walk, from, target, state, NULL);
	find_thresholds(walk, target, from, &thresholds);
	walk->work += (from - target) / 16;

	int grew =
		arrive(walk, from, target, state,
		       walk->places[target].growth < GROWTH_BEFORE_WIDENING ? NULL : &thresholds);

	if (grew > 0) {
		walk->places[target].growth++;
		walk->loop_grew = true;
		walk->alive = false;
		*next = target;
	}
	return grew;
}

/* Makes `current` the state of an instruction that jumps lead to. */
static int
gather(struct walk *walk, uint32_t index)
{
	struct place *place = &walk->places[index];

	if (place->state == NULL && !place->is_loop_head)
		return 0;

	int result = walk->alive ? arrive(walk, index - 1, index, &walk->current, NULL) : 0;

	if (result < 0 || place->state == NULL)
		return result;
	copy_state(walk, &walk->current, place->state);
	walk->alive = true;
	if (!place->is_loop_head)
		drop_state(walk, place);
	return 0;
}

static bool
reads_unset_register(const struct step *step)
{
	/* Helpers may have optional arguments, and a caller's registers are saved unseen. */
	if (step->insn->code == OP_CALL || step->insn->code == OP_SAVE)
		return false;
	for (int r = 0; r < REGISTER_COUNT; r++)
		if ((insn_uses(step->insn) & REGISTER(r)) &&
		    (step->state->regs[r].flags & VALUE_UNSET))
			return true;
	return false;
}

static struct value
map_reference(const struct insn *insn)
{
	const struct xdpmd_map *map = insn_object(insn);
	struct value value = insn->code == OP_MAP ? value_pointer(KIND_MAP) : value_in_map(map);

	value.map = map;
	value.flags = VALUE_EXACT;
	if (insn->code == OP_MAP_VALUE)
		value.number = number_constant(insn->off);
	return value;
}

/* Everything but comparisons. */
static bool
execute(const struct step *step)
{
	const struct insn *insn = step->insn;

	switch (insn->code) {
	case OP_CONSTANT:
		step_result(step, value_number(number_constant(insn->imm)));
		return true;
	case OP_MAP:
	case OP_MAP_VALUE:
		step_result(step, map_reference(insn));
		return true;
	case OP_CPU:
		step_result(step, value_number(number_range(0, xdpmd_cpu_count() - 1)));
		return true;
	case OP_SAVE:
		stack_store(step->state, insn->off, 8, step_copy(step, insn->src));
		return true;
	case OP_RESTORE:
		step_result(step, stack_load(step->state, insn->off, insn->off + 8, 8));
		return true;
	case OP_LEAVE:
		stack_leave(step->state, insn->depth);
		return true;
	case OP_CALL:
		return step_call(step);
	case OP_FINAL_TAIL_CALL:
	case OP_NESTED_TAIL_CALL:
		return step_tail_call(step);
	case OP_EXIT:
		step->fact->dst = value_bits(&step->state->regs[R0]);
		return true;
	case OP_FAULT:
		return step_fault(step, insn_object(insn));
	default:
		break;
	}
	if (insn_is_alu(insn))
		step_arithmetic(step);
	else if (insn_is_store(insn))
		return step_store(step);
	return !insn_has_class(insn, BPF_LDX) || step_load(step);
}

/* Splits `current` between the outcomes, and returns whether `taken` has any paths. */
static bool
compare(struct walk *walk, struct step *step)
{
	struct value dst = step_read(step, step->insn->dst);
	struct value src = step_operand(step);
	bool vague = ((dst.flags | src.flags) & VALUE_VAGUE) ||
		     (src.kind == KIND_NUMBER && !number_is_constant(src.number));

	copy_state(walk, &walk->taken, &walk->current);
	walk->alive = step_assume(step, false);
	step->state = &walk->taken;

	bool jumps = step_assume(step, true);

	/* The kernel may rule out either outcome, so a fault after this is no reason to refuse. */
	if (vague && jumps && walk->alive)
		walk->current.sure = walk->taken.sure = false;
	return jumps;
}

static int
visit(struct walk *walk, uint32_t index, uint32_t *next)
{
	const struct insn *insn = &walk->unit->insns.at[index];
	struct step step = {walk->unit, &walk->current, insn, &walk->unit->facts[index], index + 1};
	bool jumps = false;

	if (walk->plan->is_audited)
		walk->unit->source->audit->note_state(walk->unit, index, &walk->current);
	memset(step.fact, 0, sizeof(*step.fact));
	step.fact->reached = true;
	walk->work += 1 + walk->current.cell_count / 4;
	if (reads_unset_register(&step)) {
		walk->alive = step_fault(&step, "reads a register that it has not set");
	} else if (insn_is_comparison(insn)) {
		jumps = compare(walk, &step);
	} else {
		walk->alive = execute(&step);
		jumps = walk->alive && insn_has_target(insn);
		walk->alive = walk->alive && insn_falls_through(insn);
		/* Arriving at the target forgets the registers that are dead there. */
		if (jumps && walk->alive) {
			copy_state(walk, &walk->taken, &walk->current);
			step.state = &walk->taken;
		}
	}
	step.fact->falls_through = walk->alive;
	return jumps ? jump(walk, index, step.state, next) : 0;
}

static int
sweep(struct walk *walk)
{
	memset(&walk->current, 0, offsetof(struct state, cells));
	for (int r = 0; r < REGISTER_COUNT; r++)
		walk->current.regs[r] = r == R1 ? value_pointer(KIND_CONTEXT) : value_unset();
	walk->current.sure = true;
	walk->alive = true;
	walk->loop_grew = false;

	for (uint32_t index = 0, next; index < walk->unit->insns.count; index = next) {
		int result = gather(walk, index);

		next = index + 1;
		walk->unit->facts[index].reached = false;
		if (result >= 0 && walk->alive)
			result = visit(walk, index, &next);
		if (result < 0)
			return result;
		if (++walk->work > walk->plan->work_left)
			return xdp_fail(E2BIG, "the program is too complex to verify");
	}
	return 0;
}

static int
find_facts(struct walk *walk)
{
	const struct insns *insns = &walk->unit->insns;
	int result;

	for (uint32_t i = 0; i < insns->count; i++)
		if (insn_has_target(&insns->at[i]) && insns->at[i].target <= i)
			walk->places[insns->at[i].target].is_loop_head = true;
	do
		result = sweep(walk);
	while (result == 0 && walk->loop_grew);
	walk->unit->loops = 0;
	for (uint32_t i = 0; i < insns->count; i++) {
		walk->unit->loops += walk->places[i].is_loop_head && walk->unit->facts[i].reached;
		drop_state(walk, &walk->places[i]);
	}
	return result;
}

int
unit_walk(struct unit *unit, struct walk_plan *plan)
{
	const struct audit *audit = unit->source->audit;
	struct walk *walk = calloc(1, sizeof(*walk));
	struct place *places = calloc(unit->insns.count, sizeof(*places));
	int result;

	free(unit->facts);
	free(unit->live);
	unit->facts = calloc(unit->insns.count, sizeof(*unit->facts));
	unit->live = flow_liveness(&unit->insns, false);
	if (walk == NULL || places == NULL || unit->facts == NULL || unit->live == NULL) {
		result = xdp_fail_memory();
	} else {
		walk->unit = unit;
		walk->plan = plan;
		walk->places = places;
		walk->patience = audit != NULL ? &audit->patience : &usual_patience;
		result = find_facts(walk);
		plan->work_left -= RTE_MIN(walk->work, plan->work_left);
	}
	if (result == 0 && audit != NULL && plan->is_audited)
		audit->note_facts(unit);
	free(places);
	free(walk);
	return result;
}
