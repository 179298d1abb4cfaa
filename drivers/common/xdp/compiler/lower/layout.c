/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * Lays a fragment out as: body, the only exit, stubs, primer.
 *
 * With far jumps, padding goes before the exit and before the primer, and a jump whose target is
 * near goes by way of a stub. The x86 JIT then has no choice of encodings to get wrong.
 */

#include <stdlib.h>

#include "xdp/base/error.h"
#include "xdp/compiler/lower/emit.h"
#include "xdp/compiler/lower/x86_sizes.h"

/* The validator keeps 32 states for an instruction. A stub is a further place to keep them. */
#define EDGES_PER_TARGET_MAX 30

struct place {
	uint32_t bytes_before; /* at least */
	uint32_t edges;
};

static void
add_padding(struct emitted *emitted)
{
	struct insn filler = insn_constant(R0, INT64_MAX);

	for (uint32_t bytes = 0; emitted->far_jumps && bytes < X86_FAR_BYTES;
	     bytes += x86_fixed_bytes(&filler))
		insns_add(&emitted->insns, filler);
}

/* Returns the exit's index, and points the jumps to the end of the body there. */
static uint32_t
add_exit(struct emitted *emitted)
{
	struct insns *insns = &emitted->insns;
	uint32_t body_end = insns->count;

	if (emitted->far_jumps)
		add_padding(emitted);
	else if (insns->at[body_end - 1].target == body_end)
		insns->count--;
	for (uint32_t i = 0; i < body_end; i++)
		if (insn_has_target(&insns->at[i]) && insns->at[i].target == body_end)
			insns->at[i].target = insns->count;
	insns_add(insns, (struct insn){.code = OP_EXIT});
	return insns->count - 1;
}

static void
add_stubs(struct emitted *emitted, uint32_t exit)
{
	struct insns *insns = &emitted->insns;
	struct place *places = calloc(exit + 1, sizeof(*places));

	if (places == NULL) {
		insns->failed = true;
		return;
	}
	for (uint32_t i = 0; i < exit; i++)
		places[i + 1].bytes_before =
			places[i].bytes_before + x86_fixed_bytes(&insns->at[i]);
	for (uint32_t i = 0; i < exit; i++) {
		uint32_t target = insns->at[i].target;

		if (!insn_has_target(&insns->at[i]) || target == exit)
			continue;

		bool near =
			emitted->far_jumps &&
			places[target].bytes_before - places[i + 1].bytes_before < X86_FAR_BYTES;
		bool crowded = emitted->primed && insn_is_comparison(&insns->at[i]) &&
			       ++places[target].edges > EDGES_PER_TARGET_MAX;

		if (near || crowded) {
			insns->at[i].target = insns->count;
			insns_add(insns, insn_jump(target));
		}
	}
	free(places);
}

int
emit_layout(struct emitted *emitted)
{
	struct insns *insns = &emitted->insns;
	uint32_t body_end = insns->count;
	uint32_t exit = add_exit(emitted);

	if (!insns->failed)
		add_stubs(emitted, exit);
	emitted->executed = insns->count;
	if (emitted_has_side_door(emitted) && !insns->failed) {
		insns->at[emitted->side_door].target = insns->count;
		add_padding(emitted);
		emit_primer(emitted);
		/* The validator refuses what it cannot reach, the first padding included. */
		insns_add(insns, insn_jump(emitted->far_jumps ? body_end : exit));
	}
	return insns->failed ? xdp_fail_memory() : 0;
}
