/* SPDX-License-Identifier: BSD-3-Clause */

/* The atomics that librte_bpf lacks. */

#ifndef XDP_VM_ATOMICS_H
#define XDP_VM_ATOMICS_H

#include "xdp/base/helper.h"

/*
 * The function for an instruction's immediate and its size in bytes. It takes (address, value) and,
 * for a compare-exchange, r0. The address must be checked and aligned.
 */
xdp_helper_fn *xdp_atomic_function(uint8_t operation, uint32_t size);

#endif
