/* SPDX-License-Identifier: BSD-3-Clause */

/* xdpmd map and pin: the application converts keys and values, since it has their BTF. */

#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "client.h"

int
command_map_list(const struct arguments *arguments)
{
	json_t *status = ask(arguments, "status", NULL), *port, *map;
	size_t i, j;

	if (status == NULL)
		return xdp_failure();

	json_t *maps = json_array();

	json_array_foreach(json_object_get(status, "ports"), i, port)
		json_array_foreach(json_object_get(port, "maps"), j, map)
			maps = xdp_json_append(
				maps, xdp_json_merge(json_pack("{s:O}", "port",
							       json_object_get(port, "name")),
						     json_incref(map)));
	json_decref(status);
	if (arguments->json || maps == NULL)
		return print_json(json_pack("{s:o}", "maps", maps));
	if (json_array_size(maps) > 0)
		print_maps(maps);
	else
		puts("no maps");
	json_decref(maps);
	return 0;
}

/* A request is JSON, and would carry other bytes than the user's. */
static int
check_key_and_value(const struct arguments *arguments)
{
	for (unsigned int i = 2; i < arguments->operand_count; i++) {
		json_t *text = json_string(arguments->operands[i]);

		if (text == NULL)
			return xdp_fail(EINVAL,
					"\"%.100s\" is not UTF-8: give it as a list of bytes",
					arguments->operands[i]);
		json_decref(text);
	}
	return 0;
}

/* The output is JSON with or without --json, and may hold numbers too large for jansson. */
int
command_map_show(const struct arguments *arguments)
{
	struct answer answer;
	char buffer[BUFSIZ];
	size_t size;

	if (check_key_and_value(arguments) < 0 ||
	    answer_open(&answer, arguments, arguments->command, NULL) < 0)
		return xdp_failure();
	answer.shows_progress = !isatty(STDOUT_FILENO);
	while ((size = fread(buffer, 1, sizeof(buffer), answer.output)) > 0 &&
	       fwrite(buffer, 1, size, stdout) == size)
		continue;
	flush_output();
	return answer_close(&answer);
}

int
command_map_change(const struct arguments *arguments)
{
	int result = command_map_show(arguments);

	return result == 0 && arguments->json ? print_json(json_pack("{s:i}", "entries", 1))
					      : result;
}

int
command_map_load(const struct arguments *arguments)
{
	const char *paths[] = {arguments->operands[1], NULL};
	/* An application that is too old would ignore an option, but refuses a command. */
	bool replace = arguments->options[OPTION_REPLACE] != NULL;
	json_t *answer = ask(arguments, replace ? "map replace" : arguments->command, paths);

	if (answer == NULL)
		return xdp_failure();
	if (arguments->json)
		return print_json(answer);
	printf("entries stored: %lld\n", number_of(answer, "entries"));
	json_decref(answer);
	return 0;
}

int
command_pins(const struct arguments *arguments)
{
	json_t *answer = ask(arguments, arguments->command, NULL), *pin;
	struct item_line unused = {"used by no program: ", strlen("  ")};
	size_t i;

	if (answer == NULL)
		return xdp_failure();
	if (arguments->json)
		return print_json(answer);

	json_t *pins = json_object_get(answer, "pins");

	if (json_array_size(pins) > 0)
		print_maps(pins);
	else
		puts("no pinned maps");
	json_array_foreach(pins, i, pin)
		if (!is_set(pin, "in_use"))
			print_item(&unused, "%s", text_of(pin, "name"));
	end_items(&unused);
	json_decref(answer);
	return 0;
}
