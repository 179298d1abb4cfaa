/* SPDX-License-Identifier: BSD-3-Clause */

/* Drops dead instructions, and unrolls small loops so that they seldom leave their fragment. */

#include <stdlib.h>

#include "xdp/compile/flow.h"
#include "xdp/compile/unit.h"
#include "xdp/error.h"

#define UNROLLED_SIZE_MAX 768
#define UNROLLED_COPIES_MAX 32
#define UNROLLING_GROWTH_MAX 16384

static int
drop_dead(struct insns *list)
{
	registers_t *live = flow_liveness(list, true);
	struct insns out = {.failed = live == NULL};

	insns_new_labels(&out, list->count);
	for (uint32_t i = 0; i < list->count && live != NULL; i++) {
		insns_place(&out, i);
		if (!insn_is_pure(&list->at[i]) || (live[i + 1] & insn_defines(&list->at[i])))
			insns_add(&out, list->at[i]);
	}
	free(live);
	return insns_replace(list, &out);
}

/* Copy 0 keeps the list's labels. Each copy's backward jumps go on to the next copy. */
static void
add_copies(const struct insns *list, struct insns *out, uint32_t head, uint32_t end,
	   uint32_t copies)
{
	uint32_t size = end - head;
	uint32_t labels = head;

	for (uint32_t copy = 0; copy < copies; copy++) {
		uint32_t next_labels = copy + 1 < copies ? insns_new_labels(out, size) : head;

		for (uint32_t i = head; i < end; i++) {
			struct insn insn = list->at[i];

			if (insn.target == head)
				insn.target = next_labels;
			else if (insn.target > head && insn.target < end)
				insn.target += labels - head;
			insns_place(out, labels + i - head);
			insns_add(out, insn);
		}
		if (insn_falls_through(&list->at[end - 1]))
			insns_add(out, insn_jump(end));
		labels = next_labels;
	}
}

static bool
is_innermost(const struct insns *list, const uint32_t *loop_ends, uint32_t head)
{
	for (uint32_t i = head; i < loop_ends[head]; i++)
		if ((i > head && loop_ends[i] != 0) ||
		    (insn_has_target(&list->at[i]) && list->at[i].target < head))
			return false;
	return true;
}

static int
unroll(struct insns *list)
{
	uint32_t *loop_ends = calloc(list->count, sizeof(*loop_ends));
	struct insns out = {0};

	if (loop_ends == NULL)
		return xdp_fail_memory();
	for (uint32_t i = 0; i < list->count; i++)
		if (insn_has_target(&list->at[i]) && list->at[i].target <= i)
			loop_ends[list->at[i].target] = i + 1;
	insns_new_labels(&out, list->count);
	for (uint32_t i = 0; i < list->count;) {
		uint32_t copies = loop_ends[i] != 0 ? UNROLLED_SIZE_MAX / (loop_ends[i] - i) : 0;

		if (copies > 1 && out.count - i < UNROLLING_GROWTH_MAX &&
		    is_innermost(list, loop_ends, i)) {
			add_copies(list, &out, i, loop_ends[i],
				   RTE_MIN(copies, (uint32_t)UNROLLED_COPIES_MAX));
			i = loop_ends[i];
		} else {
			insns_place(&out, i);
			insns_add(&out, list->at[i++]);
		}
	}
	free(loop_ends);
	return insns_replace(list, &out);
}

int
unit_tidy(struct unit *unit)
{
	/* Ordering drops the comparisons that lead nowhere new, which makes more code dead. */
	static int (*const passes[])(struct insns *) = {drop_dead, flow_order, drop_dead, unroll,
							flow_order};
	int result = 0;

	for (size_t i = 0; i < RTE_DIM(passes) && result == 0; i++)
		result = passes[i](&unit->lowered);
	return result;
}
