/* SPDX-License-Identifier: BSD-3-Clause */

/* What the commands that need no application put in the place of its ports and lcores. */

#include <errno.h>

#include "tool.h"
#include "xdp/base/cpu.h"
#include "xdp/base/interface.h"
#include "xdp/base/progress.h"
#include "xdp/loader/loader.h"
#include "xdp/loader/maps_file/port_names.h"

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
