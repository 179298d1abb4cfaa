/* SPDX-License-Identifier: BSD-3-Clause */

/* A plain interpreter that checks every access, at the addresses that compiled code uses. */

#ifndef TEST_REFERENCE_H
#define TEST_REFERENCE_H

#include "compiler/meaning.h"
#include "compiler/program.h"

/* For a program that compiles. Returns false if it does not end soon, or proves nothing. */
bool reference_run(const struct program *program, uint64_t seed, struct outcome *outcome);

#endif
