/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * Lays a fragment out as: body, padding, the only exit, stubs, padding, primer.
 *
 * The x86 JIT can get a jump wrong when it chooses the short encoding, so there every jump is made
 * to span more than that encoding reaches. One whose target is near goes by way of a stub.
 */

#include <stdlib.h>

#include <rte_common.h>

#include "xdp/error.h"
#include "xdp/lower/emit.h"

/* 128, and a margin for the prologue, whose size the JIT learns late. */
#define FAR_BYTES 192
#define WIDE_LOAD_BYTES 10

/* The validator keeps 32 states for an instruction. A stub is a further instruction to keep them.
 */
#define EDGES_PER_TARGET_MAX 30

struct place {
	uint32_t bytes_before; /* at least */
	uint32_t edges;
};

/* A lower bound on what the x86 JIT makes of an instruction. */
static uint32_t
least_bytes(const struct insn *insn)
{
	if (insn->code == (MOV64 | BPF_X) && insn->dst == insn->src)
		return 0;
	if (insn->code == OP_CONSTANT)
		return (uint64_t)insn->imm > UINT32_MAX ? WIDE_LOAD_BYTES : 5;
	if (insn->code == OP_CALL || insn_has_target(insn))
		return 5;
	return insn_has_class(insn, BPF_ALU) ? 2 : 3;
}

static void
add_padding(struct insns *insns)
{
	for (int bytes = 0; EMIT_FAR_JUMPS && bytes < FAR_BYTES; bytes += WIDE_LOAD_BYTES)
		insns_add(insns, insn_constant(R0, INT64_MAX));
}

static void
add_stubs(struct emitted *emitted, struct place *places, uint32_t body_end, uint32_t exit)
{
	struct insns *insns = &emitted->insns;

	for (uint32_t i = 0; i < exit; i++)
		places[i + 1].bytes_before = places[i].bytes_before + least_bytes(&insns->at[i]);
	for (uint32_t i = 0; i < body_end; i++) {
		if (!insn_has_target(&insns->at[i]) ||
		    (emitted->has_side_door && i == emitted->side_door))
			continue;

		uint32_t target = insns->at[i].target == body_end ? exit : insns->at[i].target;
		bool near = EMIT_FAR_JUMPS &&
			    places[target].bytes_before - places[i].bytes_before < FAR_BYTES;
		bool crowded = emitted->branch_count > 0 && target != exit &&
			       insn_is_comparison(&insns->at[i]) &&
			       ++places[target].edges > EDGES_PER_TARGET_MAX;

		insns->at[i].target = near || crowded ? insns->count : target;
		if (near || crowded)
			insns_add(insns, insn_jump(target));
	}
}

int
emit_layout(struct emitted *emitted)
{
	struct insns *insns = &emitted->insns;
	uint32_t body_end = insns->count;

	/* Without a way in for the validator there can be no padding, and the last jump is idle. */
	if (emitted->has_side_door)
		add_padding(insns);
	else if (insns->at[body_end - 1].target == body_end)
		insns->count--;

	uint32_t exit = insns->count;
	struct place *places = calloc(body_end + FAR_BYTES, sizeof(*places));

	insns->failed |= places == NULL;
	insns_add(insns, (struct insn){.code = OP_EXIT});
	if (!insns->failed) {
		uint32_t last = RTE_MIN(body_end, exit);

		for (uint32_t i = 0; i < last; i++)
			if (insn_has_target(&insns->at[i]) && insns->at[i].target == body_end)
				insns->at[i].target = last;
		add_stubs(emitted, places, last, exit);
	}
	free(places);
	if (emitted->has_side_door && !insns->failed) {
		insns->at[emitted->side_door].target = insns->count;
		add_padding(insns);
		emit_primer(emitted);
		insns_add(insns, insn_jump(body_end));
	}
	return insns->failed ? xdp_fail_memory() : 0;
}
