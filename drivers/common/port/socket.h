/* SPDX-License-Identifier: BSD-3-Clause */

/* Binding a socket, which is a port of its own, to a queue of another port. */

#ifndef PORT_SOCKET_H
#define PORT_SOCKET_H

#include "port/port.h"

struct port_program;

/* All are called under port_lock(), apart from port_socket_send(). */

/* The port called `name`, if a socket can bind to it. */
struct port *port_socket_find_port(const char *name);

/* The port may be running, stopped or not even configured. A failure changes nothing. */
int port_socket_bind(struct port_socket *socket, struct port *port);

/* Accepts a socket that is not bound. Afterwards no frame arrives, and the ring has its pool back.
 */
void port_socket_unbind(struct port_socket *socket);

/* The `send` of the socket's Tx ring. */
uint16_t port_socket_send(struct port_tx_ring *ring, struct rte_mbuf **frames, uint16_t count);

/* The pool that a zero-copy socket lends to an Rx ring, or NULL. */
struct rte_mempool *port_socket_pool(const struct port *port, uint16_t queue);

/* After a port has started, and before it stops. */
void port_sockets_follow(struct port *port);

/* Enters the port's sockets in the xsks_map of one of its programs, where that asks for it. */
void port_sockets_list(struct port *port, const struct port_program *program);

#endif
