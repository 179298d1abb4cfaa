/* SPDX-License-Identifier: BSD-3-Clause */

/* Finding a helper by what a program calls it. */

#ifndef XDP_HELPERS_TABLE_H
#define XDP_HELPERS_TABLE_H

#include "xdp/base/helper.h"

/*
 * NULL for a number that Linux does not know. The compiler itself implements bpf_tail_call,
 * bpf_loop, bpf_for_each_map_elem and bpf_get_smp_processor_id, whose entries have only a name.
 */
const struct xdp_helper *xdp_helper_by_id(uint32_t id);

/* Whether programs may call it. */
bool xdp_helper_is_offered(uint32_t id);

/* NULL for a kernel function that xdpmd does not offer. */
const struct xdp_helper *xdp_kfunc_by_name(const char *name);

#endif
