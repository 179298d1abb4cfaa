/* SPDX-License-Identifier: BSD-3-Clause */

#include "xdp/compiler/callbacks.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "xdp/base/error.h"
#include "xdp/compiler/compile.h"
#include "xdp/compiler/verify/verify.h"
#include "xdp/helpers/timer.h"

#define CALLBACKS_MAX 64

static int
list_callback(struct compiled *program, uint32_t function, const struct xdpmd_map *map)
{
	for (uint32_t i = 0; i < program->callback_count; i++)
		if (compiled_callback_serves(&program->callbacks[i], function, map))
			return 0;
	if (program->callback_count == CALLBACKS_MAX)
		return xdp_fail(E2BIG, "the program has more than %u callbacks for timers",
				CALLBACKS_MAX);
	if (program->callbacks == NULL)
		program->callbacks = calloc(CALLBACKS_MAX, sizeof(*program->callbacks));
	if (program->callbacks == NULL)
		return xdp_fail_memory();
	program->callbacks[program->callback_count++] = (struct compiled_callback){
		.callback = {&program->code, xdp_run_callback},
		.function = function,
		.map = map,
	};
	return 0;
}

/* Every function whose address the program takes, and that r2 may hold. */
static int
list_candidates(const struct unit *unit, uint32_t index, struct compiled *program)
{
	const struct xdp_source *source = unit->source;
	const struct fact *fact = &unit->facts[index];
	int result = 0;

	if (fact->call.like != NULL && fact->call.like->attr.key_size > STACK_SIZE)
		return unit_refuse(unit, index, E2BIG,
				   "uses a map whose key has over " RTE_STR(STACK_SIZE) " bytes");
	for (uint32_t pc = 0; pc < source->insn_count && result == 0; pc++) {
		const struct bpf_insn *raw = &source->insns[pc];
		int64_t function = (int64_t)pc + 1 + raw->imm;

		if (raw->code == OP_CONSTANT && raw->src_reg == BPF_PSEUDO_FUNC && function > 0 &&
		    function >= fact->src.min && function <= fact->src.max)
			result = list_callback(program, function, fact->call.like);
	}
	return result;
}

static bool
needs_frame(const struct insn *insn)
{
	const struct xdp_helper *helper = insn_object(insn);

	for (int i = 0; insn->code == OP_CALL && i < XDP_HELPER_ARGS; i++)
		if (helper->args[i].kind == XDP_ARG_CONTEXT)
			return true;
	return insn->code == OP_FINAL_TAIL_CALL || insn->code == OP_NESTED_TAIL_CALL;
}

int
unit_find_callbacks(struct unit *unit)
{
	struct compiled *owner = unit->source->callback_owner;
	uint64_t work = 0;
	int result = 0;

	unit->compiled->program = owner;
	for (uint32_t i = 0; i < unit->insns.count && result == 0; i++) {
		const struct insn *insn = &unit->insns.at[i];

		if (!unit->facts[i].reached || unit->facts[i].fault != NULL)
			continue;
		if (owner != NULL && needs_frame(insn))
			return unit_refuse(unit, i, EINVAL,
					   "needs a frame while it serves a timer");
		if (insn->code != OP_CALL || insn_object(insn) != &xdp_helper_timer_set_callback)
			continue;
		work += unit->source->insn_count;
		if (work > (uint64_t)CALLBACKS_MAX * UNIT_INSNS_MAX)
			return xdp_fail(E2BIG, "the program is too complex to verify");
		result = list_candidates(unit, i, owner != NULL ? owner : unit->compiled);
	}
	return result;
}

static void
add_helper_name(struct xdp_code_report *report, const char *name)
{
	for (uint32_t i = 0; i < report->helper_count; i++)
		if (strcmp(report->helpers[i], name) == 0)
			return;
	if (report->helper_count < XDP_PROGRAM_HELPERS_MAX)
		report->helpers[report->helper_count++] = name;
}

static void
add_report(struct xdp_code_report *report, const struct xdp_code_report *part)
{
	report->lowered_insns += part->lowered_insns;
	report->fragments += part->fragments;
	report->loops += part->loops;
	report->accesses += part->accesses;
	report->checked_accesses += part->checked_accesses;
	if (report->warning[0] == '\0')
		memcpy(report->warning, part->warning, sizeof(report->warning));
	for (uint32_t i = 0; i < part->helper_count; i++)
		add_helper_name(report, part->helpers[i]);
}

int
compile_callbacks(struct compiled *program, const struct xdp_source *source)
{
	struct xdp_source part = *source;
	uint32_t size = 0;

	part.callback_owner = program;
	/* An audit follows one piece of code. */
	part.audit = NULL;
	for (uint32_t i = 0; i < program->callback_count; i++) {
		struct compiled_callback *callback = &program->callbacks[i];

		if (size > UNIT_INSNS_MAX)
			return xdp_fail(
				E2BIG, "the callbacks of its timers have more than %u instructions",
				UNIT_INSNS_MAX);
		part.callback = callback->function;
		part.timer_map = callback->map;
		callback->code = xdp_compile(&part);
		if (callback->code == NULL)
			return xdp_failure();
		size += callback->code->report.lowered_insns;
		add_report(&program->code.report, &callback->code->report);
	}
	return 0;
}
