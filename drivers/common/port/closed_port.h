/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * Ports that were closed with their owner. Such a port's device stays on its bus, where ethdev has
 * no way to open it again, and the application knows nothing of it. All is under port_lock().
 */

#ifndef PORT_CLOSED_PORT_H
#define PORT_CLOSED_PORT_H

#include <ethdev_driver.h>

/* Just before the port is closed. */
void closed_port_remember(const struct rte_eth_dev *dev);

/* When a port of this name has appeared. */
void closed_port_forget(const char *name);

/* Probes the port's device afresh. Returns 1 if it did, and 0 if there is no such device. */
int closed_port_revive(const char *name);

#endif
