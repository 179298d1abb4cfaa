/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * Makes the slice a program of its own, which is verified and lowered like any other. So it has
 * every check, and confine() alone is what keeps it from having an effect.
 */

#include "xdp/compiler/scout/scout.h"

#include <errno.h>
#include <stdlib.h>

#include "xdp/base/error.h"
#include "xdp/compiler/ir/flow.h"
#include "xdp/compiler/lower/lower.h"
#include "xdp/compiler/scout/plan.h"
#include "xdp/helpers/stand_ins.h"

#define SCOUTED_INSNS_MAX 32768

static bool
needs_role(const struct plan *plan, enum role role)
{
	for (uint32_t i = 0; i < plan->unit->insns.count; i++)
		if (plan->at[i].role == role && plan->at[i].needed)
			return true;
	return false;
}

/* A guess may choose a way, but a key made from one is of no use. */
static int
slice_without_guessed_keys(struct plan *plan)
{
	int result = plan_slice(plan);

	if (result < 0 || !needs_role(plan, ROLE_GUESS))
		return result;
	for (uint32_t i = 0; i < plan->unit->insns.count && result == 0; i++) {
		if (plan->at[i].role != ROLE_SITE || !plan->unit->facts[i].call.key_in_vm)
			continue;
		result = plan_slice_arguments(plan, i);
		if (needs_role(plan, ROLE_GUESS))
			plan_excuse(
				plan, i,
				"its key comes from a helper that cannot be called ahead of time");
	}
	return result < 0 ? result : plan_slice(plan);
}

/* Label i is instruction i of the program, and the one after them is the end. */
static uint32_t
label_from(const struct plan *plan, uint32_t index)
{
	return RTE_MIN(plan->at[index].next, plan->unit->insns.count);
}

static int
add_needed(const struct plan *plan, struct insns *out)
{
	const struct unit *unit = plan->unit;

	insns_new_labels(out, unit->insns.count + 1);
	insns_add(out, insn_jump(label_from(plan, 0)));
	for (uint32_t i = 0; i < unit->insns.count; i++) {
		struct insn insn = plan->at[i].insn;

		if (!plan->at[i].needed)
			continue;
		insn.origin = unit->insns.at[i].origin;
		insn.depth = unit->insns.at[i].depth;
		if (insn_has_target(&insn))
			insn.target = label_from(plan, insn.target);
		if (insn.code == OP_CALL && insn_object(&insn) == &scout_helper_lookup &&
		    !plan->at[i].result_needed)
			insn.imm = (uintptr_t)&scout_helper_note;
		insns_place(out, i);
		insns_add(out, insn);
		insns_add(out, insn_jump(label_from(plan, i + 1)));
	}
	insns_place(out, unit->insns.count);
	insns_add(out, insn_constant(R0, 0));
	insns_add(out, (struct insn){.code = OP_EXIT});

	int result = insns_finish(out);

	return result < 0 ? result : flow_order(out);
}

static bool
is_own_copy(const struct unit *scout, const struct access *access)
{
	return access->check == CHECK_NONE && access->site != 0 &&
	       insn_object(&scout->insns.at[access->site - 1]) == &scout_helper_scratch &&
	       !scout->facts[access->site - 1].call.inlined;
}

static uint8_t
regions_written(const struct unit *scout, const struct insn *insn, const struct fact *fact)
{
	const struct xdp_helper *helper = insn_object(insn);

	if (insn->code == OP_CALL)
		return fact->call.output_regions |
		       (helper->flags & XDP_HELPER_WRITES_FRAME ? REGION_PACKET : 0);
	return insn_is_store(insn) && !is_own_copy(scout, &fact->access) ? fact->access.regions : 0;
}

/* A scout does not look at the clock, as a program does after such a step. */
static bool
may_take_long(const struct insn *insn, const struct fact *fact, bool searches_long)
{
	if (insn->code == OP_CALL)
		return fact->call.bulky || (fact->call.checked && searches_long);
	return insn_has_class(insn, BPF_LDX) && fact->access.check != CHECK_NONE &&
	       (fact->access.regions & (REGION_VALUE | REGION_MAP)) && searches_long;
}

/* Lets it write only to its stack and its copies. It gets one of the frame if it `writes_frame`. */
static void
confine(struct unit *scout)
{
	const bool searches_long = unit_searches_long(scout);
	uint8_t all = 0;

	for (uint32_t i = 0; i < scout->insns.count; i++) {
		const struct insn *insn = &scout->insns.at[i];
		struct fact *fact = &scout->facts[i];

		if (!fact_may_succeed(fact))
			continue;

		uint8_t regions = regions_written(scout, insn, fact);

		if ((regions & ~(REGION_STACK | REGION_PACKET)) ||
		    may_take_long(insn, fact, searches_long))
			fact->fault = "does what no scout may";
		all |= regions;
	}
	scout->compiled->code.report.writes_frame = all & REGION_PACKET;
}

/* Marks the instructions of the source whose calls the scout can come to and make. */
static int
find_calls_made(const struct unit *scout, bool *made)
{
	bool *reached = calloc(scout->insns.count + 1, sizeof(*reached));

	if (reached == NULL)
		return xdp_fail_memory();
	reached[0] = true;
	for (uint32_t i = 0; i < scout->insns.count; i++) {
		const struct insn *insn = &scout->insns.at[i];
		const struct fact *fact = &scout->facts[i];

		if (!reached[i] || !fact_may_succeed(fact))
			continue;
		made[insn->origin] |= insn->code == OP_CALL;
		reached[i + 1] |= fact->falls_through;
		if (fact->jumps)
			reached[insn->target] = true;
	}
	free(reached);
	return 0;
}

/* The verifier takes guesses for facts, and confine() ends paths. Returns how many sites are left.
 */
static int
excuse_unreached(struct plan *plan, const struct unit *scout)
{
	bool *made = calloc(scout->source->insn_count, sizeof(*made));
	int result = made != NULL ? find_calls_made(scout, made) : xdp_fail_memory();

	for (uint32_t i = 0; i < plan->unit->insns.count && result >= 0; i++) {
		if (plan->at[i].role != ROLE_SITE)
			continue;
		if (made[plan->unit->insns.at[i].origin])
			result++;
		else
			plan->at[i].excuse =
				"the way to it has a step that cannot be taken ahead of time";
	}
	free(made);
	return result;
}

/* Returns 1 if there is a scout. */
static int
translate(struct plan *plan, struct unit *scout)
{
	static int (*const passes[])(struct unit *) = {unit_legalise, unit_optimise,
						       unit_load_fragments};
	const struct compiled *program = plan->unit->compiled;
	struct xdp_code *code = &scout->compiled->code;

	scout->compiled->stack_size = program->stack_size;
	for (; code->map_count < program->code.map_count; code->map_count++)
		code->maps[code->map_count] = xdp_map_get(program->code.maps[code->map_count]);

	int result = add_needed(plan, &scout->insns);

	if (result == 0)
		result = unit_verify(scout);
	if (result < 0)
		return result;
	confine(scout);
	result = excuse_unreached(plan, scout);
	if (result <= 0)
		return result;
	for (size_t i = 0; i < RTE_DIM(passes) && result >= 0; i++)
		result = passes[i](scout);
	if (result < 0)
		return result;
	compiled_choose_entry(scout->compiled, false);
	return 1;
}

static int
compile(struct plan *plan)
{
	struct xdp_source source = *plan->unit->source;
	struct unit scout = {.source = &source,
			     .compiled = compiled_new(source.name),
			     .save_count = plan->unit->save_count};

	if (scout.compiled == NULL)
		return xdp_failure();
	/* An audit follows one piece of code. */
	source.audit = NULL;

	int result = translate(plan, &scout);

	unit_free(&scout);
	if (result > 0)
		plan->unit->compiled->code.scout = &scout.compiled->code;
	else
		xdp_code_put(&scout.compiled->code);
	if (result == -ENOMEM)
		return result;
	for (uint32_t i = 0; i < plan->unit->insns.count && result < 0; i++)
		if (plan->at[i].role == ROLE_SITE)
			plan->at[i].excuse = "the way to it is too complex";
	return 0;
}

static const char *
general_excuse(const struct unit *unit)
{
	if (unit->source->kind != XDP_ATTACH_PORT)
		return "the program of a map's entry runs on one frame at a time";
	if (unit->insns.count > SCOUTED_INSNS_MAX)
		return "the program has more than " RTE_STR(SCOUTED_INSNS_MAX) " instructions";
	return NULL;
}

int
unit_scout(struct unit *unit)
{
	if (unit->source->callback != 0)
		return 0;

	struct plan plan = {unit, calloc(unit->insns.count, sizeof(*plan.at))};
	const char *excuse = general_excuse(unit);
	int result = plan.at != NULL ? plan_sites(&plan, excuse) : xdp_fail_memory();

	if (result == 0 && plan.site_count > 0)
		result = slice_without_guessed_keys(&plan);
	if (result == 0 && needs_role(&plan, ROLE_SITE))
		result = compile(&plan);
	if (result == 0)
		result = plan_report(&plan);
	free(plan.at);
	return result;
}
