/* SPDX-License-Identifier: BSD-3-Clause */

/* The commands and options of the tool, with their help. */

#ifndef TOOL_COMMANDS_H
#define TOOL_COMMANDS_H

#include "tool.h"

#define OPTION_BIT(id) (UINT64_C(1) << (id))

struct option_spec {
	const char *name;
	const char *value; /* NULL if it takes none */
	const char *help;
	bool is_number;
	uint32_t minimum;
	uint32_t maximum; /* 0 for the largest that there is */
};

struct command {
	const char *name; /* one word or two; NULL ends the table */
	const char *operands;
	unsigned int operands_min;
	unsigned int operands_max;
	uint64_t options;
	uint64_t required_options;
	command_fn *run;
	const char *summary;
	const char *details;
	const char *examples;
};

extern const struct option_spec option_specs[OPTIONS];
extern const struct command commands[];

/* The commands whose names start with `prefix`. */
void print_overview(FILE *out, const char *prefix);
void print_usage(FILE *out, const struct command *command);
void print_help(const struct command *command);

#endif
