/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * The programs in whose objects a user's names are looked up: a port's, and then their guests.
 * A program goes by NAME or NAME#ID, and a map or a variable by its name or by PROGRAM/NAME.
 */

#ifndef XDP_ELF_SCOPE_H
#define XDP_ELF_SCOPE_H

#include "xdp/base/code.h"
#include "xdpmd.h"

#define XDP_PROGRAM_WORD_SIZE (XDP_NAME_SIZE + sizeof("#4294967295"))
#define XDP_MAP_WORD_SIZE (XDP_PROGRAM_WORD_SIZE + XDP_NAME_SIZE)

struct xdp_object_map;
struct xdp_symbol;

struct xdp_scope_item {
	struct xdpmd_program *program; /* loaded; the scope holds its object */
	/* For a guest, the first slot in which it was found. Otherwise NULL. */
	const struct xdpmd_map *host;
	uint32_t key;
};

/* Zeros are an empty one. */
struct xdp_scope {
	struct xdp_scope_item *items;
	unsigned int count;
};

int xdp_scope_add(struct xdp_scope *scope, struct xdpmd_program *program);

/* Adds the guests in the slots of those that it has, and theirs in turn. */
int xdp_scope_add_guests(struct xdp_scope *scope);
void xdp_scope_clear(struct xdp_scope *scope);

/* Whether an earlier item has the same object. */
bool xdp_scope_repeats(const struct xdp_scope *scope, unsigned int index);

/* Returns the index of the one program that the word names. */
int xdp_scope_find(const struct xdp_scope *scope, const char *word);

/*
 * These set `*object`, and need a scope that is not empty. A plain name must be that of one map or
 * variable alone, where those of guests count only if no other has it.
 */
struct xdp_object_map *xdp_scope_find_entry(const struct xdp_scope *scope, const char *word,
					    struct xdpmd_object **object);
struct xdpmd_map *xdp_scope_find_map(const struct xdp_scope *scope, const char *word,
				     struct xdpmd_object **object);
struct xdp_symbol *xdp_scope_find_global(const struct xdp_scope *scope, const char *word,
					 struct xdpmd_object **object);

/* The shortest words that find an item, and one of its maps. */
void xdp_scope_name(const struct xdp_scope *scope, unsigned int index,
		    char word[XDP_PROGRAM_WORD_SIZE]);
void xdp_scope_name_entry(const struct xdp_scope *scope, unsigned int index,
			  const struct xdp_object_map *entry, char word[XDP_MAP_WORD_SIZE]);

/* For a slot of `object`: its own program or else a guest. It takes a reference to a guest's. */
struct xdpmd_program *xdp_object_find_for_slot(const struct xdpmd_object *object, const char *word);

/* The word that finds a program which is in one of the object's slots. */
void xdp_object_name_in_slot(const struct xdpmd_object *object, const struct xdp_code *code,
			     char word[XDP_PROGRAM_WORD_SIZE]);

#endif
