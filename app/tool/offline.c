/* SPDX-License-Identifier: BSD-3-Clause */

/* What the commands that need no application put in the place of its ports and lcores. */

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "tool.h"
#include "xdp/base/cpu.h"
#include "xdp/base/interface.h"
#include "xdp/base/progress.h"
#include "xdp/loader/loader.h"
#include "xdp/loader/maps_file/port_names.h"
#include "xdp/values/address.h"
#include "xdp/base/names.h"

#define STAND_INS_MAX 256
#define FIRST_STAND_IN_IFINDEX 2

/* Each port that a maps file names gets the next ifindex. */
static int
add_stand_in(const char *name, uint32_t *ifindex)
{
	static struct xdp_interface stand_ins[STAND_INS_MAX];
	static unsigned int count;

	if (count == STAND_INS_MAX)
		return xdp_fail(E2BIG, "more than %u ports are named", STAND_INS_MAX);

	struct xdp_interface *interface = &stand_ins[count];

	*ifindex = interface->ifindex = FIRST_STAND_IN_IFINDEX + count++;
	interface->mtu = RTE_ETHER_MTU;
	snprintf(interface->name, sizeof(interface->name), "%s", name);
	return xdp_interface_add(interface);
}

struct xdpmd_object *
open_offline(const struct arguments *arguments)
{
	const char *maps_file = arguments->options[OPTION_MAPS];

	if (xdp_interface_standalone() < 0)
		return NULL;
	xdp_cpu_bind(0);
	xdp_port_names_stand_in(add_stand_in);
	xdp_progress_watch(progress_show, NULL);

	struct xdpmd_object *object = xdpmd_object_open(arguments->operands[0]);

	if (object != NULL && arguments->options[OPTION_INTERPRET] != NULL)
		xdp_object_interpret(object);
	if (object == NULL || maps_file == NULL ||
	    xdpmd_object_set_maps_file(object, maps_file) == 0)
		return object;
	xdpmd_object_close(object);
	return NULL;
}

/* A NULL name stands for every port. */
static int
set_address(const char *name, const char *text)
{
	struct xdp_names names = {.wanted = name != NULL ? name : ""};
	struct xdp_interface *interface = xdp_interface_find(1);
	struct xdp_address address;
	bool found = false;

	if (xdp_address_parse(text, &address) < 0 || address.size != XDP_MAC_SIZE ||
	    address.is_prefix)
		return xdp_fail(EINVAL, "\"%s\" is not a MAC address", text);
	/* The frames arrive on ifindex 1, which is on no list. */
	for (const struct xdp_interface *listed = NULL; interface != NULL;
	     listed = interface = xdp_interface_next(listed)) {
		xdp_names_add(&names, interface->name);
		if (name == NULL || strcmp(name, interface->name) == 0) {
			memcpy(&interface->address, address.bytes, XDP_MAC_SIZE);
			found = true;
		}
	}
	return found ? 0 : xdp_fail_unknown(&names, "port");
}

int
set_offline_addresses(const char *list)
{
	char *copy = strdup(list);
	int result = copy != NULL ? 0 : xdp_fail_memory();

	for (char *rest = copy; rest != NULL && result == 0;) {
		char *text = strsep(&rest, ",");
		const char *name = strchr(text, '=') != NULL ? strsep(&text, "=") : NULL;

		result = set_address(name, text);
	}
	free(copy);
	return result < 0 ? xdp_fail_in(result, "--address") : 0;
}
