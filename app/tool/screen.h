/* SPDX-License-Identifier: BSD-3-Clause */

/* A terminal that is redrawn whole, or plain output where there is none. */

#ifndef TOOL_SCREEN_H
#define TOOL_SCREEN_H

#include <stdbool.h>

enum screen_event {
	SCREEN_TIMEOUT,
	SCREEN_RESIZED,
	SCREEN_QUIT,
};

/* Takes the terminal over if `wanted` and there is one. */
void screen_open(bool wanted);
void screen_close(void);
bool screen_takes_keys(void);

/* Starts a picture, and returns its width. */
int screen_begin(void);
void screen_line(bool bold, const char *format, ...) __attribute__((format(printf, 2, 3)));
void screen_end(void);

/* `deadline` is in milliseconds of screen_time(). */
enum screen_event screen_wait(long long deadline);
long long screen_time(void);

#endif
