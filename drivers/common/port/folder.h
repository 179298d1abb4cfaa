/* SPDX-License-Identifier: BSD-3-Clause */

/* The state folder of a port: xdp_state=. */

#ifndef PORT_FOLDER_H
#define PORT_FOLDER_H

#include "port/attachment.h"

/*
 * These two are steps of the probe, and do nothing without the devarg. The first attaches what the
 * folder holds, and returns whether it held anything. The second comes when little can fail any
 * more.
 */
int port_folder_open(struct port *port);
int port_folder_start(struct port *port);

/* In a transaction: the port of that name is about to have this attachment, or none, and pins. */
int port_folder_save(const char *name, const struct port_attachment *attachment,
		     const struct xdp_pin_set *pins);

#endif
