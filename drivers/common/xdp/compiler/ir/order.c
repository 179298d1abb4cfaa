/* SPDX-License-Identifier: BSD-3-Clause */

#include <stdlib.h>

#include "xdp/base/error.h"
#include "xdp/compiler/ir/flow.h"

#define NONE UINT32_MAX
#define JUMP_CHAIN_MAX 16

enum {
	EDGE_NEXT,
	EDGE_TAKEN,
	EDGE_COUNT
};

enum progress {
	UNSEEN,
	ON_PATH,
	EXPLORED,
	PLACED
};

struct node {
	uint32_t successor[EDGE_COUNT];
	uint32_t parent;
	uint32_t unplaced_predecessors;
	bool closes_loop[EDGE_COUNT];
	uint8_t edges_followed;
	uint8_t progress;
};

struct sorter {
	const struct insns *list;
	struct node *nodes;
	uint32_t *ready; /* a heap, lowest index first */
	uint32_t ready_count;
};

static uint32_t
skip_jumps(const struct insns *list, uint32_t index)
{
	for (int hops = 0; hops < JUMP_CHAIN_MAX && list->at[index].code == OP_JUMP; hops++)
		index = list->at[index].target;
	return index;
}

static void
find_successors(const struct insns *list, uint32_t index, struct node *node)
{
	const struct insn *insn = &list->at[index];
	uint32_t next = insn_falls_through(insn) ? skip_jumps(list, index + 1) : NONE;
	uint32_t taken = insn_has_target(insn) ? skip_jumps(list, insn->target) : NONE;

	if (insn->code == OP_JUMP || (insn_is_comparison(insn) && taken == next)) {
		next = taken;
		taken = NONE;
	}
	node->successor[EDGE_NEXT] = next;
	node->successor[EDGE_TAKEN] = taken;
}

/* Depth first: an edge to a node on the current path closes a loop. */
static void
explore(struct sorter *sorter)
{
	struct node *nodes = sorter->nodes;
	uint32_t index = 0;

	nodes[0].parent = NONE;
	while (index != NONE) {
		struct node *node = &nodes[index];

		if (node->progress == UNSEEN) {
			node->progress = ON_PATH;
			find_successors(sorter->list, index, node);
		}
		if (node->edges_followed == EDGE_COUNT) {
			node->progress = EXPLORED;
			index = node->parent;
			continue;
		}

		int edge = node->edges_followed++;
		uint32_t successor = node->successor[edge];

		if (successor == NONE)
			continue;
		node->closes_loop[edge] = nodes[successor].progress == ON_PATH;
		nodes[successor].unplaced_predecessors += !node->closes_loop[edge];
		if (nodes[successor].progress == UNSEEN) {
			nodes[successor].parent = index;
			index = successor;
		}
	}
}

static void
push_ready(struct sorter *sorter, uint32_t index)
{
	uint32_t *heap = sorter->ready;
	uint32_t slot = sorter->ready_count++;

	for (; slot > 0 && heap[(slot - 1) / 2] > index; slot = (slot - 1) / 2)
		heap[slot] = heap[(slot - 1) / 2];
	heap[slot] = index;
}

static uint32_t
pop_ready(struct sorter *sorter)
{
	if (sorter->ready_count == 0)
		return NONE;

	uint32_t *heap = sorter->ready;
	uint32_t lowest = heap[0];
	uint32_t moved = heap[--sorter->ready_count];
	uint32_t slot = 0;

	for (uint32_t child = 1; child < sorter->ready_count; child = 2 * slot + 1) {
		child += child + 1 < sorter->ready_count && heap[child + 1] < heap[child];
		if (heap[child] >= moved)
			break;
		heap[slot] = heap[child];
		slot = child;
	}
	heap[slot] = moved;
	return lowest;
}

/* Marks a node as placed, and returns the one to follow it. */
static uint32_t
choose_follower(struct sorter *sorter, uint32_t index)
{
	struct node *node = &sorter->nodes[index];
	uint32_t follower = NONE;

	node->progress = PLACED;
	for (int edge = 0; edge < EDGE_COUNT; edge++) {
		uint32_t successor = node->successor[edge];

		if (successor == NONE || node->closes_loop[edge] ||
		    --sorter->nodes[successor].unplaced_predecessors > 0)
			continue;
		if (successor == index + 1)
			follower = successor;
		else
			push_ready(sorter, successor);
	}
	return follower != NONE ? follower : pop_ready(sorter);
}

static void
place(const struct sorter *sorter, struct insns *out, uint32_t index, uint32_t follower)
{
	struct insn insn = sorter->list->at[index];
	uint32_t next = sorter->nodes[index].successor[EDGE_NEXT];

	insn.target = sorter->nodes[index].successor[EDGE_TAKEN];
	if (insn.target == follower && follower != NONE && insn_is_comparison(&insn) &&
	    BPF_OP(insn.code) != BPF_JSET) {
		insn.code ^= BPF_OP(insn.code) ^ insn_opposite(BPF_OP(insn.code));
		insn.target = next;
		next = follower;
	}
	insns_place(out, index);
	if (!insn_has_target(&insn) || insn.target != NONE)
		insns_add(out, insn);
	if (next != NONE && next != follower) {
		struct insn jump = insn_jump(next);

		jump.origin = insn.origin;
		insns_add(out, jump);
	}
}

int
flow_order(struct insns *list)
{
	struct sorter sorter = {
		.list = list,
		.nodes = calloc(list->count, sizeof(*sorter.nodes)),
		.ready = calloc(list->count, sizeof(*sorter.ready)),
	};
	struct insns out = {.failed = sorter.nodes == NULL || sorter.ready == NULL};

	insns_new_labels(&out, list->count);
	if (!out.failed) {
		explore(&sorter);
		for (uint32_t index = 0, follower; index != NONE; index = follower) {
			follower = choose_follower(&sorter, index);
			place(&sorter, &out, index, follower);
		}
	}
	free(sorter.nodes);
	free(sorter.ready);
	return insns_replace(list, &out);
}
