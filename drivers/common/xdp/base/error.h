/* SPDX-License-Identifier: BSD-3-Clause */

/* The message behind xdpmd_last_error(). Not for the fast path. */

#ifndef XDP_BASE_ERROR_H
#define XDP_BASE_ERROR_H

#include <stddef.h>

#define XDP_ERROR_SIZE 1024

/* Sets the thread's message and errno, and returns -code. Arguments may be the old message. */
int xdp_fail(int code, const char *format, ...) __attribute__((format(printf, 2, 3), cold));

/* Puts "context: " before the thread's message, and returns `result`, a negative errno value. */
int xdp_fail_in(int result, const char *format, ...) __attribute__((format(printf, 2, 3), cold));

int xdp_fail_memory(void) __attribute__((cold));

/* Copies text as one line of valid UTF-8: control characters and stray bytes become \xNN. */
void xdp_printable(char *out, size_t size, const char *text);

#endif
