/* SPDX-License-Identifier: BSD-3-Clause */

/* Chooses the calls whose keys a scout notes, and what stands in for everything with an effect. */

#include <stdlib.h>
#include <string.h>

#include "xdp/base/error.h"
#include "xdp/compiler/scout/plan.h"
#include "xdp/helpers/stand_ins.h"
#include "xdp/helpers/table.h"
#include "xdp/maps/helpers.h"
#include "xdp/vm/scout.h"

/* A set of sites is one word. */
#define SITES_MAX 64

#define REPORTED_MAX 256

/* Programs compare random numbers with small limits, and act on a remainder of 0. It is prime. */
#define RANDOM_GUESS INT32_MAX

static bool
is_tail_call(const struct insn *insn)
{
	return insn->code == OP_FINAL_TAIL_CALL || insn->code == OP_NESTED_TAIL_CALL;
}

static bool
calls(const struct insn *insn, uint32_t id)
{
	return insn->code == OP_CALL && insn_object(insn) == xdp_helper_by_id(id);
}

static bool
looks_up(const struct insn *insn)
{
	return calls(insn, BPF_FUNC_map_lookup_elem) ||
	       calls(insn, BPF_FUNC_map_lookup_percpu_elem);
}

/* Most arrays hold settings and counters, and nobody asks why those are not prefetched. */
static bool
is_candidate(const struct insn *insn, const struct call *call)
{
	if (is_tail_call(insn) || calls(insn, BPF_FUNC_fib_lookup))
		return true;
	if (!looks_up(insn) && !calls(insn, BPF_FUNC_map_update_elem) &&
	    !calls(insn, BPF_FUNC_map_delete_elem))
		return false;
	switch (call->like != NULL ? call->like->attr.type : BPF_MAP_TYPE_UNSPEC) {
	case BPF_MAP_TYPE_ARRAY:
	case BPF_MAP_TYPE_PERCPU_ARRAY:
		return map_why_not_noted(call->like) == NULL &&
		       !(call->inlined && call->key_min == call->key_max);
	case BPF_MAP_TYPE_ARRAY_OF_MAPS:
	case BPF_MAP_TYPE_DEVMAP:
	case BPF_MAP_TYPE_XSKMAP:
		return false;
	default:
		return true;
	}
}

/* The verifier is not to inline it, as it does the look-up of an array with two arguments. */
static struct insn
map_call(const struct xdp_helper *helper, const struct call *call)
{
	return insn_call((uintptr_t)helper, call->inlined ? 3 : 2);
}

static struct insn
site_call(const struct insn *insn, const struct call *call)
{
	if (is_tail_call(insn))
		return insn_call((uintptr_t)&scout_helper_tail_call, 3);
	if (calls(insn, BPF_FUNC_fib_lookup))
		return insn_call((uintptr_t)&scout_helper_fib_lookup, 4);
	return map_call(looks_up(insn) ? &scout_helper_lookup : &scout_helper_note, call);
}

static bool
is_scratch(const struct call *call)
{
	return call->inlined && call->key_min == call->key_max && xdp_map_is_percpu(call->map) &&
	       call->map->value_stride <= SCOUT_SCRATCH_BYTES;
}

static void
replace_call(struct planned *planned, const struct insn *insn, const struct call *call)
{
	const struct xdp_helper *stand_in =
		insn->code == OP_CALL ? scout_stand_in(insn_object(insn)) : NULL;

	planned->role = ROLE_PLAIN;
	planned->insn = *insn;
	if (looks_up(insn) && is_scratch(call)) {
		planned->role = ROLE_SCRATCH;
		planned->insn = map_call(&scout_helper_scratch, call);
	} else if (looks_up(insn)) {
		if (!call->inlined)
			planned->insn = map_call(&scout_helper_peek, call);
	} else if (stand_in != NULL) {
		planned->insn.imm = (uintptr_t)stand_in;
	} else {
		planned->role = ROLE_GUESS;
		planned->insn =
			insn_constant(R0, calls(insn, BPF_FUNC_get_prandom_u32) ? RANDOM_GUESS : 0);
	}
}

static void
replace(struct planned *planned, const struct insn *insn, const struct fact *fact)
{
	if (insn->code == OP_CALL || is_tail_call(insn))
		replace_call(planned, insn, &fact->call);
	else if (insn_is_atomic(insn) && insn_defines(insn) != 0 && !fact->access.in_vm)
		planned->insn = insn_load(BPF_SIZE(insn->code), __builtin_ctz(insn_defines(insn)),
					  insn->dst, insn->off);
	else
		planned->insn = *insn;
}

void
plan_excuse(struct plan *plan, uint32_t index, const char *excuse)
{
	replace(&plan->at[index], &plan->unit->insns.at[index], &plan->unit->facts[index]);
	plan->at[index].excuse = excuse;
}

struct chooser {
	struct plan *plan;
	uint64_t
		*changed; /* before each instruction: the sites whose key may not be in its place */
	uint32_t sites[SITES_MAX];
	uint32_t site_count;
};

/* As the update that follows a miss does. Where less is known, only that is taken for granted. */
static bool
repeats_key(const struct chooser *chooser, uint32_t index)
{
	const struct unit *unit = chooser->plan->unit;
	const struct call *call = &unit->facts[index].call;

	if (looks_up(&unit->insns.at[index]) && (call->map == NULL || !call->key_in_vm))
		return false;
	for (uint32_t i = 0; i < chooser->site_count && call->key_regions != 0; i++) {
		const struct call *earlier = &unit->facts[chooser->sites[i]].call;

		if (!(chooser->changed[index] & RTE_BIT64(i)) && earlier->like == call->like &&
		    earlier->key_regions == call->key_regions &&
		    earlier->key_offset == call->key_offset)
			return true;
	}
	return false;
}

static uint64_t
keys_changed_by(const struct chooser *chooser, uint32_t index)
{
	const struct unit *unit = chooser->plan->unit;
	const struct insn *insn = &unit->insns.at[index];
	const struct access *access = &unit->facts[index].access;
	uint64_t changed = 0;

	for (uint32_t i = 0; i < chooser->site_count && insn_is_store(insn) && access->in_vm; i++) {
		const struct call *site = &unit->facts[chooser->sites[i]].call;

		if (site->key_in_vm &&
		    access->vm_offset < site->key_offset + (int32_t)site->like->attr.key_size &&
		    access->vm_offset + (int32_t)insn_access_size(insn->code) > site->key_offset)
			changed |= RTE_BIT64(i);
	}
	return changed;
}

/* Returns the new site as a set, which is empty if the call does not become one. */
static uint64_t
consider(struct chooser *chooser, uint32_t index, const char *excuse)
{
	const struct insn *insn = &chooser->plan->unit->insns.at[index];
	const struct call *call = &chooser->plan->unit->facts[index].call;
	struct planned *planned = &chooser->plan->at[index];

	/* An inner map need not have the size of its template, so that is asked at run time. */
	if (call->map != NULL && !is_tail_call(insn))
		planned->excuse = map_why_not_noted(call->map);
	if (planned->excuse == NULL)
		planned->excuse = excuse;
	if (planned->excuse != NULL || repeats_key(chooser, index))
		return 0;
	if (chooser->site_count == SITES_MAX) {
		planned->excuse = "it comes after " RTE_STR(SITES_MAX) " others";
		return 0;
	}
	planned->role = ROLE_SITE;
	planned->insn = site_call(insn, call);
	chooser->sites[chooser->site_count] = index;
	return RTE_BIT64(chooser->site_count++);
}

int
plan_sites(struct plan *plan, const char *excuse)
{
	const struct unit *unit = plan->unit;
	struct chooser chooser = {plan, calloc(unit->insns.count, sizeof(uint64_t))};

	if (chooser.changed == NULL)
		return xdp_fail_memory();
	chooser.changed[0] = UINT64_MAX;
	for (uint32_t i = 0; i < unit->insns.count; i++) {
		const struct insn *insn = &unit->insns.at[i];
		const struct fact *fact = &unit->facts[i];

		if (!fact_may_succeed(fact))
			continue;

		uint64_t changed = chooser.changed[i] | keys_changed_by(&chooser, i);

		replace(&plan->at[i], insn, fact);
		if (is_candidate(insn, &fact->call))
			changed &= ~consider(&chooser, i, excuse);
		if (fact->falls_through)
			chooser.changed[i + 1] |= changed;
		if (fact->jumps)
			chooser.changed[insn->target] |= changed;
	}
	plan->site_count = chooser.site_count;
	free(chooser.changed);
	return 0;
}

/* A function that is inlined twice has its look-ups twice. */
static bool
is_reported(const struct xdp_code_report *report, const struct xdp_lookup_report *lookup)
{
	for (const struct xdp_lookup_report *other = report->lookups; other < lookup; other++)
		if (other->helper == lookup->helper && other->map == lookup->map &&
		    other->excuse == lookup->excuse && strcmp(other->place, lookup->place) == 0)
			return true;
	return false;
}

int
plan_report(const struct plan *plan)
{
	const struct unit *unit = plan->unit;
	struct xdp_code_report *report = &unit->compiled->code.report;

	for (uint32_t i = 0; i < unit->insns.count && report->lookup_count < REPORTED_MAX; i++) {
		const struct insn *insn = &unit->insns.at[i];
		const struct call *call = &unit->facts[i].call;

		if (!fact_may_succeed(&unit->facts[i]) || !is_candidate(insn, call))
			continue;

		const struct xdp_helper *helper = is_tail_call(insn)
							  ? xdp_helper_by_id(BPF_FUNC_tail_call)
							  : insn_object(insn);
		struct xdp_lookup_report *lookup =
			realloc(report->lookups, (report->lookup_count + 1) * sizeof(*lookup));

		if (lookup == NULL)
			return xdp_fail_memory();
		report->lookups = lookup;
		lookup += report->lookup_count;
		lookup->helper = helper->name;
		lookup->map = call->map;
		lookup->excuse = plan->at[i].excuse;
		unit_describe_place(unit, insn->origin, lookup->place, sizeof(lookup->place));
		report->lookup_count += !is_reported(report, lookup);
	}
	return 0;
}
