/* SPDX-License-Identifier: BSD-3-Clause */

/* xdpmd events and trace: they print records as they come. */

#include <stdlib.h>
#include <string.h>

#include "savefile.h"
#include "client.h"

#define NS_PER_S 1000000000

struct listener {
	const struct arguments *arguments;
	struct savefile capture;
	void (*print)(const json_t *record);
	bool saw_short_record;
};

static void
print_time(const json_t *record)
{
	print_time_of_day(number_of(record, "time_ns"));
	printf(" cpu %lld: ", number_of(record, "cpu"));
}

static const char *
data_of(const json_t *record)
{
	const char *hex = json_string_value(json_object_get(record, "data"));

	return hex != NULL && hex[strspn(hex, "0123456789abcdef")] == '\0' ? hex : "";
}

/* The JSON of a record's value, or NULL. */
static const char *
shown_of(const json_t *record)
{
	return json_string_value(json_object_get(record, "shown"));
}

static void
print_event(const json_t *record)
{
	const char *hex = data_of(record), *shown = shown_of(record);
	size_t size = strlen(hex) / 2, type_size = number_of(record, "type_size");

	print_time(record);
	if (shown == NULL)
		printf("%zu bytes%s: %s\n", size, type_size > 0 ? ", too few for the type" : "",
		       hex);
	else if (size > type_size)
		printf("%s and %zu bytes: %s\n", shown, size - type_size, hex + 2 * type_size);
	else
		puts(shown);
}

static void
print_typed_json(const json_t *record)
{
	printf("{\"time_ns\": %lld, \"cpu\": %lld, \"data\": \"%s\", \"value\": %s}\n",
	       number_of(record, "time_ns"), number_of(record, "cpu"), data_of(record),
	       shown_of(record) != NULL ? shown_of(record) : "null");
}

static void
print_trace(const json_t *record)
{
	print_time(record);
	puts(text_of(record, "text"));
}

static int
write_event(struct listener *listener, const json_t *record)
{
	const char *hex = data_of(record);
	size_t size = strlen(hex) / 2, skip = listener->arguments->numbers[OPTION_SKIP];
	long long time = number_of(record, "time_ns");

	if (size <= skip) {
		if (!listener->saw_short_record)
			warn("a record of %zu bytes has no frame after --skip %zu: such records "
			     "are left out",
			     size, skip);
		listener->saw_short_record = true;
		return 0;
	}

	uint32_t length = size - skip;
	uint8_t *bytes = malloc(length);

	if (bytes == NULL)
		return xdp_fail_memory();
	for (size_t i = skip; i < size; i++)
		bytes[i - skip] = strtoul((char[]){hex[2 * i], hex[2 * i + 1], '\0'}, NULL, 16);

	int result =
		savefile_write(&listener->capture,
			       &(struct captured_frame){
				       bytes, length, length, {time / NS_PER_S, time % NS_PER_S}});

	free(bytes);
	return result < 0 ? result : savefile_flush(&listener->capture);
}

/* The capture is created only now, so that a misspelt map costs no file. */
static int
begin(struct listener *listener)
{
	const char *path = listener->arguments->options[OPTION_OUT];

	if (path != NULL && (savefile_create(&listener->capture, path, false) < 0 ||
			     savefile_flush(&listener->capture) < 0))
		return xdp_failure();
	warn("listening%s", listener->arguments->numbers[OPTION_COUNT] > 0 ? "" : " until Ctrl-C");
	return 0;
}

static int
handle(struct listener *listener, json_t *record)
{
	bool lost = json_object_get(record, "lost") != NULL;
	bool captures = listener->capture.dumper != NULL;

	if (is_set(record, "listening"))
		return begin(listener);
	if (lost)
		warn("%lld records were lost: they came faster than they were read",
		     number_of(record, "lost"));
	if (captures && !lost && write_event(listener, record) < 0)
		return xdp_failure();
	if (listener->arguments->json && number_of(record, "type_size") > 0)
		print_typed_json(record);
	else if (listener->arguments->json)
		print_json(json_incref(record));
	else if (!captures && !lost)
		listener->print(record);
	return flush_output() || captures ? 0 : 1;
}

static int
listen_to(struct listener *listener)
{
	struct answer answer;
	json_t *record;
	int result = 0;

	if (answer_open(&answer, listener->arguments, listener->arguments->command, NULL) < 0)
		return xdp_failure();
	answer_end_on_signal(&answer);
	while (result == 0 && (record = answer_line(&answer)) != NULL) {
		result = handle(listener, record);
		json_decref(record);
	}
	if (listener->capture.dumper != NULL && result == 0)
		warn("frames written to %s: %lu", listener->capture.path, listener->capture.frames);
	savefile_close(&listener->capture);

	int ending = answer_close(&answer);

	return result != 0 ? result : ending;
}

int
command_events(const struct arguments *arguments)
{
	const char *type = arguments->options[OPTION_TYPE];
	struct arguments request = *arguments;

	if (type != NULL &&
	    (request.details = json_pack("{s:o}", "type", xdp_json_text(type))) == NULL)
		return xdp_fail_memory();

	int result = listen_to(&(struct listener){&request, .print = print_event});

	json_decref(request.details);
	return result;
}

int
command_trace(const struct arguments *arguments)
{
	return listen_to(&(struct listener){arguments, .print = print_trace});
}
