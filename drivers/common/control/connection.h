/* SPDX-License-Identifier: BSD-3-Clause */

/* One connection: a request comes in, and its answer goes out. */

#ifndef CONTROL_CONNECTION_H
#define CONTROL_CONNECTION_H

/* Blocks until the client has its answer or is gone. */
void control_serve(int connection);

/* Never blocks. */
void control_refuse(int connection, const char *reason);

#endif
