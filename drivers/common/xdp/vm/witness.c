/* SPDX-License-Identifier: BSD-3-Clause */

#include "xdp/vm/witness.h"

#include "xdp/vm/compiled.h"

struct xdp_code *
xdp_witness_of(const struct xdp_code *code)
{
	/* Pairs with the release in the registry, which publishes it when it is whole. */
	return __atomic_load_n(&compiled_of(code)->witness, __ATOMIC_ACQUIRE);
}

const struct compiled *
compiled_call_witness(const struct compiled *compiled, struct vm_state *vm)
{
	const struct xdp_code *witness = xdp_witness_of(&compiled->code);

	if (witness != NULL)
		compiled = compiled_of(witness);
	vm->testimony = (struct testimony){.compiled = compiled};
	return compiled;
}

uint32_t
xdp_witness_run(const struct xdp_code *code, struct xdp_run *run, struct xdp_reason *reason)
{
	struct vm_state *vm = (struct vm_state *)run;
	uint32_t verdict = compiled_run_witness(compiled_call_witness(compiled_of(code), vm), vm);
	const struct testimony *testimony = &vm->testimony;
	const struct compiled *last = testimony->compiled;

	*reason = (struct xdp_reason){last->code.name, xdp_pointer(testimony->place)};
	if (testimony->fault != NULL) {
		reason->place = last->places != NULL ? &last->places[testimony->fault->insn] : NULL;
		reason->fault = testimony->fault->message;
	}
	/* A function may have the last word after a tail call of its own. */
	if (reason->place != NULL)
		reason->program = reason->place->program;
	return verdict;
}

uint64_t
xdp_witness_enter(struct xdp_run *run, const struct xdp_code *witness)
{
	struct xdp_explainer *explainer = compiled_of(witness)->explainer;
	struct xdp_reason reason;
	uint32_t verdict = xdp_witness_run(witness, run, &reason);

	explainer->ends(explainer, &reason);
	return verdict;
}

XDP_HELPER(xdp_witness_reaches)
{
	struct xdp_explainer *explainer = xdp_pointer(r1);

	explainer->reaches(explainer, xdp_pointer(r2));
	return 0;
}

XDP_HELPER(xdp_witness_returns)
{
	struct xdp_explainer *explainer = xdp_pointer(r1);

	explainer->returns(explainer, xdp_pointer(r2), xdp_pointer(r3), r4);
	return 0;
}
