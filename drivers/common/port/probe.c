/* SPDX-License-Identifier: BSD-3-Clause */

/* The beginning and the end of a port. */

#include <stdlib.h>

#include <rte_devargs.h>
#include <rte_malloc.h>
#include <rte_string_fns.h>

#include "port/attachment.h"
#include "port/datapath/burst.h"
#include "port/datapath/tx.h"
#include "port/ethdev.h"
#include "port/failed_device.h"
#include "port/failed_port.h"
#include "port/folder.h"
#include "port/interrupts.h"
#include "port/owned_port.h"
#include "port/queue.h"
#include "port/socket.h"
#include "xdp/base/cpu.h"
#include "xdp/base/error.h"
#include "xdp/maps/map.h"
#include "xdp/state/state.h"
#include "xdp/vm/mbuf.h"

static const struct eth_dev_ops closed_ops;

static int
parse_copy(const struct port_arg *arg __rte_unused, const char *value, void *field)
{
	*(char **)field = strdup(value);
	return *(char **)field == NULL ? xdp_fail_memory() : 0;
}

static const struct port_arg program_args[] = {
	{"xdp", parse_copy, PORT_ARG_FIELD(struct port, devargs.object)},
	{"xdp_prog", parse_copy, PORT_ARG_FIELD(struct port, devargs.program)},
	{"xdp_maps", parse_copy, PORT_ARG_FIELD(struct port, devargs.maps)},
	{"xdp_state", parse_copy, PORT_ARG_FIELD(struct port, devargs.folder)},
	{"xdp_required", port_arg_number, PORT_ARG_FIELD(struct port, devargs.required), .max = 1},
	{"xdp_prefetch", port_arg_choice, PORT_ARG_FIELD(struct port, devargs.prefetch),
	 .choices = xdp_prefetch_modes},
	{NULL},
};

static const struct port_arg interface_args[] = {
	{"ifindex", port_arg_number, PORT_ARG_FIELD(struct port, interface.ifindex), .min = 1,
	 .max = INT32_MAX},
	{NULL},
};

static const char *
devargs_of(const struct rte_device *device)
{
	const struct rte_devargs *devargs = rte_dev_devargs(device);

	return devargs != NULL && devargs->args != NULL ? devargs->args : "";
}

/* A driver's own tables, the two above, and NULL. */
struct tables {
	const struct port_arg *list[RTE_DIM(((struct port_driver *)NULL)->args) + 3];
};

static struct tables
tables_of(const struct port_driver *driver)
{
	struct tables tables = {0};
	unsigned int count = 0;

	for (unsigned int i = 0; i < RTE_DIM(driver->args); i++)
		if (driver->args[i] != NULL)
			tables.list[count++] = driver->args[i];
	if (!driver->is_socket)
		tables.list[count++] = program_args;
	tables.list[count] = interface_args;
	return tables;
}

static int
parse_devargs(struct port *port)
{
	const struct tables tables = tables_of(port->driver);

	return port_args_parse(devargs_of(port->dev->device), tables.list, port);
}

static int
load_program(struct port *port)
{
	const struct xdpmd_port_load load = {
		.path = port->devargs.object,
		.program = port->devargs.program,
		.maps_file = port->devargs.maps,
	};

	if (load.path == NULL && (load.program != NULL || load.maps_file != NULL))
		return xdp_fail(EINVAL, "%s= needs xdp=FILE",
				load.program != NULL ? "xdp_prog" : "xdp_maps");

	int restored = port_folder_open(port);

	if (restored < 0)
		return restored;
	return !restored && load.path != NULL ? port_load_at_probe(port, &load) : 0;
}

/* Undoes all that comes before the backend's `open`. ethdev frees the struct port. */
static void
free_state(struct port *port)
{
	xdp_state_close(port->state->folder);
	port_set_attachment(port, NULL);
	xdp_pin_set_clear(&port->state->pins);
	port_free_interrupts(port);
	port_free_queues(port);
	free(port->state->rss);
	free(port->devargs.object);
	free(port->devargs.program);
	free(port->devargs.maps);
	free(port->devargs.folder);
	rte_free(port->state);
	port->state = NULL;
}

static int
close_port(struct rte_eth_dev *dev)
{
	struct port *port = port_of(dev);

	port_lock_for_change();
	port_stop(port);
	while (port->state->sockets != NULL)
		port_socket_unbind(port->state->sockets);
	port_list_set(port->state->port_id, NULL);
	xdp_state_interface_leaves(&port->interface);
	xdp_interface_remove(&port->interface, xdp_maps_forget_interface);
	port_forget_target(port->state->port_id);
	port_release_rings(port);

	int result = port_report(port, port->driver->ops->close(port));

	for (uint16_t id = 0; id < RTE_MAX_ETHPORTS; id++)
		if (port_find(id) != NULL && port_find(id)->state->below == port)
			port_find(id)->state->below = NULL;
	/* The operations go with the state, and ethdev has yet to tell the application. */
	dev->dev_ops = &closed_ops;
	free_state(port);
	xdp_resource_collect();
	port_unlock();
	return result;
}

static void
set_operations(struct port *port)
{
	struct eth_dev_ops *ops = &port->state->eth_ops;

	if (port->driver->eth_ops != NULL)
		*ops = *port->driver->eth_ops;
	ops->dev_close = close_port;
	port_set_device_ops(port, ops);
	port_set_queue_ops(port, ops);
	port_set_statistics_ops(ops);
	port_set_rx_functions(port);
	port_set_tx_functions(port);
	port->dev->dev_ops = ops;
}

static int
publish(struct port *port)
{
	port->interface.mtu = port->dev->data->mtu;
	port->interface.address = port->dev->data->mac_addrs[0];

	if (port_start_tick() < 0 || xdp_interface_add(&port->interface) < 0)
		return xdp_failure();
	if (port_folder_start(port) < 0) {
		xdp_interface_remove(&port->interface, xdp_maps_forget_interface);
		return xdp_failure();
	}
	xdp_state_interface_joins();
	port_list_set(port->state->port_id, port);
	return 0;
}

static int
open_port(struct port *port, const void *argument)
{
	int result = parse_devargs(port);

	if (result == 0)
		result = load_program(port);
	if (result < 0)
		return result;
	port->state->needs_program = port->devargs.required;
	set_operations(port);
	result = port->driver->ops->open(port, argument);
	if (result == 0)
		result = publish(port);
	if (result < 0)
		port->driver->ops->close(port);
	return result;
}

static int
fill(struct rte_eth_dev *dev, const struct port_driver *driver, const void *argument)
{
	struct port *port = rte_zmalloc("xdpmd port", driver->size, RTE_CACHE_LINE_SIZE);

	dev->data->dev_private = port;
	if (port != NULL)
		port->state = rte_zmalloc("xdpmd port", sizeof(*port->state), RTE_CACHE_LINE_SIZE);
	if (port == NULL || port->state == NULL)
		return xdp_fail_memory();

	port->dev = dev;
	port->driver = driver;
	port->state->port_id = dev->data->port_id;
	port->interface.ifindex = dev->data->port_id + 1;
	port->interface.is_socket = driver->is_socket;
	rte_strlcpy(port->interface.name, dev->data->name, sizeof(port->interface.name));

	int result = open_port(port, argument);

	if (result < 0)
		free_state(port);
	return result;
}

static int
create(struct rte_device *device, const struct port_driver *driver, const void *argument)
{
	port_lock_for_change();
	int result = xdp_cpu_init();

	if (result == 0)
		result = xdp_mbuf_init();
	port_unlock();
	if (result < 0)
		return result;

	struct rte_eth_dev *dev = rte_eth_dev_allocate(rte_dev_name(device));

	if (dev == NULL)
		return xdp_fail(ENOSPC, "ethdev has no room for a port of this name");
	dev->device = device;
	dev->data->numa_node = rte_dev_numa_node(device);
	dev->data->dev_flags = RTE_ETH_DEV_AUTOFILL_QUEUE_XSTATS;

	port_lock_for_change();
	result = fill(dev, driver, argument);
	port_unlock();
	if (result < 0)
		rte_eth_dev_release_port(dev);
	else
		rte_eth_dev_probing_finish(dev);
	return result;
}

static void
fail_closed(struct rte_device *device, const struct port_driver *driver)
{
	const struct tables tables = tables_of(driver);
	const char *name = rte_dev_name(device);

	/* A socket owns no port. */
	if (failed_port_add(name, devargs_of(device), driver->is_socket ? NULL : tables.list) < 0)
		xdp_log(name, RTE_LOG_ERR, "cannot hide its ports: %s", xdpmd_last_error());
	if (failed_port_find(name) != NULL && failed_device_keep(device) < 0)
		xdp_log(name, RTE_LOG_ERR, "EAL cannot remove it: %s", xdpmd_last_error());
}

int
port_probe(struct rte_device *device, const struct port_driver *driver, const void *argument)
{
	bool is_primary = rte_eal_process_type() == RTE_PROC_PRIMARY;
	int result = is_primary ? create(device, driver, argument) : port_attach_secondary(device);

	if (result < 0)
		xdp_log(rte_dev_name(device), RTE_LOG_ERR, "%s", xdpmd_last_error());
	if (!is_primary)
		return result;

	port_lock_for_change();
	if (result < 0)
		fail_closed(device, driver);
	else
		failed_port_forget(failed_port_find(rte_dev_name(device)), RTE_LOG_WARNING);
	port_unlock();
	/* To EAL, this code says that the device has its port already, which it reports as success.
	 */
	return result == -EEXIST ? -EBUSY : result;
}

int
port_remove(struct rte_device *device)
{
	struct rte_eth_dev *dev = rte_eth_dev_allocated(rte_dev_name(device));

	/* The application, or its owner, may have closed it already. */
	if (dev == NULL || dev->device != device)
		return 0;
	if (rte_eal_process_type() == RTE_PROC_PRIMARY && dev->data->dev_started) {
		owned_port_stop_owner(dev->data->port_id);
		/* ethdev would refuse the close, which may yet cut the device off. */
		if (rte_eth_dev_stop(dev->data->port_id) < 0)
			dev->data->dev_started = 0;
	}
	return rte_eth_dev_close(dev->data->port_id);
}
