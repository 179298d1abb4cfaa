/* SPDX-License-Identifier: BSD-3-Clause */

#include <stdarg.h>

#include <rte_log.h>

#include "xdp/base/error.h"

RTE_LOG_REGISTER(xdp_logtype, pmd.net.xdpmd, NOTICE);

#define LINE_SIZE (2 * XDP_ERROR_SIZE)

static __thread xdp_warning_fn *watcher;
static __thread void *watcher_context;

static __rte_format_printf(4, 0) void log_line(char printable[LINE_SIZE], const char *name,
					       uint32_t level, const char *format,
					       va_list arguments)
{
	char line[LINE_SIZE];
	int start = snprintf(line, sizeof(line), "%.*s: ", XDP_ERROR_SIZE / 2, name);

	vsnprintf(line + start, sizeof(line) - start, format, arguments);
	xdp_printable(printable, LINE_SIZE, line);
	rte_log(level, xdp_logtype, "%s\n", printable);
}

void
xdp_log(const char *name, uint32_t level, const char *format, ...)
{
	char line[LINE_SIZE];
	va_list arguments;

	va_start(arguments, format);
	log_line(line, name, level, format, arguments);
	va_end(arguments);
}

void
xdp_warn(const char *name, const char *format, ...)
{
	char line[LINE_SIZE];
	va_list arguments;

	va_start(arguments, format);
	log_line(line, name, RTE_LOG_WARNING, format, arguments);
	va_end(arguments);
	if (watcher != NULL)
		watcher(watcher_context, line);
}

void
xdp_warn_watch(xdp_warning_fn *callback, void *context)
{
	watcher = callback;
	watcher_context = context;
}
