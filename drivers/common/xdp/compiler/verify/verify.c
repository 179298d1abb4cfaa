/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * Verifies a program, and keeps its paths apart where merging them would leave checks.
 *
 * Compilers let one value vouch for another: a saved EtherType says which header pointer is not
 * null. Once the paths have met, the walk has lost that. So the code behind the meeting is copied
 * for each class of paths, and the new program is verified from scratch. No proof rests on how the
 * meeting or the classes were chosen.
 */

#include "xdp/compiler/verify/verify.h"

#include <errno.h>
#include <stdlib.h>

#include "xdp/base/error.h"
#include "xdp/compiler/ir/flow.h"
#include "xdp/compiler/verify/value.h"
#include "xdp/compiler/verify/walk.h"

#define WORK_MAX 400000000

/* All attempts together get a multiple of the first walk's work, and the program may grow so. */
#define ATTEMPTS_WORK_FACTOR 48
#define ATTEMPTS_WORK_MAX 40000000
#define GROWTH_FACTOR 8
#define SPLIT_SIZE_MAX 100000

static bool
is_checked(const struct unit *unit, uint32_t index)
{
	const struct insn *insn = &unit->insns.at[index];
	const struct fact *fact = &unit->facts[index];

	if (insn_has_class(insn, BPF_LDX) || insn_is_store(insn))
		return fact->reached && (fact->access.check != CHECK_NONE || fact->access.nullable);
	return fact->reached && insn->code == OP_CALL && fact->call.checked;
}

/* Whether a program is refused, or warned of, must not depend on its copies. */
static bool
can_fail(const struct unit *unit)
{
	for (uint32_t i = 0; i < unit->insns.count; i++)
		if (unit->facts[i].reached &&
		    (unit->facts[i].fault != NULL || unit->insns.at[i].code == OP_REFUSE))
			return true;
	return false;
}

/* The instructions of the source that have a check in any of their copies. */
static int
count_checks(const struct unit *unit)
{
	uint32_t last_origin = 0;
	int count = 0;

	for (uint32_t i = 0; i < unit->insns.count; i++)
		last_origin = RTE_MAX(last_origin, unit->insns.at[i].origin);

	bool *counted = calloc(last_origin + 1, sizeof(*counted));

	if (counted == NULL)
		return xdp_fail_memory();
	for (uint32_t i = 0; i < unit->insns.count; i++) {
		if (is_checked(unit, i) && !counted[unit->insns.at[i].origin]) {
			counted[unit->insns.at[i].origin] = true;
			count++;
		}
	}
	free(counted);
	return count;
}

static uint32_t
rank(uint32_t blame)
{
	return blame << 1 | ((blame & BLAME_KIND) != 0);
}

/* The next in the order of the program, or 0. */
static uint32_t
next_blame(const struct unit *unit, uint32_t after)
{
	uint32_t next = 0;

	for (uint32_t i = 0; i < unit->insns.count; i++) {
		uint32_t blame = unit->facts[i].reached ? unit->facts[i].blame : 0;

		if (rank(blame) > rank(after) && (next == 0 || rank(blame) < rank(next)))
			next = blame;
	}
	return next;
}

/* The copies reach past the last check, so that none gets weaker where they meet. */
static uint32_t
end_of_checks(const struct unit *unit)
{
	uint32_t end = unit->insns.count;

	while (end > 0 && !is_checked(unit, end - 1))
		end--;
	return end;
}

/* Leaves a verified program in `trial`, or gives -E2BIG. */
static int
try_split(const struct unit *unit, struct unit *trial, struct walk_plan *plan, uint32_t size_max)
{
	plan->classes = calloc(unit->insns.count, sizeof(*plan->classes));
	if (plan->classes == NULL)
		return xdp_fail_memory();
	trial->insns = unit->insns;

	int result = unit_walk(trial, plan);

	trial->insns = (struct insns){0};
	if (result == 0)
		result = flow_split(&unit->insns, BLAME_INDEX(plan->blame), end_of_checks(unit),
				    plan->classes, size_max, &trial->insns);
	free(plan->classes);
	plan->classes = NULL;
	return result < 0 ? result : unit_walk(trial, plan);
}

/* Returns whether it has replaced the program by one with fewer checks. */
static int
split_if_better(struct unit *unit, struct walk_plan *plan, uint32_t size_max)
{
	struct unit other = *unit;

	other.facts = NULL;
	other.live = NULL;
	other.insns = (struct insns){0};

	int result = try_split(unit, &other, plan, size_max);
	int before = result < 0 ? result : count_checks(unit);
	int after = before < 0 ? before : count_checks(&other);
	bool better = after >= 0 && after < before && !can_fail(&other);

	if (better)
		RTE_SWAP(*unit, other);
	insns_free(&other.insns);
	free(other.facts);
	free(other.live);
	return after < 0 && after != -E2BIG ? after : better;
}

static int
split_paths(struct unit *unit, uint64_t work)
{
	struct walk_plan plan = {RTE_MIN(ATTEMPTS_WORK_FACTOR * work, (uint64_t)ATTEMPTS_WORK_MAX)};
	uint32_t size_max = RTE_MIN(GROWTH_FACTOR * unit->insns.count, (uint32_t)SPLIT_SIZE_MAX);
	int result = 0;

	if (unit->insns.count > size_max || can_fail(unit))
		return 0;
	while (result >= 0 && plan.work_left > 2 * work &&
	       (plan.blame = next_blame(unit, result > 0 ? 0 : plan.blame)) != 0)
		result = split_if_better(unit, &plan, size_max);
	return RTE_MIN(result, 0);
}

int
unit_verify(struct unit *unit)
{
	struct walk_plan plan = {WORK_MAX};
	int result = unit_walk(unit, &plan);

	if (result == 0 && !unit->source->merge_paths)
		result = split_paths(unit, WORK_MAX - plan.work_left);
	if (result == 0 && unit_is_audited(unit))
		result = unit_walk(unit, &(struct walk_plan){WORK_MAX, .is_audited = true});
	unit->compiled->code.report.loops = unit->loops;
	return result;
}
