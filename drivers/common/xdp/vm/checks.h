/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * What compiled code calls where the verifier knows too little for an inline check, or librte_bpf
 * lacks the instruction. A failed check sets run->fault.
 */

#ifndef XDP_VM_CHECKS_H
#define XDP_VM_CHECKS_H

#include "xdp/base/code.h"
#include "xdp/base/helper.h"

/* Leaves out the check of the address, which is proven or done inline. */
#define REGIONS_TRUSTED 0xff

/* A load, store or atomic: its opcode, the immediate of an atomic, and the regions it may reach. */
#define ACCESS_DESCRIPTION(code, atomic, regions) ((code) | (atomic) << 8 | (regions) << 16)
#define ACCESS_SEES_TWINS (1 << 24) /* added to that */

/* (vm, description); operands: the address, the value, and r0 for a compare-exchange */
xdp_helper_fn xdp_checked_access;

/*
 * (r1 to r4, vm); operands: r5, the struct xdp_helper, and the regions that each argument may
 * reach, a byte each
 */
xdp_helper_fn xdp_checked_call;

/* (vm, opcode | offset << 8), for a load that is proven; operand: the map */
xdp_helper_fn xdp_map_field;

/* (vm, opcode); operands: the dividend and the divisor */
xdp_helper_fn xdp_signed_division;

/* Whether `address` is a map of this code, or lies in one of its maps of maps. */
bool xdp_code_owns_map(const struct xdp_code *code, uint64_t address);

/*
 * For helpers with XDP_HELPER_FOLLOWS_POINTERS: whether the bytes lie in the frame, in a map value
 * or a reserved record of the running program or, for reading only, in its stack.
 */
bool xdp_run_owns(const struct xdp_run *run, uint64_t address, uint32_t size, bool write);

/* The largest size, up to `limit`, for which that holds for reading. */
uint32_t xdp_run_readable(const struct xdp_run *run, uint64_t address, uint32_t limit);

#endif
