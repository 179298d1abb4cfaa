/* SPDX-License-Identifier: BSD-3-Clause */

/* What a backend calls to become a port. */

#ifndef PORT_H
#define PORT_H

#include <bus_vdev_driver.h>

#include "port/base/backend.h"

/* NULL unless the ring is set up. */
struct port_rx_ring *port_rx_ring(const struct port *port, uint16_t index);
struct port_tx_ring *port_tx_ring(const struct port *port, uint16_t index);

/* For the relay, while interrupts are connected: wakes the queue, and returns whether it slept. */
bool port_rx_wake(struct port_rx_ring *ring);

/* Under port_lock(): the port's address has changed by itself, and not through ethdev. */
void port_take_address(struct port *port, const struct rte_ether_addr *address);

/* For a stopped port. The queues keep their settings, from which a start sets the rings up again.
 */
void port_release_rings(struct port *port);

/* A bus driver's probe and remove, in a primary or a secondary process. They log a failure. */
int port_probe(struct rte_device *device, const struct port_driver *driver, const void *argument);
int port_remove(struct rte_device *device);

/* During `open`: adds an extended statistic. Returns where the backend keeps it, or NULL. */
uint64_t *port_add_counter(struct port *port, const char *name);

/* The extended statistics that a port keeps itself: those of all ports, and the added ones. */
unsigned int port_xstat_count(const struct port *port);
const char *port_xstat_name(const struct port *port, unsigned int id);
void port_read_xstats(const struct port *port, struct rte_eth_xstat *xstats);

/* The devargs that every port but a socket takes, for the `params` of the macros below. */
#define PORT_PARAMS                                                                                \
	"xdp=<file> xdp_prog=<name> xdp_maps=<file> xdp_required=<0|1> xdp_state=<folder> "        \
	"xdp_prefetch=<auto|on|off> ifindex=<int>"

/* What dpdk-pmdinfo.py looks for. `pci_ids` is JSON: "[vendor, device, 65535, 65535], ...". */
#define PORT_PMD_INFO(name, params, pci_ids)                                                       \
	static const char name##_pmd_info[] __rte_used =                                           \
		"PMD_INFO_STRING= {\"name\": \"" #name "\", \"params\": \"" params                 \
		"\", \"pci_ids\": [" pci_ids "]}"

/* Registers a driver on the vdev bus. `probing` is a call that may use the argument `vdev`. */
#define PORT_REGISTER_VDEV_AS(name, probing, params)                                               \
	static int name##_probe(struct rte_vdev_device *vdev)                                      \
	{                                                                                          \
		return probing;                                                                    \
	}                                                                                          \
	static int name##_remove(struct rte_vdev_device *vdev)                                     \
	{                                                                                          \
		return port_remove(&vdev->device);                                                 \
	}                                                                                          \
	static struct rte_vdev_driver name##_vdev = {.probe = name##_probe,                        \
						     .remove = name##_remove};                     \
	RTE_PMD_REGISTER_VDEV(name, name##_vdev);                                                  \
	PORT_PMD_INFO(name, params, "")

/* The same for the struct port_driver `driver`. */
#define PORT_REGISTER_VDEV(name, driver, params)                                                   \
	PORT_REGISTER_VDEV_AS(name, port_probe(&vdev->device, &(driver), NULL), params)

#endif
