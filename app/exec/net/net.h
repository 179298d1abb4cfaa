/* SPDX-License-Identifier: BSD-3-Clause */

/* Ports as clients meet them: each has a twin, an interface in the keeper's network namespace. */

#ifndef EXEC_NET_H
#define EXEC_NET_H

#include "exec/base/call.h"

/* Netlink and other sockets, and the ioctls on interfaces. */
extern const struct trap net_traps[];

/* Once, when the keeper has its namespaces and its session. Sets a message on failure. */
int net_start(void);

/* Brings the twins up to date with the ports: before a command starts, and every half second. */
void net_refresh(void);

/* Brings the application's routes up to date with the twins': before a test run or an attach. */
void net_flush_routes(void);

#endif
