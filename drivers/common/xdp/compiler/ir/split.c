/* SPDX-License-Identifier: BSD-3-Clause */

#include <errno.h>

#include "xdp/compiler/ir/flow.h"

#define COPIES_MAX 4

struct copy {
	uint32_t class;
	uint32_t labels; /* those of the first copy are the list's own */
};

struct splitter {
	const struct insns *list;
	struct insns *out;
	uint32_t start;
	uint32_t end;
	uint32_t copy_count;
	struct copy copies[COPIES_MAX];
};

/* Moves the end past the loops that it would cut. Returns false if the start lies in one. */
static bool
cover_loops(struct splitter *splitter)
{
	for (uint32_t i = splitter->start; i < splitter->list->count; i++) {
		const struct insn *insn = &splitter->list->at[i];

		if (!insn_has_target(insn) || insn->target >= splitter->end)
			continue;
		if (insn->target <= splitter->start)
			return false;
		splitter->end = RTE_MAX(splitter->end, i + 1);
	}
	return splitter->start < splitter->end;
}

/* The label of its copy's start. Classes that find no room share the first copy. */
static uint32_t
label_of(struct splitter *splitter, uint32_t class)
{
	uint32_t count = splitter->copy_count;

	for (uint32_t i = 0; i < count; i++)
		if (splitter->copies[i].class == class)
			return splitter->copies[i].labels;
	if (count == COPIES_MAX)
		return splitter->start;
	splitter->copies[splitter->copy_count++] = (struct copy){
		class, count == 0
			       ? splitter->start
			       : insns_new_labels(splitter->out, splitter->end - splitter->start)};
	return splitter->copies[count].labels;
}

/* What follows `insn` if it falls through. */
static void
add_jump_after(struct insns *out, const struct insn *insn, uint32_t label)
{
	struct insn jump = insn_jump(label);

	jump.origin = insn->origin;
	jump.depth = insn->depth;
	if (insn_falls_through(insn))
		insns_add(out, jump);
}

static void
add_beginning(struct splitter *splitter, const uint32_t *classes)
{
	for (uint32_t i = 0; i < splitter->start; i++) {
		struct insn insn = splitter->list->at[i];

		if (insn_has_target(&insn) && insn.target == splitter->start)
			insn.target = label_of(splitter, classes[i]);
		insns_place(splitter->out, i);
		insns_add(splitter->out, insn);
		if (i + 1 == splitter->start && insn_falls_through(&insn))
			add_jump_after(splitter->out, &insn, label_of(splitter, classes[i]));
	}
}

static void
add_copy(struct splitter *splitter, uint32_t labels)
{
	for (uint32_t i = splitter->start; i < splitter->end; i++) {
		struct insn insn = splitter->list->at[i];

		if (insn_has_target(&insn) && insn.target < splitter->end)
			insn.target += labels - splitter->start;
		insns_place(splitter->out, labels + i - splitter->start);
		insns_add(splitter->out, insn);
	}
	add_jump_after(splitter->out, &splitter->list->at[splitter->end - 1], splitter->end);
}

int
flow_split(const struct insns *list, uint32_t start, uint32_t end, const uint32_t *classes,
	   uint32_t size_max, struct insns *split)
{
	struct splitter splitter = {list, split, start, end};

	if (!cover_loops(&splitter))
		return -E2BIG;
	insns_new_labels(split, list->count);
	add_beginning(&splitter, classes);
	if (!split->failed &&
	    (splitter.copy_count < 2 ||
	     list->count + (splitter.copy_count - 1) * (splitter.end - start) > size_max))
		return -E2BIG;
	for (uint32_t i = 0; i < splitter.copy_count; i++)
		add_copy(&splitter, splitter.copies[i].labels);
	for (uint32_t i = splitter.end; i < list->count; i++) {
		insns_place(split, i);
		insns_add(split, list->at[i]);
	}

	int result = insns_finish(split);

	return result < 0 ? result : flow_order(split);
}
