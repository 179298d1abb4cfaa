/* SPDX-License-Identifier: BSD-3-Clause */

/* The program of a port, beyond what xdpmd.h says of it. All under port_lock(). */

#ifndef PORT_ATTACHMENT_H
#define PORT_ATTACHMENT_H

#include "port/base/state.h"
#include "xdpmd.h"

/* xdpmd_port_load() for an object that is open. This one is called without the lock. */
int port_load_object(uint16_t port_id, struct xdpmd_object *object, const char *program,
		     uint32_t flags);

/* For the devargs. The map entries that name ports wait for port_resolve_interfaces(). */
int port_load_at_probe(struct port *port, const struct xdpmd_port_load *load);

int port_resolve_interfaces(struct port *port);

void port_detach(struct port *port);

/* Logs what programs have done wrong since the last call. */
void port_report_faults(struct port *port);

#endif
