/* SPDX-License-Identifier: BSD-3-Clause */

#include "xdp/vm/checks.h"

#include <string.h>

#include "xdp/maps/map.h"
#include "xdp/vm/atomics.h"
#include "xdp/vm/compiled.h"
#include "xdp/vm/map_fields.h"
#include "xdp/vm/rules.h"

static bool
lies_within(uint64_t address, uint32_t size, uint64_t start, uint64_t length)
{
	return size <= length && address - start <= length - size;
}

static bool
is_in_map(const struct xdpmd_map *map, uint64_t address, uint32_t size, uint8_t rights)
{
	if (map->inner == NULL)
		return (rights & ~xdp_map_rights(map)) == 0 && xdp_map_owns(map, address, size);

	uint32_t cursor = 0;

	for (const struct xdpmd_map *inner; (inner = xdp_map_next_inner(map, &cursor)) != NULL;)
		if (is_in_map(inner, address, size, rights))
			return true;
	return false;
}

static bool
owns_memory(const struct vm_state *vm, uint8_t regions, uint64_t address, uint32_t size,
	    uint8_t rights)
{
	const struct xdp_run *run = &vm->run;
	const struct xdp_code *code = xdp_pointer(vm->code);

	if (regions == REGIONS_TRUSTED)
		return true;
	if ((regions & REGION_STACK) &&
	    lies_within(address, size, (uintptr_t)vm->stack, compiled_of(code)->stack_size))
		return true;
	if ((regions & REGION_PACKET) &&
	    lies_within(address, size, run->data_meta, run->data_end - run->data_meta))
		return true;
	for (uint32_t i = 0; (regions & REGION_RECORD) && i < run->reservation_count; i++)
		if (lies_within(address, size, (uintptr_t)run->reservations[i].data,
				run->reservations[i].size))
			return true;
	for (uint32_t i = 0; (regions & REGION_VALUE) && i < code->map_count; i++)
		if (is_in_map(code->maps[i], address, size, rights))
			return true;
	return (regions & REGION_VALUE) && run->firing != NULL &&
	       is_in_map(run->firing->map, address, size, rights);
}

/* A callback need not name the map of its timer. */
static bool
is_firing_map(const struct xdp_run *run, const struct xdpmd_map *map)
{
	return run->firing != NULL && run->firing->map == map;
}

bool
xdp_run_owns(const struct xdp_run *run, uint64_t address, uint32_t size, bool write)
{
	uint8_t regions = REGION_PACKET | REGION_VALUE | REGION_RECORD | (write ? 0 : REGION_STACK);

	return owns_memory((const struct vm_state *)run, regions, address, size,
			   write ? RIGHT_WRITE : RIGHT_READ);
}

/* By halving, since each question may search all maps. */
uint32_t
xdp_run_readable(const struct xdp_run *run, uint64_t address, uint32_t limit)
{
	uint32_t owned = 0;

	for (uint32_t size = limit; owned < limit; size = limit - (limit - owned) / 2) {
		if (xdp_run_owns(run, address, size, false))
			owned = size;
		else
			limit = size - 1;
	}
	return owned;
}

/* The map of this code that starts less than `span` bytes below the address, or NULL. */
static const struct xdpmd_map *
find_map(const struct xdp_code *code, uint64_t address, uint32_t span)
{
	for (uint32_t i = 0; i < code->map_count; i++) {
		const struct xdpmd_map *map = code->maps[i];
		const struct xdpmd_map *inner;
		uint32_t cursor = 0;

		if (address - (uintptr_t)map < span)
			return map;
		while (map->inner != NULL && (inner = xdp_map_next_inner(map, &cursor)) != NULL)
			if (address - (uintptr_t)inner < span)
				return inner;
	}
	return NULL;
}

bool
xdp_code_owns_map(const struct xdp_code *code, uint64_t address)
{
	return find_map(code, address, 1) != NULL;
}

static uint64_t
fail_check(struct vm_state *vm)
{
	vm->run.fault = XDP_FAULT_CHECK;
	return 0;
}

static uint64_t
read_memory(const void *address, uint32_t size)
{
	uint64_t value = 0;

	memcpy(&value, address, size);
	return value;
}

static uint64_t
read_any_map(struct vm_state *vm, uint64_t address, uint32_t size)
{
	const struct xdpmd_map *map =
		find_map(xdp_pointer(vm->code), address, sizeof(struct map_fields));

	if (map == NULL && vm->run.firing != NULL)
		map = vm->run.firing->map;

	uint64_t offset = address - (uintptr_t)map;

	return map != NULL && map_fields_hold(offset, size) ? map_fields_read(map, offset, size)
							    : fail_check(vm);
}

XDP_HELPER(xdp_map_field)
{
	const struct vm_state *vm = xdp_pointer(r1);

	return map_fields_read(xdp_pointer(vm->operands[0]), r2 >> 8,
			       insn_access_size((uint8_t)r2));
}

XDP_HELPER(xdp_checked_access)
{
	struct vm_state *vm = xdp_pointer(r1);
	uint8_t opcode = r2;
	uint8_t atomic = r2 >> 8;
	uint8_t regions = r2 >> 16;
	uint32_t size = insn_access_size(opcode);
	uint64_t address = vm->operands[0];
	uint64_t value = vm->operands[1];
	uint64_t context_offset = address - r1;
	bool load = BPF_CLASS(opcode) == BPF_LDX;

	if (load && (regions & REGION_CONTEXT) && size == 4 && context_offset % 4 == 0 &&
	    context_offset < sizeof(struct xdp_md)) {
		int32_t field = vm_context_field(context_offset, r2 & ACCESS_SEES_TWINS);

		return read_memory((char *)vm + field, vm_field_is_address(field) ? 8 : 4);
	}
	if (!owns_memory(vm, regions, address, size, insn_rights(opcode)))
		return load && (regions & REGION_MAP) ? read_any_map(vm, address, size)
						      : fail_check(vm);
	if (load)
		return read_memory(xdp_pointer(address), size);
	if (BPF_MODE(opcode) != BPF_ATOMIC) {
		memcpy(xdp_pointer(address), &value, size);
		return 0;
	}
	if (address % size != 0)
		return fail_check(vm);
	return xdp_atomic_function(atomic, size)(address, value, vm->operands[2], 0, 0);
}

XDP_HELPER(xdp_checked_call)
{
	struct vm_state *vm = xdp_pointer(r5);
	const uint64_t args[XDP_HELPER_ARGS + 1] = {r1, r2, r3, r4, vm->operands[0]};
	const struct xdp_helper *helper = xdp_pointer(vm->operands[1]);
	const struct xdpmd_map *map = NULL;

	for (int i = 0; i < XDP_HELPER_ARGS; i++) {
		const struct xdp_arg *arg = &helper->args[i];
		uint8_t regions = vm->operands[2] >> (8 * i);

		if (arg->kind == XDP_ARG_MAP) {
			map = xdp_pointer(args[i]);
			if ((regions != REGIONS_TRUSTED && !is_firing_map(&vm->run, map) &&
			     !xdp_code_owns_map(xdp_pointer(vm->code), args[i])) ||
			    xdp_helper_rejects_map(helper, map) != NULL)
				return fail_check(vm);
		} else if (xdp_arg_is_memory(arg) &&
			   (arg->kind != XDP_ARG_OUT_OR_NULL || args[i] != 0)) {
			uint32_t size = xdp_arg_is_sized_by_next(arg) ? args[i + 1]
								      : xdp_arg_size(arg, map);

			if (size > 0 &&
			    !owns_memory(vm, regions, args[i], size, xdp_arg_rights(arg, map)))
				return fail_check(vm);
		}
	}
	return helper->call(args[0], args[1], args[2], args[3], args[4]);
}

XDP_HELPER(xdp_signed_division)
{
	const struct vm_state *vm = xdp_pointer(r1);

	return insn_divide_signed(r2, vm->operands[0], vm->operands[1]);
}
