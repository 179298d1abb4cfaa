/* SPDX-License-Identifier: BSD-3-Clause */

/* Ports by name, in maps files. */

#ifndef XDP_MAPS_FILE_PORT_NAMES_H
#define XDP_MAPS_FILE_PORT_NAMES_H

#include <stdint.h>

#include "xdp/values/json.h"

/* A port as a file gives it: by a name, which is looked up later, or by its ifindex. */
struct xdp_port_name {
	char *name; /* to free() */
	uint32_t ifindex;
};

/* Whether the value is a string that is no number. */
bool xdp_is_port_name(const json_t *value);

int xdp_port_name_parse(const json_t *value, struct xdp_port_name *port);

/* A process without ports may make up an interface for a name that is unknown. */
typedef int xdp_stand_in_fn(const char *name, uint32_t *ifindex);
void xdp_port_names_stand_in(xdp_stand_in_fn *callback);

/* Sets the ifindex. */
int xdp_port_name_resolve(struct xdp_port_name *port);

/* Prints the name, or else the number. */
void xdp_port_name_show(uint32_t ifindex, FILE *out);

#endif
