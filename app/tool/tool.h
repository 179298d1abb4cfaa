/* SPDX-License-Identifier: BSD-3-Clause */

/* The command line, as the commands get it. */

#ifndef TOOL_H
#define TOOL_H

#include <stdbool.h>
#include <stdint.h>

#include "xdp/base/error.h"
#include "xdp/values/json.h"
#include "xdpmd.h"

#define OPERANDS_MAX 64

enum option_id {
	OPTION_PCAP,
	OPTION_PROG,
	OPTION_MAPS,
	OPTION_OUT,
	OPTION_DUMP_MAPS,
	OPTION_EXPLAIN,
	OPTION_REPEAT,
	OPTION_ADDRESS,
	OPTION_BUFFER_SIZE,
	OPTION_HEADROOM,
	OPTION_INTERPRET,
	OPTION_FRESH_MAPS,
	OPTION_KEEP_MAPS,
	OPTION_ADD,
	OPTION_PRIORITY,
	OPTION_INTO,
	OPTION_KEY,
	OPTION_REPLACE,
	OPTION_SPARSE,
	OPTION_SUM,
	OPTION_GATEWAY,
	OPTION_METRIC,
	OPTION_WEIGHT,
	OPTION_SOURCE,
	OPTION_MTU,
	OPTION_SKIP,
	OPTION_TYPE,
	OPTION_VERDICT,
	OPTION_FILTER,
	OPTION_AFTER,
	OPTION_INTERVAL,
	OPTION_COUNT,
	OPTION_FILE_PREFIX,
	OPTION_JSON,
	OPTION_HELP,
	OPTION_VERSION,
	OPTIONS,
};

struct arguments {
	const char *command;
	const char *operands[OPERANDS_MAX];
	unsigned int operand_count;
	char *const *rest; /* of exec: the command and its arguments, as they were given */
	const char *options[OPTIONS]; /* NULL if absent, and "" for one that takes no value */
	uint32_t numbers[OPTIONS];    /* of the options that take one; 0 if absent */
	bool json;
	json_t *details; /* NULL, or further members that a command puts into its request */
};

/* Returns 0, 1 after failures that it has reported itself, or an error from xdp_fail(). */
typedef int command_fn(const struct arguments *arguments);

command_fn command_check, command_run;
command_fn command_status, command_top, command_load, command_unload, command_events, command_trace;
command_fn command_map_list, command_map_show, command_map_change, command_map_load;
command_fn command_pins, command_capture;
command_fn command_routing_list, command_route_change, command_neighbour_change;
command_fn command_route_follow;
command_fn command_exec;

/* Refuses options of load that do not go together. */
int check_load_options(const struct arguments *arguments);

/* Opens the first operand, and applies --interpret and --maps. */
struct xdpmd_object *open_offline(const struct arguments *arguments);

/* Applies --address, once the maps file has named its ports. */
int set_offline_addresses(const char *list);

/* Prints "xdpmd: text" on standard error, as one printable line. */
void warn(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* False once anything could not be written. Call it before errno can change. */
bool flush_output(void);

/* Flushes, and says why if anything could not be written. */
bool finish_output(void);

/* Of the terminal on standard output, or INT_MAX where there is none. */
int output_width(void);

/* A labelled line of items, which on a terminal is broken between them. */
struct item_line {
	const char *label;
	int indent; /* of the items */
	int column; /* 0 before the first item */
};

void print_item(struct item_line *line, const char *format, ...)
	__attribute__((format(printf, 2, 3)));

/* Prints nothing if there was no item. */
void end_items(const struct item_line *line);

/* Prints the local time to the microsecond, from nanoseconds since 1970. */
void print_time_of_day(uint64_t time_ns);

/* Prints a value as one line and releases it. NULL stands for a failed allocation. */
int print_json(json_t *value);

/* xdp_printable(), into one of a few buffers that take turns. */
const char *printable(const char *text);

/* A member of an object: "" and 0 where it is missing. The text is printable. */
const char *text_of(const json_t *object, const char *name);
long long number_of(const json_t *object, const char *name);
bool is_set(const json_t *object, const char *name);

/* The length of the longest such member in a list of objects, but at least `width`. */
int widest(const json_t *rows, const char *name, int width);

/* Words for a counter of frames that were lost by one cause. NULL for any other counter. */
const char *error_cause(const char *counter);

/* Prints a table of descriptions from xdp_describe_maps(). */
void print_maps(const json_t *maps);

/* Shows xdp_progress() on standard error, if that is a terminal. */
void progress_show(void *context, const char *stage, uint64_t done, uint64_t total);
void progress_clear(void);

#endif
