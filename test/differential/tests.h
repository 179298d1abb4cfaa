/* SPDX-License-Identifier: BSD-3-Clause */

/* What the files of the comparison with the kernel share. */

#ifndef TEST_DIFFERENTIAL_TESTS_H
#define TEST_DIFFERENTIAL_TESTS_H

#include "support/burst.h"
#include "support/check.h"
#include "differential.h"

/* These return the number of failed tests. */
int test_probes(void);
int test_routes(void);
int test_shipped_objects(void);

/* Skips without the privileges. `maps` is the text of a maps file, or NULL. */
void require_loaded(struct differential *diff, struct diff_source source, const char *maps);

#endif
