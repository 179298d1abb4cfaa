/* SPDX-License-Identifier: BSD-3-Clause */

/* xdpmd status, load and unload: each shows ports as they now are. */

#include <errno.h>
#include <string.h>

#include "client.h"

static void
print_heading(const json_t *port)
{
	printf("%s: %s %lld, ifindex %lld, ", text_of(port, "name"),
	       is_set(port, "socket") ? "socket, port" : "port", number_of(port, "id"),
	       number_of(port, "ifindex"));
	if (!is_set(port, "started"))
		puts("stopped");
	else if (number_of(port, "speed_mbps") > 0)
		printf("link up at %lld Mbit/s\n", number_of(port, "speed_mbps"));
	else
		printf("link %s\n", is_set(port, "link_up") ? "up" : "down");
}

static void
print_program(const json_t *port)
{
	const json_t *program = json_object_get(port, "program");

	if (!json_is_object(program))
		fputs("no program", stdout);
	else if (json_object_get(program, "object") == NULL)
		printf("%s (id %lld), the application's own", text_of(program, "name"),
		       number_of(program, "id"));
	else
		printf("%s (id %lld, %s) from %s", text_of(program, "name"),
		       number_of(program, "id"), is_set(program, "jit") ? "JIT" : "interpreted",
		       text_of(program, "object"));
	putchar('\n');
}

static void
print_errors(json_t *counters)
{
	const char *separator = "  errors    ", *name;
	json_t *value;

	json_object_foreach(counters, name, value) {
		if (error_cause(name) == NULL || json_integer_value(value) == 0)
			continue;
		printf("%s%s %lld", separator, error_cause(name), number_of(counters, name));
		separator = ", ";
	}
	if (*separator == ',')
		putchar('\n');
}

static void
print_port(const json_t *port)
{
	json_t *counters = json_object_get(port, "counters"), *target;
	size_t i;

	print_heading(port);
	if (!is_set(port, "socket")) {
		fputs("  program   ", stdout);
		print_program(port);
	}
	printf("  frames    received %lld, sent %lld\n", number_of(counters, "ipackets"),
	       number_of(counters, "opackets"));
	if (!is_set(port, "socket"))
		printf("  verdicts  pass %lld, drop %lld, tx %lld, redirect %lld, aborted %lld\n",
		       number_of(counters, "xdp_pass"), number_of(counters, "xdp_drop"),
		       number_of(counters, "xdp_tx"), number_of(counters, "xdp_redirect"),
		       number_of(counters, "xdp_aborted"));
	json_array_foreach(json_object_get(port, "targets"), i, target)
		printf("  redirect  to %s: %lld, lost %lld\n", text_of(target, "name"),
		       number_of(target, "frames"), number_of(target, "errors"));
	print_errors(counters);
}

static void
print_change(const json_t *port)
{
	printf("%s now runs ", text_of(port, "name"));
	print_program(port);
}

static int
show_ports(const struct arguments *arguments, const char *const *paths,
	   void (*print)(const json_t *port))
{
	json_t *status = ask(arguments, arguments->command, paths), *port;
	size_t i;

	if (status == NULL)
		return -errno;
	if (arguments->json)
		return print_json(status);
	json_array_foreach(json_object_get(status, "ports"), i, port) {
		fputs(i > 0 ? "\n" : "", stdout);
		print(port);
	}
	json_decref(status);
	return 0;
}

int
command_status(const struct arguments *arguments)
{
	return show_ports(arguments, NULL, print_port);
}

int
command_load(const struct arguments *arguments)
{
	const char *paths[] = {arguments->operands[1], arguments->options[OPTION_MAPS]};

	return show_ports(arguments, paths, print_change);
}

int
command_unload(const struct arguments *arguments)
{
	return show_ports(arguments, NULL, print_change);
}
