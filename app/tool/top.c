/* SPDX-License-Identifier: BSD-3-Clause */

/* xdpmd top: rates for each port, verdict and redirect target, from two statuses. */

#include <string.h>

#include <rte_common.h>

#include "client.h"
#include "screen.h"

#define DEFAULT_INTERVAL_MS 1000
#define FIRST_INTERVAL_MS 200
/* For how long past an interval programs are timed, in case the next request is late. */
#define TIMING_GRACE_MS 2000
#define RATE_WIDTH 5
#define PROGRAM_WIDTH_MIN 10
#define PROGRAM_WIDTH_MAX 28
#define LABEL_WIDTH 26
#define LABEL_WIDTH_MIN 10

static const struct column {
	const char *heading;
	const char *counter;
	double scale;
	bool optional; /* the first to go in a narrow terminal */
} columns[] = {
	{"RECV", "ipackets", 1},       {"bit/s", "ibytes", 8, true},
	{"PASS", "xdp_pass", 1},       {"DROP", "xdp_drop", 1},
	{"TX", "xdp_tx", 1},	       {"REDIRECT", "xdp_redirect", 1},
	{"ABORTED", "xdp_aborted", 1}, {"SENT", "opackets", 1},
	{"bit/s", "obytes", 8, true},
};

struct table {
	int name_width;
	int label_width;   /* in the lists */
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

/* NULL for a port without a chain. */
static json_t *
names_in_chain(const json_t *port)
{
	const json_t *chain = json_object_get(port, "chain"), *member;
	json_t *names = chain != NULL ? json_array() : NULL;
	size_t i;

	json_array_foreach(chain, i, member)
		names = xdp_json_append(names, json_incref(json_object_get(member, "name")));
	return names;
}

/* Null where no frame was sampled. The sums start again with each change of the programs. */
static json_t *
time_per_frame(const json_t *now, const json_t *before)
{
	long long frames = number_of(now, "frames"), time = number_of(now, "ns");

	if (number_of(before, "attachment") == number_of(now, "attachment") &&
	    number_of(before, "frames") <= frames && number_of(before, "ns") <= time) {
		frames -= number_of(before, "frames");
		time -= number_of(before, "ns");
	}
	return json_pack("{s:O, s:o, s:I}", "name", json_object_get(now, "name"), "ns_per_frame",
			 frames > 0 ? json_real((double)time / frames) : json_null(),
			 "sampled_frames", frames);
}

static json_t *
port_rates(const json_t *port, const json_t *before, double seconds)
{
	json_t *counters = json_object_get(port, "counters"), *item;
	json_t *rates = json_object(), *targets = json_array(), *times = json_array();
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
	json_array_foreach(json_object_get(port, "times"), i, item)
		times = xdp_json_append(
			times,
			time_per_frame(item, json_array_get(json_object_get(before, "times"), i)));
	return json_pack("{s:O, s:O?, s:o*, s:o, s:o, s:O, s:o}", "name",
			 json_object_get(port, "name"), "program",
			 json_object_get(json_object_get(port, "program"), "name"), "chain",
			 names_in_chain(port), "rates", rates, "targets", targets, "counters",
			 counters, "programs", times);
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

struct label {
	char text[XDP_ERROR_SIZE];
};

/* A chain shows as "first+2". The name gives way to the number where `width` is too little. */
static struct label
program_of(const json_t *port, int width)
{
	const size_t count = json_array_size(json_object_get(port, "chain"));
	const bool has_program = json_is_string(json_object_get(port, "program"));
	struct figure more = {""};
	struct label label;

	if (count > 1)
		snprintf(more.text, sizeof(more.text), "+%u", (unsigned int)count - 1);
	snprintf(label.text, sizeof(label.text), "%.*s%s",
		 RTE_MAX(width - (int)strlen(more.text), 0),
		 has_program ? text_of(port, "program") : "-", more.text);
	return label;
}

static int
widest_program(const json_t *ports)
{
	size_t width = strlen("PROGRAM"), i;
	const json_t *port;

	json_array_foreach(ports, i, port) {
		const struct label label = program_of(port, PROGRAM_WIDTH_MAX);

		width = RTE_MAX(width, strlen(label.text));
	}
	return width;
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
	int program = widest_program(ports);
	int optional = 0, spare = width - table.name_width;

	for (size_t i = 0; i < RTE_DIM(columns); i++) {
		if (columns[i].optional)
			optional += column_width(i) + 1;
		else
			spare -= column_width(i) + 1;
	}
	table.label_width = RTE_MIN(width - 2 * (RATE_WIDTH + 2), LABEL_WIDTH);
	table.label_width = RTE_MAX(table.label_width, LABEL_WIDTH_MIN);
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
		    table->program_width,
		    port != NULL ? program_of(port, table->program_width).text : "PROGRAM", cells);
}

/* A line of a list: a heading, or an item under it. */
static void
draw_item(const struct table *table, bool heading, const char *label, const char *first,
	  const char *second)
{
	int indent = heading ? 0 : 2, width = table->label_width - indent;

	screen_line(heading, "%*s%-*.*s%*s%*s", indent, "", width, width, label, RATE_WIDTH + 2,
		    first, *second != '\0' ? RATE_WIDTH + 2 : 0, second);
}

static void
draw_heading(const struct table *table, const json_t *port, const char *topic, const char *first,
	     const char *second)
{
	char label[2 * LABEL_WIDTH];
	int room = table->label_width - (int)strlen(topic) - 1;

	snprintf(label, sizeof(label), "%.*s %s", RTE_MAX(room, LABEL_WIDTH_MIN),
		 text_of(port, "name"), topic);
	screen_line(false, "%s", "");
	draw_item(table, true, label, first, second);
}

static void
draw_stack(const struct table *table, const json_t *port)
{
	screen_line(false, "%s", "");
	screen_line(true, "%s  %s", text_of(port, "name"),
		    program_of(port, PROGRAM_WIDTH_MAX).text);
	for (size_t i = 0; i < RTE_DIM(columns); i++) {
		struct figure figure = rate_of(json_object_get(port, "rates"), columns[i].counter,
					       columns[i].scale);

		if (!columns[i].optional && (i == 0 || strcmp(figure.text, "0") != 0))
			draw_item(table, false, columns[i].heading, figure.text, "");
	}
}

static void
draw_times(const struct table *table, const json_t *port)
{
	json_t *program;
	size_t i;

	json_array_foreach(json_object_get(port, "programs"), i, program) {
		const json_t *time = json_object_get(program, "ns_per_frame");
		double nanoseconds = json_number_value(time);
		struct figure figure = {"-"};

		if (json_is_number(time) && nanoseconds < 99.95)
			snprintf(figure.text, sizeof(figure.text), "%.1f", nanoseconds);
		else if (json_is_number(time))
			figure = abbreviate(nanoseconds);
		if (i == 0)
			draw_heading(table, port, "time per frame", "NS", "");
		draw_item(table, false, text_of(program, "name"), figure.text, "");
	}
}

static void
draw_targets(const struct table *table, const json_t *port)
{
	json_t *target;
	size_t i;

	json_array_foreach(json_object_get(port, "targets"), i, target) {
		struct figure frames = rate_of(target, "frames", 1),
			      lost = rate_of(target, "errors", 1);

		if (i == 0)
			draw_heading(table, port, "redirects", "RATE", "LOST");
		draw_item(table, false, text_of(target, "name"), frames.text, lost.text);
	}
}

static void
draw_errors(const struct table *table, const json_t *port)
{
	unsigned int drawn = 0;
	const char *name;
	json_t *count;

	json_object_foreach(json_object_get(port, "counters"), name, count) {
		struct figure now = rate_of(json_object_get(port, "rates"), name, 1);
		struct figure total = abbreviate(json_integer_value(count));

		if (error_cause(name) == NULL || json_integer_value(count) == 0)
			continue;
		if (drawn++ == 0)
			draw_heading(table, port, "errors", "RATE", "TOTAL");
		draw_item(table, false, error_cause(name), now.text, total.text);
	}
}

/* Every port comes before any detail, which a low terminal may have no room for. */
static void
draw(const json_t *view)
{
	json_t *ports = json_object_get(view, "ports"), *port;
	struct table table = fit_table(ports, screen_begin());
	size_t i;

	screen_line(false, "pid %lld, frames per second%s", number_of(view, "pid"),
		    screen_takes_keys() ? "; q quits" : "");
	if (!table.stacked) {
		screen_line(false, "%s", "");
		draw_row(&table, NULL);
	}
	json_array_foreach(ports, i, port) {
		if (table.stacked)
			draw_stack(&table, port);
		else
			draw_row(&table, port);
	}
	json_array_foreach(ports, i, port) {
		draw_times(&table, port);
		draw_targets(&table, port);
		draw_errors(&table, port);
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
			result = status != NULL ? xdp_fail_memory() : xdp_failure();
		else if (arguments->json)
			result = print_json(json_incref(view));
		else
			draw(view);
		flush_output();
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
	json_int_t interval =
		RTE_MAX(arguments->numbers[OPTION_INTERVAL], (uint32_t)DEFAULT_INTERVAL_MS);
	struct arguments request = *arguments;

	request.details = json_pack("{s:I}", "time_ms", interval + TIMING_GRACE_MS);
	if (request.details == NULL)
		return xdp_fail_memory();

	json_t *status = ask(&request, "status", NULL);
	int result = status != NULL ? 0 : xdp_failure();

	if (status != NULL) {
		/* With --count the pictures are meant to stay. */
		screen_open(!arguments->json && arguments->numbers[OPTION_COUNT] == 0);
		result = watch(&request, status);
		screen_close();
	}
	json_decref(request.details);
	return result;
}
