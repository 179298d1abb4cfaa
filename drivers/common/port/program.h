/* SPDX-License-Identifier: BSD-3-Clause */

/* The program of a port, beyond what xdpmd.h says of it. All under port_lock(). */

#ifndef PORT_PROGRAM_H
#define PORT_PROGRAM_H

#include "port/state.h"
#include "xdpmd.h"

/* For the devargs. The map entries that name ports wait for port_resolve_interfaces(). */
int port_load_at_probe(struct port *port, const struct xdpmd_port_load *load);

int port_resolve_interfaces(struct port *port);

void port_detach(struct port *port);

/* Logs what programs have done wrong since the last call. */
void port_report_faults(struct port *port);

#endif
