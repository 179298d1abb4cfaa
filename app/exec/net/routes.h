/* SPDX-License-Identifier: BSD-3-Clause */

/* Brings the addresses, routes and neighbours of the twins to bpf_fib_lookup(). */

#ifndef EXEC_NET_ROUTES_H
#define EXEC_NET_ROUTES_H

#include "exec/base/application.h"
#include "exec/base/call.h"

/* After the twins have been made to match these ports. */
void routes_set_ports(const struct session_port *ports, size_t count);

/*
 * A client may have changed some. When it returns the application has them, or the client has been
 * told why not. Before the first call, the application's tables are left alone.
 */
void routes_changed(const struct call *call);

#endif
