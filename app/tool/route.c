/* SPDX-License-Identifier: BSD-3-Clause */

/* xdpmd route and neighbour: list, add and delete. The application reads the addresses. */

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "client.h"
#include "commands.h"

static void
print_text(const json_t *entry, const char *label, const char *name)
{
	if (json_object_get(entry, name) != NULL)
		printf("%s%s", label, text_of(entry, name));
}

static void
print_number(const json_t *entry, const char *name)
{
	if (number_of(entry, name) != 0)
		printf(" %s %lld", name, number_of(entry, name));
}

static void
print_entry(const json_t *entry)
{
	print_text(entry, "", "prefix");
	print_text(entry, "", "address");
	if (strcmp(text_of(entry, "type"), "unicast") != 0)
		print_text(entry, " ", "type");
	print_text(entry, " gateway ", "gateway");
	if (json_is_integer(json_object_get(entry, "port")))
		printf(" port ifindex=%lld", number_of(entry, "port"));
	else
		print_text(entry, " port ", "port");
	print_text(entry, " mac ", "mac");
	print_text(entry, " source ", "source");
	print_number(entry, "metric");
	print_number(entry, "weight");
	print_number(entry, "mtu");
	puts(is_set(entry, "followed") ? " followed" : "");
}

int
command_routing_list(const struct arguments *arguments)
{
	struct answer answer;
	char *line = NULL;
	size_t room = 0, count = 0;

	if (arguments->json)
		return command_map_show(arguments);
	if (answer_open(&answer, arguments, arguments->command, NULL) < 0)
		return xdp_failure();
	/* The lines that open and close the list are no JSON by themselves. */
	while (getline(&line, &room, answer.output) > 0 && !ferror(stdout)) {
		json_t *entry = json_loads(line, JSON_DISABLE_EOF_CHECK, NULL);

		if (entry != NULL)
			print_entry(entry);
		count += entry != NULL;
		json_decref(entry);
	}
	free(line);
	flush_output();
	if (answer_close(&answer) < 0)
		return xdp_failure();
	if (count == 0)
		printf("no %.*ss\n", (int)strcspn(arguments->command, " "), arguments->command);
	return 0;
}

static json_t *
with_text(json_t *entry, const char *name, const char *text)
{
	return text != NULL ? xdp_json_merge(entry, json_pack("{s:o}", name, xdp_json_text(text)))
			    : entry;
}

/* Takes over `entry`, which takes the place of the first operand. The port stays the second. */
static int
change(const struct arguments *arguments, json_t *entry)
{
	struct arguments request = *arguments;
	char *text = json_dumps(entry, JSON_COMPACT);

	json_decref(entry);
	if (text == NULL)
		return xdp_fail_memory();
	request.operands[0] = text;
	request.operand_count = arguments->operand_count > 1 ? 2 : 1;

	json_t *answer = ask(&request, arguments->command, NULL);

	free(text);
	if (answer == NULL)
		return xdp_failure();
	if (arguments->json)
		return print_json(answer);
	json_decref(answer);
	return 0;
}

int
command_route_change(const struct arguments *arguments)
{
	static const enum option_id attributes[] = {OPTION_GATEWAY, OPTION_METRIC, OPTION_WEIGHT,
						    OPTION_TYPE,    OPTION_SOURCE, OPTION_MTU};
	const char *type = arguments->options[OPTION_TYPE];

	if (strcmp(arguments->command, "route add") == 0 && arguments->operand_count < 2 &&
	    (type == NULL || strcmp(type, "unicast") == 0))
		return xdp_fail(EINVAL, "the route needs a PORT, or a --type such as blackhole");

	json_t *entry = with_text(json_object(), "prefix", arguments->operands[0]);

	for (size_t i = 0; i < sizeof(attributes) / sizeof(*attributes); i++) {
		const enum option_id id = attributes[i];
		const struct option_spec *option = &option_specs[id];

		if (option->is_number && arguments->options[id] != NULL)
			entry = xdp_json_merge(entry,
					       json_pack("{s:I}", option->name,
							 (json_int_t)arguments->numbers[id]));
		else
			entry = with_text(entry, option->name, arguments->options[id]);
	}
	return change(arguments, entry);
}

int
command_neighbour_change(const struct arguments *arguments)
{
	return change(arguments,
		      with_text(with_text(json_object(), "address", arguments->operands[0]), "mac",
				arguments->operands[2]));
}
