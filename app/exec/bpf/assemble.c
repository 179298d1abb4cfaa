/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * Puts a program together for the application. An extension is linked: its instructions follow the
 * program's, and the calls of the function that it replaces lead there. So libxdp's dispatcher and
 * its programs are compiled, and prefetched, as one.
 */

#include <string.h>

#include <rte_string_fns.h>

#include "exec/bpf/kernel_btf.h"
#include "exec/bpf/programs.h"

#define TEXT_MAX 255

static const struct bpf_insn return_zero[] = {
	{.code = BPF_ALU64 | BPF_MOV | BPF_K, .dst_reg = BPF_REG_0},
	{.code = BPF_JMP | BPF_EXIT},
};

/* A first pass only counts, and has no tables. */
struct assembly {
	struct session_program counts;
	struct session_tables tables;
};

static uint32_t
add_text(struct assembly *assembly, const char *text)
{
	uint32_t offset = assembly->counts.strings_size;
	size_t length = strnlen(text, TEXT_MAX);

	if (assembly->tables.strings != NULL) {
		memcpy(assembly->tables.strings + offset, text, length);
		assembly->tables.strings[offset + length] = '\0';
	}
	assembly->counts.strings_size += length + 1;
	return offset;
}

static void
add_lines(struct assembly *assembly, const struct program *program)
{
	uint32_t file = 0;

	for (uint32_t i = 0; i < program->line_count; i++, assembly->counts.line_count++) {
		const struct bpf_line_info *given = &program->lines[i];
		const struct btf *btf = program->btf->types;
		uint32_t text = add_text(assembly, btf__name_by_offset(btf, given->line_off));

		if (i == 0 || given->file_name_off != given[-1].file_name_off)
			file = add_text(assembly, btf__name_by_offset(btf, given->file_name_off));
		if (assembly->tables.lines != NULL)
			assembly->tables.lines[assembly->counts.line_count] = (struct session_line){
				assembly->counts.insn_count + given->insn_off,
				BPF_LINE_INFO_LINE_NUM(given->line_col), file, text};
	}
}

static void
add_insns(struct assembly *assembly, const struct bpf_insn *insns, uint32_t count)
{
	for (uint32_t i = 0; assembly->tables.insns != NULL && i < count; i++) {
		struct bpf_insn *insn = &assembly->tables.insns[assembly->counts.insn_count + i];

		*insn = insns[i];
		if (insn_names_map(insn))
			insn->imm += assembly->counts.map_count;
	}
	assembly->counts.insn_count += count;
}

static void
add_maps(struct assembly *assembly, const struct program *program)
{
	if (assembly->tables.map_ids != NULL)
		memcpy(assembly->tables.map_ids + assembly->counts.map_count, program->map_ids,
		       program->map_count * sizeof(uint32_t));
	assembly->counts.map_count += program->map_count;
}

static void
add_program(struct assembly *assembly, const struct program *program)
{
	add_lines(assembly, program);
	add_insns(assembly, program->insns, program->insn_count);
	add_maps(assembly, program);
}

/* The calls are told by the program's own instructions, which no other extension has changed. */
static void
lead_calls_here(struct assembly *assembly, const struct program *program, uint32_t start)
{
	for (uint32_t pc = 0; assembly->tables.insns != NULL && pc < program->insn_count; pc++) {
		const struct bpf_insn *insn = &program->insns[pc];

		if (insn->code == (BPF_JMP | BPF_CALL) && insn->src_reg == BPF_PSEUDO_CALL &&
		    pc + insn->imm + 1 == start)
			assembly->tables.insns[pc].imm = assembly->counts.insn_count - pc - 1;
	}
}

static void
assemble(struct assembly *assembly, const struct program *program, const struct extension *first)
{
	const struct extension *whole = first;

	while (whole != NULL && whole->start != 0)
		whole = LIST_NEXT(whole, link);
	if (whole != NULL) {
		add_maps(assembly, program);
		add_program(assembly, whole->program);
	} else if (program->runs) {
		add_program(assembly, program);
	} else {
		add_insns(assembly, return_zero, RTE_DIM(return_zero));
		add_maps(assembly, program);
	}
	for (const struct extension *next = first; whole == NULL && next != NULL;
	     next = LIST_NEXT(next, link)) {
		lead_calls_here(assembly, program, next->start);
		add_program(assembly, next->program);
	}
	for (uint32_t *i = &assembly->counts.symbol_count; kernel_function_name(*i) != NULL; ++*i) {
		uint32_t name = add_text(assembly, kernel_function_name(*i));

		if (assembly->tables.symbols != NULL)
			assembly->tables.symbols[*i] = name;
	}
}

/* Leaves the request in the thread's room. */
static int
prepare(struct exchange *exchange, const struct program *program, const struct extension *first)
{
	struct assembly assembly = {0};

	assemble(&assembly, program, first);

	struct session_program head = assembly.counts;
	uint64_t size = session_program_tables(&head, NULL, &assembly.tables);

	if ((exchange->body = application_room(size)) == NULL)
		return xdp_failure();
	exchange->header.size = size;
	head.btf_id = program->btf_id;
	head.kind = program->kind;
	head.frags = program->frags;
	rte_strlcpy(head.name, program->name, sizeof(head.name));
	memcpy(exchange->body, &head, sizeof(head));
	assembly.counts = (struct session_program){0};
	session_program_tables(&head, exchange->body, &assembly.tables);
	assemble(&assembly, program, first);
	return 0;
}

/* With a NULL `only`, it takes the extensions that the program has. */
static int
compile(const struct program *program, const struct extension *only, uint32_t replaced,
	char *warning)
{
	struct exchange exchange = {{SESSION_PROGRAM_LOAD, .other = replaced}};

	programs_lock();
	int result = prepare(&exchange, program, only ?: LIST_FIRST(&program->extensions));

	programs_unlock();
	if (result < 0 || application_ask(&exchange) < 0)
		return xdp_failure();
	if (warning != NULL)
		rte_strlcpy(warning, exchange.header.size > 0 ? exchange.body : "",
			    XDP_WARNING_SIZE);
	return exchange.header.id;
}

int
program_compile(const struct program *program, char warning[XDP_WARNING_SIZE])
{
	return compile(program, NULL, 0, warning);
}

int
program_compile_again(const struct program *program)
{
	return RTE_MIN(compile(program, NULL, program->id, NULL), 0);
}

int
program_try_extension(const struct program *program, struct extension *extension,
		      char warning[XDP_WARNING_SIZE])
{
	int id = compile(program, extension, 0, warning);

	if (id < 0)
		return id;
	return application_tell(
		(struct session_header){SESSION_RELEASE, .id = id, .other = OBJECT_PROGRAM});
}

static const struct btf_type *
prototype_of(const struct program *program, uint32_t function_id)
{
	const struct btf *btf = program->btf->types;

	return btf__type_by_id(btf, btf__type_by_id(btf, function_id)->type);
}

/* The whole is verified once it is linked, so safety does not rest on the types. */
int
program_find_function(const struct program *program, uint32_t function_id,
		      struct extension *extension)
{
	const struct program *other = extension->program;
	uint32_t i = 0;

	if (program->type != BPF_PROG_TYPE_XDP || program->is_foreign)
		return xdp_fail(EINVAL,
				"only an XDP program that a client has loaded can be extended");
	while (i < program->function_count && program->functions[i].type_id != function_id)
		i++;
	if (i == program->function_count || other->function_count == 0)
		return xdp_fail(EINVAL,
				"program %s has no function with BTF id %u, or its "
				"extension has no BTF",
				program->name, function_id);

	const struct btf_type *function = btf__type_by_id(program->btf->types, function_id);
	const char *name = xdp_type_name(program->btf->types, function);

	if (btf_vlen(function) != BTF_FUNC_GLOBAL)
		return xdp_fail(EINVAL, "%s() is static, and so cannot be replaced", name);
	if (btf_vlen(prototype_of(program, function_id)) !=
	    btf_vlen(prototype_of(other, other->functions[0].type_id)))
		return xdp_fail(EINVAL, "%s() and %s() differ in their arguments", name,
				other->name);
	extension->start = program->functions[i].insn_off;
	return 0;
}
