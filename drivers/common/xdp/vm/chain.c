/* SPDX-License-Identifier: BSD-3-Clause */

#include "xdp/vm/chain.h"

#include <stdlib.h>

#include "xdp/base/error.h"
#include "xdp/base/names.h"
#include "xdp/vm/compiled.h"

/* As in Linux, a program finds the frame, its metadata and its target as the last one left them. */
static __rte_always_inline uint32_t
run_members(const struct compiled *chain, struct xdp_run *run, xdp_member_fn *callback,
	    void *context)
{
	struct xdp_chain_member *member = chain->members, *end = member + chain->member_count;
	const uint64_t faults = run->fault_count;

	do {
		uint32_t verdict = callback != NULL ? callback(context, member - chain->members,
							       member->code, run)
						    : xdp_code_run(member->code, run);

		if (unlikely(verdict > XDP_REDIRECT)) {
			if (!__atomic_load_n(&member->gave_no_verdict, __ATOMIC_RELAXED))
				__atomic_store_n(&member->gave_no_verdict, true, __ATOMIC_RELAXED);
			return verdict;
		}
		/* A program may go on after its own XDP_ABORTED, but a fault must drop the frame.
		 */
		if (!(member->goes_on >> verdict & 1) ||
		    (unlikely(verdict == XDP_ABORTED) && run->fault_count != faults))
			return verdict;
	} while (++member < end);
	return XDP_PASS;
}

static uint64_t
enter_chain(struct xdp_run *run, const struct xdp_code *code)
{
	return run_members(compiled_of(code), run, NULL, NULL);
}

bool
xdp_code_is_chain(const struct xdp_code *code)
{
	return compiled_of(code)->members != NULL;
}

uint32_t
xdp_chain_run_by(const struct xdp_code *code, struct xdp_run *run, xdp_member_fn *callback,
		 void *context)
{
	return xdp_code_is_chain(code) ? run_members(compiled_of(code), run, callback, context)
				       : callback(context, 0, code, run);
}

static struct compiled *
new_empty(const char *name, uint32_t room)
{
	struct compiled *chain = compiled_new(name);

	if (chain == NULL || (chain->members = calloc(room, sizeof(*chain->members))) != NULL)
		return chain;
	xdp_code_put(&chain->code);
	xdp_fail_memory();
	return NULL;
}

static void
append(struct compiled *chain, struct xdp_code *code, uint32_t goes_on)
{
	chain->members[chain->member_count++] =
		(struct xdp_chain_member){xdp_code_get(code), goes_on};
}

/* The scout of a chain is only the list of its members' scouts. */
static int
gather_scouts(struct compiled *chain)
{
	for (uint32_t i = 0; i < chain->member_count; i++) {
		struct xdp_code *scout = chain->members[i].code->scout;

		if (scout == NULL)
			continue;
		if (chain->code.scout == NULL) {
			struct compiled *scouts = new_empty(chain->code.name, chain->member_count);

			if (scouts == NULL)
				return xdp_failure();
			chain->code.scout = &scouts->code;
		}
		append(compiled_of(chain->code.scout), scout, 0);
	}
	return 0;
}

struct xdp_code *
xdp_chain_new(const struct xdp_chain_member *members, uint32_t count)
{
	struct xdp_names names = {0};

	for (uint32_t i = 0; i < count; i++)
		xdp_names_add(&names, members[i].code->name);

	struct compiled *chain = new_empty(names.list, count);

	if (chain == NULL)
		return NULL;

	struct xdp_code *code = &chain->code;

	code->entry = chain->unlinked_entry = enter_chain;
	code->frags = code->report.jit = true;
	for (uint32_t i = 0; i < count; i++) {
		const struct xdp_code *member = members[i].code;

		append(chain, members[i].code, members[i].goes_on);
		code->frags &= member->frags;
		code->report.jit &= member->report.jit;
		code->report.writes_frame |= member->report.writes_frame;
		code->report.accesses += member->report.accesses;
	}
	if (gather_scouts(chain) == 0)
		return code;
	xdp_code_put(code);
	return NULL;
}

bool
xdp_chain_gave_no_verdict(const struct xdp_code *chain, uint32_t index)
{
	return __atomic_load_n(&compiled_of(chain)->members[index].gave_no_verdict,
			       __ATOMIC_RELAXED);
}
