/* SPDX-License-Identifier: BSD-3-Clause */

/* The groups of the tests of prefetching. Each returns the number of failures. */

#ifndef TEST_PREFETCH_TESTS_H
#define TEST_PREFETCH_TESTS_H

#include "support/check.h"

int test_scouts(void);
int test_switch(void);
int test_tries(void);

#endif
