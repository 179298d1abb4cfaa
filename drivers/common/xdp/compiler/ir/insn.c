/* SPDX-License-Identifier: BSD-3-Clause */

#include "xdp/compiler/ir/insn.h"

#include <stdlib.h>

#include "xdp/base/error.h"

/* Returns the array with room for `needed` items, or NULL, which fails the list. */
static void *
reserve(struct insns *list, void *array, uint32_t *capacity, uint32_t needed, size_t item_size)
{
	if (list->failed)
		return NULL;
	if (needed <= *capacity)
		return array;

	uint32_t grown = needed + needed / 2 + 64;

	array = grown <= INT32_MAX / item_size ? realloc(array, grown * item_size) : NULL;
	if (array == NULL)
		list->failed = true;
	else
		*capacity = grown;
	return array;
}

void
insns_add(struct insns *list, struct insn insn)
{
	struct insn *at = reserve(list, list->at, &list->capacity, list->count + 1, sizeof(*at));

	if (at == NULL)
		return;
	list->at = at;
	at[list->count++] = insn;
}

uint32_t
insns_new_labels(struct insns *list, uint32_t count)
{
	uint32_t *labels = reserve(list, list->labels, &list->label_capacity,
				   list->label_count + count, sizeof(*labels));

	if (labels == NULL)
		return 0;
	list->labels = labels;
	list->label_count += count;
	return list->label_count - count;
}

void
insns_place(struct insns *list, uint32_t label)
{
	if (!list->failed)
		list->labels[label] = list->count;
}

int
insns_finish(struct insns *list)
{
	if (list->failed)
		return xdp_fail_memory();
	for (uint32_t i = 0; i < list->count; i++)
		if (insn_has_target(&list->at[i]))
			list->at[i].target = list->labels[list->at[i].target];
	list->label_count = 0;
	return 0;
}

int
insns_replace(struct insns *list, struct insns *built)
{
	int result = insns_finish(built);

	if (result < 0) {
		insns_free(built);
		return result;
	}
	insns_free(list);
	*list = *built;
	return 0;
}

void
insns_free(struct insns *list)
{
	free(list->at);
	free(list->labels);
	*list = (struct insns){0};
}

registers_t
insn_uses(const struct insn *insn)
{
	registers_t dst = REGISTER(insn->dst);
	registers_t src = REGISTER(insn->src);

	switch (insn->code) {
	case OP_CALL:
		return insn->off;
	case OP_EXIT:
		return REGISTER(R0);
	case OP_SAVE:
		return src;
	case OP_FINAL_TAIL_CALL:
	case OP_NESTED_TAIL_CALL:
		return REGISTERS_ARGUMENTS(3);
	case OP_TAIL_CALL:
		return REGISTER(R2) | REGISTER(R3);
	case OP_LINK:
		return REGISTER(R3);
	default:
		break;
	}
	if (insn_is_alu(insn) && BPF_OP(insn->code) == BPF_MOV)
		return insn_has_source(insn) ? src : 0;
	if (insn_is_alu(insn) || insn_is_comparison(insn))
		return dst | (insn_has_source(insn) ? src : 0);
	if (insn_is_atomic(insn) && insn->imm == BPF_CMPXCHG)
		return dst | src | REGISTER(R0);
	if (insn_is_store(insn))
		return dst | (insn_has_class(insn, BPF_STX) ? src : 0);
	return insn_has_class(insn, BPF_LDX) ? src : 0;
}

bool
insn_is_pure(const struct insn *insn)
{
	return insn_is_alu(insn) || insn_has_class(insn, BPF_LDX) || insn->code == OP_CONSTANT ||
	       insn->code == OP_MAP || insn->code == OP_MAP_VALUE || insn->code == OP_CPU ||
	       insn->code == OP_RESTORE;
}

registers_t
insn_defines(const struct insn *insn)
{
	if (insn_is_pure(insn))
		return REGISTER(insn->dst);
	if (insn_is_atomic(insn) && (insn->imm & BPF_FETCH))
		return REGISTER(insn->imm == BPF_CMPXCHG ? R0 : insn->src);
	if (insn->code == OP_CALL || insn->code == OP_TAIL_CALL ||
	    insn->code == OP_FINAL_TAIL_CALL || insn->code == OP_NESTED_TAIL_CALL)
		return REGISTERS_SCRATCH;
	return 0;
}

static uint8_t
partner(const uint8_t (*pairs)[2], size_t count, uint8_t op)
{
	for (size_t i = 0; i < count; i++)
		if (pairs[i][0] == op || pairs[i][1] == op)
			return pairs[i][pairs[i][0] == op];
	return op;
}

void
insn_exchange_operands(struct insn *comparison)
{
	static const uint8_t pairs[][2] = {
		{BPF_JGT, BPF_JLT}, {BPF_JGE, BPF_JLE}, {BPF_JSGT, BPF_JSLT}, {BPF_JSGE, BPF_JSLE}};
	uint8_t op = BPF_OP(comparison->code);

	comparison->code ^= op ^ partner(pairs, RTE_DIM(pairs), op);
	RTE_SWAP(comparison->dst, comparison->src);
}

uint8_t
insn_opposite(uint8_t op)
{
	static const uint8_t pairs[][2] = {
		{BPF_JEQ, BPF_JNE},   {BPF_JGT, BPF_JLE},   {BPF_JGE, BPF_JLT},
		{BPF_JSGT, BPF_JSLE}, {BPF_JSGE, BPF_JSLT},
	};

	return partner(pairs, RTE_DIM(pairs), op);
}
