/* SPDX-License-Identifier: BSD-3-Clause */

/* Ports with a state folder. */

#ifndef TEST_PORT_SAVED_H
#define TEST_PORT_SAVED_H

#include <sys/resource.h>

#include "port/cases.h"

const char *file_of(const struct node *node);
const char *devargs_of(const struct node *node);

/* Starts a port with a new folder, or a reserved or closed one with the folder that it has. */
struct node *plug_new(void);
struct node *plug(struct node *node);

/* Closes the port, but leaves its folder as a killed process would. The second plugs it again. */
void kill_port(struct node *node);
struct node *restart(struct node *node);

/* Makes the process's writes fail past that size, as on a full disk. So do those of the test's own
 * log, if that is a file. */
void limit_files(rlim_t size);

#endif
