/* SPDX-License-Identifier: BSD-3-Clause */

/* Sends the command to the running application, and reads its answer. */

#ifndef TOOL_CLIENT_H
#define TOOL_CLIENT_H

#include "tool.h"

struct answer {
	FILE *output; /* what the command prints, as it comes */
	int connection;
	bool shows_progress;
	bool ended;
	int result;
	char *message;
	size_t next;
	size_t size;
};

/* Sends `command` with the operands and options of the command line, and opens its files. */
int answer_open(struct answer *answer, const struct arguments *arguments, const char *command,
		const char *const *paths);

/* The next line of the output. NULL at its end. */
json_t *answer_line(struct answer *answer);

/* Returns how the command went, if all of the output was read. */
int answer_close(struct answer *answer);

/* The three above, for a command that answers with one line. `paths` may be NULL. */
json_t *ask(const struct arguments *arguments, const char *command, const char *const *paths);

#endif
