/* SPDX-License-Identifier: BSD-3-Clause */

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>

#include "support/check.h"

#define PATHS 4

const char *
built(const char *format, ...)
{
	static char paths[PATHS][PATH_MAX];
	static unsigned int calls;
	char *path = paths[calls++ % PATHS];
	int length = snprintf(path, PATH_MAX, "%s/", getenv("XDPMD_BUILD") ?: BUILD_ROOT);
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(path + length, PATH_MAX - length, format, arguments);
	va_end(arguments);
	return path;
}
