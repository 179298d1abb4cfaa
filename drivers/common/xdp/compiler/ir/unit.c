/* SPDX-License-Identifier: BSD-3-Clause */

#include "xdp/compiler/ir/unit.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "xdp/base/error.h"

void
unit_free(struct unit *unit)
{
	insns_free(&unit->insns);
	insns_free(&unit->lowered);
	free(unit->live);
	free(unit->facts);
}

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

bool
unit_line_starts_at(const struct unit *unit, uint32_t pc)
{
	const struct xdp_line *line = find_line(unit->source, pc);

	return line != NULL && line->insn == pc;
}

static const char *
skip_indent(const char *text)
{
	return text + strspn(text, " \t");
}

int
unit_list_places(struct unit *unit)
{
	struct xdp_place *places = calloc(unit->source->insn_count, sizeof(*places));

	if (places == NULL)
		return xdp_fail_memory();
	for (uint32_t pc = 0; pc < unit->source->insn_count; pc++) {
		const struct xdp_line *line = find_line(unit->source, pc);

		places[pc] = (struct xdp_place){unit->compiled->code.name, .insn = pc};
		if (line == NULL)
			continue;
		places[pc].file = line->file;
		places[pc].text = skip_indent(line->text);
		places[pc].line = line->number;
	}
	unit->compiled->places = places;
	return 0;
}

void
unit_describe_place(const struct unit *unit, uint32_t pc, char *text, size_t size)
{
	const struct xdp_line *line = find_line(unit->source, pc);

	if (line == NULL)
		snprintf(text, size, "instruction %u", pc);
	else
		snprintf(text, size, "%.100s:%u", basename(line->file), line->number);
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

	const char *code = skip_indent(line->text);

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

int
unit_refuse(const struct unit *unit, uint32_t index, int code, const char *reason)
{
	char text[XDP_ERROR_SIZE];

	unit_describe(unit, index, reason, text, sizeof(text));
	return xdp_fail(code, "%s", text);
}
