/* SPDX-License-Identifier: BSD-3-Clause */

#ifndef XDP_COMPILER_INLINE_H
#define XDP_COMPILER_INLINE_H

#include "xdp/compiler/ir/unit.h"

int unit_inline(struct unit *unit);

/* Why the instruction at `pc` is not valid eBPF, or NULL. */
const char *source_syntax_error(const struct xdp_source *source, uint32_t pc);

#endif
