/* SPDX-License-Identifier: BSD-3-Clause */

/* The Linux interface that stands for a port. */

#ifndef HOST_TAP_H
#define HOST_TAP_H

#include "interface.h"
#include "port.h"

struct tap {
	struct port *port;
	struct interface interface;
	struct rte_ether_addr address; /* that both last had, which tells who has changed it */
};

/* These have said what went wrong if they return -1. */

/* Creates the interface `name` for `port`, and makes `own` the net_tap port behind it. */
int tap_create(struct tap *tap, struct port *port, struct port *own, const char *name);

/* Gives the interface the port's settings, and starts it. The port has been started. */
int tap_start(struct tap *tap);

/*
 * Passes Linux's changes on to the port, and the port's on to Linux. What the port refuses is
 * undone in Linux, and is no failure; the loss of the interface is one.
 */
int tap_keep_in_step(struct tap *tap);

#endif
