/* SPDX-License-Identifier: BSD-3-Clause */

/* A maps file. All of it is read and checked before any of it takes effect. */

#ifndef XDP_MAPS_FILE_H
#define XDP_MAPS_FILE_H

#include "xdp/loader/elf/object.h"

#define XDP_MAPS_FILE_SIZE_MAX (1u << 30)
#define XDP_MAPS_FILE_NAMES_MAX 16384

struct xdp_maps_file;

/* xdpmd_object_set_maps_file() on an open file, or on text from malloc(), which it takes over. */
int xdp_object_set_maps_fd(struct xdpmd_object *object, int fd, const char *name);
int xdp_object_set_maps_text(struct xdpmd_object *object, char *text, size_t size,
			     const char *name);

/* Stores a maps file in an object that is loaded. Returns how many entries it had. */
int xdp_object_apply_maps_fd(struct xdpmd_object *object, int fd, const char *name);

/* Stores what is still to be stored, or undoes it all. Accepts NULL. */
int xdp_maps_file_store(struct xdp_maps_file *file, bool with_ports);
void xdp_maps_file_free(struct xdp_maps_file *file);

#endif
