/* SPDX-License-Identifier: BSD-3-Clause */

#ifndef XDP_LOWER_H
#define XDP_LOWER_H

#include "xdp/compiler/ir/unit.h"

int unit_legalise(struct unit *unit);
int unit_optimise(struct unit *unit);
int unit_load_fragments(struct unit *unit);

#endif
