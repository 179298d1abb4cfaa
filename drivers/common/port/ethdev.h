/* SPDX-License-Identifier: BSD-3-Clause */

/* The ethdev operations of a whole port, between its probe and its close. */

#ifndef PORT_ETHDEV_H
#define PORT_ETHDEV_H

#include "port/base/state.h"

void port_set_device_ops(const struct port *port, struct eth_dev_ops *ops);

/* Under port_lock(). Accepts a port that is stopped. */
void port_stop(struct port *port);

/* secondary.c: gives a secondary process the port's statistics, and nothing that runs. */
int port_attach_secondary(struct rte_device *device);

#endif
