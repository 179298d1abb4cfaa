/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * Programs as clients loaded them.
 *
 * The application has only XDP programs. For one of another type it has a stand-in, which gives the
 * id and keeps the maps alive.
 */

#ifndef EXEC_PROGRAMS_H
#define EXEC_PROGRAMS_H

#include "exec/bpf/btf.h"
#include "exec/bpf/request.h"
#include "xdp/registry/listing.h"

#define PROGRAM_MAPS_MAX (XDP_PROGRAM_MAPS_MAX + XDP_BOUND_MAPS_MAX)

/* A program of type EXT, in the place of one function of another. */
struct extension {
	const struct program *program;
	uint32_t start; /* of that function */
	LIST_ENTRY(extension) link;
};

/* It lasts as long as the application has its id. */
struct program {
	uint32_t id;
	uint32_t type;
	uint32_t attach_type;
	uint32_t attach_btf_id;
	enum xdp_attach_kind kind;
	bool frags;
	bool is_gpl;
	bool runs;	 /* the application has its own instructions */
	bool is_foreign; /* no client of this keeper has loaded it */
	char short_name[BPF_OBJ_NAME_LEN];
	char name[XDP_NAME_SIZE];

	/* As in a struct xdp_source, whose symbols are all of kernel_function_name(). */
	struct bpf_insn *insns;
	uint32_t insn_count;
	uint32_t btf_id;
	struct xdp_btf *btf; /* NULL without BTF */
	struct bpf_func_info *functions;
	uint32_t function_count;
	struct bpf_line_info *lines;
	uint32_t line_count;

	/* Under programs_lock(). */
	uint32_t map_ids[PROGRAM_MAPS_MAX];
	uint32_t map_count;
	bool is_in_map; /* it has been stored in one, which would not hear of an extension */
	LIST_HEAD(, extension) extensions;
	LIST_ENTRY(program) link;
};

struct program_object {
	struct object object;
	struct program *program;
	struct object *target; /* a reference to what an EXT was loaded for, until it is linked */
};

static inline struct program_object *
program_object_of(struct object *object)
{
	return container_of(object, struct program_object, object);
}

static inline struct program *
program_of(struct object *object)
{
	return program_object_of(object)->program;
}

static inline bool
insn_names_map(const struct bpf_insn *insn)
{
	return insn->code == (BPF_LD | BPF_IMM | BPF_DW) &&
	       (insn->src_reg == BPF_PSEUDO_MAP_IDX || insn->src_reg == BPF_PSEUDO_MAP_IDX_VALUE);
}

/* Put no object under it. */
void programs_lock(void);
void programs_unlock(void);

void program_free(struct program *program);

/* Takes over a program that the application has just got, with the session's hold, and `target`. */
struct object *program_add(struct program *program, struct object *target);

/* A reference to an XDP program, or NULL with errno set. */
struct object *xdp_program_of_descriptor(const struct call *call, int fd);

/* Checks and notes that a client stores it in a map. */
int program_enters_map(const struct request *request, struct object *object);

/* Returns its index among the program's maps, where it is added if need be, or -E2BIG. */
int program_note_map(struct program *program, uint32_t id);

/* program_info.c */
long program_write_info(const struct request *request, struct object *object);
void program_print_fdinfo(struct object *object, int fd);

/*
 * assemble.c: has the application compile a program with its extensions, as a new one that the
 * session holds, or in the place of the one with its id. Returns the id, and leaves the compiler's
 * warning or "" in `warning`, which may be NULL.
 */
int program_compile(const struct program *program, char warning[XDP_WARNING_SIZE]);
int program_compile_again(const struct program *program);

/* Only finds out whether `program` would compile with that one extension. */
int program_try_extension(const struct program *program, struct extension *extension,
			  char warning[XDP_WARNING_SIZE]);

/* Finds where the function with that BTF id starts, if `extension` can take its place. */
int program_find_function(const struct program *program, uint32_t function_id,
			  struct extension *extension);

#endif
