/* SPDX-License-Identifier: BSD-3-Clause */

/* The ethdev operations of a whole port, between its probe and its close. */

#ifndef PORT_ETHDEV_H
#define PORT_ETHDEV_H

#include "port/base/state.h"
#include "port/port.h"

void port_set_device_ops(const struct port *port, struct eth_dev_ops *ops);

/*
 * Under port_lock(). Accepts a port that is stopped. If DMA does not halt, it logs that and fails,
 * and the next call tries again. No burst moves a frame either way.
 */
int port_stop(struct port *port);

/* statistics.c: sets the statistics members of `ops`. They work in a secondary process too. */
void port_set_statistics_ops(struct eth_dev_ops *ops);

/* statistics.c: one counter over all queues, since the port was probed. */
uint64_t port_counter_total(const struct port *port, enum port_counter counter);

/* statistics.c: clears what all ports have counted for a target that no burst can reach any more.
 */
void port_forget_target(uint16_t port_id);

/* tick.c: under port_lock(). The tick ends by itself once there is no port. */
int port_start_tick(void);

/* secondary.c: gives a secondary process the port's statistics, and nothing that runs. */
int port_attach_secondary(struct rte_device *device);

#endif
