/* SPDX-License-Identifier: BSD-3-Clause */

/* From relocated instructions to code: inline, verify, legalise, tidy, load. */

#include <assert.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>

#include "xdp/base/error.h"
#include "xdp/compiler/ir/flow.h"
#include "xdp/compiler/ir/unit.h"

static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "the runtime is for little-endian hosts");

/*
 * In instructions repeated by loops. The kernel verifies a million at most, unless a helper counts
 * the turns; lowering adds some, and a turn is charged for all that it could have run.
 */
#define BUDGET (UINT64_C(1) << 26)
#define BUDGET_WITH_COUNTED_LOOPS (UINT64_C(1) << 30)

static const struct xdp_line *
find_line(const struct xdp_source *source, uint32_t pc)
{
	uint32_t low = 0;
	uint32_t high = source->line_count;

	while (low < high) {
		uint32_t middle = low + (high - low) / 2;

		if (source->lines[middle].insn <= pc)
			low = middle + 1;
		else
			high = middle;
	}
	/* Line 0 marks code that the compiler made up. */
	for (int tries = 0; low > 1 && source->lines[low - 1].number == 0 && tries < 8; tries++)
		low--;
	return low > 0 ? &source->lines[low - 1] : NULL;
}

void
unit_describe_source(const struct unit *unit, uint32_t pc, const char *reason, char *text,
		     size_t size)
{
	const struct xdp_line *line = find_line(unit->source, pc);

	if (line == NULL) {
		snprintf(text, size, "instruction %u: the program %s", pc, reason);
		return;
	}

	const char *code = line->text;

	while (*code == ' ' || *code == '\t')
		code++;
	snprintf(text, size,
		 *code != '\0' ? "%.200s:%u: the program %s: `%.120s`"
			       : "%.200s:%u: the program %s%s",
		 line->file, line->number, reason, code);
}

void
unit_describe(const struct unit *unit, uint32_t index, const char *reason, char *text, size_t size)
{
	const struct insn *insn = &unit->insns.at[index];
	char with_helper[XDP_ERROR_SIZE / 2];

	if (insn->code == OP_CALL) {
		const struct xdp_helper *helper = insn_object(insn);

		snprintf(with_helper, sizeof(with_helper), "%s in a call of %s", reason,
			 helper->name);
		reason = with_helper;
	}
	unit_describe_source(unit, insn->origin, reason, text, size);
}

static int
run_passes(struct unit *unit)
{
	int result = unit_inline(unit);

	if (result == 0)
		result = flow_order(&unit->insns);
	if (result == 0)
		result = unit_verify(unit);
	if (result == 0)
		result = unit_report(unit);
	if (result == 0)
		result = unit_legalise(unit);
	if (result == 0)
		result = unit_optimise(unit);
	if (result == 0)
		result = unit_load_fragments(unit);
	return result;
}

struct xdp_code *
xdp_compile(const struct xdp_source *source)
{
	struct unit unit = {.source = source, .compiled = compiled_new(source->name)};

	if (unit.compiled == NULL)
		return NULL;

	struct xdp_code *code = &unit.compiled->code;
	int result = run_passes(&unit);

	insns_free(&unit.insns);
	insns_free(&unit.lowered);
	free(unit.live);
	free(unit.facts);
	if (result < 0) {
		xdp_code_put(code);
		errno = -result;
		return NULL;
	}
	code->kind = source->kind;
	code->frags = source->frags;
	code->report.source_insns = source->insn_count;
	unit.compiled->budget = unit.counts_loops ? BUDGET_WITH_COUNTED_LOOPS : BUDGET;
	compiled_choose_entry(unit.compiled, unit.acquires);
	return code;
}
