/* SPDX-License-Identifier: BSD-3-Clause */

/* A maps file. All of it is read and checked before any of it takes effect. */

#ifndef XDP_MAPS_FILE_H
#define XDP_MAPS_FILE_H

#include "xdpmd.h"

#define XDP_MAPS_FILE_SIZE_MAX (1u << 30)
#define XDP_MAPS_FILE_NAMES_MAX 16384

struct xdp_maps_file;
struct xdp_scope;

/* Takes over `text`, from malloc(). A NULL one passes its error on. */
struct xdp_maps_file *xdp_maps_file_read(struct xdpmd_object *object, char *text, size_t size,
					 const char *name);

/* The same for the objects of a scope, which must outlast the file. */
struct xdp_maps_file *xdp_maps_file_read_in(const struct xdp_scope *scope, char *text, size_t size,
					    const char *name);

/* Before the object is loaded: sets its sizes and variables, and marks the programs to compile. */
int xdp_maps_file_prepare(struct xdp_maps_file *file);

/* All that and the storing, for an object that is loaded. Returns how many things it stored. */
int xdp_maps_file_apply(struct xdp_maps_file *file);

/* The same, but the maps that it names lose all other entries. */
int xdp_maps_file_replace(struct xdp_maps_file *file);

/*
 * In one transaction: stores what is still to be stored and calls `last_step`, or undoes it all.
 * Both that and `file` may be NULL.
 */
int xdp_maps_file_store(struct xdp_maps_file *file, bool with_ports, bool in_use,
			int (*last_step)(void *context), void *context);
bool xdp_maps_file_is_stored(const struct xdp_maps_file *file);
void xdp_maps_file_free(struct xdp_maps_file *file);

#endif
