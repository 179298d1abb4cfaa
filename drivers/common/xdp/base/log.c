/* SPDX-License-Identifier: BSD-3-Clause */

#include <stdarg.h>

#include <rte_log.h>

#include "xdp/base/error.h"

RTE_LOG_REGISTER(xdp_logtype, pmd.net.xdpmd, NOTICE);

void
xdp_log(const char *name, uint32_t level, const char *format, ...)
{
	char line[2 * XDP_ERROR_SIZE];
	char printable[sizeof(line)];
	int start = snprintf(line, sizeof(line), "%.*s: ", XDP_ERROR_SIZE / 2, name);
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(line + start, sizeof(line) - start, format, arguments);
	va_end(arguments);
	xdp_printable(printable, sizeof(printable), line);
	rte_log(level, xdp_logtype, "%s\n", printable);
}
