/* SPDX-License-Identifier: BSD-3-Clause */

#include "port/closed_port.h"

#include <stdlib.h>

#include <bus_driver.h>
#include <rte_devargs.h>
#include <rte_errno.h>
#include <rte_string_fns.h>

#include "xdp/base/error.h"

struct closed_port {
	char name[RTE_ETH_NAME_MAX_LEN];
	char device_name[RTE_DEV_NAME_MAX_LEN];
	const struct rte_bus *bus; /* NULL in an entry that is free */
};

/* Entries outlast every port, so they are not on the heap, where they would be left at exit. */
static struct closed_port closed_ports[4 * RTE_MAX_ETHPORTS];

static int
compare_name(const struct rte_device *device, const void *name)
{
	return strcmp(rte_dev_name(device), name);
}

/* NULL if the application has removed it since. */
static struct rte_device *
device_of(const struct closed_port *closed)
{
	if (closed->bus == NULL)
		return NULL;
	return closed->bus->find_device(NULL, compare_name, closed->device_name);
}

static struct closed_port *
find(const char *name)
{
	for (size_t i = 0; i < RTE_DIM(closed_ports); i++)
		if (closed_ports[i].bus != NULL && strcmp(closed_ports[i].name, name) == 0)
			return &closed_ports[i];
	return NULL;
}

/* Buses are not searched here, since a port may be closed while EAL is taking them apart. */
void
closed_port_remember(const struct rte_eth_dev *dev)
{
	static unsigned int evictions;
	struct closed_port *closed = closed_ports;

	if (dev->device == NULL || rte_dev_bus(dev->device) == NULL)
		return;
	while (closed < &closed_ports[RTE_DIM(closed_ports)] && closed->bus != NULL)
		closed++;
	if (closed == &closed_ports[RTE_DIM(closed_ports)])
		closed = &closed_ports[evictions++ % RTE_DIM(closed_ports)];
	rte_strlcpy(closed->name, dev->data->name, sizeof(closed->name));
	rte_strlcpy(closed->device_name, rte_dev_name(dev->device), sizeof(closed->device_name));
	closed->bus = rte_dev_bus(dev->device);
}

void
closed_port_forget(const char *name)
{
	struct closed_port *closed = find(name);

	if (closed != NULL)
		closed->bus = NULL;
}

static bool
has_ports(const struct rte_device *device)
{
	return rte_eth_find_next_of(0, device) < RTE_MAX_ETHPORTS;
}

/* A device that has other ports must stay, and its driver may be able to probe it once more. */
static int
probe_again(struct rte_device *device, const struct closed_port *closed, const char *arguments)
{
	int result = has_ports(device) || !rte_dev_is_probed(device) ? 0 : rte_dev_remove(device);

	if (result == 0)
		result = rte_eal_hotplug_add(rte_bus_name(closed->bus), closed->device_name,
					     arguments);
	if (result == 0 && rte_eth_dev_allocated(closed->name) != NULL)
		return 1;
	return xdp_fail(ENODEV, "that port was closed with its last owner, and its device does not "
				"give it again");
}

int
closed_port_revive(const char *name)
{
	const struct closed_port *entry = find(name);
	struct rte_device *device = entry != NULL ? device_of(entry) : NULL;

	if (device == NULL)
		return 0;

	/* The new port takes the entry with it, and removing a device frees its devargs. */
	const struct closed_port closed = *entry;
	const struct rte_devargs *devargs = rte_dev_devargs(device);
	char *arguments = strdup(devargs != NULL && devargs->args != NULL ? devargs->args : "");
	int result;

	if (arguments == NULL)
		return xdp_fail_memory();
	/* Those of rte_eth_from_rings() hold an address on its stack. */
	if (strncmp(arguments, "internal=", strlen("internal=")) == 0)
		result = xdp_fail(ENODEV, "that port was closed with its last owner, and only the "
					  "application can make it again");
	else
		result = probe_again(device, &closed, arguments);
	free(arguments);
	return result;
}
