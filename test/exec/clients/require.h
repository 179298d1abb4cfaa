/* SPDX-License-Identifier: BSD-3-Clause */

#ifndef REQUIRE_H
#define REQUIRE_H

#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>

static inline void
require(bool condition, const char *what)
{
	if (!condition) {
		perror(what);
		exit(1);
	}
}

#endif
