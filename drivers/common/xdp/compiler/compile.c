/* SPDX-License-Identifier: BSD-3-Clause */

/* From relocated instructions to code: inline, verify, legalise, optimise, load, scout. */

#include <assert.h>
#include <errno.h>

#include "xdp/base/interface.h"
#include "xdp/compiler/callbacks.h"
#include "xdp/compiler/compile.h"
#include "xdp/compiler/inline.h"
#include "xdp/compiler/lower/lower.h"
#include "xdp/compiler/scout/scout.h"
#include "xdp/compiler/verify/verify.h"

static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "the runtime is for little-endian hosts");

/*
 * In instructions repeated by loops. The kernel verifies a million at most, unless a helper counts
 * the turns; lowering adds some, and a turn is charged for all that it could have run.
 */
#define BUDGET (UINT64_C(1) << 26)
#define BUDGET_WITH_COUNTED_LOOPS (UINT64_C(1) << 30)

/* What a witness adds to its loops must not end a run that its program would finish. */
#define WITNESS_BUDGET_FACTOR 2
#define EXPLAINER_BUDGET_FACTOR 16

typedef int pass_fn(struct unit *unit);

static pass_fn *const program_passes[] = {
	unit_inline,	     unit_verify,   unit_report,
	unit_find_callbacks, unit_legalise, unit_optimise,
	unit_load_fragments, unit_scout,    NULL,
};

/* A witness borrows its program's scout, and the callbacks of its timers. */
static pass_fn *const witness_passes[] = {
	unit_inline,   unit_verify,   unit_report,	   unit_list_places,
	unit_legalise, unit_optimise, unit_load_fragments, NULL,
};

static void
finish_witness(struct compiled *witness, const struct xdp_source *source)
{
	witness->program = source->witness_of;
	witness->explainer = source->explainer;
	witness->budget *=
		source->explainer != NULL ? EXPLAINER_BUDGET_FACTOR : WITNESS_BUDGET_FACTOR;
	if (source->explainer != NULL)
		witness->code.entry = xdp_witness_enter;
}

struct xdp_code *
xdp_compile(const struct xdp_source *source)
{
	struct unit unit = {.source = source, .compiled = compiled_new(source->name)};

	if (unit.compiled == NULL)
		return NULL;

	struct xdp_code *code = &unit.compiled->code;
	pass_fn *const *passes = source->witness_of != NULL ? witness_passes : program_passes;
	int result = 0;

	/* No run may be the first to ask, since that takes a lock. */
	if (source->sees_twins)
		xdp_interface_twin_ifindex(1);
	for (size_t i = 0; passes[i] != NULL && result == 0; i++)
		result = passes[i](&unit);
	unit_free(&unit);
	if (result == 0)
		result = compile_callbacks(unit.compiled, source);
	if (result < 0) {
		xdp_code_put(code);
		errno = -result;
		return NULL;
	}
	code->kind = source->kind;
	code->frags = source->frags;
	code->report.source_insns = source->insn_count;
	unit.compiled->budget = unit.counts_loops ? BUDGET_WITH_COUNTED_LOOPS : BUDGET;
	compiled_choose_entry(unit.compiled, unit.acquires);
	if (source->witness_of != NULL)
		finish_witness(unit.compiled, source);
	return code;
}
