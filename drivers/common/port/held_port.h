/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * A DPDK port that waits for an owner whose probe has failed. It is hidden as an owned port is,
 * and does not start. All is under port_lock().
 */

#ifndef PORT_HELD_PORT_H
#define PORT_HELD_PORT_H

#include <stdbool.h>
#include <stdint.h>

/* Leaves alone a port that has an owner or is running. `failed` is a name for the log. */
void held_port_take(uint16_t port_id, const char *failed);

/* Gives the port back as it was. Accepts one that is not held. */
void held_port_release(uint16_t port_id);

bool port_is_held(uint16_t port_id);

#endif
