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

/* In the place of `output`: the next bytes, or false at the end. */
bool answer_read(struct answer *answer, void *bytes, size_t size);

/* Whether that has handed out all that has come so far. */
static inline bool
answer_may_wait(const struct answer *answer)
{
	return answer->next == answer->size;
}

/* From now on Ctrl-C asks a stream to send what it has already taken, and to end. */
void answer_end_on_signal(const struct answer *answer);

/* Returns how the command went, if all of the output was read. */
int answer_close(struct answer *answer);

/* Opens, reads and closes, for a command that answers with one line. `paths` may be NULL. */
json_t *ask(const struct arguments *arguments, const char *command, const char *const *paths);

#endif
