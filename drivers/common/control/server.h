/* SPDX-License-Identifier: BSD-3-Clause */

/* The control socket, which exists while the process has a port. */

#ifndef CONTROL_SERVER_H
#define CONTROL_SERVER_H

#define CONTROL_CLIENTS_MAX 32

/* Call these under port_lock(). Neither waits for a client. Ports work without the socket too. */
void control_start(void);
void control_stop(void);

#endif
