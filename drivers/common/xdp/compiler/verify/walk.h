/* SPDX-License-Identifier: BSD-3-Clause */

#ifndef XDP_VERIFY_WALK_H
#define XDP_VERIFY_WALK_H

#include "xdp/compiler/ir/unit.h"

struct walk_plan {
	uint64_t work_left; /* in values handled */
	bool is_audited;
	/* If not NULL, each instruction that leads to the blamed one gets its state_class() here.
	 */
	uint32_t *classes;
	uint32_t blame;
};

/* Replaces the unit's facts. Gives -E2BIG for a program that is too complex. */
int unit_walk(struct unit *unit, struct walk_plan *plan);

#endif
