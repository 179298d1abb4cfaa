/* SPDX-License-Identifier: BSD-3-Clause */

/* The xdpmd tool: reads the command line, and runs the command. */

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "commands.h"
#include "exec/exec.h"
#include "xdp/base/names.h"

#define EXIT_USAGE 2
#define WORDS_MAX (2 + OPERANDS_MAX)

/* What is no option: the command and its operands. */
struct words {
	const char *list[WORDS_MAX + 1];
	unsigned int count;
};

static int
parse_number(enum option_id id, struct arguments *arguments)
{
	const struct option_spec *option = &option_specs[id];
	const char *text = arguments->options[id];
	char *end;
	unsigned long long number = strtoull(text, &end, 10);
	uint32_t maximum = option->maximum ?: UINT32_MAX;

	if (*text < '0' || *text > '9' || *end != '\0' || number < option->minimum ||
	    number > maximum)
		return xdp_fail(EINVAL, "--%s takes a number from %u to %u, not \"%s\"",
				option->name, option->minimum, maximum, text);
	arguments->numbers[id] = number;
	return 0;
}

static int
find_option(const char *word)
{
	char name[32];
	struct xdp_names names = {.wanted = name};

	if (strcmp(word, "-h") == 0)
		return OPTION_HELP;
	word += strspn(word, "-");
	snprintf(name, sizeof(name), "%.*s", (int)strcspn(word, "="), word);
	for (int id = 0; id < OPTIONS; id++) {
		if (strcmp(option_specs[id].name, name) == 0)
			return id;
		xdp_names_add(&names, option_specs[id].name);
	}
	return xdp_fail_unknown(&names, "option");
}

/* Returns how many words the option takes up. */
static int
parse_option(char *const *argv, struct arguments *arguments)
{
	const char *equals = strchr(argv[0], '=');
	int id = find_option(argv[0]);

	if (id < 0)
		return id;

	const struct option_spec *option = &option_specs[id];

	if (option->value == NULL) {
		arguments->options[id] = "";
		return equals == NULL ? 1 : xdp_fail(EINVAL, "--%s takes no value", option->name);
	}
	if (arguments->options[id] != NULL)
		return xdp_fail(EINVAL, "--%s is given twice", option->name);
	arguments->options[id] = equals != NULL ? equals + 1 : argv[1];
	if (arguments->options[id] == NULL || *arguments->options[id] == '\0' ||
	    (equals == NULL && strncmp(argv[1], "--", 2) == 0))
		return xdp_fail(EINVAL, "--%s needs a value: %s", option->name, option->value);
	if (option->is_number && parse_number(id, arguments) < 0)
		return xdp_failure();
	return equals != NULL ? 1 : 2;
}

/* A negative number is an operand. */
static bool
is_option(const char *word)
{
	return word[0] == '-' && word[1] != '\0' && (word[1] < '0' || word[1] > '9');
}

static int
split_line(char *const *argv, struct words *words, struct arguments *arguments)
{
	bool options_ended = false;

	for (int used; *argv != NULL && arguments->rest == NULL; argv += used) {
		used = 1;
		if (!options_ended && strcmp(*argv, "--") == 0)
			options_ended = true;
		else if (!options_ended && is_option(*argv))
			used = parse_option(argv, arguments);
		else if (words->count <= WORDS_MAX)
			words->list[words->count++] = *argv;
		if (used < 0)
			return used;
		if (words->count == 2 && strcmp(words->list[0], "exec") == 0)
			arguments->rest = argv;
	}
	return 0;
}

static void
drop_words(struct words *words, unsigned int count)
{
	words->count -= count;
	memmove(words->list, words->list + count, words->count * sizeof(*words->list));
}

static bool
is_group(const char *word)
{
	return strcmp(word, "map") == 0 || strcmp(word, "pin") == 0 || strcmp(word, "route") == 0 ||
	       strcmp(word, "neighbour") == 0;
}

static const struct command *
find_command(struct words *words)
{
	unsigned int length = is_group(words->list[0]) ? 2 : 1;
	char name[64];
	struct xdp_names names = {.wanted = name};

	snprintf(name, sizeof(name), "%s%s%s", words->list[0], length > 1 ? " " : "",
		 length > 1 ? words->list[1] : "");
	for (const struct command *command = commands; command->name != NULL; command++) {
		if (strcmp(command->name, name) == 0) {
			drop_words(words, length);
			return command;
		}
		xdp_names_add(&names, command->name);
	}
	xdp_fail_unknown(&names, "command");
	return NULL;
}

static int
take_operands(const struct command *command, const struct words *words, struct arguments *arguments)
{
	if (words->count < command->operands_min)
		return xdp_fail(EINVAL, "%s needs %s", command->name, command->operands);
	if (words->count > command->operands_max)
		return xdp_fail(EINVAL, "\"%s\" is one operand too many",
				words->list[command->operands_max]);
	for (unsigned int id = 0; id < OPTIONS; id++) {
		bool given = arguments->options[id] != NULL;

		if (given && !(command->options & OPTION_BIT(id)))
			return xdp_fail(EINVAL, "%s does not take --%s", command->name,
					option_specs[id].name);
		if (!given && (command->required_options & OPTION_BIT(id)))
			return xdp_fail(EINVAL, "%s needs --%s", command->name,
					option_specs[id].name);
	}
	if (arguments->options[OPTION_SKIP] != NULL && arguments->options[OPTION_OUT] == NULL)
		return xdp_fail(EINVAL, "--skip needs --out");
	if (command->run == command_load && check_load_options(arguments) < 0)
		return xdp_failure();
	memcpy(arguments->operands, words->list, words->count * sizeof(*words->list));
	arguments->operand_count = words->count;
	arguments->command = command->name;
	arguments->json = arguments->options[OPTION_JSON] != NULL;
	return 0;
}

static int
fail_usage(const struct command *command)
{
	warn("%s", xdpmd_last_error());
	if (command != NULL)
		print_usage(stderr, command);
	fprintf(stderr, "Try: xdpmd %s%s--help\n", command != NULL ? command->name : "",
		command != NULL ? " " : "");
	return EXIT_USAGE;
}

static int
run_command(const struct command *command, const struct arguments *arguments)
{
	int result = command->run(arguments);

	progress_clear();
	/* A dump reports a failed write too, but does not know its cause. */
	if (result < 0 && (flush_output() || result != -EPIPE))
		warn("%s", xdpmd_last_error());
	return result == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}

static int
obey(char *const *argv)
{
	struct arguments arguments = {NULL};
	struct words words = {{NULL}};

	if (split_line(argv, &words, &arguments) < 0)
		return fail_usage(NULL);
	if (arguments.options[OPTION_VERSION] != NULL) {
		puts(arguments.options[OPTION_JSON] != NULL ? "{\"version\": \"" XDPMD_VERSION "\"}"
							    : "xdpmd " XDPMD_VERSION);
		return EXIT_SUCCESS;
	}

	bool help = arguments.options[OPTION_HELP] != NULL;

	if (words.count > 0 && strcmp(words.list[0], "help") == 0) {
		drop_words(&words, 1);
		help = true;
	}
	if (words.count == 0 || (words.count == 1 && is_group(words.list[0]))) {
		print_overview(help ? stdout : stderr, words.count > 0 ? words.list[0] : "");
		return help ? EXIT_SUCCESS : EXIT_USAGE;
	}

	const struct command *command = find_command(&words);

	if (command != NULL && help) {
		print_help(command);
		return EXIT_SUCCESS;
	}
	if (command == NULL || take_operands(command, &words, &arguments) < 0)
		return fail_usage(command);
	return run_command(command, &arguments);
}

int
main(int argc, char **argv)
{
	if (argc == 2 && strcmp(argv[0], EXEC_KEEPER_NAME) == 0)
		return exec_keep(argv[1]);

	int status = obey(argv + (argc > 0));

	return finish_output() ? status : EXIT_FAILURE;
}
