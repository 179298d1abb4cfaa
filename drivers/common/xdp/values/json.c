/* SPDX-License-Identifier: BSD-3-Clause */

#include "xdp/values/json.h"

#include <ctype.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "xdp/base/error.h"

#define SPACE " \t\r\n"
#define DELIMITERS SPACE ",:[]{}\""
#define SAFE_DIGITS 18
#define EXCERPT_MAX 20

/* Where a value ends, and how much room its mended copy needs. */
struct extent {
	const char *end;
	size_t mends;
};

/* A mend adds two quotes, or a name. */
#define MEND_SIZE 24

char
xdp_json_peek(struct xdp_json *json)
{
	json->line += json->value_lines;
	json->value_lines = 0;
	for (; *json->next == ' ' || *json->next == '\n' || *json->next == '\r' ||
	       *json->next == '\t';
	     json->next++)
		json->line += *json->next == '\n';
	return *json->next;
}

static int
fail_expected(struct xdp_json *json, const char *what)
{
	int length = 0;

	if (xdp_json_peek(json) == '\0')
		return xdp_fail(EINVAL, "the text ends where JSON needs %s", what);
	if (strchr("/#", *json->next) != NULL)
		return xdp_fail(EINVAL, "JSON has no comments");
	while (length < EXCERPT_MAX && strchr("\r\n", json->next[length]) == NULL)
		length++;
	return xdp_fail(EINVAL, "expected %s, not `%.*s`", what, length, json->next);
}

static bool
accept_character(struct xdp_json *json, char character)
{
	if (xdp_json_peek(json) != character)
		return false;
	json->next++;
	return true;
}

static int
step(struct xdp_json *json, size_t index, const char *brackets)
{
	bool is_list = brackets[0] == '[';

	if (index == 0 && !accept_character(json, brackets[0]))
		return fail_expected(json, is_list ? "a list, in [ ]" : "an object, in { }");
	if (accept_character(json, brackets[1]))
		return 0;
	if (index > 0 && !accept_character(json, ','))
		return fail_expected(json, is_list ? "a comma or ]" : "a comma or }");
	if (xdp_json_peek(json) == brackets[1])
		return xdp_fail(EINVAL, "JSON allows no comma before %c", brackets[1]);
	return 1;
}

int
xdp_json_element(struct xdp_json *json, size_t index)
{
	return step(json, index, "[]");
}

/* How much of the text is ASCII that needs no escape in a string. */
static size_t
plain_length(const char *text)
{
	const char *next = text;

	while (*next >= ' ' && *next <= '~' && *next != '"' && *next != '\\')
		next++;
	return next - text;
}

/* Most values are plain strings or short numbers, for which setting jansson up takes too long. */
static json_t *
take_plain_value(struct xdp_json *json)
{
	const char *text = json->next;
	size_t length = 0;
	json_int_t number = 0;

	if (*text == '"') {
		length = plain_length(text + 1);
		if (text[length + 1] != '"')
			return NULL;
		json->next += length + 2;
		return json_stringn_nocheck(text + 1, length);
	}
	for (; text[length] >= '0' && text[length] <= '9' && length < SAFE_DIGITS; length++)
		number = number * 10 + (text[length] - '0');
	if (length == 0 || (*text == '0' && length > 1) ||
	    strchr(SPACE ",]}", text[length]) == NULL)
		return NULL;
	json->next += length;
	return json_integer(number);
}

static int
read_name(struct xdp_json *json, char name[XDP_JSON_NAME_SIZE])
{
	json_t *value = xdp_json_value(json);

	if (value == NULL)
		return xdp_failure();

	size_t length = strnlen(json_string_value(value), XDP_JSON_NAME_SIZE - 1);

	memcpy(name, json_string_value(value), length);
	name[length] = '\0';
	json_decref(value);
	return 0;
}

int
xdp_json_member(struct xdp_json *json, size_t index, char name[XDP_JSON_NAME_SIZE])
{
	int more = step(json, index, "{}");

	if (more <= 0)
		return more;
	if (xdp_json_peek(json) != '"')
		return fail_expected(json, "a name in double quotes");
	if (read_name(json, name) < 0)
		return xdp_failure();
	return accept_character(json, ':') ? 1 : fail_expected(json, "a colon");
}

/* A token is a string, a word or any other single character. */
static const char *
token_end(const char *token)
{
	if (*token != '"') {
		size_t length = strcspn(token, DELIMITERS);

		return token + (length > 0 ? length : 1);
	}
	for (token++; *token != '"' && *token != '\0' && *token != '\n'; token++)
		token += *token == '\\' && token[1] != '\0';
	return token + (*token == '"');
}

static bool
is_long_number(const char *token, const char *end)
{
	const char *digits = token + (*token == '-');

	return end - digits > SAFE_DIGITS && digits + strspn(digits, "0123456789") == end;
}

static bool
is_empty_name(const char *token)
{
	return token[0] == '"' && token[1] == '"' && token[2] == ':';
}

/* Leaves it to jansson to find what is wrong inside a value. */
static int
measure(struct xdp_json *json, struct extent *extent)
{
	size_t depth = 0, items = 0;

	if (strchr(",:]}/#", xdp_json_peek(json)) != NULL)
		return fail_expected(json, "a value");
	*extent = (struct extent){.end = json->next};
	do {
		const char *token = extent->end;

		if (*token == '\0')
			return xdp_fail(EINVAL, "the text ends inside this value");
		extent->end = token_end(token);
		extent->mends += is_long_number(token, extent->end) || is_empty_name(token);
		depth += (*token == '[' || *token == '{') - (*token == ']' || *token == '}');
		items += *token == ',' || *token == '[' || *token == '{';
		if (depth > XDP_JSON_DEPTH_MAX)
			return xdp_fail(E2BIG, "a value nests deeper than the limit of %u",
					XDP_JSON_DEPTH_MAX);
		if (items > XDP_JSON_ITEMS_MAX)
			return xdp_fail(E2BIG, "a value has more than the limit of %u items",
					XDP_JSON_ITEMS_MAX);
	} while (depth > 0);
	return 0;
}

static void
advance(struct xdp_json *json, const char *end)
{
	for (; json->next < end; json->next++)
		json->value_lines += *json->next == '\n';
}

static size_t
mend(char *copy, const char *token, const char *end)
{
	char *next = copy;

	for (const char *after; token < end; token = after) {
		bool quote;

		after = token_end(token);
		if (is_empty_name(token)) {
			next += snprintf(next, MEND_SIZE, "\"%c%td\"", XDP_JSON_UNNAMED,
					 next - copy);
			continue;
		}
		quote = is_long_number(token, after);
		if (quote)
			*next++ = '"';
		next = mempcpy(next, token, after - token);
		if (quote)
			*next++ = '"';
	}
	return next - copy;
}

static json_t *
take_any_value(struct xdp_json *json)
{
	struct extent extent;
	json_error_t error = {0};
	char *copy = NULL;

	if (measure(json, &extent) < 0)
		return NULL;

	size_t length = extent.end - json->next;

	if (extent.mends > 0) {
		copy = malloc(length + extent.mends * MEND_SIZE);
		if (copy == NULL) {
			xdp_fail_memory();
			return NULL;
		}
		length = mend(copy, json->next, extent.end);
	}

	json_t *value = json_loadb(copy != NULL ? copy : json->next, length,
				   JSON_DECODE_ANY | JSON_REJECT_DUPLICATES, &error);

	free(copy);
	if (value != NULL) {
		advance(json, extent.end);
	} else if (error.text[0] == '\0') {
		xdp_fail_memory();
	} else if (json_error_code(&error) == json_error_null_character) {
		xdp_fail(EINVAL,
			 "a string cannot hold \\u0000: leave it out, or give a list of bytes");
	} else {
		json->line += error.line > 1 ? error.line - 1 : 0;
		xdp_fail(EINVAL, "invalid JSON: %s%s", error.text,
			 isalnum((unsigned char)*json->next)
				 ? " (all but decimal numbers needs double quotes)"
				 : "");
	}
	return value;
}

json_t *
xdp_json_value(struct xdp_json *json)
{
	xdp_json_peek(json);

	const char *start = json->next;
	json_t *value = take_plain_value(json);

	if (json->next == start)
		return take_any_value(json);
	if (value == NULL)
		xdp_fail_memory();
	return value;
}

int
xdp_json_skip(struct xdp_json *json)
{
	struct extent extent;

	if (measure(json, &extent) < 0)
		return xdp_failure();
	advance(json, extent.end);
	return 0;
}

int
xdp_json_end(struct xdp_json *json)
{
	return xdp_json_peek(json) == '\0' ? 0 : fail_expected(json, "the end of the text");
}

const char *
xdp_json_kind(const json_t *value)
{
	if (json_is_object(value))
		return "an object";
	if (json_is_array(value))
		return "a list";
	if (json_is_string(value))
		return "a string";
	if (json_is_number(value))
		return "a number";
	return json_is_boolean(value) ? "true or false" : "null";
}

json_t *
xdp_json_append(json_t *list, json_t *item)
{
	if (json_array_append_new(list, item) == 0)
		return list;
	json_decref(list);
	return NULL;
}

json_t *
xdp_json_merge(json_t *object, json_t *members)
{
	if (json_object_update_new(object, members) == 0)
		return object;
	json_decref(object);
	return NULL;
}

json_t *
xdp_json_text(const char *text)
{
	char printable[4 * XDP_ERROR_SIZE];
	json_t *string = json_string(text);

	if (string != NULL)
		return string;
	xdp_printable(printable, sizeof(printable), text);
	return json_string(printable);
}

void
xdp_json_print_text(FILE *out, const char *text)
{
	if (text[plain_length(text)] == '\0') {
		putc('"', out);
		fputs(text, out);
		putc('"', out);
		return;
	}

	json_t *string = xdp_json_text(text);

	if (string != NULL)
		json_dumpf(string, out, JSON_ENCODE_ANY | JSON_ENSURE_ASCII);
	else
		fputs("null", out);
	json_decref(string);
}
