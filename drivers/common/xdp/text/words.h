/* SPDX-License-Identifier: BSD-3-Clause */

/* An object's programs, and single entries of its maps, named on a command line. */

#ifndef XDP_WORDS_H
#define XDP_WORDS_H

#include <stdio.h>

#include "xdpmd.h"

/*
 * Keys and values are as on a command line: JSON, in which a string needs no quotes. A queue or
 * a stack has a NULL key. The first prints the entry.
 */
int xdp_map_lookup_words(struct xdpmd_object *object, struct xdpmd_map *map, const char *key,
			 FILE *out);
int xdp_map_update_words(struct xdpmd_object *object, struct xdpmd_map *map, const char *key,
			 const char *value);
int xdp_map_delete_words(struct xdpmd_object *object, struct xdpmd_map *map, const char *key);

/* xdpmd_object_find_program(), whose error names the option where there are several. */
struct xdpmd_program *xdp_find_program_word(struct xdpmd_object *object, const char *name);

#endif
