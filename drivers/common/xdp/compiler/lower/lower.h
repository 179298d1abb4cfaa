/* SPDX-License-Identifier: BSD-3-Clause */

#ifndef XDP_LOWER_H
#define XDP_LOWER_H

#include "xdp/compiler/ir/unit.h"

/* Whether a check at run time may have to go through many inner maps. */
bool unit_searches_long(const struct unit *unit);

int unit_legalise(struct unit *unit);
int unit_optimise(struct unit *unit);
int unit_load_fragments(struct unit *unit);

#endif
