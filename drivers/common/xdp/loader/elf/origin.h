/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * What it takes to compile a program again in another process. Code keeps this, since a program in
 * a map's slot may outlive its object.
 */

#ifndef XDP_ELF_ORIGIN_H
#define XDP_ELF_ORIGIN_H

#include "xdp/maps/map.h"

/* The bytes of an object file. Each opening has its own, and so an id of its own. */
struct xdp_object_file {
	struct xdp_resource resource;
	char *image;
	size_t size;
	char name[];
};

struct xdp_origin {
	struct xdp_resource resource;
	struct xdp_object_file *file;
	uint32_t first_insn; /* which tells the program from the others of the file */
	uint32_t map_count;
	/* A reference to each that it names, also to constants that were folded into the code. */
	struct xdp_origin_map {
		struct xdpmd_map *map;
		char name[XDP_NAME_SIZE];
	} maps[];
};

/* Takes over `image`, from malloc(), also on failure. */
struct xdp_object_file *xdp_object_file_new(char *image, size_t size, const char *name);

/* Gives the code of a program that has just been compiled with these maps its origin. */
int xdp_origin_attach(const struct xdpmd_program *program, struct xdp_code *code,
		      struct xdpmd_map *const *maps, uint32_t map_count);

/* NULL for code that no object file gave. */
static inline const struct xdp_origin *
xdp_origin_of(const struct xdp_code *code)
{
	return code->origin != NULL ? container_of(code->origin, struct xdp_origin, resource)
				    : NULL;
}

#endif
