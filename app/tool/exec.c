/* SPDX-License-Identifier: BSD-3-Clause */

/* The command exec. */

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "discover.h"
#include "exec/exec.h"
#include "tool.h"

/* As those of env(1), which a command's own are unlikely to be taken for. */
#define EXIT_OWN_FAILURE 125
#define EXIT_CANNOT_RUN 126
#define EXIT_NOT_FOUND 127

static void
show_warning(const char *text)
{
	warn("warning: %s", text);
}

static int
enter(const char *prefix)
{
	struct application_place place;
	const uid_t user = getuid();
	int connection = find_application(prefix, &place);

	if (connection < 0 ||
	    exec_enter(connection, place.directory, place.instance, show_warning) < 0)
		return xdp_failure();
	/* The command is root now, and the tool under it would look among root's applications. */
	if (getuid() != user)
		setenv("RUNTIME_DIRECTORY", getenv("XDG_RUNTIME_DIR") ?: "/tmp", false);
	return 0;
}

int
command_exec(const struct arguments *arguments)
{
	if (!exec_is_kept() && enter(arguments->options[OPTION_FILE_PREFIX]) < 0) {
		warn("exec: %s", xdpmd_last_error());
		exit(EXIT_OWN_FAILURE);
	}
	execvp(arguments->rest[0], arguments->rest);

	int error = errno;

	warn("%s: %s", arguments->rest[0], strerror(error));
	exit(error == ENOENT ? EXIT_NOT_FOUND : EXIT_CANNOT_RUN);
}
