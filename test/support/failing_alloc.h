/* SPDX-License-Identifier: BSD-3-Clause */

/* Makes one allocation of the calling thread fail. */

#ifndef TEST_FAILING_ALLOC_H
#define TEST_FAILING_ALLOC_H

#include <stdbool.h>

/* The next `successes` allocations succeed, and the one after them fails. */
void failing_alloc_arm(unsigned int successes);

/* Returns whether the failure took place. */
bool failing_alloc_disarm(void);

/* For further wrappers: counts an allocation, and says whether it is the one to fail. */
bool failing_alloc_strikes(void);

#endif
