/* SPDX-License-Identifier: BSD-3-Clause */

/* Pins that belong to no port. Clients of `xdpmd exec` make them. Call these without the lock. */

#ifndef PORT_PINS_H
#define PORT_PINS_H

#include "xdp/maps/map.h"

/* The pin lasts until it is deleted. Fails with -EEXIST if the name is taken. */
int port_pin_for_process(const char *name, struct xdpmd_map *map);

/* Ends a pin of either kind, but fails with -EBUSY for one that an open object holds. */
int port_unpin_for_process(const char *name);

#endif
