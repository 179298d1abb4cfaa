/* SPDX-License-Identifier: BSD-3-Clause */

/* xdpmd top: rates for each port, verdict and redirect target, from two statuses. */

#include <errno.h>
#include <string.h>

#include <rte_common.h>

#include "client.h"
#include "screen.h"

#define DEFAULT_INTERVAL_MS 1000
#define FIRST_INTERVAL_MS 200
#define RATE_WIDTH 5
#define PROGRAM_WIDTH_MIN 10
#define PROGRAM_WIDTH_MAX 28
#define LABEL_WIDTH 22

static const struct column {
	const char *heading;
	const char *counter;
	double scale;
	bool optional; /* the first to go in a narrow terminal */
} columns[] = {
	{"RX", "ipackets", 1},
	{"RX bit", "ibytes", 8, true},
	{"PASS", "xdp_pass", 1},
	{"DROP", "xdp_drop", 1},
	{"TX", "xdp_tx", 1},
	{"REDIRECT", "xdp_redirect", 1},
	{"ABORTED", "xdp_aborted", 1},
	{"SENT", "opackets", 1},
	{"SENT bit", "obytes", 8, true},
};

struct table {
	int name_width;
	int program_width; /* 0 leaves it out */
	bool all_columns;
	bool stacked; /* too narrow for any table */
};

static const json_t *
find_named(const json_t *list, const json_t *like)
{
	for (size_t i = 0; i < json_array_size(list); i++)
		if (json_equal(json_object_get(json_array_get(list, i), "name"),
			       json_object_get(like, "name")))
			return json_array_get(list, i);
	return NULL;
}

/* A counter that went back was reset. */
static json_t *
rate(const json_t *now, const json_t *before, const char *name, double seconds)
{
	long long count = number_of(now, name), former = number_of(before, name);

	return json_real((count >= former ? count - former : count) / seconds);
}

static json_t *
port_rates(const json_t *port, const json_t *before, double seconds)
{
	json_t *counters = json_object_get(port, "counters"), *item;
	json_t *rates = json_object(), *targets = json_array();
	const char *name;
	size_t i;

	json_object_foreach(counters, name, item)
		rates = xdp_json_merge(rates,
				       json_pack("{s:o}", name,
						 rate(counters, json_object_get(before, "counters"),
						      name, seconds)));
	json_array_foreach(json_object_get(port, "targets"), i, item) {
		const json_t *former = find_named(json_object_get(before, "targets"), item);

		targets = xdp_json_append(
			targets, json_pack("{s:O, s:o, s:o}", "name", json_object_get(item, "name"),
					   "frames", rate(item, former, "frames", seconds),
					   "errors", rate(item, former, "errors", seconds)));
	}
	return json_pack("{s:O, s:O?, s:o, s:o, s:O}", "name", json_object_get(port, "name"),
			 "program", json_object_get(json_object_get(port, "program"), "name"),
			 "rates", rates, "targets", targets, "counters", counters);
}

static json_t *
measure(const json_t *now, const json_t *before)
{
	double seconds =
		RTE_MAX(number_of(now, "time_ns") - number_of(before, "time_ns"), 1LL) / 1e9;
	json_t *ports = json_array(), *port;
	size_t i;

	json_array_foreach(json_object_get(now, "ports"), i, port)
		ports = xdp_json_append(
			ports, port_rates(port, find_named(json_object_get(before, "ports"), port),
					  seconds));
	return json_pack("{s:I, s:f, s:o}", "pid", number_of(now, "pid"), "seconds", seconds,
			 "ports", ports);
}

struct figure {
	char text[16];
};

/* Three digits and a prefix: 0.5, 12, 1.49M. */
static struct figure
abbreviate(double value)
{
	struct figure figure;
	const char *prefix = " kMGT";

	for (; value >= 999.5 && prefix[1] != '\0'; prefix++)
		value /= 1000;
	if (*prefix == ' ')
		snprintf(figure.text, sizeof(figure.text), "%.*f", value > 0 && value < 0.95,
			 value);
	else
		snprintf(figure.text, sizeof(figure.text), "%.*f%c",
			 (value < 99.95) + (value < 9.995), value, *prefix);
	return figure;
}

static struct figure
rate_of(const json_t *object, const char *name, double scale)
{
	return abbreviate(json_number_value(json_object_get(object, name)) * scale);
}

static const char *
program_of(const json_t *port)
{
	return json_is_string(json_object_get(port, "program")) ? text_of(port, "program") : "-";
}

static int
column_width(size_t index)
{
	return RTE_MAX((int)strlen(columns[index].heading), RATE_WIDTH + 1);
}

static struct table
fit_table(const json_t *ports, int width)
{
	struct table table = {.name_width = widest(ports, "name", strlen("PORT"))};
	int program = RTE_MIN(widest(ports, "program", strlen("PROGRAM")), PROGRAM_WIDTH_MAX);
	int optional = 0, spare = width - table.name_width;

	for (size_t i = 0; i < RTE_DIM(columns); i++) {
		if (columns[i].optional)
			optional += column_width(i) + 1;
		else
			spare -= column_width(i) + 1;
	}
	table.stacked = spare < 0;
	table.all_columns = spare - 2 - program >= optional;
	if (spare - 2 >= RTE_MIN(program, PROGRAM_WIDTH_MIN))
		table.program_width = RTE_MIN(program, spare - 2);
	return table;
}

/* A NULL port gives the headings. */
static void
draw_row(const struct table *table, const json_t *port)
{
	char cells[RTE_DIM(columns) * sizeof(struct figure)] = "";

	for (size_t i = 0; i < RTE_DIM(columns); i++) {
		struct figure figure = rate_of(json_object_get(port, "rates"), columns[i].counter,
					       columns[i].scale);
		size_t used = strlen(cells);

		if (table->all_columns || !columns[i].optional)
			snprintf(cells + used, sizeof(cells) - used, " %*s", column_width(i),
				 port != NULL ? figure.text : columns[i].heading);
	}
	screen_line(port == NULL, "%-*s%s%-*.*s%s", table->name_width,
		    port != NULL ? text_of(port, "name") : "PORT",
		    table->program_width > 0 ? "  " : "", table->program_width,
		    table->program_width, port != NULL ? program_of(port) : "PROGRAM", cells);
}

static void
draw_stack(const json_t *port)
{
	screen_line(true, "%s  %s", text_of(port, "name"), program_of(port));
	for (size_t i = 0; i < RTE_DIM(columns); i++) {
		struct figure figure = rate_of(json_object_get(port, "rates"), columns[i].counter,
					       columns[i].scale);

		if (!columns[i].optional && (i == 0 || strcmp(figure.text, "0") != 0))
			screen_line(false, "  %-*s %*s", LABEL_WIDTH, columns[i].heading,
				    RATE_WIDTH, figure.text);
	}
}

static void
draw_details(const struct table *table, const json_t *port)
{
	json_t *counters = json_object_get(port, "counters"), *item;
	const char *name;
	size_t i;

	json_array_foreach(json_object_get(port, "targets"), i, item) {
		struct figure frames = rate_of(item, "frames", 1),
			      errors = rate_of(item, "errors", 1);
		bool losing = strcmp(errors.text, "0") != 0;

		screen_line(false, "  > %-*s %*s%s%s", LABEL_WIDTH - 2, text_of(item, "name"),
			    RATE_WIDTH, frames.text, losing ? "  lost " : "",
			    losing ? errors.text : "");
	}
	json_object_foreach(counters, name, item) {
		struct figure now = rate_of(json_object_get(port, "rates"), name, 1);
		struct figure total = abbreviate(json_integer_value(item));

		if (error_cause(name) != NULL && json_integer_value(item) > 0)
			screen_line(false, "  ! %-*s %*s  %s%s", LABEL_WIDTH - 2, error_cause(name),
				    RATE_WIDTH, now.text, total.text,
				    table->stacked ? " all" : " in all");
	}
}

static void
draw(const json_t *view)
{
	const json_t *ports = json_object_get(view, "ports");
	struct table table = fit_table(ports, screen_begin());

	screen_line(false,
		    table.stacked
			    ? "pid %lld, frames/s; q quits"
			    : "xdpmd, pid %lld. Per second; > redirect target, ! error. q quits.",
		    number_of(view, "pid"));
	screen_line(false, "%s", "");
	if (!table.stacked)
		draw_row(&table, NULL);
	for (size_t i = 0; i < json_array_size(ports); i++) {
		const json_t *port = json_array_get(ports, i);

		if (table.stacked)
			draw_stack(port);
		else
			draw_row(&table, port);
		draw_details(&table, port);
	}
	screen_end();
}

/* False once the user has quit. */
static bool
pass_time(const struct arguments *arguments, const json_t *view, long long deadline)
{
	enum screen_event event;

	while ((event = screen_wait(deadline)) == SCREEN_RESIZED)
		if (view != NULL && !arguments->json)
			draw(view);
	return event == SCREEN_TIMEOUT;
}

/* Takes over `status`. */
static int
watch(const struct arguments *arguments, json_t *status)
{
	uint32_t count = arguments->numbers[OPTION_COUNT],
		 interval = arguments->numbers[OPTION_INTERVAL];
	uint32_t wait = interval > 0 ? interval
			: count > 0  ? DEFAULT_INTERVAL_MS
				     : FIRST_INTERVAL_MS;
	json_t *view = NULL;
	int result = 0;

	for (uint64_t shown = 0; result == 0 && (count == 0 || shown < count) && !ferror(stdout) &&
				 pass_time(arguments, view, screen_time() + wait);
	     shown++) {
		json_t *before = status;

		json_decref(view);
		status = ask(arguments, "status", NULL);
		view = status != NULL ? measure(status, before) : NULL;
		if (view == NULL)
			result = status != NULL ? xdp_fail_memory() : -errno;
		else if (arguments->json)
			result = print_json(json_incref(view));
		else
			draw(view);
		fflush(stdout);
		json_decref(before);
		wait = interval > 0 ? interval : DEFAULT_INTERVAL_MS;
	}
	json_decref(view);
	json_decref(status);
	return result;
}

int
command_top(const struct arguments *arguments)
{
	json_t *status = ask(arguments, "status", NULL);

	if (status == NULL)
		return -errno;
	/* With --count the pictures are meant to stay. */
	screen_open(!arguments->json && arguments->numbers[OPTION_COUNT] == 0);

	int result = watch(arguments, status);

	screen_close();
	return result;
}
