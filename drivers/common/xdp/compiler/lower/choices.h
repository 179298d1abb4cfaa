/* SPDX-License-Identifier: BSD-3-Clause */

/* Finds where a verified program chooses its verdict. Of these places, a run's last one counts. */

#ifndef XDP_LOWER_CHOICES_H
#define XDP_LOWER_CHOICES_H

#include "xdp/compiler/ir/unit.h"

enum choice {
	CHOICE_NEXT = 1 << 0,	/* the instruction has chosen if the run goes on behind it */
	CHOICE_TARGET = 1 << 1, /* and this, if it branches */
};

/*
 * Returns, for the caller to free, a set of enum choice for each instruction. `*first` gets the
 * instruction that has chosen if a run passes none of them.
 */
uint8_t *unit_find_choices(const struct unit *unit, uint32_t *first);

#endif
