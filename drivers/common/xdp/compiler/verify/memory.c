/* SPDX-License-Identifier: BSD-3-Clause */

/* Loads, stores and atomics: each is proven safe, left to a check, or known to fail. */

#include <string.h>

#include "xdp/compiler/verify/step.h"
#include "xdp/maps/map.h"
#include "xdp/vm/map_fields.h"

/* The offsets at which the access may start. */
static struct number
start_of(const struct reach *reach)
{
	return number_add(reach->pointer.number, number_constant(reach->offset));
}

/* The bytes of the stacks that the access may touch once it has passed its check. */
static bool
find_stack_span(const struct step *step, const struct reach *reach, uint32_t *from, uint32_t *to)
{
	struct number start = start_of(reach);
	int64_t limit = step->unit->compiled->stack_size;
	int64_t low = 0;
	int64_t high = limit;

	if (!(reach->pointer.regions & REGION_STACK))
		return false;
	if (reach->pointer.kind == KIND_STACK) {
		if (start.min > INT32_MIN)
			low = RTE_MIN(start.min, limit) + STACK_TOP(reach->pointer.depth);
		if (start.max < INT32_MAX)
			high = RTE_MAX(start.max, (int64_t)INT32_MIN) +
			       STACK_TOP(reach->pointer.depth) + reach->size;
	}
	*from = RTE_MIN(RTE_MAX(low, INT64_C(0)), limit);
	*to = RTE_MAX(RTE_MIN(high, limit), INT64_C(0));
	return *from < *to;
}

void
step_may_read(const struct step *step, const struct reach *reach)
{
	uint32_t from;
	uint32_t to;

	if (!find_stack_span(step, reach, &from, &to))
		return;
	for (uint32_t byte = from; byte < to; byte++) {
		uint64_t *words = &step->unit->zeroed_words[byte / 8 / 64];
		uint64_t word = UINT64_C(1) << (byte / 8 % 64);

		if (!stack_is_written(step->state, byte))
			*words |= word;
		if (*words & word)
			byte |= 7;
	}
}

void
step_may_write(const struct step *step, const struct reach *reach)
{
	uint32_t from;
	uint32_t to;

	if (reach->pointer.regions & REGION_PACKET)
		step->unit->compiled->code.report.writes_frame = true;
	if (find_stack_span(step, reach, &from, &to))
		stack_clobber(step->state, from, to);
}

enum fit {
	FITS,
	MAY_FIT,
	NEVER_FITS
};

static enum fit
fit_between(const struct reach *reach, int64_t low, int64_t high)
{
	struct number start = start_of(reach);

	if (number_within(start, low, high - reach->size))
		return FITS;
	if (reach->least_size > 0 && (start.max < low || start.min > high - reach->least_size))
		return NEVER_FITS;
	return MAY_FIT;
}

static bool
access_stack(const struct step *step, const struct reach *reach, struct access *access)
{
	enum fit fit = fit_between(reach, -STACK_SIZE, 0);

	if (fit == NEVER_FITS)
		return step_fault(step, "reaches outside its stack");
	access->check = fit == FITS ? CHECK_NONE : CHECK_STACK;
	access->in_vm = number_is_constant(reach->pointer.number) && fit == FITS;
	access->vm_offset = VM_OFFSET(stack) + STACK_TOP(reach->pointer.depth) +
			    (access->in_vm ? start_of(reach).min : -STACK_SIZE);
	return true;
}

static bool
access_object(const struct step *step, const struct reach *reach, struct access *access)
{
	const struct value *pointer = &reach->pointer;
	enum fit fit = fit_between(reach, 0, pointer->size);

	if (reach->rights & pointer->denied & RIGHT_WRITE)
		return step_fault(step, "writes to read-only data");
	if (reach->rights & pointer->denied)
		return step_fault(step, "reads a write-only map");
	if (fit == NEVER_FITS || reach->least_size > pointer->size)
		return step_fault(step, pointer->kind == KIND_VALUE
						? "reaches outside a map value"
						: "reaches outside a ring buffer record");
	access->limit = pointer->size;
	access->site = pointer->site;
	access->base = pointer->flags & VALUE_EXACT ? pointer->map->values : NULL;
	if (fit == FITS)
		access->check = CHECK_NONE;
	else
		access->check =
			access->site != 0 || access->base != NULL ? CHECK_OBJECT : CHECK_REGIONS;
	return true;
}

static void
access_packet(const struct step *step, const struct reach *reach, struct access *access)
{
	int64_t room = value_room(&reach->pointer, step->state->min_length);

	for (int r = 0; r < REGISTER_COUNT; r++)
		if (value_is_sure(&step->state->regs[r], KIND_PACKET_END))
			access->ends |= REGISTER(r) & step->unit->live[step->id - 1];
	access->start_proven = number_within(start_of(reach), 0, OFFSET_MAX);
	access->check = access->start_proven && room >= (int64_t)reach->offset + reach->size
				? CHECK_NONE
				: CHECK_PACKET;
}

static bool
access_by_kind(const struct step *step, const struct reach *reach, struct access *access)
{
	const struct value *pointer = &reach->pointer;

	access->regions = pointer->regions;
	access->nullable = pointer->flags & VALUE_NULLABLE;
	access->aligned =
		pointer->kind != KIND_PACKET && (start_of(reach).bits & (reach->size - 1)) == 0;
	switch (pointer->kind) {
	case KIND_STACK:
		return access_stack(step, reach, access);
	case KIND_VALUE:
	case KIND_RECORD:
		return access_object(step, reach, access);
	case KIND_PACKET:
		access_packet(step, reach, access);
		return true;
	case KIND_UNKNOWN:
		access->check = pointer->regions == REGION_PACKET ? CHECK_PACKET : CHECK_REGIONS;
		return true;
	case KIND_CONTEXT:
		return step_fault(step, reach->rights & RIGHT_WRITE
						? "writes to its context"
						: "uses its context as a buffer");
	case KIND_PACKET_END:
		return step_fault(step, "uses data_end as a pointer");
	case KIND_MAP:
		return step_fault(step, "reaches into a map without a look-up");
	default:
		if (pointer->flags & VALUE_STALE)
			return step_fault(
				step, "uses a packet pointer from before the frame was adjusted");
		return step_fault(step, value_is_null(pointer) ? "uses a null pointer"
							       : "uses a number as a pointer");
	}
}

bool
step_access(const struct step *step, const struct reach *reach, struct access *access)
{
	bool passes = access_by_kind(step, reach, access);

	if (access->check != CHECK_NONE || access->nullable)
		step->fact->blame = reach->pointer.blame;
	return passes;
}

static struct reach
reach_of(const struct step *step, uint8_t base)
{
	uint32_t size = insn_access_size(step->insn->code);

	return (struct reach){step_read(step, base), step->insn->off, size, size,
			      insn_rights(step->insn->code)};
}

static bool
load_context(const struct step *step, const struct reach *reach, struct value *loaded)
{
	struct access *access = &step->fact->access;
	struct number start = start_of(reach);

	if (!number_is_constant(start)) {
		access->check = CHECK_REGIONS;
		access->regions = REGION_CONTEXT;
		*loaded = value_unknown(REGION_PACKET);
		return true;
	}
	if (reach->size != 4 || start.min % 4 != 0 ||
	    !number_within(start, 0, sizeof(struct xdp_md) - 4))
		return step_fault(step, "reads something that is no field of struct xdp_md");
	if (start.min == offsetof(struct xdp_md, egress_ifindex) &&
	    step->unit->source->kind != XDP_ATTACH_DEVMAP)
		return step_fault(step, "reads egress_ifindex outside an xdp/devmap section");
	access->nullable = reach->pointer.flags & VALUE_NULLABLE;
	access->in_vm = true;
	access->vm_offset = vm_context_field(start.min, step->unit->source->sees_twins);
	access->is_context_address = vm_field_is_address(access->vm_offset);
	if (!access->is_context_address) {
		*loaded = value_number(number_range(0, UINT32_MAX));
		return true;
	}
	*loaded = value_pointer(start.min == offsetof(struct xdp_md, data_end) ? KIND_PACKET_END
									       : KIND_PACKET);
	if (start.min == offsetof(struct xdp_md, data_meta))
		loaded->flags = VALUE_FROM_META;
	return true;
}

static bool
load_map_field(const struct step *step, const struct reach *reach, struct value *loaded)
{
	const struct value *pointer = &reach->pointer;

	if (!map_fields_hold(reach->offset, reach->size))
		return step_fault(step, "reaches into a map without a look-up, and finds no field "
					"of struct bpf_map that xdpmd has");
	step->fact->access.nullable = pointer->flags & VALUE_NULLABLE;
	step->fact->access.is_map_field = true;
	*loaded = value_number(
		pointer->flags & VALUE_EXACT
			? number_constant(map_fields_read(pointer->map, reach->offset, reach->size))
			: number_truncate(NUMBER_ANY, reach->size));
	return true;
}

static struct value
load_stack(const struct step *step, const struct reach *reach)
{
	uint32_t from = 0;
	uint32_t to = 0;

	find_stack_span(step, reach, &from, &to);

	struct value *cell =
		step->fact->access.in_vm ? stack_find(step->state, from, reach->size) : NULL;

	if (cell != NULL)
		state_link(step->state, cell, step->id);
	return stack_load(step->state, from, to, reach->size);
}

static struct value
load_memory(const struct step *step, const struct reach *reach)
{
	const struct value *pointer = &reach->pointer;
	struct number start = start_of(reach);

	step_may_read(step, reach);
	if (pointer->kind == KIND_STACK)
		return load_stack(step, reach);
	if ((pointer->regions & REGION_CONTEXT) && reach->size == 4)
		return value_unknown(REGION_PACKET);
	if (pointer->regions & REGION_STACK)
		return stack_load(step->state, 0, STACKS_SIZE, reach->size);
	if ((pointer->flags & VALUE_EXACT) && pointer->map->frozen && number_is_constant(start)) {
		uint64_t constant = 0;

		memcpy(&constant, pointer->map->values + start.min, reach->size);
		return value_number(number_constant(constant));
	}
	return value_number(number_truncate(NUMBER_ANY, reach->size));
}

bool
step_load(const struct step *step)
{
	struct reach reach = reach_of(step, step->insn->src);
	struct value loaded;

	if (reach.pointer.kind == KIND_CONTEXT) {
		if (!load_context(step, &reach, &loaded))
			return false;
	} else if (reach.pointer.kind == KIND_MAP) {
		if (!load_map_field(step, &reach, &loaded))
			return false;
	} else if (step_access(step, &reach, &step->fact->access)) {
		loaded = load_memory(step, &reach);
	} else {
		return false;
	}
	if (BPF_MODE(step->insn->code) == BPF_MEMSX)
		loaded = (struct value){.number =
						number_sign_extend(value_bits(&loaded), reach.size),
					.flags = loaded.flags & VALUE_VAGUE};
	step_result(step, loaded);
	return true;
}

static void
store_atomically(const struct step *step, const struct reach *reach)
{
	const struct insn *insn = step->insn;

	step_may_read(step, reach);
	step_may_write(step, reach);
	if (insn->imm & BPF_FETCH)
		step->state->regs[insn->imm == BPF_CMPXCHG ? R0 : insn->src] =
			value_number(number_truncate(NUMBER_ANY, reach->size));
}

bool
step_store(const struct step *step)
{
	const struct insn *insn = step->insn;
	struct access *access = &step->fact->access;
	struct reach reach = reach_of(step, insn->dst);

	if (!step_access(step, &reach, access))
		return false;

	struct value stored = value_number(number_constant(insn->imm));

	if (insn_has_class(insn, BPF_STX))
		stored = access->in_vm ? step_copy(step, insn->src) : step_read(step, insn->src);
	step->fact->src = value_bits(&stored);
	if (insn_is_atomic(insn)) {
		store_atomically(step, &reach);
	} else if (access->in_vm) {
		stack_store(step->state, access->vm_offset - VM_OFFSET(stack), reach.size, stored);
	} else {
		if ((reach.pointer.regions & REGION_STACK) && reach.size == 8)
			step->state->stray_regions |= stored.regions;
		step_may_write(step, &reach);
	}
	return true;
}
