/* SPDX-License-Identifier: BSD-3-Clause */

/* xdpmd events and trace: they print records as they come. */

#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include "capture.h"
#include "client.h"

#define NS_PER_S 1000000000

struct listener {
	const struct arguments *arguments;
	struct capture capture;
	void (*print)(const json_t *record);
	bool saw_short_record;
};

static volatile sig_atomic_t connection = -1;

/* The application then sends what it has already taken from the map, and ends the answer. */
static void
ask_to_stop(int signal_number)
{
	(void)signal_number;
	shutdown(connection, SHUT_WR);
}

static void
print_time(const json_t *record)
{
	long long time = number_of(record, "time_ns");
	char clock[sizeof("00:00:00")] = "";
	struct tm parts;

	if (localtime_r(&(time_t){time / NS_PER_S}, &parts) != NULL)
		strftime(clock, sizeof(clock), "%T", &parts);
	printf("%s.%06lld cpu %lld: ", clock, time % NS_PER_S / NS_PER_US,
	       number_of(record, "cpu"));
}

static const char *
data_of(const json_t *record)
{
	const char *hex = json_string_value(json_object_get(record, "data"));

	return hex != NULL && hex[strspn(hex, "0123456789abcdef")] == '\0' ? hex : "";
}

static void
print_event(const json_t *record)
{
	print_time(record);
	printf("%zu bytes: %s\n", strlen(data_of(record)) / 2, data_of(record));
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
		capture_write(&listener->capture,
			      &(struct captured_frame){
				      bytes, length, length, {time / NS_PER_S, time % NS_PER_S}});

	free(bytes);
	return result < 0 ? result : capture_flush(&listener->capture);
}

/* The capture is created only now, so that a misspelt map costs no file. */
static int
begin(struct listener *listener)
{
	const char *path = listener->arguments->options[OPTION_OUT];

	if (path != NULL && (capture_create(&listener->capture, path, false) < 0 ||
			     capture_flush(&listener->capture) < 0))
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
	if (listener->arguments->json)
		print_json(json_incref(record));
	else if (!captures && !lost)
		listener->print(record);
	return flush_output() || captures ? 0 : 1;
}

static int
listen_to(struct listener *listener)
{
	const struct sigaction stop = {.sa_handler = ask_to_stop,
				       .sa_flags = SA_RESETHAND | SA_RESTART};
	struct answer answer;
	json_t *record;
	int result = 0;

	if (answer_open(&answer, listener->arguments, listener->arguments->command, NULL) < 0)
		return xdp_failure();
	connection = answer.connection;
	sigaction(SIGINT, &stop, NULL);
	sigaction(SIGTERM, &stop, NULL);
	while (result == 0 && (record = answer_line(&answer)) != NULL) {
		result = handle(listener, record);
		json_decref(record);
	}
	connection = -1;
	if (listener->capture.dumper != NULL && result == 0)
		warn("frames written to %s: %lu", listener->capture.path, listener->capture.frames);
	capture_close(&listener->capture);

	int ending = answer_close(&answer);

	return result != 0 ? result : ending;
}

int
command_events(const struct arguments *arguments)
{
	return listen_to(&(struct listener){arguments, .print = print_event});
}

int
command_trace(const struct arguments *arguments)
{
	return listen_to(&(struct listener){arguments, .print = print_trace});
}
