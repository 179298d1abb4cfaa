/* SPDX-License-Identifier: BSD-3-Clause */

#include "port/base/args.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include <rte_string_fns.h>

#include "xdp/base/error.h"

#define KEYS_MAX 64
#define LIST_SIZE 512
#define WORD_ENDS "=; \t\r\n\"'[]"

/* The keys of all tables, and which of them were given. */
struct keys {
	unsigned int count;
	const struct port_arg *args[KEYS_MAX];
	bool given[KEYS_MAX];
};

static void
add_to_list(char *list, const char *word)
{
	if (list[0] != '\0')
		rte_strlcat(list, ", ", LIST_SIZE);
	rte_strlcat(list, word, LIST_SIZE);
}

int
port_arg_text(const struct port_arg *arg, const char *value, void *field)
{
	if (rte_strlcpy(field, value, arg->size) >= arg->size)
		return xdp_fail(ENAMETOOLONG, "longer than %zu bytes", arg->size - 1);
	return 0;
}

int
port_arg_number(const struct port_arg *arg, const char *value, void *field)
{
	bool hex = value[0] == '0' && tolower((unsigned char)value[1]) == 'x';
	char *end;
	unsigned long long number = strtoull(value, &end, hex ? 16 : 10);

	if (!isdigit((unsigned char)value[0]) || *end != '\0' || number < arg->min ||
	    number > arg->max)
		return xdp_fail(EINVAL, "not a number from %" PRIu32 " to %" PRIu32, arg->min,
				arg->max);
	*(uint32_t *)field = number;
	return 0;
}

int
port_arg_choice(const struct port_arg *arg, const char *value, void *field)
{
	char list[LIST_SIZE] = "";

	for (uint32_t i = 0; arg->choices[i] != NULL; i++) {
		if (strcmp(arg->choices[i], value) == 0) {
			*(uint32_t *)field = i;
			return 0;
		}
		add_to_list(list, arg->choices[i]);
	}
	return xdp_fail(EINVAL, "not one of %s", list);
}

static int
store(const struct port_arg *arg, const char *value, void *base)
{
	/* An owned port may come later, so devargs that have run into its name would go unnoticed.
	 */
	int result = arg->role == PORT_ARG_OWNED && strchr(value, '=') != NULL
			     ? xdp_fail(EINVAL, "not a port's name: put commas between devargs")
			     : arg->parse(arg, value, (char *)base + arg->offset);

	return result < 0 ? xdp_fail_in(result, "%s=%s", arg->key, value) : 0;
}

static int
parse_pair(struct keys *keys, char *pair, void *base)
{
	const char *key = strsep(&pair, "=");
	char list[LIST_SIZE] = "";

	for (unsigned int i = 0; i < keys->count; i++) {
		add_to_list(list, keys->args[i]->key);
		if (strcmp(keys->args[i]->key, key) != 0)
			continue;
		if (pair == NULL || pair[0] == '\0')
			return xdp_fail(EINVAL, "devarg %s needs a value", key);
		if (keys->given[i])
			return xdp_fail(EINVAL, "devarg %s is given twice", key);
		keys->given[i] = true;
		return store(keys->args[i], pair, base);
	}
	return xdp_fail(EINVAL, "unknown devarg \"%s\": this driver takes %s", key, list);
}

/* rte_kvargs would silently cut a value, such as a file name, at its first '='. */
static int
parse_pairs(struct keys *keys, const char *text, void *base)
{
	char *copy = strdup(text);
	int result = 0;

	if (copy == NULL)
		return xdp_fail_memory();
	for (char *rest = copy; rest != NULL && result == 0;) {
		char *pair = strsep(&rest, ",");

		if (pair[0] != '\0')
			result = parse_pair(keys, pair, base);
	}
	free(copy);
	return result;
}

int
port_args_parse(const char *text, const struct port_arg *const *tables, void *base)
{
	struct keys keys = {0};

	for (; *tables != NULL; tables++) {
		for (const struct port_arg *arg = *tables; arg->key != NULL; arg++) {
			if (keys.count == KEYS_MAX)
				return xdp_fail(E2BIG, "a driver may have %d devargs", KEYS_MAX);
			keys.args[keys.count++] = arg;
		}
	}

	int result = parse_pairs(&keys, text, base);

	for (unsigned int i = 0; i < keys.count && result == 0; i++)
		if (!keys.given[i] && keys.args[i]->fallback != NULL)
			result = store(keys.args[i], keys.args[i]->fallback, base);
	return result;
}

static const struct port_arg *
find_key_of(const char *pair, const struct port_arg *const *tables)
{
	for (; *tables != NULL; tables++)
		for (const struct port_arg *arg = *tables; arg->key != NULL; arg++)
			if (strncmp(pair, arg->key, strlen(arg->key)) == 0 &&
			    pair[strlen(arg->key)] == '=')
				return arg;
	return NULL;
}

int
port_args_find_ports(const char *text, const struct port_arg *const *tables,
		     int (*visit)(const char *name, bool certain, void *context), void *context)
{
	char *copy = strdup(text);
	int result = 0;

	if (copy == NULL)
		return xdp_fail_memory();
	for (char *rest = copy; rest != NULL && result == 0;) {
		char *words = strsep(&rest, ",");
		const struct port_arg *arg = find_key_of(words, tables);

		if (arg != NULL) {
			words += strlen(arg->key) + strlen("=");
			if (arg->role == PORT_ARG_PLAIN)
				words += strcspn(words, WORD_ENDS);
			else if (arg->role == PORT_ARG_OWNED && strchr(words, '=') == NULL &&
				 (arg->no_port == NULL || strcmp(words, arg->no_port) != 0))
				result = visit(words, true, context);
		}
		while (words != NULL && result == 0) {
			const char *word = strsep(&words, WORD_ENDS);

			result = visit(word, false, context);
			/* A colon may stand for '=', but a PCI address has its own. */
			if (result == 0 && strchr(word, ':') != NULL)
				result = visit(strchr(word, ':') + 1, false, context);
		}
	}
	free(copy);
	return result;
}
