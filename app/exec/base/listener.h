/* SPDX-License-Identifier: BSD-3-Clause */

/* Where the calls of one command arrive, and those of all that it starts. */

#ifndef EXEC_LISTENER_H
#define EXEC_LISTENER_H

#include "exec/base/call.h"

#define LISTENER_LINES 256

struct listener {
	int fd;
	const struct trap *const *tables; /* ends with NULL */
	unsigned int references;

	/* For calls that do not wait, which take turns: the folder of the last one's descriptors.
	 */
	int descriptors;
	pid_t descriptors_of;

	uint32_t said[LISTENER_LINES]; /* hashes of the lines of call_say() */
};

/* Answers calls until no process has the filter any more. Takes over `fd`. */
void listener_serve(int fd, const struct trap *const *tables);

/* Starts a thread that nobody joins. Returns 0 or a negative errno value. */
int start_thread(void *(*run)(void *), void *argument);

#endif
