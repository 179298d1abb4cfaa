/* SPDX-License-Identifier: BSD-3-Clause */

#include "follow/error.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "follow/follow.h"

static __thread char message[1024];

const char *
follow_last_error(void)
{
	return message;
}

int
follow_fail(int code, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(message, sizeof(message), format, arguments);
	va_end(arguments);
	errno = code;
	return -code;
}

int
follow_fail_errno(const char *what)
{
	const int code = errno;

	return follow_fail(code, "%s: %s", what, strerror(code));
}

int
follow_fail_memory(void)
{
	return follow_fail(ENOMEM, "there is no memory for Linux's routes");
}
