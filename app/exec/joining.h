/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * How a command joins its keeper. It connects and gets a welcome, with the keeper's user namespace
 * and a copy of each mount. It answers with the listener of its filter.
 */

#ifndef EXEC_JOINING_H
#define EXEC_JOINING_H

#include <stdbool.h>
#include <stddef.h>

#include "exec/base/call.h"
#include "xdp/base/error.h"

/* What a new keeper finds open. */
#define KEEPER_SOCKET_FD 3
#define KEEPER_DIRECTORY_FD 4

#define MOUNTS_MAX 8
#define MOUNT_PATH_SIZE 40
#define JOINING_FDS_MAX (MOUNTS_MAX + 1)

struct welcome {
	int error;		   /* 0, or why the keeper could not start */
	char text[XDP_ERROR_SIZE]; /* the cause, or a warning, or "" */
	bool has_user_namespace;   /* it is the last descriptor */
	unsigned int mount_count;
	char mounts[MOUNTS_MAX][MOUNT_PATH_SIZE];
};

/* All that the filter traps. It ends with NULL. */
extern const struct trap *const trap_tables[];

/* These set no message. The second returns how many descriptors came. */
int joining_send(int connection, const void *bytes, size_t size, const int *fds,
		 unsigned int count);
int joining_receive(int connection, void *bytes, size_t size, int fds[JOINING_FDS_MAX]);

/* filter.c: installs it on this process, and returns its listener. */
int filter_install(void);

/* namespaces.c, for the keeper: enters new ones, and makes its mounts. */
int namespaces_make(struct welcome *welcome);
int namespaces_mount(struct welcome *welcome);

/* Fills `fds` as the welcome says, and returns how many. */
int namespaces_share(const struct welcome *welcome, int fds[JOINING_FDS_MAX]);

/* For a command. It keeps its own view of all other files, and its network namespace. */
int namespaces_join(const struct welcome *welcome, const int *fds);

#endif
