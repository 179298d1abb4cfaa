/* SPDX-License-Identifier: BSD-3-Clause */

/* Joins a program with the functions that it calls, resolves its references, and compiles it. */

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "xdp/base/error.h"
#include "xdp/helpers/table.h"
#include "xdp/loader/elf/kernel_types.h"
#include "xdp/loader/elf/parts.h"

/* Programs may share functions, so together they can be much longer than their file. */
#define LINKED_INSNS_MAX (2 * XDP_OBJECT_INSNS_MAX)
#define SYMBOLS_MAX 4096
#define NOT_PLACED 0

struct link {
	const struct xdpmd_object *object;
	/* Each has room for every instruction of the object. */
	struct bpf_insn *insns;
	uint32_t *origins; /* for an instruction here, its index in the object */
	uint32_t *places;  /* the reverse, plus one */
	struct xdp_line *lines;
	uint32_t insn_count;
	uint32_t line_count;

	struct xdpmd_map *maps[XDP_OBJECT_MAPS_MAX];
	uint32_t map_count;
	char *symbols[SYMBOLS_MAX];
	uint32_t symbol_count;
};

/* Appends the function around an instruction of the object, once. Returns where that went. */
static uint32_t
place(struct link *link, uint32_t origin)
{
	const struct xdp_insn_note *notes = link->object->notes;
	uint32_t next = origin;

	if (link->places[origin] != NOT_PLACED)
		return link->places[origin] - 1;
	while (!notes[next].starts_function)
		next--;
	do {
		const struct xdp_insn_note *note = &notes[next];

		if (note->file != NULL)
			link->lines[link->line_count++] = (struct xdp_line){
				link->insn_count, note->line, note->file, note->text};
		link->origins[link->insn_count] = next;
		link->insns[link->insn_count++] = link->object->insns[next];
		link->places[next++] = link->insn_count;
	} while (!notes[next].starts_function);
	return link->places[origin] - 1;
}

static int
add_symbol(struct link *link, const char *text)
{
	for (uint32_t i = link->symbol_count; i-- > 0;)
		if (strcmp(link->symbols[i], text) == 0)
			return i;
	if (link->symbol_count == SYMBOLS_MAX)
		return xdp_fail(E2BIG, "refers to more than %u things in the kernel", SYMBOLS_MAX);
	link->symbols[link->symbol_count] = strdup(text);
	if (link->symbols[link->symbol_count] == NULL)
		return xdp_fail_memory();
	return link->symbol_count++;
}

static int
call_symbol(struct link *link, uint32_t pc, uint8_t kind, const char *text)
{
	int index = add_symbol(link, text);

	if (index < 0)
		return index;
	if (xdp_is_wide_load(&link->insns[pc]))
		link->insns[pc + 1] = (struct bpf_insn){.code = BPF_JMP | BPF_JA};
	link->insns[pc] =
		(struct bpf_insn){.code = BPF_JMP | BPF_CALL, .src_reg = kind, .imm = index};
	return 0;
}

/* Leaves it to the verifier to find out whether the instruction is reached. */
static __attribute__((format(printf, 3, 4))) int
refuse(struct link *link, uint32_t pc, const char *format, ...)
{
	char reason[XDP_ERROR_SIZE / 2];
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(reason, sizeof(reason), format, arguments);
	va_end(arguments);
	return call_symbol(link, pc, XDP_PSEUDO_REFUSAL, reason);
}

static int
link_function(struct link *link, uint32_t pc, int64_t origin)
{
	if (origin < 0 || origin >= link->object->insn_count)
		return xdp_fail_damaged("instruction %u calls a function outside the file", pc);
	link->insns[pc].imm = (int64_t)place(link, origin) - pc - 1;
	return 0;
}

static int64_t
insn_at(const struct link *link, const struct xdp_symbol *symbol, int64_t addend)
{
	return link->object->elf.sections[symbol->section].first_insn +
	       (symbol->offset + addend) / (int64_t)sizeof(struct bpf_insn);
}

static void
name_kfunc(char *name, const struct xdp_symbol *symbol)
{
	snprintf(name, XDP_NAME_SIZE, "%.*s", xdp_unflavoured_length(symbol->name), symbol->name);
}

/* Only BTF shows that a symbol was declared __ksym, and not merely left without a definition. */
static int
refuse_undefined(struct link *link, uint32_t pc, const char *verb, const struct xdp_symbol *symbol)
{
	return refuse(link, pc, "%s %s, which the object does not define%s", verb, symbol->name,
		      link->object->btf != NULL ? "" : " (a __ksym needs BTF: compile with -g)");
}

static int
link_call(struct link *link, uint32_t pc, const struct xdp_symbol *symbol)
{
	int64_t distance = (int64_t)link->insns[pc].imm + 1;
	char name[XDP_NAME_SIZE];

	if (symbol == NULL)
		return link_function(link, pc, link->origins[pc] + distance);
	if (link->object->elf.sections[symbol->section].is_code)
		return link_function(link, pc, insn_at(link, symbol, 0) + distance);
	name_kfunc(name, symbol);
	if (!symbol->is_ksym && xdp_kfunc_by_name(name) == NULL)
		return refuse_undefined(link, pc, "calls", symbol);
	return call_symbol(link, pc, BPF_PSEUDO_KFUNC_CALL, name);
}

static int
link_map(struct link *link, uint32_t pc, const struct xdp_object_map *entry, uint8_t kind,
	 uint32_t offset)
{
	uint32_t index = 0;

	if (entry->refusal != NULL)
		return refuse(link, pc, "uses %s", entry->refusal);
	while (index < link->map_count && link->maps[index] != entry->map)
		index++;
	if (index == link->map_count)
		link->maps[link->map_count++] = entry->map;
	link->insns[pc].src_reg = kind;
	link->insns[pc].imm = index;
	link->insns[pc + 1].imm = offset;
	return 0;
}

/* The address of something in the kernel is good only for asking whether that exists. */
static int
link_extern(struct link *link, uint32_t pc, const struct xdp_symbol *symbol)
{
	char name[XDP_NAME_SIZE];

	if (symbol->is_kconfig)
		return refuse(link, pc,
			      "reads the kernel option %s, which has no value here: "
			      "set it as a global variable, or declare it __weak",
			      symbol->name);
	name_kfunc(name, symbol);

	bool exists = xdp_kfunc_by_name(name) != NULL;

	if (!exists && symbol->binding != STB_WEAK)
		return symbol->is_ksym
			       ? refuse(link, pc, "uses the kernel's symbol %s", symbol->name)
			       : refuse_undefined(link, pc, "uses", symbol);
	link->insns[pc].src_reg = 0;
	link->insns[pc].imm = exists;
	link->insns[pc + 1].imm = 0;
	return 0;
}

static int
link_address(struct link *link, uint32_t pc, const struct xdp_symbol *symbol)
{
	const struct xdp_section *section = &link->object->elf.sections[symbol->section];
	int32_t addend = link->insns[pc].imm;

	if (symbol->has_value)
		return link_map(link, pc, symbol->map, BPF_PSEUDO_MAP_IDX_VALUE,
				symbol->offset + addend);
	if (symbol->section == 0)
		return link_extern(link, pc, symbol);
	if (section->is_code) {
		link->insns[pc].src_reg = BPF_PSEUDO_FUNC;
		return link_function(link, pc, insn_at(link, symbol, addend));
	}

	/* A static map is referred to by its place in the section. */
	const struct xdp_object_map *entry =
		symbol->map != NULL
			? symbol->map
			: xdp_object_map_at(link->object, symbol->section, symbol->offset + addend);

	if (entry == NULL)
		return refuse(link, pc,
			      "uses %s in section %s, which is neither a map nor a variable",
			      *symbol->name != '\0' ? symbol->name : "something", section->name);
	return link_map(link, pc, entry, BPF_PSEUDO_MAP_IDX, 0);
}

static int
link_insn(struct link *link, uint32_t pc)
{
	const struct xdp_insn_note *note = &link->object->notes[link->origins[pc]];
	const struct bpf_insn *insn = &link->insns[pc];
	bool is_call = insn->code == (BPF_JMP | BPF_CALL);

	if (xdp_is_wide_load(insn) && note[1].starts_function)
		return xdp_fail_damaged("a function ends inside instruction %u", pc);
	if (note->refusal != NULL)
		return refuse(link, pc, "%s", note->refusal);
	if (is_call && insn->src_reg == BPF_PSEUDO_CALL)
		return link_call(link, pc, note->symbol);
	if (xdp_is_wide_load(insn) && note->symbol != NULL)
		return link_address(link, pc, note->symbol);
	if (note->symbol != NULL || ((is_call || xdp_is_wide_load(insn)) && insn->src_reg != 0))
		return refuse(link, pc, "has a kind of reference that no compiler makes");
	return 0;
}

static int
link_program(struct link *link, const struct xdpmd_program *program)
{
	size_t room = link->object->insn_count;

	link->insns = calloc(room, sizeof(*link->insns));
	link->origins = calloc(room, sizeof(*link->origins));
	link->places = calloc(room, sizeof(*link->places));
	link->lines = calloc(room, sizeof(*link->lines));
	if (link->insns == NULL || link->origins == NULL || link->places == NULL ||
	    link->lines == NULL)
		return xdp_fail_memory();
	place(link, program->first_insn);
	for (uint32_t pc = 0; pc < link->insn_count; pc++)
		if (link_insn(link, pc) < 0)
			return xdp_fail_in(xdp_failure(), "program %s", program->name);
	if (link->insn_count > LINKED_INSNS_MAX - link->object->linked_insn_count)
		return xdp_fail(E2BIG,
				"its programs together are over the limit of %u instructions",
				LINKED_INSNS_MAX);
	return 0;
}

static int
compile(const struct link *link, struct xdpmd_program *program)
{
	const struct xdp_source source = {
		.name = program->name,
		.insns = link->insns,
		.insn_count = link->insn_count,
		.maps = link->maps,
		.map_count = link->map_count,
		.symbols = (const char *const *)link->symbols,
		.symbol_count = link->symbol_count,
		.lines = link->lines,
		.line_count = link->line_count,
		.btf = program->object->btf != NULL ? &program->object->btf->resource : NULL,
		.kind = program->kind,
		.frags = program->frags,
		.interpret = program->object->interpret,
	};

	program->object->linked_insn_count += link->insn_count;

	struct xdp_code *code = xdp_registry_load_program(&source);

	if (code == NULL || xdp_origin_attach(program, code, link->maps, link->map_count) < 0) {
		xdp_code_put(code);
		return xdp_failure();
	}
	program->code = code;
	return 0;
}

static int
compile_program(struct xdpmd_program *program)
{
	if (program->code != NULL)
		return 0;

	struct link *link = calloc(1, sizeof(*link));

	if (link == NULL)
		return xdp_fail_memory();
	link->object = program->object;

	int result = link_program(link, program);

	if (result == 0)
		result = compile(link, program);
	while (link->symbol_count > 0)
		free(link->symbols[--link->symbol_count]);
	free(link->insns);
	free(link->origins);
	free(link->places);
	free(link->lines);
	free(link);
	return result;
}

static int
compile_programs(struct xdpmd_object *object, const struct xdpmd_program *wanted)
{
	if (wanted != NULL && wanted->object != object)
		return xdp_fail(EINVAL, "program %s belongs to another object", wanted->name);
	if (xdp_object_create_maps(object) < 0)
		return xdp_failure();
	for (uint32_t i = 0; i < object->program_count; i++) {
		struct xdpmd_program *program = &object->programs[i];

		if ((wanted == NULL || program == wanted || program->in_map) &&
		    compile_program(program) < 0)
			return xdp_failure();
	}
	return 0;
}

int
xdp_object_compile(struct xdpmd_object *object, const struct xdpmd_program *wanted)
{
	int result = compile_programs(object, wanted);

	return result < 0 ? xdp_fail_in(result, "%s", object->name) : 0;
}

int
xdp_program_load(struct xdpmd_program *program)
{
	pthread_mutex_lock(&program->object->load_lock);
	int result = xdp_object_compile(program->object, program);
	pthread_mutex_unlock(&program->object->load_lock);

	return result;
}
