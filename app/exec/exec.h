/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * Runs an unmodified XDP control plane against a DPDK application.
 *
 *     command --trapped calls--> keeper --session--> application
 *
 * There is one keeper for each application and user. The first command starts it, and it ends when
 * the application and all commands have ended.
 */

#ifndef EXEC_H
#define EXEC_H

#include <stdbool.h>

/* The tool is the keeper when it is started under this name. */
#define EXEC_KEEPER_NAME "xdpmd-keeper"

/* Whether this process runs under a keeper already. */
bool exec_is_kept(void);

/*
 * Puts this process, which has one thread, under the keeper of the application whose control
 * socket is that `instance` in `directory`. It takes over `connection`, a new one to that socket.
 * `warn` is told of what will work only in part.
 */
int exec_enter(int connection, int directory, unsigned int instance,
	       void (*warn)(const char *text));

/* Returns the exit status. */
int exec_keep(const char *instance);

#endif
