/* SPDX-License-Identifier: BSD-3-Clause */

/* Rx interrupts as ethdev offers them. All under port_lock(). */

#ifndef PORT_INTERRUPTS_H
#define PORT_INTERRUPTS_H

#include "port/base/state.h"

void port_set_interrupt_ops(struct eth_dev_ops *ops);

/* Gives each Rx queue a new eventfd, if dev_conf asks for interrupts. Those outlast a stop. */
int port_configure_interrupts(struct port *port);
void port_free_interrupts(struct port *port);

/* While the gates are shut: after the backend has started, and before it stops. */
int port_start_interrupts(struct port *port);
void port_stop_interrupts(struct port *port);

#endif
