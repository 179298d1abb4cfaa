/* SPDX-License-Identifier: BSD-3-Clause */

/* What the commands print with. */

#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <stdarg.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "tool.h"
#include "xdp/base/clock.h"

#define PRINTABLE_BUFFERS 8
#define ERASE_LINE "\r\033[K"

static bool progress_is_shown;
static int output_error;

bool
flush_output(void)
{
	if ((fflush(stdout) != 0 || ferror(stdout)) && output_error == 0)
		output_error = errno != 0 ? errno : EIO;
	return output_error == 0;
}

bool
finish_output(void)
{
	if (!flush_output())
		warn("the output cannot be written: %s", strerror(output_error));
	return output_error == 0;
}

int
output_width(void)
{
	struct winsize size = {0};

	return ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 0 ? size.ws_col
									       : INT_MAX;
}

void
print_item(struct item_line *line, const char *format, ...)
{
	char text[2 * XDP_ERROR_SIZE];
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(text, sizeof(text), format, arguments);
	va_end(arguments);
	if (line->column == 0) {
		line->column = printf("%-*s", line->indent, line->label);
	} else if (line->column + (int)(strlen(text) + strlen(", ,")) > output_width()) {
		printf(",\n%*s", line->indent, "");
		line->column = line->indent;
	} else {
		line->column += printf(", ");
	}
	line->column += printf("%s", text);
}

void
end_items(const struct item_line *line)
{
	if (line->column != 0)
		putchar('\n');
}

void
progress_show(void *context, const char *stage, uint64_t done, uint64_t total)
{
	(void)context;
	if (!isatty(STDERR_FILENO))
		return;
	if (total > 0)
		fprintf(stderr, ERASE_LINE "%s: %" PRIu64 "%%", printable(stage),
			done * 100 / total);
	else
		fprintf(stderr, ERASE_LINE "%s: %" PRIu64 " entries", printable(stage), done);
	progress_is_shown = true;
}

void
progress_clear(void)
{
	if (progress_is_shown)
		fputs(ERASE_LINE, stderr);
	progress_is_shown = false;
}

const char *
printable(const char *text)
{
	static char buffers[PRINTABLE_BUFFERS][2 * XDP_ERROR_SIZE];
	static unsigned int turn;
	char *buffer = buffers[turn++ % PRINTABLE_BUFFERS];

	xdp_printable(buffer, sizeof(buffers[0]), text);
	return buffer;
}

void
warn(const char *format, ...)
{
	char text[2 * XDP_ERROR_SIZE];
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(text, sizeof(text), format, arguments);
	va_end(arguments);
	progress_clear();
	flush_output();
	fprintf(stderr, "xdpmd: %s\n", printable(text));
}

void
print_time_of_day(uint64_t time_ns)
{
	char clock[sizeof("00:00:00")] = "";
	struct tm parts;

	if (localtime_r(&(time_t){time_ns / XDP_NS_PER_SECOND}, &parts) != NULL)
		strftime(clock, sizeof(clock), "%T", &parts);
	printf("%s.%06" PRIu64, clock, time_ns % XDP_NS_PER_SECOND / 1000);
}

int
print_json(json_t *value)
{
	if (value == NULL)
		return xdp_fail_memory();
	json_dumpf(value, stdout, JSON_ENSURE_ASCII | JSON_REAL_PRECISION(12));
	putchar('\n');
	json_decref(value);
	return 0;
}

const char *
text_of(const json_t *object, const char *name)
{
	const char *text = json_string_value(json_object_get(object, name));

	return printable(text != NULL ? text : "");
}

long long
number_of(const json_t *object, const char *name)
{
	return json_integer_value(json_object_get(object, name));
}

bool
is_set(const json_t *object, const char *name)
{
	return json_is_true(json_object_get(object, name));
}

const char *
error_cause(const char *counter)
{
	static const char *const causes[][2] = {
		{"xdp_lost_no_mbuf", "no mbuf"},
		{"xdp_lost_no_target", "no such target"},
		{"xdp_lost_target_down", "target down"},
		{"xdp_lost_target_full", "target full"},
		{"xdp_lost_too_long", "too long for target"},
		{"xdp_lost_chained", "chained frame"},
		{"xdp_lost_refused", "refused by target"},
		{"xdp_lost_second_program", "second program"},
		{"xdp_aborted_by_check", "failed check"},
		{"xdp_aborted_bad_verdict", "unknown verdict"},
		{"xdp_aborted_unfit_frame", "unfit frame"},
		{"xdp_aborted_out_of_time", "out of time"},
		{"xdp_no_program", "no program"},
		{"imissed", "missed"},
		{"ierrors", "receive error"},
		{"oerrors", "transmit error"},
		{"rx_nombuf", "mempool empty"},
		{"model_violations", "model violation"},
	};

	for (size_t i = 0; i < sizeof(causes) / sizeof(causes[0]); i++)
		if (strcmp(causes[i][0], counter) == 0)
			return causes[i][1];
	return NULL;
}

int
widest(const json_t *rows, const char *name, int width)
{
	for (size_t i = 0; i < json_array_size(rows); i++)
		if ((int)strlen(text_of(json_array_get(rows, i), name)) > width)
			width = strlen(text_of(json_array_get(rows, i), name));
	return width;
}

void
print_maps(const json_t *maps)
{
	int port_width = widest(maps, "port", 0);
	int program_width = widest(maps, "program", 0);
	int name_width = widest(maps, "name", strlen("MAP"));
	int type_width = widest(maps, "type", strlen("TYPE"));

	if (port_width > 0)
		printf("%-*s  ", port_width, "PORT");
	if (program_width > 0) {
		program_width = widest(maps, "program", strlen("PROGRAM"));
		printf("%-*s  ", program_width, "PROGRAM");
	}
	printf("%-*s  %-*s  %5s  %6s  %11s\n", name_width, "MAP", type_width, "TYPE", "KEY",
	       "VALUE", "MAX ENTRIES");
	for (size_t i = 0; i < json_array_size(maps); i++) {
		const json_t *map = json_array_get(maps, i);

		if (port_width > 0)
			printf("%-*s  ", port_width, text_of(map, "port"));
		if (program_width > 0)
			printf("%-*s  ", program_width, text_of(map, "program"));
		printf("%-*s  %-*s  %5lld  %6lld  %11lld\n", name_width, text_of(map, "name"),
		       type_width, text_of(map, "type"), number_of(map, "key_size"),
		       number_of(map, "value_size"), number_of(map, "max_entries"));
	}
}
