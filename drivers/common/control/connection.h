/* SPDX-License-Identifier: BSD-3-Clause */

/* One connection: a request comes in, and its answer goes out. */

#ifndef CONTROL_CONNECTION_H
#define CONTROL_CONNECTION_H

#include <stdbool.h>

/* Blocks until the client has its answer or is gone. A long job is undone once `stopping` is set.
 */
void control_serve(int connection, const bool *stopping);

/* Never blocks. */
void control_refuse(int connection, const char *reason);

#endif
