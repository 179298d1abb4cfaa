/* SPDX-License-Identifier: BSD-3-Clause */

#ifndef XDP_SCOUT_SCOUT_H
#define XDP_SCOUT_SCOUT_H

#include "xdp/compiler/ir/unit.h"

/* Gives a verified program its scout, if it needs one, and reports on its look-ups. */
int unit_scout(struct unit *unit);

#endif
