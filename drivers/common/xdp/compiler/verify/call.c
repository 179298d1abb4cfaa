/* SPDX-License-Identifier: BSD-3-Clause */

/* Helper calls and tail calls: their arguments, their effects and their results. */

#include "xdp/compiler/verify/step.h"
#include "xdp/vm/checks.h"
#include "xdp/vm/rules.h"

static const struct xdp_helper tail_call = {
	.args = {{XDP_ARG_CONTEXT}, {XDP_ARG_MAP}, {XDP_ARG_NUMBER}},
	.map_types = XDP_MAP_TYPE_BIT(BPF_MAP_TYPE_PROG_ARRAY),
};

struct arguments {
	const struct xdp_helper *helper;
	const struct xdpmd_map *map; /* NULL unless its attributes are known */
	struct reach memory[XDP_HELPER_ARGS];
	int memory_count;
};

static void
leave_to_check(struct call *call, int index, uint8_t regions)
{
	call->checked = true;
	call->regions[index] = regions;
}

static bool
check_map(const struct step *step, struct arguments *arguments, int index)
{
	const struct value *value = &step->state->regs[R1 + index];

	if (value->kind != KIND_MAP && value->kind != KIND_UNKNOWN)
		return step_fault(step, "passes something else where a map is due");
	if (!value_is_sure(value, KIND_MAP))
		leave_to_check(&step->fact->call, index, 0);
	if (value->kind == KIND_UNKNOWN)
		return true;
	arguments->map = value->map;
	if (value->flags & VALUE_EXACT)
		step->fact->call.map = value->map;

	const char *rejection = xdp_helper_rejects_map(arguments->helper, value->map);

	return rejection == NULL || step_fault(step, rejection);
}

static bool
check_memory(const struct step *step, struct arguments *arguments, int index)
{
	const struct xdp_arg *arg = &arguments->helper->args[index];
	struct reach reach = {.pointer = step->state->regs[R1 + index],
			      .rights = xdp_arg_rights(arg, arguments->map)};
	struct access access = {0};

	if (xdp_arg_is_sized_by_next(arg)) {
		struct number size =
			number_truncate(value_bits(&step->state->regs[R1 + index + 1]), 4);

		reach.least_size = size.min;
		reach.size = size.max;
	} else {
		reach.size = xdp_arg_size(arg, arguments->map);
		reach.least_size = reach.size == UINT32_MAX ? 0 : reach.size;
	}
	if (reach.size == 0 || (arg->kind == XDP_ARG_OUT_OR_NULL && value_is_null(&reach.pointer)))
		return true;
	/* The real map decides on the size and the rights, so only the check can tell. */
	if (xdp_arg_is_sized_by_map(arg) && arguments->map == NULL)
		reach.pointer.denied = 0;
	if (reach.least_size == 0 && (reach.pointer.regions & ~REGION_MAP) == 0)
		access.check = CHECK_REGIONS;
	else if (!step_access(step, &reach, &access))
		return false;
	if (access.check != CHECK_NONE || access.nullable)
		leave_to_check(&step->fact->call, index, access.regions);
	if (xdp_arg_is_written(arg))
		step->fact->call.output_regions |= access.regions;
	if (arg->kind == XDP_ARG_KEY) {
		step->fact->call.key_in_vm = access.in_vm;
		step->fact->call.key_regions = access.regions;
		step->fact->call.key_offset = access.vm_offset;
	}
	if (reach.size > PACKET_SIZE_MAX && (access.regions & (REGION_VALUE | REGION_RECORD)))
		step->fact->call.bulky = true;
	arguments->memory[arguments->memory_count++] = reach;
	return true;
}

static bool
check_arguments(const struct step *step, struct arguments *arguments)
{
	for (int i = 0; i < XDP_HELPER_ARGS; i++) {
		const struct xdp_arg *arg = &arguments->helper->args[i];
		uint8_t kind = step->state->regs[R1 + i].kind;

		step->fact->call.regions[i] = REGIONS_TRUSTED;
		/* The helper gets the real context whatever the program holds. */
		if (arg->kind == XDP_ARG_CONTEXT && kind != KIND_CONTEXT && kind != KIND_UNKNOWN)
			return step_fault(step, "passes something else where its context is due");
		if (arg->kind == XDP_ARG_MAP && !check_map(step, arguments, i))
			return false;
		if (xdp_arg_is_memory(arg) && !check_memory(step, arguments, i))
			return false;
	}
	return true;
}

void
state_forget_packet(struct state *state)
{
	struct value *value;

	state->min_length = 0;
	STATE_FOREACH(value, state)
		if (value_is_sure(value, KIND_PACKET) || value_is_sure(value, KIND_PACKET_END))
			*value = (struct value){.number = NUMBER_ANY, .flags = VALUE_STALE};
		else if (value->kind == KIND_PACKET || value->kind == KIND_PACKET_END)
			*value = value_unknown(REGION_PACKET);
		else if (value->flags & VALUE_HAS_ROOM)
			value->room = ROOM_UNKNOWN;
}

/* Pointers into the record at `ended` are good only if a check finds it still reserved. */
static void
end_record(struct state *state, struct value ended)
{
	bool is_known = ended.kind == KIND_RECORD && ended.site != 0 && number_is(ended.number, 0);
	struct value *value;

	STATE_FOREACH(value, state)
		if (value->kind == KIND_RECORD &&
		    (!is_known || value->site == 0 || value->site == ended.site))
			*value = value_unknown(REGION_RECORD);
}

/* Returns whether the key is always in range. */
static bool
plan_array_lookup(const struct step *step)
{
	struct call *call = &step->fact->call;
	struct number key = number_range(0, UINT32_MAX);

	if (call->checked || call->map == NULL || call->map->values == NULL ||
	    step->insn->off != REGISTERS_ARGUMENTS(2))
		return false;
	if (call->key_in_vm) {
		uint32_t offset = call->key_offset - VM_OFFSET(stack);
		struct value cell = stack_load(step->state, offset, offset + 4, 4);

		key = number_truncate(value_bits(&cell), 4);
	}
	call->inlined = true;
	call->key_min = key.min;
	call->key_max = key.max;
	return call->key_max < call->map->attr.max_entries;
}

static struct value
lookup_result(const struct step *step, const struct xdpmd_map *map)
{
	if (map == NULL)
		return value_unknown(REGION_VALUE | REGION_MAP);

	struct value result = map->inner != NULL ? value_pointer(KIND_MAP) : value_in_map(map);

	if (map->inner != NULL)
		result.map = map->inner;
	else
		result.site = step->id;
	if (!plan_array_lookup(step))
		result.flags |= VALUE_NULLABLE;
	return result;
}

static struct value
record_result(const struct step *step)
{
	struct number size = value_bits(&step->state->regs[R2]);
	struct value result = value_pointer(KIND_RECORD);

	if (!number_is_constant(size) || !number_within(size, 0, INT32_MAX))
		return value_unknown(REGION_RECORD);
	result.size = size.min;
	result.site = step->id;
	result.flags = VALUE_NULLABLE;
	return result;
}

static struct value
timer_map_result(const struct xdpmd_map *map)
{
	struct value result = value_pointer(KIND_MAP);

	result.map = map;
	return map != NULL ? result : value_unknown(REGION_MAP);
}

static struct value
result_of(const struct step *step, const struct arguments *arguments)
{
	switch (arguments->helper->result) {
	case XDP_RESULT_LOOKUP:
		return lookup_result(step, arguments->map);
	case XDP_RESULT_RECORD:
		return record_result(step);
	case XDP_RESULT_TIMER_MAP:
		return timer_map_result(step->unit->source->timer_map);
	case XDP_RESULT_UNTRUSTED:
		return value_unknown(REGION_STACK | REGION_PACKET | REGION_VALUE | REGION_RECORD);
	default:
		return value_number(NUMBER_ANY);
	}
}

static void
finish_call(const struct step *step, struct value result)
{
	struct value *value;

	for (int r = R1; r <= R5; r++)
		step->state->regs[r] = value_unset();
	/* The site's slot is about to hold the new result. */
	STATE_FOREACH(value, step->state)
		if (value->site == step->id)
			value->site = 0;
	step->state->regs[R0] = result;
}

/* A new entry of a per-CPU map has its value cleared for every CPU. */
static bool
may_clear_much(const struct arguments *arguments)
{
	const struct xdpmd_map *map = arguments->map;

	if (!(arguments->helper->flags & XDP_HELPER_WRITES_MAP))
		return false;
	return map == NULL ||
	       (xdp_map_is_percpu(map) &&
		(uint64_t)map->attr.value_size * xdpmd_cpu_count() > PACKET_SIZE_MAX);
}

bool
step_call(const struct step *step)
{
	const struct xdp_helper *helper = insn_object(step->insn);
	struct arguments arguments = {.helper = helper};

	if (!check_arguments(step, &arguments))
		return false;

	step->fact->call.like = arguments.map;
	if ((helper->flags & XDP_HELPER_TAKES_TIMER) && !step_timer(step))
		return false;

	struct value result = result_of(step, &arguments);

	step->fact->call.bulky |= may_clear_much(&arguments);
	/* A helper that fails may leave its output as it was, so that counts as read too. */
	for (int i = 0; i < arguments.memory_count; i++) {
		step_may_read(step, &arguments.memory[i]);
		if (arguments.memory[i].rights & RIGHT_WRITE)
			step_may_write(step, &arguments.memory[i]);
	}
	if (helper->flags & XDP_HELPER_FOLLOWS_POINTERS)
		step_may_read(step, &(struct reach){.pointer = value_unknown(REGION_STACK)});
	if (helper->flags & XDP_HELPER_MOVES_FRAME)
		state_forget_packet(step->state);
	/* A dynptr may name any record, wherever it lies itself. */
	if (helper->flags & XDP_HELPER_ENDS_RECORD)
		end_record(step->state, xdp_arg_is_memory(&helper->args[0])
						? value_unset()
						: step->state->regs[R1]);
	finish_call(step, result);
	return true;
}

bool
step_tail_call(const struct step *step)
{
	struct arguments arguments = {.helper = &tail_call};

	if (!check_arguments(step, &arguments))
		return false;
	step->fact->src = number_truncate(value_bits(&step->state->regs[R3]), 4);
	if (step->insn->code == OP_NESTED_TAIL_CALL) {
		state_forget_packet(step->state);
		end_record(step->state, value_unset());
	}
	finish_call(step, value_number(NUMBER_ANY));
	return true;
}
