/* SPDX-License-Identifier: BSD-3-Clause */

/* The message behind xdpmd_last_error(), and the log. Not for the fast path. */

#ifndef XDP_BASE_ERROR_H
#define XDP_BASE_ERROR_H

#include <stddef.h>
#include <stdint.h>

#define XDP_ERROR_SIZE 1024

/* Sets the thread's message and errno, and returns -code. Arguments may be the old message. */
int xdp_fail(int code, const char *format, ...) __attribute__((format(printf, 2, 3), cold));

/* Puts "context: " before the thread's message, and returns `result`, a negative errno value. */
int xdp_fail_in(int result, const char *format, ...) __attribute__((format(printf, 2, 3), cold));

int xdp_fail_memory(void) __attribute__((cold));

/*
 * What the thread's last xdp_fail() returned, for passing a failure on. Unlike errno, which this
 * sets again, no clean-up on the way can have changed it.
 */
int xdp_failure(void) __attribute__((cold));

/* Logs "name: text" as one printable line. `level` is an RTE_LOG_ value. */
void xdp_log(const char *name, uint32_t level, const char *format, ...)
	__attribute__((format(printf, 3, 4), cold));

/* Copies text as one line of valid UTF-8: control characters and stray bytes become \xNN. */
void xdp_printable(char *out, size_t size, const char *text);

#endif
