/* SPDX-License-Identifier: BSD-3-Clause */

/* What a port offers in software where its backend lacks it: Rx checksum marks, and RSS. */

#ifndef PORT_SOFTWARE_H
#define PORT_SOFTWARE_H

#include "port/base/state.h"

/* These two are called under port_lock(). The first gets what the backend has reported. */
void port_offer_software(struct port *port, struct rte_eth_dev_info *info);
int port_configure_software(struct port *port);

/* The calls for the key and the table of RSS. They go to the backend if it has its own. */
void port_set_rss_ops(struct eth_dev_ops *ops);

#endif
