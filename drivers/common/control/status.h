/* SPDX-License-Identifier: BSD-3-Clause */

/* The ports of the process as JSON, for the tool and for telemetry. */

#ifndef CONTROL_STATUS_H
#define CONTROL_STATUS_H

#include <stdint.h>

#include <jansson.h>

/* Takes a name or a number, and returns the port's id. */
int control_find_port(const char *word);

/*
 * {"pid", "time_ns", "ports": [...], "failed": [...]}, with one port or, for -1, with all and with
 * those that failed. NULL without memory.
 */
json_t *control_describe_ports(int port_id);

/* {"pins": [...]}, or NULL. */
json_t *control_describe_pins(void);

/* Takes over a status. Its ports get the sums of their samples, and go on sampling for so long. */
json_t *control_add_times(json_t *status, uint64_t milliseconds);

#endif
