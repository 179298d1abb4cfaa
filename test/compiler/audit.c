/* SPDX-License-Identifier: BSD-3-Clause */

#include "compiler/audit.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <rte_debug.h>

#include "compiler/beliefs.h"
#include "xdp/compiler/compile.h"

static struct belief *beliefs;
static uint32_t belief_count;

static struct {
	struct belief *previous;
	uint32_t steps;
	const char *falsehood;
} run;

static void
note_state(const struct unit *unit, uint32_t index, const struct state *state)
{
	if (beliefs == NULL) {
		belief_count = unit->insns.count;
		beliefs = calloc(belief_count, sizeof(*beliefs));
		RTE_VERIFY(beliefs != NULL);
	}
	free(beliefs[index].state);
	beliefs[index].state = malloc(state_size(state));
	RTE_VERIFY(beliefs[index].state != NULL);
	memcpy(beliefs[index].state, state, state_size(state));
}

static void
note_facts(const struct unit *unit)
{
	for (uint32_t i = 0; i < belief_count; i++) {
		beliefs[i].insn = unit->insns.at[i];
		beliefs[i].fact = unit->facts[i];
		beliefs[i].live = unit->live[i];
	}
}

static XDP_HELPER(check)
{
	struct moment moment = {xdp_pointer(r1), beliefs, &beliefs[r2]};

	if (run.previous != NULL && run.previous->insn.code == OP_CALL)
		run.previous->last_result = moment.vm->aside[R0];
	run.previous = &beliefs[r2];
	run.falsehood = false_state(&moment);
	if (run.falsehood == NULL && moment.now->fact.fault == NULL)
		run.falsehood = false_fact(&moment);
	return run.falsehood != NULL || ++run.steps > AUDIT_STEPS_MAX;
}

struct patience
audit_patience(uint64_t seed)
{
	uint64_t choice = seed * UINT64_C(0x9e3779b97f4a7c15) >> 32;
	uint32_t before_common_sizes = choice % 3 * (choice / 3 % 4);

	return (struct patience){before_common_sizes, before_common_sizes + choice / 12 % 2 * 2,
				 choice / 24 % 4 == 0 ? choice / 96 % 4000 : 1000000};
}

struct xdp_code *
audit_compile(struct xdp_source source, struct patience patience)
{
	while (belief_count > 0)
		free(beliefs[--belief_count].state);
	free(beliefs);
	beliefs = NULL;
	memset(&run, 0, sizeof(run));
	source.audit = &(struct audit){patience, note_state, note_facts, check};
	return xdp_compile(&source);
}

const char *
audit_finding(void)
{
	static char text[256];
	bool found = run.falsehood != NULL;

	if (found)
		snprintf(text, sizeof(text), "at instruction %u the verifier is wrong about %s",
			 run.previous->insn.origin, run.falsehood);
	memset(&run, 0, sizeof(run));
	return found ? text : NULL;
}
