/* SPDX-License-Identifier: BSD-3-Clause */

/* xdpmd check: loads the programs of an object file, and reports on each. */

#include <string.h>

#include "tool.h"
#include "xdp/loader/loader.h"

static void
print_list(const char *label, const json_t *list)
{
	struct item_line line = {label, strlen("  instructions  ")};

	if (json_array_size(list) == 0)
		print_item(&line, "none");
	for (size_t i = 0; i < json_array_size(list); i++)
		print_item(&line, "%s", printable(json_string_value(json_array_get(list, i))));
	end_items(&line);
}

static void
print_lookups(const json_t *lookups)
{
	const json_t *lookup;
	size_t i;

	json_array_foreach(lookups, i, lookup) {
		printf("  %-13s %s, %s", i == 0 ? "look-ups" : "", text_of(lookup, "place"),
		       text_of(lookup, "helper"));
		if (json_is_string(json_object_get(lookup, "map")))
			printf(" in %s", text_of(lookup, "map"));
		if (is_set(lookup, "prefetched"))
			puts(": prefetched");
		else
			printf(": not prefetched\n  %-15s %s\n", "", text_of(lookup, "reason"));
	}
}

static void
print_program(const json_t *program)
{
	printf("program %s, in section %s: ", text_of(program, "name"),
	       text_of(program, "section"));
	if (json_object_get(program, "error") != NULL) {
		puts("refused");
		return;
	}
	puts("accepted");
	printf("  %-13s %s%s\n", "attaches to", text_of(program, "attaches_to"),
	       is_set(program, "frags") ? ", with multi-buffer frames" : "");
	printf("  %-13s %s\n", "runs as", is_set(program, "jit") ? "JIT code" : "interpreted code");
	printf("  %-13s %lld, lowered to %lld (fragments: %lld, loops: %lld)\n", "instructions",
	       number_of(program, "instructions"), number_of(program, "lowered_instructions"),
	       number_of(program, "fragments"), number_of(program, "loops"));
	printf("  %-13s %lld, of which %lld checked at run time\n", "accesses",
	       number_of(program, "accesses"), number_of(program, "checked_accesses"));
	print_list("  helpers", json_object_get(program, "helpers"));
	print_list("  maps", json_object_get(program, "maps"));
	print_lookups(json_object_get(program, "lookups"));
	if (json_object_get(program, "warning") != NULL)
		printf("  %-13s %s\n", "warning", text_of(program, "warning"));
}

/* Returns 1 for a refusal. */
static int
check_program(struct xdpmd_program *program, json_t *reports)
{
	char refusal[XDP_ERROR_SIZE] = "";

	if (xdpmd_object_load(xdpmd_program_object(program), program) < 0) {
		snprintf(refusal, sizeof(refusal), "%s", xdpmd_last_error());
		warn("%s", refusal);
	}

	json_t *report = xdp_describe_program(program);

	if (json_array_append_new(reports, report) < 0 ||
	    (*refusal != '\0' && json_object_set_new(report, "error", json_string(refusal)) < 0))
		return xdp_fail_memory();
	return *refusal != '\0';
}

static int
check_programs(struct xdpmd_object *object, const char *name, json_t *reports)
{
	struct xdpmd_program *program = xdpmd_object_next_program(object, NULL);
	int refused = 0;

	if (name != NULL || program == NULL) {
		program = xdpmd_object_find_program(object, name);
		return program != NULL ? check_program(program, reports) : xdp_failure();
	}
	for (; program != NULL; program = xdpmd_object_next_program(object, program)) {
		int result = check_program(program, reports);

		if (result < 0)
			return result;
		refused |= result;
	}
	return refused;
}

static int
print_report(const struct arguments *arguments, const struct xdpmd_object *object, json_t *programs)
{
	json_t *report =
		json_pack("{s:o, s:O, s:o, s:o}", "object", xdp_json_text(arguments->operands[0]),
			  "programs", programs, "maps", xdp_describe_maps(object), "left_out",
			  xdp_describe_left_out(object));
	const json_t *maps = json_object_get(report, "maps");
	const json_t *item;
	size_t i;

	progress_clear();
	if (arguments->json || report == NULL)
		return print_json(report);
	json_array_foreach(programs, i, item)
		print_program(item);
	json_array_foreach(json_object_get(report, "left_out"), i, item)
		printf("%s %s is left out: %s\n", text_of(item, "kind"), text_of(item, "name"),
		       text_of(item, "reason"));
	if (json_array_size(maps) > 0) {
		putchar('\n');
		print_maps(maps);
	}
	json_decref(report);
	return 0;
}

int
command_check(const struct arguments *arguments)
{
	struct xdpmd_object *object = open_offline(arguments);

	if (object == NULL)
		return xdp_failure();

	json_t *programs = json_array();
	int result = check_programs(object, arguments->options[OPTION_PROG], programs);

	if (result >= 0 && print_report(arguments, object, programs) < 0)
		result = xdp_failure();
	json_decref(programs);
	xdpmd_object_close(object);
	return result;
}
