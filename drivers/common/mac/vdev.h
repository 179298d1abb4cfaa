/* SPDX-License-Identifier: BSD-3-Clause */

/* Registers a MAC driver on the vdev bus. */

#ifndef MAC_VDEV_H
#define MAC_VDEV_H

#include <bus_vdev_driver.h>

#include "mac/mac.h"

int mac_remove_vdev(struct rte_vdev_device *vdev);

/* `own_devargs` describes mac_driver.devargs for dpdk-pmdinfo.py, as " key=<int>". */
#define MAC_REGISTER_VDEV(name, driver, own_devargs)                                               \
	static int name##_probe(struct rte_vdev_device *vdev)                                      \
	{                                                                                          \
		return mac_probe_vdev(&(driver), vdev);                                            \
	}                                                                                          \
	static struct rte_vdev_driver name##_vdev = {                                              \
		.probe = name##_probe,                                                             \
		.remove = mac_remove_vdev,                                                         \
	};                                                                                         \
	RTE_PMD_REGISTER_VDEV(name, name##_vdev)

#endif
