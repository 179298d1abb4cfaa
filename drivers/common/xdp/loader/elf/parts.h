/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * What an object is made of, and the steps that make it. Opening reads all that the file says;
 * loading creates the maps, and links and compiles programs.
 */

#ifndef XDP_ELF_PARTS_H
#define XDP_ELF_PARTS_H

#include <pthread.h>
#include <sys/queue.h>

#include "xdp/loader/elf/elf_file.h"
#include "xdp/loader/elf/handover.h"
#include "xdp/loader/elf/object.h"
#include "xdp/loader/elf/origin.h"
#include "xdp/maps/contents.h"
#include "xdp/registry/registry.h"

#define XDP_OBJECT_INSNS_MAX (1u << 21)
#define XDP_OBJECT_PROGRAMS_MAX 1024
#define XDP_OBJECT_MAPS_MAX 1024
#define XDP_OBJECT_SLOTS_MAX 65536
#define XDP_OBJECT_DATA_MAX (256u << 20)

/* What the file says about one instruction. */
struct xdp_insn_note {
	const struct xdp_symbol *symbol; /* what it refers to */
	char *refusal;			 /* why it must not be reached */
	const char *file;		 /* set where a source line starts */
	const char *text;
	uint32_t line;
	bool starts_function;
};

struct xdpmd_program {
	struct xdpmd_object *object;
	const char *name;
	const char *section;
	uint32_t first_insn;
	enum xdp_attach_kind kind;
	bool frags;
	bool in_map; /* a map's entry names it */
	struct xdp_code *code;
};

/* A function in a section of programs that is none here. */
struct xdp_left_out {
	const char *name;
	const char *section;
	const char *reason;
};

/* An initial entry of a program array or a map of maps. */
struct xdp_slot {
	SLIST_ENTRY(xdp_slot) next;
	uint32_t key;
	struct xdpmd_program *program;
	struct xdp_object_map *inner;

	/* During a handover: what an inherited map had there, and whether it was replaced. */
	struct xdpmd_map *held_map;
	struct xdp_code *held_code;
	bool stored;
};

struct xdp_object_map {
	struct xdpmd_map *map; /* the object is one of its users */
	char name[XDP_NAME_SIZE];
	uint32_t usual_size; /* what it gets unless somebody sets another */
	bool created;
	bool borrowed; /* it came from another object, with its contents */
	char *refusal; /* why it cannot exist here, which matters only to code that uses it */
	bool wants_pin;
	bool gets_programs; /* the object or its maps file fills this program array */
	struct xdp_pin *pin;
	SLIST_HEAD(, xdp_slot) slots;
	const struct xdp_symbol *definition;
	uint32_t slots_offset; /* of the initial values, in the section of the definition */

	/* During a handover: a reference to the map whose place it takes, or NULL. */
	struct xdpmd_map *former;
	bool carries; /* it gets the entries of that one */
	bool repins;  /* `pin` is still that one's */
	uint64_t lost;

	/* A map of global variables has one value. */
	const char *section;
	char *image;
	bool image_changed;
	bool set_whole; /* a user has given all of it */
};

struct xdpmd_object {
	unsigned int references;
	void (*destroy)(struct xdpmd_object *object); /* the loader's, which knows its maps file */
	pthread_mutex_t load_lock; /* the tool and the application may load programs at once */
	struct xdp_object_file *file;
	const char *name; /* the file's */
	struct xdp_elf elf;
	struct xdp_btf *btf; /* NULL without BTF */

	/* All sections of code, one after the other. */
	struct bpf_insn *insns;
	struct xdp_insn_note *notes;
	uint32_t insn_count;
	uint32_t linked_insn_count;

	struct xdpmd_program *programs; /* XDP programs only */
	uint32_t program_count;
	const char *foreign_section; /* one that holds another type of program */
	struct xdp_left_out *left_out;
	uint32_t left_out_count;

	struct xdp_object_map **maps;
	uint32_t map_count;
	uint32_t slot_count;
	uint32_t data_size;

	struct xdp_maps_file *maps_file;
	bool interpret;
	bool defer_interfaces;
	bool awaits_ports; /* some of its maps file has been put off so; atomic */
	bool loading_began;
	bool maps_filled;

	/* These belong to guests.c. */
	struct {
		LIST_ENTRY(xdpmd_object) link;
		bool is_listed;
		bool is_abroad;
		bool was_attached;
		bool is_spare;
	} guest;
};

/* An object with nothing read yet. Takes over `image`, from malloc(), also on failure. */
struct xdpmd_object *xdp_object_new(char *image, size_t size, const char *name);

/* Opening, in this order. */
int xdp_read_btf(struct xdpmd_object *object);
int xdp_read_code(struct xdpmd_object *object);
int xdp_read_code_notes(struct xdpmd_object *object);
int xdp_read_btf_maps(struct xdpmd_object *object);
int xdp_read_legacy_maps(struct xdpmd_object *object);
int xdp_read_globals(struct xdpmd_object *object);

/* The number of a member that __uint() or __ulong() declares. `*number` is 0, or must agree. */
int xdp_read_number(const struct btf *btf, uint32_t id, uint32_t *number);

int xdp_apply_core(struct xdpmd_object *object, uint32_t pc, const struct bpf_core_relo *record);

/* The object takes over `map`, also on failure. A NULL `map` passes its error on. */
struct xdp_object_map *xdp_object_add_map(struct xdpmd_object *object, struct xdpmd_map *map);
struct xdp_object_map *xdp_object_find_entry(const struct xdpmd_object *object, const char *name);
int xdp_object_add_slot(struct xdpmd_object *object, struct xdp_object_map *entry, uint32_t key,
			struct xdpmd_program *program, struct xdp_object_map *inner);
void xdp_object_free_maps(struct xdpmd_object *object);

/* The map whose definition covers that byte, or NULL. */
struct xdp_object_map *xdp_object_map_at(const struct xdpmd_object *object, uint32_t section,
					 uint32_t offset);

/* The first entry whose map that is, or NULL. */
struct xdp_object_map *xdp_object_entry_of(const struct xdpmd_object *object,
					   const struct xdpmd_map *map);

/* The created map that stands for an entry of another object, or NULL. */
struct xdp_object_map *xdp_object_counterpart(const struct xdpmd_object *object,
					      const struct xdp_object_map *entry);

/* Whether `entry` may use `map`, which is created, in the place of its own. */
bool xdp_can_borrow(const struct xdp_object_map *entry, const struct xdpmd_map *map,
		    bool of_any_size);
void xdp_borrow_map(struct xdp_object_map *entry, struct xdpmd_map *map);
int xdp_fail_unlike(const struct xdp_object_map *entry, const struct xdpmd_map *map,
		    const char *whose);

/* The same, where a size that a user has chosen for `map` wins over the object's. */
bool xdp_can_keep(const struct xdp_object_map *entry, const struct xdpmd_map *map);

/* A variable that lies inside `symbol->map->image`, or NULL. */
struct xdp_symbol *xdp_object_find_global(const struct xdpmd_object *object, const char *name);

/* Sets a variable of the map or, with a NULL `symbol`, all of its value. */
int xdp_global_set(struct xdp_object_map *entry, struct xdp_symbol *symbol, const void *value);

/* Whether two maps of one size hold the same variables, with no new initial values. */
bool xdp_globals_alike(const struct xdpmd_object *object, const struct xdp_object_map *entry,
		       const struct xdpmd_object *old, const struct xdp_object_map *old_entry);

/* How many variables of an old map had been changed, and have another value in `object` unasked. */
uint64_t xdp_globals_lost(const struct xdpmd_object *object, const struct xdpmd_object *old,
			  const struct xdp_object_map *old_entry);

/* xdpmd_object_find_program(), whose message does not name the object. */
struct xdpmd_program *xdp_object_find_program(const struct xdpmd_object *object, const char *name);

/* The program that starts at that instruction, or NULL. */
struct xdpmd_program *xdp_object_program_at(const struct xdpmd_object *object, uint32_t first_insn);

/* Fails once loading has begun. */
int xdp_object_check_unloaded(const struct xdpmd_object *object);

/* Loading. */
int xdp_object_create_maps(struct xdpmd_object *object);

/* Under `load_lock`: compiles `wanted`, or all if it is NULL, and the programs that maps name. */
int xdp_object_compile(struct xdpmd_object *object, const struct xdpmd_program *wanted);

/* Whether the map may be given that many entries. */
int xdp_object_check_size(const struct xdp_object_map *entry, uint32_t max_entries);

static inline bool
xdp_is_constant(const struct xdp_object_map *entry)
{
	return entry->section != NULL && (entry->map->attr.flags & BPF_F_RDONLY_PROG);
}

static inline bool
xdp_is_wide_load(const struct bpf_insn *insn)
{
	return insn->code == (BPF_LD | BPF_IMM | BPF_DW);
}

#endif
