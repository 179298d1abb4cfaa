/* SPDX-License-Identifier: BSD-3-Clause */

/* xdpmd status, load and unload: each shows ports as they now are. */

#include <errno.h>
#include <string.h>

#include <rte_common.h>

#include "client.h"

#define INDENT 12

static void
print_heading(const json_t *port)
{
	struct item_line line = {""};

	print_item(&line, "%s: %s %lld", text_of(port, "name"),
		   is_set(port, "socket") ? "socket, port" : "port", number_of(port, "id"));
	line.indent = INDENT;
	print_item(&line, "ifindex %lld", number_of(port, "ifindex"));
	if (!is_set(port, "started"))
		print_item(&line, "stopped");
	else if (number_of(port, "speed_mbps") > 0)
		print_item(&line, "link up at %lld Mbit/s", number_of(port, "speed_mbps"));
	else
		print_item(&line, "link %s", is_set(port, "link_up") ? "up" : "down");
	end_items(&line);
}

static void
print_origin(struct item_line *line, const json_t *program)
{
	if (json_object_get(program, "object") == NULL) {
		print_item(line, "%s (id %lld)", text_of(program, "name"),
			   number_of(program, "id"));
		print_item(line, "the application's own");
	} else {
		print_item(line, "%s (id %lld, %s)", text_of(program, "name"),
			   number_of(program, "id"),
			   is_set(program, "jit") ? "JIT" : "interpreted");
		print_item(line, "from %s", text_of(program, "object"));
	}
}

static void
print_member(const json_t *member)
{
	const json_t *verdicts = json_object_get(member, "goes_on"), *verdict;
	char label[INDENT + sizeof("4294967295")];
	struct item_line line = {label, INDENT};
	size_t i;

	snprintf(label, sizeof(label), "%*lld ", INDENT - 1, number_of(member, "priority"));
	print_origin(&line, member);
	if (json_array_size(verdicts) == 0)
		print_item(&line, "never goes on");
	json_array_foreach(verdicts, i, verdict)
		if (json_is_string(verdict))
			print_item(&line, i == 0 ? "goes on after %s" : "%s",
				   printable(json_string_value(verdict)));
	end_items(&line);
}

static void
print_guest(const json_t *guest)
{
	struct item_line line = {"  guest", INDENT};

	print_origin(&line, guest);
	print_item(&line, "in %s at key %lld", text_of(guest, "map"), number_of(guest, "key"));
	end_items(&line);
}

static void
print_program(const json_t *port, const char *label, int indent)
{
	const json_t *program = json_object_get(port, "program"), *item;
	const json_t *chain = json_object_get(port, "chain");
	struct item_line line = {label, indent};
	size_t i;

	if (!json_is_object(program))
		print_item(&line, "no program");
	else if (chain != NULL)
		print_item(&line, "a chain of %zu, by priority", json_array_size(chain));
	else
		print_origin(&line, program);
	if (is_set(port, "program_required"))
		print_item(&line, json_is_object(program)
					  ? "required"
					  : "so every frame is dropped (xdp_required=1)");
	end_items(&line);
	json_array_foreach(chain, i, item)
		print_member(item);
	json_array_foreach(json_object_get(port, "guests"), i, item)
		print_guest(item);
}

/* A new list with the look-ups of all the port's programs. */
static json_t *
gather_lookups(const json_t *port)
{
	static const char *const lists[] = {"chain", "guests"};
	json_t *lookups = json_array();
	const json_t *program = json_object_get(port, "program");
	size_t i;

	json_array_extend(lookups, json_object_get(program, "lookups"));
	for (size_t list = 0; list < RTE_DIM(lists); list++)
		json_array_foreach(json_object_get(port, lists[list]), i, program)
			json_array_extend(lookups, json_object_get(program, "lookups"));
	return lookups;
}

/* What a look-up is prefetched in, or "". */
static const char *
prefetched_in(const json_t *lookup)
{
	const char *map = json_string_value(json_object_get(lookup, "map"));
	const char *helper = json_string_value(json_object_get(lookup, "helper"));

	if (!is_set(lookup, "prefetched") || helper == NULL)
		return "";
	return map != NULL ? map : strcmp(helper, "bpf_fib_lookup") == 0 ? "routes" : "inner maps";
}

static void
print_prefetch(const json_t *port)
{
	const json_t *prefetch = json_object_get(port, "prefetch");
	json_t *lookups = gather_lookups(port);
	const json_t *queues = json_object_get(prefetch, "queues"), *item;
	struct item_line line = {"  prefetch", INDENT};
	size_t count = 0, i;

	json_array_foreach(lookups, i, item) {
		const char *name = prefetched_in(item);
		size_t first = 0;

		while (strcmp(prefetched_in(json_array_get(lookups, first)), name) != 0)
			first++;
		if (*name != '\0' && first == i)
			print_item(&line, count++ == 0 ? "in %s" : "%s", printable(name));
	}
	json_decref(lookups);
	if (count == 0)
		return;
	print_item(&line, "mode %s", text_of(prefetch, "mode"));
	print_item(&line, "keys %lld", number_of(prefetch, "keys"));
	if (json_array_size(queues) == 0)
		print_item(&line, "now on no queue");
	json_array_foreach(queues, i, item)
		print_item(&line, i == 0 ? "now on queue %lld" : "%lld", json_integer_value(item));
	end_items(&line);
}

static void
print_frames(const json_t *counters)
{
	struct item_line line = {"  frames", INDENT};

	print_item(&line, "received %lld", number_of(counters, "ipackets"));
	print_item(&line, "sent %lld", number_of(counters, "opackets"));
	end_items(&line);
}

static void
print_verdicts(const json_t *counters)
{
	static const char *const names[] = {"xdp_pass", "xdp_drop", "xdp_tx", "xdp_redirect",
					    "xdp_aborted"};
	struct item_line line = {"  verdicts", INDENT};

	for (size_t i = 0; i < RTE_DIM(names); i++)
		print_item(&line, "%s %lld", names[i] + strlen("xdp_"),
			   number_of(counters, names[i]));
	end_items(&line);
}

static void
print_target(const json_t *target)
{
	struct item_line line = {"  redirect", INDENT};

	print_item(&line, "to %s: %lld", text_of(target, "name"), number_of(target, "frames"));
	print_item(&line, "lost %lld", number_of(target, "errors"));
	end_items(&line);
}

static void
print_errors(json_t *counters)
{
	struct item_line line = {"  errors", INDENT};
	const char *name;
	json_t *value;

	json_object_foreach(counters, name, value)
		if (error_cause(name) != NULL && json_integer_value(value) > 0)
			print_item(&line, "%s %lld", error_cause(name), number_of(counters, name));
	end_items(&line);
}

static void
print_port(const json_t *port)
{
	json_t *counters = json_object_get(port, "counters"), *target;
	size_t i;

	print_heading(port);
	if (!is_set(port, "socket"))
		print_program(port, "  program", INDENT);
	print_prefetch(port);
	print_frames(counters);
	if (!is_set(port, "socket"))
		print_verdicts(counters);
	json_array_foreach(json_object_get(port, "targets"), i, target)
		print_target(target);
	print_errors(counters);
}

static void
print_named(const json_t *port)
{
	const char *name = text_of(port, "name"), *state = text_of(port, "state");
	struct item_line line = {"  port", INDENT};

	if (strcmp(state, "hidden") == 0)
		print_item(&line, "%s is hidden, and moves no frames", name);
	else if (strcmp(state, "absent") == 0)
		print_item(&line, "%s is absent, and will be hidden if it comes", name);
	else if (strcmp(state, "owned") == 0)
		print_item(&line, "%s belongs to %s", name, text_of(port, "owner"));
	else
		print_item(&line, "%s is NOT hidden: the application was using it", name);
	end_items(&line);
}

static void
print_failed(const json_t *failed)
{
	json_t *port;
	size_t i;

	printf("%s: probe failed\n", text_of(failed, "name"));
	printf("%-*s%s\n", INDENT, "  cause", text_of(failed, "cause"));
	json_array_foreach(json_object_get(failed, "ports"), i, port)
		print_named(port);
}

static void
print_change(const json_t *port)
{
	char label[XDP_ERROR_SIZE];

	snprintf(label, sizeof(label), "%s now runs ", text_of(port, "name"));
	print_program(port, label, strlen("  "));
}

static void
print_map_changes(const json_t *maps)
{
	static const char *const outcomes[] = {"kept", "resized", "new", "dropped"};
	const json_t *map;
	size_t i;

	for (size_t outcome = 0; outcome < RTE_DIM(outcomes); outcome++) {
		char label[INDENT];
		struct item_line line = {label, INDENT};

		snprintf(label, sizeof(label), "  %s", outcomes[outcome]);
		json_array_foreach(maps, i, map)
			if (strcmp(text_of(map, "outcome"), outcomes[outcome]) == 0)
				print_item(&line, "%s", text_of(map, "name"));
		end_items(&line);
	}
}

static int
show_ports(const struct arguments *arguments, const char *command, const char *const *paths,
	   void (*print)(const json_t *port))
{
	json_t *status = ask(arguments, command, paths), *port;
	size_t i;

	if (status == NULL)
		return xdp_failure();
	if (arguments->json)
		return print_json(status);
	json_array_foreach(json_object_get(status, "ports"), i, port) {
		fputs(i > 0 ? "\n" : "", stdout);
		print(port);
	}
	json_array_foreach(json_object_get(status, "failed"), i, port) {
		fputs(i + json_array_size(json_object_get(status, "ports")) > 0 ? "\n" : "",
		      stdout);
		print_failed(port);
	}
	print_map_changes(json_object_get(status, "map_changes"));
	json_decref(status);
	return 0;
}

int
command_status(const struct arguments *arguments)
{
	return show_ports(arguments, arguments->command, NULL, print_port);
}

int
check_load_options(const struct arguments *arguments)
{
	const char *const *options = arguments->options;
	const int in_chain = (options[OPTION_ADD] != NULL) + (options[OPTION_REPLACE] != NULL);

	if (in_chain + (options[OPTION_INTO] != NULL) > 1)
		return xdp_fail(EINVAL, "load takes only one of --add, --replace and --into");
	if (options[OPTION_PRIORITY] != NULL && in_chain == 0)
		return xdp_fail(EINVAL, "--priority needs --add or --replace");
	if ((options[OPTION_INTO] != NULL) != (options[OPTION_KEY] != NULL))
		return xdp_fail(EINVAL, "--into and --key need each other");
	return 0;
}

/* An application that is too old would ignore an option, but refuses a command. */
static const char *
variant_of_load(const struct arguments *arguments)
{
	if (arguments->options[OPTION_ADD] != NULL)
		return "load adding";
	if (arguments->options[OPTION_REPLACE] != NULL)
		return "load replacing";
	if (arguments->options[OPTION_INTO] != NULL)
		return "load into";
	return arguments->options[OPTION_KEEP_MAPS] != NULL ? "load keeping maps" : "load";
}

int
command_load(const struct arguments *arguments)
{
	const char *paths[] = {arguments->operands[1], arguments->options[OPTION_MAPS]};

	return show_ports(arguments, variant_of_load(arguments), paths, print_change);
}

int
command_unload(const struct arguments *arguments)
{
	const char *command = arguments->options[OPTION_PROG] != NULL ? "unload one" : "unload";

	return show_ports(arguments, command, NULL, print_change);
}
