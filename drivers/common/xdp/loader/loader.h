/* SPDX-License-Identifier: BSD-3-Clause */

/* What ports, the control channel and the tool need from the loader beyond the public API. */

#ifndef XDP_LOADER_H
#define XDP_LOADER_H

#include "xdp/loader/elf/handover.h"
#include "xdp/loader/elf/object.h"
#include "xdp/loader/elf/scope.h"
#include "xdp/maps/walk.h"
#include "xdp/registry/btf.h"
#include "xdp/values/json.h"

#define XDP_OBJECT_SIZE_MAX (64u << 20)

/* xdpmd_object_open() on a file that is open, and stays the caller's. */
struct xdpmd_object *xdp_object_open_fd(int fd, const char *name);

/* xdpmd_object_load(), after xdp_handover_plan(). The caller reports on the handover, and frees it.
 */
int xdp_object_load_over(struct xdpmd_object *object, struct xdpmd_program *program,
			 struct xdp_handover *handover);

/* The path, or the name that it was opened with. */
const char *xdp_object_name(const struct xdpmd_object *object);

/* Whether two have the same name or the same bytes. */
bool xdp_object_same_file(const struct xdpmd_object *a, const struct xdpmd_object *b);

/* NULL without BTF. */
const struct xdp_btf *xdp_object_btf(const struct xdpmd_object *object);

bool xdp_object_has_maps_file(const struct xdpmd_object *object);

/* Before loading: its programs use librte_bpf's interpreter even where there is a JIT. */
void xdp_object_interpret(struct xdpmd_object *object);

/*
 * Before loading. A port is probed before those that its maps file names, so loading then leaves
 * out the entries that refer to interfaces. xdp_object_resolve_interfaces() stores them, once.
 */
void xdp_object_defer_interfaces(struct xdpmd_object *object);
int xdp_object_resolve_interfaces(struct xdpmd_object *object);

/* xdpmd_object_set_maps_file() on an open file, or on text from malloc(), which it takes over. */
int xdp_object_set_maps_fd(struct xdpmd_object *object, int fd, const char *name);
int xdp_object_set_maps_text(struct xdpmd_object *object, char *text, size_t size,
			     const char *name);

/*
 * Stores a maps file in an object that is loaded, and returns how many entries it had. With
 * `replace`, the maps that it names keep no others.
 */
int xdp_object_apply_maps_fd(struct xdpmd_object *object, int fd, const char *name, bool replace);

/* The same for the objects of a scope, all at once. */
int xdp_scope_apply_maps_fd(const struct xdp_scope *scope, int fd, const char *name, bool replace);

/* As JSON that is the caller's, or NULL without memory. A loaded program has its report too. */
json_t *xdp_describe_program(const struct xdpmd_program *program);
json_t *xdp_describe_maps(const struct xdpmd_object *object);

/* A list of the functions and maps that the file has, but that cannot be used here, and why. */
json_t *xdp_describe_left_out(const struct xdpmd_object *object);

enum xdp_dump_flag {
	XDP_DUMP_SPARSE = 1 << 0,    /* leaves out array slots that are all zeros */
	XDP_DUMP_SUM = 1 << 1,	     /* adds up the values of all CPUs */
	XDP_DUMP_FIRST_CPU = 1 << 2, /* for a process in which no other has run */
};

bool xdp_map_has_entries(const struct xdpmd_map *map);

/* Prints a maps file with one map of the object, or with all if `map` is NULL. */
int xdp_dump_maps(const struct xdpmd_object *object, struct xdpmd_map *map, unsigned int flags,
		  FILE *out);

/* The same for the objects of a scope. Each map comes once, under a name that finds it there. */
int xdp_dump_scope(const struct xdp_scope *scope, struct xdpmd_map *map, unsigned int flags,
		   FILE *out);

/* Prints one entry, without a line end. */
int xdp_dump_entry(const struct xdpmd_object *object, struct xdpmd_map *map, const uint8_t *key,
		   const uint8_t *value, unsigned int flags, FILE *out);

/*
 * Keys and values are as on a command line: JSON, in which a string needs no quotes. A queue or
 * a stack has a NULL key. The first prints the entry.
 */
int xdp_cli_lookup(struct xdpmd_object *object, struct xdpmd_map *map, const char *key,
		   unsigned int flags, FILE *out);
int xdp_cli_update(struct xdpmd_object *object, struct xdpmd_map *map, const char *key,
		   const char *value);
int xdp_cli_delete(struct xdpmd_object *object, struct xdpmd_map *map, const char *key);

/* Reads the key of a map that can hold programs. */
int xdp_cli_slot_key(struct xdpmd_object *object, const struct xdpmd_map *map, const char *word,
		     uint32_t *key);

/* xdpmd_object_find_program(), whose error names the option where there are several. */
struct xdpmd_program *xdp_cli_find_program(struct xdpmd_object *object, const char *name);

#endif
