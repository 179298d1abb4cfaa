/* SPDX-License-Identifier: BSD-3-Clause */

/* An object's programs, and single entries of its maps, named on a command line. */

#ifndef XDP_MAPS_FILE_CLI_ENTRY_H
#define XDP_MAPS_FILE_CLI_ENTRY_H

#include <stdio.h>

#include "xdpmd.h"

/*
 * Keys and values are as on a command line: JSON, in which a string needs no quotes. A queue or
 * a stack has a NULL key. The first prints the entry.
 */
int xdp_cli_lookup(struct xdpmd_object *object, struct xdpmd_map *map, const char *key, FILE *out);
int xdp_cli_update(struct xdpmd_object *object, struct xdpmd_map *map, const char *key,
		   const char *value);
int xdp_cli_delete(struct xdpmd_object *object, struct xdpmd_map *map, const char *key);

/* xdpmd_object_find_program(), whose error names the option where there are several. */
struct xdpmd_program *xdp_cli_find_program(struct xdpmd_object *object, const char *name);

#endif
