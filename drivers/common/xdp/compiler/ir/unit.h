/* SPDX-License-Identifier: BSD-3-Clause */

/* One program on its way through the compiler. Each pass fills in its own fields. */

#ifndef XDP_IR_UNIT_H
#define XDP_IR_UNIT_H

#include "xdp/compiler/ir/insn.h"
#include "xdp/compiler/ir/source.h"
#include "xdp/vm/compiled.h"

/* With every call inlined. */
#define UNIT_INSNS_MAX 1000000

struct unit {
	const struct xdp_source *source;
	struct compiled *compiled;

	/* The program with its calls inlined. An instruction's origin is in `source`. */
	struct insns insns;
	uint32_t save_count;
	bool counts_loops; /* with bpf_loop or the like, which the kernel lets run for long */

	/* What the verifier found. */
	registers_t *live;
	struct fact *facts;
	uint64_t zeroed_words[STACKS_SIZE / 8 / 64]; /* those that it may read before it writes */
	uint32_t loops;
	bool acquires;

	/* The program in instructions that librte_bpf runs correctly. Origins are in `insns`. */
	struct insns lowered;
};

/* Frees what the passes have added, but for `compiled`. */
void unit_free(struct unit *unit);

/* Whether the source names a line for this very instruction, and not only for an earlier one. */
bool unit_line_starts_at(const struct unit *unit, uint32_t pc);

/* Gives a witness its places. */
int unit_list_places(struct unit *unit);

/* "file.c:12", for an instruction of the source. */
void unit_describe_place(const struct unit *unit, uint32_t pc, char *text, size_t size);

/* "file.c:12: the program REASON: `text`", for an instruction of the source. */
void unit_describe_source(const struct unit *unit, uint32_t pc, const char *reason, char *text,
			  size_t size);

/* The same for one of `insns`, with the name of the helper that it calls. */
void unit_describe(const struct unit *unit, uint32_t index, const char *reason, char *text,
		   size_t size);

/* Fails with that description. */
int unit_refuse(const struct unit *unit, uint32_t index, int code, const char *reason);

#endif
