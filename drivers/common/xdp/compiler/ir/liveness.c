/* SPDX-License-Identifier: BSD-3-Clause */

#include <stdlib.h>

#include "xdp/base/error.h"
#include "xdp/compiler/ir/flow.h"

#define NONE UINT32_MAX

struct node {
	uint32_t first_jump; /* an instruction that jumps here */
	uint32_t next_jump;  /* the next one with this instruction's target */
	uint32_t below;	     /* in the work stack */
	bool waiting;
};

registers_t
flow_live_after(const struct insns *list, const registers_t *live, uint32_t index)
{
	const struct insn *insn = &list->at[index];

	return (insn_falls_through(insn) ? live[index + 1] : 0) |
	       (insn_has_target(insn) ? live[insn->target] : 0);
}

static void
revisit(struct node *nodes, uint32_t *top, uint32_t index)
{
	if (nodes[index].waiting)
		return;
	nodes[index].waiting = true;
	nodes[index].below = *top;
	*top = index;
}

static void
solve(const struct insns *list, bool skip_dead, struct node *nodes, registers_t *live)
{
	uint32_t top = NONE;

	for (uint32_t i = 0; i < list->count; i++)
		nodes[i].first_jump = NONE;
	for (uint32_t i = 0; i < list->count; i++) {
		if (insn_has_target(&list->at[i])) {
			nodes[i].next_jump = nodes[list->at[i].target].first_jump;
			nodes[list->at[i].target].first_jump = i;
		}
		revisit(nodes, &top, i);
	}
	while (top != NONE) {
		uint32_t i = top;
		const struct insn *insn = &list->at[i];
		registers_t before = flow_live_after(list, live, i);

		top = nodes[i].below;
		nodes[i].waiting = false;
		if (!skip_dead || !insn_is_pure(insn) || (before & insn_defines(insn)))
			before = (before & ~insn_defines(insn)) | insn_uses(insn);
		if (before == live[i])
			continue;
		live[i] = before;
		for (uint32_t jump = nodes[i].first_jump; jump != NONE;
		     jump = nodes[jump].next_jump)
			revisit(nodes, &top, jump);
		if (i > 0)
			revisit(nodes, &top, i - 1);
	}
}

registers_t *
flow_liveness(const struct insns *list, bool skip_dead)
{
	registers_t *live = calloc(list->count, sizeof(*live));
	struct node *nodes = calloc(list->count, sizeof(*nodes));

	if (live != NULL && nodes != NULL) {
		solve(list, skip_dead, nodes, live);
	} else {
		xdp_fail_memory();
		free(live);
		live = NULL;
	}
	free(nodes);
	return live;
}

bool *
flow_targets(const struct insns *list)
{
	bool *is_target = calloc(list->count, sizeof(*is_target));

	for (uint32_t i = 0; i < list->count && is_target != NULL; i++)
		if (insn_has_target(&list->at[i]))
			is_target[list->at[i].target] = true;
	return is_target;
}
