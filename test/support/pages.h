/* SPDX-License-Identifier: BSD-3-Clause */

/* The pages that the process has, and the faults that it took for them. */

#ifndef TEST_PAGES_H
#define TEST_PAGES_H

#include <stddef.h>

size_t resident_bytes(void *start, size_t size);

/* Those of the calling thread so far. */
long page_faults(void);

/* Skips the test where MADV_POPULATE_WRITE does nothing. */
void need_populating(void);

/* Also skips it where a sanitizer takes page faults of its own. */
void need_page_faults(void);

#endif
