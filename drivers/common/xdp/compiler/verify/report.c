/* SPDX-License-Identifier: BSD-3-Clause */

/* Reads the facts of the reachable code: refuses the program, or notes what it uses. */

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>

#include "xdp/base/error.h"
#include "xdp/compiler/verify/absence.h"
#include "xdp/compiler/verify/verify.h"
#include "xdp/helpers/table.h"
#include "xdp/vm/rules.h"

/* libbpf leaves a call of one of these helpers in the place of what it could not resolve. */
static const struct {
	int64_t first;
	int64_t count;
	const char *reason;
} poisons[] = {
	{0xbad2310, 1,
	 "uses a type or a member through CO-RE that is not among the kernel's types that xdpmd "
	 "has"},
	{2001000000, 1000000, "uses a map that its loader has not created"},
	{XDP_POISON_KERNEL_FUNCTION, 1000000,
	 "calls a weak kernel function that xdpmd does not have"},
};

static int
refuse_unsupported(const struct unit *unit, uint32_t index)
{
	const struct insn *insn = &unit->insns.at[index];
	char reason[XDP_ERROR_SIZE / 2];

	if (insn->off == REFUSAL_REASON)
		return unit_refuse(unit, index, EINVAL, insn_object(insn));
	for (size_t i = 0; insn->off == REFUSAL_UNKNOWN_HELPER && i < RTE_DIM(poisons); i++)
		if (insn->imm >= poisons[i].first &&
		    insn->imm < poisons[i].first + poisons[i].count)
			return unit_refuse(unit, index, EINVAL, poisons[i].reason);
	if (insn->off != REFUSAL_UNKNOWN_HELPER)
		snprintf(reason, sizeof(reason), "calls %s, which %s",
			 (const char *)insn_object(insn),
			 absence_reason(insn_object(insn), insn->off == REFUSAL_HELPER));
	else
		snprintf(reason, sizeof(reason), "calls helper %" PRId64 ", which does not exist",
			 insn->imm);
	return unit_refuse(unit, index, EOPNOTSUPP, reason);
}

static int
note_map(struct xdp_code *code, struct xdpmd_map *map)
{
	for (uint32_t i = 0; i < code->map_count; i++)
		if (code->maps[i] == map)
			return 0;
	if (code->map_count == XDP_PROGRAM_MAPS_MAX)
		return xdp_fail(E2BIG, "the program uses more than %d maps", XDP_PROGRAM_MAPS_MAX);
	code->maps[code->map_count++] = xdp_map_get(map);
	return 0;
}

static void
note_helper(struct xdp_code_report *report, const struct xdp_helper *helper)
{
	for (uint32_t i = 0; i < report->helper_count; i++)
		if (report->helpers[i] == helper->name)
			return;
	if (report->helper_count < XDP_PROGRAM_HELPERS_MAX)
		report->helpers[report->helper_count++] = helper->name;
}

static void
note_access(struct xdp_code_report *report, bool checked)
{
	report->accesses++;
	report->checked_accesses += checked;
}

static void
note_call(struct unit *unit, const struct xdp_helper *helper, const struct fact *fact)
{
	struct xdp_code_report *report = &unit->compiled->code.report;
	bool takes_pointer = false;

	for (int i = 0; i < XDP_HELPER_ARGS; i++)
		takes_pointer |=
			helper->args[i].kind == XDP_ARG_MAP || xdp_arg_is_memory(&helper->args[i]);
	if (takes_pointer)
		note_access(report, fact->call.checked || fact->fault != NULL);
	note_helper(report, helper);
	report->writes_frame |=
		(helper->flags & (XDP_HELPER_MOVES_FRAME | XDP_HELPER_WRITES_FRAME)) != 0;
	unit->acquires |= (helper->flags & XDP_HELPER_ACQUIRES) != 0;
}

static void
note_tail_call(struct unit *unit, const struct fact *fact)
{
	struct xdp_code_report *report = &unit->compiled->code.report;

	note_helper(report, xdp_helper_by_id(BPF_FUNC_tail_call));
	note_access(report, fact->call.checked || fact->fault != NULL);
	report->writes_frame = true;
}

/* A tail call may go through any of them, since a check at run time admits each. */
static int
bind_program_arrays(const struct unit *unit)
{
	const struct xdp_code *code = &unit->compiled->code;
	int result = 0;

	for (uint32_t i = 0; i < code->map_count && result == 0; i++)
		if (code->maps[i]->attr.type == BPF_MAP_TYPE_PROG_ARRAY)
			result = xdp_map_bind_programs(code->maps[i], unit->source->kind,
						       unit->source->frags);
	return result;
}

static int
report_insn(struct unit *unit, uint32_t index)
{
	const struct insn *insn = &unit->insns.at[index];
	const struct fact *fact = &unit->facts[index];
	struct xdp_code *code = &unit->compiled->code;

	if (fact->refused)
		return unit_refuse(unit, index, EACCES, fact->fault);
	if (fact->fault != NULL && code->report.warning[0] == '\0') {
		char text[XDP_WARNING_SIZE];

		unit_describe(unit, index, fact->fault, text, sizeof(text));
		xdp_printable(code->report.warning, sizeof(code->report.warning), text);
	}
	switch (insn->code) {
	case OP_REFUSE:
		return refuse_unsupported(unit, index);
	case OP_MAP:
	case OP_MAP_VALUE:
		return note_map(code, insn_object(insn));
	case OP_FINAL_TAIL_CALL:
	case OP_NESTED_TAIL_CALL:
		note_tail_call(unit, fact);
		break;
	case OP_CALL:
		note_call(unit, insn_object(insn), fact);
		break;
	case OP_CPU:
		note_helper(&code->report, xdp_helper_by_id(BPF_FUNC_get_smp_processor_id));
		break;
	case OP_SAVE:
		if (insn->off == HIDDEN_OFFSET(insn->depth, HIDDEN_LOOP_COUNT))
			note_helper(&code->report, xdp_helper_by_id(BPF_FUNC_loop));
		break;
	default:
		if (insn_has_class(insn, BPF_LDX) || insn_is_store(insn))
			note_access(&code->report, fact->access.check != CHECK_NONE ||
							   fact->access.nullable ||
							   fact->fault != NULL);
	}
	return 0;
}

int
unit_report(struct unit *unit)
{
	int result = 0;

	for (uint32_t i = 0; i < unit->insns.count && result == 0; i++)
		if (unit->facts[i].reached)
			result = report_insn(unit, i);
	return result < 0 ? result : bind_program_arrays(unit);
}
