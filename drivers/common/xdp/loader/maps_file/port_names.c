/* SPDX-License-Identifier: BSD-3-Clause */

#include "xdp/loader/maps_file/port_names.h"

#include <errno.h>
#include <string.h>

#include "xdp/base/cpu.h"
#include "xdp/base/error.h"
#include "xdp/base/interface.h"
#include "xdp/base/names.h"
#include "xdp/values/layout.h"

static xdp_stand_in_fn *stand_in;

void
xdp_port_names_stand_in(xdp_stand_in_fn *callback)
{
	stand_in = callback;
}

bool
xdp_is_port_name(const json_t *value)
{
	const char *text = json_string_value(value);

	return text != NULL && text[strspn(text, "0123456789abcdefABCDEFxX-")] != '\0' &&
	       strncmp(text, "hton", strlen("hton")) != 0;
}

int
xdp_port_name_parse(const json_t *value, struct xdp_port_name *port)
{
	if (!xdp_is_port_name(value))
		return xdp_parse_u32(value, &port->ifindex);
	if (json_string_length(value) >= XDP_INTERFACE_NAME_SIZE)
		return xdp_fail(EINVAL, "\"%.100s\" is too long for the name of a port",
				json_string_value(value));
	free(port->name);
	port->name = strdup(json_string_value(value));
	return port->name != NULL ? 0 : xdp_fail_memory();
}

static int
fail_unknown_port(const char *name)
{
	struct xdp_names names = {.wanted = name};

	for (const struct xdp_interface *interface = xdp_interface_next(NULL); interface != NULL;
	     interface = xdp_interface_next(interface))
		xdp_names_add(&names, interface->name);
	return xdp_fail_unknown(&names, "xdpmd port");
}

int
xdp_port_name_resolve(struct xdp_port_name *port)
{
	if (port->name == NULL)
		return 0;
	if (xdp_cpu_init() < 0)
		return xdp_failure();

	struct xdp_run *run = xdp_cpu_enter();
	const struct xdp_interface *interface = xdp_interface_find_name(port->name);
	int result = interface != NULL ? 0 : fail_unknown_port(port->name);

	if (interface != NULL)
		port->ifindex = interface->ifindex;
	xdp_cpu_leave(run);
	return result < 0 && stand_in != NULL ? stand_in(port->name, &port->ifindex) : result;
}

void
xdp_port_name_show(uint32_t ifindex, FILE *out)
{
	char name[XDP_INTERFACE_NAME_SIZE] = "";
	struct xdp_run *run = xdp_cpu_enter();
	const struct xdp_interface *interface = xdp_interface_find(ifindex);

	if (interface != NULL)
		memcpy(name, interface->name, sizeof(name));
	xdp_cpu_leave(run);
	if (*name != '\0')
		xdp_json_print_text(out, name);
	else
		fprintf(out, "%u", ifindex);
}
