/* SPDX-License-Identifier: BSD-3-Clause */

#include "log.h"

#include <stdarg.h>
#include <stdio.h>

void
say(const char *format, ...)
{
	char line[512];
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(line, sizeof(line), format, arguments);
	va_end(arguments);
	for (char *c = line; *c != '\0'; c++)
		if (*c < ' ' || *c > '~')
			*c = '?';
	fprintf(stderr, "xdpmd-host: %s\n", line);
}
