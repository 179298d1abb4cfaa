/* SPDX-License-Identifier: BSD-3-Clause */

/* Takes out the stores to the stack that nothing reads, such as the keys of inlined look-ups. */

#include <stdlib.h>

#include "xdp/base/error.h"
#include "xdp/compiler/lower/optimise.h"

/* A set of slots is one word. Stores to further places all stay. */
#define SLOTS_MAX 64
#define ALL_SLOTS UINT64_MAX

struct slots {
	uint32_t count;
	struct {
		int32_t from;
		int32_t to;
	} at[SLOTS_MAX];
};

static int32_t
end_of(const struct insn *access)
{
	return access->off + insn_access_size(access->code);
}

/* Registers that are put aside count as part of it. */
static bool
stores_to_stack(const struct insn *insn)
{
	return insn_is_store(insn) && !insn_is_atomic(insn) && insn->dst == R10 &&
	       (insn->off >= VM_OFFSET(stack) ||
		(insn->off >= VM_WORD(aside, 0) && insn->off < VM_WORD(aside, REGISTER_COUNT)));
}

/* The set of the store's own slot, which is empty if there is no room for it. */
static uint64_t
slot_of(struct slots *slots, const struct insn *store)
{
	uint32_t i = 0;

	while (i < slots->count &&
	       (slots->at[i].from != store->off || slots->at[i].to != end_of(store)))
		i++;
	if (i == SLOTS_MAX)
		return 0;
	slots->at[i].from = store->off;
	slots->at[i].to = end_of(store);
	slots->count = RTE_MAX(slots->count, i + 1);
	return UINT64_C(1) << i;
}

static uint64_t
slots_touched(const struct slots *slots, const struct insn *access, bool wholly)
{
	uint64_t set = 0;

	for (uint32_t i = 0; i < slots->count; i++)
		if (wholly ? access->off <= slots->at[i].from && slots->at[i].to <= end_of(access)
			   : access->off < slots->at[i].to && slots->at[i].from < end_of(access))
			set |= UINT64_C(1) << i;
	return set;
}

static uint64_t
slots_read(const struct slots *slots, const struct insn *insn)
{
	/* The program goes on after a stop. */
	if (insn->code == OP_EXIT && insn->imm != 0)
		return ALL_SLOTS;
	if (insn->code != OP_CALL && !insn_has_class(insn, BPF_LDX) && !insn_is_atomic(insn))
		return 0;
	if (insn->code != OP_CALL && insn_base(insn) == R10)
		return slots_touched(slots, insn, false);
	return insn_may_reach_stack(insn) ? ALL_SLOTS : 0;
}

int
optimise_stores(struct insns *list)
{
	uint64_t *live = calloc(list->count, sizeof(*live));
	struct slots slots = {0};

	if (live == NULL)
		return xdp_fail_memory();
	for (uint32_t i = 0; i < list->count; i++)
		if (stores_to_stack(&list->at[i]))
			slot_of(&slots, &list->at[i]);
	for (uint32_t i = list->count; i-- > 0;) {
		struct insn *insn = &list->at[i];
		uint64_t after = insn_falls_through(insn) ? live[i + 1] : 0;

		if (insn_has_target(insn))
			after |= insn->target > i ? live[insn->target] : ALL_SLOTS;
		live[i] = after | slots_read(&slots, insn);
		if (!stores_to_stack(insn))
			continue;
		if (slot_of(&slots, insn) & ~after)
			*insn = (struct insn){.code = OP_NOTHING};
		else
			live[i] &= ~slots_touched(&slots, insn, true);
	}
	free(live);
	return 0;
}
