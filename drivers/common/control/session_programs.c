/* SPDX-License-Identifier: BSD-3-Clause */

/* A session's operations on programs and BTF. */

#include <errno.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include <rte_string_fns.h>

#include "control/session.h"
#include "xdp/registry/listing.h"
#include "xdp/vm/test_run.h"

int
session_btf_load(struct session_request *request)
{
	struct xdp_btf *btf = xdp_registry_load_btf(request->body, request->in.size);

	return btf != NULL ? session_hold(request, &btf->resource) : xdp_failure();
}

int
session_btf_read(struct session_request *request)
{
	struct xdp_btf *btf = session_find_btf(request->in.id);
	uint32_t size = 0;

	if (btf == NULL)
		return xdp_failure();

	/* Parsed BTF that nobody has changed still has its bytes, so this only reads. */
	const void *bytes = btf__raw_data(btf->types, &size);
	void *answer = session_answer(request, size);

	if (answer != NULL)
		memcpy(answer, bytes, size);
	xdp_resource_put(&btf->resource);
	return answer != NULL ? 0 : xdp_failure();
}

/* A source whose tables point into a request. It has a reference to its BTF and to each map. */
struct load {
	struct xdp_source source;
	struct xdpmd_map *maps[SESSION_PROGRAM_MAPS_MAX];
	const char **symbols;
	struct xdp_line *lines;
};

static const char *
text_at(const struct session_program *program, const struct session_tables *tables, uint32_t offset)
{
	return offset < program->strings_size ? tables->strings + offset : "";
}

static int
read_texts(struct load *load, const struct session_program *program,
	   const struct session_tables *tables)
{
	load->symbols = calloc(program->symbol_count + 1, sizeof(*load->symbols));
	load->lines = calloc(program->line_count + 1, sizeof(*load->lines));
	if (load->symbols == NULL || load->lines == NULL)
		return xdp_fail_memory();
	if (program->strings_size > 0)
		tables->strings[program->strings_size - 1] = '\0';
	for (uint32_t i = 0; i < program->symbol_count; i++)
		load->symbols[i] = text_at(program, tables, tables->symbols[i]);
	for (uint32_t i = 0; i < program->line_count; i++) {
		const struct session_line *line = &tables->lines[i];

		if (line->insn >= program->insn_count || (i > 0 && line->insn <= line[-1].insn))
			return xdp_fail(EINVAL, "the program's lines are out of order");
		load->lines[i] = (struct xdp_line){line->insn, line->number,
						   text_at(program, tables, line->file),
						   text_at(program, tables, line->text)};
	}
	load->source.symbols = load->symbols;
	load->source.lines = load->lines;
	return 0;
}

static int
read_source(struct load *load, const struct session_request *request)
{
	struct session_program *program = (struct session_program *)request->body;
	struct session_tables tables;
	struct xdp_btf *btf = NULL;

	if (request->in.size < sizeof(*program))
		return session_check_size(request, sizeof(*program));
	if (session_check_size(request, session_program_tables(program, NULL, &tables)) < 0)
		return xdp_failure();
	if (program->map_count > SESSION_PROGRAM_MAPS_MAX || program->kind > XDP_ATTACH_CPUMAP)
		return xdp_fail(E2BIG, "the program has too many maps, or is of no known kind");
	if (program->btf_id != 0 && (btf = session_find_btf(program->btf_id)) == NULL)
		return xdp_failure();
	session_program_tables(program, program, &tables);
	program->name[sizeof(program->name) - 1] = '\0';
	load->source = (struct xdp_source){
		.name = program->name,
		.insns = tables.insns,
		.insn_count = program->insn_count,
		.maps = load->maps,
		.symbol_count = program->symbol_count,
		.line_count = program->line_count,
		.btf = btf != NULL ? &btf->resource : NULL,
		.kind = program->kind,
		.frags = program->frags != 0,
		.sees_twins = true,
	};
	for (uint32_t *i = &load->source.map_count; *i < program->map_count; ++*i)
		if ((load->maps[*i] = session_find_map(tables.map_ids[*i])) == NULL)
			return xdp_failure();
	return read_texts(load, program, &tables);
}

static struct xdp_code *
compile(const struct session_request *request)
{
	struct load *load = calloc(1, sizeof(*load));

	if (load == NULL) {
		xdp_fail_memory();
		return NULL;
	}

	struct xdp_code *code =
		read_source(load, request) == 0 ? xdp_registry_load_program(&load->source) : NULL;

	for (uint32_t i = 0; i < load->source.map_count; i++)
		xdp_map_put(load->maps[i]);
	xdp_resource_put(load->source.btf);
	free(load->symbols);
	free(load->lines);
	free(load);
	return code;
}

/* To clients it is one program, whose functions they have replaced. */
static int
succeed(const struct session_request *request, struct xdp_code *code)
{
	static pthread_mutex_t turn = PTHREAD_MUTEX_INITIALIZER;

	pthread_mutex_lock(&turn);

	struct xdp_code *former = session_find_program(request->in.other);
	int result = former != NULL ? 0 : xdp_failure();

	if (former == code)
		result = xdp_fail(EINVAL, "a program cannot take its own place");
	if (result == 0) {
		xdp_registry_pass_id(former, code);
		result = session_replace_on_ports(former, code);
		if (result == 0) {
			session_pass_holds(request->session, former, code);
		} else {
			xdp_registry_pass_id(code, former);
			session_replace_on_ports(code, former);
		}
	}
	pthread_mutex_unlock(&turn);
	xdp_code_put(former);
	return result;
}

int
session_program_load(struct session_request *request)
{
	struct xdp_code *code = compile(request);

	if (code == NULL)
		return xdp_failure();

	size_t size = strlen(code->report.warning) + 1;

	if (session_answer(request, size) != NULL)
		memcpy(request->answer.bytes, code->report.warning, size);
	if (request->in.other == 0)
		return session_hold(request, &code->resource);

	int result = succeed(request, code);

	xdp_code_put(code);
	return result;
}

int
session_program_describe(struct session_request *request)
{
	const struct xdp_code *code = request->code;
	const struct xdp_listing *listing = xdp_listing_of(code);
	struct session_program program = {.kind = code->kind,
					  .frags = code->frags,
					  .jit_size = xdp_code_jit_size(request->code)};
	struct session_tables tables;

	rte_strlcpy(program.name, code->name, sizeof(program.name));
	if (listing != NULL) {
		program.insn_count = listing->source.insn_count;
		program.map_count = xdp_listing_map_count(listing);
		program.btf_id = listing->source.btf != NULL ? listing->source.btf->id : 0;
		program.load_time_ns = listing->load_time_ns;
	}

	void *answer = session_answer(request, session_program_tables(&program, NULL, &tables));

	if (answer == NULL)
		return xdp_failure();
	memcpy(answer, &program, sizeof(program));
	if (listing == NULL)
		return 0;
	session_program_tables(&program, answer, &tables);
	memcpy(tables.insns, listing->source.insns, program.insn_count * sizeof(*tables.insns));
	for (uint32_t i = 0; i < program.map_count; i++)
		tables.map_ids[i] = listing->maps[i]->resource.id;
	return 0;
}

int
session_program_bind(struct session_request *request)
{
	struct xdp_listing *listing = xdp_listing_of(request->code);

	if (listing == NULL)
		return xdp_fail(EINVAL, "a struct rte_bpf has no maps");

	struct xdpmd_map *map = session_find_map(request->in.other);
	int result = map != NULL ? xdp_listing_bind(listing, map) : xdp_failure();

	xdp_map_put(map);
	return result;
}

int
session_program_run(struct session_request *request)
{
	const struct session_run *asked = (const struct session_run *)request->body;
	const uint32_t room = XDP_TEST_FRAME_MAX + XDP_HEADROOM;

	if (request->in.size < sizeof(*asked))
		return session_check_size(request, sizeof(*asked));

	struct session_run *run = session_answer(request, sizeof(*run) + room);

	if (run == NULL)
		return xdp_failure();

	struct xdp_test_context context = {asked->ifindex, asked->queue, asked->metadata_length};
	struct xdpmd_test_run test = {.size = sizeof(test),
				      .frame = asked + 1,
				      .frame_length = request->in.size - sizeof(*asked),
				      .repeat = asked->repeat,
				      .out = run + 1,
				      .out_length = room};

	if (xdp_code_test_run_with(request->code, &test, &context) < 0)
		return xdp_failure();
	*run = *asked;
	run->metadata_length = context.metadata_length;
	run->verdict = test.verdict;
	run->duration_ns = test.duration_ns;
	rte_strlcpy(run->fault, test.faults > 0 ? xdpmd_last_error() : "", sizeof(run->fault));
	request->out.size = sizeof(*run) + test.out_length;
	return 0;
}
