/* SPDX-License-Identifier: BSD-3-Clause */

/* The entries of one map, read from JSON and checked, but not yet stored. */

#ifndef XDP_MAPS_FILE_ENTRY_LIST_H
#define XDP_MAPS_FILE_ENTRY_LIST_H

#include "xdp/loader/elf/parts.h"
#include "xdp/loader/elf/scope.h"
#include "xdp/loader/maps_file/port_names.h"
#include "xdp/values/layout.h"

/* What the entries of one file may take until they are stored. */
#define XDP_ENTRY_LIST_MEMORY_MAX (UINT64_C(1) << (sizeof(void *) > 4 ? 32 : 30))

enum xdp_value_kind {
	XDP_VALUES_DATA,
	XDP_VALUES_PORTS,
	XDP_VALUES_QUEUES, /* a CPUMAP */
	XDP_VALUES_PROGRAMS,
	XDP_VALUES_MAPS,
	XDP_VALUES_EVENTS,
};

enum xdp_value_kind xdp_map_value_kind(const struct xdpmd_map *map);

/* The value of an entry that refers to something. */
struct xdp_reference {
	struct xdp_port_name key_port;
	struct xdp_port_name port;
	struct xdpmd_program *program;
	struct xdpmd_object *guest;	/* a reference to that one's object, if it is another */
	struct xdp_object_map *map;	/* an inner map of the object's own, */
	struct xdp_entry_list *entries; /* or the entries of a new one */
};

struct xdp_entry {
	TAILQ_ENTRY(xdp_entry) link;
	unsigned int line;
	bool confirmed;
	struct xdp_reference *reference; /* NULL in a map of plain data */
	struct xdp_former_entry *former; /* what storing it has replaced */
	uint8_t *value;			 /* of xdpmd_map_buffer_size() */
	_Alignas(uint64_t) uint8_t key[];
};

struct xdp_entry_list {
	TAILQ_HEAD(xdp_entries, xdp_entry) entries;
	size_t count;
	uint32_t max_entries; /* 0 if it was not given */
	unsigned int line;
	bool replaces; /* it is stored only once, and no key is repeated */

	/* Storing a stale list takes its keys out of the map, or empties a queue or a stack. */
	bool is_stale;
	bool emptied;
	uint32_t *new_image; /* of a Bloom filter */
	uint32_t *old_image;
};

struct xdp_reader {
	struct xdp_json json;
	struct xdpmd_object *object; /* in a scope, that of the last name that was found */
	const char *text;
	size_t size;
	uint64_t memory;
	const char *name;
	const struct xdp_scope *scope; /* NULL for a single object */
	json_t *cpu_choices;	       /* "@other_cpus" */
	const json_t *cpu_choice;      /* for the map that is being read */
};

/* Finds a map by the name that the file has for it. */
struct xdp_object_map *xdp_reader_find_entry(struct xdp_reader *reader, const char *name);

/* Counts memory against the limit, and allocates it zeroed. */
void *xdp_reader_allocate(struct xdp_reader *reader, size_t size);

/* Reads a list of entries, or an object with "max_entries" and "entries". `map` may be a template.
 */
struct xdp_entry_list *xdp_entry_list_read(struct xdp_reader *reader, const struct xdpmd_map *map);
struct xdp_entry_list *xdp_entry_list_new(void);
void xdp_entry_list_free(struct xdp_entry_list *list);

/* An entry of zeros that is on no list, and has no reference. */
struct xdp_entry *xdp_entry_new(const struct xdpmd_map *map);

/* Frees the entry too. */
void xdp_entry_list_remove(struct xdp_entry_list *list, struct xdp_entry *entry);

/* Reads one entry. Only its key is needed, unless `with_value`. */
struct xdp_entry_list *xdp_entry_list_read_one(struct xdp_reader *reader,
					       const struct xdpmd_map *map, bool with_value);

typedef int xdp_entry_list_program_fn(struct xdpmd_program *program);

/* Leaves out guests, which are loaded already. */
int xdp_entry_list_each_program(const struct xdp_entry_list *list,
				xdp_entry_list_program_fn *callback);

/* Whether storing it needs the ports to exist. */
bool xdp_entry_list_needs_ports(const struct xdpmd_map *map);

/* Puts the ifindexes of the ports that it names into its key and value. */
int xdp_entry_resolve(struct xdp_entry *entry);

/*
 * A failure leaves the line of the entry in `*line`. With `undoable`, follow it with
 * xdp_entry_list_settle(), which can put back what was there, and says whether all of it is.
 */
int xdp_entry_list_store(struct xdp_entry_list *list, struct xdpmd_map *map, bool undoable,
			 unsigned int *line);
bool xdp_entry_list_settle(struct xdp_entry_list *list, struct xdpmd_map *map, bool undo);

/*
 * For a list that replaces, a grace period after it was stored or undone: stores again each value
 * that a program has written over, and returns their number.
 */
int xdp_entry_list_confirm(struct xdp_entry_list *list, struct xdpmd_map *map);

/* Fills `stale`, a new list, with what the map has beyond `list`, which loses its repeated keys. */
int xdp_entry_list_find_stale(struct xdp_entry_list *list, struct xdpmd_map *map,
			      struct xdp_entry_list *stale, unsigned int *line);

/* Whether the stale entries must go before the others come. */
bool xdp_entry_list_needs_room(const struct xdp_entry_list *list, const struct xdpmd_map *map,
			       const struct xdp_entry_list *stale);

#endif
