/* SPDX-License-Identifier: BSD-3-Clause */

#include <stdarg.h>

#include <rte_log.h>

#include "port/base/state.h"
#include "xdp/base/error.h"
#include "xdpmd.h"

RTE_LOG_REGISTER(port_logtype, pmd.net.xdpmd, NOTICE);

void
port_log_as(const char *name, uint32_t level, const char *text)
{
	char line[2 * XDP_ERROR_SIZE];
	char printable[sizeof(line)];

	snprintf(line, sizeof(line), "%s: %s", name, text);
	xdp_printable(printable, sizeof(printable), line);
	rte_log(level, port_logtype, "%s\n", printable);
}

void
port_log(const struct port *port, uint32_t level, const char *format, ...)
{
	char text[XDP_ERROR_SIZE];
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(text, sizeof(text), format, arguments);
	va_end(arguments);
	port_log_as(port->interface.name, level, text);
}

int
port_report(const struct port *port, int result)
{
	if (result < 0)
		port_log_as(port->interface.name, RTE_LOG_ERR, xdpmd_last_error());
	return result;
}
