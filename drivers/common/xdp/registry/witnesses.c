/* SPDX-License-Identifier: BSD-3-Clause */

#include "xdp/registry/witnesses.h"

#include <errno.h>
#include <pthread.h>
#include <stdlib.h>

#include "xdp/base/cpu.h"
#include "xdp/base/error.h"
#include "xdp/compiler/compile.h"
#include "xdp/registry/listing.h"
#include "xdp/vm/compiled.h"

/* Programs that tail calls reach, in the order in which they were found. Each has a reference. */
struct search {
	struct xdp_code **codes;
	size_t count;
	uint64_t number;
};

/* For the searches, and for the fields of struct compiled that they write. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

static int
add_witness(struct compiled *program, struct xdp_explainer *explainer)
{
	const struct xdp_listing *listing = xdp_listing_of(&program->code);

	if (listing == NULL || program->witness_tried)
		return 0;

	struct xdp_source source = listing->source;

	source.audit = NULL;
	source.witness_of = program;
	source.explainer = explainer;
	program->witness_tried = true;

	struct xdp_code *witness = xdp_compile(&source);

	if (witness == NULL)
		return xdp_fail_in(xdp_failure(), "%s cannot tell its source lines",
				   program->code.name);
	__atomic_store_n(&program->witness, witness, __ATOMIC_RELEASE);
	return 0;
}

/* Takes over the reference. */
static int
note(struct search *search, struct xdp_code *code)
{
	if (compiled_of(code)->last_search == search->number) {
		xdp_code_put(code);
		return 0;
	}

	struct xdp_code **codes = reallocarray(search->codes, search->count + 1, sizeof(code));

	if (codes == NULL) {
		xdp_code_put(code);
		return xdp_fail_memory();
	}
	compiled_of(code)->last_search = search->number;
	search->codes = codes;
	codes[search->count++] = code;
	return 0;
}

static struct xdp_code *
hold_next_callee(const struct xdpmd_map *map, uint32_t *cursor)
{
	struct xdp_run *run = xdp_cpu_enter();
	struct xdp_code *callee = xdp_map_next_code(map, cursor);

	if (callee != NULL)
		xdp_code_get(callee);
	xdp_cpu_leave(run);
	return callee;
}

static int
note_callees(struct search *search, const struct xdp_code *code)
{
	struct xdp_code *callee;

	for (uint32_t i = 0; i < code->map_count; i++)
		for (uint32_t cursor = 0;
		     code->maps[i]->attr.type == BPF_MAP_TYPE_PROG_ARRAY &&
		     (callee = hold_next_callee(code->maps[i], &cursor)) != NULL;)
			if (note(search, callee) < 0)
				return xdp_failure();
	return 0;
}

int
xdp_registry_add_witnesses(struct xdp_code *code, struct xdp_explainer *explainer)
{
	static uint64_t searches;

	pthread_mutex_lock(&lock);
	struct search search = {.number = ++searches};
	int result = note(&search, xdp_code_get(code));

	for (size_t i = 0; i < search.count; i++) {
		if (add_witness(compiled_of(search.codes[i]), explainer) < 0)
			result = xdp_failure();
		if (note_callees(&search, search.codes[i]) < 0)
			result = xdp_failure();
	}
	pthread_mutex_unlock(&lock);

	for (size_t i = 0; i < search.count; i++)
		xdp_code_put(search.codes[i]);
	free(search.codes);
	return result;
}
