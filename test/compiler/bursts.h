/* SPDX-License-Identifier: BSD-3-Clause */

#ifndef TEST_BURSTS_H
#define TEST_BURSTS_H

#include "compiler/program.h"

/* Runs programs over bursts, with every map taken to be large, both without a scout and with one.
 */
void compare_scouted_bursts(void (*generate)(struct program *, uint64_t), uint64_t count);

#endif
