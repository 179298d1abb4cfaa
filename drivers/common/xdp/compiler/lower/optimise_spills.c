/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * Copies what is stored on the stack into a dead register too, if it is soon loaded again. The
 * pass over values then uses that register, where it finds that to be right.
 */

#include <stdlib.h>

#include "xdp/compiler/ir/flow.h"
#include "xdp/compiler/lower/optimise.h"
#include "xdp/compiler/lower/registers.h"

#define DISTANCE_MAX 24

/* Returns the index of the load, or 0. It takes what is in use up to there out of `spare`. */
static uint32_t
find_reload(const struct insns *list, const registers_t *live, uint32_t index, registers_t *spare)
{
	const struct insn *store = &list->at[index];

	for (uint32_t i = index + 1; i < list->count && i - index < DISTANCE_MAX; i++) {
		const struct insn *insn = &list->at[i];

		*spare &= ~live[i];
		if (insn->code == (BPF_LDX | BPF_MEM | BPF_SIZE(store->code)) && insn->src == R10 &&
		    insn->off == store->off)
			return i;
		if (insn->code == OP_CALL || insn_has_target(insn) || !insn_falls_through(insn))
			break;
		*spare &= ~insn_defines(insn);
	}
	return 0;
}

int
optimise_spills(struct insns *list)
{
	registers_t *live = flow_liveness(list, false);
	/* Any other might be one more for the JIT to save. */
	const registers_t used = REGISTERS_ALL & ~registers_unused(list);
	uint32_t taken_until[REGISTER_COUNT] = {0};
	struct insns out = {.failed = live == NULL};

	insns_new_labels(&out, list->count);
	for (uint32_t i = 0; i < list->count && live != NULL; i++) {
		struct insn insn = list->at[i];
		registers_t spare = used;

		insns_place(&out, i);
		insns_add(&out, insn);
		if (!insn_has_class(&insn, BPF_STX) || insn.dst != R10)
			continue;
		for (uint8_t reg = 0; reg < REGISTER_COUNT; reg++)
			if (taken_until[reg] > i)
				spare &= ~REGISTER(reg);

		uint32_t reload = find_reload(list, live, i, &spare);

		if (reload == 0 || spare == 0)
			continue;

		struct insn copy = insn_alu(MOV64, __builtin_ctz(spare), insn.src);

		copy.origin = insn.origin;
		insns_add(&out, copy);
		taken_until[copy.dst] = reload;
	}
	free(live);
	return insns_replace(list, &out);
}
