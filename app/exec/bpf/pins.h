/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * Pins. Each is an empty file in a tmpfs, and ends with its last link, so folders, rename() and
 * unlink() need no code. A map at the top of the folder is the application's pin of that name.
 */

#ifndef EXEC_PINS_H
#define EXEC_PINS_H

#include <stdbool.h>
#include <sys/stat.h>

/* Sets a message on failure. */
int pins_start(const char *path);

/* Whether the file lies in that tmpfs. */
bool pins_contain(const struct stat *file);

/* It polls as readable when a pin may have gone. */
int pins_wake_fd(void);

/* Lets go of what has been unpinned. */
void pins_settle(void);

/* Gives each of the application's pins its file, and removes those of pins that have ended. */
void pins_follow_application(void);

#endif
