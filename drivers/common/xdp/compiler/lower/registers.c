/* SPDX-License-Identifier: BSD-3-Clause */

#include "xdp/compiler/lower/registers.h"

#include <stdlib.h>

#include "xdp/compiler/ir/flow.h"

registers_t
registers_unused(const struct insns *list)
{
	registers_t used = REGISTER(R0);

	for (uint32_t i = 0; i < list->count; i++)
		used |= insn_uses(&list->at[i]) | insn_defines(&list->at[i]);
	return REGISTERS_ALL & ~used;
}

void
registers_pack(struct insns *list)
{
	registers_t unused = registers_unused(list);
	uint8_t numbers[R10 + 1] = {[R10] = R10};

	for (uint32_t i = 0; i < list->count; i++)
		if (list->at[i].code == OP_CALL)
			return;
	if (unused == 0)
		return;
	for (uint8_t reg = R1, next = R2; reg < REGISTER_COUNT; reg++)
		if (!(unused & REGISTER(reg)))
			numbers[reg] = next++;
	for (uint32_t i = 0; i < list->count; i++) {
		struct insn *insn = &list->at[i];

		/* It does nothing, but would use r3. */
		if (insn->code == OP_LINK)
			insn->code = OP_NOTHING;
		insn->dst = numbers[insn->dst];
		insn->src = numbers[insn->src];
	}
}

registers_t *
registers_addressing(const struct insns *list)
{
	registers_t *before = calloc(list->count, sizeof(*before));

	for (uint32_t i = list->count; before != NULL && i-- > 0;) {
		const struct insn *insn = &list->at[i];
		registers_t after = flow_live_after(list, before, i);
		bool adds = (insn->code & ~BPF_X) == (BPF_ALU64 | BPF_ADD);

		before[i] = adds ? after : after & ~insn_defines(insn);
		if (insn_is_access(insn))
			before[i] |= REGISTER(insn_base(insn));
		else if (insn->code == (MOV64 | BPF_X) && (after & REGISTER(insn->dst)))
			before[i] |= REGISTER(insn->src);
	}
	return before;
}
