/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * EAL removes only a device that has a driver, and probes only one that has none. So the vdev of a
 * failed port is bound to a driver that can only remove it, and is unbound by the scan with which
 * EAL begins a hot-plug. No pointer to it is kept, since rte_vdev_init() frees a vdev that fails.
 */

#include "port/failed_device.h"

#include <bus_driver.h>
#include <bus_vdev_driver.h>
#include <rte_bus_vdev.h>
#include <rte_devargs.h>

#include "port/failed_port.h"
#include "xdpmd.h"

static int
remove_vdev(struct rte_vdev_device *vdev)
{
	port_lock_for_change();
	failed_port_forget(failed_port_find(rte_vdev_device_name(vdev)), RTE_LOG_INFO);
	port_unlock();
	return 0;
}

static const struct rte_vdev_driver stand_in = {.driver.name = "xdpmd_failed",
						.remove = remove_vdev};

static int
compare_bound(const struct rte_device *device, const void *name)
{
	return device->driver != &stand_in.driver || strcmp(rte_dev_name(device), name) != 0;
}

static struct rte_device *
find_bound(const char *name)
{
	return rte_bus_find_by_name("vdev")->find_device(NULL, compare_bound, name);
}

/* A hot-plug has just replaced the devargs of its device, even if they read the same. */
static void
unbind_for_probe(void *argument __rte_unused)
{
	port_lock();
	for (const struct failed_port *failed = failed_port_first(); failed != NULL;
	     failed = failed->next) {
		struct rte_device *device = find_bound(failed->name);

		if (device != NULL && (uintptr_t)rte_dev_devargs(device)->args != failed->devargs)
			device->driver = NULL;
	}
	port_unlock();
}

static int
do_nothing(void)
{
	return 0;
}

static struct rte_device *
find_nothing(const struct rte_device *start __rte_unused, rte_dev_cmp_t compare __rte_unused,
	     const void *data __rte_unused)
{
	return NULL;
}

static int
forget_all(void)
{
	port_lock_for_change();
	while (failed_port_first() != NULL)
		failed_port_forget(failed_port_first(), RTE_LOG_INFO);
	port_unlock();
	return 0;
}

/*
 * The control channel must end with rte_eal_cleanup(), also for a failed port that has no vdev.
 * Only a bus hears of that.
 */
static void
watch_cleanup(void)
{
	static struct rte_bus bus = {
		.name = "xdpmd",
		.scan = do_nothing,
		.probe = do_nothing,
		.find_device = find_nothing,
		.cleanup = forget_all,
	};

	if (rte_bus_find_by_name(bus.name) == NULL)
		rte_bus_register(&bus);
}

int
failed_device_keep(struct rte_device *device)
{
	watch_cleanup();
	if (rte_dev_bus(device) != rte_bus_find_by_name("vdev"))
		return 0;
	if (rte_vdev_add_custom_scan(unbind_for_probe, NULL) < 0)
		return xdp_fail_memory();
	device->driver = &stand_in.driver;
	return 0;
}

int
xdpmd_port_forget_failed(const char *name)
{
	if (name == NULL)
		return xdp_fail(EINVAL, "no name is given");
	port_lock_for_change();
	struct failed_port *failed = failed_port_find(name);
	struct rte_device *device = find_bound(name);
	int result = failed != NULL ? 0 : xdp_fail(ENOENT, "%s is not a failed port", name);

	if (device != NULL)
		device->driver = NULL;
	failed_port_forget(failed, RTE_LOG_INFO);
	port_unlock();
	return result;
}
