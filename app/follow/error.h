/* SPDX-License-Identifier: BSD-3-Clause */

/* The message behind follow_last_error(). The plugin keeps its own to itself. */

#ifndef FOLLOW_ERROR_H
#define FOLLOW_ERROR_H

/* These set the message and errno, and return the negative of errno. */
int follow_fail(int code, const char *format, ...) __attribute__((format(printf, 2, 3), cold));
int follow_fail_errno(const char *what) __attribute__((cold));
int follow_fail_memory(void) __attribute__((cold));

#endif
